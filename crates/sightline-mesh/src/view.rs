//! The settings that the game has given a player's viewer.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sightline::{Focus, NetId, Origin, Scope};

/// `None` leaves a setting as the gateway has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct View {
    pub(crate) clearance: u64,
    pub(crate) scope: Option<Scope>,
    pub(crate) foci: Option<Vec<Focus>>,
    pub(crate) ability_range: f64,
    pub(crate) byte_budget: Option<u32>,
    pub(crate) max_datagram_size: Option<u32>,
    /// Each change asks for one.
    pub(crate) revalidations: u32,
    pub(crate) target: Option<NetId>,
    pub(crate) always: BTreeSet<NetId>,
    pub(crate) opponents: BTreeSet<NetId>,
    pub(crate) intervals: BTreeMap<NetId, (u8, Origin)>,
}

impl View {
    /// Takes despawned entities off its lists, which would otherwise grow with churn.
    pub(crate) fn forget(&mut self, is_despawned: impl Fn(NetId) -> bool) {
        self.target = self.target.filter(|&one| !is_despawned(one));
        self.always.retain(|&one| !is_despawned(one));
        self.opponents.retain(|&one| !is_despawned(one));
        self.intervals.retain(|&one, _| !is_despawned(one));
    }
}
