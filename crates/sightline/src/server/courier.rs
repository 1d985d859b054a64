//! Turning what was decided for one viewer into payloads, within its byte budget.

use super::delivery::{Acks, Delivery};
use super::events::Hearing;
use super::heartbeat::Heartbeat;
use super::inbox::Inbox;
use super::outbox::Outbox;
use super::poses::Plan;
use super::rationed_poses::floors;
use super::rationing::Rationing;
use super::records::enter_record;
use super::state::Lists;
use super::state_queue::StateQueue;
use super::told::Told;
use crate::audience::Credentials;
use crate::far::{self, Markers};
use crate::ids::Row;
use crate::interest::{Entrant, Frame, Held, Interest, Selector, Verdict};
use crate::slots::Slot;
use crate::streaming::{ByteBudget, Schedule, Traffic};
use crate::wire::{PoseChain, Welcome, Writer};
use crate::{Channel, World};

/// After this long without an ack for a reliable message, enters stop. That bounds the slots that wait
/// to be reused, and what piles up in the transport.
const STALL_SECONDS: u64 = 5;

/// Room for what follows the enter of the pawn, and can't wait.
const PAWN_RECORDS: usize = 24;

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) plan: Vec<Plan>,
    pub(super) selector: Selector,
    pub(super) lists: Lists,
    pub(super) hearing: Hearing,
    draft: Writer,
}

/// What there is to say to one viewer in one tick.
#[derive(Clone, Copy)]
pub(super) struct Errand<'a> {
    pub(super) frame: &'a Frame<'a>,
    pub(super) interest: &'a Interest,
    pub(super) verdict: &'a Verdict,
    pub(super) far: &'a far::Scratch,
}

#[derive(Debug)]
pub(super) struct Courier {
    pub(super) delivery: Delivery,
    pub(super) max_datagram_size: usize,
    pub(super) heartbeat: Heartbeat,
    pub(super) told: Told,
    /// What the game and the transport last asked for. `budget` follows them when a tick begins, so no earlier value has any effect.
    pub(super) bytes_per_second: u32,
    pub(super) link_bytes_per_second: u32,
    pub(super) budget: Option<Box<(ByteBudget, Rationing)>>,
    /// The tick of its welcome, or 0 until then.
    pub(super) joined_at: u64,
    /// `None` until the client sends an input or a message.
    pub(super) inbox: Option<Box<Inbox>>,
    pub(super) told_pawn: Option<Slot>,
    /// Runs through the long poses of all reliable messages.
    pub(super) chain: PoseChain,
    pub(super) state_queue: StateQueue,
    /// The last tick's events that the viewer missed because their subject's enter was postponed.
    pub(super) held_over: Vec<(Row, u32)>,
}

impl Courier {
    pub(super) fn new(world: &World) -> Self {
        let config = &world.config.streaming;
        Self {
            delivery: Delivery::default(),
            max_datagram_size: config.max_datagram_size as usize,
            heartbeat: Heartbeat::default(),
            told: Told::new(),
            bytes_per_second: config.bytes_per_second,
            link_bytes_per_second: 0,
            budget: None,
            joined_at: 0,
            inbox: None,
            told_pawn: None,
            chain: PoseChain::default(),
            state_queue: StateQueue::default(),
            held_over: Vec::new(),
        }
    }

    /// 0 is unlimited.
    #[inline]
    pub(super) fn budget_per_second(&self) -> u32 {
        [self.bytes_per_second, self.link_bytes_per_second]
            .into_iter()
            .filter(|&limit| limit != 0)
            .min()
            .unwrap_or(0)
    }

    #[inline]
    pub(super) fn prefetch(&self, has_records: bool) {
        self.delivery.prefetch();
        if has_records {
            self.told.prefetch();
        }
        if let Some((budget, rationing)) = self.budget.as_deref() {
            budget.prefetch();
            rationing.prefetch();
        }
    }

    #[inline]
    pub(super) fn expects_enters(&self) -> bool {
        self.budget.as_deref().is_none_or(|(budget, _)| budget.expects_batch())
    }

    /// For how many ticks the client has left a reliable message unacked.
    #[inline]
    pub(super) fn stalled_for(&self, world: &World) -> u64 {
        if self.joined_at != 0 { world.tick - self.delivery.caught_up_at } else { 0 }
    }

