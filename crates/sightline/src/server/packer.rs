//! Filling one viewer's datagrams, and starting another when one is full.

use super::courier::Errand;
use super::delivery::{Cargo, Delivery};
use super::outbox::Outbox;
use crate::slots::{BLOCK, lanes};
use crate::wire::PoseChain;
use crate::wire::datagram::{self, Header, Item, LongPose, MAX_BITMAP_SIZE, Section};
use crate::{Channel, RotationForm};

/// A section's count, and the number of its first block.
const MAX_SECTION_HEADER: usize = 3;

pub(super) struct Packer<'a> {
    errand: &'a Errand<'a>,
    pub(super) delivery: &'a mut Delivery,
    out: &'a mut Outbox,
    max_size: usize,
    flags: u8,
    /// Where the open datagram starts.
    start: Option<usize>,
    /// The open section, and where its count is.
    section: Option<(Section, usize)>,
    /// The block that the open section would describe next.
    next_block: usize,
    chain: PoseChain,
}

impl<'a> Packer<'a> {
    #[inline]
    pub(super) fn new(
        errand: &'a Errand<'a>,
        delivery: &'a mut Delivery,
        max_size: usize,
        flags: u8,
        out: &'a mut Outbox,
    ) -> Self {
        let chain = PoseChain::default();
        Self { errand, delivery, out, max_size, flags, start: None, section: None, next_block: 0, chain }
    }

    /// Adds the short poses of some slots of one block. Blocks come in order within a section.
    #[inline]
    pub(super) fn short_poses(&mut self, section: Section, form: RotationForm, block: usize, mut bits: u64) {
        while bits != 0 {
            let skipped = if self.count_of(section).is_some() { block - self.next_block } else { 0 };
            let overhead = MAX_SECTION_HEADER + skipped + MAX_BITMAP_SIZE;
            let fitting = self.room().saturating_sub(overhead) / form.short_size();
            if fitting == 0 || usize::from(self.count_of(section).unwrap_or(0)) + skipped >= u8::MAX.into() {
                self.split();
                continue;
            }
            let taken = if fitting >= BLOCK { bits } else { lowest(bits, fitting) };
            if self.enter(section) {
                self.out.bytes.varint(block as u64);
            }
            (0..skipped).for_each(|_| datagram::write_bitmap(&mut self.out.bytes, 0));
            datagram::write_bitmap(&mut self.out.bytes, taken);
            self.count(skipped + 1);
            self.copy_poses(form, block, taken);
            self.carries(Cargo::Poses, block, taken);
            self.next_block = block + 1;
            bits &= !taken;
            if bits != 0 {
                self.split();
            }
        }
    }

    /// Adds an item, which must fit an empty datagram.
    #[inline]
    pub(super) fn item(&mut self, item: &Item<'_>) {
        if self.room() > 1 && self.count_of(Section::Items) != Some(u8::MAX) {
            self.enter(Section::Items);
            let before = self.out.bytes.len();
            item.write(&mut self.out.bytes, &mut self.chain);
            if self.start.is_some_and(|start| self.out.bytes.len() - start <= self.max_size) {
                return self.count_item(item, before);
            }
            self.out.bytes.truncate(before);
        }
        self.split();
        self.enter(Section::Items);
        let before = self.out.bytes.len();
        item.write(&mut self.out.bytes, &mut self.chain);
        self.count_item(item, before);
    }

    /// Notes that the open datagram has something for these slots.
    #[inline]
    pub(super) fn carries(&mut self, cargo: Cargo, block: usize, bits: u64) {
        self.delivery.launch(cargo, block, bits, &self.errand.frame.world.motion.generations);
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.start.is_some()
    }

    #[inline]
    pub(super) fn open(&mut self) {
        self.start = Some(self.out.bytes.len());
        let (sequence, tick) = (self.delivery.next_sequence as u16, self.errand.frame.world.tick as u32);
        Header { flags: self.flags, sequence, tick }.write(&mut self.out.bytes);
    }

    #[inline]
    pub(super) fn finish(&mut self) {
        if let Some(start) = self.start.take() {
            self.out.seal(self.errand.interest.identity.viewer, Channel::Unreliable, start);
            self.delivery.next_sequence = self.delivery.next_sequence.wrapping_add(1);
        }
    }

    /// Ends the open datagram, if there is one, and opens the next.
    #[inline]
    fn split(&mut self) {
        if let Some(start) = self.start {
            self.flags |= datagram::SPLIT;
            *self.out.bytes.byte_at(start) |= datagram::SPLIT;
            self.finish();
            (self.section, self.chain) = (None, PoseChain::default());
        }
        self.open();
    }

    #[inline]
    fn room(&self) -> usize {
        self.start.map_or(0, |start| start + self.max_size - self.out.bytes.len())
    }

    #[inline]
    fn count_of(&self, section: Section) -> Option<u8> {
        self.section.filter(|&(open, _)| open == section).map(|(_, at)| self.out.bytes.written()[at])
    }

    /// Opens a section unless it is open, and says whether it did.
    #[inline]
    fn enter(&mut self, section: Section) -> bool {
        let Some(start) = self.start.filter(|_| self.count_of(section).is_none()) else { return false };
        *self.out.bytes.byte_at(start) |= section.flag();
        self.section = Some((section, self.out.bytes.len()));
        self.out.bytes.u8(0);
        true
    }

    #[inline]
    fn count(&mut self, more: usize) {
        if let Some((_, at)) = self.section {
            *self.out.bytes.byte_at(at) += more as u8;
        }
    }

    /// Counts an item that has been written from `start` on.
    #[inline]
    fn count_item(&mut self, item: &Item<'_>, start: usize) {
        self.count(1);
        if let Item::LongPose(LongPose { slot, .. }) | Item::Components(slot, _) = *item {
            let (world, row) = (self.errand.frame.world, self.errand.interest.held.row(slot));
            self.out.class_bytes.add(world, [row], self.out.bytes.len() - start);
        }
    }

    #[inline]
    fn copy_poses(&mut self, form: RotationForm, block: usize, bits: u64) {
        let (frame, rows) = (self.errand.frame, &self.errand.interest.held.blocks()[block].rows);
        self.out.class_bytes.add(frame.world, lanes(bits).map(|lane| rows[lane]), form.short_size());
        let out = &mut self.out.bytes;
        if form.short_size() == 4 {
            let room =
                out.room::<{ 4 * BLOCK }>().as_chunks_mut().0.first_chunk_mut().expect("a block of words");
            let copied = frame.kernels.copy_words(rows, bits, &frame.world.motion.words, room);
            return out.claim(4 * copied);
        }
        for lane in lanes(bits) {
            out.low_bytes(frame.world.bodies[rows[lane].index()].quantised.pose.short(), form.short_size());
        }
    }
}

/// The lowest `count` of the set bits.
#[inline]
fn lowest(bits: u64, count: usize) -> u64 {
    if bits.count_ones() as usize <= count {
        bits
    } else {
        lanes(bits).take(count).map(|lane| 1 << lane).sum()
    }
}
