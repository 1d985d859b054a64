//! Attributes and components, on the server.

use std::collections::BTreeMap;

use bytemuck::CheckedBitPattern;
use sightline::{Attribute, AttributeId, Error};

use crate::boundary::{Count, Failure, Handle, In, Out, Result, SizePrefixed, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Audience, Buffer, Entity};

/// One entry of an attribute sheet.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct AttributeEntry {
    /// Its template id, such as that of health.
    pub id: u32,
    /// The entity's own value.
    pub value: i32,
    /// What gear, buffs and the like add to it.
    pub modifier: i32,
    /// Which of the entity's observers get it. A client is not told, and reads zero.
    pub audience: Audience,
}

/// A new value for an attribute, or for its modifier.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct AttributeWrite {
    /// Whose.
    pub entity: Entity,
    /// Which.
    pub id: u32,
    /// The value.
    pub value: i32,
}

/// How a component is replicated.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct ComponentSpec {
    /// Set it to the struct's size.
    pub size: u32,
    /// What it is stored under.
    pub key: u8,
    /// For one that changes on every tick. A client may then skip values, but always gets the last.
    pub latest_only: bool,
    /// Which of the entity's observers get it.
    pub audience: Audience,
    /// For one that its player's inputs act on. It is then part of that player's prediction, and latest-only.
    pub predicted: bool,
    /// Zero.
    pub reserved: [u8; 7],
}

impl SizePrefixed for ComponentSpec {}

impl ComponentSpec {
    pub(crate) fn to_engine(self) -> Result<sightline::ComponentSpec> {
        let mut spec = sightline::ComponentSpec::new(self.key).audience(self.audience.to_engine()?);
        (spec.latest_only, spec.predicted) = (self.latest_only, self.predicted);
        Ok(spec)
    }
}

impl AttributeEntry {
    pub(crate) fn new(id: AttributeId, attribute: Attribute, audience: sightline::Audience) -> Self {
        Self { id: id.0, value: attribute.value, modifier: attribute.modifier, audience: audience.into() }
    }
}

impl From<AttributeEntry> for Attribute {
    fn from(entry: AttributeEntry) -> Self {
        Self { value: entry.value, modifier: entry.modifier }
    }
}

/// Sets a batch of attributes' values, and leaves their modifiers alone.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_attributes(
    server: Handle<Server>,
    writes: In<AttributeWrite>,
    count: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| write_each(&server, &writes, count, statuses, sightline::World::set_attribute))
}

/// Sets a batch of attributes' modifiers.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_modifiers(
    server: Handle<Server>,
    writes: In<AttributeWrite>,
    count: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| write_each(&server, &writes, count, statuses, sightline::World::set_modifier))
}

fn write_each(
    server: &Handle<Server>,
    writes: &In<AttributeWrite>,
    count: Count,
    statuses: Out<Status>,
    set: impl Fn(&mut sightline::World, sightline::Entity, AttributeId, i32) -> sightline::Result<()>,
) -> Result {
    let writes = writes.array("writes", count)?;
    server.engine(|server| {
        let apply = |write: Result<AttributeWrite>| {
            let AttributeWrite { entity, id, value } = write?;
            Ok(set(server.world_mut(), entity.into(), AttributeId(id), value)?)
        };
        statuses.report(count, writes.map(apply))
    })
}

/// Replaces values and modifiers in bulk, as after a respec or a load. Observers are sent the whole sheet.
///
/// An entry's audience can narrow the attribute's, and never widens it. One that is neither within the
/// attribute's nor around it is refused.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_replace_attributes(
    server: Handle<Server>,
    entity: Entity,
    attributes: In<AttributeEntry>,
    count: Count,
) -> Status {
    guard(|| {
        let entries = attributes.array("attributes", count)?.collect::<Result<Vec<_>>>()?;
        server.engine(|server| replace(server.world_mut(), entity.into(), &entries))
    })
}

fn replace(world: &mut sightline::World, entity: sightline::Entity, entries: &[AttributeEntry]) -> Result {
    let mut audiences: BTreeMap<_, _> = world.attributes(entity)?.map(|(id, _, now)| (id, now)).collect();
    for entry in entries {
        let (id, given) = (AttributeId(entry.id), entry.audience.to_engine()?);
        let now = audiences.get_mut(&id).ok_or(Error::UnknownAttribute(id))?;
        if given.is_within(*now) {
            *now = given;
        } else if !now.is_within(given) {
            let cause = format!("attribute {} is for {now:?}, not {given:?}; set its audience first", id.0);
            return Err(Failure::bad_argument(cause));
        }
    }
    let values: Vec<_> = entries.iter().map(|&entry| (AttributeId(entry.id), entry.into())).collect();
    world.replace_attributes(entity, &values)?;
    Ok(values.iter().try_for_each(|(id, _)| world.set_attribute_audience(entity, *id, audiences[id]))?)
}

