//! Copying what the engine has of a replica onto its entity.

use std::collections::BTreeMap;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use sightline::Audience;

use super::resource::Client;
use super::transforms;
use crate::attributes::Attributes;
use crate::fault::Fault;
use crate::identity::NetId;

/// A client's copy of an entity. It has a [`NetId`], a smooth `Transform`,
/// [`Attributes`] and the registered components, and may have a
/// [`Class`](crate::Class) and its carrier as its parent. This is added once all those are in place.
#[derive(Component, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct Replica;

/// An entity that is too far away to hold. It has a [`NetId`] and a smooth `Transform`,
/// and may have a [`Class`](crate::Class). Marker and [`Replica`] take turns on one `Entity`.
#[derive(Component, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct Marker;

/// A [`Replica`] that walls cover. Hide it while it has this: it stays as it was last seen, without a parent.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct Covered;

/// The replica that this client plays.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct Pawn;

/// The replica that is played by the viewer whom this client follows, or whose clip it plays.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct Followed;

/// A replica or a marker of the [clip that is playing](super::ClipPlayer), and not of the live view. It has this from its spawn.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct InClip;

/// What of a replica has changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    Cover,
    Carrier,
    Attributes,
    Component(u8),
}

/// By key: gives an entity the component that its replica has, or takes away one that it hasn't.
#[derive(Resource, Default)]
pub(super) struct Decoders(BTreeMap<u8, fn(&mut World, Entity)>);

pub(crate) fn add_component<C: Component + sightline::Component>(app: &mut App) {
    app.world_mut().get_resource_or_init::<Decoders>().0.insert(C::SPEC.key, decode::<C>);
}

fn decode<C: Component + sightline::Component>(world: &mut World, entity: Entity) {
    match replica(world, entity).map_or(Ok(None), sightline::Replica::component::<C>) {
        Ok(component) => set(world, entity, component),
        Err(error) => drop(world.write_message(Fault::Entity { entity, error })),
    }
}

/// Does nothing if the replica has left since the change.
pub(super) fn update(world: &mut World, entity: Entity, part: Part) {
    let Some(replica) = replica(world, entity) else { return };
    match part {
        Part::Whole => {
            for part in [Part::Carrier, Part::Attributes] {
                update(world, entity, part);
            }
            decode_all(world, entity);
            transforms::place(world, entity);
            set(world, entity, None::<Marker>);
            set(world, entity, Some(Replica));
            update(world, entity, Part::Cover);
        }
        Part::Cover => {
            let is_covered = replica.is_covered();
            if is_covered != world.get::<Covered>(entity).is_some() {
                transforms::place(world, entity);
                set(world, entity, is_covered.then_some(Covered));
            }
        }
        Part::Carrier => {
            let carrier = replica.carrier().and_then(|it| world.resource::<Client>().find(it.net_id()));
            set(world, entity, carrier.map(ChildOf));
        }
        Part::Attributes => {
            let entries = replica.attributes().map(|(id, attribute)| (id, attribute, Audience::Everyone));
            set(world, entity, Some(Attributes::from_entries(entries)));
        }
        Part::Component(key) => {
            if let Some(&decode) = world.resource::<Decoders>().0.get(&key) {
                decode(world, entity);
            }
        }
    }
}

/// Does nothing if the marker has gone since it was added.
pub(super) fn make_marker(world: &mut World, entity: Entity) {
    if net_id(world, entity).and_then(|net_id| world.resource::<Client>().marker(net_id)).is_none() {
        return;
    }
    if world.get::<Replica>(entity).is_some() {
        world.entity_mut(entity).remove::<(Replica, Covered, Attributes, ChildOf)>();
        decode_all(world, entity);
    }
    transforms::place(world, entity);
    set(world, entity, Some(Marker));
}

/// Moves [`Pawn`] from the `marked` entity to the one that the client plays now.
pub(super) fn mark_pawn(world: &mut World, marked: &mut Option<Entity>) {
    let client = world.resource::<Client>();
    let pawn = client.pawn().and_then(|pawn| client.find(pawn.net_id()));
    let former = std::mem::replace(marked, pawn);
    if former != pawn {
        former.into_iter().for_each(|former| set(world, former, None::<Pawn>));
        pawn.into_iter().for_each(|pawn| set(world, pawn, Some(Pawn)));
    }
}

/// `None` if a later entity has taken over its net id.
fn net_id(world: &World, entity: Entity) -> Option<sightline::NetId> {
    let &NetId(net_id) = world.get(entity)?;
    (world.resource::<Client>().find(net_id) == Some(entity)).then_some(net_id)
}

fn replica(world: &World, entity: Entity) -> Option<sightline::Replica<'_>> {
    world.resource::<Client>().replica(net_id(world, entity)?)
}

fn decode_all(world: &mut World, entity: Entity) {
    let decoders: Vec<_> = world.resource::<Decoders>().0.values().copied().collect();
    decoders.into_iter().for_each(|decode| decode(world, entity));
}

fn set<C: Component>(world: &mut World, entity: Entity, component: Option<C>) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        match component {
            Some(component) => entity.insert(component),
            None => entity.remove::<C>(),
        };
    }
}
