//! Why a viewer sees an entity or doesn't, as a value and as a sentence.

use sightline::{
    Audience, Authorizer, Band, Entity, Explanation, MarkerStatus, PlayerId, Reason, Scope, Spawn, Tier,
};

use crate::scene::{Outcome, Scene, class, east};

fn why(scene: &Scene, entity: Entity) -> Explanation {
    scene.server().explain(scene.viewer, entity).unwrap()
}

#[track_caller]
fn assert_says(scene: &Scene, entity: Entity, phrases: &[&str]) {
    let sentence = why(scene, entity).to_string();
    assert!(phrases.iter().all(|phrase| sentence.contains(phrase)), "{phrases:?} are not all in: {sentence}");
}

#[test]
fn an_entity_in_range_is_explained_by_its_distance_rank_and_rate() {
    let mut scene = Scene::new();
    let orc = scene.row(3, 40.0, 10.0)[2];
    scene.tick();
    let Explanation { tier, reason, distance, range, relevance, .. } = why(&scene, orc);
    assert_eq!((tier, reason), (Tier::Near, Reason::InRange { rank: 3, budget: Some(200) }));
    assert_eq!((distance, range, relevance.total.round()), (Some(60.0), 120.0, 25.0));
    assert_says(
        &scene,
        orc,
        &[&format!("The viewer sees entity {}", scene.id(orc)), "60 m away", "120 m", "30 Hz"],
    );
}

#[test]
fn a_receding_entity_is_in_the_margin_then_lingering_then_out_of_range() {
    let mut scene = Scene::new();
    let orc = scene.at(100.0);
    scene.tick();
    scene.put(orc, 130.0);
    scene.finish_pass();
    assert_eq!(why(&scene, orc).reason, Reason::InExitMargin { margin: 16.0 });
    scene.put(orc, 150.0);
    scene.finish_pass();
    scene.ticks(15);
    assert_says(&scene, orc, &["lingers for 0.5 s"]);
    scene.seconds(1);
    assert_eq!((why(&scene, orc).tier, why(&scene, orc).reason), (Tier::Unseen, Reason::OutOfRange));
    assert_says(&scene, orc, &["doesn't see", "150 m away", "beyond its range of 120 m"]);
}

#[test]
fn each_claim_to_be_held_is_named() -> Outcome {
    let mut scene = Scene::new();
    let (hero, extra, target) = (scene.hero, scene.at(900.0), scene.at(50.0));
    let (mule, friend) =
        (scene.spawn(Spawn::at(east(900.0)).owner(PlayerId(1))), scene.spawn(Spawn::at(east(50.0)).party(4)));
    let raft = scene.spawn(Spawn::at(east(50.0)).range(1.0));
    let rower = scene.spawn(Spawn::at(east(0.0)).aboard(raft));
    scene.world_mut().set_party(hero, 4)?;
    scene.settings().set_player(Some(PlayerId(1)));
    scene.settings().add_always(extra)?;
    scene.settings().set_target(Some(target))?;
    scene.tick();
    for (entity, reason) in [
        (hero, Reason::Pawn),
        (mule, Reason::Owned),
        (extra, Reason::AlwaysSet),
        (target, Reason::PinnedAsTarget),
        (friend, Reason::PinnedInParty { radius: 100.0 }),
        (raft, Reason::Carrier { passenger: scene.id(rower) }),
    ] {
        assert_eq!((why(&scene, entity).tier, why(&scene, entity).reason), (Tier::Near, reason));
    }
    Ok(())
}

#[test]
fn each_obstacle_is_named() {
    let mut scene = Scene::new();
    let (denied, elsewhere) = (scene.at(5.0), scene.spawn(Spawn::at(east(5.0)).scope(Scope(3))));
    let cloaked = scene.spawn(Spawn::at(east(5.0)).audience(Audience::Cleared(4)));
    let stowaway = scene.spawn(Spawn::at(east(0.0)).aboard(cloaked));
    scene.server_mut().set_authorizer(Authorizer::new(move |sight| Ok(sight.entity != denied)));
    scene.settings().set_clearance(3);
    scene.tick();
    for (entity, reason) in [
        (denied, Reason::DeniedByCallback),
        (elsewhere, Reason::OtherScope { viewer: Scope::PUBLIC, entity: Scope(3) }),
        (cloaked, Reason::NotInAudience { audience: Audience::Cleared(4), clearance: 3 }),
        (stowaway, Reason::CarrierHidden { carrier: scene.id(cloaked) }),
        (scene.at(5.0), Reason::NotYetTicked),
    ] {
        assert_eq!((why(&scene, entity).tier, why(&scene, entity).reason), (Tier::Unseen, reason));
    }
    assert_says(&scene, cloaked, &["0b100", "0b11"]);
}

