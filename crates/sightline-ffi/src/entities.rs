//! Spawning, finding and despawning entities.

use bytemuck::CheckedBitPattern;
use sightline::{AttributeId, ClassId, InputKey, NetId, PlayerId, Scope, World};

use crate::boundary::{Count, Failure, Handle, In, Out, Result, SizePrefixed, Text, guard};
use crate::server::Server;
use crate::state::AttributeEntry;
use crate::status::Status;
use crate::values::{Audience, Entity, Pose, Viewer};

/// A new entity. All zero is one at the origin of the public scope, that everyone may see.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Spawn {
    /// Set it to the struct's size.
    pub size: u32,
    /// Its class, for life, or 0 for none.
    pub class_id: u8,
    /// Its pose, which is local to its carrier if it has one.
    pub pose: Pose,
    /// The game's own net id for it, or 0 for the next free one.
    pub net_id: u64,
    /// Its scope, where 0 is the public world. A passenger is in its carrier's.
    pub scope: u64,
    /// Its range in metres, or 0 for its class's.
    pub range: f64,
    /// Who may see it.
    pub audience: Audience,
    /// The player who owns it, or 0 for nobody. To give it to player 0, set the owner afterwards.
    pub owner: u64,
    /// Its party, or 0.
    pub party: u64,
    /// Its guild, or 0.
    pub guild: u64,
    /// What it rides, or zero.
    pub carrier: Entity,
    /// What its figure looks like, from 0 to 65,535.
    pub look: u64,
    /// If a client has predicted it: that client's viewer.
    pub input_viewer: Viewer,
    /// The number of the input with which it did, or 0.
    pub input_number: u64,
    /// Its team, from 1 to 65,535, or 0.
    pub team: u64,
}

impl SizePrefixed for Spawn {}

/// An entity's properties, as they were last written.
#[repr(C)]
pub struct EntityInfo {
    /// Set it to the struct's size.
    pub size: u32,
    /// Its class, which is also the bucket whose budget it counts against.
    pub class_id: u8,
    /// Whether a player owns it.
    pub has_owner: bool,
    /// Its pose, local to its carrier.
    pub pose: Pose,
    /// Its pose in its scope, whatever it rides.
    pub world_pose: Pose,
    /// The number by which clients know it.
    pub net_id: u64,
    /// Its scope.
    pub scope: u64,
    /// Its range before density scaling.
    pub base_range: f64,
    /// Its range after density scaling.
    pub applied_range: f64,
    /// Within what distance it shows as a marker, where 0 is nowhere.
    pub far_radius: f64,
    /// How many times a second its markers are refreshed.
    pub far_rate: f64,
    /// How many of its class one viewer holds, where 0 is any number.
    pub budget: u64,
    /// Who may see it.
    pub audience: Audience,
    /// The player who owns it.
    pub owner: u64,
    /// Its party, or 0.
    pub party: u64,
    /// Its guild, or 0.
    pub guild: u64,
    /// What it rides, or zero.
    pub carrier: Entity,
    /// Within what distance it shows as a figure, where 0 is nowhere.
    pub crowd_radius: f64,
    /// What its figure looks like, from 0 to 65,535.
    pub look: u64,
    /// Its team, or 0.
    pub team: u64,
}

impl SizePrefixed for EntityInfo {}

impl Spawn {
    fn to_engine(self) -> Result<sightline::Spawn> {
        let short = |what: &str, number: u64| {
            u16::try_from(number)
                .map_err(|_| Failure::bad_argument(format!("the {what} is {number}, but must fit 16 bits")))
        };
        let mut spawn = sightline::Spawn::at(self.pose)
            .look(short("look", self.look)?)
            .team(short("team", self.team)?)
            .class(ClassId(self.class_id))
            .scope(Scope(self.scope))
            .audience(self.audience.to_engine()?)
            .party(self.party)
            .guild(self.guild);
        if let Some(net_id) = NetId::new(self.net_id) {
            spawn = spawn.net_id(net_id);
        }
        if self.range != 0.0 {
            spawn = spawn.range(self.range);
        }
        if self.owner != 0 {
            spawn = spawn.owner(PlayerId(self.owner));
        }
        if let Some(carrier) = self.carrier.optional() {
            spawn = spawn.aboard(carrier);
        }
        if self.input_number != 0 {
            spawn = spawn.key(InputKey::new(self.input_viewer.into(), self.input_number));
        }
        Ok(spawn)
    }
}

impl EntityInfo {
    fn of(world: &World, entity: sightline::Entity) -> Result<Self> {
        let (class, owner) = (world.class_of(entity)?, world.owner(entity)?);
        Ok(Self {
            size: 0,
            class_id: class.0,
            has_owner: owner.is_some(),
            pose: world.pose(entity)?.into(),
            world_pose: world.world_pose(entity)?.into(),
            net_id: world.net_id(entity)?.get(),
            scope: world.scope(entity)?.0,
            base_range: world.base_range(entity)?,
            applied_range: world.applied_range(entity)?,
            far_radius: world.far_radius(entity)?,
            far_rate: world.far_rate(entity)?,
            budget: world.budget(class)?.unwrap_or(0) as u64,
            audience: world.audience(entity)?.into(),
            owner: owner.map_or(0, |owner| owner.0),
            party: world.party(entity)?,
            guild: world.guild(entity)?,
            carrier: world.carrier(entity)?.into(),
            crowd_radius: world.crowd_radius(class)?,
            look: world.look(entity)?.into(),
            team: world.team(entity)?.into(),
        })
    }
}

/// Adds an entity, with its whole attribute sheet. Viewers in range get it on the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_spawn(
    server: Handle<Server>,
    spawn: In<Spawn>,
    attributes: In<AttributeEntry>,
    count: Count,
    entity: Out<Entity>,
) -> Status {
    guard(|| {
        let (entity, mut spawn) = (entity.place("entity")?, spawn.sized("spawn")?.to_engine()?);
        for entry in attributes.array("attributes", count)? {
            let entry = entry?;
            spawn = spawn.attribute_for(entry.audience.to_engine()?, AttributeId(entry.id), entry);
        }
        server.world_mut(|world| world.spawn(spawn)).map(|spawned| entity.set(spawned.into()))
    })
}

/// Removes an entity. Every viewer loses it on the next tick, and its passengers are set down where they are.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_despawn(server: Handle<Server>, entity: Entity) -> Status {
    guard(|| server.world_mut(|world| world.despawn(entity.into())))
}

/// Reads an entity's properties.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_entity(
    server: Handle<Server>,
    entity: Entity,
    info: Out<EntityInfo>,
) -> Status {
    guard(|| info.fill("info", server.world(|world| EntityInfo::of(world, entity.into()))?))
}

/// Lists every entity.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_entities(
    server: Handle<Server>,
    entities: Out<Entity>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| server.world(|world| entities.list(capacity, count)?.fill(world.entities().map(Entity::from))))
}

/// Finds the entity with a net id.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_find(server: Handle<Server>, net_id: u64, entity: Out<Entity>) -> Status {
    guard(|| {
        let found = server.world(|world| Ok(NetId::new(net_id).and_then(|net_id| world.find(net_id))))?;
        let found = found.ok_or_else(|| Failure::not_found(format!("no entity has net id {net_id}")))?;
        entity.set("entity", found.into())
    })
}

/// Finds the class that the settings declare under a name.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_class(server: Handle<Server>, name: Text, class_id: Out<u8>) -> Status {
    guard(|| server.world(|world| class_id.set("class_id", world.class(name.read("name")?)?.0)))
}
