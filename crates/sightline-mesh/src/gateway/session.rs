//! One player on a gateway: finding its seat, and carrying its inputs there.

use std::collections::BTreeMap;

use sightline::{ClientMessage, Input, PlayerId, ViewerId, ViewerMut};

use super::attachment::Attachment;
use crate::NodeId;
use crate::lane::Outgoing;
use crate::message::{Mail, Outlook, RawInput, SeatNews, Uplink, Visit};
use crate::peers::Peers;

#[derive(Debug)]
enum Whereabouts {
    /// Nobody has been asked yet.
    Unknown,
    /// How many answers each worker owes. When none does, the player has no seat.
    Sought(BTreeMap<NodeId, u32>),
    /// A worker has been asked to make a seat.
    Ordered(NodeId),
    Seated {
        worker: NodeId,
        epoch: u64,
        confirmed: bool,
    },
}

#[derive(Debug)]
pub(super) struct Session {
    pub(super) visit: Visit,
    name: String,
    whereabouts: Whereabouts,
    pub(super) outlook: Outlook,
    pub(super) attachment: Option<Attachment>,
    /// Whether the host knows that the game has let the player in.
    pub(super) admitted: bool,
    inputs: Outgoing<RawInput>,
    messages: Outgoing<ClientMessage>,
    /// The numbers of the newest input taken from the viewer, and of the newest that the game is done with.
    forwarded: u64,
    applied: u64,
}

impl Session {
    pub(super) fn new(player: PlayerId, number: u64, name: &str) -> Self {
        Self {
            visit: Visit { player, number },
            name: name.to_owned(),
            whereabouts: Whereabouts::Unknown,
            outlook: Outlook::default(),
            attachment: None,
            admitted: false,
            inputs: Outgoing::default(),
            messages: Outgoing::default(),
            forwarded: 0,
            applied: 0,
        }
    }

    pub(super) fn viewer(&self) -> Option<ViewerId> {
        self.attachment.as_ref().map(|attachment| attachment.viewer)
    }

    /// The worker that has its seat.
    pub(super) fn worker(&self) -> Option<NodeId> {
        if let Whereabouts::Seated { worker, .. } = self.whereabouts { Some(worker) } else { None }
    }

    /// Moves the search for its seat along, and starts one if its worker has gone.
    pub(super) fn seek(&mut self, peers: &mut Peers, next_visit: &mut u64) {
        let assignment = &peers.assignment;
        match &mut self.whereabouts {
            Whereabouts::Ordered(worker) | Whereabouts::Seated { worker, .. }
                if assignment.is_gone(*worker) =>
            {
                // Nobody knows which inputs the game took, and losing some is better than doubling any.
                (self.inputs, self.messages) = Default::default();
                self.applied = self.forwarded;
                self.visit.number = std::mem::replace(next_visit, *next_visit + 1);
                self.ask_all(peers);
            }
            Whereabouts::Unknown => self.ask_all(peers),
            Whereabouts::Sought(owed) => {
                owed.retain(|&worker, answers| *answers > 0 && !assignment.is_gone(worker));
                // Every gateway picks the same worker, so two logins at once make one seat.
                let willing: Vec<_> = assignment.willing_workers().collect();
                if owed.is_empty() && !willing.is_empty() {
                    let worker = willing[(self.visit.player.0 % willing.len() as u64) as usize];
                    peers.post(worker, Mail::Join(self.visit, self.name.clone()));
                    self.whereabouts = Whereabouts::Ordered(worker);
                }
            }
            Whereabouts::Ordered(_) | Whereabouts::Seated { .. } => {}
        }
    }

    /// A worker doesn't have the seat, though it may know who does.
    pub(super) fn follow_lead(&mut self, from: NodeId, lead: Option<NodeId>, peers: &mut Peers) {
        let is_stranger = |lead| peers.role(lead).is_none() && !peers.assignment.is_gone(lead);
        match &mut self.whereabouts {
            Whereabouts::Sought(owed) => {
                owed.entry(from).and_modify(|answers| *answers = answers.saturating_sub(1));
                // A worker that is new to this gateway can't be written to, so the same one is asked again.
                if let Some(next) = lead.map(|lead| if is_stranger(lead) { from } else { lead }) {
                    *owed.entry(next).or_default() += 1;
                    peers.post(next, Mail::Claim(self.visit));
                }
            }
            Whereabouts::Ordered(worker) if *worker == from => self.whereabouts = Whereabouts::Unknown,
            _ => {}
        }
    }

    pub(super) fn hear(&mut self, from: NodeId, news: SeatNews) {
        let (worker, epoch, outlook) = match news {
            SeatNews::Here { epoch, outlook } => (from, epoch, Some(*outlook)),
            SeatNews::Moving { epoch, to } => (to, epoch, None),
            SeatNews::Receipt { inputs, messages, applied } => {
                self.inputs.confirm(inputs);
                self.messages.confirm(messages);
                self.applied = self.applied.max(applied);
                return;
            }
        };
        let heard = (epoch, outlook.is_some());
        let known = match self.whereabouts {
            Whereabouts::Seated { epoch, confirmed, .. } => Some((epoch, confirmed)),
            _ => None,
        };
        if Some(heard) > known {
            // What is sent ahead of a parcel may overtake it, so it is sent again when the seat is there.
            self.inputs.rewind();
            self.messages.rewind();
            self.whereabouts = Whereabouts::Seated { worker, epoch, confirmed: heard.1 };
        }
        if let Some(outlook) = outlook.filter(|_| Some(heard) >= known) {
            self.outlook = outlook;
        }
    }

    /// What its worker has not been sent of its client's inputs and messages.
    pub(super) fn uplink(&mut self, viewer: &mut ViewerMut<'_>) -> Option<Uplink> {
        let raw = |input: Input| RawInput {
            number: input.number(),
            render_time: input.render_time(),
            bytes: input.bytes().to_vec(),
        };
        let inputs =
            self.inputs.send(|| viewer.next_input().map(raw).inspect(|input| self.forwarded = input.number));
        let messages = self.messages.send(|| viewer.next_message());
        viewer.set_applied_input(self.applied);
        (!inputs.is_empty() || !messages.is_empty()).then_some(Uplink { visit: self.visit, inputs, messages })
    }

    fn ask_all(&mut self, peers: &mut Peers) {
        let owed: BTreeMap<_, _> =
            peers.assignment.nodes(crate::Role::Worker).map(|worker| (worker, 1)).collect();
        if !owed.is_empty() {
            owed.keys().for_each(|&worker| _ = peers.post(worker, Mail::Claim(self.visit)));
            self.whereabouts = Whereabouts::Sought(owed);
        } else {
            self.whereabouts = Whereabouts::Unknown;
        }
    }
}
