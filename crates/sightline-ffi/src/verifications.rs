//! The tokens that wait for the game's check.

use std::collections::HashMap;

use crate::boundary::{Backlog, Failure, Result};
use crate::values::Extent;

/// A token for the game to check.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Verification {
    /// What to answer it by.
    pub id: u64,
    /// What the client sent.
    pub token: Extent,
    /// Where the client connects from, as IP:PORT.
    pub address: Extent,
}

pub(crate) struct Verifier {
    net: sightline_net::Verifier,
    backlog: Backlog<Verification>,
    unanswered: HashMap<u64, sightline_net::Verification>,
    last_id: u64,
}

impl From<sightline_net::Verifier> for Verifier {
    fn from(net: sightline_net::Verifier) -> Self {
        Self { net, backlog: Backlog::default(), unanswered: HashMap::new(), last_id: 0 }
    }
}

impl Verifier {
    /// What waits for the game, and how to refill it.
    pub(crate) fn backlog(
        &mut self,
    ) -> (&mut Backlog<Verification>, impl FnOnce(&mut Backlog<Verification>)) {
        let Self { net, backlog, unanswered, last_id } = self;
        unanswered.retain(|_, verification| verification.is_awaited());
        let refill = move |backlog: &mut Backlog<Verification>| {
            while let Some(verification) = net.poll() {
                *last_id += 1;
                let token = backlog.append_text(verification.token());
                let address = backlog.append_text(&verification.address().to_string());
                backlog.push(Verification { id: *last_id, token, address });
                unanswered.insert(*last_id, verification);
            }
        };
        (backlog, refill)
    }

    pub(crate) fn take(&mut self, id: u64) -> Result<sightline_net::Verification> {
        let found = self.unanswered.remove(&id).filter(sightline_net::Verification::is_awaited);
        found.ok_or_else(|| Failure::not_found(format!("no client waits for verification {id}")))
    }
}
