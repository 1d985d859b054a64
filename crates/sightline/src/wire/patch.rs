//! The difference between two values, as new bytes and runs that are copied from the old value.

use super::list::MAX_BODY_SIZE;
use super::{Decoded, Reader, Writer, ensure, ensure_size};
use crate::error::DecodeError;

/// A smaller value is always sent whole, since a patch would save next to nothing.
pub(crate) const MIN_BASE_SIZE: usize = 32;
/// A shorter run costs as much as its bytes.
const MIN_RUN: usize = 4;
/// A run this long is no accident, and ends a search.
const SURE_RUN: usize = 48;
/// How far around the expected place a search looks at first.
const NEAR: usize = 16;
/// The places that all searches together may try, for each byte of the value. It keeps the time linear.
const EFFORT: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
struct Run {
    /// Its place in the old value.
    from: usize,
    len: usize,
}

/// Writes a patch from `old` to `new` over what `out` held, and says whether it is shorter than `new`.
pub(crate) fn write(old: &[u8], new: &[u8], out: &mut Writer) -> bool {
    out.truncate(0);
    let (mut effort, mut allowance) = (EFFORT * new.len(), old.len());
    // The patch covers `new` up to `written`, and its last run ended at `cursor` in `old`.
    let (mut written, mut cursor, mut at, mut last_sure) = (0, 0, 0, 0);
    while at + MIN_RUN <= new.len() && allowance >= MIN_RUN {
        // The longer it has gone without a sure run, the further the rest has probably moved.
        let reach = (NEAR + 4 * (at - last_sure).pow(2)).min(effort / 2);
        let Run { from, len } = longest_run(old, &new[at..], cursor + at - written, reach, &mut effort);
        if len < MIN_RUN {
            at += 1 + (at - written) / 8;
            continue;
        }
        let before = old[..from].iter().rev().zip(new[written..at].iter().rev());
        let back = before.take_while(|(old, new)| old == new).count();
        let (start, from, len) = (at - back, from - back, (back + len).min(allowance));
        out.blob(&new[written..start]);
        out.zigzag(from as i64 - cursor as i64);
        out.varint(len as u64);
        (written, at, cursor, allowance) = (start + len, start + len, from + len, allowance - len);
        if len >= SURE_RUN {
            last_sure = at;
        }
    }
    if written < new.len() {
        out.blob(&new[written..]);
    }
    out.len() < new.len()
}

/// A patch copies no more than `old` has, so a few bytes can't make a value grow.
pub(crate) fn apply(old: &[u8], patch: &[u8]) -> Decoded<Vec<u8>> {
    const OUTSIDE: DecodeError = DecodeError::Senseless("a patch that copies from outside its value");
    let (mut reader, mut new) = (Reader::new(patch), Vec::with_capacity(old.len()));
    let (mut cursor, mut copied) = (0_usize, 0);
    while reader.remaining() > 0 {
        new.extend_from_slice(reader.body()?);
        if reader.remaining() > 0 {
            let skip = isize::try_from(reader.zigzag()?).map_err(|_| OUTSIDE)?;
            let (from, len) = (cursor.checked_add_signed(skip).ok_or(OUTSIDE)?, reader.number::<usize>()?);
            let run = old.get(from..).and_then(|rest| rest.get(..len)).ok_or(OUTSIDE)?;
            (cursor, copied) = (from + len, copied + len);
            ensure(copied <= old.len(), "a patch that copies more than its value has")?;
            new.extend_from_slice(run);
        }
    }
    ensure_size(&new, MAX_BODY_SIZE).map(|()| new)
}

/// The longest start of `rest` that `old` has at the same distance from its end, or within `reach` of `expected`.
fn longest_run(old: &[u8], rest: &[u8], expected: usize, reach: usize, effort: &mut usize) -> Run {
    let (mut best, start) = (Run::default(), rest.first_chunk::<MIN_RUN>());
    let consider = |from: usize, best: &mut Run| {
        if let Some(there) = old.get(from..).filter(|there| there.first_chunk() == start) {
            let len = common_prefix(there, rest);
            if len > best.len {
                *best = Run { from, len };
            }
        }
    };
    consider(expected, &mut best);
    consider(old.len().saturating_sub(rest.len()), &mut best);
    for distance in 1..=reach.min(expected.max(old.len().saturating_sub(expected))) {
        if best.len >= SURE_RUN.min(rest.len()) {
            break;
        }
        *effort -= 2;
        consider(expected + distance, &mut best);
        consider(expected.wrapping_sub(distance), &mut best);
    }
    best
}

fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let equal = 8 * words.take_while(|(one, other)| one == other).count();
    equal + one[equal..].iter().zip(&other[equal..]).take_while(|(one, other)| one == other).count()
}
