//! A predicted arrow is one object from bow to impact, and everyone else sees its whole flight.

use glam::DVec3;
use sightline::sim::{ClientClock, Conditions, Rig, Turn};
use sightline::{Audience, Change, Config, Entity, Error, Flight, Result, Spawn, ViewerId};

use crate::scene::{clock, clocks};

const SPEED: f64 = 60.0;

/// What the server makes of a shot.
#[derive(Clone, Copy)]
struct Shot {
    /// How many arrows the client predicts, a metre apart, and how many of them the server spawns.
    predicted: u8,
    spawned: u8,
    /// For how many ticks they fly, and how far above the predicted path.
    ticks: u32,
    error: f64,
    /// Whether the client knows when they will hit.
    is_foreseen: bool,
    audience: Audience,
}

const SHOT: Shot = Shot {
    predicted: 1,
    spawned: 1,
    ticks: 15,
    error: 0.0,
    is_foreseen: false,
    audience: Audience::Everyone,
};

/// Where one player drew arrows on each frame from the shot on, in order of z, and what it was told.
#[derive(Debug, Default)]
struct Sight {
    frames: Vec<Vec<DVec3>>,
    changes: Vec<Change>,
}

impl Sight {
    /// The path of the one arrow that was there from its first frame to its last.
    fn path(&self) -> Vec<DVec3> {
        let flight = self.frames.iter().skip_while(|it| it.is_empty()).take_while(|it| it.len() == 1);
        let path: Vec<_> = flight.map(|it| it[0]).collect();
        assert_eq!(path.len(), self.frames.iter().flatten().count(), "{:.1?}", self.frames);
        path
    }

    fn count(&self, is: impl Fn(&Change) -> bool) -> usize {
        self.changes.iter().filter(|it| is(it)).count()
    }
}

/// Returns what the archer and an onlooker saw.
fn shoot(shot: Shot, config: Config, link: Conditions, clock: ClientClock, seed: u64) -> Result<[Sight; 2]> {
    let mut rig = Rig::new(config, link, seed)?;
    let mut join =
        |z| rig.world_mut().spawn(Spawn::at([0.0, 0.0, z])).and_then(|it| rig.join_with(it, clock));
    let players: [ViewerId; 2] = [join(-1.0)?, join(-9.0)?];
    for z in 0..3 {
        rig.world_mut().spawn(Spawn::at([0.0, 0.0, -20.0 - f64::from(z)]))?;
    }
    rig.run_for(2.0)?;
    rig.clients_mut().for_each(|(_, client)| client.drain_changes().for_each(drop));

    let (mut sights, mut arrows) = ([Sight::default(), Sight::default()], Vec::<(Entity, u32)>::new());
    rig.play(2.0, |rig, turn| {
        let Turn::Frame(viewer) = turn else {
            for (arrow, age) in &mut arrows {
                *age += 1;
                let Ok(mut pose) = rig.world().pose(*arrow) else { continue };
                pose.position[0] += SPEED / 30.0;
                let world = rig.world_mut();
                if *age > shot.ticks { world.despawn(*arrow) } else { world.set_pose(*arrow, pose) }?;
            }
            while let Some(input) = rig.server_mut().viewer_mut(players[0])?.next_input() {
                for z in 0..shot.spawned {
                    let arrow =
                        Spawn::at([0.0, shot.error, z.into()]).audience(shot.audience).key(input.key());
                    arrows.push((rig.world_mut().spawn(arrow)?, 0));
                }
            }
            return Ok(());
        };
        let (client, sight) = (rig.client_mut(viewer), &mut sights[usize::from(viewer != players[0])]);
        if viewer == players[0] && sight.frames.is_empty() {
            let input = client.send_input(&())?;
            let seconds = if shot.is_foreseen { f64::from(shot.ticks) / 30.0 } else { f64::INFINITY };
            for z in 0..shot.predicted {
                let flight = Flight::at([0.0, 0.0, z.into()]).velocity([SPEED, 0.0, 0.0]).lasting(seconds);
                client.predict_spawn(input, flight)?;
            }
        }
        let poses = client.replicas().map(|it| it.pose()).chain(client.predicted_spawns().map(|it| it.pose));
        let mut drawn: Vec<_> = poses.map(|it| DVec3::from(it.position)).filter(|it| it.z > -0.5).collect();
        drawn.sort_by(|a, b| a.z.total_cmp(&b.z));
        sight.frames.push(drawn);
        sight.changes.extend(client.drain_changes());
        Ok(())
    })?;
    Ok(sights)
}

fn link() -> Conditions {
    Conditions::default().latency_ms(50)
}

fn usual(shot: Shot) -> Result<[Sight; 2]> {
    shoot(shot, Config::default(), link(), clock(), 1)
}

/// At 60 frames a second, the least and the most that it moves in a frame before `end`, as shares of its speed.
fn speeds(path: &[DVec3], end: f64) -> (f64, f64) {
    let steps = path.windows(2).filter(|it| it[1].x < end).map(|it| (it[1] - it[0]) * 60.0 / SPEED);
    steps.fold((f64::MAX, 0.0), |(least, most), step| (least.min(step.x), most.max(step.length())))
}

