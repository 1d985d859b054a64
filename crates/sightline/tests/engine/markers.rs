//! The far tier, as one viewer gets it.

use sightline::sim::Conditions;
use sightline::{Audience, Authorizer, Channel, Entity, Scope, Spawn};

use crate::scene::{HEALTH, NAME, Outcome, PASS, Scene, bad_link, class, east};

fn with_far_radius(metres: f64) -> Scene {
    Scene::with(|config| config.far.radius = metres)
}

fn count_marked(scene: &Scene, entities: &[Entity]) -> usize {
    entities.iter().filter(|&&entity| scene.marker(entity).is_some()).count()
}

#[test]
fn an_entity_within_its_far_radius_that_is_not_held_is_a_marker_with_class_and_pose() {
    let mut scene = Scene::with(|config| class(config, "ship").far_radius = Some(2000.0));
    let ships = [100.0, 1999.0, 2001.0].map(|metres| scene.one("ship", metres));
    let orc = scene.at(500.0);
    scene.seconds(1);
    assert_eq!(ships.map(|ship| scene.story(ship)), [&["entered"][..], &["marked"], &[]]);
    let marker = scene.marker(ships[1]).unwrap();
    assert_eq!((marker.class(), marker.pose().position), (scene.class("ship"), east(1999.0)));
    assert!(scene.story(orc).is_empty());
}

#[test]
fn a_marker_brings_no_attributes_components_or_events() {
    let traffic = |busy: bool| {
        let mut scene = with_far_radius(2000.0);
        let ship = scene.spawn(Spawn::at(east(500.0)).attribute(HEALTH, i32::from(busy)));
        for tick in 0..60 {
            if busy {
                scene.world_mut().set_attribute(ship, HEALTH, tick).unwrap();
                scene.write(ship, NAME, &[tick as u8]);
                scene.raise(ship, 1, Channel::Reliable);
            }
            scene.tick();
        }
        scene.sent().to_vec()
    };
    assert!(traffic(true) == traffic(false));
}

#[test]
fn a_marker_is_refreshed_at_its_own_rate() -> Outcome {
    for (rate, in_twenty_seconds) in [(None, 20), (Some(0.1), 2), (Some(5.0), 100), (Some(30.0), 600)] {
        let mut scene = with_far_radius(2000.0);
        let ship = scene.at(500.0);
        scene.world_mut().set_far_rate(ship, rate)?;
        scene.spin(&[ship]);
        scene.seconds(1);
        let before = scene.client(scene.viewer).poses_received();
        scene.seconds(20);
        assert_eq!(scene.client(scene.viewer).poses_received() - before, in_twenty_seconds);
        assert_eq!(scene.story(ship), ["marked"]);
    }
    Ok(())
}

#[test]
fn a_faster_rate_takes_effect_without_waiting_out_the_old_period() -> Outcome {
    let mut scene = Scene::with(|config| (config.far.radius, config.far.rate) = (2000.0, 0.1));
    let ship = scene.at(500.0);
    scene.seconds(1);
    scene.world_mut().set_far_rate(ship, Some(10.0))?;
    scene.put(ship, 510.0);
    scene.until(PASS + 3, |scene| scene.marker(ship).unwrap().latest_pose().position == east(510.0));
    Ok(())
}

#[test]
fn a_viewer_gets_the_nearest_sixty_four_markers() {
    let mut scene = with_far_radius(2000.0);
    let fleet = scene.row(100, 500.0, 10.0);
    scene.seconds(1);
    assert_eq!((count_marked(&scene, &fleet[..64]), count_marked(&scene, &fleet[64..])), (64, 0));
    scene.put(fleet[99], 300.0);
    scene.ticks(PASS);
    assert_eq!(
        (scene.story(fleet[99]), scene.story(fleet[63])),
        (vec!["marked"], vec!["marked", "unmarked"])
    );
}

#[test]
fn a_marker_stays_until_the_larger_of_the_exit_margin_and_a_twentieth_is_passed() {
    for (radius, exit) in [(200.0, 216.0), (2000.0, 2100.0)] {
        let mut scene = with_far_radius(radius);
        let ship = scene.at(radius);
        scene.tick();
        for (metres, story) in [
            (exit - 0.5, &["marked"][..]),
            (exit + 0.5, &["marked", "unmarked"]),
            (radius + 0.5, &["marked", "unmarked"]),
        ] {
            scene.put(ship, metres);
            scene.ticks(PASS);
            assert_eq!(scene.story(ship), story);
        }
    }
}

