//! Making and ticking a server.

use std::sync::Weak;

use sightline::{Config, ViewerMut, ViewerRef, World};

use crate::boundary::{
    Backlog, Failure, Handle, Object, Out, Result, SizePrefixed, Text, guard, with_callbacks_world,
};
use crate::status::Status;
use crate::traffic::{ClientInput, ClientMessage};
use crate::values::{Viewer, duration};

/// A world and its viewers.
pub struct Server {
    pub(crate) engine: sightline::Server,
    pub(crate) inputs: Backlog<ClientInput>,
    pub(crate) messages: Backlog<ClientMessage>,
    /// Room for listing the viewers before writing to them.
    pub(crate) viewers: Vec<sightline::ViewerId>,
    /// Alive while a listener serves it.
    pub(crate) listener: Weak<()>,
}

impl Object for Server {
    const KIND: &str = "server";
}

impl Handle<Server> {
    pub(crate) fn engine<R>(&self, call: impl FnOnce(&mut sightline::Server) -> Result<R>) -> Result<R> {
        self.with(|server| call(&mut server.engine))
    }

    /// Also works inside the server's authorizer.
    pub(crate) fn world<R>(&self, read: impl FnOnce(&World) -> Result<R>) -> Result<R> {
        with_callbacks_world(self.id(), |lent| match lent {
            Some(world) => read(world),
            None => self.engine(|server| read(server.world())),
        })
    }

    pub(crate) fn world_mut<R>(&self, write: impl FnOnce(&mut World) -> sightline::Result<R>) -> Result<R> {
        self.engine(|server| Ok(write(server.world_mut())?))
    }

    pub(crate) fn viewer<R>(&self, viewer: Viewer, read: impl FnOnce(ViewerRef) -> Result<R>) -> Result<R> {
        self.engine(|server| read(server.viewer(viewer.into())?))
    }

    pub(crate) fn viewer_mut<R>(&self, viewer: Viewer, write: impl FnOnce(&mut ViewerMut) -> R) -> Result<R> {
        self.engine(|server| Ok(write(&mut server.viewer_mut(viewer.into())?)))
    }
}

/// What the last tick did, summed over all viewers.
#[repr(C)]
pub struct TickStats {
    /// Set it to the struct's size.
    pub size: u32,
    /// Ticks per second, from the settings.
    pub tick_rate: u32,
    /// The tick's number. The first is taken from its time, and each later one adds 1.
    pub tick: u64,
    /// Entities in the world now.
    pub entities: u64,
    /// Viewers served.
    pub viewers: u64,
    /// Those of them that had a pass.
    pub passes: u64,
    /// Entities held when the tick ended.
    pub held: u64,
    /// Those of them that are not sent on every tick.
    pub limited_pairs: u64,
    /// Entities that entered a view.
    pub enters: u64,
    /// Entities that left a view.
    pub leaves: u64,
    /// Poses sent, those in enters included.
    pub updates: u64,
    /// Payload bytes on the reliable channel.
    pub reliable_bytes: u64,
    /// Payload bytes in datagrams.
    pub unreliable_bytes: u64,
}

impl SizePrefixed for TickStats {}

/// Makes a server with an empty world. `settings` is TOML with the keys of docs/settings.md, or null for the
/// defaults.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_new(settings: Text, server: Out<Handle<Server>>) -> Status {
    guard(|| {
        let server = server.place("server")?;
        let config: Config = toml::from_str(settings.optional("settings")?.unwrap_or_default())
            .map_err(|error| Failure::new(Status::BadConfig, error))?;
        let (inputs, messages, viewers, listener) = Default::default();
        server.set(Handle::register(Server {
            engine: sightline::Server::new(config)?,
            inputs,
            messages,
            viewers,
            listener,
        })?);
        Ok(())
    })
}

/// Commits the game's writes, decides what each viewer holds, and replaces the payloads. Call it `tick_rate`
/// times a second, with the seconds since any fixed start.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_tick(server: Handle<Server>, now: f64) -> Status {
    guard(|| {
        server.with(|server| {
            if server.listener.strong_count() > 0 {
                return Err(Failure::new(
                    Status::InUse,
                    "the server has a listener, so tick that, or its clients would miss this tick",
                ));
            }
            duration("now", now).map(|now| server.engine.tick(now))
        })
    })
}

/// Reads what the last tick did.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_stats(server: Handle<Server>, stats: Out<TickStats>) -> Status {
    let read = |server: &mut sightline::Server| {
        let tick = server.stats();
        Ok(TickStats {
            size: 0,
            tick_rate: server.config().tick_rate,
            tick: server.world().tick(),
            entities: server.world().len() as u64,
            viewers: tick.viewers,
            passes: tick.passes,
            held: tick.held,
            limited_pairs: server.limited_pairs() as u64,
            enters: tick.enters,
            leaves: tick.leaves,
            updates: tick.updates,
            reliable_bytes: tick.reliable_bytes,
            unreliable_bytes: tick.unreliable_bytes,
        })
    };
    guard(|| stats.fill("stats", server.engine(read)?))
}
