//! What has ended lately, so that a late datagram can't bring it back.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::time::Tick;

/// Each with the tick on which it ended.
#[derive(Debug)]
pub(super) struct Recent<T>(HashMap<T, Tick>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Eq + Hash> Recent<T> {
    pub(super) fn note(&mut self, what: T, tick: Tick) {
        self.0.insert(what, tick);
    }

    /// When it ended, or zero.
    #[inline]
    pub(super) fn ended_at(&self, what: &T) -> Tick {
        self.0.get(what).copied().unwrap_or_default()
    }

    pub(super) fn forget_before(&mut self, tick: Tick) {
        self.0.retain(|_, ended_at| *ended_at >= tick);
    }
}
