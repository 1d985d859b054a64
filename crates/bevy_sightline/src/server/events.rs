//! Bevy's events on their way to clients.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::prelude::*;
use sightline::{AbilityEvent, Error, PlayerId, Scope, To, ViewerId};

use super::deferred::CallQueue;
use super::resource::Server;
use crate::fault::Fault;

/// Trigger this on the server to send a [registered](crate::SightlineAppExt::add_replicated_event) event
/// with the next tick. Events keep their order, whatever their types.
// It is not generic, since nothing would observe the `Emit` of a type that the game forgot to register.
#[derive(Event, Clone)]
pub struct Emit {
    type_id: TypeId,
    type_name: &'static str,
    kind: u16,
    send: Arc<dyn Fn(&mut Server) -> Result<(), Fault> + Send + Sync>,
}

impl Emit {
    /// For the viewers that hold an entity on the next tick, also if it spawns or despawns before that.
    pub fn to_observers<E: sightline::Event + Send + Sync + 'static>(entity: Entity, event: E) -> Self {
        Self::new::<E>(move |server| {
            let to = To::Observers(server.handle(entity)?);
            server.world_mut().emit(to, &event).map_err(Fault::Event)
        })
    }

    /// For one viewer.
    pub fn to_viewer<E: sightline::Event + Send + Sync + 'static>(viewer: ViewerId, event: E) -> Self {
        Self::new::<E>(move |server| {
            server.viewer_mut(viewer).and_then(|mut viewer| viewer.emit(&event)).map_err(Fault::Event)
        })
    }

    /// For a player's viewer, if there is one.
    pub fn to_player<E: sightline::Event + Send + Sync + 'static>(player: PlayerId, event: E) -> Self {
        Self::new::<E>(move |server| {
            server.world_mut().emit(To::Player(player), &event).map_err(Fault::Event)
        })
    }

    /// For every viewer in a scope.
    pub fn to_scope<E: sightline::Event + Send + Sync + 'static>(scope: Scope, event: E) -> Self {
        Self::new::<E>(move |server| server.world_mut().emit(To::Scope(scope), &event).map_err(Fault::Event))
    }

    fn new<E: sightline::Event + 'static>(
        send: impl Fn(&mut Server) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        Self { type_id: TypeId::of::<E>(), type_name: type_name::<E>(), kind: E::KIND, send: Arc::new(send) }
    }
}

impl fmt::Debug for Emit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emit").field("type_name", &self.type_name).finish_non_exhaustive()
    }
}

/// Trigger this on the server to send an ability event to the observers of its caster and of its victim,
/// also if one of those despawns before the next tick. Clients get a [`Received<AbilityEvent>`](crate::Received).
#[derive(Event, Clone, Copy, Debug)]
pub struct EmitAbility(pub AbilityEvent);

/// By kind.
#[derive(Resource, Default)]
pub(super) struct Registered(HashMap<u16, (TypeId, &'static str)>);

pub(crate) fn add_event<E: sightline::Event + 'static>(app: &mut App) {
    let mut registered = app.world_mut().get_resource_or_init::<Registered>();
    registered.0.insert(E::KIND, (TypeId::of::<E>(), type_name::<E>()));
}

pub(super) fn emit(emit: On<Emit>, registered: Res<Registered>, mut calls: ResMut<CallQueue>) {
    let Emit { type_id, type_name, kind, send } = emit.event().clone();
    let registered = registered.0.get(&kind).copied();
    calls.push(move |server| match registered {
        Some((id, _)) if id == type_id => send(server),
        Some((_, first)) => {
            Err(Fault::Event(Error::SharedKey { what: "event kind", number: kind, first, second: type_name }))
        }
        None => Err(Fault::Unregistered(type_name)),
    });
}

pub(super) fn emit_ability(emit: On<EmitAbility>, mut calls: ResMut<CallQueue>) {
    let EmitAbility(event) = *emit;
    calls.push(move |server| server.world_mut().emit_ability(&event).map_err(Fault::Event));
}
