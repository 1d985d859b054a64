//! The listener as a resource, and its events as Bevy's.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};

use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use sightline::{PlayerId, ViewerId};
use sightline_net::{Closed, ListenerOptions, PlayerEvent};

use crate::{PawnOf, Server, ServerSystems};

/// Connects the [`Server`] to its clients. It dereferences to the network's
/// [`Listener`](sightline_net::Listener), on which the plugin calls `receive` and `tick`.
#[derive(Resource, Debug)]
pub struct Listener {
    inner: sightline_net::Listener,
    /// The pawns of those in their grace time, which the engine may not have heard of yet.
    away: HashMap<PlayerId, Entity>,
}

impl Listener {
    /// Opens the port.
    pub fn bind(options: ListenerOptions) -> sightline_net::Result<Self> {
        Ok(Self { inner: sightline_net::Listener::bind(options)?, away: HashMap::new() })
    }

    /// Tells every client why the server is stopping. Dropping the listener does the same with a stock
    /// message. The viewers and their pawns stay.
    pub fn shutdown(self, message: &str) {
        self.inner.shutdown(message);
    }
}

impl Deref for Listener {
    type Target = sightline_net::Listener;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl DerefMut for Listener {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.inner
    }
}

/// A player asks to join. [`refuse`](sightline_net::Listener::refuse) it, or
/// [`accept`](sightline_net::Listener::accept) it and spawn the [`PawnOf`] its viewer.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Joining {
    /// Who the token says it is.
    pub player: PlayerId,
    /// Its name.
    pub name: String,
    /// Where it connects from.
    pub address: SocketAddr,
}

/// A player's connection has ended, and its viewer has been removed. [`Resumed`] or [`Left`] follows.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Disconnected {
    /// Whose connection it was.
    pub player: PlayerId,
    /// The viewer, which is stale now.
    pub viewer: ViewerId,
    /// The entity that was the [`PawnOf`] it.
    pub pawn: Option<Entity>,
    /// How it ended.
    pub closed: Closed,
}

/// A player is back within its grace time, or has logged in again from elsewhere.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Resumed {
    /// Who is back.
    pub player: PlayerId,
    /// A new viewer with the old pawn. Give it its other settings, such as clearance, again.
    pub viewer: ViewerId,
    /// The pawn, unless it has been despawned meanwhile.
    pub pawn: Option<Entity>,
}

/// A player is gone for good.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Left {
    /// Who is gone.
    pub player: PlayerId,
    /// Its pawn, for the game to save and despawn.
    pub pawn: Option<Entity>,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(FixedFirst, receive.run_if(resource_exists::<Listener>).in_set(ServerSystems::Receive));
}

/// Each event's observers run before the next is looked at, since they may spawn or despawn its pawn.
fn receive(mut listener: ResMut<Listener>, mut server: ResMut<Server>, mut commands: Commands) {
    for event in listener.receive(&mut server) {
        commands.queue(move |world: &mut World| tell(world, event));
    }
}

fn tell(world: &mut World, event: PlayerEvent) {
    match event {
        PlayerEvent::Joining { player, name, address, .. } => {
            world.trigger(Joining { player, name, address })
        }
        PlayerEvent::Disconnected { player, viewer, closed, .. } => {
            let mut pawns = world.query_filtered::<(Entity, &PawnOf), Allow<Disabled>>();
            let pawn = pawns.iter(world).find(|(_, of)| of.0 == viewer).map(|(pawn, _)| pawn);
            if let Some(mut listener) = world.get_resource_mut::<Listener>() {
                listener.away.extend(pawn.map(|pawn| (player, pawn)));
            }
            world.trigger(Disconnected { player, viewer, pawn, closed });
        }
        PlayerEvent::Resumed { player, viewer, pawn, .. } => {
            let pawn = kept_pawn(world, player, pawn);
            if let Some(pawn) = pawn {
                world.entity_mut(pawn).insert(PawnOf(viewer));
            }
            world.trigger(Resumed { player, viewer, pawn });
        }
        PlayerEvent::Left { player, pawn, .. } => {
            let pawn = kept_pawn(world, player, pawn);
            world.trigger(Left { player, pawn });
        }
        _ => {}
    }
}

fn kept_pawn(world: &mut World, player: PlayerId, handle: Option<sightline::Entity>) -> Option<Entity> {
    let away = world.get_resource_mut::<Listener>().and_then(|mut listener| listener.away.remove(&player));
    let pawn = away.or_else(|| world.resource::<Server>().entity(handle?));
    pawn.filter(|&pawn| world.get_entity(pawn).is_ok())
}
