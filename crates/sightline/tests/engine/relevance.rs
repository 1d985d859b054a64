//! Visibility budgets, and who wins a place in one.

use sightline::{Entity, Spawn};

use crate::scene::{Outcome, PASS, Scene, class, east};

const OURS: u64 = 4;

/// A scene with this many places, whose hero has a party and a guild.
fn with_places(budget: u32) -> Scene {
    let mut scene = Scene::with(|config| config.interest.budget = budget);
    let hero = scene.hero;
    scene.world_mut().set_party(hero, OURS).unwrap();
    scene.world_mut().set_guild(hero, OURS).unwrap();
    scene
}

fn enemy(scene: &mut Scene, metres: f64) -> Entity {
    let (hero, enemy) = (scene.hero, scene.at(metres));
    scene.world_mut().set_fighting(enemy, hero, true).unwrap();
    enemy
}

/// Whether the first takes the only place from the second.
fn beats(contestants: impl FnOnce(&mut Scene) -> [Entity; 2]) -> bool {
    let mut scene = with_places(1);
    let [first, second] = contestants(&mut scene);
    scene.tick();
    assert_ne!(scene.sees(first), scene.sees(second));
    scene.sees(first)
}

#[test]
fn entities_without_a_class_share_two_hundred_places_nearest_first() {
    let mut scene = Scene::new();
    let crowd = scene.row(300, 110.0, -0.25);
    scene.seconds(1);
    assert_eq!((scene.count_seen(&crowd[..100]), scene.count_seen(&crowd[100..])), (0, 200));
}

#[test]
fn a_crowd_of_players_does_not_evict_the_banker() {
    let mut scene = Scene::with(|config| {
        class(config, "player").budget = Some(20);
        class(config, "npc").budget = Some(1);
    });
    let (player, npc) = (scene.class("player"), scene.class("npc"));
    let (banker, rat) = (scene.spawn(Spawn::at(east(115.0)).class(npc)), scene.at(118.0));
    let players = scene.row_of(500, 1.0, 0.01, |spawn| spawn.class(player));
    scene.seconds(1);
    assert_eq!((scene.count_seen(&players), scene.count_seen(&[banker, rat])), (20, 2));
}

#[test]
fn a_class_without_a_budget_is_hidden_by_its_range_alone() {
    let mut scene = Scene::with(|config| class(config, "titan").budget = Some(0));
    let titan = scene.class("titan");
    let titans = scene.row_of(1000, 0.125, 0.125, |spawn| spawn.class(titan));
    scene.seconds(1);
    assert_eq!((scene.count_seen(&titans[..960]), scene.count_seen(&titans[960..])), (960, 0));
}

#[test]
fn a_guild_is_worth_three_fifths_of_the_range() {
    for (metres, wins) in [(81.0, true), (83.0, false)] {
        assert_eq!(beats(|scene| [scene.spawn(Spawn::at(east(metres)).guild(OURS)), scene.at(10.0)]), wins);
    }
}

#[test]
fn a_party_is_worth_twice_a_guild() {
    // At 110 m, beyond the pin radius, the party member scores 60 + 4.17.
    for (metres, wins) in [(39.0, true), (37.0, false)] {
        let pair = [Spawn::at(east(110.0)).party(OURS), Spawn::at(east(metres)).guild(OURS)];
        assert_eq!(beats(|scene| pair.map(|spawn| scene.spawn(spawn))), wins);
    }
}

#[test]
fn fighting_is_worth_as_much_as_party_and_guild_and_three_fifths_of_the_range() {
    // The enemy scores 120 + 0.42, and the friend 90 + 50 × (1 − metres / 1000).
    for (metres, wins) in [(400.0, true), (380.0, false)] {
        let friend = Spawn::at(east(metres)).range(1000.0).party(OURS).guild(OURS);
        assert_eq!(beats(|scene| [enemy(scene, 119.0), scene.spawn(friend)]), wins);
    }
}

#[test]
fn nearness_is_relative_to_each_entitys_own_range() {
    assert!(beats(|scene| [scene.spawn(Spawn::at(east(300.0)).range(1000.0)), scene.at(40.0)]));
}

#[test]
fn having_no_party_or_guild_is_nothing_in_common() {
    let mut scene = Scene::with(|config| config.interest.budget = 1);
    let (loner, member) = (scene.at(20.0), scene.spawn(Spawn::at(east(10.0)).party(OURS).guild(OURS)));
    scene.tick();
    assert!(scene.sees(member) && !scene.sees(loner));
}

