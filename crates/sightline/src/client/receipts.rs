//! Which datagrams have arrived, and so for which ticks silence about an entity means that it rested.

use crate::wire::datagram::{self, Header};
use crate::wire::nearest;
use crate::wire::uplink::Received;

/// A lost datagram before a long silence casts doubt on at most this many ticks of it.
const DOUBT_PER_LOSS: u64 = 8;
const LOSS_SMOOTHING: f64 = 0.02;

#[derive(Debug, Default)]
pub(crate) struct Receipts {
    pub(crate) received: Option<Received>,
    pub(super) newest_tick: u64,
    newest_flags: u8,
    first_sequence: u16,
    /// Bit `n` is set if a pose of the tick `n` before the newest may have been lost or held back.
    doubt: u128,
    /// The recent share of datagrams that were lost.
    pub(super) loss: f64,
}

impl Receipts {
    pub(super) fn new(welcome_tick: u64) -> Self {
        Self { first_sequence: welcome_tick as u16, ..Self::default() }
    }

    /// A datagram's whole tick, of which its header has the low bits.
    pub(crate) fn tick_of(&self, header: Header, message_tick: u64) -> u64 {
        nearest(message_tick.max(self.newest_tick) as i64, header.tick.into(), u32::BITS) as u64
    }

    /// Notes a datagram. Returns false for a duplicate, or for one too old to tell.
    pub(crate) fn accept(&mut self, header: Header, tick: u64) -> bool {
        let Some(Received { newest, missing }) = &mut self.received else {
            self.received = Some(Received { newest: header.sequence, missing: u64::MAX });
            (self.newest_tick, self.newest_flags) = (tick, header.flags);
            self.doubt = if self.is_rationed() || header.sequence != self.first_sequence { !1 } else { 0 };
            return true;
        };
        let ahead = header.sequence.wrapping_sub(*newest);
        // The tick decides first, since sequence numbers can wrap during a long outage.
        if tick < self.newest_tick || (tick == self.newest_tick && ahead.cast_signed() <= 0) {
            let bit = 1u64.checked_shl(u32::from(!ahead)).unwrap_or(0);
            return std::mem::replace(missing, *missing & !bit) & bit != 0;
        }
        let lost = u32::from(ahead.wrapping_sub(1));
        *newest = header.sequence;
        *missing = !(!*missing << 1 | 1).checked_shl(lost).unwrap_or(0);
        self.loss =
            (1.0 - (1.0 - self.loss) * (1.0 - LOSS_SMOOTHING).powi(lost as i32)) * (1.0 - LOSS_SMOOTHING);
        self.advance(tick, header.flags, lost.into());
        true
    }

    pub(super) fn is_doubtful(&self, tick: u64) -> bool {
        self.doubt & self.bit(tick) != 0
    }

    pub(super) fn cast_doubt(&mut self, tick: u64) {
        self.doubt |= self.bit(tick);
    }

    pub(super) fn is_rationed(&self) -> bool {
        self.newest_flags & datagram::RATIONED != 0
    }

    fn advance(&mut self, tick: u64, flags: u8, lost: u64) {
        let (before, split_before) = (self.newest_tick, self.newest_flags & datagram::SPLIT != 0);
        let elapsed = (tick - before).min(127);
        self.doubt <<= elapsed;
        (self.newest_tick, self.newest_flags) = (tick, flags);

        let skipped = elapsed.saturating_sub(1);
        let doubted = if self.is_rationed() { skipped } else { skipped.min(lost * DOUBT_PER_LOSS) };
        self.doubt |= ((1 << doubted) - 1) << 1;
        if self.is_rationed() || (lost > 0 && flags & datagram::SPLIT != 0) {
            self.cast_doubt(tick);
        }
        if lost > 0 && split_before {
            self.cast_doubt(before);
        }
    }

    fn bit(&self, tick: u64) -> u128 {
        self.newest_tick.checked_sub(tick).filter(|&age| age < 128).map_or(0, |age| 1 << age)
    }
}
