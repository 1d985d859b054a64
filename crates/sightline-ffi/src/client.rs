//! Making a client, what it receives and what it sends.

use sightline::{FigureArrays, NetId, ServerTime};

use crate::boundary::{
    Backlog, Count, Failure, Handle, In, Object, Out, Raw, Result, SizePrefixed, Stride, duration, guard,
};
use crate::changes::Change;
use crate::status::Status;
use crate::traffic::Payload;
use crate::values::{Buffer, Channel, Extent, Position, Viewer};

/// One player's view of the world.
#[derive(Default)]
pub struct Client {
    engine: sightline::Client,
    changes: Backlog<Change>,
    outgoing: Backlog<Payload>,
    /// Scratch space, from which the caller's arrays are filled.
    figures: FigureArrays,
}

impl Client {
    pub(crate) fn around(engine: sightline::Client) -> Self {
        Self { engine, ..Self::default() }
    }
}

impl Object for Client {
    const KIND: &str = "client";
}

impl Handle<Client> {
    pub(crate) fn engine<R>(&self, call: impl FnOnce(&mut sightline::Client) -> Result<R>) -> Result<R> {
        self.with(|client| call(&mut client.engine))
    }

    pub(crate) fn figures(&self, origin: [f64; 3], read: impl FnOnce(&FigureArrays) -> Result) -> Result {
        self.with(|Client { engine, figures, .. }| {
            engine.draw_figures(origin, figures);
            read(figures)
        })
    }

    pub(crate) fn replica<R>(
        &self,
        net_id: u64,
        read: impl FnOnce(sightline::Replica) -> Result<R>,
    ) -> Result<R> {
        self.engine(|client| {
            let replica = NetId::new(net_id).and_then(|net_id| client.replica(net_id));
            read(replica.ok_or_else(|| Failure::not_found(format!("no replica has net id {net_id}")))?)
        })
    }
}

/// A client's state. Before the server's first message it is all zero.
#[repr(C)]
pub struct ClientInfo {
    /// Set it to the struct's size.
    pub size: u32,
    /// The server's ticks per second.
    pub tick_rate: u32,
    /// The net id of the replica that it plays, or 0.
    pub pawn: u64,
    /// How many replicas it has.
    pub replicas: u64,
    /// The moment of the server's past that is on show, in ticks.
    pub render_time: f64,
    /// The number of the newest input that the pawn's latest pose includes.
    pub applied_input: u64,
    /// How many poses have arrived, those in enters and markers included.
    pub poses_received: u64,
    /// While it follows another viewer or plays a clip of one, the net id of that one's pawn. Otherwise 0.
    pub followed: u64,
    /// How many seconds of its clip are yet to be played, if it plays one.
    pub clip_time_left: f64,
}

impl SizePrefixed for ClientInfo {}

/// Makes a client, which waits for a server's first message. It needs no settings.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_new(client: Out<Handle<Client>>) -> Status {
    guard(|| {
        client.place("client")?.set(Handle::register(Client::default())?);
        Ok(())
    })
}

/// Takes in one payload from the server. `now` is the seconds since any fixed start. A bad datagram has no
/// effect. A bad reliable message resets the client, and the connection should be closed.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_receive(
    client: Handle<Client>,
    now: f64,
    channel: Raw<Channel>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| {
        let (now, channel) = (duration("now", now)?, channel.read("channel")?.into());
        client.engine(|client| Ok(client.receive(now, channel, bytes.bytes("bytes", length)?)?))
    })
}

/// Advances the render time. Call it on every frame, before reading changes, replicas and figures.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_update(client: Handle<Client>, now: f64) -> Status {
    guard(|| client.engine(|client| duration("now", now).map(|now| client.update(now))))
}

/// Shows every change that has arrived, without waiting for the render time. It is for a test or a bot that
/// wants the newest state, and doesn't draw or aim.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_catch_up(client: Handle<Client>) -> Status {
    guard(|| {
        client.with(|client| {
            client.engine.catch_up();
            Ok(())
        })
    })
}

