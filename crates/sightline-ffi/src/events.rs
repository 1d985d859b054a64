//! The game's own events.

use sightline::{PlayerId, Scope, To};

use crate::boundary::{Count, Handle, In, Raw, Result, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Channel, Entity, Viewer};

/// Sends an event of up to 16 KiB with the next tick, to the viewers that hold `subject` then, even if it has
/// despawned. `kind` is the game's to choose.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_emit_to_observers(
    server: Handle<Server>,
    subject: Entity,
    kind: u16,
    channel: Raw<Channel>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| emit(&server, To::Observers(subject.into()), kind, &channel, bytes.bytes("bytes", length)?))
}

/// Sends an event to a player's viewer, if there is one.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_emit_to_player(
    server: Handle<Server>,
    player: u64,
    kind: u16,
    channel: Raw<Channel>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| emit(&server, To::Player(PlayerId(player)), kind, &channel, bytes.bytes("bytes", length)?))
}

/// Sends an event to every viewer in a scope.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_emit_to_scope(
    server: Handle<Server>,
    scope: u64,
    kind: u16,
    channel: Raw<Channel>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| emit(&server, To::Scope(Scope(scope)), kind, &channel, bytes.bytes("bytes", length)?))
}

/// Sends an event to one viewer.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_emit(
    server: Handle<Server>,
    viewer: Viewer,
    kind: u16,
    channel: Raw<Channel>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| {
        let (channel, bytes) = (channel.read("channel")?.into(), bytes.bytes("bytes", length)?);
        Ok(server.viewer_mut(viewer, |viewer| viewer.emit_bytes(kind, channel, bytes))??)
    })
}

fn emit(server: &Handle<Server>, to: To, kind: u16, channel: &Raw<Channel>, bytes: &[u8]) -> Result {
    let channel = channel.read("channel")?.into();
    server.world_mut(|world| world.emit_bytes(to, kind, channel, bytes))
}
