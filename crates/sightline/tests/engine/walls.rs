//! What walls cover.

mod chaos;
mod levels;
mod skirmish;

use sightline::sim::Conditions;
use sightline::{
    Audience, Barrier, Channel, Config, Entity, Focus, On, Reason, Scope, Spawn, WallMesh, Walls,
};

use crate::scene::*;

/// The x and z of its ends.
type Line = [[f64; 2]; 2];

/// Upright walls from 2 m below the ground to 8 m above.
fn level(lines: &[Line]) -> Walls {
    let corners =
        |&[[ax, az], [bx, bz]]: &Line| [[ax, -2.0, az], [bx, -2.0, bz], [bx, 8.0, bz], [ax, 8.0, az]];
    let quads = Vec::from_iter(lines.iter().map(corners));
    let meshes = quads.iter().map(|vertices| WallMesh {
        name: "rampart",
        vertices,
        triangles: &[[0, 1, 2], [0, 2, 3]],
    });
    Walls::new(&Vec::from_iter(meshes)).unwrap()
}

/// Behind the rampart, and past its end.
const HIDDEN: [f64; 3] = [20.0, 0.0, 0.0];
const OPEN: [f64; 3] = [5.0, 0.0, 40.0];
/// Long enough for one that was in sight to be covered.
const HOLD: u32 = 11;

/// A rampart stands 10 m east of the hero.
fn walled(change: impl FnOnce(&mut Config)) -> Scene {
    let mut scene = Scene::with(change);
    scene.world_mut().set_walls(On::World, Some(level(&[[[10.0, -30.0], [10.0, 30.0]]])));
    scene.ticks(5);
    scene
}

fn go(scene: &mut Scene, entity: Entity, position: [f64; 3]) {
    scene.world_mut().set_pose(entity, position).unwrap();
    scene.ticks(HOLD);
}

#[test]
fn an_enemy_behind_a_wall_is_never_sent_and_explain_names_the_wall() -> Outcome {
    let mut scene = walled(|_| ());
    let enemy = scene.spawn(Spawn::at(HIDDEN));
    scene.seconds(1);
    assert!(scene.story(enemy).is_empty());
    let why = scene.server().explain(scene.viewer, enemy)?;
    assert_eq!(why.reason, Reason::Covered);
    assert!(why.to_string().contains("covered by the wall \"rampart\" at (10, 1.3, 0)"), "{why}");
    assert_eq!(Vec::from_iter(scene.view().behind_walls()), [enemy]);
    Ok(())
}

#[test]
fn what_a_covered_entity_does_changes_no_byte() {
    let sent = |is_busy: bool| {
        let mut scene = walled(|config| {
            (config.interest.budget, config.far.radius, config.crowd.radius) = (2, 500.0, 300.0);
            config.density.enabled = true;
        });
        let [enemy, other] =
            [OPEN, [0.0, 0.0, 60.0]].map(|at| scene.spawn(Spawn::at(at).attribute(HEALTH, 9)));
        scene.spin(&[other]);
        scene.seconds(1);
        go(&mut scene, enemy, HIDDEN);
        for tick in 0..60 {
            if is_busy && tick < 50 {
                scene.put(enemy, 20.0 + 4.0 * f64::from(tick));
                scene.world_mut().set_attribute(enemy, HEALTH, tick).unwrap();
                scene.write(enemy, NAME, &[tick as u8]);
                scene.raise(enemy, 1, if tick % 2 == 0 { Channel::Reliable } else { Channel::Unreliable });
                scene.at(15.0 + f64::from(tick));
            } else if is_busy && tick == 50 {
                scene.world_mut().despawn(enemy).unwrap();
            }
            scene.tick();
        }
        assert_eq!(scene.story(enemy), ["entered", "covered"]);
        scene.sent().to_vec()
    };
    assert_eq!(sent(true), sent(false));
}

