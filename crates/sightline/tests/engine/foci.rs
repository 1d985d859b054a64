//! The places that a viewer looks from.

use sightline::{Focus, MAX_FOCI, Spawn};

use crate::scene::{Outcome, PASS, Scene, east};

#[test]
fn the_default_focus_follows_the_pawn() {
    let mut scene = Scene::new();
    let (home, away) = (scene.at(0.0), scene.at(300.0));
    for metres in 0..300 {
        scene.put(scene.hero, metres.into());
        scene.tick();
    }
    assert_eq!((scene.story(home), scene.story(away)), (vec!["entered", "left"], vec!["entered"]));
}

#[test]
fn a_viewer_sees_around_each_of_eight_foci() -> Outcome {
    let mut scene = Scene::new();
    let (near, between) = (scene.row(8, 1100.0, 1000.0), scene.row(8, 1500.0, 1000.0));
    let foci: Vec<_> = (1..=MAX_FOCI).map(|n| Focus::point(east(n as f64 * 1000.0))).collect();
    scene.settings().set_foci(&foci)?;
    scene.tick();
    assert_eq!((scene.count_seen(&near), scene.count_seen(&between)), (8, 0));
    Ok(())
}

#[test]
fn an_entity_near_two_foci_enters_once_and_outlasts_either() -> Outcome {
    let mut scene = Scene::new();
    let orc = scene.at(100.0);
    scene.settings().set_foci(&[Focus::PAWN, Focus::point(east(200.0))])?;
    scene.seconds(1);
    scene.put(scene.hero, -1000.0);
    scene.seconds(2);
    assert_eq!(scene.story(orc), ["entered"]);
    Ok(())
}

#[test]
fn range_from_a_box_is_measured_to_its_nearest_point() -> Outcome {
    let mut scene = Scene::new();
    let places = [[1500.0, 5.0, 250.0], [2119.0, 0.0, 0.0], [2121.0, 0.0, 0.0], [2090.0, 0.0, 590.0]];
    let orcs = places.map(|place| scene.spawn(Spawn::at(place)));
    scene.settings().set_foci(&[Focus::cuboid([2000.0, 0.0, 500.0], [1000.0, 10.0, 0.0])])?;
    scene.tick();
    assert_eq!(orcs.map(|orc| scene.sees(orc)), [true, true, false, false]);
    Ok(())
}

#[test]
fn a_focus_scales_every_range() -> Outcome {
    for scale in [0.25, 3.0] {
        let mut scene = Scene::new();
        let (inside, outside) = (scene.at(119.0 * scale), scene.at(121.0 * scale));
        scene.settings().set_foci(&[Focus::PAWN.scaled(scale)])?;
        scene.seconds(1);
        assert!(scene.sees(inside) && !scene.sees(outside));
    }
    Ok(())
}

#[test]
fn a_spectator_sees_nothing_until_it_has_a_focus_and_then_gets_poses() -> Outcome {
    let mut scene = Scene::new();
    scene.viewer = scene.join(None)?;
    scene.seconds(1);
    assert!(scene.replica_ids().is_empty());
    scene.settings().set_foci(&[Focus::point(east(50.0))])?;
    scene.tick();
    scene.put(scene.hero, 1.0);
    scene.ticks(2);
    assert_eq!(scene.latest(scene.hero), east(1.0));
    Ok(())
}

#[test]
fn a_camera_hint_is_clamped_to_sixty_metres_from_the_pawn() -> Outcome {
    let mut scene = Scene::new();
    let [behind, within_reach, too_far, spied_on] = [-119.0, 179.0, 181.0, 5000.0].map(|at| scene.at(at));
    scene.own_client().set_camera_hint(Some(east(5000.0)))?;
    scene.ticks(PASS + 2);
    assert_eq!(
        [behind, within_reach, too_far, spied_on].map(|it| scene.sees(it)),
        [true, true, false, false]
    );
    scene.own_client().set_camera_hint(None)?;
    scene.seconds(2);
    assert!(!scene.sees(within_reach));
    Ok(())
}

#[test]
fn a_spectators_camera_hint_is_clamped_to_sixty_metres_from_its_first_focus() -> Outcome {
    for first in [Focus::point(east(1000.0)), Focus::cuboid(east(900.0), east(1000.0))] {
        let mut scene = Scene::new();
        let [within_reach, too_far, spied_on] = [1179.0, 1181.0, 5000.0].map(|at| scene.at(at));
        scene.viewer = scene.join(None)?;
        scene.settings().set_foci(&[first, Focus::point(east(4850.0))])?;
        scene.own_client().set_camera_hint(Some(east(5000.0)))?;
        scene.ticks(PASS + 2);
        assert_eq!([within_reach, too_far, spied_on].map(|it| scene.sees(it)), [true, false, false]);
    }
    Ok(())
}

#[test]
fn a_camera_hint_shows_a_client_without_a_pawn_or_a_focus_nothing() -> Outcome {
    let mut scene = Scene::new();
    let spectator = scene.join(None)?;
    scene.client_mut(spectator).set_camera_hint(Some(east(0.0)))?;
    scene.seconds(1);
    assert_eq!(scene.client(spectator).replica_count(), 0);
    Ok(())
}
