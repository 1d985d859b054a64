//! The three built-in ability events, and their exact layouts.

use glam::{DVec2, DVec3};

use super::{Decoded, Reader, Writer, ensure};
use crate::error::DecodeError;
use crate::ids::NetId;

/// A direction in 32 bits, good to 0.01°.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Direction(u32);

impl Direction {
    /// Along +z. Its bits are 0.
    pub const FORWARD: Self = Self(0);
    const SCALE: f64 = i16::MAX as f64;

    /// The direction of a vector of any length. One that is zero or not finite gives forward.
    pub fn new(vector: [f32; 3]) -> Self {
        // Projects onto an octahedron, and unfolds its back half around its front half.
        let vector = DVec3::from(vector.map(f64::from));
        let on_octahedron = vector / vector.abs().element_sum();
        if !on_octahedron.is_finite() {
            return Self::FORWARD;
        }
        let flat =
            if on_octahedron.z < 0.0 { fold(on_octahedron.truncate()) } else { on_octahedron.truncate() };
        let [x, y] =
            (flat * Self::SCALE).round().to_array().map(|part| u32::from((part as i16).cast_unsigned()));
        Self(x | y << 16)
    }

    /// As a unit vector.
    pub fn to_vector(self) -> [f32; 3] {
        let flat = DVec2::from([self.0 as i16, (self.0 >> 16) as i16].map(f64::from)) / Self::SCALE;
        let z = 1.0 - flat.abs().element_sum();
        (if z < 0.0 { fold(flat) } else { flat }).extend(z).normalize().as_vec3().to_array()
    }

    /// As it is on the wire.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// From its form on the wire. Any bits are a direction.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

fn fold(flat: DVec2) -> DVec2 {
    (1.0 - DVec2::new(flat.y, flat.x).abs()).copysign(flat)
}

/// Which ability object an event is about. It is all zero for a viewer that doesn't hold the caster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct AbilityHead {
    /// Who cast it.
    pub caster: Option<NetId>,
    /// Which ability it is.
    pub ability: u64,
    /// Which cast of that ability.
    pub container: u32,
    /// Which of that cast's objects, such as one bolt of a volley.
    pub object: u32,
}

/// Whom an impact struck.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Victim {
    /// Nobody: it hit scenery.
    #[default]
    None,
    /// An entity that the viewer doesn't hold.
    Unknown,
    /// This entity.
    Known(NetId),
}

/// What became of an ability object that met something.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum HitShape {
    /// It bounced off.
    Deflected {
        /// Where it goes now.
        heading: Direction,
    },
    /// It struck.
    Impact {
        /// Where.
        point: [f32; 3],
        /// The surface's normal.
        normal: Direction,
        /// Whether the object itself struck, and not its blast.
        direct: bool,
        /// Whom.
        victim: Victim,
    },
}

/// An ability object met something.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Hit {
    /// Which object.
    pub head: AbilityHead,
    /// What became of it.
    pub shape: HitShape,
    /// Whether its effect was blocked.
    pub blocked: bool,
    /// Whether this was the end of it.
    pub ended: bool,
}

/// Something that happened to an ability object, such as a projectile, that clients simulate themselves.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum AbilityEvent {
    /// It is gone.
    Destroyed(AbilityHead),
    /// It changed course.
    Redirect {
        /// Which object.
        head: AbilityHead,
        /// Where it goes now.
        heading: Direction,
        /// Since which [`World::tick`](crate::World::tick).
        tick: u64,
    },
    /// It met something.
    Hit(Hit),
}

/// Which ability event some bytes hold. The layouts don't say, so it travels beside them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum AbilityKind {
    /// [`AbilityEvent::Destroyed`].
    Destroyed,
    /// [`AbilityEvent::Redirect`].
    Redirect,
    /// [`AbilityEvent::Hit`].
    Hit,
}

const DEFLECTED: u8 = 1;
const DIRECT: u8 = 1 << 1;
const HAS_VICTIM: u8 = 1 << 2;
const BLOCKED: u8 = 1 << 3;
const ENDED: u8 = 1 << 4;

impl AbilityEvent {
    /// Which of the three it is.
    pub fn kind(&self) -> AbilityKind {
        match self {
            Self::Destroyed(_) => AbilityKind::Destroyed,
            Self::Redirect { .. } => AbilityKind::Redirect,
            Self::Hit(_) => AbilityKind::Hit,
        }
    }

