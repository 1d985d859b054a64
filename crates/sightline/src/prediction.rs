//! The state that a player's inputs act on, as the game's step sees it on both ends.

use std::fmt;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::pose::Pose;
use crate::typed::{self, Component, Reference, TypeRegistry};
use crate::wire::prediction::{ENTRY_OVERHEAD, MAX_PREDICTED_SIZE};

/// What a player's inputs act on. The game's step gets it from [`Client::simulate`](crate::Client::simulate) and from
/// [`ViewerMut::simulate`](crate::ViewerMut::simulate).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The entity that the player plays.
    pub pawn: Body,
    /// The pawn's carrier, if the player owns it and it has a predicted component.
    pub vehicle: Option<Body>,
}

impl Prediction {
    pub(crate) fn check(&self) -> Result<()> {
        self.vehicle.iter().chain([&self.pawn]).try_for_each(|body| body.pose.check())
    }
}

/// One entity's pose and [predicted](crate::ComponentSpec::predicted) components.
#[derive(Clone)]
pub struct Body {
    /// Unrounded, and relative to its carrier.
    pub pose: Pose,
    /// Each component's key, length and bytes, up to `len`. Inline, since every frame makes a copy.
    entries: [u8; MAX_PREDICTED_SIZE],
    len: usize,
    types: TypeRegistry,
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body")
            .field("pose", &self.pose)
            .field("components", &Vec::from_iter(self.components()))
            .finish()
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.pose == other.pose && self.components().eq(other.components())
    }
}

impl Body {
    /// `components` are within the limit.
    pub(crate) fn new<'a>(
        pose: Pose,
        components: impl Iterator<Item = (u8, &'a [u8])>,
        types: &TypeRegistry,
    ) -> Self {
        let mut body = Self { pose, entries: [0; MAX_PREDICTED_SIZE], len: 0, types: types.clone() };
        components.for_each(|(key, bytes)| body.splice(body.len..body.len, key, bytes));
        body
    }

    /// Its predicted component of this type. It is an error if it has none.
    pub fn get<T: Component>(&self) -> Result<T> {
        self.types.component::<T>()?;
        typed::decode(self.bytes(T::SPEC.key).ok_or(Error::NotPredicted(T::SPEC.key))?)
    }

    /// Changes a predicted component that it has.
    pub fn set<T: Component>(&mut self, component: &T) -> Result<()> {
        self.types.component::<T>()?;
        let (size, has_reference) = Reference::is_met_by(|| typed::size_of(component));
        if has_reference {
            return Err(Error::MisplacedReference("a latest-only or predicted component"));
        }
        Error::check_limit(PREDICTED_BYTES, size?, MAX_PREDICTED_SIZE)?;
        self.set_bytes(T::SPEC.key, typed::encode_into(component, &mut [0; MAX_PREDICTED_SIZE])?)
    }

    /// The bytes of its predicted component under this key, if it has one.
    pub fn bytes(&self, key: u8) -> Option<&[u8]> {
        self.components().find(|&(other, _)| other == key).map(|(_, bytes)| bytes)
    }

    /// Like [`set`](Self::set), in the game's own encoding.
    pub fn set_bytes(&mut self, key: u8, bytes: &[u8]) -> Result<()> {
        let span =
            self.spans().find(|span| self.entries[span.start] == key).ok_or(Error::NotPredicted(key))?;
        let size = self.len - span.len() + ENTRY_OVERHEAD + bytes.len();
        Error::check_limit(PREDICTED_BYTES, size, MAX_PREDICTED_SIZE)?;
        self.splice(span, key, bytes);
        Ok(())
    }

    /// Its predicted components, in order of key.
    pub fn components(&self) -> impl Iterator<Item = (u8, &[u8])> {
        self.spans()
            .map(|span| (self.entries[span.start], &self.entries[span.start + ENTRY_OVERHEAD..span.end]))
    }

    fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        let from =
            |at: usize| (at < self.len).then(|| at..at + ENTRY_OVERHEAD + usize::from(self.entries[at + 1]));
        std::iter::successors(from(0), move |span| from(span.end))
    }

    fn splice(&mut self, former: Range<usize>, key: u8, bytes: &[u8]) {
        let (start, end) = (former.start, former.start + ENTRY_OVERHEAD + bytes.len());
        self.entries.copy_within(former.end..self.len, end);
        self.len = self.len - former.end + end;
        self.entries[start..start + ENTRY_OVERHEAD].copy_from_slice(&[key, bytes.len() as u8]);
        self.entries[start + ENTRY_OVERHEAD..end].copy_from_slice(bytes);
    }
}

pub(crate) const PREDICTED_BYTES: &str = "bytes in an entity's predicted components";
