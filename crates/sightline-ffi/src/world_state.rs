//! State that belongs to no entity, such as the score.

use sightline::{Error, On, Scope};

use crate::boundary::{Count, Failure, Handle, In, Out, guard};
use crate::client::Client;
use crate::server::Server;
use crate::state::{ComponentSpec, read_offsets};
use crate::status::Status;
use crate::values::{Audience, Buffer};

pub(crate) fn on(scope: &In<u64>) -> On {
    scope.optional().map_or(On::World, |scope| On::Scope(Scope(scope)))
}

/// Sets a value on a scope, or with a null `scope` on the world. Viewers get it when they join or enter the scope, and
/// its changes reliably. A scope's value stands in for the world's under the same key.
///
/// The rest is as in `sightline_world_set_component_with_references`, but the audience is everyone or those cleared.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_state(
    server: Handle<Server>,
    scope: In<u64>,
    spec: In<ComponentSpec>,
    bytes: In<u8>,
    length: Count,
    references: In<u32>,
    count: Count,
) -> Status {
    guard(|| {
        let (spec, bytes) = (spec.sized("spec")?.to_engine()?, bytes.bytes("bytes", length)?);
        let references = read_offsets(&references, count)?;
        server.world_mut(|world| world.set_state_bytes(on(&scope), spec, bytes, &references))
    })
}

/// Sets which viewers get a value of a scope, or with a null `scope` of the world.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_state_audience(
    server: Handle<Server>,
    scope: In<u64>,
    key: u8,
    audience: In<Audience>,
) -> Status {
    guard(|| {
        let audience = audience.read("audience")?.to_engine()?;
        server.world_mut(|world| world.set_state_audience(on(&scope), key, audience))
    })
}

/// Removes a value from a scope, or with a null `scope` from the world, if there is one under this key.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_remove_state(server: Handle<Server>, scope: In<u64>, key: u8) -> Status {
    guard(|| server.world_mut(|world| world.remove_state(on(&scope), key).map(drop)))
}

/// Removes every value from a scope, or with a null `scope` from the world.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_clear_state(server: Handle<Server>, scope: In<u64>) -> Status {
    guard(|| server.world_mut(|world| world.clear_state(on(&scope))))
}

/// Copies out a value of a scope, or with a null `scope` of the world.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_state(
    server: Handle<Server>,
    scope: In<u64>,
    key: u8,
    bytes: Out<Buffer>,
) -> Status {
    guard(|| {
        let (bytes, on) = (bytes.bytes("bytes")?, on(&scope));
        server.world(|world| bytes.fill(world.state_bytes(on, key).ok_or(Error::UnknownState { on, key })?))
    })
}

/// Copies out the value that is set on the client's scope, or else on the world. One that it may not know is not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_state(client: Handle<Client>, key: u8, bytes: Out<Buffer>) -> Status {
    let missing = || Failure::not_found(format!("the client has no state under key {key}"));
    guard(|| client.engine(|client| bytes.bytes("bytes")?.fill(client.state_bytes(key).ok_or_else(missing)?)))
}
