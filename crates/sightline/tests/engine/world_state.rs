//! State that is set on the world or a scope.

use serde::{Deserialize, Serialize};
use sightline::{Audience, Change, Component, ComponentSpec, Error, On, Reference, Scope, Spawn};

use crate::scene::{NAME, Outcome, Scene, bad_link, east};

const DUNGEON: On = On::Scope(Scope(7));

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

impl Component for Score {
    const SPEC: ComponentSpec = ComponentSpec::new(20);
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Carrier(Reference);

impl Component for Carrier {
    const SPEC: ComponentSpec = ComponentSpec::new(21).audience(Audience::Cleared(1));
}

fn score(scene: &Scene) -> Option<u32> {
    scene.client(scene.viewer).state::<Score>().unwrap().map(|it| it.0)
}

/// For each change of state that the client has told its game, whether it was a removal.
fn removals(scene: &Scene) -> Vec<bool> {
    let removed =
        |change: &Change| if let Change::State { removed, .. } = *change { Some(removed) } else { None };
    scene.changes().iter().filter_map(removed).collect()
}

#[test]
fn state_is_set_changed_and_removed_and_costs_nothing_while_it_rests() -> Outcome {
    let mut scene = Scene::new();
    for points in [0, 3] {
        scene.world_mut().set_state(On::World, &Score(points))?;
        scene.tick();
        assert_eq!((score(&scene), scene.world().state(On::World)?), (Some(points), Some(Score(points))));
    }
    assert_eq!((scene.world().len(), Vec::from_iter(scene.world().entities())), (1, vec![scene.hero]));
    scene.seconds(1);
    scene.world_mut().set_state(On::World, &Score(3))?;
    assert_eq!(scene.bytes_per_tick(5), [0; 5]);
    assert!(scene.world_mut().remove_state(On::World, Score::SPEC.key)?);
    scene.tick();
    assert_eq!((score(&scene), removals(&scene)), (None, vec![false, false, true]));
    assert_eq!(scene.world().find(On::World.keeper()), None);
    Ok(())
}

#[test]
fn a_scopes_value_stands_in_for_the_worlds_and_reaches_no_other_scope() -> Outcome {
    let (mut scene, mut seen) = (Scene::new(), Vec::new());
    let hero = scene.hero;
    scene.world_mut().set_state(On::World, &Score(1))?;
    scene.world_mut().set_state(DUNGEON, &Score(2))?;
    for scope in [0, 7, 8, 7] {
        scene.world_mut().set_scope(hero, Scope(scope))?;
        scene.tick();
        seen.push(score(&scene));
    }
    for on in [DUNGEON, On::World] {
        scene.world_mut().clear_state(on)?;
        scene.tick();
        seen.push(score(&scene));
    }
    assert_eq!(seen, [Some(1), Some(2), Some(1), Some(2), Some(1), None]);
    Ok(())
}

#[test]
fn it_is_in_the_first_message_and_no_crowd_or_byte_budget_holds_it_up() -> Outcome {
    let mut scene = Scene::new();
    let guildmates = scene.row_of(220, 1.0, 0.1, |spawn| spawn.guild(1));
    scene.spin(&guildmates);
    scene.world_mut().set_state(On::World, &Score(0))?;
    scene.seconds(1);
    scene.viewer = scene.player(Spawn::at(east(0.0)).guild(1)).1;
    scene.settings().set_byte_budget(2000)?;
    for tick in 0..300 {
        guildmates.iter().for_each(|&mate| scene.write(mate, NAME, &[tick as u8; 10]));
        scene.world_mut().set_state(On::World, &Score(tick / 10))?;
        scene.tick();
        assert_eq!(score(&scene), Some(tick / 10), "on tick {tick}");
    }
    Ok(())
}

#[test]
fn state_that_changes_faster_than_the_budget_merges_and_starves_nothing() -> Outcome {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
    let (orc, mut bytes) = (scene.at(5.0), Vec::new());
    scene.settings().set_byte_budget(2000)?;
    scene.spin(&[orc]);
    let mut value = [0; 200];
    for tick in 0..300 {
        random.fill(&mut value);
        scene.world_mut().set_state_bytes(On::World, NAME, &value, &[])?;
        bytes.extend(scene.bytes_per_tick(1));
        assert!(tick < 60 || scene.world().tick() - scene.seen(orc).latest_tick() < 30);
    }
    assert!(bytes.windows(30).all(|second| second.iter().sum::<usize>() <= 2000));
    assert!(removals(&scene).len() > 30);
    scene.until(30, |scene| scene.client(scene.viewer).state_bytes(NAME.key) == Some(&value));
    Ok(())
}

#[test]
fn state_has_audiences_and_references() -> Outcome {
    let mut scene = Scene::new().over(bad_link());
    let runner = scene.at(500.0);
    let (flag, carrier) = (Carrier(Reference::to(scene.id(runner))), |scene: &mut Scene| {
        scene.seconds(2);
        scene.client(scene.viewer).state::<Carrier>().unwrap()
    });
    scene.world_mut().set_state(On::World, &flag)?;
    assert_eq!(carrier(&mut scene), None);
    scene.settings().set_clearance(1);
    assert_eq!(carrier(&mut scene), Some(Carrier(Reference::UNKNOWN)));
    scene.world_mut().teleport(runner, east(5.0))?;
    assert_eq!(carrier(&mut scene).as_ref(), Some(&flag));
    scene.world_mut().set_state_audience(On::World, Carrier::SPEC.key, Audience::Cleared(2))?;
    scene.world_mut().set_state(On::World, &flag)?;
    assert_eq!((carrier(&mut scene), removals(&scene)), (None, vec![false, false, true]));
    Ok(())
}

#[test]
fn a_change_to_a_large_value_is_a_patch() -> Outcome {
    let (mut scene, mut table) = (Scene::new(), vec![0; 3000]);
    fastrand::Rng::with_seed(1).fill(&mut table);
    scene.world_mut().set_state_bytes(On::World, NAME, &table, &[])?;
    scene.seconds(1);
    table.insert(1000, 5);
    scene.world_mut().set_state_bytes(On::World, NAME, &table, &[])?;
    assert!(scene.bytes_per_tick(1)[0] <= 40);
    assert_eq!(Vec::from_iter(scene.client(scene.viewer).states()), [(NAME.key, &table[..])]);
    Ok(())
}

#[test]
fn a_refused_write_names_the_cause_and_leaves_nothing() {
    let mut scene = Scene::new();
    let world = scene.world_mut();
    let for_owner = world.set_state_bytes(DUNGEON, NAME.audience(Audience::Owner), &[], &[]);
    assert_eq!(for_owner, Err(Error::StateAudience(Audience::Owner)));
    assert!(matches!(world.set_state_bytes(DUNGEON, NAME, &[0; 20_000], &[]), Err(Error::OverLimit { .. })));
    let unknown = world.set_state_audience(DUNGEON, 3, Audience::Everyone).unwrap_err();
    assert_eq!(unknown.to_string(), "scope 7 has no state under key 3");
    assert_eq!((world.find(DUNGEON.keeper()), world.remove_state(DUNGEON, 3)), (None, Ok(false)));
}
