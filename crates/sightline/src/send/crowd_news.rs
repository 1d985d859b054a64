//! What a reliable message says of the crowd, because it can't wait for the pages.

use super::Outgoing;
use super::message::MessageWriter;
use super::traffic::Traffic;
use crate::crowd::Feed;
use crate::far::Marked;
use crate::time::Tick;
use crate::wire::LeaveReason;
use crate::wire::crowd::{CrowdRecord, Departure, Page, Pages};
use crate::wire::message::Record;

/// About the bytes that a figure takes when it departs, and when it arrives.
const DEPARTURE_SIZE: usize = 6;
const ARRIVAL_SIZE: usize = 24;

/// It comes first in the message, so that each figure is in place when it changes tier.
pub(super) struct CrowdNews<'a, 'b> {
    pub(super) message: &'a mut MessageWriter<'b>,
    pub(super) feed: &'a mut Feed,
}

impl CrowdNews<'_, '_> {
    #[inline]
    pub(super) fn write(mut self) {
        let (start, Outgoing { frame, diff, .. }) = (self.message.out.bytes.len(), self.message.outgoing);
        let mut departed = 0;
        let waiting = self.feed.send_departures(|tick, departure| {
            departed += 1;
            // A late one can't vouch for what pages of this tick say of its net id.
            let is_jump = departure.is_jump || tick < frame.tick;
            let record = Record::Crowd(CrowdRecord::Departure(Departure { is_jump, ..departure }));
            // Like a leave, it doesn't wait for an overdraft to be repaid.
            if frame.tick - tick < frame.second() / 2 {
                return self.message.try_write(Traffic::Events, record);
            }
            self.message.write(Traffic::Events, record);
            true
        });
        // If the budget can't tell of them all in time, the client must forget what it has.
        if self
            .message
            .budget
            .limited()
            .is_some_and(|it| waiting * DEPARTURE_SIZE > it.bytes.per_second() / 2)
        {
            self.feed.start_over();
        }
        for subscription in self.feed.take_closed() {
            self.message.write(Traffic::Enters, Record::Crowd(CrowdRecord::Close { subscription }));
        }
        if self.feed.is_ready() {
            self.arrivals(departed);
        }
        self.jumps();
        if diff.had_pass {
            self.feed.send_horizon(|horizon| {
                self.message.try_write(
                    Traffic::State,
                    Record::Crowd(CrowdRecord::Horizon { age: frame.tick - horizon }),
                )
            });
        }
        self.message.out.stats.crowd_bytes += (self.message.out.bytes.len() - start) as u64;
    }

    /// Figures that would blink, or be late, if they waited for their pages. A great many new ones do wait.
    #[inline]
    fn arrivals(&mut self, departed: usize) {
        let (start, &Outgoing { frame, world, held, diff, max_datagram_size, .. }) =
            (self.message.out.bytes.len(), self.message.outgoing);
        if frame.crowd().rosters().has_news() {
            let end = start + max_datagram_size / 2 + departed * ARRIVAL_SIZE;
            // Those that have just departed may be among them, and would blink.
            let traffic = if departed > 0 { Traffic::Events } else { Traffic::Crowd };
            for (subscription, roster) in self.feed.rosters(frame) {
                let (class, pages) = (roster.key().class, Pages(roster.arrivals()));
                if !pages.0.is_empty() && self.message.out.bytes.len() + pages.0.len() <= end {
                    self.message.try_write(
                        traffic,
                        Record::Crowd(CrowdRecord::Arrivals { subscription, class, pages }),
                    );
                }
            }
        }
        for &(slot, _) in diff.leaves.iter().filter(|(_, reason)| *reason == LeaveReason::OutOfView) {
            let Some((subscription, figure)) = self.feed.undelivered(frame, held.row(slot)) else { continue };
            let (class, mut bytes) = (held.class(slot), std::mem::take(&mut self.message.lists.figures));
            bytes.clear();
            Page::of([figure]).write(&mut bytes);
            let record = Record::Crowd(CrowdRecord::Arrivals { subscription, class, pages: Pages(&bytes) });
            self.message.write_if(record, |budget, size| budget.take_now(Traffic::Events, size));
            self.message.lists.figures = bytes;
        }
        if self.message.out.bytes.len() > start {
            self.feed.note_arrivals(world.tick);
        }
    }

    /// Keeps figures from gliding over from replicas and markers that go before they have been sent a teleport.
    #[inline]
    fn jumps(&mut self) {
        let &Outgoing { frame, world, held, diff, markers, .. } = self.message.outgoing;
        let jump = |row| Record::Crowd(CrowdRecord::Jump { net_id: world.net_id_at(row) });
        for &(slot, _) in &diff.leaves {
            let row = held.row(slot);
            if world.transforms[row].teleported_at != Tick::ZERO
                && self.feed.reads(frame, row)
                && self.message.long_pose(slot).teleport_age.is_some()
            {
                self.message.write(Traffic::Enters, jump(row));
            }
        }
        for &(Marked { row, sent_at, .. }, _) in &markers.gone {
            if sent_at < world.transforms[row].teleported_at && self.feed.reads(frame, row) {
                self.message.write(Traffic::Enters, jump(row));
            }
        }
    }
}
