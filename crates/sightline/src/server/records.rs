//! Writing one viewer's reliable message.

use super::courier::{Courier, Errand, Scratch};
use super::outbox::Outbox;
use super::poses::long_pose;
use super::state::Lists;
use crate::audience::Credentials;
use crate::far::Markers;
use crate::ids::Row;
use crate::interest::{Entrant, Held};
use crate::path::Rate;
use crate::slots::{BLOCK, Slot};
use crate::streaming::{Schedule, Traffic};
use crate::wire::Writer;
use crate::wire::datagram::LongPose;
use crate::wire::message::{self, Enter, Record};
use crate::{Channel, World};

/// From this many leaves in a block on, a bitmap is shorter.
const MANY_LEAVES: usize = 4;

#[inline(always)]
pub(super) fn enter_record<'a>(
    world: &'a World,
    (viewer, held): (&Credentials, &Held),
    entrant: &Entrant,
    interval: u8,
    lists: &'a mut Lists,
) -> Record<'a> {
    let &Entrant { slot, row, net_id, class, .. } = entrant;
    let (form, pose) = (world.classes[class.index()].format.form, world.bodies[row.index()].quantised.pose);
    let (carrier, (attributes, components)) =
        (carrier_slot(world, held, row), lists.snapshot(world, viewer, row));
    Record::Enter(Enter { slot, net_id, class, interval, carrier, form, pose, attributes, components })
}

#[inline]
pub(super) fn carrier_slot(world: &World, held: &Held, row: Row) -> Option<Slot> {
    if world.has_had_passengers { held.slot_of(world.traits[row.index()].carrier?) } else { None }
}

impl Courier {
    /// Writes nothing if there is nothing to say. The order is what lets a client apply each record
    /// as it comes: whatever one names has entered, and has not yet left.
    #[inline]
    pub(super) fn write_message(
        &mut self,
        errand: &Errand<'_>,
        (schedule, markers): (&mut Schedule, &mut Markers),
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let (tick, start) = (errand.frame.world.tick, out.bytes.len());
        message::write_start(&mut out.bytes, tick - self.delivery.message_tick);
        let empty = out.bytes.len();

        for &(net_id, reason) in &errand.far.gone {
            self.write_urgent(Traffic::Enters, Record::Unmark { net_id, reason }, &mut out.bytes);
        }
        self.write_enters(errand, schedule, &mut scratch.lists, out);
        let has_new_pawn = schedule.pawn() != self.told_pawn;
        if has_new_pawn {
            self.write_pawn(errand, schedule, out);
        }
        if errand.frame.world.has_had_passengers {
            self.write_boardings(errand, out);
        }
        if let Some(pawn) =
            self.told_pawn.filter(|pawn| has_new_pawn || errand.verdict.boarded.contains(pawn))
        {
            let remainder = Some(errand.frame.world.remainder(errand.interest.held.row(pawn)));
            let applied_input = self.predicted_pawn().map(|(_, applied)| applied);
            let pose = long_pose(errand, &self.delivery, &self.told, pawn);
            self.write_pose(LongPose { remainder, applied_input, ..pose }, out);
        }
        self.write_intervals(errand.frame.world, schedule, out);
        self.write_states(errand, &mut scratch.lists, out);
        self.write_events(errand, (&mut scratch.hearing, &mut scratch.lists), out);
        self.write_leaves(errand, out);
        out.stats.updates += errand.verdict.entrants.len() as u64 + self.write_markers(errand, markers, out);

        if out.bytes.len() == empty {
            return out.bytes.truncate(start);
        }
        message::write_end(&mut out.bytes);
        self.spend(Traffic::Events, empty - start + 1);
        out.seal(errand.interest.identity.viewer, Channel::Reliable, start);
        self.delivery.message_tick = tick;
    }

    /// Writes a record that can't wait.
    #[inline(always)]
    pub(super) fn write_urgent(&mut self, class: Traffic, record: Record<'_>, out: &mut Writer) {
        let before = out.len();
        record.write(out, &mut self.chain);
        self.spend(class, out.len() - before);
    }

    /// Writes a record unless the budget is short, and says whether it did.
    #[inline(always)]
    pub(super) fn take_record(&mut self, class: Traffic, record: Record<'_>, out: &mut Writer) -> bool {
        let (before, chain) = (out.len(), self.chain);
        record.write(out, &mut self.chain);
        let goes = self.take(class, out.len() - before);
        if !goes {
            out.truncate(before);
            self.chain = chain;
        }
        goes
    }

    /// They have been paid for when they were admitted.
    #[inline]
    fn write_enters(
        &mut self,
        errand: &Errand<'_>,
        schedule: &Schedule,
        lists: &mut Lists,
        Outbox { bytes: out, class_bytes, journal, .. }: &mut Outbox,
    ) {
        let (world, viewer) =
            (errand.frame.world, (&errand.interest.identity.credentials, &errand.interest.held));
        if !errand.verdict.entrants.is_empty() {
            self.delivery.reserve(errand.interest.held.room());
            self.told.reserve(errand.interest.held.room() * BLOCK);
        }
        for entrant in &errand.verdict.entrants {
            let (slot, before, interval) =
                (entrant.slot, out.len(), schedule.pace(entrant.slot).effective_interval());
            enter_record(world, viewer, entrant, interval, lists).write(out, &mut self.chain);
            class_bytes.add(world, [entrant.row], out.len() - before);
            self.delivery.enter(slot, world.tick);
            self.told.enter(world, slot, interval, journal);
        }
        for &(slot, step) in &errand.far.promoted {
            self.told.promote(world, slot, step, journal);
        }
    }

