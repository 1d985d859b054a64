//! One component in a snapshot.

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use crate::audience::Audience;
use crate::error::{Error, Result};
use crate::typed::ComponentSpec;
use crate::wire::component::Content;
use crate::wire::{Writer, ensure, targets};
use crate::world::Stored;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CopiedComponent {
    /// That of its last write.
    pub(super) spec: ComponentSpec,
    pub(super) audience: Audience,
    value: Part,
    targets: Part,
}

impl CopiedComponent {
    /// With a `base`, which the copy is to have, it has only what differs from that.
    pub(super) fn new(spec: ComponentSpec, audience: Audience, now: &Stored, base: Option<&Stored>) -> Self {
        let [value, targets] = [0, 1].map(|at| Part::between(parts(base)[at], parts(Some(now))[at]));
        Self { spec, audience, value, targets }
    }

    /// Its value and its list of targets, given what the copy has.
    pub(super) fn restore(&self, base: Option<&Stored>) -> Result<[Vec<u8>; 2]> {
        let (value, list) = (self.value.restore(parts(base)[0])?, self.targets.restore(parts(base)[1])?);
        targets::check(&list, value.len())?;
        Error::check_limit(
            "references in a component",
            targets::read(&list).count(),
            targets::MAX_REFERENCES,
        )?;
        Ok([value, list])
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Part {
    Whole(Vec<u8>),
    /// With the checksum of the result, so that a copy which is out of date refuses it.
    Patch(Vec<u8>, [u8; 8]),
}

impl Part {
    fn between(old: &[u8], new: &[u8]) -> Self {
        match Content::between(old, new, &mut Writer::default()) {
            Content::Whole(bytes) => Self::Whole(bytes.to_vec()),
            Content::Patch(bytes) => Self::Patch(bytes.to_vec(), checksum(new)),
        }
    }

    fn restore(&self, old: &[u8]) -> Result<Vec<u8>> {
        match self {
            Self::Whole(bytes) => Ok(bytes.clone()),
            Self::Patch(_, sum) if checksum(old) == *sum => Ok(old.to_vec()),
            Self::Patch(patch, sum) => {
                let new = Content::Patch(patch).apply(old)?;
                ensure(checksum(&new) == *sum, "a patch for another value than this copy has")?;
                Ok(new)
            }
        }
    }
}

fn parts(stored: Option<&Stored>) -> [&[u8]; 2] {
    stored.map_or([&[], &[]], |stored| [&stored.bytes, stored.targets()])
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    SipHasher13::new().hash(bytes).to_le_bytes()
}
