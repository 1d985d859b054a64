//! What rounding takes from the pawn's pose. Prediction needs it, or small steps would be lost.

use super::{Decoded, Reader, WirePose, Writer, ensure};
use crate::error::DecodeError;
use crate::pose::{Pose, Rotation};

const PARTS_PER_STEP: f64 = 65_534.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Remainder {
    position: [i16; 3],
    rotation: Rotation,
}

impl Remainder {
    pub(crate) fn new(pose: &Pose, rounded: &WirePose, precision: f64) -> Self {
        let part =
            |axis: usize| (pose.position[axis] / precision - rounded.steps[axis] as f64) * PARTS_PER_STEP;
        Self { position: [0, 1, 2].map(|axis| part(axis).round() as i16), rotation: pose.rotation }
    }

    pub(crate) fn restore(&self, rounded: &WirePose, precision: f64) -> Pose {
        let steps =
            |axis: usize| rounded.steps[axis] as f64 + f64::from(self.position[axis]) / PARTS_PER_STEP;
        Pose { position: [0, 1, 2].map(|axis| steps(axis) * precision), rotation: self.rotation }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        self.position.iter().for_each(|part| out.array(part.to_le_bytes()));
        let parts: &[f32] = match self.rotation.angles() {
            Some([yaw, 0.0]) => &[yaw],
            Some([yaw, pitch]) => &[yaw, pitch],
            None => &self.rotation.to_quat(),
        };
        out.u8(parts.len() as u8);
        parts.iter().for_each(|part| out.array(part.to_le_bytes()));
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let position = [reader.array()?, reader.array()?, reader.array()?].map(i16::from_le_bytes);
        let count = reader.u8()?;
        let mut part = || reader.array().map(f32::from_le_bytes);
        let rotation = match count {
            1 => Rotation::from_yaw(part()?),
            2 => Rotation::from_yaw_pitch(part()?, part()?),
            4 => Rotation::from_quat([part()?, part()?, part()?, part()?]),
            _ => return Err(DecodeError::Senseless("a rotation with an unknown number of parts")),
        };
        ensure(rotation.is_valid(), "an impossible rotation").map(|()| Self { position, rotation })
    }
}
