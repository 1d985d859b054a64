//! Assigning net ids that don't count spawns, since a gap between two would betray the hidden ones.

use std::hash::{BuildHasher, RandomState};

use siphasher::sip::SipHasher13;

use crate::ids::NetId;

const HALF_BITS: u32 = 17;
const HALF_MASK: u64 = (1 << HALF_BITS) - 1;
/// As many as NIST's FF1, which is the same construction.
const ROUNDS: u64 = 10;
/// A lone server's ids are clear of a game's own 32-bit ones, and each is a varint of 5 bytes.
const USUAL_FIRST: u64 = 1 << (2 * HALF_BITS);

/// Gives out the 2³⁴ numbers from `first` on, in an order that only the key reveals, and then starts again.
#[derive(Debug)]
pub(super) struct NetIdSequence {
    pub(super) first: u64,
    count: u64,
    hasher: SipHasher13,
}

impl NetIdSequence {
    /// With a `seed` of 0 the key is random.
    pub(super) fn new(seed: u32) -> Self {
        let key = |half: u8| if seed == 0 { RandomState::new().hash_one(half) } else { seed.into() };
        Self { first: USUAL_FIRST, count: 0, hasher: SipHasher13::new_with_keys(key(0), key(1)) }
    }

    /// `None` if the number is 0.
    pub(super) fn next(&mut self) -> Option<NetId> {
        self.count += 1;
        NetId::new(self.first.wrapping_add(self.permute(self.count)))
    }

    /// A Feistel network over the low 34 bits, which is one to one whatever the hash.
    fn permute(&self, count: u64) -> u64 {
        let (mut high, mut low) = (count >> HALF_BITS & HALF_MASK, count & HALF_MASK);
        for round in 0..ROUNDS {
            let hash = self.hasher.hash(&(round << HALF_BITS | low).to_le_bytes()[..3]);
            (high, low) = (low, high ^ (hash & HALF_MASK));
        }
        high << HALF_BITS | low
    }
}
