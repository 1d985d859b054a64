//! The other nodes as one node knows them: who they are, which are heard from, and the mail between them.

mod mailbag;
mod settlement;

use std::collections::BTreeMap;
use std::time::Duration;

use self::mailbag::Mailbag;
use self::settlement::Settlement;
use crate::assignment::Assignment;
use crate::control::{REJOIN_TIME, Request};
use crate::error::{Error, Result};
use crate::id::{NodeId, Role};
use crate::message::{Beat, Mail, Message, Roll, Vitals};

/// A worker that has been silent for longer is handed nothing.
const RESPONSIVE_WITHIN: Duration = Duration::from_millis(250);
/// A node without a lease is put out once it has been silent for this long.
const FATAL_SILENCE: Duration = Duration::from_secs(1);
/// One that is still heard is put out after this long, since it would never hear of another's death.
const MAX_LAPSE: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
struct Peer {
    is_linked: bool,
    is_draining: bool,
    said_goodbye: bool,
    /// When this node first had a tick with it as a member.
    known_since: Option<Duration>,
    lapsed_since: Option<Duration>,
    heard_at: Option<Duration>,
    beat: Option<Beat>,
    mail: Mailbag,
}

/// Names mail that was posted, to ask later whether it has arrived.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MailId {
    to: NodeId,
    number: u64,
}

/// A node that is no longer a member, and the mail that it never acknowledged.
pub(crate) struct Departed {
    pub(crate) id: NodeId,
    pub(crate) last_beat: Option<Beat>,
    pub(crate) said_goodbye: bool,
    mail: Mailbag,
}