    #[inline]
    pub(super) fn begin(
        &mut self,
        frame: &Frame<'_>,
        welcome: &Welcome,
        acks: Acks,
        interest: &mut Interest,
        out: &mut Outbox,
    ) {
        let world = frame.world;
        match self.budget_per_second() {
            0 => self.budget = None,
            per_second => {
                let (is_predicted, tick_rate) = (self.predicted_pawn().is_some(), world.config.tick_rate);
                let (budget, rationing) = &mut **self.budget.get_or_insert_default();
                let has_moved = world.tick - rationing.pawn_sent_at <= tick_rate.into();
                budget.begin(per_second, frame.now, tick_rate, floors(is_predicted && has_moved));
            }
        }
        if self.joined_at != 0 {
            return self.delivery.update(world.tick, &world.motion.generations, acks, &mut interest.held);
        }
        self.joined_at = world.tick;
        self.heartbeat.start(frame);
        self.delivery.start(world.tick - 1);
        let start = out.bytes.len();
        welcome.write(&mut out.bytes, world.tick - 1);
        out.seal(interest.identity.viewer, Channel::Reliable, start);
        self.spend(Traffic::Enters, out.bytes.len() - start);
        out.stats.reliable_bytes += (out.bytes.len() - start) as u64;
    }

    #[inline]
    pub(super) fn is_admitting(&mut self, world: &World, has_backlog: bool) -> bool {
        !self.is_stalled(world)
            && (!has_backlog
                || self.budget.as_mut().is_none_or(|it| it.0.has_turn_for_batch(Traffic::Enters)))
    }

    /// Charges for enters, one after another, for as long as they can be afforded.
    #[inline]
    pub(super) fn toll(
        &mut self,
        world: &World,
        viewer: Credentials,
        scratch: &mut Scratch,
    ) -> impl FnMut(&Entrant, &Held) -> bool {
        let (mut chain, Scratch { draft, lists, .. }) = (self.chain, scratch);
        draft.truncate(0);
        move |entrant, held| {
            let before = draft.len();
            if self.budget.is_some() {
                enter_record(world, (&viewer, held), entrant, 1, lists).write(draft, &mut chain);
            }
            let size = draft.len() - before + if viewer.pawn == Some(entrant.row) { PAWN_RECORDS } else { 0 };
            // A newcomer's first event is lost unless it enters now, so it goes on the events' share.
            let goes_now =
                |budget: &mut ByteBudget| entrant.is_debut && budget.take_now(Traffic::Events, size);
            !self.is_stalled(world)
                && (self.budget.as_mut().is_some_and(|it| goes_now(&mut it.0))
                    || self.take(Traffic::Enters, size))
        }
    }

    #[inline]
    pub(super) fn has_turn(&mut self, class: Traffic) -> bool {
        self.budget.as_mut().is_none_or(|budget| budget.0.has_turn(class))
    }

    /// Pays for something that can wait, unless it has to.
    #[inline]
    pub(super) fn take(&mut self, class: Traffic, size: usize) -> bool {
        self.budget.as_mut().is_none_or(|budget| budget.0.take(class, size))
    }

    /// Pays for something that can't wait.
    #[inline]
    pub(super) fn spend(&mut self, class: Traffic, size: usize) {
        self.budget.iter_mut().for_each(|budget| budget.0.spend(class, size));
    }

    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        errand: &Errand<'_>,
        (schedule, markers): (&mut Schedule, &mut Markers),
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let start = out.bytes.len();
        self.write_message(errand, (schedule, markers), scratch, out);
        out.stats.reliable_bytes += (out.bytes.len() - start) as u64;
        out.class_bytes.settle();

        let start = out.bytes.len();
        self.write_datagrams(errand, (schedule, markers), scratch, out);
        out.stats.unreliable_bytes += (out.bytes.len() - start) as u64;
        out.class_bytes.settle();

        // A replica that takes over from a marker is at first drawn from the marker's poses.
        let has_none = markers.is_empty() || self.is_stalled(errand.frame.world);
        let markers = if has_none { 0 } else { markers.longest_period() + self.told.held_back() };
        out.spacing = out.spacing.max(markers).max(self.told.spacing(errand.frame.world));
    }

    #[inline]
    pub(super) fn is_stalled(&self, world: &World) -> bool {
        self.stalled_for(world) > STALL_SECONDS * u64::from(world.config.tick_rate)
    }
}
