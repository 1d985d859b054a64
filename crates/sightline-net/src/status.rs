//! What a client knows of its connection.

use sightline::PlayerId;

use crate::closed::Closed;

/// How far a client's connection has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is waiting for the server, for the game's answer, or to try again.
    Connecting,
    /// The game has accepted it as this player.
    Joined(PlayerId),
    /// It is over.
    Closed(Closed),
}

impl Status {
    /// Whether payloads flow.
    pub fn is_joined(&self) -> bool {
        matches!(self, Self::Joined(_))
    }

    /// How it ended, if it has.
    pub fn closed(&self) -> Option<&Closed> {
        if let Self::Closed(closed) = self { Some(closed) } else { None }
    }
}
