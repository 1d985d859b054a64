//! Writing one viewer's datagrams: the poses that are due, each in the shortest form that is safe.

use super::acks::AckTracker;
use super::block_acks::{Carried, Plan};
use super::budget::Limited;
use super::crowd::PageWriter;
use super::heartbeat::Heartbeat;
use super::input_acks::InputAcks;
use super::lists::Lists;
use super::packer::Packer;
use super::pose_chooser::{Choice, DATAGRAM_OVERHEAD, PAWN_DATAGRAMS, PoseChooser};
use super::room::Room;
use super::traffic::Traffic;
use super::{ClientModel, Outbox, Outgoing, Scratch};
use crate::crowd::Feed;
use crate::far::Markers;

use crate::publish::Frame;
use crate::slots::{Slot, slots};
use crate::streaming::Schedule;
use crate::wire::datagram::{Header, Item};
use crate::wire::prediction::EncodedState;

/// What a tick's datagrams say beside their contents.
#[derive(Clone, Copy, Debug)]
struct Framing {
    next_in: u8,
    holdback: u8,
    /// Whether one goes even if it is empty.
    is_due: bool,
    /// Whether a predicted pawn's pose is unrounded.
    is_exact: bool,
}

impl Framing {
    fn header(self, frame: &Frame<'_>) -> Header {
        Header {
            flags: 0,
            sequence: 0,
            tick: frame.tick.0 as u32,
            next_in: self.next_in,
            holdback: self.holdback,
        }
    }
}

pub(super) struct DatagramWriter<'a> {
    pub(super) outgoing: &'a Outgoing<'a>,
    pub(super) acks: &'a mut AckTracker,
    pub(super) client: &'a mut ClientModel,
    pub(super) inputs: &'a mut InputAcks,
    pub(super) heartbeat: &'a mut Heartbeat,
    pub(super) scratch: &'a mut Scratch,
    pub(super) out: &'a mut Outbox,
}

