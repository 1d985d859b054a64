//! What a client's observers are told.

use std::collections::HashMap;

use bevy_app::App;
use bevy_ecs::prelude::*;
use sightline::{Change, LeaveReason, ReceivedEvent};

use super::resource::Client;
use crate::fault::Fault;

/// Triggered on a client for an event from the server, while its subject still exists.
///
/// `E` is a [registered](crate::SightlineAppExt::add_replicated_event) event, an
/// [`AbilityEvent`](sightline::AbilityEvent), a [`Clip`](sightline::Clip), or for any other kind the undecoded [`ReceivedEvent`].
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Received<E: Send + Sync + 'static> {
    /// The entity to whose observers it was sent, or an ability's caster if this client holds that.
    /// One that entered and left within a single frame has only its net id and its class.
    pub subject: Option<Entity>,
    /// The event itself.
    pub value: E,
    /// Whether it is a replay, from the [clip that is playing](super::ClipPlayer).
    pub is_in_clip: bool,
}

/// Triggered on a client just before a replica or a marker is despawned. A change between the two is no leave,
/// but joining the [crowd](crate::Figures) is.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Leave {
    /// Which.
    pub entity: Entity,
    /// Its net id.
    pub net_id: sightline::NetId,
    /// Why. At the end of a connection, everything goes out of view.
    pub reason: LeaveReason,
}

type Trigger = fn(&mut World, Option<Entity>, ReceivedEvent);

/// By kind.
#[derive(Resource, Default)]
pub(super) struct Triggers(HashMap<u16, Trigger>);

pub(crate) fn add_event<E: sightline::Event + Send + Sync + 'static>(app: &mut App) {
    let trigger: Trigger = |world, subject, event| match event.decode::<E>() {
        Ok(value) => value.into_iter().for_each(|value| announce(world, subject, value)),
        Err(error) => drop(world.write_message(Fault::Event(error))),
    };
    app.world_mut().get_resource_or_init::<Triggers>().0.insert(E::KIND, trigger);
}

pub(super) fn trigger(world: &mut World, subject: Option<Entity>, change: Change) {
    match change {
        Change::Event(value) => match world.resource::<Triggers>().0.get(&value.kind) {
            Some(&trigger) => trigger(world, subject, value),
            None => announce(world, subject, value),
        },
        Change::Ability(value) => announce(world, subject, value),
        Change::Clip(value) => announce(world, subject, value),
        _ => {}
    }
}

fn announce<E: Send + Sync + 'static>(world: &mut World, subject: Option<Entity>, value: E) {
    let is_in_clip = world.resource::<Client>().clip_time.is_some();
    world.trigger(Received { subject, value, is_in_clip });
}