/// Takes the payloads for the server since the last call. Call it about once a tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_flush(
    client: Handle<Client>,
    payloads: Out<Payload>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (payloads.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        client.with(|Client { engine, outgoing, .. }| {
            outgoing.deliver(list, bodies, |outgoing| {
                for (channel, bytes) in engine.flush() {
                    let body = outgoing.append(bytes);
                    outgoing.push(Payload { viewer: Viewer::default(), body, channel: channel.into() });
                }
            })
        })
    })
}

/// Forgets the server. Every replica leaves, and what was waiting to be sent is dropped. Call it when the
/// game's own transport loses the connection.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_reset(client: Handle<Client>) -> Status {
    guard(|| {
        client.with(|client| {
            client.engine.reset();
            client.outgoing.clear();
            Ok(())
        })
    })
}

/// Reads a client's state.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_info(client: Handle<Client>, info: Out<ClientInfo>) -> Status {
    let read = |client: &mut sightline::Client| {
        Ok(ClientInfo {
            size: 0,
            tick_rate: client.tick_rate().unwrap_or(0),
            pawn: client.pawn().map_or(0, |pawn| pawn.net_id().get()),
            replicas: client.replica_count() as u64,
            render_time: client.render_time().map_or(0.0, ServerTime::ticks),
            applied_input: client.applied_input(),
            poses_received: client.poses_received(),
            followed: client.followed().map_or(0, |pawn| pawn.net_id().get()),
            clip_time_left: client.clip_time_left().unwrap_or_default().as_secs_f64(),
        })
    };
    guard(|| info.fill("info", client.engine(read)?))
}

/// Reads the tick whose payloads would be arriving at `now`, or 0 before the server's first message.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_server_time(client: Handle<Client>, now: f64, ticks: Out<f64>) -> Status {
    guard(|| {
        let time = client.engine(|client| Ok(client.server_time(duration("now", now)?)))?;
        ticks.set("ticks", time.map_or(0.0, ServerTime::ticks))
    })
}

/// Sends an input of up to 255 bytes, which is repeated in every datagram until the server has it. `number`
/// may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_send_input(
    client: Handle<Client>,
    bytes: In<u8>,
    length: Count,
    number: Out<u64>,
) -> Status {
    guard(|| {
        let sent = client.engine(|client| Ok(client.send_input_bytes(bytes.bytes("bytes", length)?)?))?;
        if number.is_null() { Ok(()) } else { number.set("number", sent) }
    })
}

/// Lists the inputs that the pawn's latest pose doesn't include, oldest first. `sightline_client_simulate` replays
/// them.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_unapplied_inputs(
    client: Handle<Client>,
    inputs: Out<Extent>,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (inputs.list(capacity, count)?, bodies.bytes("bodies")?);
        client.engine(|client| {
            list.fill_with(bodies, client.unapplied_inputs(), |input, bodies| bodies.append(input))
        })
    })
}

/// Sends a message of up to 16 KiB to the game, reliably and in order.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_send_message(
    client: Handle<Client>,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| client.engine(|client| Ok(client.send_message_bytes(bytes.bytes("bytes", length)?)?)))
}

/// Tells the server where the camera is, so that it also looks from there, or with null to stop. This is a
/// reliable message: send it when the camera has moved some metres, not on every frame.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_set_camera_hint(client: Handle<Client>, position: In<Position>) -> Status {
    guard(|| client.engine(|client| Ok(client.set_camera_hint(position.optional().map(Into::into))?)))
}

/// Takes what has happened since the last call, in order. The replicas reflect it already. A change comes when
/// its entity is drawn at the tick on which it happened. The pawn's, and events about no entity, don't wait.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_take_changes(
    client: Handle<Client>,
    changes: Out<Change>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    bodies: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, bodies) = (changes.records(stride, capacity, count)?, bodies.bytes("bodies")?);
        client.with(|Client { engine, changes, .. }| {
            changes.deliver(list, bodies, |changes| {
                engine.drain_changes().for_each(|change| Change::record(change, changes));
            })
        })
    })
}
