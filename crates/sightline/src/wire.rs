//! The byte layouts of `docs/wire.md`. This module knows nothing of worlds or viewers.

mod ability;
mod bits;
mod bytes;
pub(crate) mod clip;
pub(crate) mod component;
pub(crate) mod crowd;
pub(crate) mod datagram;
pub(crate) mod list;
pub(crate) mod message;
pub(crate) mod patch;
mod pose;
pub(crate) mod prediction;
mod remainder;
pub(crate) mod short;
pub(crate) mod targets;
#[cfg(test)]
mod tests;
pub(crate) mod uplink;
mod welcome;

pub use self::ability::{AbilityEvent, AbilityHead, AbilityKind, Direction, Hit, HitShape, Victim};
pub(crate) use self::bits::width_of;
pub(crate) use self::bytes::{Reader, Writer};
pub use self::clip::Clip;
pub(crate) use self::pose::{PRECISION, PoseChain, PoseFormat, WirePose, encode_angle, encode_quat, round};
pub(crate) use self::remainder::Remainder;
pub use self::welcome::ClassInfo;
pub(crate) use self::welcome::{MAX_CLASS_NAME, MAX_TICK_RATE, Welcome};
use crate::error::DecodeError;

/// The version of the wire format. A client refuses a server with any other.
pub const PROTOCOL_VERSION: u32 = 2;

pub(crate) const MAX_DATAGRAM_SIZE: usize = 65_000;
pub(crate) const MAX_MESSAGE_SIZE: usize = 64 << 20;
pub(crate) const MAX_MARKERS: u32 = 4096;

/// The two things that the engine asks of a transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Channel {
    /// Messages that arrive whole, once and in order.
    Reliable,
    /// Datagrams, which may be lost, delayed, duplicated and reordered.
    Unreliable,
}

/// Why a client no longer holds an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LeaveReason {
    /// It is out of range, out of budget or no longer authorized. A client can't tell which.
    OutOfView,
    /// It no longer exists.
    Despawned,
    /// Walls cover it. Only a server says this: a client keeps the replica, and gets a [`Change::Covered`](crate::Change::Covered).
    Covered,
}

pub(crate) type Decoded<T> = Result<T, DecodeError>;

pub(crate) fn ensure(condition: bool, otherwise: &'static str) -> Decoded<()> {
    if condition { Ok(()) } else { Err(DecodeError::Senseless(otherwise)) }
}

pub(crate) fn ensure_size(bytes: &[u8], limit: usize) -> Decoded<()> {
    if bytes.len() <= limit { Ok(()) } else { Err(DecodeError::Oversized { size: bytes.len(), limit }) }
}

/// The number nearest to `near` whose low `bits` bits are those of `low`.
pub(crate) fn nearest(near: i64, low: u64, bits: u32) -> i64 {
    let unused = 64 - bits;
    near.wrapping_add((low.wrapping_sub(near as u64) as i64) << unused >> unused)
}