impl DatagramWriter<'_> {
    /// The viewer's payloads of this tick begin at `first`.
    #[inline(always)]
    pub(super) fn write(
        mut self,
        schedule: &Schedule,
        markers: &Markers,
        crowd: Option<&mut Feed>,
        first: usize,
        mut limit: Option<&mut Limited>,
    ) {
        let (frame, start, sequence) = (self.outgoing.frame, self.out.bytes.len(), self.acks.next_sequence());
        let (is_busy, has_markers) = (
            frame.kernels.run(
                #[inline(always)]
                || self.plan(schedule),
            ),
            !markers.is_empty(),
        );
        let mut framing = Framing { next_in: 1, holdback: 0, is_due: true, is_exact: true };
        if !is_busy || limit.is_some() {
            let wants_ack =
                self.inputs.receipt().is_some() || crowd.as_ref().is_some_and(|it| it.is_waiting());
            framing.is_due = self.heartbeat.is_due(frame, self.acks, has_markers, wants_ack);
            framing.next_in = if is_busy { 1 } else { self.next_turn(schedule, markers) };
        }
        let owes_promise = has_markers && !self.heartbeat.has_promised();
        if let Some(limit) = &mut limit {
            framing = self.ration(limit, schedule, framing, owes_promise);
        } else {
            framing.is_due |= self.client.held_back() != 0 || owes_promise;
            self.pack(framing);
        }
        if self.out.bytes.len() > start {
            self.inputs.note_receipt_sent();
        }
        if let Some(crowd) = crowd.filter(|crowd| crowd.is_ready()) {
            let room = Room::new(
                self.outgoing.max_datagram_size,
                first,
                self.out,
                limit.map(|limit| &mut limit.bytes),
            );
            PageWriter::new(self.outgoing, self.acks, framing.header(frame), room, self.out).write(crowd);
        }
        frame.kernels.run(
            #[inline(always)]
            || self.note_plans(),
        );
        if self.out.bytes.len() > start {
            self.heartbeat.note(frame, self.acks, sequence, framing.next_in);
            if u64::from(framing.holdback) != self.client.held_back() {
                self.client.hold_back(frame, framing.holdback);
            }
        }
    }

    /// Works out which slots want sending. Says whether any of them is sent on every tick.
    #[inline(always)]
    fn plan(&mut self, schedule: &Schedule) -> bool {
        let (Outgoing { frame, viewer, held, diff, .. }, plans) = (self.outgoing, &mut self.scratch.plan);
        // A predicted pawn's pose says which input it includes, so it is sent for each, and in the long form.
        let predicted = self.client.pawn().filter(|_| self.inputs.in_datagrams().is_some());
        if let Some(pawn) = predicted.filter(|_| self.inputs.take_progress()) {
            self.acks.owe(Carried::Poses, pawn);
        }

        let (phase, mut busy, allows_lines) = (viewer.phase(), 0, self.acks.allows_lines());
        frame.summaries().use_strides(schedule.strides());
        plans.clear();
        let blocks = self.acks.blocks_mut().iter_mut().zip(held.blocks()).zip(diff.summaries());
        for (index, ((acks, block), summary)) in blocks.enumerate() {
            let carriers = self.client.carriers().block(index);
            let turned = slots(index, carriers).filter(|&slot| frame.turned_at(held.row(slot)) == frame.tick);
            // This tick's entrants were vacant when the summaries were read, and their enters have their poses.
            let changed = turned.fold(summary.moved(), |changed, slot| changed | slot.bit());
            let staying = block.occupied & !diff.leaving.block(index);
            let by_stride = if allows_lines { schedule.by_interval(index) } else { &[0; _] };
            let mut plan = acks.plan(summary, [changed, staying, schedule.due(index, phase)], by_stride);
            plan.lengthen(carriers);
            busy |= plan.wanted & !schedule.limited(index);
            plans.push(plan);
        }
        if let Some((pawn, plan)) = predicted.and_then(|pawn| Some((pawn, plans.get_mut(pawn.block())?))) {
            plan.lengthen(pawn.bit());
        }
        busy != 0
    }

    #[inline(always)]
    fn note_plans(&mut self) {
        for (block, plan) in self.acks.blocks_mut().iter_mut().zip(&self.scratch.plan) {
            block.note_plan(plan);
            self.out.stats.updates += u64::from(plan.chosen.count_ones());
            self.out.journal.note_poses(plan.chosen);
        }
    }

    /// In how many ticks something that is on the move next has its turn, or 0 if nothing moves.
    fn next_turn(&self, schedule: &Schedule, markers: &Markers) -> u8 {
        let (tick, phase) = (self.outgoing.frame.tick, self.outgoing.viewer.phase());
        let mut soonest = markers.next_due().map(|due| due.max(tick + 1) - tick);
        for ticks in self.acks.owed().map(|slot| schedule.ticks_to_next_turn(slot, phase)) {
            soonest = Some(soonest.map_or(ticks, |soonest| soonest.min(ticks)));
            if ticks == 1 {
                break;
            }
        }
        soonest.map_or(0, |ticks| ticks.min(u8::MAX.into()) as u8)
    }

    /// Packs what the byte budget allows, and returns the framing that it used in place of the `usual`.
    fn ration(
        &mut self,
        limit: &mut Limited,
        schedule: &Schedule,
        usual: Framing,
        owes_promise: bool,
    ) -> Framing {
        let (outgoing, Frame { tick, world, .. }) = (self.outgoing, *self.outgoing.frame);
        if outgoing.diff.had_pass && limit.rationing.rank(outgoing, &mut self.scratch.selector) {
            let Scratch { lists, plan, .. } = self.scratch;
            let chooser = PoseChooser { outgoing, acks: self.acks, client: self.client, lists };
            limit.recovery.review(|strides| chooser.cost_of_lines(plan, schedule, strides));
        }
        let allowance = limit.allowance_for_poses();
        let (start, sequence, budget) = (self.out.bytes.len(), self.acks.next_sequence(), &limit.bytes);
        let is_exact =
            budget.affords_floor(PAWN_DATAGRAMS[0]) || budget.allowance(Traffic::Poses) >= PAWN_DATAGRAMS[0];
        let (events, can_promise, mut overhead) =
            (self.scratch.events.paid(), budget.floor() > 0, DATAGRAM_OVERHEAD);
        // Sizes are estimates, so in the rare case that the window overflows, it tries again with more to spare.
        let (cursor, framing) = loop {
            let Scratch { lists, plan, .. } = self.scratch;
            let chooser = PoseChooser { outgoing, acks: self.acks, client: self.client, lists };
            let Choice { cursor, overdraws } = chooser.choose(limit, overhead, plan);
            let holdback = limit.rationing.holdback(cursor, tick, world.config.tick_rate);
            let next_in = if cursor.is_some() { 1 } else { usual.next_in };
            let has_news = u64::from(holdback) != self.client.held_back() || owes_promise;
            let is_due =
                (usual.is_due || (can_promise && has_news)) && overhead <= budget.room_for_datagrams() + 2;
            let framing =
                Framing { next_in: if can_promise { next_in } else { 0 }, holdback, is_due, is_exact };
            self.pack(framing);
            let excess = (self.out.bytes.len() - start).saturating_sub(budget.room_for_datagrams() + events);
            if excess == 0 || overdraws || (!is_due && self.scratch.plan.iter().all(|plan| plan.chosen == 0))
            {
                break (cursor, framing);
            }
            self.out.take_back(start);
            self.acks.take_back(sequence);
            overhead += excess.max(overhead / 4);
        };

        let Limited { bytes: budget, rationing, recovery } = limit;
        recovery.advance(allowance, schedule.strides(), framing.holdback == 0);
        budget.spend_on_datagrams((self.out.bytes.len() - start).saturating_sub(events));
        if rationing.has_moved_to(cursor) {
            budget.note_progress(Traffic::Poses);
        }
        if cursor.is_some() {
            budget.note_waiting(Traffic::Poses);
        }
        rationing.advance(cursor, tick, framing.holdback);
        rationing.note_sent(&self.scratch.plan, self.client.pawn(), tick);
        framing
    }

    /// Packs the chosen slots and this tick's unreliable events.
    #[inline]
    fn pack(&mut self, framing @ Framing { is_due, is_exact, .. }: Framing) {
        let (outgoing, Scratch { plan: plans, lists, events, .. }) = (self.outgoing, &mut *self.scratch);
        let predicted =
            self.client.pawn().zip(self.inputs.in_datagrams()).filter(|it| Plan::has_chosen(plans, it.0));

        let mut packer = Packer::new(outgoing, self.acks, framing.header(outgoing.frame), self.out);
        let mut unusual = 0;
        for (block, plan) in plans.iter().enumerate() {
            packer.short_poses(block, plan);
            unusual |= plan.chosen & (!plan.short | plan.components);
        }
        if unusual != 0 {
            let state = self.inputs.feed.as_ref().and_then(|feed| feed.for_datagrams());
            let pawn =
                predicted.map(|(slot, applied_input)| PredictedPawn { slot, applied_input, is_exact, state });
            pack_unusual(outgoing, plans, self.client, pawn, lists, &mut packer);
        }
        events.unreliable(&outgoing.world.events).for_each(|event| packer.item(&Item::Event(event)));
        if is_due && !packer.is_open() {
            packer.open();
        }
        // The pawn's pose is a receipt too, but for the pace.
        let pace = self.inputs.pace();
        let is_news = |&number: &u64| pace.is_some() || predicted.is_none_or(|(_, applied)| applied < number);
        let receipt = self.inputs.receipt().filter(is_news);
        if let Some(number) = receipt.filter(|_| packer.is_open()) {
            packer.item(&Item::InputReceipt(number, pace.unwrap_or(0)));
        }
        packer.finish();
    }
}

