//! Claiming a player from every worker before it joins anew, so that nobody gets a second pawn.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::id::{NodeId, Role};
use crate::message::{Login, Mail, SessionId};
use crate::peers::Peers;

/// How long a newcomer waits for a silent worker, before it tries an unverified join.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
struct Claim {
    /// It waits for a link, so that claims don't pile up for a worker that can't be reached.
    is_unsent: bool,
    unanswered: u32,
    /// Whether another worker has said that the player went there.
    is_hinted: bool,
}

impl Claim {
    fn is_open(&self) -> bool {
        self.is_unsent || self.unanswered > 0
    }
}

#[derive(Debug)]
pub(super) struct Search {
    /// When to stop waiting for silent workers. Only a newcomer's search may end without every answer.
    deadline: Option<Duration>,
    claims: BTreeMap<NodeId, Claim>,
    is_stale: bool,
}

/// The player was not found, and is to join on this worker.
pub(super) struct JoinTarget {
    pub(super) worker: NodeId,
    /// Whether some worker has not answered.
    pub(super) is_unverified: bool,
}

impl Search {
    pub(super) fn new(now: Duration, is_newcomer: bool) -> Self {
        Self {
            deadline: is_newcomer.then_some(now + SILENCE_TIMEOUT),
            claims: BTreeMap::new(),
            is_stale: false,
        }
    }

    /// Has every worker asked again, since any may yet restore the player.
    pub(super) fn start_over(&mut self) {
        self.is_stale = true;
    }

    /// Sends the claims that are due.
    pub(super) fn advance(
        &mut self,
        now: Duration,
        id: SessionId,
        login: &Login,
        peers: &mut Peers,
    ) -> Option<JoinTarget> {
        let assignment = peers.assignment();
        // A worker that has left may have handed the player to one that had answered already.
        let gone = self.claims.extract_if(.., |&worker, _| assignment.is_gone(worker)).count();
        if std::mem::take(&mut self.is_stale) || gone > 0 || self.claims.is_empty() {
            assignment.nodes(Role::Worker).for_each(|to| self.claims.entry(to).or_default().is_unsent = true);
        }
        for (&worker, claim) in &mut self.claims {
            if claim.is_unsent && peers.is_linked(worker) {
                peers.post(worker, Mail::Claim(id, login.clone()));
                (claim.is_unsent, claim.unanswered) = (false, claim.unanswered + 1);
            }
        }

        let may_skip = self.deadline.is_some_and(|deadline| now >= deadline);
        if self.claims.values().any(|claim| claim.is_open() && (claim.is_hinted || !may_skip)) {
            return None;
        }
        // Every gateway picks the same worker, so two logins at once make one pawn.
        let is_silent = |worker| self.claims.get(&worker).is_some_and(Claim::is_open);
        let willing: Vec<_> = peers.assignment().willing_workers().filter(|&to| !is_silent(to)).collect();
        let worker = willing[id.player.0.checked_rem(willing.len() as u64)? as usize];
        Some(JoinTarget { worker, is_unverified: self.claims.values().any(Claim::is_open) })
    }

    pub(super) fn handle_not_here(&mut self, from: NodeId, hint: Option<NodeId>, peers: &Peers) {
        self.claims.entry(from).and_modify(|claim| claim.unanswered = claim.unanswered.saturating_sub(1));
        if let Some(hint) = hint.filter(|&hint| !peers.assignment().is_gone(hint)) {
            let claim = self.claims.entry(hint).or_default();
            (claim.is_unsent, claim.is_hinted) = (true, true);
        }
    }
}
