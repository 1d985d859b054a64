//! Filling what is left of a tick's packet with pages of the crowd.

use super::acks::AckTracker;
use super::room::Room;
use super::{Outbox, Outgoing};
use crate::crowd::{Feed, PageSink, Taken};
use crate::ids::ClassId;
use crate::wire::Channel;
use crate::wire::crowd::{PageId, Run};
use crate::wire::datagram::{CROWD, Header, SPLIT};

/// A viewer with more pages than this to be introduced is joining, and gets a second packet.
const JOINING_FROM: usize = 8;
/// While replicas leave no room for a page, the crowd gets a packet of its own about this often in a second.
const LEAST_PACKETS_PER_SECOND: u64 = 4;

pub(super) struct PageWriter<'a> {
    outgoing: &'a Outgoing<'a>,
    acks: &'a mut AckTracker,
    out: &'a mut Outbox,
    room: Room<'a>,
    /// For a datagram that it opens.
    header: Header,
    /// Where the tick's last datagram starts, and whether pages go in that.
    datagram: Option<usize>,
    is_open: bool,
}

impl<'a> PageWriter<'a> {
    #[inline]
    pub(super) fn new(
        outgoing: &'a Outgoing<'a>,
        acks: &'a mut AckTracker,
        header: Header,
        room: Room<'a>,
        out: &'a mut Outbox,
    ) -> Self {
        let datagram = room.datagram();
        Self { outgoing, acks, out, room, header, datagram, is_open: datagram.is_some() }
    }

    #[inline]
    pub(super) fn write(mut self, feed: &mut Feed) {
        let (frame, phase) = (self.outgoing.frame, self.outgoing.viewer.phase());
        let backlog = feed.backlog(frame);
        let period = frame.crowd().period().max(if backlog > JOINING_FROM { frame.second() } else { 0 });
        // They take turns to go first, so that neither starves the other.
        if backlog > 0 && phase.is_multiple_of(2) {
            feed.introduce(frame, &mut self);
        }
        feed.refresh(frame, period, &mut self);
        if backlog > 0 {
            feed.introduce(frame, &mut self);
        }
        let is_starved = self.room.is_crowded_out()
            && phase.is_multiple_of(2 * (frame.second() / (2 * LEAST_PACKETS_PER_SECOND)).max(1));
        if is_starved || (backlog > JOINING_FROM && feed.backlog(frame) > 0) {
            self.end_datagram();
            self.room.add_packet(self.out.bytes.len() + self.outgoing.max_datagram_size);
            feed.introduce(frame, &mut self);
            feed.refresh(frame, period, &mut self);
        }
        self.end_datagram();
        self.out.stats.crowd_bytes += self.room.pay(self.out.bytes.len()) as u64;
    }

    fn end_datagram(&mut self) {
        if std::mem::take(&mut self.is_open) {
            self.out.reseal();
        }
    }

    /// Begins a run, and a datagram if none is open, and says whether a page of `size` bytes fits after that.
    fn open_run(&mut self, run: Run, size: usize) -> bool {
        let (before, flags) = (self.out.bytes.len(), if self.datagram.is_some() { SPLIT } else { 0 });
        if !self.is_open {
            Header { flags, sequence: self.acks.next_sequence() as u16, ..self.header }
                .write(&mut self.out.bytes);
        }
        run.write(&mut self.out.bytes);
        if !self.room.fits(before, self.out.bytes.len() + size) {
            self.out.bytes.truncate(before);
            return false;
        }
        if !std::mem::replace(&mut self.is_open, true) {
            self.datagram
                .replace(before)
                .into_iter()
                .for_each(|former| *self.out.bytes.byte_at(former) |= SPLIT);
            self.out.seal(self.outgoing.viewer.identity.viewer, Channel::Unreliable, before);
            self.acks.end_datagram();
        }
        self.datagram.into_iter().for_each(|start| *self.out.bytes.byte_at(start) |= CROWD);

        true
    }
}

impl PageSink for PageWriter<'_> {
    #[inline]
    fn take<'a>(&mut self, first: PageId, class: ClassId, pages: impl Iterator<Item = &'a [u8]>) -> Taken {
        let (mut taken, mut count_at) = (Taken::default(), 0);
        for page in pages.take(u8::MAX.into()) {
            let before = self.out.bytes.len();
            taken.is_full = match taken.count {
                0 => !self.open_run(Run { first, class }, page.len()),
                _ => !self.room.fits(before, before + page.len()),
            };
            if taken.is_full {
                break;
            }
            count_at = if taken.count == 0 { self.out.bytes.len() - 1 } else { count_at };
            self.out.bytes.bytes(page);
            taken.count += 1;
        }
        if taken.count > 0 {
            *self.out.bytes.byte_at(count_at) = taken.count;
        }
        Taken { sequence: self.acks.next_sequence().wrapping_sub(1), ..taken }
    }
}
