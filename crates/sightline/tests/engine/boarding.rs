//! Getting on and off carriers, and the change of frame racing the datagrams.

use sightline::sim::Conditions;
use sightline::{Audience, Entity, Origin, Pose, ServerTime, Spawn};

use crate::scene::{Outcome, ROUNDING, Scene, assert_near, bad_link, distance, east};

const QUAY: [f64; 3] = east(10.0);

/// A sailor on the quay beside a ship that is turned, so that the two frames differ in every way.
fn harbour() -> (Scene, Entity, Entity) {
    let mut scene = Scene::new();
    let (sailor, ship) =
        (scene.spawn(Spawn::at(QUAY)), scene.spawn(Spawn::at(Pose::at([12.0, 0.5, 1.0]).with_yaw(1.0))));
    scene.seconds(1);
    (scene, sailor, ship)
}

#[track_caller]
fn assert_stands_still(scene: &mut Scene, sailor: Entity) {
    for _ in 0..45 {
        scene.tick();
        assert_near(scene.drawn(sailor).position, QUAY, 3.0 * ROUNDING);
    }
}

#[test]
fn boarding_and_alighting_make_no_visible_jump_on_any_link() -> Outcome {
    for conditions in [Conditions::default(), bad_link()] {
        let (scene, sailor, ship) = harbour();
        let mut scene = scene.over(conditions);
        scene.spin(&[sailor]);
        for _ in 0..3 {
            scene.world_mut().board(sailor, ship)?;
            assert_stands_still(&mut scene, sailor);
            scene.world_mut().alight(sailor)?;
            assert_stands_still(&mut scene, sailor);
        }
        assert_eq!(scene.story(sailor)[1..], ["boarded", "alighted"].repeat(3));
    }
    Ok(())
}

#[test]
fn stepping_on_and_off_a_moving_ship_is_drawn_without_a_jump() -> Outcome {
    let (scene, sailor, ship) = harbour();
    let mut scene = scene.over(Conditions::default().latency_ms(100));
    for step in 1..160 {
        let before = scene.drawn(sailor).position;
        scene
            .world_mut()
            .set_pose(ship, Pose::at([12.0 + f64::from(step) * 0.25, 0.5, 1.0]).with_yaw(1.0))?;
        match step % 40 {
            10 => scene.world_mut().board(sailor, ship)?,
            30 => scene.world_mut().alight(sailor)?,
            _ => {}
        }
        scene.tick();
        assert!(distance(before, scene.drawn(sailor).position) <= 0.3, "a jump at step {step}");
    }
    assert_near(scene.drawn(sailor).position, east(30.0), 0.1);
    Ok(())
}

#[test]
fn stepping_on_and_off_a_thinned_ship_is_drawn_without_a_jump() -> Outcome {
    const SPEED: f64 = 0.25;
    for (interval, phase) in
        [2, 4, 8].into_iter().flat_map(|interval| (0..interval).map(move |phase| (interval, phase)))
    {
        let (scene, sailor, ship) = harbour();
        let mut scene = scene.over(Conditions::default().latency_ms(100));
        scene.settings().set_interval_with_origin(ship, interval, Origin::EngagedOverflow)?;
        for step in 1..200 {
            let before = scene.drawn(sailor).position;
            scene
                .world_mut()
                .set_pose(ship, Pose::at([12.0 + f64::from(step) * SPEED, 0.5, 1.0]).with_yaw(1.0))?;
            match (step > 60).then_some((step + phase) % 64) {
                Some(8) => scene.world_mut().board(sailor, ship)?,
                Some(40) => scene.world_mut().alight(sailor)?,
                _ => {}
            }
            scene.tick();
            let moved = distance(before, scene.drawn(sailor).position);
            assert!(moved <= SPEED * 1.2, "{moved} m at step {step}, with an interval of {interval}");
        }
    }
    Ok(())
}

#[test]
fn a_passenger_whose_boarding_comes_late_catches_up_without_a_jump() -> Outcome {
    let (mut scene, sailor, ship) = harbour();
    for step in 1..90 {
        let before = scene.drawn(sailor).position;
        scene
            .world_mut()
            .set_pose(ship, Pose::at([12.0 + f64::from(step) * 0.25, 0.5, 1.0]).with_yaw(1.0))?;
        if step == 30 {
            scene.world_mut().board(sailor, ship)?;
        }
        if (30..42).contains(&step) {
            let early = scene.intercept();
            scene.deliver(&early);
        } else {
            scene.tick();
        }
        let moved = distance(before, scene.drawn(sailor).position);
        assert!(moved <= 0.55, "{moved} m at step {step}");
    }
    assert_near(scene.seen(sailor).local_pose().position, scene.world().pose(sailor)?.position, ROUNDING);
    Ok(())
}

#[test]
fn a_carrier_that_teleports_in_to_be_boarded_does_not_drag_its_passenger() -> Outcome {
    for wait in 0..4 {
        let (mut scene, sailor, ship) = harbour();
        scene.put(ship, 90.0);
        scene.seconds(1);
        scene.world_mut().teleport(ship, east(11.0))?;
        scene.ticks(wait);
        scene.world_mut().board(sailor, ship)?;
        assert_stands_still(&mut scene, sailor);
    }
    Ok(())
}

