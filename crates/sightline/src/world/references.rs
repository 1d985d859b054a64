//! The references in components, and which entities refer to which.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::ids::{NetId, Row};
use crate::wire::Writer;
use crate::wire::targets::{self, MAX_REFERENCES, REFERENCE_SIZE};

/// The part of a component that not every reader of it may know.
#[derive(Clone, Debug)]
pub(super) struct References {
    /// A list of [`targets`], which is not empty.
    pub(super) targets: Vec<u8>,
    /// The value with their net ids in place, as the game reads it.
    pub(super) filled: Vec<u8>,
}

impl References {
    /// Takes the listed references out of a value, and leaves zeros.
    pub(super) fn take(value: &mut [u8], list: &[u8]) -> Option<Box<Self>> {
        (!list.is_empty()).then(|| {
            let mut filled = value.to_vec();
            targets::fill(&mut filled, list, |_| true);
            targets::fill(value, list, |_| false);
            Box::new(Self { targets: list.to_vec(), filled })
        })
    }

    /// Lists the targets of the references at these offsets of a value.
    pub(super) fn list(value: &[u8], offsets: &[usize]) -> Result<Writer> {
        Error::check_limit("references in a component", offsets.len(), MAX_REFERENCES)?;
        let (mut found, mut end, mut list) = (Vec::new(), 0, Writer::default());
        for &offset in offsets {
            let place = value.get(offset..).and_then(<[u8]>::first_chunk).filter(|_| offset >= end);
            let expected = "the start of 8 bytes of the value, after those of the reference before it";
            Error::check_value("a reference's offset", offset as f64, place.is_some(), expected)?;
            found.extend(place.and_then(|&id| NetId::new(u64::from_le_bytes(id))).map(|id| (offset, id)));
            end = offset + REFERENCE_SIZE;
        }
        targets::write(found, &mut list);
        Ok(list)
    }
}

/// Each target, with the entities and keys of the components that refer to it.
#[derive(Debug, Default)]
pub(crate) struct Referrers(BTreeSet<(NetId, Row, u8)>);

impl Referrers {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of(&self, target: NetId) -> impl Iterator<Item = Row> {
        self.0.range((target, Row(0), 0)..=(target, Row(u32::MAX), u8::MAX)).map(|&(_, row, _)| row)
    }

    /// Follows one component from one list of targets to the next.
    pub(super) fn replace(&mut self, row: Row, key: u8, former: &[u8], now: &[u8]) {
        if former != now {
            targets::read(former).for_each(|(_, target)| _ = self.0.remove(&(target, row, key)));
            self.0.extend(targets::read(now).map(|(_, target)| (target, row, key)));
        }
    }
}