    /// Which object it is about.
    pub fn head(&self) -> AbilityHead {
        let (Self::Destroyed(head) | Self::Redirect { head, .. } | Self::Hit(Hit { head, .. })) = *self;
        head
    }

    /// Appends its bytes to `out`.
    pub fn encode(&self, out: &mut Vec<u8>) {
        Writer::append_to(out, |out| self.write(out));
    }

    /// Reads exactly one event of the given kind.
    pub fn decode(kind: AbilityKind, bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let event = Self::read(kind, &mut reader)?;
        reader.finish().map(|()| event)
    }

    pub(crate) fn write(&self, out: &mut Writer) {
        match *self {
            Self::Destroyed(head) => head.write(out),
            Self::Redirect { head, heading, tick } => {
                head.write(out);
                out.array(heading.0.to_le_bytes());
                out.varint(tick);
            }
            Self::Hit(hit) => hit.write(out),
        }
    }

    pub(crate) fn read(kind: AbilityKind, reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(match kind {
            AbilityKind::Destroyed => Self::Destroyed(AbilityHead::read(reader)?),
            AbilityKind::Redirect => Self::Redirect {
                head: AbilityHead::read(reader)?,
                heading: read_direction(reader)?,
                tick: reader.varint()?,
            },
            AbilityKind::Hit => Self::Hit(Hit::read(reader)?),
        })
    }
}

impl AbilityHead {
    fn write(&self, out: &mut Writer) {
        out.varint(self.caster.map_or(0, NetId::get));
        out.varint(self.ability);
        out.array(self.container.to_le_bytes());
        out.varint(self.object.into());
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        Ok(Self {
            caster: NetId::new(reader.varint()?),
            ability: reader.varint()?,
            container: u32::from_le_bytes(reader.array()?),
            object: reader.number()?,
        })
    }
}

impl Hit {
    /// As a viewer that doesn't hold the caster learns of it.
    pub(crate) fn without_caster(mut self) -> Self {
        if let HitShape::Deflected { heading } = &mut self.shape {
            *heading = Direction(0);
        }
        Self { head: AbilityHead::default(), ..self }
    }

    /// As a viewer that doesn't hold the victim learns of it.
    pub(crate) fn without_victim(mut self) -> Self {
        if let HitShape::Impact { victim: victim @ Victim::Known(_), .. } = &mut self.shape {
            *victim = Victim::Unknown;
        }
        self
    }

    fn write(&self, out: &mut Writer) {
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        let outcome = flag(self.blocked, BLOCKED) | flag(self.ended, ENDED);
        match self.shape {
            HitShape::Deflected { heading } => {
                out.u8(outcome | DEFLECTED);
                self.head.write(out);
                out.array(heading.0.to_le_bytes());
            }
            HitShape::Impact { point, normal, direct, victim } => {
                out.u8(outcome | flag(direct, DIRECT) | flag(victim != Victim::None, HAS_VICTIM));
                self.head.write(out);
                point.into_iter().for_each(|axis| out.array(axis.to_le_bytes()));
                out.array(normal.0.to_le_bytes());
                match victim {
                    Victim::None => {}
                    Victim::Unknown => out.varint(0),
                    Victim::Known(net_id) => out.varint(net_id.get()),
                }
            }
        }
    }

    fn read(reader: &mut Reader<'_>) -> Decoded<Self> {
        let (flags, head) = (reader.u8()?, AbilityHead::read(reader)?);
        let has = |bit: u8| flags & bit != 0;
        ensure(
            flags < ENDED << 1 && !(has(DEFLECTED) && has(DIRECT | HAS_VICTIM)),
            "an impossible hit shape",
        )?;
        let shape = if has(DEFLECTED) {
            HitShape::Deflected { heading: read_direction(reader)? }
        } else {
            let point = [reader.array()?, reader.array()?, reader.array()?].map(f32::from_le_bytes);
            ensure(point.iter().all(|axis| axis.is_finite()), "a hit at a point that is not finite")?;
            let normal = read_direction(reader)?;
            let victim = has(HAS_VICTIM).then(|| reader.varint()).transpose()?;
            let victim =
                victim.map_or(Victim::None, |id| NetId::new(id).map_or(Victim::Unknown, Victim::Known));
            HitShape::Impact { point, normal, direct: has(DIRECT), victim }
        };
        Ok(Self { head, shape, blocked: has(BLOCKED), ended: has(ENDED) })
    }
}

fn read_direction(reader: &mut Reader<'_>) -> Decoded<Direction> {
    reader.array().map(u32::from_le_bytes).map(Direction)
}
