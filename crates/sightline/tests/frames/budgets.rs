//! A short byte budget starves no kind of traffic.

use std::collections::BTreeMap;

use glam::DVec3;
use sightline::sim::{Rig, Turn};
use sightline::{AttributeId, Change, Channel, ComponentSpec, Config, Entity, Result, To};

use crate::actor::Path;
use crate::scene::{Scene, clock, clocks};

const HEALTH: AttributeId = AttributeId(1);
const WOUNDS: ComponentSpec = ComponentSpec::new(1);

/// 100 walkers, all in view, and a pawn that walks too.
fn square(config: Config, budget: u32, speed: f64) -> (Scene, Vec<Entity>) {
    let mut scene = Scene::new(config, clock());
    scene.note(("budget", budget));
    let walkers = scene.crowd(100, speed, |it| it.attribute(HEALTH, 0));
    scene.cast(scene.pawn, "pawn", Path::circle(0.0, 15.0, 0.0, speed));
    scene.run(2.0);
    scene.set_budget(budget);
    scene.run(2.0);
    (scene, walkers)
}

/// Everyone's health becomes the number of the coming tick.
fn brawl(rig: &mut Rig, turn: Turn, walkers: &[Entity]) -> Result<()> {
    let (tick, world) = (rig.world().tick() as i32 + 1, rig.world_mut());
    walkers.iter().filter(|_| turn == Turn::Tick).try_for_each(|&it| world.set_attribute(it, HEALTH, tick))
}

fn drawn(scene: &Scene) -> Vec<DVec3> {
    scene.actors.iter().map(|it| it.sighting(scene.rig.client(scene.viewer)).unwrap().position).collect()
}

/// By how many ticks the stalest health is behind.
fn staleness(scene: &Scene, walkers: &[Entity]) -> i32 {
    let shown = |walker| scene.rig.replica(scene.viewer, walker).unwrap().attribute(HEALTH).unwrap().value;
    walkers
        .iter()
        .map(|&it| scene.rig.world().attribute(it, HEALTH).unwrap().value - shown(it))
        .max()
        .unwrap()
}

#[test]
fn everyone_keeps_moving_through_a_brawl_and_health_keeps_coming() {
    for budget in [8000, 4000] {
        let (mut scene, walkers) = square(Config::default(), budget, 1.0);
        for second in 0..20 {
            let before = drawn(&scene);
            scene.play(1.0, |rig, turn| brawl(rig, turn, &walkers));
            for ((actor, was), is) in scene.actors.iter().zip(before).zip(drawn(&scene)) {
                let (name, metres) = (&actor.name, is.distance(was));
                assert!(metres > 0.5, "at {budget} B/s, {name} moves {metres:.2} of 1 m in second {second}");
            }
            let ticks = staleness(&scene, &walkers);
            assert!(second < 2 || ticks <= 60, "at {budget} B/s, a health is {ticks} ticks old");
        }
    }
}

#[test]
fn all_is_right_within_a_second_of_a_brawls_end() {
    let (mut scene, walkers) = square(Config::default(), 8000, 1.0);
    scene.play(20.0, |rig, turn| brawl(rig, turn, &walkers));
    for actor in &mut scene.actors {
        let [x, _, z] = scene.rig.world().pose(actor.entity).unwrap().position;
        actor.path = Path::rest(x, z);
    }
    scene.run(1.0);
    assert_eq!(staleness(&scene, &walkers), 0);
    for (actor, position) in scene.actors.iter().zip(drawn(&scene)) {
        let error = position.distance(actor.path.position(0.0));
        assert!(error < 0.02, "{} is drawn {error:.2} m off", actor.name);
    }
}

#[test]
fn runners_are_steady_and_are_hit_as_a_brawl_begins_and_ends() {
    let (mut scene, walkers) = square(Config::default(), 8000, 5.0);
    scene.fire(1.0);
    scene.play(5.0, |rig, turn| brawl(rig, turn, &walkers));
    scene.fire(3.0);
    scene.assert_steady("steps");
    scene.assert_hits("shots under a budget");
}

#[test]
fn runners_are_steady_as_a_budget_is_set_lowered_and_lifted() {
    for clock in clocks() {
        let mut scene = Scene::new(Config::default(), clock);
        scene.crowd(150, 6.0, |it| it);
        for budget in [0, 10_000, 6000, 3000, 0, 3000, 8000, 0] {
            scene.set_budget(budget);
            scene.run(3.0);
        }
        scene.assert_steady("steps");
    }
}

#[test]
fn walkers_go_straight_on_when_a_tiny_budget_puts_their_poses_seconds_apart() {
    let mut scene = Scene::new(Config::default(), clock());
    for n in (0..150).map(f64::from) {
        scene.spawn("walker", Path::line(-60.0, n - 75.0, 4.0));
    }
    for (budget, seconds) in [(0, 3.0), (1500, 15.0), (0, 10.0)] {
        scene.set_budget(budget);
        scene.run(seconds);
    }
    scene.assert_steady("steps under a budget");
}

