//! The one account of where and when a client draws an entity. Times are in ticks.
//!
//! A client builds a [`Track`] from the poses that arrive. A rewind builds the same track from the poses
//! that were sent. They agree because what is drawn at render time `t` depends only on the payloads up to
//! tick `t + BASE_DELAY`, which a client on a sound link always has by then.

mod cadence;
mod chain;
mod lost;
mod replay;
mod track;
mod transfer;

pub(crate) use self::cadence::{Cadence, Rate, Step};
pub(crate) use self::chain::Chain;
pub(crate) use self::lost::LostTicks;
pub(crate) use self::replay::{Recorded, Replay, check_rewindable};
pub(crate) use self::track::{BASELINE, Sample, Track};
pub(crate) use self::transfer::Transfer;

/// How many ticks a client renders behind the newest news, at least. That is enough to interpolate what is
/// sent on every second tick, so with the default intervals all entities share one render time.
pub(crate) const BASE_DELAY: f64 = 2.0;

/// What all tracks of one viewer have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream<'a> {
    /// How late the byte budget has made poses.
    pub(crate) holdback: &'a Cadence,
    pub(crate) lost: LostTicks,
    pub(crate) tick_rate: u32,
}