#[derive(Clone, Copy)]
struct PredictedPawn<'a> {
    slot: Slot,
    applied_input: u64,
    is_exact: bool,
    /// What goes in place of its pose.
    state: Option<EncodedState<'a>>,
}

/// Packs the long poses and the latest-only components.
fn pack_unusual(
    outgoing: &Outgoing<'_>,
    plans: &[Plan],
    client: &ClientModel,
    pawn: Option<PredictedPawn<'_>>,
    lists: &mut Lists,
    packer: &mut Packer<'_>,
) {
    let Outgoing { frame, held, .. } = outgoing;
    for slot in plans.iter().enumerate().flat_map(|(block, plan)| slots(block, plan.chosen & !plan.short)) {
        frame.prefetch_long_pose(held.row(slot));
    }
    for (block, plan) in plans.iter().enumerate() {
        for slot in slots(block, plan.chosen & !plan.short) {
            let mut pose = client.long_pose(outgoing, packer.acks, slot);
            if let Some(pawn) = pawn.filter(|pawn| pawn.slot == slot) {
                if let Some(state) = pawn.state {
                    packer.item(&Item::Prediction(state));
                    packer.carries(Carried::Poses, block, slot.bit());
                    continue;
                }
                pose.applied_input = Some(pawn.applied_input);
                pose.remainder = pawn.is_exact.then(|| frame.remainder(held.row(slot)));
            }
            packer.item(&Item::LongPose(pose));
            packer.carries(Carried::Poses, block, slot.bit());
        }
        for slot in slots(block, plan.chosen & plan.components & !plan.bare) {
            packer.item(&Item::Components(slot, lists.latest(outgoing, packer.acks, client, slot)));
            packer.carries(Carried::Components, block, slot.bit());
        }
    }
}
