//! Bevy's events on their way to clients.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::{AbilityEvent, PlayerId, Scope, To, ViewerId};

use super::orders::Orders;
use crate::Fault;

/// Trigger this on the server to send a [registered](crate::SightlineAppExt::add_replicated_event) event
/// with the next tick. Events keep their order, whatever their types.
#[derive(Event, Clone, Debug)]
pub struct Emit<E: sightline::Event + Send + Sync + 'static> {
    address: Address,
    event: E,
}

#[derive(Clone, Copy, Debug)]
enum Address {
    Observers(Entity),
    Viewer(ViewerId),
    Other(To),
}

impl<E: sightline::Event + Send + Sync + 'static> Emit<E> {
    /// For the viewers that hold an entity on the next tick, also if it spawns or despawns before that.
    pub fn to_observers(entity: Entity, event: E) -> Self {
        Self { address: Address::Observers(entity), event }
    }

    /// For one viewer.
    pub fn to_viewer(viewer: ViewerId, event: E) -> Self {
        Self { address: Address::Viewer(viewer), event }
    }

    /// For a player's viewer, if there is one.
    pub fn to_player(player: PlayerId, event: E) -> Self {
        Self { address: Address::Other(To::Player(player)), event }
    }

    /// For every viewer in a scope.
    pub fn to_scope(scope: Scope, event: E) -> Self {
        Self { address: Address::Other(To::Scope(scope)), event }
    }
}

/// Trigger this on the server to send an ability event to the observers of its caster and of its victim,
/// also if one of those despawns before the next tick. Clients get a [`Received<AbilityEvent>`](crate::Received).
#[derive(Event, Clone, Copy, Debug)]
pub struct EmitAbility(pub AbilityEvent);

pub(super) fn plugin(app: &mut App) {
    app.add_observer(|emit: On<EmitAbility>, mut orders: ResMut<Orders>| {
        let EmitAbility(event) = *emit;
        orders.push(move |server| server.world_mut().emit_ability(&event).map_err(Fault::Event));
    });
}

pub(crate) fn add_event<E: sightline::Event + Clone + Send + Sync + 'static>(app: &mut App) {
    app.add_observer(|emit: On<Emit<E>>, mut orders: If<ResMut<Orders>>| {
        let Emit { address, event } = emit.event().clone();
        orders.push(move |server| {
            let result = match address {
                Address::Observers(entity) => {
                    let to = To::Observers(server.handle(entity)?);
                    server.world_mut().emit(to, &event)
                }
                Address::Viewer(viewer) => {
                    server.viewer_mut(viewer).and_then(|mut viewer| viewer.emit(&event))
                }
                Address::Other(to) => server.world_mut().emit(to, &event),
            };
            result.map_err(Fault::Event)
        });
    });
}
