//! Writing one viewer's reliable message.

use super::class_bytes::ClassBytes;
use super::courier::{Courier, Errand, Scratch};
use super::outbox::Outbox;
use super::state::Lists;
use crate::audience::Credentials;
use crate::far::Markers;
use crate::ids::Row;
use crate::interest::{Entrant, Held};
use crate::slots::Slot;
use crate::streaming::Schedule;
use crate::wire::Writer;
use crate::wire::message::{self, Board, Enter, Marker, Record};
use crate::{Channel, World};

/// An interval record, and the end mark after it.
const INTERVAL_SIZE: usize = 6;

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
fn carrier_slot(world: &World, held: &Held, row: Row) -> Option<Slot> {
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
        let (tick, start, bytes) = (errand.frame.world.tick, out.bytes.len(), &mut out.bytes);
        message::write_start(bytes, tick - self.delivery.message_tick);
        let empty = bytes.len();

        for &(net_id, reason) in errand.gone_markers {
            self.write_churn(Record::Unmark { net_id, reason }, bytes);
        }
        self.write_enters(errand, schedule, &mut scratch.lists, (bytes, &mut out.class_bytes));
        let has_new_pawn = schedule.pawn() != self.told_pawn;
        if has_new_pawn {
            self.told_pawn = schedule.pawn();
            Record::Pawn(self.told_pawn).write(bytes, &mut self.chain);
            self.inbox.iter_mut().for_each(|inbox| inbox.reported = 0);
        }
        self.write_boardings(errand, bytes);
        if let Some((pawn, applied)) = self.predicted_pawn()
            && (has_new_pawn || errand.verdict.boarded.contains(&pawn))
        {
            Record::AppliedInput(applied).write(bytes, &mut self.chain);
        }
        for &slot in errand.verdict.in_the_news.iter().filter(|&&slot| !errand.verdict.leaving.contains(slot))
        {
            let before = bytes.len();
            self.write_state_changes(errand, slot, &mut scratch.lists, bytes);
            out.class_bytes.add(errand.frame.world, [errand.interest.held.row(slot)], bytes.len() - before);
        }
        self.write_events(errand, &mut scratch.hearing, bytes);
        for &(slot, reason) in &errand.verdict.leaves {
            self.write_churn(Record::Leave { slot, reason }, bytes);
            self.delivery.unsettle(slot, tick);
        }
        out.stats.updates +=
            errand.verdict.entrants.len() as u64 + self.write_markers(errand, markers, start, bytes);
        self.write_intervals(schedule, start, bytes);

        if bytes.len() == empty {
            return bytes.truncate(start);
        }
        message::write_end(bytes);
        out.seal(errand.interest.identity.viewer, Channel::Reliable, start);
        self.delivery.message_tick = tick;
    }

    #[inline(always)]
    fn write_churn(&mut self, record: Record<'_>, out: &mut Writer) {
        let before = out.len();
        record.write(out, &mut self.chain);
        self.budget.iter_mut().for_each(|budget| budget.0.charge_to_enters(out.len() - before));
    }

    #[inline]
    fn write_enters(
        &mut self,
        errand: &Errand<'_>,
        schedule: &Schedule,
        lists: &mut Lists,
        (out, class_bytes): (&mut Writer, &mut ClassBytes),
    ) {
        let (world, viewer) =
            (errand.frame.world, (&errand.interest.identity.credentials, &errand.interest.held));
        for entrant in &errand.verdict.entrants {
            let (slot, before) = (entrant.slot, out.len());
            enter_record(world, viewer, entrant, schedule.pace(slot).effective_interval(), lists)
                .write(out, &mut self.chain);
            class_bytes.add(world, [entrant.row], out.len() - before);
            self.delivery.enter(slot, world.tick);
            self.entered_at.resize(self.entered_at.len().max(slot.index() + 1), 0);
            self.entered_at[slot.index()] = world.tick;
        }
    }

    #[inline]
    fn write_boardings(&mut self, errand: &Errand<'_>, out: &mut Writer) {
        let (world, held) = (errand.frame.world, &errand.interest.held);
        for &slot in &errand.verdict.boarded {
            let row = held.row(slot);
            let board = Board {
                slot,
                carrier: carrier_slot(world, held, row),
                form: world.class_at(row).format.form,
                pose: world.bodies[row.index()].quantised.pose,
                teleport_age: self.delivery.age_if_unknown(
                    world,
                    slot,
                    self.entered_at[slot.index()],
                    world.traits[row.index()].teleported_at,
                ),
            };
            Record::Board(board).write(out, &mut self.chain);
            self.delivery.unsettle(slot, world.tick);
        }
    }

    /// Markers go reliably: they are few and slow, and a lost one would flicker for seconds. They are
    /// paced like enters. Returns how many it wrote.
    #[inline]
    fn write_markers(
        &mut self,
        errand: &Errand<'_>,
        markers: &mut Markers,
        start: usize,
        out: &mut Writer,
    ) -> u64 {
        let (world, mut written) = (errand.frame.world, 0);
        markers.refresh(errand.frame, errand.interest.identity.beat(world.tick), |marked, period| {
            let (body, before, chain) = (&world.bodies[marked.row.index()], out.len(), self.chain);
            let marker = Marker {
                net_id: marked.net_id,
                class: body.class,
                period,
                teleported: (1..world.traits[marked.row.index()].teleported_at).contains(&marked.sent_at),
                form: world.class_at(marked.row).format.form,
                pose: body.quantised.pose,
            };
            let sent = if marked.succeeds_replica {
                self.write_churn(Record::Marker(marker), out);
                true
            } else {
                Record::Marker(marker).write(out, &mut self.chain);
                self.afford(world, |budget| budget.take_marker(out.len() - before, before - start))
            };
            if !sent {
                out.truncate(before);
                self.chain = chain;
            }
            written += u64::from(sent);
            sent
        });
        self.budget.iter_mut().for_each(|budget| budget.0.note_markers(markers.are_long_overdue(world)));
        written
    }

    /// These only help the client's smoothing, so they wait when bytes are short, and leave poses most.
    #[inline]
    fn write_intervals(&mut self, schedule: &mut Schedule, start: usize, out: &mut Writer) {
        let (first, allowance) =
            (out.len(), self.budget.as_ref().map_or(usize::MAX, |budget| budget.0.allowance()));
        let share = allowance.saturating_sub(first - start) / 4;
        schedule.tell(|slot, interval| {
            let fits = out.len() - first + INTERVAL_SIZE <= share;
            if fits {
                Record::Interval { slot, interval }.write(out, &mut self.chain);
            }
            fits
        });
    }
}
