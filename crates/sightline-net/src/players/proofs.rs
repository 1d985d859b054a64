//! The hellos that a gateway parks, before they touch any place, until its mesh has ruled on them.

use std::collections::{BTreeMap, VecDeque};

use super::places::Places;
use crate::closed::{CloseReason, Closed};
use crate::identity::Identity;
use crate::mailbox::{JoinRequest, Login};
use crate::proof::{Proof, ProofId, Ruling};
use crate::transport::PeerId;

struct Parked {
    request: JoinRequest,
    proof: Proof,
    is_ruled: bool,
}

/// Each parked hello is a handshake, so the limits on those bound their number and their time.
#[derive(Default)]
pub(crate) struct Proofs {
    parked: BTreeMap<ProofId, Parked>,
    rulings: VecDeque<(ProofId, Ruling)>,
    /// How many of the parked are tokens. Each has room kept for it, since the mesh may have spent it by its ruling.
    tokens: usize,
    next_id: u64,
    first_untaken: u64,
}

impl Proofs {
    /// Those that have been parked since the last call, and whose clients still wait.
    pub(crate) fn take(&mut self) -> Vec<(ProofId, Proof)> {
        let first = ProofId(std::mem::replace(&mut self.first_untaken, self.next_id));
        self.parked.range(first..).map(|(&id, parked)| (id, parked.proof)).collect()
    }

    /// The first ruling stands.
    pub(crate) fn rule(&mut self, id: ProofId, ruling: Ruling) {
        if self.parked.get_mut(&id).is_some_and(|parked| !std::mem::replace(&mut parked.is_ruled, true)) {
            self.rulings.push_back((id, ruling));
        }
    }

    /// Parks a request, or returns it if the listener can decide alone.
    pub(super) fn screen(
        &mut self,
        request: JoinRequest,
        places: &Places,
        max_players: usize,
    ) -> Result<Option<JoinRequest>, Closed> {
        let claim = match &request.login {
            Login::New(identity, token) => token.map(|proof| (identity.player, proof)),
            Login::Resume(ticket) if places.holder(ticket).is_none() => {
                ticket.player().map(|player| (player, Proof::Ticket { player, digest: ticket.digest() }))
            }
            Login::Resume(_) | Login::Moved(..) => None,
        };
        let Some((player, proof)) = claim else { return Ok(Some(request)) };
        places.check_room(player, self.tokens, max_players)?;
        self.tokens += usize::from(matches!(proof, Proof::Token { .. }));
        self.parked.insert(ProofId(self.next_id), Parked { request, proof, is_ruled: false });
        self.next_id += 1;
        Ok(None)
    }

    /// Drops the hello of a connection that has ended.
    pub(super) fn forget(&mut self, peer: PeerId) {
        if let Some((&id, _)) = self.parked.iter().find(|(_, parked)| parked.request.peer == peer) {
            self.unpark(id);
        }
    }

    /// The next hello that has been ruled on, as a request that can go on or as the close that it gets.
    pub(super) fn next_ruled(
        &mut self,
        places: &Places,
        max_players: usize,
    ) -> Option<(PeerId, Result<JoinRequest, Closed>)> {
        let (Parked { mut request, proof, .. }, ruling) = loop {
            let (id, ruling) = self.rulings.pop_front()?;
            if let Some(parked) = self.unpark(id) {
                break (parked, ruling);
            }
        };
        let outcome = match (ruling, proof, &request.login) {
            (Ruling::Refused(reason, message), ..) => Err(Closed::new(reason, message)),
            (Ruling::Unspent, Proof::Token { .. }, _) => Ok(()),
            (Ruling::Holder { name, account }, Proof::Ticket { player, .. }, Login::Resume(ticket)) => {
                request.login = Login::Moved(Identity::fitted(player, &name, account), ticket.clone());
                places.check_room(player, self.tokens, max_players)
            }
            _ => Err(Closed::new(CloseReason::Refused, "the gateway's ruling is for another kind of proof")),
        };
        Some((request.peer, outcome.map(|()| request)))
    }

    fn unpark(&mut self, id: ProofId) -> Option<Parked> {
        let parked = self.parked.remove(&id)?;
        self.tokens -= usize::from(matches!(parked.proof, Proof::Token { .. }));
        Some(parked)
    }
}
