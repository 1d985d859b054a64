//! Poses as integers, and the long form, which leans on nothing that the client has.

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::{Decoded, Reader, Writer, nearest};
use crate::pose::{Pose, Rotation, RotationForm};

pub(crate) const PRECISION: RangeInclusive<f64> = 0.0001..=16.0;

const YAW_BITS: u32 = 7;
const PITCH_BITS: u32 = 8;
const QUAT_PART_BITS: u32 = 12;
/// An odd number of levels, so that 0 is one of them and the identity is exact.
const QUAT_PART_MAX: f32 = 2047.0;

/// A pose rounded to its class's precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct WirePose {
    pub(crate) steps: [i64; 3],
    pub(crate) rotation: u64,
}

impl WirePose {
    #[inline]
    pub(crate) fn decode(&self, precision: f64, form: RotationForm) -> Pose {
        let yaw = decode_angle(self.rotation, YAW_BITS);
        Pose {
            position: self.steps.map(|steps| steps as f64 * precision),
            rotation: match form {
                RotationForm::None => Rotation::IDENTITY,
                RotationForm::Yaw => Rotation::from_yaw(yaw),
                RotationForm::YawPitch => {
                    Rotation::from_yaw_pitch(yaw, decode_angle(self.rotation >> YAW_BITS, PITCH_BITS))
                }
                RotationForm::Full => Rotation::from_quat(decode_quat(self.rotation)),
            },
        }
    }
}

/// Long forms in a row, each position written as the difference from the one before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PoseChain([i64; 3]);

impl PoseChain {
    #[inline(always)]
    pub(crate) fn write(&mut self, out: &mut Writer, pose: &WirePose, form: RotationForm) {
        let (from, to) = (self.0, pose.steps);
        out.zigzags([to[0] - from[0], to[1] - from[1], to[2] - from[2]]);
        self.0 = to;
        out.low_bytes(pose.rotation, form.long_size());
    }

    pub(crate) fn read(&mut self, reader: &mut Reader<'_>, form: RotationForm) -> Decoded<WirePose> {
        for last in &mut self.0 {
            *last = last.wrapping_add(reader.zigzag()?);
        }
        Ok(WirePose { steps: self.0, rotation: reader.low_bytes(form.long_size())? })
    }
}

impl RotationForm {
    pub(crate) fn code(self) -> u8 {
        self as u8
    }

    /// From the low two bits.
    pub(crate) fn from_code(code: u8) -> Self {
        [Self::None, Self::Yaw, Self::YawPitch, Self::Full][usize::from(code & 3)]
    }

    pub(crate) fn long_size(self) -> usize {
        [0, 1, 2, 5][self as usize]
    }
}

/// How a class turns poses into integers and back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PoseFormat {
    pub(crate) precision: f64,
    pub(crate) form: RotationForm,
    steps_per_metre: f64,
}

impl PoseFormat {
    pub(crate) fn new(precision: f64, form: RotationForm) -> Self {
        Self { precision, form, steps_per_metre: precision.recip() }
    }

    #[inline(always)]
    pub(crate) fn encode(&self, pose: &Pose) -> WirePose {
        let rotation = pose.rotation;
        WirePose {
            steps: pose.position.map(|metres| round(metres * self.steps_per_metre)),
            rotation: match self.form {
                RotationForm::None => 0,
                RotationForm::Yaw => encode_angle(rotation.yaw(), YAW_BITS),
                RotationForm::YawPitch => {
                    encode_angle(rotation.yaw(), YAW_BITS)
                        | encode_angle(rotation.pitch(), PITCH_BITS) << YAW_BITS
                }
                RotationForm::Full => encode_quat(rotation.to_quat()),
            },
        }
    }
}

/// Rounds by an addition that pushes the fraction out of the mantissa. `f64::round` is a library call
/// on baseline x86-64, and this runs four times for every moving entity.
pub(crate) fn round(value: f64) -> i64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

pub(crate) fn encode_angle(radians: f32, bits: u32) -> u64 {
    round(f64::from(radians) * (f64::from(1 << bits) / TAU)) as u64 & ((1 << bits) - 1)
}

fn decode_angle(code: u64, bits: u32) -> f32 {
    (nearest(0, code, bits) as f64 * (TAU / f64::from(1 << bits))) as f32
}

/// The index of the largest part, then the other three, which are at most √½ each.
pub(crate) fn encode_quat(parts: [f32; 4]) -> u64 {
    let largest = (0..4).max_by(|&a, &b| parts[a].abs().total_cmp(&parts[b].abs())).unwrap_or(3);
    let scale = (QUAT_PART_MAX / FRAC_1_SQRT_2).copysign(parts[largest]);
    let others = (0..4).filter(|&part| part != largest).rev().fold(0, |code, part| {
        let level = (parts[part] * scale).round().clamp(-QUAT_PART_MAX, QUAT_PART_MAX);
        code << QUAT_PART_BITS | (level + QUAT_PART_MAX) as u64
    });
    others << 2 | largest as u64
}

fn decode_quat(mut code: u64) -> [f32; 4] {
    let largest = (code & 3) as usize;
    code >>= 2;
    let mut parts = [0.0; 4];
    for part in (0..4).filter(|&part| part != largest) {
        let level = (code & ((1 << QUAT_PART_BITS) - 1)) as f32 - QUAT_PART_MAX;
        parts[part] = level * (FRAC_1_SQRT_2 / QUAT_PART_MAX);
        code >>= QUAT_PART_BITS;
    }
    parts[largest] = (1.0 - parts.iter().map(|part| part * part).sum::<f32>()).max(0.0).sqrt();
    parts
}
