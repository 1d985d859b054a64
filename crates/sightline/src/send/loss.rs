//! Whether a link loses little enough for poses to be guessed along lines.
//!
//! A client that loses three of an entity's four turns can read none of its lines until the server has heard so. That is
//! rare at 2% of loss, and would happen every second at 20%.

use crate::wire::uplink::Received;

/// How many datagrams have to arrive to make up for a loss. So lines are used up to about 7% of loss.
const COST: i16 = 14;
/// A link has to deliver this many first, since one that loses much seldom does.
const PROBATION: i16 = 4;
/// How much of its past counts for a link, and against it.
const CREDIT: std::ops::RangeInclusive<i16> = -10 * COST..=4 * COST;

#[derive(Debug)]
pub(super) struct LossMeter {
    credit: i16,
}

impl Default for LossMeter {
    fn default() -> Self {
        Self { credit: -PROBATION }
    }
}

impl LossMeter {
    pub(super) fn allows_lines(&self) -> bool {
        self.credit >= 0
    }

    /// Follows an ack that speaks of `count` datagrams for the first time. A run of losses counts as one, since it stalls
    /// a client only once.
    #[inline]
    pub(super) fn note(&mut self, received: Received, count: u32) {
        let missing = received.missing << 1 | u64::from(!received.has(0));
        let count = count.min(u64::BITS - 1);
        let runs =
            if missing == 0 { 0 } else { (missing & !(missing >> 1) & ((1 << count) - 1)).count_ones() };
        self.credit = (self.credit + count as i16 - COST * runs as i16).clamp(*CREDIT.start(), *CREDIT.end());
    }
}
