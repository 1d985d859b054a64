//! What a listener tells the game.

use std::net::SocketAddr;

use sightline::{Entity, PlayerId, ViewerId};

use crate::closed::Closed;
use crate::identity::Account;

/// What has happened to a player. Its events start with `Joining`, and once accepted always end with `Left`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlayerEvent {
    /// A player asks to join. [`accept`](crate::Listener::accept) or [`refuse`](crate::Listener::refuse)
    /// it, now or within the handshake time.
    #[non_exhaustive]
    Joining {
        /// Who the token says it is.
        player: PlayerId,
        /// Its name, from the token or with open admission from the client.
        name: String,
        /// Where it connects from.
        address: SocketAddr,
        /// Its subject and claims, if it comes through [`OpenId`](crate::OpenId) or a [`Verifier`](crate::Verifier) gave any.
        account: Option<Account>,
    },
    /// A player's connection has ended, and its viewer has been removed, after the game has had its turn at the
    /// last messages. `Resumed` or `Left` follows.
    #[non_exhaustive]
    Disconnected {
        /// Whose connection it was.
        player: PlayerId,
        /// The viewer, which is stale now.
        viewer: ViewerId,
        /// How it ended.
        closed: Closed,
    },
    /// A player is back within its grace time, or has logged in again from elsewhere.
    #[non_exhaustive]
    Resumed {
        /// Who is back.
        player: PlayerId,
        /// A new viewer with the old pawn, and all of the old viewer's settings. It has been sent nothing yet.
        viewer: ViewerId,
        /// The pawn, unless it has been despawned or given to another meanwhile.
        pawn: Option<Entity>,
    },
    /// A player is gone for good: it said goodbye, was put out, or its grace time has passed.
    #[non_exhaustive]
    Left {
        /// Who is gone.
        player: PlayerId,
        /// Its pawn, which is still in the world for the game to save and despawn. One that another player
        /// has by now is left out.
        pawn: Option<Entity>,
    },
}
