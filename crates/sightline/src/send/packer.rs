//! Filling one viewer's datagrams, and starting another when one is full.

use super::acks::AckTracker;
use super::block_acks::{Carried, Plan};
use super::{Outbox, Outgoing};
use crate::simd::BLOCK_ROOM;
use crate::slots::{lanes, lowest};
use crate::wire::datagram::{self, Header, Item, LongPose, MAX_BLOCK_OVERHEAD, Section};
use crate::wire::{Channel, PoseChain};

/// A block without poses.
const EMPTY_BLOCK: [u8; 2] = [0; 2];
/// Enough for a section's count and first block, and a block with any one pose.
const SMALLEST_ROOM: usize = 3 + MAX_BLOCK_OVERHEAD + 14;
const MAX_COUNT: usize = u8::MAX as usize;

pub(super) struct Packer<'a> {
    outgoing: &'a Outgoing<'a>,
    pub(super) acks: &'a mut AckTracker,
    out: &'a mut Outbox,
    header: Header,
    /// Where the open datagram starts, and where it has to end. While none is open, both are 0.
    start: usize,
    end: usize,
    section: Option<Section>,
    /// How many blocks or items the open section has, and where that is written.
    count: usize,
    count_at: usize,
    /// The block that the open section would describe next.
    next_block: usize,
    chain: PoseChain,
}

impl<'a> Packer<'a> {
    pub(super) fn new(
        outgoing: &'a Outgoing<'a>,
        acks: &'a mut AckTracker,
        header: Header,
        out: &'a mut Outbox,
    ) -> Self {
        let (start, end, section, count, count_at, next_block, chain) = Default::default();
        Self { outgoing, acks, out, header, start, end, section, count, count_at, next_block, chain }
    }

    /// Adds the chosen short poses of one block. Blocks come in order.
    #[inline(always)]
    pub(super) fn short_poses(&mut self, block: usize, plan: &Plan) {
        let (Outgoing { frame, held, diff, .. }, mut bits) = (self.outgoing, plan.chosen & plan.short);
        debug_assert_eq!(bits & !held.blocks()[block].occupied, 0, "an empty slot has no pose");
        while bits != 0 {
            let skipped = if self.section.is_some() { block - self.next_block } else { 0 };
            if self.room() < skipped * EMPTY_BLOCK.len() + SMALLEST_ROOM || self.count + skipped >= MAX_COUNT
            {
                self.split();
                continue;
            }
            if self.open_section(Section::ShortPoses) && block != 0 {
                *self.out.bytes.byte_at(self.start) |= datagram::HAS_FIRST_BLOCK;
                self.out.bytes.varint(block as u64);
            }
            (0..skipped).for_each(|_| self.out.bytes.array(EMPTY_BLOCK));
            self.add_to_count(skipped + 1);

            let (summary, room, mut taken) = (&diff.summaries()[block], self.room(), bits);
            let size = loop {
                let (codes, out) = (frame.summaries().codes(), self.out.bytes.room::<BLOCK_ROOM>());
                match frame.kernels.pack(&summary.0, taken, &plan.strides, codes, out) {
                    size if size <= room => break size,
                    _ => taken = fitting(bits, room, |lane| plan.bits_of(frame, summary, lane)),
                }
            };
            self.out.bytes.claim(size);
            let sizes = lanes(taken)
                .map(|lane| (held.blocks()[block].rows[lane], plan.bits_of(frame, summary, lane)));
            self.out.class_bytes.add_bits(frame, sizes);
            self.carries(Carried::Poses, block, taken);
            self.next_block = block + 1;
            bits &= !taken;
            if bits != 0 {
                self.split();
            }
        }
    }

    /// Adds an item, which must fit an empty datagram.
    #[inline(always)]
    pub(super) fn item(&mut self, item: &Item<'_>) {
        if self.room() <= 1 || (self.section == Some(Section::Items) && self.count == MAX_COUNT) {
            self.split();
        }
        loop {
            self.open_section(Section::Items);
            let before = self.out.bytes.len();
            item.write(&mut self.out.bytes, &mut self.chain);
            if self.out.bytes.len() <= self.end || before <= self.start + Header::MAX_SIZE + 1 {
                return self.count_item(item, before);
            }
            self.out.bytes.truncate(before);
            self.split();
        }
    }

    /// Notes that the open datagram has something for these slots.
    pub(super) fn carries(&mut self, carried: Carried, block: usize, bits: u64) {
        self.acks.note_sent(carried, block, bits, self.outgoing.frame.summaries().epochs());
    }

    pub(super) fn is_open(&self) -> bool {
        self.end != 0
    }

    #[inline]
    pub(super) fn open(&mut self) {
        (self.start, self.end) =
            (self.out.bytes.len(), self.out.bytes.len() + self.outgoing.max_datagram_size);
        Header { sequence: self.acks.next_sequence() as u16, ..self.header }.write(&mut self.out.bytes);
    }

    #[inline]
    pub(super) fn finish(&mut self) {
        if self.is_open() {
            self.out.seal(self.outgoing.viewer.identity.viewer, Channel::Unreliable, self.start);
            self.acks.end_datagram();
            (self.start, self.end) = (0, 0);
        }
    }

    /// Ends the open datagram, if there is one, and opens the next.
    #[inline]
    fn split(&mut self) {
        if self.is_open() {
            self.header.flags |= datagram::SPLIT;
            *self.out.bytes.byte_at(self.start) |= datagram::SPLIT;
            self.finish();
            (self.section, self.count, self.chain) = (None, 0, PoseChain::default());
        }
        self.open();
    }

    fn room(&self) -> usize {
        self.end.saturating_sub(self.out.bytes.len())
    }

    /// Opens a section unless it is open, and says whether it did.
    #[inline]
    fn open_section(&mut self, section: Section) -> bool {
        if self.section == Some(section) {
            return false;
        }
        *self.out.bytes.byte_at(self.start) |= section.flag();
        (self.section, self.count, self.count_at) = (Some(section), 0, self.out.bytes.len());
        self.out.bytes.u8(0);
        true
    }

    fn add_to_count(&mut self, more: usize) {
        self.count += more;
        *self.out.bytes.byte_at(self.count_at) = self.count as u8;
    }

    /// Counts an item that has been written from `start` on.
    fn count_item(&mut self, item: &Item<'_>, start: usize) {
        self.add_to_count(1);
        let slot = match *item {
            Item::LongPose(LongPose { slot, .. }) | Item::Components(slot, _) => slot,
            Item::Prediction(state) => state.pawn_slot(),
            _ => return,
        };
        let Outgoing { frame, held, .. } = self.outgoing;
        self.out.class_bytes.add(frame, held.row(slot), self.out.bytes.len() - start);
    }
}

/// As many of the lowest slots as are sure to fit a block of `room` bytes.
#[cold]
fn fitting(slots: u64, room: usize, bits_of: impl Fn(usize) -> usize) -> u64 {
    let left = |room: &mut usize, lane| room.checked_sub(bits_of(lane)).inspect(|&left| *room = left);
    lowest(slots, lanes(slots).scan(8 * (room - MAX_BLOCK_OVERHEAD), left).count())
}