#[test]
fn a_covered_replica_stays_as_last_seen_and_returns_with_what_changed() -> Outcome {
    let mut scene = walled(|_| ());
    let enemy = scene.spawn(Spawn::at(OPEN).attribute(HEALTH, 100).attribute(GOLD, 5));
    scene.write(enemy, NAME, b"Grub");
    scene.tick();
    go(&mut scene, enemy, HIDDEN);
    scene.world_mut().set_attribute(enemy, HEALTH, 30)?;
    go(&mut scene, enemy, [25.0, 0.0, 3.0]);
    assert!(scene.seen(enemy).is_covered() && scene.client(scene.viewer).replica_count() == 1);
    assert_eq!((scene.latest(enemy), scene.attribute(enemy, HEALTH)), (HIDDEN, Some(100)));
    scene.put(enemy, -7.0);
    scene.tick();
    assert_eq!(scene.story(enemy), ["entered", "covered", "uncovered", "attribute"]);
    assert_eq!(scene.drawn(enemy).position, east(-7.0));
    assert_eq!([HEALTH, GOLD].map(|id| scene.attribute(enemy, id)), [Some(30), Some(5)]);
    assert_eq!(scene.component(enemy, NAME), Some(&b"Grub"[..]));
    Ok(())
}

#[test]
fn what_was_taken_away_under_cover_is_gone_on_return() -> Outcome {
    let mut scene = walled(|_| ());
    let enemy = scene.spawn(Spawn::at(OPEN).attribute(GOLD, 5));
    scene.write(enemy, NAME, b"Grub");
    scene.tick();
    go(&mut scene, enemy, HIDDEN);
    scene.world_mut().remove_component(enemy, NAME.key)?;
    scene.world_mut().set_attribute_audience(enemy, GOLD, Audience::Owner)?;
    go(&mut scene, enemy, OPEN);
    assert_eq!(scene.story(enemy)[2..], ["uncovered", "attribute", "component"]);
    assert_eq!((scene.attribute(enemy, GOLD), scene.component(enemy, NAME)), (None, None));
    Ok(())
}

#[test]
fn stepping_out_of_cover_and_back_costs_at_most_20_bytes() -> Outcome {
    let mut scene = walled(|_| ());
    let spawn =
        (1..=16).fold(Spawn::at(OPEN), |spawn, id| spawn.attribute(sightline::AttributeId(id), 1_000));
    let enemy = scene.spawn(spawn);
    scene.write(enemy, NAME, &[7; 500]);
    scene.tick();
    go(&mut scene, enemy, HIDDEN);
    for step in 0..10 {
        let before = scene.sent().len();
        go(&mut scene, enemy, [5.0 + f64::from(step) * 0.3, 0.0, 40.0]);
        assert!(scene.sees(enemy));
        go(&mut scene, enemy, HIDDEN);
        assert!(!scene.sees(enemy));
        let messages = scene.sent()[before..].iter().filter(|sent| sent.channel == Channel::Reliable);
        let bytes: usize = messages.map(|sent| sent.bytes.len()).sum();
        println!("{bytes} bytes");
        assert!(bytes <= 20, "{bytes}");
    }
    Ok(())
}

#[test]
fn a_covered_replica_is_forgotten_in_time_and_when_there_are_too_many() {
    let mut scene = walled(|config| (config.sight.memory, config.interest.budget) = (2.0, 0));
    let enemies = scene.row(300, -50.0, 0.1);
    scene.seconds(2);
    enemies.iter().for_each(|&enemy| scene.put(enemy, 20.0));
    scene.ticks(HOLD);
    assert_eq!((scene.count_seen(&enemies), scene.client(scene.viewer).covered_replicas().count()), (0, 256));
    scene.seconds(3);
    assert_eq!(scene.client(scene.viewer).covered_replicas().count(), 0);
    assert!(enemies.iter().all(|&enemy| scene.story(enemy).last() == Some(&"left")));
}

#[test]
fn allies_the_always_set_the_heard_and_exempt_classes_are_never_covered() -> Outcome {
    let mut scene = walled(|config| {
        config.sight.hearing_radius = 15.0;
        class(config, "tower").walls = Some(false);
    });
    let hero = scene.hero;
    scene.world_mut().set_team(hero, 1)?;
    let [ally, enemy, wanted] = [1, 2, 2].map(|team| scene.spawn(Spawn::at(HIDDEN).team(team)));
    let (heard, tower) = (scene.at(14.0), scene.one("tower", 20.0));
    scene.settings().set_always(&[wanted])?;
    scene.ticks(HOLD);
    assert_eq!([ally, wanted, heard, tower, enemy].map(|it| scene.sees(it)), [true, true, true, true, false]);
    scene.world_mut().set_team(hero, 2)?;
    scene.tick();
    assert_eq!([ally, enemy].map(|it| scene.sees(it)), [false, true]);
    scene.settings().set_sees_through_walls(true);
    scene.tick();
    assert!(scene.sees(ally));
    Ok(())
}