impl Departed {
    pub(crate) fn unacknowledged(&self) -> impl Iterator<Item = Mail> {
        self.mail.unacknowledged().filter_map(|bytes| match Message::decode(bytes) {
            Ok(Message::Mail(_, mail)) => Some(mail),
            _ => None,
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Peers {
    id: NodeId,
    now: Duration,
    tick: u64,
    is_draining: bool,
    assignment: Assignment,
    /// Those that it has links with: gateways have none with each other.
    peers: BTreeMap<NodeId, Peer>,
    settlement: Settlement,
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

    pub(crate) fn assign(&mut self, assignment: Assignment) -> Result<Vec<Departed>> {
        // Not `is_gone`: a control plane that has started over doesn't know that this node was ever there.
        let role = assignment.role(self.id).ok_or(Error::Fenced(self.id))?;
        let gone = self.peers.extract_if(.., |&id, _| assignment.is_gone(id));
        let gone = gone
            .map(|(id, peer)| Departed {
                id,
                last_beat: peer.beat,
                said_goodbye: peer.said_goodbye,
                mail: peer.mail,
            })
            .collect();
        for (&id, member) in assignment.members.iter().filter(|&(&id, _)| id != self.id) {
            if role == Role::Worker || member.role == Role::Worker {
                self.peers.entry(id).or_default().is_draining |= member.draining;
            }
        }
        self.settlement.note_change(&self.assignment, &assignment);
        self.assignment = assignment;
        Ok(gone)
    }

    /// Begins a tick. Only a worker's number is read.
    pub(crate) fn set_time(&mut self, now: Duration, tick: u64) {
        (self.now, self.tick) = (now, tick);
    }

    /// Asks that those are put out whose leases have run out for good. One may only have lost its way to the control
    /// plane, perhaps along with all others, and then it comes back with what it has.
    pub(crate) fn evictions(&mut self) -> Vec<Request> {
        let (now, has_lapsed) = (self.now, |id| self.assignment.members.get(&id).is_some_and(|it| it.lapsed));
        let evictions = self.peers.iter_mut().filter_map(|(&id, peer)| {
            let known_since = *peer.known_since.get_or_insert(now);
            peer.lapsed_since = has_lapsed(id).then(|| peer.lapsed_since.unwrap_or(now));
            let silent_by = peer.heard_at.map_or(known_since + REJOIN_TIME, |at| at + FATAL_SILENCE);
            (now >= silent_by.min(peer.lapsed_since? + MAX_LAPSE)).then_some(Request::Evict(id))
        });
        evictions.filter(|_| !has_lapsed(self.id)).collect()
    }

    /// Takes in what a worker, which may be this one, has last said of the dead.
    pub(crate) fn note_roll(&mut self, from: NodeId, roll: Roll) {
        self.settlement.note_roll(from, roll, &self.assignment);
    }

    /// Whether all has been restored that ever will be, of every worker that has gone.
    pub(crate) fn is_settled(&self) -> bool {
        self.settlement.is_settled()
    }

    pub(crate) fn is_recovering(&self) -> bool {
        self.settlement.is_recovering()
    }

    /// The members that it has links with.
    pub(crate) fn others(&self) -> Vec<NodeId> {
        self.peers.keys().copied().collect()
    }

    pub(crate) fn other_workers(&self) -> Vec<NodeId> {
        self.assignment.nodes(Role::Worker).filter(|&id| id != self.id).collect()
    }

    pub(crate) fn link_up(&mut self, id: NodeId) -> Result<()> {
        let peer = self.peers.get_mut(&id).ok_or(Error::Stranger(id))?;
        peer.is_linked = true;
        self.outbox.retain(|&(to, _)| to != id);
        self.outbox.extend(peer.mail.unacknowledged().map(|bytes| (id, bytes.to_vec())));
        Ok(())
    }

    pub(crate) fn link_down(&mut self, id: NodeId) {
        self.peers.entry(id).and_modify(|peer| peer.is_linked = false);
        self.outbox.retain(|&(to, _)| to != id);
    }

    pub(crate) fn is_linked(&self, id: NodeId) -> bool {
        self.peers.get(&id).is_some_and(|peer| peer.is_linked)
    }

    /// Whether it is a member that has not said goodbye.
    pub(crate) fn takes_mail(&self, id: NodeId) -> bool {
        self.peers.get(&id).is_some_and(|peer| !peer.said_goodbye)
    }

    pub(crate) fn is_responsive(&self, id: NodeId) -> bool {
        let is_heard = |peer: &Peer| {
            peer.is_linked && peer.heard_at.is_some_and(|at| self.now <= at + RESPONSIVE_WITHIN)
        };
        self.takes_mail(id) && is_heard(&self.peers[&id])
    }

    pub(crate) fn takes_handovers(&self, id: NodeId) -> bool {
        self.is_responsive(id) && !self.peers[&id].is_draining
    }

    /// The last that a node has sent.
    pub(crate) fn beat(&self, id: NodeId) -> Option<Beat> {
        self.peers.get(&id)?.beat
    }

    /// Sends mail, now or when there is a link. Mail to a node that is no member is dropped.
    pub(crate) fn post(&mut self, to: NodeId, mail: Mail) -> MailId {
        self.post_with(to, mail, &[])
    }

    /// The same for a frame and its encoded entries.
    pub(crate) fn post_with(&mut self, to: NodeId, mail: Mail, entries: &[u8]) -> MailId {
        let Some(peer) = self.peers.get_mut(&to) else { return MailId { to, number: 0 } };
        let (number, bytes) = peer.mail.post(self.now, self.tick, mail, entries);
        if peer.is_linked {
            self.outbox.push((to, bytes.to_vec()));
        }
        MailId { to, number }
    }

    /// Whether that mail has arrived, or its receiver has gone.
    pub(crate) fn has_delivered(&self, mail: MailId) -> bool {
        self.peers.get(&mail.to).is_none_or(|peer| peer.mail.has_delivered(mail.number))
    }

    /// How much mail a node has yet to acknowledge.
    pub(crate) fn backlog(&self, to: NodeId) -> usize {
        self.peers.get(&to).map_or(0, |peer| peer.mail.len())
    }

    /// Whether so much waits for a node that it is to be sent nothing more that comes with every tick.
    pub(crate) fn is_overrun(&self, to: NodeId) -> bool {
        self.peers.get(&to).is_some_and(|peer| peer.mail.is_overrun(self.now))
    }

    pub(crate) fn total_backlog(&self) -> usize {
        self.peers.values().map(|peer| peer.mail.len()).sum()
    }

    /// Decodes a message, and returns it unless it is mail that has come before.
    pub(crate) fn receive(&mut self, now: Duration, from: NodeId, bytes: &[u8]) -> Result<Option<Message>> {
        let role = self.assignment.role(from).ok_or(Error::Stranger(from))?;
        let peer = self.peers.get_mut(&from).filter(|peer| peer.is_linked).ok_or(Error::Stranger(from))?;
        let message = Message::decode(bytes).ok().filter(|message| message.may_come_from(role));
        let message = message.ok_or(Error::Malformed(from))?;
        peer.heard_at = Some(now);
        match &message {
            Message::Mail(postmark, _) if !peer.mail.receive(postmark.number) => return Ok(None),
            // These take effect before the next tick, whose beat promises that nothing more is sent there.
            Message::Mail(_, Mail::Goodbye) => peer.said_goodbye = true,
            Message::Mail(_, Mail::Draining) => peer.is_draining = true,
            Message::Mail(..) => {}
            Message::Beat(beat) => {
                peer.mail.acknowledge(beat.received);
                peer.beat = Some(*beat);
            }
        }
        Ok(Some(message))
    }

    /// Ends a tick, and gives each node the [`Beat::tick`] that is for it.
    pub(crate) fn send_beats(&mut self, vitals: Vitals, tick: impl Fn(NodeId) -> u64) {
        for (&id, peer) in self.peers.iter().filter(|(_, peer)| peer.is_linked) {
            let beat = Beat { received: peer.mail.received(), tick: tick(id), vitals };
            self.outbox.push((id, Message::Beat(beat).encode()));
        }
    }

    pub(crate) fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        std::mem::take(&mut self.outbox)
    }
}
