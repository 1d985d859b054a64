//! Deals a listener's alternates out to its clients, so that no gateway gets them all when this one goes.

use crate::alternate::{Alternate, MAX_ADDRESS_SIZE, MAX_ALTERNATES};
use crate::endpoint::target::split_address;

#[derive(Default)]
pub(super) struct Alternates {
    all: Vec<Alternate>,
    /// The one that the last client was told first.
    first: usize,
}

impl Alternates {
    /// Leaves out those that no client could use. Returns whether the list has changed.
    pub(super) fn set(&mut self, mut all: Vec<Alternate>) -> bool {
        all.retain(|Alternate { address, .. }| {
            let fault = match split_address(address) {
                Err(error) => error.to_string(),
                Ok(_) if address.len() > MAX_ADDRESS_SIZE => format!("it has over {MAX_ADDRESS_SIZE} bytes"),
                Ok(_) => return true,
            };
            tracing::warn!(address, fault, "an alternate is unusable, so no client is told of it");
            false
        });
        std::mem::replace(&mut self.all, all) != self.all
    }

    /// Those for one more client, in the order in which it is to try them.
    pub(super) fn deal(&mut self) -> Vec<Alternate> {
        self.first = (self.first + 1) % self.all.len().max(1);
        let (before, after) = self.all.split_at(self.first);
        after.iter().chain(before).take(MAX_ALTERNATES).cloned().collect()
    }
}
