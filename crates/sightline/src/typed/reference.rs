//! References to entities, and finding them in an encoded value.

use std::cell::Cell;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};
use crate::ids::NetId;
use crate::wire::targets::REFERENCE_SIZE;

thread_local! {
    /// Serde passes no context, so a reference notes here that it has been encoded.
    static IS_ENCODED: Cell<bool> = const { Cell::new(false) };
    /// While this is set, a reference is encoded with every bit inverted.
    static IS_INVERTED: Cell<bool> = const { Cell::new(false) };
}

/// Names an entity from within a component, or the world's state. A client reads the net id only while it has
/// a replica of that entity, and otherwise learns nothing of it.
///
/// It is encoded as 8 bytes: the net id, little-endian, or 0 for unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reference(Option<NetId>);

impl Reference {
    /// What a client reads without a replica of the target. The game can also write it, for no target.
    pub const UNKNOWN: Self = Self(None);

    /// A reference to whichever entity has this net id.
    pub const fn to(target: NetId) -> Self {
        Self(Some(target))
    }

    /// The target, unless it is unknown.
    pub const fn net_id(self) -> Option<NetId> {
        self.0
    }

    /// Runs `encode`, and says whether it has met a reference.
    pub(crate) fn is_met_by<R>(encode: impl FnOnce() -> R) -> (R, bool) {
        IS_ENCODED.set(false);
        (encode(), IS_ENCODED.get())
    }

    /// Encodes a value over what `bytes` held, and returns the offsets of its references.
    pub(super) fn encode<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> Result<Vec<usize>> {
        bytes.clear();
        IS_ENCODED.set(false);
        *bytes = postcard::to_extend(value, std::mem::take(bytes)).map_err(super::mismatch::<T>)?;
        if !IS_ENCODED.get() {
            return Ok(Vec::new());
        }
        // The references are where a second encoding differs, however deep they lie in the type.
        let inverted = Inversion::begin().encode(value)?;
        let differing = Vec::from_iter((0..bytes.len()).filter(|&at| inverted.get(at) != Some(&bytes[at])));
        let is_reference = |run: &[usize]| {
            run.len() == REFERENCE_SIZE
                && run[REFERENCE_SIZE - 1] == run[0] + REFERENCE_SIZE - 1
                && run.iter().all(|&at| inverted[at] == !bytes[at])
        };
        if inverted.len() != bytes.len() || !differing.chunks(REFERENCE_SIZE).all(is_reference) {
            return Err(Error::MisplacedReference(
                "a type that alters its bytes, or encodes differently each time",
            ));
        }
        Ok(differing.into_iter().step_by(REFERENCE_SIZE).collect())
    }
}

/// Ends when it is dropped, so also after a panic in the game's `Serialize`.
struct Inversion;

impl Inversion {
    fn begin() -> Self {
        IS_INVERTED.set(true);
        Self
    }

    fn encode<T: Serialize + ?Sized>(self, value: &T) -> Result<Vec<u8>> {
        postcard::to_allocvec(value).map_err(super::mismatch::<T>)
    }
}

impl Drop for Inversion {
    fn drop(&mut self) {
        IS_INVERTED.set(false);
    }
}

impl From<NetId> for Reference {
    fn from(target: NetId) -> Self {
        Self::to(target)
    }
}

impl Serialize for Reference {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        IS_ENCODED.set(true);
        let number = self.0.map_or(0, NetId::get);
        if IS_INVERTED.get() { !number } else { number }.to_le_bytes().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Reference {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|bytes| Self(NetId::new(u64::from_le_bytes(bytes))))
    }
}
