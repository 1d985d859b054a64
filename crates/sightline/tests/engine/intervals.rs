//! How often each held entity is sent.

use sightline::{Band, Entity, Origin, Spawn, effective_interval};

use crate::scene::{Outcome, PASS, Scene, class, east};

fn bands() -> Vec<Band> {
    vec![Band { beyond: 40.0, interval: 2 }, Band { beyond: 80.0, interval: 4 }]
}

fn caps(scene: &Scene, entities: &[Entity]) -> Vec<(u8, Origin)> {
    entities.iter().map(|&entity| scene.pace(entity)).map(|pace| (pace.cap_interval, pace.origin)).collect()
}

#[test]
fn the_most_relevant_twenty_four_with_the_pawn_stream_at_full_rate_and_the_rest_at_half() {
    let mut scene = Scene::new();
    let crowd = scene.row(40, 50.0, 1.0);
    scene.spin(&crowd);
    scene.seconds(1);
    assert_eq!(caps(&scene, &crowd[..23]), [(1, Origin::None); 23]);
    assert_eq!(caps(&scene, &crowd[23..]), [(2, Origin::RelevanceCap); 17]);
    assert_eq!(scene.count_poses(&crowd, 20), [[20; 23].as_slice(), &[10; 17]].concat());
}

#[test]
fn full_rate_goes_by_relevance_across_all_classes() -> Outcome {
    let mut scene = Scene::with(|config| class(config, "npc").budget = Some(5));
    let (hero, npc) = (scene.hero, scene.class("npc"));
    let (crowd, sniper) = (scene.row(30, 50.0, 1.0), scene.at(119.0));
    let banker = scene.spawn(Spawn::at(east(100.0)).class(npc));
    scene.world_mut().set_fighting(hero, sniper, true)?;
    scene.tick();
    assert_eq!([sniper, crowd[21], crowd[22], banker].map(|it| scene.interval(it)), [1, 1, 2, 2]);
    Ok(())
}

#[test]
fn an_entity_returns_to_full_rate_when_the_crowd_thins() -> Outcome {
    let mut scene = Scene::new();
    let crowd = scene.row(24, 50.0, 1.0);
    scene.tick();
    assert_eq!(scene.seen(crowd[23]).interval(), 2);
    scene.world_mut().despawn(crowd[0])?;
    scene.ticks(PASS);
    assert_eq!((scene.interval(crowd[23]), scene.seen(crowd[23]).interval()), (1, 1));
    Ok(())
}

#[test]
fn distance_bands_thin_an_entity_as_it_recedes() {
    let mut scene = Scene::with(|config| config.streaming.bands = bands());
    let orc = scene.at(0.0);
    scene.spin(&[orc]);
    for (metres, poses) in [(39.0, 40), (41.0, 20), (79.0, 20), (81.0, 10), (10.0, 40)] {
        scene.put(orc, metres);
        scene.ticks(PASS);
        assert_eq!(scene.count_poses(&[orc], 40), [poses], "at {metres} m");
    }
}

#[test]
fn a_class_has_its_own_bands() {
    let mut scene = Scene::with(|config| class(config, "critter").bands = Some(bands()));
    let critter = scene.class("critter");
    let (rabbit, orc) = (scene.spawn(Spawn::at(east(100.0)).class(critter)), scene.at(100.0));
    scene.tick();
    assert_eq!((scene.interval(rabbit), scene.interval(orc)), (4, 1));
}

#[test]
fn the_engagement_radius_is_the_longest_ability_plus_ten_from_forty_to_a_hundred() -> Outcome {
    for (ability, radius) in [(0.0, 40.0), (30.0, 40.0), (55.0, 65.0), (95.0, 100.0), (f64::INFINITY, 100.0)]
    {
        let mut scene = Scene::new();
        let (inside, outside) = (scene.at(radius - 0.1), scene.at(radius + 0.1));
        scene.settings().set_ability_range(ability)?;
        scene.tick();
        assert_eq!(scene.view().engagement_radius(), radius);
        assert!(scene.pace(inside).engaged && !scene.pace(outside).engaged);
    }
    Ok(())
}

#[test]
fn an_engaged_entity_escapes_both_the_cap_and_its_band() -> Outcome {
    let mut scene =
        Scene::with(|config| (config.streaming.bands, config.streaming.full_rate_cap) = (bands(), 1));
    let quarry = scene.at(85.0);
    scene.spin(&[quarry]);
    scene.settings().set_ability_range(80.0)?;
    scene.tick();
    assert_eq!((scene.pace(quarry).origin, scene.pace(quarry).distance_interval), (Origin::RelevanceCap, 4));
    assert_eq!(scene.count_poses(&[quarry], 20), [20]);
    Ok(())
}

#[test]
fn engaged_entities_past_the_twelve_most_relevant_overflow_whatever_the_cap_gave_them() {
    let mut scene =
        Scene::with(|config| (config.streaming.cap_interval, config.streaming.overflow_interval) = (5, 3));
    let melee = scene.row(30, 1.0, 1.0);
    scene.spin(&melee);
    scene.tick();
    assert_eq!(caps(&scene, &melee[11..]), [(3, Origin::EngagedOverflow); 19]);
    assert_eq!(scene.count_poses(&melee, 30), [[30; 11].as_slice(), &[10; 19]].concat());
}

#[test]
fn the_effective_interval_follows_its_table() {
    for (cap, distance) in [(1, 1), (2, 3), (4, 2), (255, 254)] {
        for origin in [Origin::None, Origin::RelevanceCap, Origin::EngagedOverflow] {
            assert_eq!(effective_interval(false, origin, cap, distance), cap.max(distance));
            let engaged = if origin == Origin::EngagedOverflow { cap } else { 1 };
            assert_eq!(effective_interval(true, origin, cap, distance), engaged);
        }
    }
}

