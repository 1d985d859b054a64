//! A frame shows one moment: enters, changes, events and leaves come when their entity is drawn where they happened.

use sightline::sim::{ClientClock, Conditions, MissedTicks, Rig, Turn};
use sightline::{
    AttributeId, Change, Channel, Config, Entity, NetId, Origin, Result, Scope, Spawn, To, ViewerId,
};

use crate::scene::{clock, clocks};

const HEALTH: AttributeId = AttributeId(1);
const ARROW: NetId = NetId::new(7).unwrap();
/// 60 m/s.
const STRIDE: f64 = 2.0;

struct Range {
    rig: Rig,
    hero: Entity,
    viewer: ViewerId,
}

/// What one frame showed.
#[derive(Debug)]
struct Frame {
    arrow: Option<f64>,
    health: Option<i32>,
    changes: Vec<Change>,
}

impl Range {
    fn new(link: Conditions, clock: ClientClock, seed: u64) -> Result<Self> {
        let mut rig = Rig::new(Config::default(), link, seed)?;
        let hero = rig.world_mut().spawn(Spawn::at([0.0, 0.0, 5.0]).attribute(HEALTH, 100))?;
        let viewer = rig.join_with(hero, clock)?;
        rig.run_for(1.5)?;
        rig.client_mut(viewer).drain_changes().for_each(drop);
        Ok(Self { rig, hero, viewer })
    }

    /// Flies an arrow for 30 m and despawns it on the next tick. At 16 m it raises an event, and loses health.
    fn shoot(&mut self, interval: u8) -> Result<Vec<Frame>> {
        let (viewer, mut ticks, mut frames) = (self.viewer, 0.., Vec::new());
        let arrow = self.rig.world_mut().spawn(Spawn::at([0.0; 3]).net_id(ARROW).attribute(HEALTH, 2))?;
        let mut settings = self.rig.server_mut().viewer_mut(viewer)?;
        settings.set_interval_with_origin(arrow, interval, Origin::EngagedOverflow)?;
        self.rig.play(1.5, |rig, turn| {
            if turn == Turn::Tick {
                let (tick, world) = (ticks.next().unwrap(), rig.world_mut());
                if tick == 8 {
                    world.set_attribute(arrow, HEALTH, 1)?;
                    world.emit_bytes(To::Observers(arrow), 1, Channel::Reliable, &[])?;
                }
                return match tick {
                    0..=15 => world.set_pose(arrow, [f64::from(tick) * STRIDE, 0.0, 0.0]),
                    16 => world.despawn(arrow),
                    _ => Ok(()),
                };
            }
            let changes = rig.client_mut(viewer).drain_changes().collect();
            let replica = rig.client(viewer).replica(ARROW);
            let health = replica.and_then(|it| it.attribute(HEALTH)).map(|it| it.value);
            frames.push(Frame { arrow: replica.map(|it| it.pose().position[0]), health, changes });
            Ok(())
        })?;
        Ok(frames)
    }
}

fn link() -> Conditions {
    Conditions::default().latency_ms(50)
}

#[test]
fn an_arrow_never_hangs_and_is_drawn_to_the_end_of_its_path_at_any_interval() -> Result<()> {
    for (clock, interval) in clocks()[..4].iter().flat_map(|&clock| [1, 2, 4, 7].map(|it| (clock, it))) {
        let frames = Range::new(link(), clock, 1)?.shoot(interval)?;
        let path: Vec<_> = frames.iter().filter_map(|frame| frame.arrow).collect();
        let case = format!("{clock:?}, interval {interval}: {path:.2?}");
        assert!(path[0] <= 0.55 * STRIDE && path.last() == Some(&30.0), "{case}");
        assert!(path.windows(2).all(|pair| pair[1] > pair[0] || pair[0] == 30.0), "{case}");
    }
    Ok(())
}

#[test]
fn the_end_of_a_path_is_drawn_although_its_datagrams_are_lost() -> Result<()> {
    let mut ends = 0;
    for seed in 0..20 {
        let frames = Range::new(link().loss(0.3), clock(), seed)?.shoot(1)?;
        let last = frames.iter().rev().find_map(|frame| frame.arrow);
        ends += u32::from(last.is_some_and(|last| last >= 30.0));
    }
    // The rest lose the despawn too, and learn of the last pose when its moment has passed.
    assert!(ends >= 15, "{ends}");
    Ok(())
}

