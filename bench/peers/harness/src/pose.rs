//! The pose that the peers replicate.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};

const STEPS_PER_METRE: f64 = 32.0;

/// Seven bytes, as a game that cares for its bandwidth would pack them. They are plain bytes so that no
/// serializer spends more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pose {
    /// Three little-endian `i16` in 1/32 m, which reach 1,024 m from the origin.
    pub position: [u8; 6],
    /// In 1/256 of a turn.
    pub yaw: u8,
}

impl From<&sightline_workloads::Pose> for Pose {
    fn from(pose: &sightline_workloads::Pose) -> Self {
        let [x, y, z] = pose.position.map(|metres| ((metres * STEPS_PER_METRE).round() as i16).to_le_bytes());
        Self {
            position: [x[0], x[1], y[0], y[1], z[0], z[1]],
            yaw: (pose.yaw / TAU * 256.0).round() as i32 as u8,
        }
    }
}
