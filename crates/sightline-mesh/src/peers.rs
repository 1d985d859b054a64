//! A node's dealings with the others: who they are, which links are up, and the mail between them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sightline::NetId;

use crate::message::{Entry, Heading, Mail, Message, Subscribe, append};
use crate::{Assignment, Error, NodeId, Result, Role};

/// A worker that has been silent for longer is handed nothing.
const RESPONSIVE_WITHIN: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
struct Peer {
    linked: bool,
    draining: bool,
    /// It has bidden farewell.
    leaving: bool,
    heard_at: Option<Duration>,
    acknowledged: u64,
    unacknowledged: VecDeque<Vec<u8>>,
    received: u64,
    owes_ack: bool,
}

/// A message that is for the node itself to act on.
pub(crate) enum Received {
    Nothing,
    Mail(Mail),
    Subscribe(Subscribe),
    Inquire(Vec<NetId>),
    Frame(Heading, Vec<Entry>),
}

#[derive(Debug)]
pub(crate) struct Peers {
    pub(crate) id: NodeId,
    pub(crate) assignment: Assignment,
    peers: BTreeMap<NodeId, Peer>,
    outbox: Vec<(NodeId, Vec<u8>)>,
}

impl Peers {
    pub(crate) fn new(id: NodeId) -> Self {
        Self { id, assignment: Assignment::default(), peers: BTreeMap::new(), outbox: Vec::new() }
    }

    /// Returns those who have gone.
    pub(crate) fn assign(&mut self, assignment: Assignment) -> Result<Vec<NodeId>> {
        // A control plane that has lost its data doesn't even know that this node was there.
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

    pub(crate) fn role(&self, id: NodeId) -> Option<Role> {
        self.assignment.members.get(&id).map(|member| member.role)
    }

    /// The members other than this node.
    pub(crate) fn others(&self) -> impl Iterator<Item = NodeId> {
        self.peers.keys().copied()
    }

    pub(crate) fn link_up(&mut self, id: NodeId) -> Result<()> {
        let peer = self.peers.get_mut(&id).ok_or(Error::Stranger(id))?;
        (peer.linked, peer.owes_ack) = (true, true);
        self.outbox.retain(|&(to, _)| to != id);
        self.outbox.extend(peer.unacknowledged.iter().map(|bytes| (id, bytes.clone())));
        Ok(())
    }

    pub(crate) fn link_down(&mut self, id: NodeId) {
        self.peers.entry(id).and_modify(|peer| (peer.linked, peer.heard_at) = (false, None));
        self.outbox.retain(|&(to, _)| to != id);
    }

    pub(crate) fn is_linked(&self, id: NodeId) -> bool {
        self.peers.get(&id).is_some_and(|peer| peer.linked)
    }

    /// Whether it is a member that has not bidden farewell.
    pub(crate) fn is_staying(&self, id: NodeId) -> bool {
        self.peers.get(&id).is_some_and(|peer| !peer.leaving)
    }

    pub(crate) fn is_responsive(&self, id: NodeId, now: Duration) -> bool {
        let heard_at = self.peers.get(&id).filter(|peer| !peer.leaving).and_then(|peer| peer.heard_at);
        heard_at.is_some_and(|at| now <= at + RESPONSIVE_WITHIN)
    }

    pub(crate) fn takes_parcels(&self, id: NodeId, now: Duration) -> bool {
        self.is_responsive(id, now) && !self.peers[&id].draining
    }

    pub(crate) fn linked_workers(&self) -> Vec<NodeId> {
        self.assignment.nodes(Role::Worker).filter(|&id| self.is_linked(id)).collect()
    }

    /// Sends mail, now or when there is a link, and returns its number. To a stranger it is dropped.
    pub(crate) fn post(&mut self, to: NodeId, mail: Mail) -> u64 {
        let Some(peer) = self.peers.get_mut(&to) else { return 0 };
        let (number, mut bytes) = (peer.acknowledged + peer.unacknowledged.len() as u64 + 1, Vec::new());
        append(&Message::Mail(number, mail), &mut bytes);
        if peer.linked {
            self.outbox.push((to, bytes.clone()));
        }
        peer.unacknowledged.push_back(bytes);
        number
    }

    /// Whether that mail has arrived, or no longer matters.
    pub(crate) fn has_delivered(&self, to: NodeId, number: u64) -> bool {
        self.peers.get(&to).is_none_or(|peer| peer.acknowledged >= number)
    }

    pub(crate) fn backlog(&self, to: NodeId) -> usize {
        self.peers.get(&to).map_or(0, |peer| peer.unacknowledged.len())
    }

    /// How much mail is unacknowledged in all.
    pub(crate) fn total_backlog(&self) -> usize {
        self.peers.values().map(|peer| peer.unacknowledged.len()).sum()
    }

    /// Sends a message if there is a link.
    pub(crate) fn send(&mut self, to: NodeId, message: &Message) {
        let mut bytes = Vec::new();
        append(message, &mut bytes);
        self.send_bytes(to, bytes);
    }

    pub(crate) fn send_bytes(&mut self, to: NodeId, bytes: Vec<u8>) {
        if self.is_linked(to) {
            self.outbox.push((to, bytes));
        }
    }

    pub(crate) fn receive(&mut self, now: Duration, from: NodeId, bytes: &[u8]) -> Result<Received> {
        let role = self.role(from).ok_or(Error::Stranger(from))?;
        let peer = self.peers.get_mut(&from).filter(|peer| peer.linked).ok_or(Error::Stranger(from))?;
        let malformed = |_| Error::Malformed(from);
        let (message, mut rest) = postcard::take_from_bytes::<Message>(bytes).map_err(malformed)?;
        if !message.may_come_from(role) {
            return Err(Error::Malformed(from));
        }
        peer.heard_at = Some(now);
        Ok(match message {
            Message::Mail(number, mail) => {
                let is_next = number == peer.received + 1;
                (peer.received, peer.owes_ack) = (peer.received + u64::from(is_next), true);
                // It counts at once, since the next ack promises that nothing more is sent there.
                peer.leaving |= matches!(mail, Mail::Farewell);
                peer.draining |= matches!(mail, Mail::Draining);
                if is_next { Received::Mail(mail) } else { Received::Nothing }
            }
            Message::Ack(count) => {
                while peer.acknowledged < count && peer.unacknowledged.pop_front().is_some() {
                    peer.acknowledged += 1;
                }
                Received::Nothing
            }
            Message::Subscribe(subscribe) => Received::Subscribe(subscribe),
            Message::Inquire(net_ids) => Received::Inquire(net_ids),
            Message::Frame(heading) => {
                let mut entries = Vec::new();
                while !rest.is_empty() {
                    let (entry, after) = postcard::take_from_bytes(rest).map_err(malformed)?;
                    entries.push(entry);
                    rest = after;
                }
                Received::Frame(heading, entries)
            }
        })
    }

    /// Ends a tick.
    pub(crate) fn acknowledge(&mut self) {
        let is_worker = |id| self.assignment.members.get(&id).is_some_and(|one| one.role == Role::Worker);
        for (&id, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.linked) {
            if std::mem::take(&mut peer.owes_ack) || (is_worker(id) && is_worker(self.id)) {
                let mut bytes = Vec::new();
                append(&Message::Ack(peer.received), &mut bytes);
                self.outbox.push((id, bytes));
            }
        }
    }

    pub(crate) fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        std::mem::take(&mut self.outbox)
    }
}
