//! One player on a gateway: finding its seat, and carrying its inputs there.

use std::time::Duration;

use sightline::{ClientMessage, Input, PlayerId, ServerTime, ViewerId, ViewerMut};

use super::attachment::Attachment;
use super::search::{Order, Search};
use super::timeline::Timeline;
use crate::NodeId;
use crate::lane::Outgoing;
use crate::message::{Mail, Outlook, RawInput, SeatNews, Uplink, Visit};
use crate::peers::Peers;

#[derive(Debug)]
enum Whereabouts {
    /// Nobody has been asked yet.
    Unknown,
    Sought(Search),
    /// A worker has been asked to make a seat.
    Ordered(NodeId),
    Seated {
        worker: NodeId,
        epoch: u64,
        confirmed: bool,
        /// The worker that it is on its way from, until that has gone.
        sender: Option<NodeId>,
    },
    /// It has died with a worker.
    Lost,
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
    /// Whether this gateway knows of no seat that the player has had.
    is_newcomer: bool,
    /// Seats that workers have reported for the player's earlier visits. All but the one that this visit gets are
    /// to be given up.
    strays: Vec<(NodeId, Visit)>,
    inputs: Outgoing<RawInput>,
    messages: Outgoing<ClientMessage>,
    /// The numbers of the newest input taken from the viewer, and of the newest that the game is done with.
    forwarded: u64,
    applied: u64,
    /// When its last seat was lost. Inputs that were made before its client saw that were for the dead pawn.
    void_until: Option<ServerTime>,
}

impl Session {
    pub(super) fn new(player: PlayerId, number: u64, name: &str, is_newcomer: bool) -> Self {
        Self {
            visit: Visit { player, number, login: None },
            name: name.to_owned(),
            whereabouts: Whereabouts::Unknown,
            outlook: Outlook::default(),
            attachment: None,
            admitted: false,
            is_newcomer,
            strays: Vec::new(),
            inputs: Outgoing::default(),
            messages: Outgoing::default(),
            forwarded: 0,
            applied: 0,
            void_until: None,
        }
    }

    pub(super) fn viewer(&self) -> Option<ViewerId> {
        self.attachment.as_ref().map(|attachment| attachment.viewer)
    }

    /// The worker that has its seat.
    pub(super) fn worker(&self) -> Option<NodeId> {
        if let Whereabouts::Seated { worker, .. } = self.whereabouts { Some(worker) } else { None }
    }

    pub(super) fn has_unread_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    /// Whether it has waited this long without being let in.
    pub(super) fn is_overdue(&self, now: Duration, limit: Duration) -> bool {
        !self.admitted && self.attachment.is_none() && self.visit.login.is_some_and(|at| now >= at + limit)
    }

    /// Moves the search for its seat along, and starts one if its worker has gone.
    pub(super) fn seek(&mut self, now: Duration, tick: u64, peers: &mut Peers, next_visit: &mut u64) {
        self.visit.login.get_or_insert(now);
        let mut renumber = |visit: &mut Visit| visit.number = std::mem::replace(next_visit, *next_visit + 1);
        if let Whereabouts::Ordered(worker) | Whereabouts::Seated { worker, .. } = self.whereabouts
            && peers.assignment.is_gone(worker)
        {
            self.whereabouts = Whereabouts::Lost;
        }
        match self.whereabouts {
            Whereabouts::Lost => {
                // Nobody knows which inputs the game took, and losing some is better than doubling any.
                (self.inputs, self.messages) = Default::default();
                (self.applied, self.is_newcomer) = (self.forwarded, false);
                self.void_until = Some(ServerTime::from_ticks(tick as f64));
                renumber(&mut self.visit);
                self.whereabouts = Whereabouts::Sought(Search::new(now));
            }
            Whereabouts::Unknown => self.whereabouts = Whereabouts::Sought(Search::new(now)),
            Whereabouts::Seated { confirmed: true, .. } => self.give_up_strays(peers),
            Whereabouts::Seated { worker, epoch, sender: Some(sender), .. }
                if peers.assignment.is_gone(sender) =>
            {
                peers.post(worker, Mail::Expect(self.visit, epoch));
                self.whereabouts = Whereabouts::Seated { worker, epoch, confirmed: false, sender: None };
            }
            _ => {}
        }
        if let Whereabouts::Sought(search) = &mut self.whereabouts
            && let Some(Order { worker, is_hasty }) = search.advance(now, self.visit, self.is_newcomer, peers)
        {
            // The silent worker's answer must not be taken for that to the order.
            if is_hasty {
                renumber(&mut self.visit);
            }
            peers.post(worker, Mail::Join { visit: self.visit, name: self.name.clone(), is_hasty });
            self.whereabouts = Whereabouts::Ordered(worker);
        }
    }

