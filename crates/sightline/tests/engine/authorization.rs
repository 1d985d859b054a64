//! Who may see what, and how quickly a right is taken away.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use sightline::{Audience, Authorizer, Channel, Entity, PlayerId, Spawn};

use crate::scene::{Outcome, PASS, Scene, bad_link, east, id};

const RED: u64 = 1;
const BLUE: u64 = 1 << 63;

fn hiding(entity: Entity) -> Authorizer {
    Authorizer::new(move |sight| Ok(sight.entity != entity))
}

#[test]
fn an_audience_mask_admits_viewers_whose_clearance_shares_a_bit() {
    let mut scene = Scene::new();
    let masks = [RED, BLUE, RED | BLUE, 0];
    let units = masks.map(|mask| scene.spawn(Spawn::at(east(5.0)).audience(Audience::Cleared(mask))));
    scene.settings().set_clearance(BLUE | 2);
    scene.seconds(1);
    assert_eq!(units.map(|unit| scene.story(unit).len()), [0, 1, 1, 0]);
}

#[test]
fn both_the_mask_and_the_callback_must_agree() {
    let mut scene = Scene::new();
    let (masked, refused) =
        (scene.spawn(Spawn::at(east(5.0)).audience(Audience::Cleared(RED))), scene.at(5.0));
    scene.at(5.0);
    scene.server_mut().set_authorizer(hiding(refused));
    scene.seconds(1);
    assert_eq!((scene.count_seen(&[masked, refused]), scene.replica_ids().len()), (0, 2));
}

#[test]
fn a_callback_that_fails_or_panics_denies() {
    let mut scene = Scene::new();
    let [failing, panicking, allowed] = [1.0, 2.0, 3.0].map(|metres| scene.at(metres));
    scene.server_mut().set_authorizer(Authorizer::new(move |sight| {
        assert_ne!(sight.entity, panicking, "a bug in the game");
        if sight.entity == failing { Err("the database is down".into()) } else { Ok(true) }
    }));
    scene.tick();
    assert_eq!([failing, panicking, allowed].map(|entity| scene.sees(entity)), [false, false, true]);
}

#[test]
fn the_always_set_pins_and_newcomers_are_authorized_too() -> Outcome {
    for by_callback in [false, true] {
        let mut scene = Scene::new();
        let audience = if by_callback { Audience::Everyone } else { Audience::Cleared(RED) };
        let (hero, hidden) = (scene.hero, Spawn::at(east(5.0)).audience(audience));
        scene.server_mut().set_authorizer(by_callback.then(|| Authorizer::new(|_| Ok(false))));
        scene.world_mut().set_audience(hero, audience)?;
        scene.world_mut().set_party(hero, 4)?;
        let tied = scene.spawn(hidden.clone().party(4));
        let (extra, target) = (scene.spawn(hidden.clone()), scene.spawn(hidden.clone()));
        scene.world_mut().set_fighting(hero, tied, true)?;
        scene.spawn(hidden.clone().owner(PlayerId(1)));
        scene.settings().set_player(Some(PlayerId(1)));
        scene.settings().add_always(extra)?;
        scene.settings().set_target(Some(target))?;
        scene.finish_pass();
        scene.spawn(hidden);
        scene.seconds(1);
        assert_eq!(scene.changes(), []);
    }
    Ok(())
}

#[test]
fn every_kind_of_tightening_takes_effect_before_the_next_byte() -> Outcome {
    let tightenings: [fn(&mut Scene, Entity); 3] = [
        |scene, spy| scene.world_mut().set_audience(spy, Audience::Cleared(BLUE)).unwrap(),
        |scene, _| scene.settings().set_clearance(BLUE),
        |scene, spy| scene.server_mut().set_authorizer(hiding(spy)),
    ];
    for tighten in tightenings {
        let last_words = |flees_to| {
            let mut scene = Scene::new();
            let spy = scene.spawn(Spawn::at(east(5.0)).audience(Audience::Cleared(RED)));
            scene.settings().set_clearance(RED);
            scene.settings().add_always(spy).unwrap();
            scene.seconds(1);
            scene.finish_pass();
            tighten(&mut scene, spy);
            scene.put(spy, flees_to);
            scene.tick();
            assert_eq!(scene.story(spy), ["entered", "left"]);
            scene.sent().to_vec()
        };
        assert_eq!(last_words(6.0), last_words(5.0));
    }
    Ok(())
}

#[test]
fn an_entity_that_hides_and_despawns_in_one_tick_looks_merely_out_of_view() -> Outcome {
    let mut scene = Scene::new();
    let spy = scene.at(5.0);
    scene.tick();
    scene.world_mut().set_audience(spy, Audience::Cleared(RED))?;
    scene.world_mut().despawn(spy)?;
    scene.tick();
    assert_eq!(scene.story(spy), ["entered", "left"]);
    Ok(())
}

