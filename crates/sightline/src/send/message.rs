//! Writing one viewer's reliable message.

use super::acks::AckTracker;
use super::budget::Budget;
use super::covered::CoveredReplicas;
use super::input_acks::InputAcks;
use super::journal::{Entry, Follows, PackedStep};
use super::lists::Lists;
use super::prediction::StateFeed;
use super::state_queue::StateQueue;
use super::traffic::Traffic;
use super::{ClientModel, Outbox, Outgoing};
use crate::far::{Marked, Markers};
use crate::path::{Rate, Step};
use crate::publish::Frame;
use crate::slots::{BLOCK, Slot, slots};
use crate::streaming::Schedule;
use crate::time::Tick;
use crate::wire::datagram::LongPose;
use crate::wire::message::{self, Board, MAX_COVERED, Marker, Record};
use crate::wire::{Channel, LeaveReason, PoseChain};

/// From this many leaves in a block on, a bitmap is shorter.
const MANY_LEAVES: usize = 4;

/// [`Sender::send`](super::Sender::send) has the order of the records.
pub(super) struct MessageWriter<'a> {
    pub(super) outgoing: &'a Outgoing<'a>,
    pub(super) acks: &'a mut AckTracker,
    pub(super) client: &'a mut ClientModel,
    pub(super) budget: &'a mut Budget,
    pub(super) chain: &'a mut PoseChain,
    pub(super) lists: &'a mut Lists,
    pub(super) out: &'a mut Outbox,
}

