//! What ties an entity to the input with which a client has predicted it.

use serde::{Deserialize, Serialize};

use crate::ids::{PlayerId, ViewerId};

/// Names one input of one client, for [`Spawn::key`](crate::Spawn::key). From [`Input::key`](crate::Input::key).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InputKey {
    pub(crate) source: Source,
    pub(crate) number: u64,
}

/// A lone server knows a client by its viewer, and a worker by its player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Source {
    Nobody,
    Viewer(u64),
    Player(PlayerId),
}

impl InputKey {
    /// The key of a viewer's input with this number.
    pub fn new(viewer: ViewerId, number: u64) -> Self {
        Self { source: Source::Viewer(viewer.to_bits()), number }
    }
}

impl Source {
    /// The names that a viewer's client goes by.
    pub(crate) fn of(viewer: ViewerId, player: Option<PlayerId>) -> impl Iterator<Item = Self> {
        [Self::Viewer(viewer.to_bits())].into_iter().chain(player.map(Self::Player))
    }
}