/// Sets which observers get an attribute. Those who gain get its value, and those who lose drop it.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_attribute_audience(
    server: Handle<Server>,
    entity: Entity,
    id: u32,
    audience: In<Audience>,
) -> Status {
    guard(|| {
        let audience = audience.read("audience")?.to_engine()?;
        server.world_mut(|world| world.set_attribute_audience(entity.into(), AttributeId(id), audience))
    })
}

/// Reads one entry of an entity's attribute sheet.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_attribute(
    server: Handle<Server>,
    entity: Entity,
    id: u32,
    attribute: Out<AttributeEntry>,
) -> Status {
    guard(|| {
        let wanted = AttributeId(id);
        let entry =
            server.world(|world| Ok(world.attributes(entity.into())?.find(|&(id, ..)| id == wanted)))?;
        let (id, value, audience) = entry.ok_or(Error::UnknownAttribute(wanted))?;
        attribute.set("attribute", AttributeEntry::new(id, value, audience))
    })
}

/// Lists an entity's attribute sheet, in order of id.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_attributes(
    server: Handle<Server>,
    entity: Entity,
    attributes: Out<AttributeEntry>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let list = attributes.list(capacity, count)?;
        let entry = |(id, attribute, audience)| AttributeEntry::new(id, attribute, audience);
        server.world(|world| list.fill(world.attributes(entity.into())?.map(entry)))
    })
}

/// Adds or changes a component of up to 16 KiB. An entity's latest-only ones share 400 bytes.
///
/// A write can hide a component, but only `sightline_world_set_component_audience` widens its audience. So of
/// the audience that it has and the spec's, the narrower stands. If neither is within the other, the spec's
/// stands if the last write's spec had another.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_component(
    server: Handle<Server>,
    entity: Entity,
    spec: In<ComponentSpec>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| {
        let (spec, bytes) = (spec.sized("spec")?.to_engine()?, bytes.bytes("bytes", length)?);
        server.world_mut(|world| world.set_component_bytes(entity.into(), spec, bytes))
    })
}

/// Like `sightline_world_set_component`, for bytes that name entities. Each of the up to 1,024 ascending offsets in
/// `references` is that of a little-endian `uint64_t` net id. A client reads it as 0 while it has no replica of that
/// entity, and learns nothing of it. The component can't be latest-only.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_component_with_references(
    server: Handle<Server>,
    entity: Entity,
    spec: In<ComponentSpec>,
    bytes: In<u8>,
    length: Count,
    references: In<u32>,
    count: Count,
) -> Status {
    guard(|| {
        let (spec, bytes) = (spec.sized("spec")?.to_engine()?, bytes.bytes("bytes", length)?);
        let references = read_offsets(&references, count)?;
        server.world_mut(|world| world.set_component_with_references(entity.into(), spec, bytes, &references))
    })
}

pub(crate) fn read_offsets(references: &In<u32>, count: Count) -> Result<Vec<usize>> {
    references.array("references", count)?.map(|offset| Ok(offset? as usize)).collect()
}

/// Sets which observers get a component. Those who gain get its value, and those who lose drop it.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_component_audience(
    server: Handle<Server>,
    entity: Entity,
    key: u8,
    audience: In<Audience>,
) -> Status {
    guard(|| {
        let audience = audience.read("audience")?.to_engine()?;
        server.world_mut(|world| world.set_component_audience(entity.into(), key, audience))
    })
}

/// Removes an entity's component, if it has one under this key.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_remove_component(
    server: Handle<Server>,
    entity: Entity,
    key: u8,
) -> Status {
    guard(|| server.world_mut(|world| world.remove_component(entity.into(), key).map(drop)))
}

/// Copies out an entity's component.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_component(
    server: Handle<Server>,
    entity: Entity,
    key: u8,
    bytes: Out<Buffer>,
) -> Status {
    guard(|| {
        let bytes = bytes.bytes("bytes")?;
        server.world(|world| {
            bytes.fill(world.component_bytes(entity.into(), key)?.ok_or(Error::UnknownComponent(key))?)
        })
    })
}
