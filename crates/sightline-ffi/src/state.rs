//! Attributes and components, on the server.

use bytemuck::CheckedBitPattern;
use sightline::{Attribute, AttributeId, Error};

use crate::boundary::{Count, Handle, In, Out, Result, SizePrefixed, guard};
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
}

impl SizePrefixed for ComponentSpec {}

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

/// Replaces values and modifiers in bulk, as after a respec or a load, and leaves audiences alone. Observers
/// are sent the whole sheet.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_replace_attributes(
    server: Handle<Server>,
    entity: Entity,
    attributes: In<AttributeEntry>,
    count: Count,
) -> Status {
    guard(|| {
        let entries = attributes.array("attributes", count)?;
        let values = entries.map(|entry| entry.map(|entry| (AttributeId(entry.id), entry.into())));
        let values = values.collect::<Result<Vec<_>>>()?;
        server.world_mut(|world| world.replace_attributes(entity.into(), &values))
    })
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
        let (place, wanted) = (attribute.place("attribute")?, AttributeId(id));
        let entry =
            server.world(|world| Ok(world.attributes(entity.into())?.find(|&(id, ..)| id == wanted)))?;
        let (id, attribute, audience) = entry.ok_or(Error::UnknownAttribute(wanted))?;
        place.set(AttributeEntry::new(id, attribute, audience));
        Ok(())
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
/// One that is there already keeps the audience that it has, whatever the spec says.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_component(
    server: Handle<Server>,
    entity: Entity,
    spec: In<ComponentSpec>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| {
        let (ComponentSpec { key, latest_only, audience, .. }, bytes) =
            (spec.sized("spec")?, bytes.bytes("bytes", length)?);
        let mut spec = sightline::ComponentSpec::new(key).audience(audience.to_engine()?);
        spec.latest_only = latest_only;
        server.world_mut(|world| {
            let stored = world.components(entity.into())?.find(|(stored, _)| stored.key == key);
            spec.audience = stored.map_or(spec.audience, |(stored, _)| stored.audience);
            world.set_component_bytes(entity.into(), spec, bytes)
        })
    })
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
