//! Asking every worker for a player's seat, so that nobody gets a second pawn.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::message::{Mail, Visit};
use crate::peers::Peers;
use crate::{NodeId, Role};

/// How long a silent worker is waited for before the others are asked whether they can do without its word.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
struct Query {
    /// A claim waits for a link, so that none pile up for a worker that can't be reached.
    unsent: bool,
    unanswered: u32,
    /// Whether another worker has said that the seat went there.
    is_lead: bool,
}

impl Query {
    fn is_open(&self) -> bool {
        self.unsent || self.unanswered > 0
    }
}

#[derive(Debug)]
pub(super) struct Search {
    began_at: Duration,
    queries: BTreeMap<NodeId, Query>,
}

/// No seat was found, and this worker is to make one.
pub(super) struct Order {
    pub(super) worker: NodeId,
    /// Whether some worker has not answered.
    pub(super) is_hasty: bool,
}

impl Search {
    pub(super) fn new(now: Duration) -> Self {
        Self { began_at: now, queries: BTreeMap::new() }
    }

    /// Sends the claims that are due. It gives a hasty order only if `may_hurry`.
    pub(super) fn advance(
        &mut self,
        now: Duration,
        visit: Visit,
        may_hurry: bool,
        peers: &mut Peers,
    ) -> Option<Order> {
        let assignment = &peers.assignment;
        // A worker that has left may have given the seat to one that had answered already.
        let gone = self.queries.extract_if(.., |&worker, _| assignment.is_gone(worker)).count();
        if gone > 0 || self.queries.is_empty() {
            assignment.nodes(Role::Worker).for_each(|one| self.queries.entry(one).or_default().unsent = true);
        }
        for (&worker, query) in &mut self.queries {
            if query.unsent && peers.is_linked(worker) {
                peers.post(worker, Mail::Claim(visit));
                (query.unsent, query.unanswered) = (false, query.unanswered + 1);
            }
        }

        let open = || self.queries.values().filter(|query| query.is_open());
        let is_hasty = open().next().is_some();
        if is_hasty && (!may_hurry || now < self.began_at + PATIENCE || open().any(|query| query.is_lead)) {
            return None;
        }
        // Every gateway picks the same worker, so two logins at once make one seat.
        let is_silent = |worker| self.queries.get(&worker).is_some_and(Query::is_open);
        let willing: Vec<_> = peers.assignment.willing_workers().filter(|&one| !is_silent(one)).collect();
        let place = visit.player.0.checked_rem(willing.len() as u64)?;
        Some(Order { worker: willing[place as usize], is_hasty })
    }

    /// A worker doesn't have the seat, though it may know who does.
    pub(super) fn follow(&mut self, from: NodeId, lead: Option<NodeId>, peers: &Peers) {
        self.queries.entry(from).and_modify(|query| query.unanswered = query.unanswered.saturating_sub(1));
        if let Some(lead) = lead.filter(|&lead| !peers.assignment.is_gone(lead)) {
            let query = self.queries.entry(lead).or_default();
            (query.unsent, query.is_lead) = (true, true);
        }
    }
}
