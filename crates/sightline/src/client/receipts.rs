//! Which datagrams have arrived, and so for which ticks silence about an entity means that it rested.

use crate::path::LostTicks;
use crate::time::Tick;
use crate::wire::datagram::{self, Header};
use crate::wire::nearest;
use crate::wire::uplink::Received;

/// A lost datagram before a long silence casts doubt on at most this many ticks of it.
const DOUBT_PER_LOSS: u64 = 8;
const LOSS_SMOOTHING: f64 = 0.005;

#[derive(Debug, Default)]
pub(crate) struct Receipts {
    received: Option<Received>,
    /// Bit `n` is set if the datagram `n` before the newest had a pose that couldn't be read.
    unread: u128,
    pub(super) newest_tick: Tick,
    newest_flags: u8,
    first_sequence: u16,
    pub(super) lost: LostTicks,
    /// The recent share of datagrams that were lost.
    pub(super) loss: f64,
}

impl Receipts {
    pub(super) fn new(welcome_tick: Tick) -> Self {
        Self { first_sequence: welcome_tick.0 as u16, ..Self::default() }
    }

    /// What to tell the server.
    pub(crate) fn report(&self) -> Option<Received> {
        let (is_unread, earlier) = (self.unread & 1 == 1, (self.unread >> 1) as u64);
        self.received.map(|it| Received { is_unread, missing: it.missing | earlier, ..it })
    }

    /// Has a datagram that was accepted count as lost, since it has a pose that can't be read.
    pub(super) fn note_unread(&mut self, header: Header, tick: Tick) {
        let age = self.received.map_or(0, |it| it.newest.wrapping_sub(header.sequence));
        self.unread |= 1u128.unbounded_shl(age.into());
        self.lost.mark(tick..=tick);
    }

    /// A datagram's whole tick, of which its header has the low bits.
    pub(crate) fn tick_of(&self, header: Header, message_tick: Tick) -> Tick {
        Tick(nearest(message_tick.max(self.newest_tick).0 as i64, header.tick.into(), Header::TICK_BITS)
            as u64)
    }

    /// Notes a datagram. Returns false for a duplicate, or for one too old to tell.
    pub(crate) fn accept(&mut self, header: Header, tick: Tick) -> bool {
        let Some(Received { newest, missing, .. }) = &mut self.received else {
            self.received = Some(Received { newest: header.sequence, is_unread: false, missing: u64::MAX });
            (self.newest_tick, self.newest_flags) = (tick, header.flags);
            self.lost.advance(tick);
            if header.sequence != self.first_sequence {
                self.lost.mark(Tick::ZERO..=tick.back(1));
            }
            return true;
        };
        let ahead = header.sequence.wrapping_sub(*newest);
        // The tick decides first, since sequence numbers can wrap during a long outage.
        if tick < self.newest_tick || (tick == self.newest_tick && ahead.cast_signed() <= 0) {
            let bit = 1u64.checked_shl(u32::from(!ahead)).unwrap_or(0);
            let is_new = std::mem::replace(missing, *missing & !bit) & bit != 0;
            if is_new {
                // It was only overtaken.
                self.loss = (self.loss - LOSS_SMOOTHING).max(0.0);
            }
            return is_new;
        }
        let lost = u32::from(ahead.wrapping_sub(1));
        *newest = header.sequence;
        self.unread = self.unread.unbounded_shl(lost + 1);
        *missing = !(!*missing << 1 | 1).checked_shl(lost).unwrap_or(0);
        self.loss =
            (1.0 - (1.0 - self.loss) * (1.0 - LOSS_SMOOTHING).powi(lost as i32)) * (1.0 - LOSS_SMOOTHING);
        self.advance(tick, header.flags, lost.into());
        true
    }

    fn advance(&mut self, tick: Tick, flags: u8, lost: u64) {
        let (before, flags_before) = (self.newest_tick, self.newest_flags);
        (self.newest_tick, self.newest_flags) = (tick, flags);
        self.lost.advance(tick);
        if lost > 0 {
            // What was lost may be of either tick too, if that has several datagrams.
            let is_whole = |flags: u8| u64::from(flags & datagram::SPLIT == 0);
            let first = (before + is_whole(flags_before)).max(tick.back(lost * DOUBT_PER_LOSS));
            self.lost.mark(first..=tick.back(is_whole(flags)));
        }
    }
}