#[test]
fn a_budget_that_binds_is_kept_and_nearly_all_used() {
    for (budget, brawls) in
        [false, true].into_iter().flat_map(|it| [3400, 2400, 1500].map(|budget| (budget, it)))
    {
        let (mut scene, walkers) = square(Config::default(), budget, 5.0);
        scene.bytes.clear();
        scene.play(10.0, |rig, turn| brawl(rig, turn, if brawls { &walkers } else { &[] }));
        let most = scene.bytes.windows(30).map(|second| second.iter().sum::<usize>()).max().unwrap();
        let mean = scene.bytes.iter().sum::<usize>() / 10;
        let is_right = most <= budget as usize && mean * 100 >= budget as usize * 95;
        assert!(is_right, "of {budget} B/s, {mean} are used, and at most {most}; brawl: {brawls}");
    }
}

#[test]
fn an_entitys_changes_merge_and_come_together_and_before_its_later_events() {
    let (mut scene, walkers) = square(Config::default(), 8000, 1.0);
    let (mut told, mut changes, mut sent, mut heard) = (BTreeMap::new(), 0, Vec::new(), Vec::new());
    let end = scene.rig.world().tick() + 300;
    scene.play(11.0, |rig, turn| {
        let tick = rig.world().tick() as i32 + 1;
        let Turn::Frame(viewer) = turn else {
            if tick as u64 <= end {
                brawl(rig, turn, &walkers)?;
                let (world, bytes, crier) =
                    (rig.world_mut(), tick.to_le_bytes(), walkers[tick as usize * 7 % 100]);
                walkers.iter().try_for_each(|&it| world.set_component_bytes(it, WOUNDS, &bytes))?;
                world.emit_bytes(To::Observers(crier), 1, Channel::Reliable, &bytes)?;
                sent.push(tick);
            }
            return Ok(());
        };
        let number = |bytes: &[u8]| i32::from_le_bytes(bytes.try_into().unwrap());
        for change in rig.client_mut(viewer).drain_changes() {
            if let Change::Attribute { net_id, value, .. } = change {
                told.insert(net_id, value.unwrap().value);
                changes += 1;
            } else if let Change::Event(cry) = change {
                let (raised, health) = (number(&cry.bytes), told.get(&cry.subject.unwrap()));
                assert!(
                    health >= Some(&raised),
                    "an event of tick {raised} follows the health of {health:?}"
                );
                heard.push(raised);
            }
        }
        for replica in walkers.iter().map(|&it| rig.replica(viewer, it).unwrap()) {
            let wounds = replica.component_bytes(WOUNDS.key).map_or(0, number);
            assert_eq!(replica.attribute(HEALTH).unwrap().value, wounds, "half of a change");
        }
        Ok(())
    });
    heard.sort_unstable();
    assert_eq!((heard, staleness(&scene, &walkers)), (sent, 0));
    assert!(changes < 15_000, "{changes} of 30,000 changes were sent");
}

fn far_sighted() -> Config {
    let mut config = Config::default();
    config.far.radius = 2000.0;
    config
}

fn markers_removed(scene: &mut Scene, seconds: f64, brawlers: &[Entity]) -> usize {
    let mut removed = 0;
    scene.play(seconds, |rig, turn| {
        if let Turn::Frame(viewer) = turn {
            let changes = rig.client_mut(viewer).drain_changes();
            removed += changes.filter(|it| matches!(it, Change::MarkerRemoved { .. })).count();
        }
        brawl(rig, turn, brawlers)
    });
    removed
}

#[test]
fn markers_never_expire_because_a_budget_is_short() {
    for (budget, brawls) in [(8000, true), (1000, true), (1000, false), (300, false)] {
        let (mut scene, walkers) = square(far_sighted(), 0, 5.0);
        for n in (0..64).map(f64::from) {
            scene.spawn("ship", Path::circle(0.0, 400.0 + 10.0 * n, n, 15.0));
        }
        scene.run(2.0);
        scene.set_budget(budget);
        let removed = markers_removed(&mut scene, 40.0, if brawls { &walkers } else { &[] });
        let left = scene.rig.client(scene.viewer).markers().count();
        assert_eq!((removed, left), (0, 64), "at {budget} B/s; brawl: {brawls}");
    }
}

#[test]
fn two_ships_do_not_trade_the_last_marker_place_but_a_nearer_one_takes_it() {
    let mut scene = Scene::new(far_sighted(), clock());
    for n in (0..63).map(f64::from) {
        scene.spawn("buoy", Path::rest(300.0, n));
    }
    for side in [1.0, -1.0] {
        scene.spawn("ship", Path::new(move |time| [side * 800.0 + 5.0 * (2.0 * time).sin(), 0.0, 0.0]));
    }
    scene.run(2.0);
    assert_eq!(markers_removed(&mut scene, 30.0, &[]), 0);

    let nearer = scene.spawn("nearer", Path::rest(0.0, 600.0));
    assert_eq!(markers_removed(&mut scene, 2.0, &[]), 1);
    assert!(scene.rig.client(scene.viewer).marker(scene.rig.world().net_id(nearer).unwrap()).is_some());
}
