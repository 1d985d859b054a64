//! The records of a viewer's markers.

use super::courier::{Courier, Errand};
use super::journal::{Brief, Entry, Follows};
use super::outbox::Outbox;
use super::poses::long_pose;
use crate::far::Markers;
use crate::path::{Rate, Step};
use crate::streaming::Traffic;
use crate::wire::message::{Marker, Record};

impl Courier {
    /// Markers go reliably: they are few and slow, and a lost one would flicker for seconds. Returns how many
    /// it wrote.
    #[inline]
    pub(super) fn write_markers(
        &mut self,
        errand: &Errand<'_>,
        markers: &mut Markers,
        out: &mut Outbox,
    ) -> u64 {
        let (world, mut written, mut is_refused) = (errand.frame.world, 0, false);
        markers.refresh(errand.frame, errand.interest.identity.beat(world.tick), |marked, period| {
            if marked.succeeds.is_none() && (is_refused || self.is_stalled(world)) {
                return None;
            }
            let traits = &world.traits[marked.row.index()];
            let (follows, former) = match marked.succeeds {
                Some(slot) if traits.boarded_at != world.tick => {
                    (Follows::Replica, Some(self.told.step(slot)))
                }
                _ if marked.sent_at != 0 => (Follows::Marker, Some(marked.step)),
                _ => (Follows::Nothing, None),
            };
            // One that the budget has made late will be again.
            let late =
                (marked.sent_at != 0).then(|| u16::try_from(world.tick - marked.sent_at).unwrap_or(u16::MAX));
            let period = period.max(late.unwrap_or(0));
            let teleport_age = match marked.succeeds {
                Some(slot) => long_pose(errand, &self.delivery, &self.told, slot).teleport_age,
                None => (1..traits.teleported_at)
                    .contains(&marked.sent_at)
                    .then(|| world.tick - traits.teleported_at),
            };
            let ((form, pose), takes_over) =
                (world.wire_pose(marked.row, false), follows == Follows::Replica);
            let marker = Marker {
                net_id: marked.net_id,
                class: traits.class,
                period,
                takes_over,
                teleport_age,
                form,
                pose,
            };
            if marked.succeeds.is_some() {
                self.write_urgent(Traffic::Enters, Record::Marker(marker), &mut out.bytes);
            } else if !self.take_record(Traffic::Markers, Record::Marker(marker), &mut out.bytes) {
                is_refused = true;
                return None;
            }
            written += 1;
            let rate = Rate::Marker(period);
            let step = former.map_or(Step::first(world.tick, rate), |step| {
                step.then(world.tick, rate, &self.told.holdback)
            });
            out.journal.note(Entry::Mark(world.handle(marked.row), follows));
            out.journal.note(Entry::MarkStep(Brief::new(step, world.tick)));
            Some(step)
        });
        written
    }
}
