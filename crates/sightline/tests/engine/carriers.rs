//! Passengers: where they stand, and who holds them.

use std::f32::consts::FRAC_PI_2;

use sightline::{Audience, Authorizer, Change, Channel, Entity, Error, Pose, Scope, Spawn};

use crate::scene::{Outcome, PASS, ROUNDING, Scene, assert_near, class, east};

/// A ship at this distance, a sailor 2 m east of it, and a parrot 1 m east of the sailor.
fn crewed(scene: &mut Scene, metres: f64) -> [Entity; 3] {
    // Spawned inside out, so that no order of ids gives the right order by luck.
    let [parrot, sailor, ship] = [3.0, 2.0, 0.0].map(|offset| scene.at(metres + offset));
    scene.world_mut().board(parrot, sailor).unwrap();
    scene.world_mut().board(sailor, ship).unwrap();
    [ship, sailor, parrot]
}

#[test]
fn a_passengers_pose_is_local_to_its_carrier_at_any_depth() -> Outcome {
    let mut scene = Scene::new();
    let [ship, sailor, parrot] = crewed(&mut scene, 10.0);
    scene.world_mut().set_pose(ship, Pose::at(east(20.0)).with_yaw(FRAC_PI_2))?;
    scene.seconds(1);
    assert_eq!(scene.world().pose(parrot)?.position, east(1.0));
    assert_eq!(scene.seen(parrot).carrier().map(|it| it.net_id()), Some(scene.id(sailor)));
    assert_near(scene.world().world_pose(parrot)?.position, [20.0, 0.0, -3.0], 1e-5);
    assert_near(scene.drawn(parrot).position, [20.0, 0.0, -3.0], 1e-5);
    Ok(())
}

#[test]
fn a_tower_of_a_thousand_passengers_works() -> Outcome {
    let mut scene = Scene::with(|config| config.interest.budget = 0);
    let base = scene.at(10.0);
    let top = (0..1000).fold(base, |below, _| scene.spawn(Spawn::at([0.0, 1.0, 0.0]).aboard(below)));
    scene.seconds(1);
    assert_eq!(scene.drawn(top).position, [10.0, 1000.0, 0.0]);
    scene.world_mut().set_audience(base, Audience::Owner)?;
    scene.tick();
    assert_eq!(scene.replica_ids().len(), 1);
    Ok(())
}

#[test]
fn a_crew_of_a_hundred_at_rest_on_a_moving_ship_costs_one_pose_per_viewer_per_tick() {
    let mut scene = Scene::new();
    let ship = scene.at(10.0);
    let crew = scene.row_of(100, 1.0, 0.25, |sailor| sailor.aboard(ship));
    scene.player(Spawn::at(east(1.0)));
    scene.seconds(1);
    for step in 1..=90 {
        scene.put(ship, 10.0 + f64::from(step) * 0.25);
        // A header of six bytes, three that name the ship's slot, and its pose with a full rotation.
        assert_eq!(scene.bytes_per_tick(1), [18]);
        assert_eq!(scene.server().stats().updates, 2);
        assert_eq!(scene.drawn(crew[0]).position, east(scene.drawn(ship).position[0] + 1.0));
    }
}

#[test]
fn for_interest_a_passenger_stands_where_its_root_carrier_stands() {
    let mut scene = Scene::new();
    let (near_ship, far_ship) = (scene.at(100.0), scene.at(300.0));
    let at_the_stern = scene.spawn(Spawn::at(east(500.0)).aboard(near_ship));
    let at_the_bow = scene.spawn(Spawn::at(east(-299.0)).aboard(far_ship));
    scene.seconds(2);
    assert!(scene.sees(at_the_stern) && !scene.sees(at_the_bow));
}

#[test]
fn a_viewer_aboard_sees_what_its_ship_sails_past() -> Outcome {
    let mut scene = Scene::new();
    let (hero, ship, island) = (scene.hero, scene.at(1.0), scene.at(500.0));
    scene.world_mut().board(hero, ship)?;
    for metres in 0..450 {
        scene.put(ship, metres.into());
        scene.tick();
    }
    assert_eq!((scene.story(island), scene.story(ship)), (vec!["entered"], vec!["entered"]));
    Ok(())
}

#[test]
fn a_teleported_ship_is_a_newcomer_with_all_aboard_and_gives_its_passengers_their_pass() -> Outcome {
    let mut scene = Scene::new();
    let (crew, watcher) = (crewed(&mut scene, 5000.0), scene.viewer);
    let aboard = scene.join(crew[2])?;
    scene.seconds(1);
    scene.world_mut().teleport(crew[0], east(10.0))?;
    scene.tick();
    for viewer in [watcher, aboard] {
        scene.viewer = viewer;
        assert_eq!(scene.replica_ids().len(), 4);
    }
    Ok(())
}

#[test]
fn a_cycle_or_a_carrier_in_another_scope_is_refused_and_changes_nothing() {
    let mut scene = Scene::new();
    let [ship, sailor, parrot] = crewed(&mut scene, 10.0);
    let ghost_ship = scene.spawn(Spawn::at(east(10.0)).scope(Scope(1)));
    scene.seconds(1);
    for (passenger, carrier) in [(ship, ship), (ship, sailor), (ship, parrot), (sailor, parrot)] {
        assert_eq!(
            scene.world_mut().board(passenger, carrier),
            Err(Error::CarrierCycle { passenger, carrier })
        );
    }
    assert!(matches!(scene.world_mut().board(sailor, ghost_ship), Err(Error::DifferentScopes { .. })));
    assert_eq!((scene.world().carrier(sailor), scene.bytes_per_tick(3)), (Ok(Some(ship)), vec![0; 3]));
}