#[test]
fn getting_off_a_carrier_that_has_just_teleported_is_still_a_snap() -> Outcome {
    for (wait, lost) in [(0, false), (1, false), (1, true), (3, true)] {
        let (mut scene, sailor, ship) = harbour();
        scene.world_mut().board(sailor, ship)?;
        scene.seconds(1);
        scene.world_mut().teleport(ship, east(90.0))?;
        (0..wait).for_each(|_| if lost { drop(scene.intercept()) } else { scene.tick() });
        scene.world_mut().despawn(ship)?;
        let landing = scene.world().pose(sailor)?.position;
        for _ in 0..20 {
            scene.tick();
            let drawn = scene.drawn(sailor).position;
            assert!(distance(drawn, QUAY).min(distance(drawn, landing)) <= 3.0 * ROUNDING, "{drawn:?}");
        }
    }
    Ok(())
}

#[test]
fn despawning_a_carrier_sets_its_passengers_down_where_they_are() -> Outcome {
    let (mut scene, sailor, ship) = harbour();
    scene.world_mut().board(sailor, ship)?;
    scene.seconds(1);
    scene.world_mut().despawn(ship)?;
    assert_near(scene.world().pose(sailor)?.position, QUAY, 1e-5);
    assert_stands_still(&mut scene, sailor);
    assert_eq!(scene.story(sailor), ["entered", "boarded", "alighted"]);
    Ok(())
}

#[test]
fn poses_that_overtake_a_stalled_boarding_are_not_read_in_the_old_frame() -> Outcome {
    for stalled in [1, 5, 60, 200] {
        let (mut scene, sailor, ship) = harbour();
        scene.spin(&[sailor, scene.hero]);
        scene.world_mut().board(sailor, ship)?;
        for _ in 0..stalled {
            let early = scene.intercept();
            scene.deliver(&early);
            assert_near(scene.latest(sailor), QUAY, ROUNDING);
        }
        assert_stands_still(&mut scene, sailor);
        assert_eq!(scene.seen(sailor).latest_tick(), scene.world().tick());
    }
    Ok(())
}

#[test]
fn a_last_pose_that_overtook_its_boarding_comes_again() -> Outcome {
    let (mut scene, sailor, ship) = harbour();
    scene.world_mut().board(sailor, ship)?;
    scene.intercept();
    scene.put(sailor, 0.0);
    for _ in 0..10 {
        let early = scene.intercept();
        scene.deliver(&early);
    }
    scene.until(10, |scene| scene.latest(sailor) == scene.latest(ship));
    Ok(())
}

#[test]
fn a_late_pose_from_before_a_boarding_is_not_read_in_the_new_frame() -> Outcome {
    let (mut scene, sailor, ship) = harbour();
    scene.spin(&[sailor]);
    let late = scene.intercept();
    scene.world_mut().board(sailor, ship)?;
    scene.tick();
    scene.deliver(&late);
    assert_stands_still(&mut scene, sailor);
    Ok(())
}

#[test]
fn boarding_a_carrier_that_is_not_held_brings_it_into_view_without_a_leave() -> Outcome {
    let (mut scene, sailor, _) = harbour();
    let raft = scene.spawn(Spawn::at(east(11.0)).range(1.0));
    scene.finish_pass();
    scene.world_mut().board(sailor, raft)?;
    assert_stands_still(&mut scene, sailor);
    assert_eq!((scene.story(raft), scene.story(sailor)), (vec!["entered"], vec!["entered", "boarded"]));
    Ok(())
}

#[test]
fn boarding_a_hidden_carrier_is_a_leave_and_alighting_an_enter() -> Outcome {
    let (mut scene, sailor, _) = harbour();
    let submarine = scene.spawn(Spawn::at(east(11.0)).audience(Audience::Cleared(1)));
    scene.finish_pass();
    scene.world_mut().board(sailor, submarine)?;
    scene.tick();
    assert_eq!(scene.story(sailor), ["entered", "left"]);
    scene.world_mut().alight(sailor)?;
    scene.seconds(1);
    assert_eq!((scene.latest(sailor), scene.story(submarine)), (QUAY, vec![]));
    Ok(())
}

#[test]
fn a_passenger_and_its_carrier_can_swap_places_within_a_tick() -> Outcome {
    let (mut scene, sailor, ship) = harbour();
    scene.world_mut().board(sailor, ship)?;
    scene.seconds(1);
    scene.world_mut().alight(sailor)?;
    scene.world_mut().board(ship, sailor)?;
    assert_stands_still(&mut scene, sailor);
    assert_near(scene.drawn(ship).position, [12.0, 0.5, 1.0], 3.0 * ROUNDING);
    Ok(())
}

#[test]
fn boarding_and_alighting_within_a_tick_is_no_change() -> Outcome {
    let (mut scene, sailor, ship) = harbour();
    scene.world_mut().board(sailor, ship)?;
    scene.world_mut().alight(sailor)?;
    assert_eq!(scene.bytes_per_tick(5), [0; 5]);
    Ok(())
}

#[test]
fn a_teleport_onto_a_carrier_is_still_a_snap() -> Outcome {
    for lost in [0, 3] {
        let (mut scene, sailor, ship) = harbour();
        scene.world_mut().board(sailor, ship)?;
        scene.world_mut().teleport(sailor, east(0.0))?;
        (0..lost).for_each(|_| drop(scene.intercept()));
        scene.tick();
        for eighth in 0..24 {
            let time = ServerTime::from_ticks(scene.world().tick() as f64 - f64::from(eighth) / 8.0);
            let drawn = scene.seen(sailor).pose_at(time).position;
            assert!(
                distance(drawn, QUAY).min(distance(drawn, scene.latest(ship))) <= 3.0 * ROUNDING,
                "{drawn:?}"
            );
        }
    }
    Ok(())
}