#[test]
fn an_event_and_its_tick_s_changes_come_on_the_frame_that_draws_their_subject_there() -> Result<()> {
    for interval in [1, 2, 6] {
        let frames = Range::new(link(), clock(), 1)?.shoot(interval)?;
        let at = frames.iter().position(|frame| frame.arrow >= Some(16.0)).unwrap();
        assert!(matches!(frames[at].changes[..], [Change::Attribute { .. }, Change::Event(_)]), "{frames:?}");
        assert_eq!((frames[at - 1].health, frames[at].health), (Some(2), Some(1)));
    }
    Ok(())
}

#[test]
fn the_pawn_and_messages_do_not_wait() -> Result<()> {
    let Range { mut rig, hero, viewer } = Range::new(Conditions::default(), ClientClock::default(), 1)?;
    let world = rig.world_mut();
    let orc = world.spawn(Spawn::at([3.0; 3]))?;
    world.set_attribute(hero, HEALTH, 60)?;
    for (kind, to) in [(1, To::Observers(orc)), (2, To::Observers(hero)), (3, To::Scope(Scope::PUBLIC))] {
        world.emit_bytes(to, kind, Channel::Reliable, &[])?;
    }
    let mut step = || {
        rig.step().unwrap();
        let kind = |change| if let Change::Event(event) = change { Some(event.kind) } else { None };
        let events: Vec<_> = rig.client_mut(viewer).drain_changes().filter_map(kind).collect();
        let health = rig.replica(viewer, hero).and_then(|it| it.attribute(HEALTH)).unwrap().value;
        (events, health, rig.replica(viewer, orc).is_some())
    };
    assert_eq!([step(), step(), step()], [(vec![2, 3], 60, false), (vec![], 60, false), (vec![1], 60, true)]);
    Ok(())
}

#[test]
fn a_client_that_joins_shows_each_part_of_its_first_view_as_it_arrives() -> Result<()> {
    let mut rig = Rig::new(Config::default(), Conditions::default(), 1)?;
    let spawn = |n| rig.world_mut().spawn(Spawn::at([f64::from(n) * 0.1, 0.0, 0.0]));
    let crowd = (0..180).map(spawn).collect::<Result<Vec<_>>>()?;
    let viewer = rig.join(crowd[0])?;
    for _ in 0..4 {
        rig.step()?;
        assert_eq!(rig.client(viewer).replica_count(), rig.server().viewer(viewer)?.held_count());
    }
    assert_eq!(rig.client(viewer).replica_count(), 180);
    Ok(())
}

#[test]
fn a_pawn_that_boards_a_new_carrier_brings_it_into_view_at_once() -> Result<()> {
    let Range { mut rig, hero, viewer } = Range::new(Conditions::default(), ClientClock::default(), 1)?;
    let horse = rig.world_mut().spawn(Spawn::at([0.0, 0.0, 5.0]))?;
    rig.world_mut().board(hero, horse)?;
    rig.step()?;
    let changes: Vec<_> = rig.client_mut(viewer).drain_changes().collect();
    assert!(matches!(changes[..], [Change::Entered { .. }, Change::Boarded { .. }]), "{changes:?}");
    Ok(())
}

#[test]
fn what_has_arrived_is_shown_although_the_server_falls_silent_or_the_client_is_reset() -> Result<()> {
    for resets in [false, true] {
        let Range { mut rig, hero, viewer } = Range::new(Conditions::default(), ClientClock::default(), 1)?;
        rig.world_mut().set_pose(hero, [1.0; 3])?;
        let orc = rig.world_mut().spawn(Spawn::at([3.0; 3]))?;
        rig.world_mut().emit_bytes(To::Observers(orc), 1, Channel::Reliable, &[])?;
        rig.step()?;
        rig.pause_server(5.0, MissedTicks::Skip)?;
        rig.run_for(0.5)?;
        assert_eq!(rig.client_mut(viewer).drain_changes().count(), 0);
        if resets {
            rig.client_mut(viewer).reset()
        } else {
            rig.run_for(0.6)?
        }
        let changes: Vec<_> = rig.client_mut(viewer).drain_changes().collect();
        assert!(matches!(changes[..], [Change::Entered { .. }, Change::Event(_), ..]), "{changes:?}");
    }
    Ok(())
}