#[test]
fn carriers_enter_before_their_passengers_and_leave_after_them() {
    let mut scene = Scene::new();
    let family = crewed(&mut scene, 100.0);
    scene.tick();
    assert_eq!(scene.view().entered()[1..], family);
    scene.put(family[0], 900.0);
    scene.until(60, |scene| !scene.view().left().is_empty());
    assert!(scene.view().left().iter().map(|leave| leave.entity).eq(family.into_iter().rev()));
    let left = |change: &Change| if let Change::Left { net_id, .. } = change { Some(*net_id) } else { None };
    assert!(scene.changes().iter().filter_map(left).eq(family.map(|it| scene.id(it)).into_iter().rev()));
}

#[test]
fn with_one_enter_a_tick_no_passenger_is_ever_without_its_carrier_or_out_of_place() -> Outcome {
    let mut scene = Scene::with(|config| config.streaming.enters_per_tick = 1);
    let family = crewed(&mut scene, 50.0);
    scene.settings().set_target(Some(family[2]))?;
    for held in 0..=3 {
        scene.tick();
        assert_eq!((scene.count_seen(&family), scene.count_seen(&family[..held])), (held, held));
        family[..held]
            .iter()
            .zip([50.0, 52.0, 53.0])
            .for_each(|(&it, x)| assert_near(scene.drawn(it).position, east(x), ROUNDING));
    }
    Ok(())
}

#[test]
fn a_held_passenger_keeps_its_carrier_beyond_the_carriers_own_range() {
    let mut scene = Scene::new();
    let horse = scene.spawn(Spawn::at(east(20.0)).range(32.0));
    let rider = scene.spawn(Spawn::at([0.0, 2.0, 0.0]).range(64.0).aboard(horse));
    for metres in (20..=50).chain([50; 90]).chain([51]) {
        scene.put(horse, metres.into());
        scene.tick();
    }
    assert_eq!((scene.story(horse), scene.latest(rider)), (vec!["entered"], [51.0, 2.0, 0.0]));
}

#[test]
fn a_passenger_brings_its_carrier_outside_any_budget_for_as_long_as_it_is_held() -> Outcome {
    let mut scene = Scene::with(|config| class(config, "ship").budget = Some(1));
    let (near, far) = (scene.one("ship", 10.0), scene.one("ship", 90.0));
    let sailor = scene.spawn(Spawn::at(east(1.0)).aboard(far));
    scene.seconds(1);
    assert_eq!(scene.count_seen(&[near, far, sailor]), 3);
    scene.world_mut().despawn(sailor)?;
    scene.ticks(PASS);
    assert!(scene.sees(near) && !scene.sees(far));
    Ok(())
}

#[test]
fn a_carrier_that_is_not_authorized_hides_its_passengers_at_once_even_from_the_always_set() -> Outcome {
    for by_callback in [false, true] {
        let mut scene = Scene::new();
        let family @ [ship, _, parrot] = crewed(&mut scene, 10.0);
        scene.settings().add_always(parrot)?;
        scene.finish_pass();
        if by_callback {
            scene.server_mut().set_authorizer(Authorizer::new(move |sight| Ok(sight.entity != ship)));
        } else {
            scene.world_mut().set_audience(ship, Audience::Cleared(1))?;
        }
        for _ in 0..30 {
            scene.tick();
            assert_eq!(scene.count_seen(&family), 0);
        }
    }
    Ok(())
}

#[test]
fn a_passenger_that_despawns_as_its_carrier_is_hidden_only_goes_out_of_view() -> Outcome {
    let mut scene = Scene::new();
    let [ship, sailor, parrot] = crewed(&mut scene, 10.0);
    scene.finish_pass();
    scene.world_mut().set_audience(ship, Audience::Cleared(1))?;
    scene.raise(parrot, 1, Channel::Reliable);
    scene.world_mut().despawn(parrot)?;
    scene.tick();
    assert!(!scene.sees(sailor) && scene.events().is_empty());
    assert_eq!(scene.story(parrot), scene.story(sailor));
    Ok(())
}

#[test]
fn a_carrier_takes_its_passengers_to_another_scope() -> Outcome {
    let mut scene = Scene::new();
    let family = crewed(&mut scene, 10.0);
    let (watcher, aboard) = (scene.viewer, scene.join(family[2])?);
    scene.seconds(1);
    scene.world_mut().set_scope(family[0], Scope(1))?;
    scene.tick();
    for (viewer, held) in [(watcher, 1), (aboard, 3)] {
        scene.viewer = viewer;
        assert_eq!(scene.replica_ids().len(), held);
    }
    Ok(())
}

#[test]
fn the_nearest_player_is_measured_from_where_passengers_really_stand() -> Outcome {
    let mut server = sightline::Server::new(sightline::Config::default())?;
    let ship = server.world_mut().spawn(Spawn::at([0.0, 0.0, 0.0]))?;
    let sailor = server.world_mut().spawn(Spawn::at([100.0, 0.0, 0.0]).aboard(ship))?;
    let orc = server.world_mut().spawn(Spawn::at([101.0, 0.0, 0.0]))?;
    server.add_viewer(sailor)?;
    server.tick(std::time::Duration::ZERO);
    assert_eq!(server.world().nearest_player(orc)?, sightline::NearestPlayer::At(1.0));
    Ok(())
}
