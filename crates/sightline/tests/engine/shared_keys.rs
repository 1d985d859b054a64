//! No type is read as another that has its key or its kind.

use std::any::type_name;

use serde::{Deserialize, Serialize};
use sightline::sim::{Conditions, Rig};
use sightline::{Change, Component, ComponentSpec, Config, Entity, Event, Result, Spawn, To, ViewerId};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Gold(u32);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Level(u32);

macro_rules! under_three {
    ($($name:ty),*) => {$(
        impl Component for $name {
            const SPEC: ComponentSpec = ComponentSpec::new(3);
        }

        impl Event for $name {
            const KIND: u16 = 3;
        }
    )*};
}

under_three!(Gold, Level);

fn game() -> Result<(Rig, Entity, ViewerId)> {
    let mut rig = Rig::new(Config::default(), Conditions::default(), 1)?;
    let hero = rig.world_mut().spawn(Spawn::at([0.0; 3]))?;
    let viewer = rig.join(hero)?;
    Ok((rig, hero, viewer))
}

#[track_caller]
fn assert_names_both<T: std::fmt::Debug>(result: Result<T>, place: &str) {
    let (gold, level) = (type_name::<Gold>(), type_name::<Level>());
    assert_eq!(
        result.unwrap_err().to_string(),
        format!("{gold} and {level} both have {place}; give each its own")
    );
}

#[test]
fn a_second_type_of_component_is_refused_at_both_ends_on_any_entity() -> Result<()> {
    let (mut rig, hero, viewer) = game()?;
    let world = rig.world_mut();
    let orc = world.spawn(Spawn::at([1.0; 3]))?;
    world.set_component(hero, &Gold(7))?;
    for entity in [hero, orc] {
        assert_names_both(world.set_component(entity, &Level(1)), "component key 3");
        assert_names_both(world.component::<Level>(entity), "component key 3");
    }
    rig.step()?;
    let replica = rig.replica(viewer, hero).unwrap();
    assert_eq!(replica.component()?, Some(Gold(7)));
    assert_names_both(replica.component::<Level>(), "component key 3");
    Ok(())
}

#[test]
fn a_second_type_of_event_is_refused_at_both_ends() -> Result<()> {
    let (mut rig, hero, viewer) = game()?;
    (0..2).try_for_each(|_| rig.world_mut().emit(To::Observers(hero), &Gold(7)))?;
    assert_names_both(rig.world_mut().emit(To::Observers(hero), &Level(1)), "event kind 3");
    assert_names_both(rig.server_mut().viewer_mut(viewer)?.emit(&Level(1)), "event kind 3");
    rig.step()?;
    let changes: Vec<_> = rig.client_mut(viewer).drain_changes().collect();
    let [.., Change::Entered { .. }, Change::Event(first), Change::Event(second)] = &changes[..] else {
        panic!("{changes:?}")
    };
    assert_eq!(first.decode()?, Some(Gold(7)));
    assert_names_both(second.decode::<Level>(), "event kind 3");
    Ok(())
}

#[test]
fn each_world_has_its_own_keys_and_they_are_apart_from_its_kinds() -> Result<()> {
    let ((mut one, hero, _), (mut other, rival, _)) = (game()?, game()?);
    one.world_mut().set_component(hero, &Gold(7))?;
    one.world_mut().emit(To::Observers(hero), &Level(1))?;
    other.world_mut().set_component(rival, &Level(1))?;
    assert_eq!(other.world_mut().component(rival)?, Some(Level(1)));
    Ok(())
}
