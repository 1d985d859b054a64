//! One simulated node, with its connection to the control plane.

use std::time::Duration;

use super::clients::Clients;
use crate::control::LocalControl;
use crate::game::Game;
use crate::gateway::Gateway;
use crate::node::{Footprint, Node};
use crate::worker::Worker;

/// What a node has cost so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// CPU time of the calling thread in its code and the game's. Nothing else varies between runs of a seed.
    pub busy: Duration,
    /// Bytes sent to other nodes.
    pub sent: u64,
    /// Bytes received from other nodes.
    pub received: u64,
    /// How many records it keeps now, of entities, clients and mail. They go back to 0 in an empty world.
    pub records: usize,
    /// How many subscriptions it keeps now, its own and others'.
    pub subscriptions: usize,
}

#[derive(Debug)]
pub(super) enum Program<G> {
    Worker(Box<Worker<G>>),
    Gateway(Box<Gateway>, Clients),
}

#[derive(Debug)]
pub(super) struct Machine<G> {
    pub(super) program: Program<G>,
    pub(super) control: LocalControl,
    /// The step at which it runs again.
    pub(super) paused_until: u64,
    /// The step at which it reaches the control plane again.
    pub(super) isolated_until: u64,
    pub(super) exits_when_drained: bool,
    pub(super) usage: Usage,
}

impl<G: Game> Machine<G> {
    pub(super) fn usage(&self) -> Usage {
        let Footprint { records, topics } = match &self.program {
            Program::Worker(worker) => worker.footprint(),
            Program::Gateway(gateway, _) => gateway.footprint(),
        };
        Usage { records, subscriptions: topics, ..self.usage }
    }

    pub(super) fn node(&mut self) -> &mut dyn Node {
        match &mut self.program {
            Program::Worker(worker) => &mut **worker,
            Program::Gateway(gateway, _) => &mut **gateway,
        }
    }

    pub(super) fn worker(&self) -> Option<&Worker<G>> {
        if let Program::Worker(worker) = &self.program { Some(worker) } else { None }
    }

    pub(super) fn gateway(&mut self) -> Option<(&mut Gateway, &mut Clients)> {
        let Program::Gateway(gateway, clients) = &mut self.program else { return None };
        Some((gateway, clients))
    }
}