#[test]
fn fighting_counts_only_for_the_pair_and_only_while_it_lasts() -> Outcome {
    let mut scene = with_places(1);
    let (hero, bystander, brawler, foe) =
        (scene.hero, scene.at(5.0), scene.at(50.0), enemy(&mut scene, 110.0));
    scene.world_mut().set_fighting(brawler, foe, true)?;
    scene.tick();
    assert_eq!([bystander, brawler, foe].map(|it| scene.sees(it)), [false, false, true]);
    scene.world_mut().set_fighting(hero, foe, false)?;
    scene.ticks(PASS);
    assert_eq!([bystander, brawler, foe].map(|it| scene.sees(it)), [true, false, false]);
    Ok(())
}

#[test]
fn a_bonus_brings_nothing_in_from_beyond_its_range() {
    let mut scene = with_places(10);
    let distant = [enemy(&mut scene, 125.0), scene.spawn(Spawn::at(east(125.0)).party(OURS).guild(OURS))];
    scene.seconds(1);
    assert_eq!(scene.count_seen(&distant), 0);
}

#[test]
fn a_tie_goes_to_the_lower_net_id() {
    let twin = |net_id, metres| Spawn::at(east(metres)).net_id(crate::scene::id(net_id));
    assert!(beats(|scene| [twin(7, 10.0), twin(8, -10.0)].map(|spawn| scene.spawn(spawn))));
    assert!(!beats(|scene| [twin(8, 10.0), twin(7, -10.0)].map(|spawn| scene.spawn(spawn))));
}

#[test]
fn the_target_and_nearby_party_take_places_and_are_never_evicted() -> Outcome {
    let mut scene = with_places(5);
    let (target, party) = (scene.at(99.0), scene.row_of(2, 99.0, 2.0, |spawn| spawn.party(OURS)));
    let enemies: Vec<_> = (1..10).map(|metres| enemy(&mut scene, metres.into())).collect();
    scene.settings().set_target(Some(target))?;
    scene.seconds(1);
    assert_eq!([target, party[0], party[1]].map(|it| scene.sees(it)), [true, true, false]);
    assert_eq!(scene.count_seen(&enemies), 3);
    scene.settings().set_target(None)?;
    scene.ticks(PASS);
    assert_eq!((scene.sees(target), scene.count_seen(&enemies)), (false, 4));
    Ok(())
}

#[test]
fn only_pins_exceed_a_budget() {
    let mut scene = with_places(3);
    let (party, stranger) = (scene.row_of(6, 50.0, 1.0, |spawn| spawn.party(OURS)), scene.at(1.0));
    scene.seconds(1);
    assert_eq!((scene.count_seen(&party), scene.sees(stranger)), (6, false));
}

#[test]
fn targeting_a_distant_entity_does_not_reveal_it() -> Outcome {
    let mut scene = Scene::new();
    let distant = scene.at(500.0);
    scene.settings().set_target(Some(distant))?;
    scene.seconds(1);
    assert!(!scene.sees(distant));
    Ok(())
}

#[test]
fn an_incumbent_yields_only_to_one_a_tenth_nearer() {
    let mut scene = with_places(1);
    let (incumbent, challenger) = (scene.at(100.0), scene.at(110.0));
    scene.tick();
    for (metres, yields) in [(90.5, false), (89.5, true)] {
        scene.put(challenger, metres);
        scene.ticks(PASS);
        assert_eq!((scene.sees(challenger), scene.sees(incumbent)), (yields, !yields));
    }
}

#[test]
fn a_jostling_crowd_causes_no_enters_once_the_view_is_full() {
    let (mut scene, mut random) = (with_places(50), fastrand::Rng::with_seed(1));
    let crowd = scene.row(100, 50.0, 0.1);
    let mut enters = 0;
    for _ in 0..150 {
        (0..)
            .zip(&crowd)
            .for_each(|(n, &orc)| scene.put(orc, 50.0 + f64::from(n) * 0.1 + random.f64() * 2.0));
        scene.tick();
        enters += scene.server().stats().enters;
    }
    assert_eq!(enters, 51);
}

#[test]
fn one_who_walks_up_close_displaces_one_of_a_distant_full_view() {
    let mut scene = with_places(64);
    let (crowd, walker) = (scene.row(64, 80.0, 0.0), scene.at(100.0));
    for metres in (2..100).rev() {
        scene.put(walker, metres.into());
        scene.tick();
        assert!(scene.view().held_count() <= 65);
    }
    assert_eq!((scene.story(walker), scene.count_seen(&crowd)), (vec!["entered"], 63));
}
