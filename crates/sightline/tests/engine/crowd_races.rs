//! The crowd's pages and messages overtaking each other, or falling behind the other tiers.

use sightline::{Audience, Channel, Entity, Scope, Spawn};

use crate::crowd::crowded;
use crate::scene::{Outcome, Scene, east, id};

/// An orc at 300 m, whose figure was acknowledged long ago.
fn settled() -> (Scene, Entity) {
    let mut scene = crowded(|_| ());
    let orc = scene.spawn(orc_at(300.0));
    scene.seconds(1);
    (scene, orc)
}

fn orc_at(metres: f64) -> Spawn {
    Spawn::at(east(metres)).net_id(id(7))
}

/// Delivers datagrams and no message, until the entity's figure has been heard of at `metres`.
fn overtake(scene: &mut Scene, entity: Entity, metres: f64) {
    for _ in 0..30 {
        scene.intercept().chunks(1).for_each(|early| scene.deliver(early));
        if scene.figure(entity).is_some_and(|figure| figure.latest_pose().position == east(metres)) {
            return;
        }
    }
    panic!("no page has overtaken the message");
}

/// It ends as a figure at the last of `places`.
#[track_caller]
fn assert_figure_only_at(scene: &mut Scene, entity: Entity, places: &[f64]) {
    for _ in 0..60 {
        scene.tick();
        let Some(drawn) = scene.figure(entity).map(|figure| figure.pose().position) else { continue };
        assert!(places.iter().any(|&metres| drawn == east(metres)), "it is drawn at {drawn:?}");
    }
    assert_eq!(scene.figure(entity).unwrap().pose().position, east(places[places.len() - 1]));
}

#[test]
fn a_late_departure_stops_a_reused_net_id_gliding_from_its_former_life() -> Outcome {
    let (mut scene, orc) = settled();
    scene.world_mut().despawn(orc)?;
    scene.intercept();
    let orc = scene.spawn(orc_at(400.0));
    overtake(&mut scene, orc, 400.0);
    assert_figure_only_at(&mut scene, orc, &[400.0]);
    Ok(())
}

#[test]
fn a_late_close_stops_a_figure_gliding_from_the_scope_that_both_have_left() -> Outcome {
    let (mut scene, orc) = settled();
    let hero = scene.hero;
    [hero, orc].into_iter().try_for_each(|entity| scene.world_mut().set_scope(entity, Scope(1)))?;
    scene.world_mut().teleport(orc, east(400.0))?;
    overtake(&mut scene, orc, 400.0);
    assert_figure_only_at(&mut scene, orc, &[400.0]);
    Ok(())
}

#[test]
fn a_teleport_from_one_mask_to_another_is_a_snap_for_one_who_is_cleared_for_both() -> Outcome {
    let mut scene = crowded(|_| ());
    scene.settings().set_clearance(3);
    let orc = scene.spawn(orc_at(300.0).audience(Audience::Cleared(1)));
    scene.seconds(1);
    scene.world_mut().set_audience(orc, Audience::Cleared(2))?;
    scene.world_mut().teleport(orc, east(400.0))?;
    assert_figure_only_at(&mut scene, orc, &[400.0]);
    Ok(())
}

#[test]
fn a_marker_that_teleports_into_the_crowd_does_not_glide_there() -> Outcome {
    let mut scene = crowded(|config| (config.far.radius, config.far.rate) = (5000.0, 0.1));
    let orc = scene.at(4000.0);
    scene.until(30, |scene| scene.marker(orc).is_some());
    scene.world_mut().teleport(orc, east(400.0))?;
    assert_figure_only_at(&mut scene, orc, &[400.0]);
    Ok(())
}

#[test]
fn a_figure_does_not_take_over_from_the_marker_of_its_former_life() -> Outcome {
    let mut scene = crowded(|config| config.far.radius = 5000.0);
    let orc = scene.spawn(orc_at(4000.0));
    scene.seconds(3);
    scene.world_mut().despawn(orc)?;
    let orc = scene.spawn(orc_at(400.0));
    assert_figure_only_at(&mut scene, orc, &[400.0]);
    Ok(())
}

#[test]
fn a_hidden_figure_goes_within_a_second_although_events_have_overdrawn_the_budget() -> Outcome {
    let (mut scene, orc) = settled();
    scene.settings().set_byte_budget(1000)?;
    scene.settings().emit_bytes(1, Channel::Reliable, &[0; 8000])?;
    scene.ticks(2);
    scene.world_mut().set_audience(orc, Audience::Owner)?;
    scene.until(30, |scene| scene.figure(orc).is_none());
    Ok(())
}

#[test]
fn a_figure_that_despawns_just_after_crossing_two_borders_goes_at_once() -> Outcome {
    let (mut scene, orc) = settled();
    for metres in [3000.0, 6000.0] {
        scene.put(orc, metres);
        scene.tick();
    }
    scene.world_mut().despawn(orc)?;
    scene.tick();
    assert!(scene.figure(orc).is_none());
    Ok(())
}

#[test]
fn replicas_that_leave_before_their_pages_have_come_do_not_blink_under_a_byte_budget() -> Outcome {
    let mut scene = crowded(|config| config.streaming.bytes_per_second = 4000);
    (1..3000).for_each(|n| _ = scene.spawn(Spawn::at([200.0, 0.0, n as f64 / 20.0]).net_id(id(n))));
    let guards = Vec::from_iter((3000..3060).map(|n| scene.spawn(Spawn::at(east(100.0)).net_id(id(n)))));
    scene.spin(&guards);
    scene.until(90, |scene| scene.count_seen(&guards) == guards.len());
    let leavers = &guards[50..];
    leavers.iter().for_each(|&guard| scene.put(guard, 200.0));
    scene.until(30, |scene| scene.count_seen(leavers) == 0);
    assert!(leavers.iter().all(|&guard| scene.figure(guard).is_some()));
    assert!(scene.count_figures() < 2000, "the crowd has arrived already");
    Ok(())
}

#[test]
fn a_figure_does_not_take_over_from_a_replica_that_missed_its_teleport_however_late_the_leave() -> Outcome {
    let mut scene = crowded(|_| ());
    let orc = scene.at(10.0);
    scene.seconds(1);
    scene.world_mut().teleport(orc, east(400.0))?;
    while scene.view().holds(orc) {
        scene.intercept();
    }
    for _ in 0..90 {
        scene.intercept().chunks(1).for_each(|early| scene.deliver(early));
    }
    assert_figure_only_at(&mut scene, orc, &[400.0]);
    Ok(())
}

#[test]
fn a_figure_that_came_long_after_a_late_leave_does_not_take_over_from_the_replica() -> Outcome {
    let mut scene = crowded(|_| ());
    let orc = scene.spawn(orc_at(10.0).audience(Audience::Cleared(1)));
    scene.settings().set_clearance(1);
    scene.seconds(1);
    scene.settings().set_clearance(0);
    scene.intercept();
    scene.world_mut().teleport(orc, east(400.0))?;
    scene.intercept();
    scene.settings().set_clearance(1);
    for _ in 0..30 {
        scene.intercept().chunks(1).for_each(|early| scene.deliver(early));
    }
    assert_figure_only_at(&mut scene, orc, &[400.0]);
    Ok(())
}
