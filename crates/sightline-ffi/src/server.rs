//! Making and ticking a server, and its traffic with clients.

use std::sync::{Arc, Weak};

use sightline::{Config, ViewerMut, ViewerRef, World};

use crate::boundary::{
    Backlog, Count, Failure, Handle, In, Object, Out, Result, SizePrefixed, Stride, Text, duration, guard,
    with_lent_world,
};
use crate::status::Status;
use crate::traffic::{ClientInput, ClientMessage, Payload};
use crate::values::{Buffer, Viewer};

/// A world and its viewers.
pub struct Server {
    engine: sightline::Server,
    inputs: Backlog<ClientInput>,
    messages: Backlog<ClientMessage>,
    /// Scratch space, for listing the viewers before writing to them.
    viewers: Vec<sightline::ViewerId>,
    /// Alive while a listener serves it.
    listener: Weak<()>,
}

impl Object for Server {
    const KIND: &str = "server";
}

impl Handle<Server> {
    pub(crate) fn engine<R>(&self, call: impl FnOnce(&mut sightline::Server) -> Result<R>) -> Result<R> {
        self.with(|server| call(&mut server.engine))
    }

    /// Keeps other listeners off this server for as long as the result is kept.
    pub(crate) fn reserve_for_listener(&self) -> Result<Arc<()>> {
        self.with(|server| {
            if server.listener.strong_count() > 0 {
                return Err(Failure::new(Status::InUse, "the server has another listener"));
            }
            let reservation = Arc::new(());
            server.listener = Arc::downgrade(&reservation);
            Ok(reservation)
        })
    }

    /// Also works inside the server's authorizer.
    pub(crate) fn world<R>(&self, read: impl FnOnce(&World) -> Result<R>) -> Result<R> {
        with_lent_world(self.id(), |lent| match lent {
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
    /// The part of those two that went to the crowd. Figures don't count as `updates`.
    pub crowd_bytes: u64,
}

impl SizePrefixed for TickStats {}

/// Makes a server with an empty world. `settings` is TOML with the keys of docs/settings.md, or null for the
/// defaults.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_new(settings: Text, server: Out<Handle<Server>>) -> Status {
    make(settings, server, true)
}

/// Like `sightline_server_new`, with `parallel = false` whatever the settings say. So only the threads that call the
/// server ever run its callbacks, as a host needs that unloads their code.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_new_serial(settings: Text, server: Out<Handle<Server>>) -> Status {
    make(settings, server, false)
}

fn make(settings: Text, server: Out<Handle<Server>>, may_be_parallel: bool) -> Status {
    guard(|| {
        let server = server.place("server")?;
        let mut config: Config = toml::from_str(settings.optional("settings")?.unwrap_or_default())
            .map_err(|error| Failure::new(Status::BadConfig, error))?;
        config.parallel &= may_be_parallel;
        let (inputs, messages, viewers, listener) = Default::default();
        let engine = sightline::Server::new(config)?;
        Handle::register(Server { engine, inputs, messages, viewers, listener }).map(|new| server.set(new))
    })
}

/// Commits the game's writes, decides what each viewer holds, and replaces the payloads. Call it `tick_rate`
/// times a second, with the seconds since any fixed start.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_tick(server: Handle<Server>, now: f64) -> Status {
    guard(|| {
        server.with(|server| {
            if server.listener.strong_count() > 0 {
                let advice = "the server has a listener, so tick that, or its clients would miss this tick";
                return Err(Failure::new(Status::InUse, advice));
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
            crowd_bytes: tick.crowd_bytes,
        })
    };
    guard(|| stats.fill("stats", server.engine(read)?))
}

/// Copies out all of the last tick's payloads, for the transport to send in this order.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_payloads(
    server: Handle<Server>,
    payloads: Out<Payload>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (payloads.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        server.engine(|server| {
            list.fill_with(bodies, server.payloads(), |payload, bodies| Payload {
                viewer: payload.viewer.into(),
                body: bodies.append(payload.bytes),
                channel: payload.channel.into(),
            })
        })
    })
}

/// Takes in a batch of payloads from clients. Their bytes are among the `length` at `bodies`.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_receive(
    server: Handle<Server>,
    payloads: In<Payload>,
    stride: Stride,
    count: Count,
    bodies: In<u8>,
    length: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| {
        let (payloads, bodies) =
            (payloads.records("payloads", stride, count)?, bodies.bytes("bodies", length)?);
        server.engine(|server| {
            let receive = |payload: Result<Payload>| {
                let Payload { viewer, body, channel } = payload?;
                let body = bodies.get(body.offset..).and_then(|rest| rest.get(..body.length));
                let body = body.ok_or_else(|| Failure::bad_argument("its body is not within `bodies`"))?;
                Ok(server.receive(viewer.into(), channel.into(), body)?)
            };
            statuses.report(count, payloads.map(receive))
        })
    })
}

/// Takes every viewer's new inputs. Each comes at most once, in order. Clients are told on the next tick that
/// their pawns' poses include these, so apply them before it. With `pace_inputs`, a viewer has one a tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_take_inputs(
    server: Handle<Server>,
    inputs: Out<ClientInput>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (inputs.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        server.with(|Server { engine, inputs, viewers, .. }| {
            inputs.deliver(list, bodies, |inputs| {
                each_viewer(engine, viewers, |viewer, inbox| {
                    while let Some(input) = inbox.next_input() {
                        let (number, render_time) = (input.number(), input.render_time().ticks());
                        let body = inputs.append(input.bytes());
                        inputs.push(ClientInput { viewer, number, render_time, body });
                    }
                });
            })
        })
    })
}

/// Takes every viewer's new messages. Call it on every tick: once 4 MiB of a client's are unread, more are
/// refused.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_take_messages(
    server: Handle<Server>,
    messages: Out<ClientMessage>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (messages.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        server.with(|Server { engine, messages, viewers, .. }| {
            messages.deliver(list, bodies, |messages| {
                each_viewer(engine, viewers, |viewer, inbox| {
                    while let Some(message) = inbox.next_message() {
                        let body = messages.append(message.bytes());
                        messages.push(ClientMessage { viewer, body });
                    }
                });
            })
        })
    })
}

fn each_viewer(
    server: &mut sightline::Server,
    ids: &mut Vec<sightline::ViewerId>,
    mut visit: impl FnMut(Viewer, &mut ViewerMut),
) {
    ids.extend(server.viewers().map(|viewer| viewer.id()));
    for id in ids.drain(..) {
        visit(id.into(), &mut server.viewer_mut(id).expect("it was just listed"));
    }
}
