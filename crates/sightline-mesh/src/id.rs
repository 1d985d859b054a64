//! What names a node, and a part of the world.

use std::fmt;

use serde::{Deserialize, Serialize};
use sightline::Scope;

/// Names one run of a worker or a gateway. The control plane counts them up, and never reuses one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u64);

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Runs the game for some zones.
    Worker,
    /// Holds clients.
    Gateway,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Worker { "worker" } else { "gateway" })
    }
}

/// A part of the world that one worker runs: a tile of a large scope, or a whole small one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Zone {
    /// Its scope.
    pub scope: Scope,
    /// Its place along x and z, in tiles from the origin, or `None` for the whole scope.
    pub tile: Option<[i32; 2]>,
}
