//! A viewer numbers what it holds with small slots, so that sets of held entities are bitmaps.

/// Slots come in blocks of one machine word.
pub(crate) const BLOCK: usize = 64;

/// The most entities that one viewer can hold. The last block is kept free for sentinels.
pub(crate) const MAX_SLOTS: usize = (1 << 16) - BLOCK;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(pub(crate) u16);

impl Slot {
    pub(crate) fn new(block: usize, lane: usize) -> Self {
        Self((block * BLOCK + lane) as u16)
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn block(self) -> usize {
        self.index() / BLOCK
    }

    pub(crate) fn lane(self) -> usize {
        self.index() % BLOCK
    }

    pub(crate) fn bit(self) -> u64 {
        1 << self.lane()
    }
}

/// The positions of a word's set bits, lowest first.
#[inline]
pub(crate) fn lanes(mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        (bits != 0).then(|| {
            let lane = bits.trailing_zeros() as usize % BLOCK;
            bits &= bits - 1;
            lane
        })
    })
}

/// The lowest `count` of the set bits.
pub(crate) fn lowest(bits: u64, count: usize) -> u64 {
    bits ^ (0..count.min(BLOCK)).fold(bits, |rest, _| rest & rest.wrapping_sub(1))
}

/// The slots that a block's bitmap stands for.
pub(crate) fn slots(block: usize, bits: u64) -> impl Iterator<Item = Slot> {
    lanes(bits).map(move |lane| Slot::new(block, lane))
}

/// A set of slots that grows as needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct SlotSet(Vec<u64>);

impl SlotSet {
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn block(&self, block: usize) -> u64 {
        self.0.get(block).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn insert_block(&mut self, block: usize, bits: u64) {
        if block >= self.0.len() {
            self.0.resize(block + 1, 0);
        }
        self.0[block] |= bits;
    }

    pub(crate) fn insert(&mut self, slot: Slot) {
        self.insert_block(slot.block(), slot.bit());
    }

    /// Takes out a slot that is in, or puts in one that isn't.
    pub(crate) fn toggle(&mut self, slot: Slot) {
        self.insert_block(slot.block(), 0);
        self.0[slot.block()] ^= slot.bit();
    }

    /// The lowest slot whose number is at least `first`.
    pub(crate) fn first_from(&self, first: usize) -> Option<Slot> {
        let later =
            |block: usize| if block == first / BLOCK { u64::MAX << (first % BLOCK) } else { u64::MAX };
        (first / BLOCK..self.0.len()).find_map(|block| slots(block, self.0[block] & later(block)).next())
    }

    pub(crate) fn contains(&self, slot: Slot) -> bool {
        self.block(slot.block()) & slot.bit() != 0
    }
}
