//! Which entities a component's references name. Its value has zeros in their places, so all viewers can share it.

use super::{Decoded, Reader, Writer, ensure};
use crate::ids::NetId;

/// A reference is a little-endian net id, or 0 for unknown.
pub(crate) const REFERENCE_SIZE: usize = 8;
/// In one component. Their list then fits a body.
pub(crate) const MAX_REFERENCES: usize = 1024;

/// Writes offsets, each with its target, over what `out` held. They ascend, and don't overlap.
pub(crate) fn write(targets: impl IntoIterator<Item = (usize, NetId)>, out: &mut Writer) {
    out.truncate(0);
    let mut end = 0;
    for (offset, target) in targets {
        out.varint((offset - end) as u64);
        out.varint(target.get());
        end = offset + REFERENCE_SIZE;
    }
}

/// The offsets and targets of a list that has been written here, or [checked](check).
pub(crate) fn read(list: &[u8]) -> impl Iterator<Item = (usize, NetId)> {
    entries(list).map_while(Result::ok)
}

/// Whether a list fits a value of this size.
pub(crate) fn check(list: &[u8], size: usize) -> Decoded<()> {
    entries(list)
        .try_for_each(|entry| ensure(entry?.0 + REFERENCE_SIZE <= size, "a reference outside its value"))
}

/// Gives each listed reference of a value its target's net id if that `is_known`, and otherwise 0. Says whether
/// that has changed the value.
pub(crate) fn fill(value: &mut [u8], list: &[u8], is_known: impl Fn(NetId) -> bool) -> bool {
    let mut has_changed = false;
    for (offset, target) in read(list) {
        if let Some(place) = value.get_mut(offset..offset + REFERENCE_SIZE) {
            let bytes = if is_known(target) { target.get() } else { 0 }.to_le_bytes();
            has_changed |= *place != bytes;
            place.copy_from_slice(&bytes);
        }
    }
    has_changed
}

fn entries(list: &[u8]) -> impl Iterator<Item = Decoded<(usize, NetId)>> {
    let (mut reader, mut end) = (Reader::new(list), 0);
    std::iter::from_fn(move || {
        (reader.remaining() > 0).then(|| {
            let offset = end + usize::from(reader.number::<u16>()?);
            end = offset + REFERENCE_SIZE;
            Ok((offset, reader.net_id()?))
        })
    })
}
