//! The listener as a resource, and its events as Bevy's.

use std::collections::HashMap;
use std::net::SocketAddr;

use bevy_app::prelude::*;
use bevy_derive::{Deref, DerefMut};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use sightline::{PlayerId, ViewerId};
use sightline_net::{Account, Closed, ListenerOptions, PlayerEvent};

use crate::server::{PawnOf, Server, ServerSystems};

/// Connects the [`Server`] to its clients. It dereferences to the network's
/// [`Listener`](sightline_net::Listener), on which the plugin calls `receive` and `tick`.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct Listener {
    #[deref]
    inner: sightline_net::Listener,
    away: HashMap<PlayerId, Away>,
    /// What to tell every client after the next tick.
    shutdown: Option<String>,
}

/// What a player in its grace time had when it was disconnected.
#[derive(Clone, Copy, Debug)]
struct Away {
    viewer: ViewerId,
    /// It may not be in the engine yet.
    pawn: Option<Entity>,
}

impl Listener {
    /// Opens the port.
    pub fn bind(options: ListenerOptions) -> sightline_net::Result<Self> {
        Ok(Self { inner: sightline_net::Listener::bind(options)?, away: HashMap::new(), shutdown: None })
    }

    /// Puts a player out with no grace time, and tells it why after the next tick, which has the events that
    /// have been emitted for it. Returns whether it was here. Its [`Left`] follows that tick.
    pub fn kick(&mut self, server: &mut sightline::Server, player: PlayerId, message: &str) -> bool {
        self.inner.kick_after_tick(server, player, message)
    }

    /// Removes the resource and [shuts down](Self::shutdown) after the next tick, which has the events that have
    /// been emitted.
    pub fn shutdown_after_tick(&mut self, message: &str) {
        self.shutdown = Some(message.into());
    }

    /// Delivers what the last tick has sent, and then tells every client why the server is stopping. Dropping
    /// the listener does the same with a stock message. The viewers and their pawns stay.
    pub fn shutdown(self, message: &str) {
        self.inner.shutdown(message);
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
    /// Its subject and claims, from an identity service or the game's verifier.
    pub account: Option<Account>,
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
    /// A new viewer with the old pawn, and all of the old viewer's settings.
    pub viewer: ViewerId,
    /// The pawn, unless it has been despawned or given to another meanwhile. One that was made the [`PawnOf`] the
    /// stale viewer takes its place.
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
    app.add_systems(FixedFirst, receive.run_if(resource_exists::<Listener>).in_set(ServerSystems::Receive))
        .add_systems(FixedLast, shut_down.in_set(ServerSystems::Send));
}

fn shut_down(mut listener: If<ResMut<Listener>>, mut commands: Commands) {
    if let Some(message) = listener.shutdown.take() {
        commands.queue(move |world: &mut World| {
            world.remove_resource::<Listener>().into_iter().for_each(|listener| listener.shutdown(&message));
        });
    }
}

/// Each event's observers run before the next is looked at, since they may spawn or despawn its pawn.
fn receive(mut listener: ResMut<Listener>, mut server: ResMut<Server>, mut commands: Commands) {
    for event in listener.receive(&mut server) {
        commands.queue(move |world: &mut World| trigger(world, event));
    }
}

fn trigger(world: &mut World, event: PlayerEvent) {
    match event {
        PlayerEvent::Joining { player, name, address, account, .. } => {
            world.trigger(Joining { player, name, address, account })
        }
        PlayerEvent::Disconnected { player, viewer, closed, .. } => {
            let pawn = pawn_of(world, viewer);
            if let Some(mut listener) = world.get_resource_mut::<Listener>() {
                listener.away.insert(player, Away { viewer, pawn });
            }
            world.trigger(Disconnected { player, viewer, pawn, closed });
        }
        PlayerEvent::Resumed { player, viewer, pawn, .. } => {
            let pawn = kept_pawn(world, player, pawn);
            if let Some(pawn) = pawn {
                world.entity_mut(pawn).insert(PawnOf(viewer));
            } else if let Ok(mut viewer) = world.resource_mut::<Server>().viewer_mut(viewer) {
                // The listener has restored its old pawn, which now belongs to another viewer.
                let _ = viewer.set_pawn(None);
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

fn pawn_of(world: &mut World, viewer: ViewerId) -> Option<Entity> {
    let mut pawns = world.query_filtered::<(Entity, &PawnOf), Allow<Disabled>>();
    pawns.iter(world).find(|(_, of)| of.0 == viewer).map(|(pawn, _)| pawn)
}

/// While a player is away, the game may give its stale viewer a new pawn, or its pawn to another viewer.
fn kept_pawn(world: &mut World, player: PlayerId, handle: Option<sightline::Entity>) -> Option<Entity> {
    let away = world.get_resource_mut::<Listener>().and_then(|mut listener| listener.away.remove(&player));
    away.and_then(|away| pawn_of(world, away.viewer)).or_else(|| {
        let former = away.and_then(|away| away.pawn).or_else(|| world.resource::<Server>().entity(handle?));
        former.filter(|&pawn| world.get_entity(pawn).is_ok_and(|pawn| !pawn.contains::<PawnOf>()))
    })
}
