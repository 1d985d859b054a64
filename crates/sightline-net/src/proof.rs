//! What a gateway's listener can't decide alone, and the mesh's answers.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::PlayerId;

use crate::closed::CloseReason;
use crate::identity::Account;

/// A client's credential, which waits for a [`Ruling`]. It holds no secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Proof {
    /// A join token that this listener has just verified and spent.
    Token {
        /// The SHA-256 of its `jti`.
        id: [u8; 32],
        /// When it began to work, since the Unix epoch.
        starts: Duration,
        /// When it stops working, likewise.
        expires: Duration,
    },
    /// A ticket that this listener doesn't know. It may be another gateway's.
    Ticket {
        /// Whose it claims to be.
        player: PlayerId,
        /// The SHA-256 of the whole ticket.
        digest: [u8; 32],
    },
}

/// The answer to a [`Proof`]. One that is meant for the other kind of proof refuses the client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// The token has been used nowhere else.
    Unspent,
    /// The ticket is good, and this is its player.
    Holder {
        /// The player's name.
        name: String,
        /// Its subject and claims, if it joined with any.
        account: Option<Account>,
    },
    /// The client is closed for this reason: `ReusedToken`, `ExpiredToken`, `ExpiredTicket`, or `Full`, after which
    /// the listener gives a token back and the client tries again.
    Refused(CloseReason, String),
}

/// Names a [`Proof`] to the listener that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProofId(pub(crate) u64);