impl MessageWriter<'_> {
    /// Frames the records that `write` writes. If there are none, there is no message.
    #[inline(always)]
    pub(super) fn message(mut self, write: impl FnOnce(&mut Self)) {
        let (tick, start) = (self.outgoing.frame.tick, self.out.bytes.len());
        message::write_start(&mut self.out.bytes, tick - self.acks.message_tick());
        let empty = self.out.bytes.len();
        write(&mut self);
        if self.out.bytes.len() == empty {
            return self.out.bytes.truncate(start);
        }
        message::write_end(&mut self.out.bytes);
        self.budget.spend(Traffic::Events, empty - start + 1);
        self.out.seal(self.outgoing.viewer.identity.viewer, Channel::Reliable, start);
        self.acks.end_message(tick);
    }

    /// Writes a record that can't wait.
    #[inline(always)]
    pub(super) fn write(&mut self, class: Traffic, record: Record<'_>) {
        let before = self.out.bytes.len();
        record.write(&mut self.out.bytes, self.chain);
        self.budget.spend(class, self.out.bytes.len() - before);
    }

    /// Writes a record unless the budget is short, and says whether it did.
    #[inline(always)]
    pub(super) fn try_write(&mut self, class: Traffic, record: Record<'_>) -> bool {
        self.write_if(record, |budget, size| budget.take(class, size))
    }

    #[inline(always)]
    pub(super) fn write_if(
        &mut self,
        record: Record<'_>,
        pay: impl FnOnce(&mut Budget, usize) -> bool,
    ) -> bool {
        let (before, chain) = (self.out.bytes.len(), *self.chain);
        record.write(&mut self.out.bytes, self.chain);
        let goes = pay(self.budget, self.out.bytes.len() - before);
        if !goes {
            self.out.bytes.truncate(before);
            *self.chain = chain;
        }
        goes
    }

    pub(super) fn unmarks(&mut self) {
        for &(Marked { net_id, .. }, reason) in &self.outgoing.markers.gone {
            self.write(Traffic::Enters, Record::Unmark { net_id, reason });
        }
    }

    /// Enters were paid for when they were admitted.
    pub(super) fn enters(&mut self, schedule: &Schedule, covered: &mut CoveredReplicas) {
        let &Outgoing { frame, viewer, held, diff, markers, .. } = self.outgoing;
        let Outbox { bytes, class_bytes, journal, stats, .. } = self.out;
        if !diff.entrants.is_empty() {
            self.client.first_view.note_enter(frame.tick);
            self.acks.reserve(held.room());
            self.client.reserve(held.room() * BLOCK);
            stats.updates += diff.entrants.len() as u64;
        }
        for entrant in &diff.entrants {
            let (before, interval) = (bytes.len(), schedule.pace(entrant.slot).effective_interval());
            covered.enter(self.lists, viewer, held, entrant, interval).write(bytes, self.chain);
            stats.returns += u64::from(covered.note_enter(entrant.net_id));
            class_bytes.add(frame, entrant.row, bytes.len() - before);
            self.acks.enter(entrant.slot, frame.tick);
            self.client.enter(frame, entrant.slot, interval, journal);
        }
        markers.promoted.iter().for_each(|&(slot, step)| self.client.promote(frame, slot, step, journal));
    }

    /// Tells a follower which entity its `subject` plays.
    #[inline]
    pub(super) fn followed(&mut self, subject: Option<Slot>) {
        let net_id = subject.map(|slot| self.outgoing.world.net_id_at(self.outgoing.held.row(slot)));
        if self.client.set_followed(net_id) {
            self.write(Traffic::Enters, Record::Followed(net_id));
        }
    }

    /// Which is the pawn, who has boarded what, and the pawn's exact pose if it is new or in a new frame.
    pub(super) fn pawn_and_boardings(&mut self, pawn: Option<Slot>, inputs: &mut InputAcks) {
        let (&Outgoing { frame, world, held, diff, .. }, is_new) =
            (self.outgoing, pawn != self.client.pawn());
        if is_new {
            self.client.set_pawn(frame, pawn, &mut self.out.journal);
            self.write(Traffic::Enters, Record::Pawn(pawn));
            inputs.note_new_pawn();
        }
        if world.has_carriers() {
            self.boardings();
        }
        if world.states.has_predicted() {
            StateFeed::send(inputs, self, is_new);
        }
        if let Some(pawn) = pawn.filter(|pawn| is_new || diff.boarded.contains(pawn)) {
            let remainder = Some(frame.remainder(held.row(pawn)));
            let applied_input = inputs.applied().filter(|_| inputs.feed.is_none());
            self.pose(LongPose { remainder, applied_input, ..self.long_pose(pawn) });
        }
    }

    /// Announces changed intervals. If either is above 2 a pose goes along, since the gap from the old one's last
    /// turn to the new one's first can be longer than both. Until the client is told, the pose is due on every tick.
    pub(super) fn intervals(&mut self, schedule: &mut Schedule) {
        schedule.tell(|slot, interval| {
            self.acks.forget_turns(slot);
            let told = self.client.step(slot).rate.ticks();
            if told == u64::from(interval) {
                return true;
            }
            let goes = self.try_write(Traffic::State, Record::Interval { slot, interval });
            if !goes || told.max(interval.into()) > 2 {
                self.acks.make_overdue(slot);
            }
            if goes {
                let (frame, journal) = (self.outgoing.frame, &mut self.out.journal);
                self.client.set_rate(frame, slot, Rate::Replica(interval), journal);
            }
            goes
        });
    }

    pub(super) fn leaves(&mut self, states: &mut StateQueue) {
        let Outgoing { frame, world, held, diff, .. } = self.outgoing;
        for &(slot, _) in diff.leaves.iter().filter(|&&(_, reason)| reason == LeaveReason::Despawned) {
            self.last_pose(slot);
        }
        let mut places = MAX_COVERED;
        for run in
            diff.leaves.chunk_by(|(a, why), (b, reason)| a < b && a.block() == b.block() && why == reason)
        {
            if run[0].1 == LeaveReason::Covered {
                for &(slot, reason) in run {
                    self.write(
                        Traffic::Enters,
                        Record::Leave {
                            slot,
                            reason: if places > 0 { reason } else { LeaveReason::OutOfView },
                        },
                    );
                    places = places.saturating_sub(1);
                }
                self.out.stats.covers += run.len() as u64;
            } else if run.len() >= MANY_LEAVES {
                let ((first, reason), bits) = (run[0], run.iter().map(|(slot, _)| slot.bit()).sum());
                self.write(Traffic::Enters, Record::Leaves { block: first.block(), bits, reason });
            } else {
                run.iter()
                    .for_each(|&(slot, reason)| self.write(Traffic::Enters, Record::Leave { slot, reason }));
            }
        }
        for &(slot, _) in &diff.leaves {
            self.acks.unsettle(slot, frame.tick);
            self.client.leave(frame.tick, slot, world.handle(held.row(slot)), &mut self.out.journal);
            states.leave(slot);
        }
    }

    /// Markers go reliably: they are few and slow, and a lost one would flicker for seconds. Once one has to wait,
    /// so do the rest, but for those that take over from a replica.
    #[inline]
    pub(super) fn markers(&mut self, markers: &mut Markers, mut must_wait: bool) {
        markers.refresh(self.outgoing.viewer, |marked, period| {
            let step = (marked.succeeds.is_some() || !must_wait).then(|| self.marker(marked, period))?;
            must_wait |= step.is_none();
            step
        });
    }

    /// Returns the step that the client has for it, or `None` if it has to wait.
    fn marker(&mut self, marked: &Marked, period: u16) -> Option<Step> {
        let (Frame { world, tick, .. }, &Marked { row, net_id, sent_at, .. }) =
            (*self.outgoing.frame, marked);
        let (transform, is_shown) = (&world.transforms[row], sent_at != Tick::ZERO);
        let (follows, former) = match marked.succeeds {
            Some(slot) if transform.boarded_at != tick => (Follows::Replica, Some(self.client.step(slot))),
            _ if is_shown => (Follows::Marker, Some(marked.step)),
            _ => (Follows::Nothing, None),
        };
        // If the budget delayed this refresh it is likely to delay the next, so announce the longer period.
        let period =
            if is_shown { period.max(u16::try_from(tick - sent_at).unwrap_or(u16::MAX)) } else { period };
        let teleport_age = match marked.succeeds {
            Some(slot) => self.long_pose(slot).teleport_age,
            None => (is_shown && sent_at < transform.teleported_at).then(|| tick - transform.teleported_at),
        };
        let ((form, pose), class) = (self.outgoing.frame.wire_pose(row, false), world.properties[row].class);
        let takes_over = follows == Follows::Replica;
        let record = Record::Marker(Marker { net_id, class, period, takes_over, teleport_age, form, pose });
        if marked.succeeds.is_some() {
            self.write(Traffic::Enters, record);
        } else if !self.try_write(Traffic::Markers, record) {
            return None;
        }
        let rate = Rate::Marker(period);
        let step =
            former.map_or(Step::first(tick, rate), |step| step.then(tick, rate, self.client.holdback()));
        self.out.journal.note(Entry::Mark(world.handle(row), follows));
        self.out.journal.note(Entry::MarkStep(PackedStep::new(step, tick)));
        self.out.stats.updates += 1;
        Some(step)
    }

    /// Also sees to it that carriers are sent in full for as long as the viewer holds a passenger of theirs.
    fn boardings(&mut self) {
        let Outgoing { frame, world, held, diff, .. } = self.outgoing;
        let carrier_slot = |row| held.slot_of(world.transforms.carrier(row)?);
        for block in (0..held.blocks().len()).filter(|_| diff.had_pass) {
            for slot in slots(block, self.client.carriers().block(block)) {
                if held.passengers(world, slot).all(|slot| diff.leaving.contains(slot)) {
                    self.client.set_carrier(slot, false, &mut self.out.journal);
                    self.acks.forget_poses(slot);
                }
            }
        }
        let mut last_carrier = None;
        for &slot in &diff.boarded {
            let carrier = carrier_slot(held.row(slot));
            // The client has to know where the carrier is on this very tick.
            if let Some(carrier) = carrier.filter(|&it| last_carrier.replace(it) != Some(it)) {
                self.carrier(carrier);
            }
            let (teleport_age, (form, pose)) =
                (self.long_pose(slot).teleport_age, frame.wire_pose(held.row(slot), false));
            self.write(Traffic::Enters, Record::Board(Board { slot, carrier, form, pose, teleport_age }));
            self.acks.unsettle(slot, frame.tick);
            self.client.board(frame);
            if self.client.carriers().contains(slot) {
                self.carrier(slot);
                last_carrier = Some(slot);
            }
        }
        for carrier in diff.entrants.iter().filter_map(|entrant| carrier_slot(entrant.row)) {
            if !self.client.carriers().contains(carrier) {
                self.carrier(carrier);
            }
        }
    }

    fn carrier(&mut self, slot: Slot) {
        self.client.set_carrier(slot, true, &mut self.out.journal);
        self.pose(self.long_pose(slot));
    }

    /// No datagram will make up for what the client lacks of a despawned entity's path, so its end goes along.
    #[cold]
    fn last_pose(&mut self, slot: Slot) {
        if !self.acks.may_lack_pose(slot) {
            return;
        }
        let pose = self.long_pose(slot);
        // A teleport on this very tick is never published, and has erased the date of any before it.
        if pose.teleport_age == Some(0) {
            return;
        }
        let teleport_age = pose.teleport_age.map(|age| age - 1);
        let record = Record::LastPose(LongPose { teleport_age, boarding_age: None, ..pose });
        if self.write_if(record, |budget, size| budget.take_now(Traffic::Events, size)) {
            self.out.journal.note(Entry::LastPose(slot));
        }
    }

    fn pose(&mut self, pose: LongPose) {
        self.write(Traffic::Enters, Record::Pose(LongPose { boarding_age: None, ..pose }));
        self.out.journal.note(Entry::Pose(pose.slot));
    }

    pub(super) fn long_pose(&self, slot: Slot) -> LongPose {
        self.client.long_pose(self.outgoing, self.acks, slot)
    }
}
