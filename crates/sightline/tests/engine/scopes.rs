//! Separate worlds on one server.

use sightline::{Focus, PlayerId, Scope, Spawn};

use crate::scene::{Outcome, Scene, east};

const DUNGEON: Scope = Scope(7);

#[test]
fn equal_coordinates_in_two_scopes_never_meet() {
    let mut scene = Scene::new();
    let (delver, delvers_viewer) = scene.player(Spawn::at(east(0.0)).scope(DUNGEON).range(f64::INFINITY));
    scene.seconds(1);
    assert_eq!(scene.replica_ids(), [scene.id(scene.hero)].into());
    scene.viewer = delvers_viewer;
    assert_eq!(scene.replica_ids(), [scene.id(delver)].into());
}

#[test]
fn no_tie_reaches_into_another_scope() -> Outcome {
    let mut scene = Scene::new();
    let hero = scene.hero;
    let twin = scene.spawn(Spawn::at(east(1.0)).scope(DUNGEON).owner(PlayerId(1)).party(2).guild(3));
    scene.world_mut().set_party(hero, 2)?;
    scene.world_mut().set_guild(hero, 3)?;
    scene.world_mut().set_fighting(hero, twin, true)?;
    scene.settings().set_player(Some(PlayerId(1)));
    scene.settings().set_target(Some(twin))?;
    scene.settings().add_always(twin)?;
    scene.seconds(1);
    assert!(scene.story(twin).is_empty());
    Ok(())
}

#[test]
fn an_entity_that_changes_scope_leaves_and_enters_at_once() -> Outcome {
    let mut scene = Scene::new();
    let (leaver, comer) = (scene.at(5.0), scene.spawn(Spawn::at(east(5.0)).scope(DUNGEON)));
    scene.finish_pass();
    scene.world_mut().set_scope(leaver, DUNGEON)?;
    scene.world_mut().set_scope(comer, Scope::PUBLIC)?;
    scene.tick();
    assert_eq!((scene.story(leaver), scene.story(comer)), (vec!["entered", "left"], vec!["entered"]));
    Ok(())
}

#[test]
fn a_pawn_takes_its_viewer_to_another_scope_at_once() -> Outcome {
    let mut scene = Scene::new();
    let (hero, boss) = (scene.hero, scene.spawn(Spawn::at(east(5.0)).scope(DUNGEON)));
    scene.row(30, 1.0, 1.0);
    scene.finish_pass();
    scene.world_mut().set_scope(hero, DUNGEON)?;
    scene.tick();
    assert_eq!(scene.replica_ids(), [scene.id(hero), scene.id(boss)].into());
    assert_eq!(scene.story(hero), ["entered"]);
    Ok(())
}

#[test]
fn a_spectator_looks_into_the_scope_that_it_is_given() -> Outcome {
    let mut scene = Scene::new();
    let boss = scene.spawn(Spawn::at(east(5.0)).scope(DUNGEON));
    scene.viewer = scene.join(None)?;
    scene.settings().set_foci(&[Focus::point(east(0.0))])?;
    scene.settings().set_scope(DUNGEON);
    scene.tick();
    assert_eq!(scene.replica_ids(), [scene.id(boss)].into());
    Ok(())
}

#[test]
fn thousands_of_other_scopes_add_nothing_to_a_viewers_pass() {
    let scanned = |scopes| {
        let mut scene = Scene::new();
        for scope in 1..=scopes {
            scene.spawn(Spawn::at(east(1.0)).scope(Scope(scope)));
        }
        scene.tick();
        (scene.view().scanned_regions().to_vec(), scene.replica_ids())
    };
    assert_eq!(scanned(5000), scanned(0));
}
