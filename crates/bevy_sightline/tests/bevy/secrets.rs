//! No write, however it goes wrong, shows a client what the game has hidden.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::{AttributeId, Audience, Scope};

use crate::protocol::take;
use crate::scene::Scene;

const HIDDEN: ForAudience = ForAudience(Audience::Cleared(2));

#[test]
fn passengers_wait_unseen_for_a_carrier_that_is_refused() {
    let mut scene = Scene::new();
    let ship = scene.spawn([10.0, 0.0, 0.0], (InScope(Scope(3)), Class::new("galeon")));
    let sailor = scene.spawn([1.0, 0.0, 0.0], ChildOf(ship));
    let parrot = scene.spawn([0.0, 2.0, 0.0], ChildOf(sailor));
    scene.assert_only_the_pawn_is_ever_seen();
    assert!(matches!(take(&mut scene.server)[..], [Fault::Entity { entity, .. }] if entity == ship));
    assert_eq!(scene.engine().world().len(), 1);

    scene.edit(ship).remove::<(Class, InScope)>();
    scene.settle();
    assert_eq!(scene.seen_carrier(parrot), scene.seen(sailor));
    scene.assert_seen_at(parrot, [11.0, 2.0, 0.0]);
}

#[test]
fn a_crew_stays_hidden_while_its_ships_net_id_passes_to_another() {
    let mut scene = Scene::new();
    let ship = scene.spawn([10.0, 0.0, 0.0], HIDDEN);
    let sailor = scene.spawn([1.0; 3], ChildOf(ship));
    let parrot = scene.spawn([1.0; 3], ChildOf(sailor));
    scene.settle();
    let successor = scene.spawn([10.0, 0.0, 0.0], (HIDDEN, NetId(scene.net_id(ship))));
    scene.spawn([1.0; 3], ChildOf(successor));
    scene.edit(sailor).insert(ChildOf(successor));
    scene.edit(ship).despawn();
    scene.assert_only_the_pawn_is_ever_seen();

    scene.edit(successor).remove::<ForAudience>();
    scene.settle();
    assert_eq!((scene.seen_count(), scene.seen_carrier(parrot)), (5, scene.seen(sailor)));
}

#[test]
fn a_passenger_that_gets_off_as_its_carrier_changes_scope_stays_behind() {
    let mut scene = Scene::new();
    let dock = scene.server.world_mut().spawn(Transform::IDENTITY).id();
    let ship = scene.spawn([10.0, 0.0, 0.0], InScope(Scope(3)));
    let [docker, swimmer, sailor] = [(); 3].map(|()| scene.spawn([1.0; 3], ChildOf(ship)));
    scene.settle();
    scene.edit(ship).remove::<InScope>();
    scene.edit(docker).insert(ChildOf(dock));
    scene.edit(swimmer).remove::<ChildOf>();
    scene.settle();
    assert_eq!([docker, swimmer, sailor].map(|entity| scene.seen(entity).is_some()), [false, false, true]);
}

#[test]
fn a_newcomer_whose_parent_is_nowhere_is_not_shown_at_its_offset() {
    let mut scene = Scene::new();
    let level = scene.server.world_mut().spawn(Transform::from_xyz(f32::NAN, 0.0, 0.0)).id();
    let orc = scene.spawn([1.0; 3], ChildOf(level));
    scene.assert_only_the_pawn_is_ever_seen();
    assert!(matches!(take(&mut scene.server)[..], [Fault::Entity { entity, .. }] if entity == orc));

    scene.move_to(level, [20.0, 0.0, 0.0]);
    scene.settle();
    scene.assert_seen_at(orc, [21.0, 1.0, 1.0]);
}

#[test]
fn a_newcomer_that_is_despawned_in_the_midst_of_its_first_write_leaves_no_ghost() {
    let mut scene = Scene::new();
    let twins = [(); 2].map(|()| scene.spawn([1.0; 3], HIDDEN));
    scene.server.add_observer(move |_: On<Add, NetId>, mut commands: Commands| {
        twins.into_iter().for_each(|twin| commands.entity(twin).try_despawn());
    });
    scene.assert_only_the_pawn_is_ever_seen();
    assert_eq!(scene.engine().world().len(), 1);
}

#[test]
fn one_that_got_its_scope_from_a_carrier_comes_back_to_it() {
    let mut scene = Scene::new();
    let player = scene.spawn([10.0, 0.0, 0.0], InScope(Scope(3)));
    let sword = scene.spawn([1.0; 3], ChildOf(player));
    scene.settle();
    scene.edit(sword).remove::<ChildOf>();
    scene.settle();
    scene.edit(sword).insert(Disabled);
    scene.settle();
    scene.edit(sword).remove::<(Disabled, Replicated)>();
    scene.settle();
    scene.edit(sword).insert(Replicated);
    scene.assert_only_the_pawn_is_ever_seen();
    assert_eq!(scene.engine().world().len(), 3);
}

#[test]
fn an_attribute_that_is_hidden_in_the_engine_stays_so_until_its_own_audience_changes() {
    let ([health, gold], mut scene) = ([1, 2].map(AttributeId), Scene::new());
    let trader = scene.spawn([1.0; 3], Attributes::default().attribute(health, 9).attribute(gold, 50));
    let mut change = |edit: &dyn Fn(&mut Attributes), in_engine: Option<Audience>| {
        scene.settle();
        let handle = scene.engine().handle(trader).unwrap();
        in_engine.inspect(|&it| scene.engine().world_mut().set_attribute_audience(handle, gold, it).unwrap());
        edit(&mut scene.edit(trader).get_mut().unwrap());
        scene.settle();
        scene.seen_as::<Attributes>(trader).unwrap().get(gold).is_some()
    };
    assert!(!change(&|sheet| sheet.get_mut(health).unwrap().value = 8, Some(Audience::Owner)));
    assert!(!change(&|sheet| assert!(sheet.set_audience(gold, Audience::Party)), None));
    assert!(change(&|sheet| assert!(sheet.set_audience(gold, Audience::Everyone)), None));
}