#[test]
fn with_team_vision_all_see_what_one_ally_does() -> Outcome {
    for team_vision in [false, true] {
        let mut scene = walled(|config| config.sight.team_vision = team_vision);
        let hero = scene.hero;
        scene.world_mut().set_team(hero, 1)?;
        let (ward, enemy) =
            (scene.spawn(Spawn::at(east(30.0)).team(1)), scene.spawn(Spawn::at(HIDDEN).team(2)));
        scene.seconds(1);
        assert_eq!(scene.sees(enemy), team_vision);
        scene.world_mut().despawn(ward)?;
        scene.tick();
        assert!(!scene.sees(enemy));
    }
    Ok(())
}

#[test]
fn a_door_covers_while_it_is_shut_and_shows_on_the_tick_that_it_moves() -> Outcome {
    let mut scene = Scene::new();
    let lines = [[[10.0, -40.0], [10.0, -1.0]], [[10.0, 1.0], [10.0, 40.0]]];
    scene.world_mut().set_walls(On::Scope(Scope::PUBLIC), Some(level(&lines)));
    let (door, enemy) = (scene.at(10.0), scene.at(20.0));
    scene.world_mut().set_barrier(door, Some(Barrier::door([-0.1, -2.0, -1.0], [0.1, 8.0, 1.0])))?;
    scene.seconds(1);
    assert_eq!([door, enemy].map(|it| scene.sees(it)), [true, false]);
    assert_eq!(scene.server().explain(scene.viewer, enemy)?.wall.unwrap().barrier, Some(scene.id(door)));
    scene.world_mut().set_pose(door, [10.0, 0.0, 2.0])?;
    scene.tick();
    assert!(scene.sees(enemy));
    Ok(())
}

#[test]
fn the_look_ahead_grows_with_latency_and_stops_at_walls() {
    for (latency, is_shown) in [(0, false), (150, true)] {
        let mut scene = walled(|_| ()).over(Conditions::default().latency_ms(latency));
        let hero = scene.hero;
        scene.spin(&[hero]);
        scene.world_mut().set_pose(hero, [9.0, 0.0, 26.0]).unwrap();
        scene.seconds(3);
        // Both could be at the rampart's end in half a second. The other could only get there through it.
        let [near_the_end, across] = [26.0, 15.0].map(|z| scene.spawn(Spawn::at([11.0, 0.0, z])));
        scene.seconds(1);
        assert_eq!(scene.sees(near_the_end), is_shown, "{latency} ms");
        scene.world_mut().set_pose(hero, [9.4, 0.0, 15.0]).unwrap();
        scene.seconds(1);
        assert!(!scene.sees(across));
    }
}

#[test]
fn a_camera_hint_is_no_eye_but_the_games_focus_is() -> Outcome {
    let mut scene = walled(|config| config.interest.camera_reach = 50.0);
    let enemy = scene.spawn(Spawn::at(HIDDEN));
    scene.own_client().set_camera_hint(Some(east(25.0)))?;
    scene.seconds(1);
    assert!(!scene.sees(enemy));
    scene.settings().set_foci(&[Focus::PAWN, Focus::point([25.0, 2.0, 0.0])])?;
    scene.ticks(PASS);
    assert!(scene.sees(enemy));
    Ok(())
}

#[test]
fn a_flag_is_covered_with_its_bearer_and_a_marker_like_a_replica() -> Outcome {
    let mut scene = walled(|config| {
        class(config, "flag").walls = Some(false);
        config.far.radius = 500.0;
    });
    let bearer = scene.spawn(Spawn::at(OPEN));
    let flag = scene.spawn(Spawn::at([0.0, 1.0, 0.0]).class(scene.class("flag")).aboard(bearer));
    let [behind, before] = [300.0, -300.0].map(|metres| scene.at(metres));
    scene.seconds(2);
    assert_eq!([behind, before].map(|it| scene.marker(it).is_some()), [false, true]);
    go(&mut scene, bearer, HIDDEN);
    assert_eq!([bearer, flag].map(|it| scene.story(it)), [["entered", "covered"]; 2]);
    go(&mut scene, bearer, OPEN);
    assert_eq!(scene.seen(flag).carrier().map(|it| it.net_id()), Some(scene.id(bearer)));
    scene.world_mut().set_walls(On::World, None);
    scene.seconds(2);
    assert!(scene.marker(behind).is_some());
    Ok(())
}