    fn write_pawn(&mut self, errand: &Errand<'_>, schedule: &Schedule, out: &mut Outbox) {
        let world = errand.frame.world;
        if let Some(former) = std::mem::replace(&mut self.told_pawn, schedule.pawn()) {
            self.told.set_rate(world, former, Rate::Replica(1), &mut out.journal);
        }
        self.told_pawn
            .into_iter()
            .for_each(|pawn| self.told.set_rate(world, pawn, Rate::Pawn, &mut out.journal));
        self.write_urgent(Traffic::Enters, Record::Pawn(self.told_pawn), &mut out.bytes);
        self.inbox.iter_mut().for_each(|inbox| inbox.reported = 0);
    }

    /// A pose goes along with each, since the turns of two intervals can lie further apart than either. Until the
    /// client has been told, it is due on every tick.
    #[inline]
    fn write_intervals(&mut self, world: &World, schedule: &mut Schedule, out: &mut Outbox) {
        schedule.tell(|slot, interval| {
            let told = self.told.step(slot).rate;
            if told.ticks() == u64::from(interval) {
                return true;
            }
            let goes = self.take_record(Traffic::State, Record::Interval { slot, interval }, &mut out.bytes);
            if !goes || told.ticks().max(interval.into()) > 2 {
                self.delivery.accounts[slot.block()].overdue |= slot.bit();
            }
            if goes {
                self.told.set_rate(world, slot, Rate::Replica(interval), &mut out.journal);
            }
            goes
        });
    }

    #[inline]
    fn write_states(&mut self, errand: &Errand<'_>, lists: &mut Lists, out: &mut Outbox) {
        let (verdict, can_wait) = (errand.verdict, self.budget.is_some() || !self.state_queue.is_empty());
        for &slot in verdict.in_the_news.iter().filter(|&&slot| !verdict.leaving.contains(slot)) {
            match self.state_queue.review(errand, slot, &mut self.delivery) {
                true if can_wait => self.state_queue.push(slot, errand.frame.world.tick),
                true => _ = self.write_state(errand, slot, true, lists, out),
                false => {}
            }
        }
        if !self.state_queue.is_empty() {
            // What is despawning may yet raise an event, which its changes must come before.
            for &(slot, _) in verdict.leaves.iter().filter(|(slot, _)| !verdict.despawning.contains(*slot)) {
                self.state_queue.remove(slot);
            }
            while let Some(slot) = self.state_queue.front()
                && self.has_turn(Traffic::State)
                && self.write_state(errand, slot, false, lists, out)
            {}
        }
    }

    /// Writes all of an entity's changes or, unless they are urgent, none if the budget is short. Says which.
    #[inline]
    pub(super) fn write_state(
        &mut self,
        errand: &Errand<'_>,
        slot: Slot,
        is_urgent: bool,
        lists: &mut Lists,
        out: &mut Outbox,
    ) -> bool {
        let (world, before) = (errand.frame.world, out.bytes.len());
        let has_latest_only = self.state_queue.write(errand, slot, lists, &mut out.bytes);
        let size = out.bytes.len() - before;
        if is_urgent {
            self.spend(Traffic::State, size);
        } else if size > 0 && !self.take(Traffic::State, size) {
            out.bytes.truncate(before);
            return false;
        }
        self.state_queue.remove(slot);
        out.class_bytes.add(world, [errand.interest.held.row(slot)], size);
        if has_latest_only {
            self.delivery.unsettle(slot, world.tick);
        }
        true
    }

    #[inline]
    fn write_leaves(&mut self, errand: &Errand<'_>, Outbox { bytes: out, journal, .. }: &mut Outbox) {
        let (world, leaves) = (errand.frame.world, &errand.verdict.leaves);
        for run in leaves.chunk_by(|(a, why), (b, reason)| a < b && a.block() == b.block() && why == reason) {
            if run.len() >= MANY_LEAVES {
                let ((first, reason), bits) = (run[0], run.iter().map(|(slot, _)| slot.bit()).sum());
                self.write_urgent(
                    Traffic::Enters,
                    Record::Leaves { block: first.block(), bits, reason },
                    out,
                );
            } else {
                run.iter().for_each(|&(slot, reason)| {
                    self.write_urgent(Traffic::Enters, Record::Leave { slot, reason }, out)
                });
            }
        }
        for &(slot, _) in leaves {
            self.delivery.unsettle(slot, world.tick);
            self.state_queue.remove(slot);
            self.told.leave(world.tick, slot, world.handle(errand.interest.held.row(slot)), journal);
        }
    }
}
