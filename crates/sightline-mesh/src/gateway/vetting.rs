//! Asking the workers about a client's token or ticket, which only they can know of for the whole mesh.
//!
//! Each worker remembers at which gateway it first heard of a token. Two gateways can't both hear from most workers
//! that they were the first.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline_net::{Account, CloseReason, Proof, ProofId, Ruling};

use crate::id::NodeId;
use crate::message::{Finding, Login, Mail};
use crate::peers::Peers;

const RETRY_PERIOD: Duration = Duration::from_millis(250);
/// How long it waits for silent workers, and for a ticket's player to be on one.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct Case {
    id: ProofId,
    proof: Proof,
    opened_at: Duration,
    ask_at: Duration,
    answered: BTreeSet<NodeId>,
    /// Whether a worker that is older than the token has not heard of it.
    is_vouched: bool,
}

#[derive(Debug, Default)]
pub(super) struct Vetting {
    cases: BTreeMap<u64, Case>,
    next_number: u64,
    /// When it last saw the mesh unsettled by a loss, in which spent tokens may have been forgotten.
    lost_at: Option<Duration>,
    has_undated_loss: bool,
    pub(super) rulings: Vec<(ProofId, Ruling)>,
}

impl Vetting {
    pub(super) fn open(&mut self, now: Duration, id: ProofId, proof: Proof) {
        let case =
            Case { id, proof, opened_at: now, ask_at: now, answered: BTreeSet::new(), is_vouched: false };
        self.cases.insert(self.next_number, case);
        self.next_number += 1;
    }

    pub(super) fn note_loss(&mut self) {
        self.has_undated_loss = true;
    }

    pub(super) fn receive(&mut self, from: NodeId, number: u64, finding: Finding) {
        let Some(case) = self.cases.get_mut(&number) else { return };
        let ruling = match finding {
            Finding::Spent => {
                Ruling::Refused(CloseReason::ReusedToken, "the token has been used before".into())
            }
            Finding::Holder(Login { name, account, .. }) => Ruling::Holder {
                name,
                account: account.and_then(|(subject, claims)| Account::new(&subject, &claims).ok()),
            },
            Finding::Unspent | Finding::Nothing => {
                case.is_vouched |= matches!(finding, Finding::Unspent);
                case.answered.insert(from);
                return;
            }
        };
        self.rulings.push((case.id, ruling));
        self.cases.remove(&number);
    }

    /// Asks, and rules on what the answers decide. A case without them is given up after `limit`.
    pub(super) fn advance(&mut self, now: Duration, limit: Duration, is_settled: bool, peers: &mut Peers) {
        if std::mem::take(&mut self.has_undated_loss) {
            self.lost_at = Some(now);
        }
        let workers = peers.other_workers();
        self.cases.retain(|&number, case| {
            let unanswered = || Ruling::Refused(CloseReason::Full, "the mesh's workers don't answer".into());
            let ruling = case.rule(now, &workers, self.lost_at, is_settled);
            let ruling = ruling.or_else(|| (now >= case.opened_at + limit).then(unanswered));
            if ruling.is_none() && now >= case.ask_at {
                case.ask_at = now + RETRY_PERIOD;
                // A player may have moved, or been restored, since a worker said that it has none such.
                if matches!(case.proof, Proof::Ticket { .. }) {
                    case.answered.retain(|_| now >= case.opened_at + PATIENCE && is_settled);
                }
                for &worker in workers.iter().filter(|worker| !case.answered.contains(worker)) {
                    if peers.is_responsive(worker) {
                        peers.post(worker, Mail::Vet(number, case.proof));
                    }
                }
            }
            ruling.map(|ruling| self.rulings.push((case.id, ruling))).is_none()
        });
    }
}

impl Case {
    fn rule(
        &mut self,
        now: Duration,
        workers: &[NodeId],
        lost_at: Option<Duration>,
        is_settled: bool,
    ) -> Option<Ruling> {
        if !is_settled && matches!(self.proof, Proof::Ticket { .. }) {
            self.answered.clear();
        }
        let (count, has_waited) = (
            workers.iter().filter(|it| self.answered.contains(it)).count(),
            now >= self.opened_at + PATIENCE,
        );
        // Of two halves, the one with the oldest worker counts.
        let has_most = 2 * count + usize::from(self.answered.contains(workers.first()?)) > workers.len();
        let has_all = count == workers.len();
        match self.proof {
            Proof::Token { .. } if self.is_vouched && (has_all || (has_waited && has_most)) => {
                Some(Ruling::Unspent)
            }
            Proof::Token { starts, .. } if has_all && lost_at < Some(starts) => Some(Ruling::Unspent),
            Proof::Token { .. } if has_all => {
                let message = "the token was issued before the workers started, so it may have been used";
                Some(Ruling::Refused(CloseReason::ExpiredToken, message.into()))
            }
            Proof::Ticket { .. }
                if has_all && has_waited && lost_at.is_none_or(|at| now >= at + PATIENCE) =>
            {
                Some(Ruling::Refused(
                    CloseReason::ExpiredTicket,
                    "the place is no longer kept; join anew".into(),
                ))
            }
            _ => None,
        }
    }
}