#[test]
fn a_cap_and_a_band_combine_by_the_larger_and_never_starve() {
    let mut scene = Scene::with(|config| {
        (config.streaming.full_rate_cap, config.streaming.bands) =
            (1, vec![Band { beyond: 40.0, interval: 3 }]);
    });
    let crowd = scene.row(12, 50.0, 1.0);
    scene.spin(&crowd);
    scene.tick();
    assert_eq!(scene.count_poses(&crowd, 60), [20; 12]);
}

#[test]
fn every_tick_carries_an_even_share_of_a_thinned_crowd() {
    for interval in [2, 3, 4, 5] {
        let mut scene = Scene::with(|config| config.streaming.bands = vec![Band { beyond: 40.0, interval }]);
        let crowd = scene.row(180, 50.0, 0.25);
        scene.settings().set_pawn(Some(crowd[0])).unwrap();
        scene.put(crowd[0], 0.0);
        scene.spin(&crowd[24..]);
        scene.seconds(1);
        for _ in 0..20 {
            scene.tick();
            assert!(scene.server().stats().updates.abs_diff(156 / u64::from(interval)) <= 2);
        }
    }
}

#[test]
fn viewers_get_the_same_share_whatever_order_they_joined_in() {
    let mut scene = Scene::with(|config| config.streaming.bands = vec![Band { beyond: 40.0, interval: 5 }]);
    let orc = scene.at(60.0);
    scene.spin(&[orc]);
    let viewers = [(); 3].map(|()| {
        scene.ticks(2);
        scene.player(Spawn::at(east(0.0))).1
    });
    scene.tick();
    for viewer in viewers {
        scene.viewer = viewer;
        assert_eq!(scene.count_poses(&[orc], 100), [20]);
    }
}

#[test]
fn a_viewers_own_pawn_is_never_thinned() -> Outcome {
    let mut scene = Scene::with(|config| config.streaming.engaged_full_rate_cap = 1);
    let hero = scene.hero;
    for enemy in scene.row(30, 1.0, 0.1) {
        scene.world_mut().set_fighting(hero, enemy, true)?;
    }
    scene.settings().set_interval_with_origin(hero, 9, Origin::EngagedOverflow)?;
    scene.spin(&[hero]);
    scene.tick();
    assert_eq!(scene.count_poses(&[hero], 30), [30]);
    Ok(())
}

#[test]
fn an_interval_that_the_game_sets_stands_through_passes_for_that_viewer_alone() -> Outcome {
    let mut scene = Scene::new();
    let (orc, other) = (scene.at(60.0), scene.player(Spawn::at(east(0.0))).1);
    scene.spin(&[orc]);
    scene.settings().set_interval(orc, 6)?;
    scene.seconds(2);
    assert_eq!(
        (caps(&scene, &[orc]), scene.count_poses(&[orc], 60)),
        (vec![(6, Origin::RelevanceCap)], vec![10])
    );
    scene.viewer = other;
    assert_eq!(scene.count_poses(&[orc], 60), [60]);
    Ok(())
}

#[test]
fn the_origin_of_the_games_interval_decides_whether_engagement_escapes_it() -> Outcome {
    let mut scene = Scene::new();
    let (escaping, bound) = (scene.at(5.0), scene.at(5.0));
    scene.tick();
    scene.settings().set_interval(escaping, 6)?;
    scene.settings().set_interval_with_origin(bound, 6, Origin::EngagedOverflow)?;
    assert_eq!((scene.interval(escaping), scene.interval(bound)), (1, 6));
    Ok(())
}

#[test]
fn the_games_interval_is_removed_by_one_by_no_origin_or_by_clearing() -> Outcome {
    let mut scene = Scene::new();
    let orcs = scene.row(4, 60.0, 1.0);
    scene.tick();
    orcs.iter().try_for_each(|&orc| scene.settings().set_interval(orc, 6))?;
    scene.settings().set_interval(orcs[0], 1)?;
    scene.settings().set_interval_with_origin(orcs[1], 6, Origin::None)?;
    scene.server_mut().clear_intervals(orcs[2])?;
    assert_eq!(caps(&scene, &orcs[..3]), [(1, Origin::None); 3]);
    assert_eq!(scene.interval(orcs[3]), 6);
    Ok(())
}

#[test]
fn the_host_counts_limited_observers_and_pairs() -> Outcome {
    let mut scene = Scene::new();
    let (hero, crowd) = (scene.hero, scene.row(30, 50.0, 1.0));
    scene.join(hero)?;
    scene.tick();
    let server = scene.server();
    assert_eq!((server.limited_observers(crowd[0])?, server.limited_observers(crowd[29])?), (0, 2));
    assert_eq!(server.limited_pairs(), 2 * 7);
    Ok(())
}

#[test]
fn newcomers_between_passes_do_not_break_either_cap() {
    for first in [1.0, 50.0] {
        let mut scene = Scene::new();
        scene.finish_pass();
        let rush = scene.row(35, first, 1.0);
        scene.tick();
        let at_full_rate = rush.iter().filter(|&&orc| scene.interval(orc) == 1).count();
        assert_eq!(at_full_rate, if first < 40.0 { 11 } else { 23 });
    }
}

#[test]
fn the_games_relevance_cap_does_not_lift_the_overflow_interval() -> Outcome {
    let mut scene = Scene::new();
    let engaged: Vec<_> = (1..=20).map(|metres| scene.at(metres.into())).collect();
    scene.tick();
    scene.settings().set_interval(engaged[19], 8)?;
    assert_eq!(scene.interval(engaged[19]), 2);
    Ok(())
}
