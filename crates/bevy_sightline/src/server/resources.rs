//! Writes one type of resource into the engine, as the world's state.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::On;

use super::resource::Server;
use super::stages::{IncludeDisabled, Stage};
use crate::fault::{Fault, report};

pub(crate) fn add_resource<R: Resource + sightline::Component>(app: &mut App) {
    app.add_to_stage(Stage::Components, write::<R>);
}

fn write<R: Resource + sightline::Component>(
    resource: Option<Res<R>>,
    mut existed: Local<bool>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let outcome = match (std::mem::replace(&mut *existed, resource.is_some()), resource) {
        (_, Some(resource)) if resource.is_changed() => server.world_mut().set_state(On::World, &*resource),
        (true, None) => server.world_mut().remove_state(On::World, R::SPEC.key).map(drop),
        _ => Ok(()),
    };
    report(&mut faults, outcome.map_err(Fault::Resource));
}