#[test]
fn a_flag_follows_its_bearer_about_a_ship_at_rest() {
    let mut scene = walled(|config| class(config, "prop").walls = Some(false));
    let (ship, prop) = (scene.one("prop", 0.0), scene.class("prop"));
    let bearer = scene.spawn(Spawn::at(OPEN).aboard(ship));
    let flag = scene.spawn(Spawn::at([0.0, 1.0, 0.0]).class(prop).aboard(bearer));
    scene.seconds(1);
    for (place, is_seen) in [(HIDDEN, false), (OPEN, true)] {
        go(&mut scene, bearer, place);
        assert_eq!([bearer, flag].map(|it| scene.sees(it)), [is_seen; 2]);
    }
}

#[test]
fn a_carrier_behind_a_wall_leaves_the_last_place_to_its_passenger() {
    let mut scene = walled(|config| config.interest.budget = 1);
    let cart = scene.spawn(Spawn::at(HIDDEN).net_id(id(1)));
    let rider = scene.spawn(Spawn::at([0.0, 30.0, 0.0]).net_id(id(2)).aboard(cart));
    scene.seconds(3);
    assert_eq!([cart, rider].map(|it| scene.story(it)), [["entered"]; 2]);
}

#[test]
fn a_busy_carrier_behind_a_wall_waits_for_its_passengers_turn_to_enter() {
    let mut scene = walled(|config| config.streaming.enters_per_tick = 1);
    let cart = scene.spawn(Spawn::at(HIDDEN));
    let rider = scene.spawn(Spawn::at([0.0, 30.0, 0.0]).aboard(cart));
    for tick in 0..30 {
        scene.write(cart, NAME, &[tick]);
        scene.tick();
    }
    assert_eq!(scene.story(rider), ["entered"]);
}

#[test]
fn a_covered_replica_makes_way_for_its_figure() -> Outcome {
    let mut scene =
        walled(|config| (config.crowd.radius, class(config, "flag").walls) = (500.0, Some(false)));
    let bearer = scene.spawn(Spawn::at(OPEN));
    let flag = scene.spawn(Spawn::at([0.0, 1.0, 0.0]).class(scene.class("flag")).aboard(bearer));
    scene.seconds(1);
    go(&mut scene, bearer, HIDDEN);
    go(&mut scene, bearer, east(300.0));
    scene.world_mut().alight(flag)?;
    scene.seconds(2);
    assert_eq!(scene.story(flag), ["entered", "covered", "left"]);
    assert!(scene.figure(flag).is_some());
    Ok(())
}

#[test]
fn a_rewind_finds_an_enemy_only_where_it_was_shown() -> Outcome {
    let mut scene = walled(|_| ());
    let enemy = scene.spawn(Spawn::at(HIDDEN));
    scene.ticks(10);
    let hidden_at = scene.client(scene.viewer).render_time().unwrap();
    scene.world_mut().set_pose(enemy, OPEN)?;
    scene.ticks(6);
    let shown_at = scene.client(scene.viewer).render_time().unwrap();
    assert!(scene.server().rewind(scene.viewer, enemy, hidden_at).is_err());
    assert_eq!(scene.server().rewind(scene.viewer, enemy, shown_at)?.position, OPEN);
    Ok(())
}

#[test]
fn one_that_has_just_run_through_a_wall_is_expected_through_the_next() {
    for (start, is_sent_early) in [(19.0, false), (25.0, true)] {
        let mut scene = Scene::new();
        scene.world_mut().set_walls(On::World, Some(level(&[10.0, 20.0].map(|x| [[x, -30.0], [x, 30.0]]))));
        let ghost = scene.at(start);
        for step in (21..=(2.0 * start) as u32).rev() {
            scene.put(ghost, f64::from(step) / 2.0 + 0.1);
            scene.tick();
        }
        assert_eq!(scene.sees(ghost), is_sent_early);
        scene.seconds(2);
        assert!(!scene.sees(ghost));
    }
}

#[test]
fn one_that_steps_out_takes_a_farther_ones_place_without_waiting_for_a_pass() {
    let mut scene = walled(|config| config.interest.budget = 1);
    let (near, far) = (scene.spawn(Spawn::at(HIDDEN)), scene.at(-100.0));
    scene.seconds(1);
    scene.finish_pass();
    assert_eq!([near, far].map(|it| scene.sees(it)), [false, true]);
    scene.put(near, 9.0);
    scene.tick();
    assert_eq!([near, far].map(|it| scene.sees(it)), [true, false]);
}