#[test]
fn a_predicted_arrow_is_one_object_from_bow_to_impact_and_another_player_sees_its_whole_path() -> Result<()> {
    for (&clock, error) in clocks()[..3].iter().zip([0.0, 0.5, 1.0]) {
        let [archer, onlooker] = shoot(Shot { error, ..SHOT }, Config::default(), link(), clock, 1)?;
        let (own, seen, impact) = (archer.path(), onlooker.path(), DVec3::new(30.0, error, 0.0));
        assert!(archer.frames[0] == [DVec3::ZERO] && own.last() == Some(&impact), "{own:.2?}");
        assert!(seen[0].x <= 1.05 && seen.last() == Some(&impact), "{seen:.2?}");
        for (least, most) in [speeds(&own, 30.0), speeds(&seen, 30.0)] {
            assert!(least >= 0.5 && most <= 1.1, "from {least} to {most}: {own:.2?}");
        }
        let story = &archer.changes[..];
        assert!(matches!(
            story,
            [Change::SpawnConfirmed { .. }, Change::Entered { .. }, Change::Left { .. }]
        ));
        assert!(matches!(onlooker.changes[..], [Change::Entered { .. }, Change::Left { .. }]));
    }
    Ok(())
}

#[test]
fn it_stays_one_object_that_never_jumps_on_a_link_that_loses_a_tenth() -> Result<()> {
    for seed in 0..30 {
        let link = link().loss(0.1).jitter_ms(10);
        let [archer, _] = shoot(Shot { ticks: 30, ..SHOT }, Config::default(), link, clock(), seed)?;
        let (least, most) = speeds(&archer.path(), 59.0);
        assert!(least >= 0.0 && most <= 2.0, "seed {seed}, from {least} to {most}: {:.2?}", archer.path());
        assert_eq!(archer.count(|it| matches!(it, Change::SpawnConfirmed { .. })), 1);
    }
    Ok(())
}

#[test]
fn an_arrow_stops_at_a_near_target_that_its_client_foresees() -> Result<()> {
    let path = usual(Shot { ticks: 3, is_foreseen: true, ..SHOT })?[0].path();
    assert!(path.iter().all(|it| it.x < 6.001) && path.last().unwrap().x == 6.0, "{path:.2?}");
    assert!(path.windows(2).all(|it| (-0.001..1.05).contains(&(it[1].x - it[0].x))), "{path:.2?}");
    Ok(())
}

#[test]
fn an_arrow_that_is_refused_or_hidden_is_withdrawn_soon_after_a_round_trip() -> Result<()> {
    let hidden = Shot { audience: Audience::Cleared(1), ..SHOT };
    let [[refused, _], [hidden, _]] = [usual(Shot { spawned: 0, ..SHOT })?, usual(hidden)?];
    assert!(matches!(refused.changes[..], [Change::SpawnWithdrawn { .. }]), "{refused:?}");
    assert!((6..=13).contains(&refused.path().len()), "{refused:?}");
    assert_eq!(hidden.frames, refused.frames);
    Ok(())
}

#[test]
fn each_arrow_of_a_volley_keeps_its_own_path_and_only_the_extra_ones_are_withdrawn() -> Result<()> {
    let [archer, _] = usual(Shot { predicted: 4, spawned: 3, ..SHOT })?;
    assert!(archer.frames.iter().all(|frame| frame.iter().zip(0..).all(|(it, z)| it.z == f64::from(z))));
    assert_eq!(archer.count(|it| matches!(it, Change::SpawnConfirmed { .. })), 3);
    assert_eq!(archer.count(|it| matches!(it, Change::SpawnWithdrawn { .. })), 1);
    Ok(())
}

#[test]
fn an_arrow_that_has_to_wait_for_a_place_in_a_full_view_is_still_confirmed() -> Result<()> {
    let mut config = Config::default();
    (config.interest.budget, config.interest.pass_rate) = (3, 4);
    let [archer, _] = shoot(Shot { ticks: 8, ..SHOT }, config, link(), clock(), 1)?;
    assert_eq!(archer.count(|it| matches!(it, Change::SpawnConfirmed { .. })), 1, "{archer:?}");
    assert!(speeds(&archer.path(), f64::MAX).1 <= 1.1);
    Ok(())
}

#[test]
fn a_prediction_that_is_senseless_or_one_too_many_is_refused_and_an_unanswered_one_is_withdrawn() -> Result<()>
{
    let mut rig = Rig::new(Config::default(), link(), 1)?;
    let viewer = rig.join(None)?;
    rig.run_for(0.5)?;
    let (client, flight) = (rig.client_mut(viewer), Flight::at([0.0; 3]));
    let input = client.send_input(&())?;
    for (input, flight) in
        [(input + 1, flight), (input, flight.velocity([f64::NAN; 3])), (input, flight.lasting(-1.0))]
    {
        assert!(matches!(client.predict_spawn(input, flight), Err(Error::BadValue { .. })));
    }
    (0..256).try_for_each(|_| client.predict_spawn(input, flight).map(drop))?;
    assert!(matches!(client.predict_spawn(input, flight), Err(Error::OverLimit { .. })));
    rig.run_for(3.1)?;
    assert_eq!(
        (rig.client_mut(viewer).drain_changes().count(), rig.client(viewer).predicted_spawns().count()),
        (256, 0)
    );
    Ok(())
}