    /// A worker doesn't have the seat, though it may know who does.
    pub(super) fn follow_lead(&mut self, from: NodeId, lead: Option<NodeId>, peers: &Peers) {
        match &mut self.whereabouts {
            Whereabouts::Sought(search) => search.follow(from, lead, peers),
            Whereabouts::Ordered(worker) if *worker == from => self.whereabouts = Whereabouts::Unknown,
            _ => {}
        }
    }

    /// The worker that was to get the seat under this epoch never has.
    pub(super) fn lose_seat(&mut self, at: u64) {
        if matches!(self.whereabouts, Whereabouts::Seated { epoch, confirmed: false, .. } if epoch == at) {
            self.whereabouts = Whereabouts::Lost;
        }
    }

    /// A worker has a seat for one of the player's earlier visits, which this one may be about to claim.
    pub(super) fn note_stray(&mut self, worker: NodeId, visit: Visit) {
        self.strays.retain(|&(other, _)| other != worker);
        self.strays.push((worker, visit));
    }

    /// Tells the game that the player is gone. Returns the worker that is told, and the mail's number.
    pub(super) fn end(mut self, peers: &mut Peers) -> Option<(NodeId, u64)> {
        self.give_up_strays(peers);
        let (Whereabouts::Ordered(worker) | Whereabouts::Seated { worker, .. }) = self.whereabouts else {
            return None;
        };
        Some((worker, peers.post(worker, Mail::Leave(self.visit))))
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
            let (confirmed, sender) = (heard.1, Some(from).filter(|&from| from != worker));
            self.whereabouts = Whereabouts::Seated { worker, epoch, confirmed, sender };
        }
        if let Some(outlook) = outlook.filter(|_| Some(heard) >= known) {
            self.outlook = outlook;
        }
    }

    /// What its worker has not been sent of its client's inputs and messages.
    pub(super) fn uplink(&mut self, viewer: &mut ViewerMut<'_>, timeline: &Timeline) -> Option<Uplink> {
        let raw = |input: Input| RawInput {
            number: input.number(),
            render_time: timeline.on_worker(input.render_time()),
            bytes: input.bytes().to_vec(),
        };
        let inputs = self.inputs.send(|| {
            while let Some(input) = viewer.next_input() {
                self.forwarded = input.number();
                self.void_until.take_if(|until| input.render_time() > *until);
                if self.void_until.is_none() {
                    return Some(raw(input));
                }
                self.applied = self.forwarded;
            }
            None
        });
        let messages = self.messages.send(|| viewer.next_message());
        viewer.set_applied_input(self.applied);
        (!inputs.is_empty() || !messages.is_empty()).then_some(Uplink { visit: self.visit, inputs, messages })
    }

    /// A worker ignores this for a seat that has been given to another visit.
    fn give_up_strays(&mut self, peers: &mut Peers) {
        self.strays.drain(..).for_each(|(worker, visit)| _ = peers.post(worker, Mail::Leave(visit)));
    }
}
