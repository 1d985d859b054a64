//! Writing one viewer's reliable message.

use super::courier::{Courier, Errand};
use super::outbox::Outbox;
use crate::interest::Entrant;
use crate::streaming::Schedule;
use crate::wire::message::{self, Enter, Record};
use crate::{Channel, World};

/// An interval record, and the end mark after it.
const INTERVAL_SIZE: usize = 6;

#[inline]
pub(super) fn enter_record(world: &World, entrant: &Entrant, interval: u8) -> Record {
    let &Entrant { slot, row, net_id, class, .. } = entrant;
    let (form, pose) = (world.classes[class.index()].format.form, world.bodies[row.index()].quantised.pose);
    Record::Enter(Enter { slot, net_id, class, interval, form, pose })
}

impl Courier {
    /// Writes nothing if there is nothing to say.
    #[inline]
    pub(super) fn write_message(&mut self, errand: &Errand<'_>, schedule: &mut Schedule, out: &mut Outbox) {
        let (tick, start) = (errand.frame.world.tick, out.bytes.len());
        message::write_start(&mut out.bytes, tick - self.delivery.message_tick);
        let empty = out.bytes.len();

        self.write_enters(errand, schedule, out);
        if schedule.pawn() != self.told_pawn {
            self.told_pawn = schedule.pawn();
            Record::Pawn(self.told_pawn).write(&mut out.bytes, &mut self.chain);
        }
        self.write_intervals(schedule, start, out);
        for &(slot, reason) in &errand.verdict.leaves {
            Record::Leave { slot, reason }.write(&mut out.bytes, &mut self.chain);
            self.delivery.unsettle(slot, tick);
        }

        if out.bytes.len() == empty {
            return out.bytes.truncate(start);
        }
        message::write_end(&mut out.bytes);
        out.seal(errand.interest.identity.viewer, Channel::Reliable, start);
        self.delivery.message_tick = tick;
    }

    #[inline]
    fn write_enters(&mut self, errand: &Errand<'_>, schedule: &Schedule, out: &mut Outbox) {
        let world = errand.frame.world;
        for entrant in &errand.verdict.entrants {
            let slot = entrant.slot;
            enter_record(world, entrant, schedule.pace(slot).effective_interval())
                .write(&mut out.bytes, &mut self.chain);
            self.delivery.enter(slot, world.tick);
            self.entered_at.resize(self.entered_at.len().max(slot.index() + 1), 0);
            self.entered_at[slot.index()] = world.tick;
        }
        out.stats.updates += errand.verdict.entrants.len() as u64;
    }

    /// These only help the client's smoothing, so they wait when bytes are short, and leave poses most.
    #[inline]
    fn write_intervals(&mut self, schedule: &mut Schedule, start: usize, out: &mut Outbox) {
        let allowance = self.budget.as_ref().map_or(usize::MAX, |budget| budget.0.allowance() / 4);
        schedule.tell(|slot, interval| {
            let fits = out.bytes.len() - start + INTERVAL_SIZE <= allowance;
            if fits {
                Record::Interval { slot, interval }.write(&mut out.bytes, &mut self.chain);
            }
            fits
        });
    }
}
