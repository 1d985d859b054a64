//! The built-in ability events, as one flat struct.

use bytemuck::CheckedBitPattern;
use sightline::{AbilityHead, Direction, Error, Hit, HitShape, NetId, Victim};

use crate::boundary::{Count, Handle, In, Out, Raw, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, Entity, Vector};

/// Which of the three ability events one is.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(u32)]
pub enum AbilityKind {
    /// The object is gone.
    #[default]
    Destroyed = 0,
    /// It changed course.
    Redirect = 1,
    /// It met something, and either struck or was deflected.
    Hit = 2,
}

/// Something that happened to an ability object, such as a projectile, that clients simulate themselves. What
/// its kind and shape lack reads as zero or false, and is ignored when it is written.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(C)]
pub struct AbilityEvent {
    /// The net id of who cast it. It and the three other ids are 0 for a viewer that doesn't hold the caster.
    pub caster: u64,
    /// Which ability it is.
    pub ability_id: u64,
    /// Which cast of that ability.
    pub container_id: u32,
    /// Which of that cast's objects, such as one bolt of a volley.
    pub object_id: u32,
    /// For a redirect, since which tick.
    pub tick: u64,
    /// For an impact, the net id of whom it struck. It is 0 for scenery, and for one that the viewer doesn't
    /// hold.
    pub victim: u64,
    /// Which event it is.
    pub kind: AbilityKind,
    /// For a redirect or a deflection, where it goes now.
    pub heading: Vector,
    /// For an impact, where.
    pub point: Vector,
    /// For an impact, the surface's normal.
    pub normal: Vector,
    /// For a hit, whether it is a deflection and not an impact.
    pub deflected: bool,
    /// For an impact, whether the object itself struck, and not its blast.
    pub direct: bool,
    /// For an impact, whether it struck somebody, known or not. Naming a victim implies it.
    pub has_victim: bool,
    /// For a hit, whether its effect was blocked.
    pub blocked: bool,
    /// For a hit, whether this was the end of the object.
    pub ended: bool,
}

impl From<Direction> for Vector {
    fn from(direction: Direction) -> Self {
        direction.to_vector().into()
    }
}

impl From<Vector> for Direction {
    fn from(Vector { x, y, z }: Vector) -> Self {
        Self::new([x, y, z])
    }
}

impl From<AbilityEvent> for sightline::AbilityEvent {
    fn from(flat: AbilityEvent) -> Self {
        let (caster, heading) = (NetId::new(flat.caster), flat.heading.into());
        let head = AbilityHead {
            caster,
            ability: flat.ability_id,
            container: flat.container_id,
            object: flat.object_id,
        };
        let shape = match flat.kind {
            AbilityKind::Destroyed => return Self::Destroyed(head),
            AbilityKind::Redirect => return Self::Redirect { head, heading, tick: flat.tick },
            AbilityKind::Hit if flat.deflected => HitShape::Deflected { heading },
            AbilityKind::Hit => {
                let unnamed = if flat.has_victim { Victim::Unknown } else { Victim::None };
                HitShape::Impact {
                    point: [flat.point.x, flat.point.y, flat.point.z],
                    normal: flat.normal.into(),
                    direct: flat.direct,
                    victim: NetId::new(flat.victim).map_or(unnamed, Victim::Known),
                }
            }
        };
        Self::Hit(Hit { head, shape, blocked: flat.blocked, ended: flat.ended })
    }
}

impl From<sightline::AbilityEvent> for AbilityEvent {
    fn from(event: sightline::AbilityEvent) -> Self {
        let head = event.head();
        let flat = Self {
            caster: head.caster.map_or(0, NetId::get),
            ability_id: head.ability,
            container_id: head.container,
            object_id: head.object,
            ..Self::default()
        };
        match event {
            sightline::AbilityEvent::Redirect { heading, tick, .. } => {
                Self { kind: AbilityKind::Redirect, heading: heading.into(), tick, ..flat }
            }
            sightline::AbilityEvent::Hit(Hit { shape, blocked, ended, .. }) => {
                Self { kind: AbilityKind::Hit, blocked, ended, ..flat }.with_shape(shape)
            }
            _ => flat,
        }
    }
}

impl AbilityEvent {
    fn with_shape(self, shape: HitShape) -> Self {
        match shape {
            HitShape::Deflected { heading } => Self { deflected: true, heading: heading.into(), ..self },
            HitShape::Impact { point, normal, direct, victim } => Self {
                point: point.into(),
                normal: normal.into(),
                direct,
                has_victim: victim != Victim::None,
                victim: if let Victim::Known(net_id) = victim { net_id.get() } else { 0 },
                ..self
            },
        }
    }
}

/// Sends an ability event, reliably, to the observers of its caster and of its victim. Each learns nothing of
/// whichever of the two it doesn't hold. Emit a fatal hit before the despawn.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_emit_ability(server: Handle<Server>, event: In<AbilityEvent>) -> Status {
    guard(|| {
        event.read("event").and_then(|event| server.world_mut(|world| world.emit_ability(&event.into())))
    })
}

/// Like `sightline_world_emit_ability`, for a hit that `deflector` turned aside. Its observers get it too.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_emit_deflection(
    server: Handle<Server>,
    event: In<AbilityEvent>,
    deflector: Entity,
) -> Status {
    guard(|| match event.read("event")?.into() {
        sightline::AbilityEvent::Hit(hit) => {
            server.world_mut(|world| world.emit_deflection(&hit, deflector.into()))
        }
        _ => Err(Error::NotADeflection.into()),
    })
}

/// Encodes an ability event, for a game with its own netcode. The bytes don't say its kind.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_ability_encode(event: In<AbilityEvent>, bytes: Out<Buffer>) -> Status {
    guard(|| {
        let mut encoded = Vec::new();
        sightline::AbilityEvent::from(event.read("event")?).encode(&mut encoded);
        bytes.bytes("bytes")?.fill(&encoded)
    })
}

/// Decodes exactly one ability event of the given kind.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_ability_decode(
    kind: Raw<AbilityKind>,
    bytes: In<u8>,
    length: Count,
    event: Out<AbilityEvent>,
) -> Status {
    guard(|| {
        let kind = match kind.read("kind")? {
            AbilityKind::Destroyed => sightline::AbilityKind::Destroyed,
            AbilityKind::Redirect => sightline::AbilityKind::Redirect,
            AbilityKind::Hit => sightline::AbilityKind::Hit,
        };
        let decoded =
            sightline::AbilityEvent::decode(kind, bytes.bytes("bytes", length)?).map_err(Error::from)?;
        event.set("event", decoded.into())
    })
}

/// Packs a direction into 32 bits, good to 0.01 degrees. The zero vector reads back as +z.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_direction_pack(direction: In<Vector>, bits: Out<u32>) -> Status {
    guard(|| bits.set("bits", Direction::from(direction.read("direction")?).to_bits()))
}

/// Unpacks any 32 bits into a unit vector.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_direction_unpack(bits: u32, direction: Out<Vector>) -> Status {
    guard(|| direction.set("direction", Direction::from_bits(bits).into()))
}
