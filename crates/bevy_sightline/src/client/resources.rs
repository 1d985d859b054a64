//! Copying the state of the world and of the client's scope into resources.

use std::collections::BTreeMap;

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::resource::Client;
use crate::fault::Fault;

/// By key: inserts the resource that the client has a value for, or removes one that it hasn't.
#[derive(Resource, Default)]
struct Decoders(BTreeMap<u8, fn(&mut World)>);

pub(crate) fn add_resource<R: Resource + sightline::Component>(app: &mut App) {
    app.world_mut().get_resource_or_init::<Decoders>().0.insert(R::SPEC.key, decode::<R>);
}

/// An app has one of each resource, which is the live view's and not a clip's.
pub(super) fn update(world: &mut World, key: u8) {
    if world.resource::<Client>().clip_time.is_some() {
        return;
    }
    if let Some(&decode) = world.get_resource::<Decoders>().and_then(|decoders| decoders.0.get(&key)) {
        decode(world);
    }
}

fn decode<R: Resource + sightline::Component>(world: &mut World) {
    match world.resource::<Client>().state::<R>() {
        Ok(Some(resource)) => world.insert_resource(resource),
        Ok(None) => drop(world.remove_resource::<R>()),
        Err(error) => drop(world.write_message(Fault::Resource(error))),
    }
}
