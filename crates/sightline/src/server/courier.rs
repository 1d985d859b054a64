//! Turning what was decided for one viewer into payloads, within its byte budget.

use super::delivery::{Acks, Delivery};
use super::events::Hearing;
use super::inbox::Inbox;
use super::outbox::Outbox;
use super::poses::Plan;
use super::rationing::Rationing;
use super::records::enter_record;
use super::state::Lists;
use crate::audience::Credentials;
use crate::far::Markers;
use crate::ids::Row;
use crate::interest::{Entrant, Frame, Held, Interest, Verdict};
use crate::slots::Slot;
use crate::streaming::{ByteBudget, Schedule};
use crate::wire::{PoseChain, Welcome, Writer};
use crate::{Channel, LeaveReason, NetId, StreamingConfig, World};

/// After this long without an ack for a reliable message, enters stop. That bounds the slots that wait
/// to be reused, and what piles up in the transport.
const STALL_SECONDS: u64 = 5;

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) plan: Vec<Plan>,
    pub(super) queue: Vec<(u32, Slot)>,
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
    pub(super) gone_markers: &'a [(NetId, LeaveReason)],
}

#[derive(Debug)]
pub(super) struct Courier {
    pub(super) delivery: Delivery,
    pub(super) max_datagram_size: usize,
    pub(super) datagram_tick: u64,
    /// What the host last asked for. `budget` follows it when a tick begins, so no earlier value has any effect.
    pub(super) bytes_per_second: u32,
    pub(super) budget: Option<Box<(ByteBudget, Rationing)>>,
    welcomed: bool,
    /// `None` until the client sends an input or a message.
    pub(super) inbox: Option<Box<Inbox>>,
    pub(super) told_pawn: Option<Slot>,
    /// Runs through the long poses of all reliable messages.
    pub(super) chain: PoseChain,
    /// By slot.
    pub(super) entered_at: Vec<u64>,
    /// The last tick's events that the viewer missed because their subject's enter was postponed.
    pub(super) held_over: Vec<(Row, u32)>,
}

impl Courier {
    pub(super) fn new(config: &StreamingConfig) -> Self {
        Self {
            delivery: Delivery::default(),
            max_datagram_size: config.max_datagram_size as usize,
            datagram_tick: 0,
            bytes_per_second: config.bytes_per_second,
            budget: None,
            welcomed: false,
            inbox: None,
            told_pawn: None,
            chain: PoseChain::default(),
            entered_at: Vec::new(),
            held_over: Vec::new(),
        }
    }

    /// For how many ticks the client has left a reliable message unacked.
    #[inline]
    pub(super) fn stalled_for(&self, world: &World) -> u64 {
        if self.welcomed { world.tick - self.delivery.caught_up_at } else { 0 }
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
        if self.bytes_per_second == 0 {
            self.budget = None;
        } else {
            let budget = self.budget.get_or_insert_default();
            budget.0.set_per_second(self.bytes_per_second);
            budget.0.refill(frame.now, world.config.tick_rate, interest.held.len(), budget.1.stuck);
        }
        if self.welcomed {
            return self.delivery.update(world.tick, &world.motion.generations, acks, &mut interest.held);
        }
        self.welcomed = true;
        self.datagram_tick = world.tick;
        self.delivery.start(world.tick - 1);
        let start = out.bytes.len();
        welcome.write(&mut out.bytes, world.tick - 1);
        out.seal(interest.identity.viewer, Channel::Reliable, start);
        out.stats.reliable_bytes += self.spend(frame, out.bytes.len() - start);
    }

    #[inline]
    pub(super) fn is_admitting(&self, world: &World) -> bool {
        !self.is_stalled(world) && self.budget.as_ref().is_none_or(|budget| budget.0.can_afford_enters())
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
            self.afford(world, |budget| budget.take_enter(draft.len() - before, before))
        }
    }

    /// Whether an enter or a marker may go, which under a byte budget `take` decides.
    #[inline]
    pub(super) fn afford(&mut self, world: &World, take: impl FnOnce(&mut ByteBudget) -> bool) -> bool {
        !self.is_stalled(world) && self.budget.as_mut().is_none_or(|budget| take(&mut budget.0))
    }

    #[inline]
    pub(super) fn deliver(
        &mut self,
        errand: &Errand<'_>,
        (schedule, markers): (&mut Schedule, &mut Markers),
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let start = out.bytes.len();
        self.write_message(errand, (schedule, markers), scratch, out);
        out.stats.reliable_bytes += self.spend(errand.frame, out.bytes.len() - start);
        out.class_bytes.settle();

        let start = out.bytes.len();
        self.write_datagrams(errand, schedule, scratch, out);
        out.stats.unreliable_bytes += self.spend(errand.frame, out.bytes.len() - start);
        out.class_bytes.settle();
    }

    #[inline]
    fn is_stalled(&self, world: &World) -> bool {
        self.stalled_for(world) > STALL_SECONDS * u64::from(world.config.tick_rate)
    }

    #[inline]
    fn spend(&mut self, frame: &Frame<'_>, bytes: usize) -> u64 {
        if let Some(budget) = &mut self.budget {
            budget.0.spend(frame.now, bytes);
        }
        bytes as u64
    }
}
