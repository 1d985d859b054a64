//! The small types that calls share. None of them will ever grow.

use std::ffi::c_void;

use bytemuck::{AnyBitPattern, CheckedBitPattern};
use sightline::ViewerId;

/// The server's handle to an entity. It goes stale on despawn, and never reaches another. Zero is none.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(C)]
pub struct Entity {
    /// The handle as a number.
    pub bits: u64,
}

/// The server's handle to a viewer. It goes stale on removal, and never reaches another. Zero is none.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(C)]
pub struct Viewer {
    /// The handle as a number.
    pub bits: u64,
}

/// A point, in metres, with y up.
#[derive(Clone, Copy, Debug, AnyBitPattern)]
#[repr(C)]
pub struct Position {
    /// To the right of an unrotated entity, in a left-handed engine.
    pub x: f64,
    /// Upwards.
    pub y: f64,
    /// Ahead of an unrotated entity.
    pub z: f64,
}

/// A point or a direction, in single precision.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(C)]
pub struct Vector {
    /// Along x.
    pub x: f32,
    /// Along y, which is up.
    pub y: f32,
    /// Along z.
    pub z: f32,
}

/// A quaternion of any length. All zero is taken as no rotation.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Rotation {
    /// The vector part's x.
    pub x: f32,
    /// The vector part's y.
    pub y: f32,
    /// The vector part's z.
    pub z: f32,
    /// The scalar part.
    pub w: f32,
}

/// A position and a rotation.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Pose {
    /// Where it is.
    pub position: Position,
    /// Which way it faces.
    pub rotation: Rotation,
}

/// The two things that the engine asks of a transport.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum Channel {
    /// Messages that arrive whole, once and in order.
    Reliable = 0,
    /// Datagrams, which may be lost, delayed, duplicated and reordered.
    Unreliable = 1,
}

/// Which rule an audience has.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum AudienceKind {
    /// Every viewer.
    Everyone = 0,
    /// Viewers whose clearance shares a bit with the mask.
    Cleared = 1,
    /// The entity's owner, and viewers whose pawn is in its party.
    Party = 2,
    /// The player who owns the entity, and the viewer whose pawn it is.
    Owner = 3,
}

/// Who may see something. All zero is everyone.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Audience {
    /// The rule.
    pub kind: AudienceKind,
    /// What a clearance is tested against. It is zero for the other kinds.
    pub mask: u64,
}

/// The caller's room for bytes or text.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Buffer {
    /// The room. It may be null if the capacity is 0.
    pub data: *mut c_void,
    /// How many bytes it has.
    pub capacity: usize,
    /// Set by the call to how many bytes it wrote or needs, counting the NUL that ends text.
    pub length: usize,
}

/// Where an item's bytes are, among those of its batch.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(C)]
pub struct Extent {
    /// How many come before them.
    pub offset: usize,
    /// How many there are. Text is followed by a NUL, which is not counted.
    pub length: usize,
}

impl Entity {
    pub(crate) fn optional(self) -> Option<sightline::Entity> {
        (self.bits != 0).then(|| self.into())
    }
}

impl From<Entity> for sightline::Entity {
    fn from(entity: Entity) -> Self {
        Self::from_bits(entity.bits)
    }
}

impl From<sightline::Entity> for Entity {
    fn from(entity: sightline::Entity) -> Self {
        Self { bits: entity.to_bits() }
    }
}

impl From<Option<sightline::Entity>> for Entity {
    fn from(entity: Option<sightline::Entity>) -> Self {
        entity.map(Self::from).unwrap_or_default()
    }
}

impl From<Viewer> for ViewerId {
    fn from(viewer: Viewer) -> Self {
        Self::from_bits(viewer.bits)
    }
}

impl From<ViewerId> for Viewer {
    fn from(viewer: ViewerId) -> Self {
        Self { bits: viewer.to_bits() }
    }
}

impl From<Position> for [f64; 3] {
    fn from(Position { x, y, z }: Position) -> Self {
        [x, y, z]
    }
}

impl From<[f32; 3]> for Vector {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Rotation> for sightline::Rotation {
    fn from(Rotation { x, y, z, w }: Rotation) -> Self {
        if [x, y, z, w] == [0.0; 4] { Self::IDENTITY } else { Self::from_quat([x, y, z, w]) }
    }
}

impl From<sightline::Rotation> for Rotation {
    fn from(rotation: sightline::Rotation) -> Self {
        let [x, y, z, w] = rotation.to_quat();
        Self { x, y, z, w }
    }
}

impl From<Pose> for sightline::Pose {
    fn from(pose: Pose) -> Self {
        Self::at(pose.position.into()).with_rotation(pose.rotation.into())
    }
}

impl From<sightline::Pose> for Pose {
    fn from(pose: sightline::Pose) -> Self {
        let [x, y, z] = pose.position;
        Self { position: Position { x, y, z }, rotation: pose.rotation.into() }
    }
}

impl From<Channel> for sightline::Channel {
    fn from(channel: Channel) -> Self {
        match channel {
            Channel::Reliable => Self::Reliable,
            Channel::Unreliable => Self::Unreliable,
        }
    }
}

impl From<sightline::Channel> for Channel {
    fn from(channel: sightline::Channel) -> Self {
        match channel {
            sightline::Channel::Reliable => Self::Reliable,
            sightline::Channel::Unreliable => Self::Unreliable,
        }
    }
}

impl From<sightline::Audience> for Audience {
    #[warn(clippy::wildcard_enum_match_arm, reason = "what the engine gains needs a name here too")]
    fn from(audience: sightline::Audience) -> Self {
        let (kind, mask) = match audience {
            sightline::Audience::Everyone => (AudienceKind::Everyone, 0),
            sightline::Audience::Party => (AudienceKind::Party, 0),
            sightline::Audience::Owner => (AudienceKind::Owner, 0),
            sightline::Audience::Cleared(mask) => (AudienceKind::Cleared, mask),
            _ => (AudienceKind::Cleared, 0),
        };
        Self { kind, mask }
    }
}
