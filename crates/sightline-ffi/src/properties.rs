//! What decides who sees an entity: its scope, ranges, audience, party, guild, fights and carrier.

use sightline::{PlayerId, Scope};

use crate::boundary::{Count, Handle, In, Out, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Audience, Entity};

/// Moves an entity to another scope, which is a teleport. It takes its passengers along, and a pawn its
/// viewer.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_scope(server: Handle<Server>, entity: Entity, scope: u64) -> Status {
    guard(|| server.world_mut(|world| world.set_scope(entity.into(), Scope(scope))))
}

/// Gives an entity a range of its own, which may be infinite, or with null its class's.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_range(
    server: Handle<Server>,
    entity: Entity,
    metres: In<f64>,
) -> Status {
    guard(|| server.world_mut(|world| world.set_range(entity.into(), metres.optional())))
}

/// Sets within what distance an entity shows as a marker, or with null takes its class's.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_far_radius(
    server: Handle<Server>,
    entity: Entity,
    metres: In<f64>,
) -> Status {
    guard(|| server.world_mut(|world| world.set_far_radius(entity.into(), metres.optional())))
}

/// Sets how often an entity's markers are refreshed, from 0.1 to 30, or with null takes its class's.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_far_rate(
    server: Handle<Server>,
    entity: Entity,
    per_second: In<f64>,
) -> Status {
    guard(|| server.world_mut(|world| world.set_far_rate(entity.into(), per_second.optional())))
}

/// Sets who may see an entity. Those who no longer may lose it on the next tick, without linger.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_audience(
    server: Handle<Server>,
    entity: Entity,
    audience: In<Audience>,
) -> Status {
    guard(|| {
        let audience = audience.read("audience")?.to_engine()?;
        server.world_mut(|world| world.set_audience(entity.into(), audience))
    })
}

/// Sets who owns an entity, or with null nobody. A player's viewer holds what the player owns at any
/// distance.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_owner(
    server: Handle<Server>,
    entity: Entity,
    player: In<u64>,
) -> Status {
    guard(|| server.world_mut(|world| world.set_owner(entity.into(), player.optional().map(PlayerId))))
}

/// Puts an entity in a party. Party 0 is none.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_party(server: Handle<Server>, entity: Entity, party: u64) -> Status {
    guard(|| server.world_mut(|world| world.set_party(entity.into(), party)))
}

/// Puts an entity in a guild. Guild 0 is none.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_guild(server: Handle<Server>, entity: Entity, guild: u64) -> Status {
    guard(|| server.world_mut(|world| world.set_guild(entity.into(), guild)))
}

/// Records whether two entities are fighting each other, until the game says otherwise.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_fighting(
    server: Handle<Server>,
    one: Entity,
    other: Entity,
    fighting: bool,
) -> Status {
    guard(|| server.world_mut(|world| world.set_fighting(one.into(), other.into(), fighting)))
}

/// Lists the entities that one is fighting.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_opponents(
    server: Handle<Server>,
    entity: Entity,
    opponents: Out<Entity>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let list = opponents.list(capacity, count)?;
        server.world(|world| list.fill(world.opponents(entity.into())?.map(Entity::from)))
    })
}

/// Puts `passenger` on `carrier`, where it stands. From now on its pose is local to the carrier.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_board(
    server: Handle<Server>,
    passenger: Entity,
    carrier: Entity,
) -> Status {
    guard(|| server.world_mut(|world| world.board(passenger.into(), carrier.into())))
}

/// Sets an entity down where it is, off all carriers.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_alight(server: Handle<Server>, entity: Entity) -> Status {
    guard(|| server.world_mut(|world| world.alight(entity.into())))
}

/// Lists those that ride an entity directly.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_passengers(
    server: Handle<Server>,
    carrier: Entity,
    passengers: Out<Entity>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let list = passengers.list(capacity, count)?;
        server.world(|world| list.fill(world.passengers(carrier.into())?.map(Entity::from)))
    })
}