#[test]
fn revalidation_tests_each_held_entity_once_and_reveals_nothing() {
    let mut scene = Scene::new();
    let (day, night) = (scene.row(10, 1.0, 1.0), scene.row(10, 20.0, 1.0));
    let (is_night, calls) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    scene.server_mut().set_authorizer(Authorizer::new({
        let (is_night, calls, night) = (is_night.clone(), calls.clone(), night.clone());
        move |sight| {
            calls.fetch_add(1, Relaxed);
            Ok(sight.pawn == Some(sight.entity) || night.contains(&sight.entity) == is_night.load(Relaxed))
        }
    }));
    scene.finish_pass();
    is_night.store(true, Relaxed);
    calls.store(0, Relaxed);
    scene.server_mut().revalidate();
    scene.tick();
    assert_eq!((scene.count_seen(&day), scene.count_seen(&night)), (0, 0));
    assert_eq!((calls.load(Relaxed), scene.server().stats().passes), (11, 0));
    scene.ticks(PASS);
    assert_eq!(scene.count_seen(&night), 10);
}

#[test]
fn the_host_can_revalidate_a_single_viewer() {
    let mut scene = Scene::new();
    let (spy, exposed) = (scene.at(5.0), Arc::new(AtomicBool::new(true)));
    let answer = exposed.clone();
    scene
        .server_mut()
        .set_authorizer(Authorizer::new(move |sight| Ok(sight.entity != spy || answer.load(Relaxed))));
    scene.finish_pass();
    exposed.store(false, Relaxed);
    scene.settings().revalidate();
    scene.tick();
    assert_eq!(scene.story(spy), ["entered", "left"]);
}

#[test]
fn the_callback_is_never_asked_about_an_entity_that_has_despawned() -> Outcome {
    let mut scene = Scene::with(|config| config.far.radius = 2000.0);
    let (orc, ship, titan) = (scene.at(5.0), scene.at(9.0), scene.at(900.0));
    let sailor = scene.spawn(Spawn::at(east(1.0)).aboard(ship));
    let stale = Arc::new(AtomicUsize::new(0));
    let count = stale.clone();
    scene.server_mut().set_authorizer(Authorizer::new(move |sight| {
        let named = [Some(sight.entity), sight.pawn].into_iter().flatten();
        count.fetch_add(named.filter(|&it| !sight.world.contains(it)).count(), Relaxed);
        Ok(sight.world.pose(sight.entity)?.position[1] > -2.0)
    }));
    scene.seconds(1);
    scene.raise(orc, 1, Channel::Reliable);
    for doomed in [orc, sailor, ship, titan, scene.hero] {
        scene.world_mut().despawn(doomed)?;
    }
    scene.server_mut().revalidate();
    scene.tick();
    assert_eq!(stale.load(Relaxed), 0);
    assert_eq!(scene.story(orc), ["entered", "event", "despawned"]);
    assert_eq!(scene.story(sailor), ["entered", "despawned"]);
    Ok(())
}

#[test]
fn a_motionless_entity_seen_through_a_party_leaves_at_once_when_either_quits() -> Outcome {
    for hero_quits in [false, true] {
        let mut scene = Scene::new();
        let (hero, banner) =
            (scene.hero, scene.spawn(Spawn::at(east(5.0)).party(4).audience(Audience::Party)));
        scene.world_mut().set_party(hero, 4)?;
        scene.finish_pass();
        scene.world_mut().set_party(if hero_quits { hero } else { banner }, 5)?;
        scene.tick();
        assert_eq!(scene.story(banner), ["entered", "left"]);
    }
    Ok(())
}

#[test]
fn an_entity_for_its_owner_alone_leaves_at_once_when_it_changes_hands() -> Outcome {
    let mut scene = Scene::new();
    let loot = scene.spawn(Spawn::at(east(5.0)).owner(PlayerId(1)).audience(Audience::Owner));
    scene.settings().set_player(Some(PlayerId(1)));
    scene.finish_pass();
    scene.world_mut().set_owner(loot, None)?;
    scene.tick();
    assert_eq!(scene.story(loot), ["entered", "left"]);
    Ok(())
}

#[test]
fn a_hidden_crowd_leaves_no_trace_in_a_viewers_bytes() {
    let traffic = |spies: u32| {
        let mut scene = Scene::with(|config| {
            (config.interest.budget, config.density.enabled) = (30, true);
            config.streaming.bytes_per_second = 3000;
        })
        .over(bad_link());
        let spies: Vec<_> = (0..spies)
            .map(|n| Spawn::at(east(3.0)).net_id(id(1000 + u64::from(n))).audience(Audience::Cleared(RED)))
            .map(|spy| scene.spawn(spy))
            .collect();
        let crowd = scene.row(40, 5.0, 3.0);
        scene.spin(&crowd);
        scene.spin(&spies);
        for tick in 0..90 {
            scene.tick();
            spies.get(tick).into_iter().for_each(|&spy| scene.world_mut().despawn(spy).unwrap());
            scene.at(tick as f64);
        }
        scene.sent().to_vec()
    };
    assert!(traffic(100) == traffic(0));
}
