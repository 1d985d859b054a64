//! When a viewer looks around, where, and who needn't wait for that.

use sightline::{ScannedRegions, Spawn, WORLD_EXTENT};

use crate::scene::{Outcome, PASS, Scene, class, east};

/// How far from the origin the scan reached, in metres.
fn reach(scan: &ScannedRegions) -> f64 {
    let edges = [&scan.x, &scan.z].map(|span| span.start().abs().max(span.end().saturating_add(1).abs()));
    f64::from(edges[0].max(edges[1])) * scan.size
}

#[test]
fn a_pass_scans_the_same_regions_in_a_world_ten_times_as_large() {
    let scanned = |half_width: i32| {
        let mut scene = Scene::new();
        for (x, z) in (-half_width..half_width).flat_map(|x| (-half_width..half_width).map(move |z| (x, z))) {
            scene.spawn(Spawn::at([x, 0, z].map(|cell| f64::from(cell) * 30.0)));
        }
        scene.seconds(1);
        scene.view().scanned_regions().to_vec()
    };
    let small = scanned(15);
    assert_eq!(scanned(48), small);
    assert!(!small.is_empty() && small.iter().all(|scan| (120.0..=300.0).contains(&reach(scan))));
}

#[test]
fn a_titan_does_not_widen_the_scan_for_everything_else() {
    let mut scene = Scene::new();
    scene.row(50, 5.0, 50.0);
    scene.seconds(1);
    let before = scene.view().scanned_regions().to_vec();
    let titan = scene.spawn(Spawn::at(east(WORLD_EXTENT)).range(f64::INFINITY));
    scene.seconds(1);
    assert!(scene.sees(titan));
    assert!(before.iter().all(|scan| scene.view().scanned_regions().contains(scan)));
}

#[test]
fn each_viewer_has_four_passes_a_second_spread_evenly_over_the_ticks() {
    let mut scene = Scene::new();
    for n in 1..150 {
        scene.player(Spawn::at(east(f64::from(n) * 1000.0)));
    }
    scene.tick();
    for _ in 0..60 {
        scene.tick();
        assert_eq!(scene.server().stats().passes, 150 * 4 / 30);
    }
}

#[test]
fn a_spawn_or_a_teleport_enters_on_that_tick_without_a_pass() -> Outcome {
    let mut scene = Scene::new();
    let mage = scene.at(5000.0);
    scene.finish_pass();
    let (imp, too_far) = (scene.at(119.0), scene.spawn(Spawn::at([100.0, 0.0, 100.0])));
    scene.world_mut().teleport(mage, east(-119.0))?;
    scene.tick();
    assert_eq!([imp, mage, too_far].map(|entity| scene.sees(entity)), [true, true, false]);
    assert_eq!(scene.server().stats().passes, 0);
    Ok(())
}

#[test]
fn an_entity_that_crosses_into_a_region_enters_on_that_tick_without_a_pass() {
    let mut scene = Scene::new();
    scene.tick();
    let border = scene.view().scanned_regions()[0].size;
    scene.put(scene.hero, border - 120.0);
    let runner = scene.at(border + 0.5);
    scene.finish_pass();
    assert!(!scene.sees(runner));
    scene.put(runner, border - 0.5);
    scene.tick();
    assert!(scene.sees(runner));
    assert_eq!(scene.server().stats().passes, 0);
}

#[test]
fn a_newcomer_waits_for_the_pass_only_where_its_own_budget_is_full() {
    let mut scene = Scene::with(|config| {
        config.interest.budget = 3;
        class(config, "npc").budget = Some(1);
    });
    let (crowd, npc) = (scene.row(3, 50.0, 1.0), scene.class("npc"));
    scene.finish_pass();
    let (waiting, banker) = (scene.at(1.0), scene.spawn(Spawn::at(east(90.0)).class(npc)));
    scene.tick();
    assert!(!scene.sees(waiting) && scene.sees(banker));
    scene.ticks(PASS);
    assert!(scene.sees(waiting) && !scene.sees(crowd[2]));
}

#[test]
fn newcomers_of_one_tick_fill_the_last_places_nearest_first() {
    let mut scene = Scene::with(|config| config.interest.budget = 3);
    scene.finish_pass();
    let rush = scene.row(6, 60.0, -10.0);
    scene.tick();
    assert_eq!((scene.count_seen(&rush[..3]), scene.count_seen(&rush[3..])), (0, 3));
}

#[test]
fn a_new_viewer_gets_its_pass_at_once() {
    let mut scene = Scene::new();
    for _ in 0..PASS {
        scene.tick();
        scene.viewer = scene.player(Spawn::at(east(5.0))).1;
        scene.tick();
        assert!(scene.sees(scene.hero));
    }
}

#[test]
fn a_teleported_viewer_gets_its_pass_at_once() -> Outcome {
    let mut scene = Scene::new();
    let (hero, innkeeper) = (scene.hero, scene.at(5010.0));
    scene.finish_pass();
    scene.world_mut().teleport(hero, east(5000.0))?;
    scene.tick();
    assert!(scene.sees(innkeeper));
    Ok(())
}
