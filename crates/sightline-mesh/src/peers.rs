//! The other nodes as one node knows them: who they are, which links are up, and the mail between them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::assignment::Assignment;
use crate::error::{Error, Result};
use crate::id::{NodeId, Role};
use crate::message::{Mail, Message};

/// A worker that has been silent for longer is handed nothing.
const RESPONSIVE_WITHIN: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
struct Peer {
    is_linked: bool,
    is_draining: bool,
    said_goodbye: bool,
    heard_at: Option<Duration>,
    acknowledged: u64,
    unacknowledged: VecDeque<Vec<u8>>,
    received: u64,
    owes_ack: bool,
}

/// Names mail that was posted, to ask later whether it has arrived.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MailId {
    to: NodeId,
    number: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Peers {
    id: NodeId,
    is_draining: bool,
    assignment: Assignment,
    peers: BTreeMap<NodeId, Peer>,
    outbox: Vec<(NodeId, Vec<u8>)>,
}

impl Peers {
    pub(crate) fn new(id: NodeId) -> Self {
        Self { id, ..Self::default() }
    }

    /// This node's own.
    pub(crate) fn id(&self) -> NodeId {
        self.id
    }

    pub(crate) fn assignment(&self) -> &Assignment {
        &self.assignment
    }

    /// Whether this node has begun to drain.
    pub(crate) fn is_draining(&self) -> bool {
        self.is_draining
    }

    pub(crate) fn begin_drain(&mut self) {
        // A worker that is slow to hear it from the control plane would hand everything straight back.
        if !std::mem::replace(&mut self.is_draining, true) {
            self.other_workers().into_iter().for_each(|worker| _ = self.post(worker, Mail::Draining));
        }
    }

    /// Returns the nodes that have gone.
    pub(crate) fn assign(&mut self, assignment: Assignment) -> Result<Vec<NodeId>> {
        // Not `is_gone`: a control plane that has lost its data doesn't know that this node was ever there.
        if !assignment.members.contains_key(&self.id) {
            return Err(Error::Fenced(self.id));
        }
        let gone = self.peers.extract_if(.., |&id, _| assignment.is_gone(id)).map(|(id, _)| id).collect();
        for &id in assignment.members.keys().filter(|&&id| id != self.id) {
            self.peers.entry(id).or_default();
        }
        self.assignment = assignment;
        Ok(gone)
    }

    /// The members other than this node.
    pub(crate) fn others(&self) -> Vec<NodeId> {
        self.peers.keys().copied().collect()
    }

    pub(crate) fn other_workers(&self) -> Vec<NodeId> {
        self.assignment.nodes(Role::Worker).filter(|&id| id != self.id).collect()
    }

    pub(crate) fn link_up(&mut self, id: NodeId) -> Result<()> {
        let peer = self.peers.get_mut(&id).ok_or(Error::Stranger(id))?;
        (peer.is_linked, peer.owes_ack) = (true, true);
        self.outbox.retain(|&(to, _)| to != id);
        self.outbox.extend(peer.unacknowledged.iter().map(|bytes| (id, bytes.clone())));
        Ok(())
    }

    pub(crate) fn link_down(&mut self, id: NodeId) {
        self.peers.entry(id).and_modify(|peer| (peer.is_linked, peer.heard_at) = (false, None));
        self.outbox.retain(|&(to, _)| to != id);
    }

    pub(crate) fn is_linked(&self, id: NodeId) -> bool {
        self.peers.get(&id).is_some_and(|peer| peer.is_linked)
    }

    /// Whether it is a member that has not said goodbye.
    pub(crate) fn takes_mail(&self, id: NodeId) -> bool {
        self.peers.get(&id).is_some_and(|peer| !peer.said_goodbye)
    }

    pub(crate) fn is_responsive(&self, id: NodeId, now: Duration) -> bool {
        self.takes_mail(id) && self.peers[&id].heard_at.is_some_and(|at| now <= at + RESPONSIVE_WITHIN)
    }

    pub(crate) fn takes_handovers(&self, id: NodeId, now: Duration) -> bool {
        self.is_responsive(id, now) && !self.peers[&id].is_draining
    }

    /// Sends mail, now or when there is a link. Mail to a node that is no member is dropped.
    pub(crate) fn post(&mut self, to: NodeId, mail: Mail) -> MailId {
        let Some(peer) = self.peers.get_mut(&to) else { return MailId { to, number: 0 } };
        let number = peer.acknowledged + peer.unacknowledged.len() as u64 + 1;
        let bytes = Message::Mail(number, mail).encode();
        peer.unacknowledged.push_back(bytes.clone());
        self.send(to, bytes);
        MailId { to, number }
    }

    /// Whether that mail has arrived, or its receiver has gone.
    pub(crate) fn has_delivered(&self, mail: MailId) -> bool {
        self.peers.get(&mail.to).is_none_or(|peer| peer.acknowledged >= mail.number)
    }

    /// How much mail a node has yet to acknowledge.
    pub(crate) fn backlog(&self, to: NodeId) -> usize {
        self.peers.get(&to).map_or(0, |peer| peer.unacknowledged.len())
    }

    pub(crate) fn total_backlog(&self) -> usize {
        self.peers.values().map(|peer| peer.unacknowledged.len()).sum()
    }

    /// Sends an encoded message if there is a link, and drops it otherwise.
    pub(crate) fn send(&mut self, to: NodeId, message: Vec<u8>) {
        if self.is_linked(to) {
            self.outbox.push((to, message));
        }
    }

    /// Decodes a message, and returns it unless it is an ack or mail that has come before.
    pub(crate) fn receive(&mut self, now: Duration, from: NodeId, bytes: &[u8]) -> Result<Option<Message>> {
        let role = self.assignment.role(from).ok_or(Error::Stranger(from))?;
        let peer = self.peers.get_mut(&from).filter(|peer| peer.is_linked).ok_or(Error::Stranger(from))?;
        let message = Message::decode(bytes).ok().filter(|message| message.may_come_from(role));
        let message = message.ok_or(Error::Malformed(from))?;
        peer.heard_at = Some(now);
        match message {
            Message::Mail(number, ref mail) => {
                let is_next = number == peer.received + 1;
                (peer.received, peer.owes_ack) = (peer.received + u64::from(is_next), true);
                // These take effect before the next tick, whose ack promises that nothing more is sent there.
                peer.said_goodbye |= matches!(mail, Mail::Goodbye);
                peer.is_draining |= matches!(mail, Mail::Draining);
                Ok(is_next.then_some(message))
            }
            Message::Ack(count) => {
                while peer.acknowledged < count && peer.unacknowledged.pop_front().is_some() {
                    peer.acknowledged += 1;
                }
                Ok(None)
            }
            _ => Ok(Some(message)),
        }
    }

    /// Ends a tick. Workers ack each other on every one, as a heartbeat.
    pub(crate) fn acknowledge(&mut self) {
        let is_worker = |id| self.assignment.role(id) == Some(Role::Worker);
        for (&id, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.is_linked) {
            if std::mem::take(&mut peer.owes_ack) || (is_worker(id) && is_worker(self.id)) {
                self.outbox.push((id, Message::Ack(peer.received).encode()));
            }
        }
    }

    pub(crate) fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        std::mem::take(&mut self.outbox)
    }
}
