//! Turning what was decided for one viewer into payloads, within its byte budget.

use super::delivery::{Acks, Delivery};
use super::outbox::Outbox;
use super::poses::{Plan, Rationing};
use super::records::enter_record;
use crate::interest::{Entrant, Frame, Interest, Verdict};
use crate::slots::{MAX_SLOTS, Slot};
use crate::streaming::{ByteBudget, Schedule};
use crate::wire::{PoseChain, Welcome, Writer};
use crate::{Channel, StreamingConfig, World};

/// After this long without an ack for a reliable message, enters stop. That bounds the slots that wait
/// to be reused, and what piles up in the transport.
const STALL_SECONDS: u64 = 5;
/// The most that a reliable message adds around its records.
const MESSAGE_FRAME: usize = 4;

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) plan: Vec<Plan>,
    pub(super) queue: Vec<(u32, Slot)>,
    draft: Writer,
}

/// What there is to say to one viewer in one tick.
#[derive(Clone, Copy)]
pub(super) struct Errand<'a> {
    pub(super) frame: &'a Frame<'a>,
    pub(super) interest: &'a Interest,
    pub(super) verdict: &'a Verdict,
}

#[derive(Debug)]
pub(super) struct Courier {
    pub(super) delivery: Delivery,
    pub(super) max_datagram_size: usize,
    pub(super) datagram_tick: u64,
    pub(super) budget: Option<Box<(ByteBudget, Rationing)>>,
    welcomed: bool,
    pub(super) told_pawn: Option<Slot>,
    /// Runs through the long poses of all reliable messages.
    pub(super) chain: PoseChain,
    /// By slot.
    pub(super) entered_at: Vec<u64>,
}

impl Courier {
    pub(super) fn new(config: &StreamingConfig) -> Self {
        let mut courier = Self {
            delivery: Delivery::default(),
            max_datagram_size: config.max_datagram_size as usize,
            datagram_tick: 0,
            budget: None,
            welcomed: false,
            told_pawn: None,
            chain: PoseChain::default(),
            entered_at: Vec::new(),
        };
        courier.set_byte_budget(config.bytes_per_second);
        courier
    }

    pub(super) fn set_byte_budget(&mut self, per_second: u32) {
        match &mut self.budget {
            _ if per_second == 0 => self.budget = None,
            Some(budget) => budget.0.set_per_second(per_second),
            None => self.budget = Some(Box::new((ByteBudget::new(per_second), Rationing::default()))),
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
        if let Some(budget) = &mut self.budget {
            budget.0.refill(frame.now, world.config.tick_rate, interest.held.len());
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
    pub(super) fn toll(&mut self, world: &World, scratch: &mut Scratch) -> impl FnMut(&Entrant) -> bool {
        let (stalled, mut chain, draft) = (self.is_stalled(world), self.chain, &mut scratch.draft);
        draft.truncate(0);
        move |entrant| {
            let Some(budget) = self.budget.as_mut().filter(|_| !stalled) else { return !stalled };
            let before = draft.len();
            let widest = Entrant { slot: Slot(MAX_SLOTS as u16 - 1), ..*entrant };
            enter_record(world, &widest, 1).write(draft, &mut chain);
            budget.0.take_enter(draft.len() - before, before + MESSAGE_FRAME)
        }
    }

    #[inline]
    pub(super) fn deliver(
        &mut self,
        errand: &Errand<'_>,
        schedule: &mut Schedule,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let start = out.bytes.len();
        self.write_message(errand, schedule, out);
        out.stats.reliable_bytes += self.spend(errand.frame, out.bytes.len() - start);

        let start = out.bytes.len();
        self.write_datagrams(errand, schedule, scratch, out);
        out.stats.unreliable_bytes += self.spend(errand.frame, out.bytes.len() - start);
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