#[test]
fn a_spectator_without_a_focus_is_told_so() -> Outcome {
    let mut scene = Scene::new();
    scene.viewer = scene.join(None)?;
    scene.tick();
    assert_eq!(why(&scene, scene.hero).reason, Reason::NoFocus);
    Ok(())
}

#[test]
fn a_full_budget_is_explained_with_the_relevance_to_beat() {
    let mut scene = Scene::with(|config| class(config, "wolf").budget = Some(2));
    let [_, _, third] = [12.0, 24.0, 60.0].map(|metres| scene.one("wolf", metres));
    scene.tick();
    assert!(matches!(why(&scene, third).reason, Reason::OverBudget { budget: 2, .. }));
    assert_says(
        &scene,
        third,
        &[&format!("wolf {}", scene.id(third)), "budget of 2", "of 25 doesn't beat the weakest", "41"],
    );
}

#[test]
fn an_entity_that_waits_for_a_pass_is_told_how_long() {
    let mut scene = Scene::with(|config| config.interest.budget = 1);
    scene.at(100.0);
    scene.finish_pass();
    let newcomer = scene.at(5.0);
    scene.tick();
    let Reason::AwaitingPass { ticks } = why(&scene, newcomer).reason else {
        panic!("{}", why(&scene, newcomer))
    };
    assert_eq!(u64::from(scene.until(8, |scene| scene.sees(newcomer))), ticks);
}

#[test]
fn an_entity_that_waits_for_its_turn_to_enter_is_told_so() {
    let mut scene = Scene::new();
    let last = scene.row(80, 1.0, 1.0)[79];
    scene.tick();
    assert_eq!(why(&scene, last).reason, Reason::AwaitingEnter);
}

#[test]
fn a_rate_is_explained_by_the_rule_that_sets_it() {
    let mut scene = Scene::with(|config| config.streaming.bands = vec![Band { beyond: 100.0, interval: 5 }]);
    let (melee, capped, distant) = (scene.row(30, 1.0, 1.0), scene.at(60.0), scene.at(110.0));
    scene.tick();
    assert_eq!(why(&scene, capped).pace, scene.view().pace(capped));
    assert_says(&scene, melee[0], &["30 Hz", "engaged"]);
    assert_says(&scene, melee[29], &["15 Hz", "more relevant"]);
    assert_says(&scene, capped, &["15 Hz", "relevance cap"]);
    assert_says(&scene, distant, &["6 Hz", "distance band"]);
}

#[test]
fn relevance_is_broken_down_into_its_parts() -> Outcome {
    let mut scene = Scene::new();
    let (hero, rival) = (scene.hero, scene.spawn(Spawn::at(east(60.0)).guild(4)));
    scene.world_mut().set_guild(hero, 4)?;
    scene.world_mut().set_fighting(hero, rival, true)?;
    scene.tick();
    assert_says(&scene, rival, &["relevance of 175 (fighting 120 + guild 30 + nearness 25)"]);
    Ok(())
}

#[test]
fn a_range_that_a_crowd_has_shrunk_is_given_with_its_base() {
    let mut scene = Scene::with(|config| config.density.enabled = true);
    let orc = scene.row(50, 100.0, 0.0)[0];
    scene.seconds(3);
    assert_says(&scene, orc, &["beyond its range of 60 m", "from 120 m"]);
}

#[test]
fn the_far_tier_is_explained_too() {
    let mut scene = Scene::with(|config| (config.far.radius, config.far.max_markers) = (2000.0, 1));
    let ships = [500.0, 600.0, 2500.0].map(|metres| scene.at(metres));
    scene.tick();
    let statuses = [
        (Tier::Far, MarkerStatus::Shown { radius: 2000.0, rate: 1.0 }),
        (Tier::Unseen, MarkerStatus::CrowdedOut { limit: 1 }),
        (Tier::Unseen, MarkerStatus::TooFar { radius: 2000.0 }),
    ];
    assert_eq!(ships.map(|ship| why(&scene, ship)).map(|it| (it.tier, it.marker)), statuses);
    assert_says(&scene, ships[0], &["only as a marker", "2000 m", "1 Hz"]);
}
