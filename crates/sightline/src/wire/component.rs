//! The record that changes one component, of an entity or of the world's state.

use super::patch::{self, MIN_BASE_SIZE};
use super::{Decoded, Reader, Writer};
use crate::error::DecodeError;
use crate::slots::Slot;

const OF_THE_WORLD: u8 = 1 << 3;

/// Bytes, or how they differ from those that the receiver has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Content<'a> {
    Whole(&'a [u8]),
    Patch(&'a [u8]),
}

impl<'a> Content<'a> {
    /// Whichever is shorter. A patch is written to `buffer`.
    pub(crate) fn between(old: &[u8], new: &'a [u8], buffer: &'a mut Writer) -> Self {
        let is_shorter = old.len() >= MIN_BASE_SIZE && patch::write(old, new, buffer);
        if is_shorter { Self::Patch(buffer.written()) } else { Self::Whole(new) }
    }

    pub(crate) fn apply(self, old: &[u8]) -> Decoded<Vec<u8>> {
        match self {
            Self::Whole(bytes) => Ok(bytes.to_vec()),
            Self::Patch(bytes) => patch::apply(old, bytes),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Update<'a> {
    Removed,
    Value(Content<'a>),
    /// The [`targets`](super::targets) of its references, as far as the viewer holds them.
    Targets(Content<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ComponentRecord<'a> {
    /// `None` for the world's state.
    pub(crate) slot: Option<Slot>,
    pub(crate) key: u8,
    pub(crate) update: Update<'a>,
}

impl<'a> ComponentRecord<'a> {
    #[inline]
    pub(super) fn flags(&self) -> u8 {
        self.parts().0 | if self.slot.is_none() { OF_THE_WORLD } else { 0 }
    }

    #[inline]
    pub(super) fn write(&self, out: &mut Writer) {
        self.slot.into_iter().for_each(|slot| out.slot(slot));
        out.u8(self.key);
        self.parts().1.into_iter().for_each(|bytes| out.blob(bytes));
    }

    pub(super) fn read(flags: u8, reader: &mut Reader<'a>) -> Decoded<Self> {
        let (slot, key) = (reader.when(flags & OF_THE_WORLD == 0, Reader::slot)?, reader.u8()?);
        let update = match flags & !OF_THE_WORLD {
            0 => Update::Removed,
            1 => Update::Value(Content::Whole(reader.body()?)),
            2 => Update::Value(Content::Patch(reader.body()?)),
            3 => Update::Targets(Content::Whole(reader.body()?)),
            4 => Update::Targets(Content::Patch(reader.body()?)),
            _ => return Err(DecodeError::Senseless("an unknown record")),
        };
        Ok(Self { slot, key, update })
    }

    #[inline]
    fn parts(&self) -> (u8, Option<&'a [u8]>) {
        match self.update {
            Update::Removed => (0, None),
            Update::Value(Content::Whole(bytes)) => (1, Some(bytes)),
            Update::Value(Content::Patch(bytes)) => (2, Some(bytes)),
            Update::Targets(Content::Whole(bytes)) => (3, Some(bytes)),
            Update::Targets(Content::Patch(bytes)) => (4, Some(bytes)),
        }
    }
}
