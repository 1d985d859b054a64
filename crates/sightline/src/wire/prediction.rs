//! The pawn's and its vehicle's poses and predicted components, which are one item so that they arrive together.

use super::datagram::LongPose;
use super::list::{ComponentEntry, List};
use super::{Decoded, PoseChain, Reader, Writer, ensure};
use crate::slots::Slot;

/// Of one entity's predicted components, each with its overhead. Two such entities fit the smallest datagram.
pub(crate) const MAX_PREDICTED_SIZE: usize = 160;
/// A key and a length.
pub(crate) const ENTRY_OVERHEAD: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BodyState<'a> {
    pub(crate) pose: LongPose,
    pub(crate) components: List<'a, ComponentEntry<'a>>,
}

impl<'a> BodyState<'a> {
    fn write(&self, out: &mut Writer, chain: &mut PoseChain) {
        self.pose.write(out, chain);
        self.components.write(out);
    }

    fn read(reader: &mut Reader<'a>, chain: &mut PoseChain) -> Decoded<Self> {
        let body =
            Self { pose: LongPose::read(reader.u8()?, reader, chain)?, components: List::read(reader)? };
        let size: usize = body.components.iter().map(|(_, bytes)| ENTRY_OVERHEAD + bytes.len()).sum();
        ensure(size <= MAX_PREDICTED_SIZE, "predicted components that are too large")?;
        ensure(body.pose.remainder.is_some(), "a predicted pose without a remainder").map(|()| body)
    }
}

/// The pawn's pose has the input that all of it includes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PredictedState<'a> {
    pub(crate) pawn: BodyState<'a>,
    pub(crate) vehicle: Option<BodyState<'a>>,
}

impl<'a> PredictedState<'a> {
    /// Replaces what `out` holds.
    pub(crate) fn encode(&self, out: &mut Writer) {
        let chain = &mut PoseChain::default();
        out.truncate(0);
        out.u8(self.vehicle.is_some().into());
        [&self.pawn].into_iter().chain(&self.vehicle).for_each(|body| body.write(out, chain));
    }

    fn read(reader: &mut Reader<'a>) -> Decoded<Self> {
        let (vehicles, chain) = (reader.u8()?, &mut PoseChain::default());
        ensure(vehicles <= 1, "a pawn with more than one vehicle")?;
        let pawn = BodyState::read(reader, chain)?;
        Ok(Self { pawn, vehicle: reader.when(vehicles == 1, |reader| BodyState::read(reader, chain))? })
    }
}

/// A state that is known to read, kept encoded so that items and records stay small. It has a chain of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct EncodedState<'a>(&'a [u8]);

impl<'a> EncodedState<'a> {
    /// What [`PredictedState::encode`] wrote.
    pub(crate) fn written(by: &'a Writer) -> Self {
        Self(by.written())
    }

    pub(crate) fn decode(self) -> PredictedState<'a> {
        PredictedState::read(&mut Reader::new(self.0)).expect("it read once")
    }

    /// It follows the count of vehicles and the pose's first byte.
    pub(crate) fn pawn_slot(self) -> Slot {
        Reader::new(&self.0[2..]).slot().expect("it read once")
    }

    pub(super) fn write(self, out: &mut Writer) {
        out.bytes(self.0);
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Decoded<Self> {
        let mut start = *reader;
        PredictedState::read(reader)?;
        start.bytes(start.remaining() - reader.remaining()).map(Self)
    }
}
