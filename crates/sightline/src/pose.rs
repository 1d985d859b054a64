//! Where an entity is and which way it faces.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, EulerRot, Quat, Vec3};

use crate::error::{Error, Result};

/// How far from the origin a position may be on each axis, in metres.
pub const WORLD_EXTENT: f64 = 10_000_000.0;

/// A position in metres, with y up, and a rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pose {
    /// x, y and z.
    pub position: [f64; 3],
    /// Which way it faces.
    pub rotation: Rotation,
}

impl Pose {
    /// An unrotated pose.
    pub const fn at(position: [f64; 3]) -> Self {
        Self { position, rotation: Rotation::IDENTITY }
    }

    /// The same position, turned `yaw` radians about the y axis.
    #[must_use]
    pub const fn with_yaw(self, yaw: f32) -> Self {
        self.with_rotation(Rotation::from_yaw(yaw))
    }

    /// The same position with another rotation.
    #[must_use]
    pub const fn with_rotation(self, rotation: Rotation) -> Self {
        Self { position: self.position, rotation }
    }

    /// Refuses what [`World::set_pose`](crate::World::set_pose) would: a part that is not finite, or is out of the world.
    #[inline]
    pub fn check(&self) -> Result<()> {
        check_position(self.position)?;
        if self.rotation.is_valid() { Ok(()) } else { Err(Error::BadRotation) }
    }

    /// Where `local`, which is relative to this pose, is.
    #[must_use]
    pub fn then(&self, local: &Self) -> Self {
        if *local == Self::default() {
            return *self;
        }
        let offset = self.rotation.quat().as_dquat().normalize() * DVec3::from(local.position);
        Self {
            position: (DVec3::from(self.position) + offset).into(),
            rotation: self.rotation.then(local.rotation),
        }
    }

    /// The reverse of [`then`](Self::then).
    pub fn relative(&self, outer: &Self) -> Self {
        let offset = DVec3::from(outer.position) - DVec3::from(self.position);
        let position = self.rotation.quat().as_dquat().normalize().inverse() * offset;
        Self { position: position.into(), rotation: self.rotation.inverse().then(outer.rotation) }
    }

    /// The pose `share` of the way to `to`, turning the short way round.
    #[must_use]
    pub fn blend(&self, to: &Self, share: f64) -> Self {
        let from = DVec3::from(self.position);
        Self {
            position: (from + (DVec3::from(to.position) - from) * share).into(),
            rotation: self.rotation.blend(to.rotation, share.clamp(0.0, 1.0) as f32),
        }
    }
}

impl From<[f64; 3]> for Pose {
    fn from(position: [f64; 3]) -> Self {
        Self::at(position)
    }
}

#[inline]
pub(crate) fn check_position(position: [f64; 3]) -> Result<()> {
    let inside = position.iter().all(|axis| axis.abs() <= WORLD_EXTENT);
    if inside { Ok(()) } else { Err(Error::BadPosition(position)) }
}

/// The vector scan adds in this order too, so that both round alike.
pub(crate) fn distance_squared(a: [f64; 3], b: [f64; 3]) -> f64 {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    x * x + y * y + z * z
}

/// The angle from one heading to another, the short way round.
pub(crate) fn shortest_turn(from: f32, to: f32) -> f32 {
    (to - from + PI).rem_euclid(TAU) - PI
}

/// An orientation. Unrotated, an entity faces +z; yaw turns that towards +x, and pitch towards +y.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Rotation(Form);

/// Angles stay angles, so that the usual yaw-only pose is written without trigonometry.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
enum Form {
    Angles { yaw: f32, pitch: f32 },
    Quat([f32; 4]),
}

impl Rotation {
    /// No rotation.
    pub const IDENTITY: Self = Self::from_yaw(0.0);

    /// A turn about the y axis, in radians.
    pub const fn from_yaw(yaw: f32) -> Self {
        Self::from_yaw_pitch(yaw, 0.0)
    }

    /// A turn about the y axis and a tilt upwards, in radians.
    pub const fn from_yaw_pitch(yaw: f32, pitch: f32) -> Self {
        Self(Form::Angles { yaw, pitch })
    }

    /// From a quaternion's x, y, z and w. Its length doesn't matter, unless it is zero.
    pub const fn from_quat(xyzw: [f32; 4]) -> Self {
        Self(Form::Quat(xyzw))
    }

    /// The turn about the y axis, in radians.
    #[inline]
    pub fn yaw(self) -> f32 {
        match self.0 {
            Form::Angles { yaw, .. } => yaw,
            Form::Quat(_) => self.quat().to_euler(EulerRot::YXZ).0,
        }
    }

    /// The tilt upwards, in radians.
    pub fn pitch(self) -> f32 {
        match self.0 {
            Form::Angles { pitch, .. } => pitch,
            Form::Quat(_) => (self.quat() * Vec3::Z).y.clamp(-1.0, 1.0).asin(),
        }
    }

    /// As a unit quaternion's x, y, z and w.
    pub fn to_quat(self) -> [f32; 4] {
        self.quat().to_array()
    }

    /// Yaw and pitch, if that is how it was given.
    pub(crate) fn angles(self) -> Option<[f32; 2]> {
        if let Form::Angles { yaw, pitch } = self.0 { Some([yaw, pitch]) } else { None }
    }

    pub(crate) fn quat(self) -> Quat {
        match self.0 {
            Form::Angles { yaw, pitch } => Quat::from_rotation_y(yaw) * Quat::from_rotation_x(-pitch),
            Form::Quat(xyzw) => {
                let quat = glam::Vec4::from(xyzw).as_dvec4().try_normalize();
                quat.map_or(Quat::IDENTITY, |unit| Quat::from_vec4(unit.as_vec4()))
            }
        }
    }

    #[inline]
    pub(crate) fn is_valid(self) -> bool {
        match self.0 {
            Form::Angles { yaw, pitch } => yaw.is_finite() && pitch.is_finite(),
            Form::Quat(xyzw) => xyzw.iter().all(|part| part.is_finite()) && xyzw != [0.0; 4],
        }
    }

    pub(crate) fn then(self, local: Self) -> Self {
        match (self.0, local.0) {
            (Form::Angles { yaw, pitch: 0.0 }, Form::Angles { yaw: more, pitch }) => {
                Self::from_yaw_pitch(yaw + more, pitch)
            }
            _ => Self::from_quat((self.quat() * local.quat()).to_array()),
        }
    }

    pub(crate) fn inverse(self) -> Self {
        match self.0 {
            Form::Angles { yaw, pitch: 0.0 } => Self::from_yaw(-yaw),
            _ => Self::from_quat(self.quat().inverse().to_array()),
        }
    }

    pub(crate) fn blend(self, to: Self, share: f32) -> Self {
        let turn = |from: f32, to: f32| from + shortest_turn(from, to) * share;
        match (self.0, to.0) {
            _ if self == to => self,
            (Form::Angles { yaw, pitch }, Form::Angles { yaw: to_yaw, pitch: to_pitch }) => {
                Self::from_yaw_pitch(turn(yaw, to_yaw), turn(pitch, to_pitch))
            }
            _ => Self::from_quat(self.quat().slerp(to.quat(), share).to_array()),
        }
    }
}

impl Default for Rotation {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// How much of a rotation a class replicates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RotationForm {
    /// Nothing: clients see the entity unrotated.
    None,
    /// Yaw within 1.5°, in up to 7 bits.
    #[default]
    Yaw,
    /// Yaw within 1.5° and pitch within 0.75°, in up to 15 bits.
    YawPitch,
    /// Any rotation within 0.1°, in up to 38 bits.
    Full,
}
