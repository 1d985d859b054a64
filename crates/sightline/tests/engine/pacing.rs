//! Enters that wait their turn.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use sightline::{Audience, Authorizer, Channel, Entity, Spawn};

use crate::scene::{Outcome, Scene, east, id};

/// A crowd of 200, nearest first, of which a few have entered, just after a pass.
fn queue(enters_per_tick: u32) -> (Scene, Vec<Entity>) {
    let mut scene = Scene::with(|config| config.streaming.enters_per_tick = enters_per_tick);
    scene.tick();
    let crowd = scene.row(200, 10.0, 0.25);
    scene.finish_pass();
    (scene, crowd)
}

#[test]
fn waiters_enter_nearest_first_at_the_full_pace_without_more_passes() {
    for pace in [1, 3] {
        let (mut scene, crowd) = queue(pace);
        let (mut seen, mut passes) = (scene.count_seen(&crowd), 0);
        for _ in 0..30 {
            scene.tick();
            assert_eq!(scene.view().entered(), &crowd[seen..][..pace as usize]);
            seen += pace as usize;
            passes += scene.server().stats().passes;
        }
        assert_eq!(passes, 4);
    }
}

#[test]
fn enters_that_wait_for_bytes_cause_few_passes() {
    let mut scene = Scene::with(|config| config.streaming.bytes_per_second = 1000);
    let crowd = scene.row(200, 10.0, 0.25);
    scene.seconds(1);
    let (before, mut passes) = (scene.count_seen(&crowd), 0);
    for _ in 0..60 {
        scene.tick();
        passes += scene.server().stats().passes;
    }
    let seen = scene.count_seen(&crowd);
    assert!((before + 40..200).contains(&seen) && passes <= 10, "{seen} are seen after {passes} passes");
    assert_eq!(scene.count_seen(&crowd[..seen]), seen);
}

#[test]
fn a_waiter_that_no_longer_may_enter_gives_its_turn_to_the_next() -> Outcome {
    let (mut scene, crowd) = queue(1);
    let &[dead, hidden, gone, denied, next, ..] = &crowd[scene.count_seen(&crowd)..] else { unreachable!() };
    let denies = Arc::new(AtomicBool::new(false));
    let answer = denies.clone();
    scene
        .server_mut()
        .set_authorizer(Authorizer::new(move |sight| Ok(sight.entity != denied || !answer.load(Relaxed))));
    denies.store(true, Relaxed);
    scene.world_mut().despawn(dead)?;
    scene.world_mut().set_audience(hidden, Audience::Cleared(1))?;
    scene.put(gone, 500.0);
    scene.tick();
    assert_eq!((scene.view().entered(), scene.server().stats().passes), (&[next][..], 0));
    Ok(())
}

#[test]
fn the_pace_holds_when_every_listed_waiter_has_gone() -> Outcome {
    let (mut scene, crowd) = queue(1);
    crowd[..150].iter().try_for_each(|&orc| scene.world_mut().despawn(orc))?;
    scene.tick();
    assert_eq!(scene.view().entered(), [crowd[150]]);
    Ok(())
}

#[test]
fn a_newcomers_first_event_is_heard_although_nearer_ones_wait() -> Outcome {
    for phase in 0..8 {
        let mut scene = queue(1).0;
        let lurker = scene.spawn(Spawn::at(east(55.0)).audience(Audience::Cleared(1)));
        let mage = scene.at(5000.0);
        scene.ticks(1 + phase);

        scene.world_mut().set_audience(lurker, Audience::Everyone)?;
        scene.raise(lurker, 1, Channel::Reliable);
        scene.tick();
        scene.world_mut().teleport(mage, east(55.0))?;
        scene.raise(mage, 2, Channel::Reliable);
        scene.tick();
        let imp = scene.at(55.0);
        scene.raise(imp, 3, Channel::Reliable);
        scene.tick();
        assert_eq!(scene.events(), [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn the_first_event_of_a_reused_net_id_is_heard_although_nearer_ones_wait() -> Outcome {
    for phase in 0..8 {
        let mut scene = Scene::with(|config| config.streaming.enters_per_tick = 1);
        let phoenix = Spawn::at(east(90.0)).net_id(id(70));
        let old = scene.spawn(phoenix.clone());
        scene.ticks(2);
        scene.row(100, 10.0, 0.25);
        scene.ticks(1 + phase);
        scene.world_mut().despawn(old)?;
        let new = scene.spawn(phoenix);
        scene.raise(new, 1, Channel::Reliable);
        scene.ticks(2);
        assert_eq!(scene.story(new), ["entered", "despawned", "entered", "event"]);
    }
    Ok(())
}

#[test]
fn endless_newcomers_with_events_do_not_keep_waiters_out() -> Outcome {
    let (mut scene, crowd) = queue(1);
    let before = scene.count_seen(&crowd);
    for _ in 0..90 {
        let spark = scene.at(55.0);
        scene.raise(spark, 1, Channel::Reliable);
        scene.tick();
    }
    assert!(scene.count_seen(&crowd) >= before + 9);
    Ok(())
}