#[test]
fn marker_and_replica_hand_over_with_no_gap_and_no_double_on_any_link() {
    for conditions in [Conditions::default(), bad_link()] {
        let mut scene = with_far_radius(2000.0).over(conditions);
        let ship = scene.at(200.0);
        scene.seconds(2);
        for step in -150..250i32 {
            scene.put(ship, 50.0 + f64::from(step.abs()));
            scene.tick();
            assert_ne!(scene.sees(ship), scene.marker(ship).is_some());
        }
        assert_eq!(scene.story(ship), ["marked", "unmarked", "entered", "left", "marked"]);
    }
}

#[test]
fn an_entity_that_sways_at_the_line_between_the_tiers_crosses_it_once() {
    let mut scene = with_far_radius(2000.0);
    let ship = scene.at(120.5);
    for tick in 0..200 {
        scene.put(ship, if tick % 6 < 3 { 120.5 } else { 119.5 });
        scene.tick();
    }
    assert_eq!(scene.story(ship), ["marked", "unmarked", "entered"]);
}

#[test]
fn an_entity_evicted_by_a_budget_becomes_a_marker_on_that_tick() {
    let mut scene = Scene::with(|config| (config.far.radius, config.interest.budget) = (2000.0, 1));
    let ship = scene.at(100.0);
    scene.tick();
    scene.at(5.0);
    scene.until(PASS, |scene| !scene.sees(ship));
    assert!(scene.marker(ship).is_some());
}

#[test]
fn a_marker_goes_on_the_very_tick_of_a_despawn_a_revocation_or_a_change_of_scope() -> Outcome {
    let endings: [fn(&mut Scene, Entity) -> Outcome; 6] = [
        |scene, ship| scene.world_mut().despawn(ship),
        |scene, ship| scene.world_mut().set_audience(ship, Audience::Cleared(2)),
        |scene, ship| scene.world_mut().set_scope(ship, Scope(1)),
        |scene, ship| scene.world_mut().set_far_radius(ship, Some(0.0)),
        |scene, _| {
            scene.settings().set_clearance(0);
            Ok(())
        },
        |scene, ship| {
            scene.server_mut().set_authorizer(Authorizer::new(move |sight| Ok(sight.entity != ship)));
            Ok(())
        },
    ];
    for end in endings {
        let mut scene = with_far_radius(2000.0);
        let ship = scene.spawn(Spawn::at(east(500.0)).audience(Audience::Cleared(1)));
        scene.settings().set_clearance(1);
        scene.finish_pass();
        end(&mut scene, ship)?;
        for _ in 0..40 {
            scene.tick();
            assert_eq!(scene.story(ship), ["marked", "unmarked"]);
        }
    }
    Ok(())
}

#[test]
fn hidden_entities_and_other_scopes_neither_show_nor_take_a_markers_place() {
    let mut scene = with_far_radius(2000.0);
    let hidden = scene.row_of(70, 5.0, 5.0, |spawn| spawn.audience(Audience::Cleared(1)));
    let elsewhere = scene.row_of(70, 200.0, 1.0, |spawn| spawn.scope(Scope(1)));
    let fleet = scene.row(64, 900.0, 1.0);
    scene.tick();
    assert_eq!([&hidden, &elsewhere, &fleet].map(|group| count_marked(&scene, group)), [0, 0, 64]);
}

#[test]
fn a_ship_seen_from_afar_is_one_marker_without_its_crew() {
    let mut scene = with_far_radius(2000.0);
    let ship = scene.at(500.0);
    let crew = scene.row_of(5, 1.0, 1.0, |sailor| sailor.aboard(ship));
    scene.seconds(1);
    assert_eq!((count_marked(&scene, &[ship]), count_marked(&scene, &crew)), (1, 0));
}

#[test]
fn a_viewer_that_moves_to_an_empty_scope_keeps_no_marker() -> Outcome {
    let mut scene = with_far_radius(2000.0).over(bad_link());
    let (hero, fleet) = (scene.hero, scene.row(40, 4.0, 4.0));
    scene.spin(&fleet);
    scene.seconds(2);
    assert_eq!((scene.count_seen(&fleet), count_marked(&scene, &fleet)), (30, 10));
    scene.world_mut().set_scope(hero, Scope(1))?;
    scene.seconds(1);
    assert_eq!((scene.count_seen(&fleet), count_marked(&scene, &fleet)), (0, 0));
    Ok(())
}

#[test]
fn a_marker_expires_after_three_silent_periods_and_at_least_five_seconds_and_returns_with_the_link() -> Outcome
{
    for (rate, lifetime) in [(10.0, 150), (0.25, 360)] {
        let mut scene = Scene::with(|config| (config.far.radius, config.far.rate) = (2000.0, rate));
        let ship = scene.at(500.0);
        scene.tick();
        scene.set_conditions(Conditions::default().outage(true))?;
        assert_eq!(scene.until(400, |scene| scene.marker(ship).is_none()), lifetime);
        scene.set_conditions(Conditions::default())?;
        scene.until(3, |scene| scene.marker(ship).is_some());
    }
    Ok(())
}

#[test]
fn a_sailing_marker_is_drawn_steadily_and_a_teleported_one_snaps() -> Outcome {
    let mut scene = with_far_radius(2000.0);
    let ship = scene.at(500.0);
    let drawn = |scene: &Scene| scene.marker(ship).unwrap().pose().position[0];
    scene.tick();
    for step in 1..=300 {
        let before = drawn(&scene);
        scene.put(ship, 500.0 + f64::from(step) * 0.25);
        scene.tick();
        assert!(step < 60 || (drawn(&scene) - before - 0.25).abs() < 0.01, "at step {step}");
    }
    scene.world_mut().teleport(ship, east(900.0))?;
    for _ in 0..90 {
        scene.tick();
        assert!(drawn(&scene) <= 575.0 || drawn(&scene) == 900.0);
    }
    assert_eq!(drawn(&scene), 900.0);
    Ok(())
}

#[test]
fn fast_markers_keep_to_the_byte_budget_and_starve_neither_each_other_nor_the_near_tier() {
    let mut scene = Scene::with(|config| {
        (config.far.radius, config.far.rate, config.streaming.bytes_per_second) = (2000.0, 30.0, 2000);
    });
    let (fleet, crowd) = (scene.row(64, 500.0, 1.0), scene.row(10, 5.0, 1.0));
    scene.spin(&crowd);
    let bytes = scene.bytes_per_tick(300);
    assert!(bytes.windows(30).all(|second| second.iter().sum::<usize>() <= 2000));
    assert!(fleet.iter().all(|&ship| scene.story(ship) == ["marked"]));
    assert!(scene.count_poses(&crowd, 30).iter().all(|&poses| poses >= 2));
    let newcomer = scene.at(1.0);
    scene.until(10, |scene| scene.sees(newcomer));
}

#[test]
fn a_net_id_that_is_reused_within_a_tick_ends_in_one_tier_and_begins_anew_in_either() -> Outcome {
    for (old_at, new_at) in [(5.0, 500.0), (500.0, 5.0), (500.0, 900.0)] {
        for phase in 0..PASS {
            let mut scene = with_far_radius(2000.0);
            let old = scene.at(old_at);
            scene.ticks(30 + phase);
            scene.world_mut().despawn(old)?;
            let new = scene.spawn(Spawn::at(east(new_at)).net_id(scene.id(old)));
            scene.ticks(PASS);
            let drawn = scene.marker(new).map_or_else(|| scene.drawn(new), |marker| marker.pose());
            assert_eq!((scene.story(new).len(), drawn.position), (3, east(new_at)));
        }
    }
    Ok(())
}

#[test]
fn a_marker_that_boards_leaves_the_tier_and_returns_when_it_alights() -> Outcome {
    let mut scene = with_far_radius(2000.0);
    let (ship, dinghy) = (scene.at(500.0), scene.at(510.0));
    scene.finish_pass();
    scene.world_mut().board(dinghy, ship)?;
    scene.tick();
    assert!(scene.marker(dinghy).is_none());
    scene.world_mut().alight(dinghy)?;
    scene.ticks(PASS);
    assert_eq!(scene.marker(dinghy).unwrap().pose().position, east(510.0));
    Ok(())
}

#[test]
fn a_marker_whose_refreshes_are_held_up_does_not_fly_off_at_the_speed_of_its_first_step() {
    for phase in 0..30 {
        let mut scene = with_far_radius(2000.0);
        scene.ticks(30 + phase);
        let ship = scene.at(500.0);
        scene.spin(&[scene.hero]);
        scene.until(PASS + 1, |scene| scene.marker(ship).is_some());
        scene.put(ship, 502.5);
        scene.ticks(3);
        for _ in 0..90 {
            let datagrams = scene.intercept();
            scene.deliver(&datagrams);
        }
        let [x, ..] = scene.marker(ship).unwrap().pose().position;
        assert!((500.0..=502.5).contains(&x), "it is drawn at {x}");
    }
}
