//! A server's end of the built-in network.

use std::sync::Arc;
use std::time::Duration;

use sightline::PlayerId;
use sightline_net::{Account, Certificate, Error};

use crate::boundary::{
    Backlog, Count, Failure, Handle, In, Object, Out, Result, Stride, Text, duration, guard,
};
use crate::listener_options::{ListenerLimits, ListenerOptions};
use crate::players::{PlayerEvent, Session};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, Entity, Viewer};
use crate::verifications::Verifier;

/// Connects one server to its clients, over QUIC, WebTransport and WebSocket, through threads of its own. Freeing
/// it delivers what the last tick has sent, tells every client, and waits up to 3 s for that to arrive.
///
/// It serves the first server that it is used with, and refuses any other. A server has one listener at a
/// time.
pub struct Listener {
    net: sightline_net::Listener,
    events: Backlog<PlayerEvent>,
    server: Option<Served>,
    verifier: Option<Verifier>,
}

/// The server that a listener is tied to, by the id of its handle.
struct Served {
    id: usize,
    _reservation: Arc<()>,
}

impl Object for Listener {
    const KIND: &str = "listener";
}

impl Handle<Listener> {
    pub(crate) fn with_verifier(&self, call: impl FnOnce(&mut Verifier) -> Result) -> Result {
        let unasked = || Failure::bad_argument("the listener was made without `verifies_tokens`");
        self.with(|listener| call(listener.verifier.as_mut().ok_or_else(unasked)?))
    }

    /// Viewers of two servers have the same numbers, so another server would send players each other's views.
    /// And of two listeners, each would miss the payloads of the other's ticks.
    fn with_server<R>(
        &self,
        handle: &Handle<Server>,
        call: impl FnOnce(&mut Listener, &mut sightline::Server) -> Result<R>,
    ) -> Result<R> {
        self.with(|listener| {
            if listener.server.is_none() {
                listener.server =
                    Some(Served { id: handle.id(), _reservation: handle.reserve_for_listener()? });
            }
            handle.engine(|server| match &listener.server {
                Some(served) if served.id == handle.id() => call(listener, server),
                _ => Err(Failure::bad_argument("the listener serves another server")),
            })
        })
    }
}

/// Opens the port. `limits` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_bind(
    options: In<ListenerOptions>,
    limits: In<ListenerLimits>,
    listener: Out<Handle<Listener>>,
) -> Status {
    guard(|| {
        crate::warnings::keep();
        let (listener, (mut options, verifier)) =
            (listener.place("listener")?, options.sized("options")?.to_net()?);
        if !limits.is_null() {
            options = options.limits(limits.sized("limits")?.to_net()?);
        }
        let net = sightline_net::Listener::bind(options)?;
        let verifier = verifier.map(Verifier::from);
        listener.set(Handle::register(Listener { net, events: Backlog::default(), server: None, verifier })?);
        Ok(())
    })
}

/// Copies out the address that it listens on, as IP:PORT.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_address(listener: Handle<Listener>, address: Out<Buffer>) -> Status {
    guard(|| {
        listener.with(|listener| address.bytes("address")?.fill_text(&listener.net.address().to_string()))
    })
}

/// Copies out the TCP address at which it takes WebSockets, as IP:PORT, or no text if it takes none.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_websocket_address(
    listener: Handle<Listener>,
    address: Out<Buffer>,
) -> Status {
    guard(|| {
        let found = listener.with(|listener| Ok(listener.net.websocket_address()))?;
        address.bytes("address")?.fill_text(&found.map(|found| found.to_string()).unwrap_or_default())
    })
}

/// Copies out the hash of the certificate that it presents, as 64 hexadecimal digits, for clients to pin.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_certificate_hash(
    listener: Handle<Listener>,
    hash: Out<Buffer>,
) -> Status {
    guard(|| {
        listener.with(|listener| hash.bytes("hash")?.fill_text(&listener.net.certificate_hash().to_string()))
    })
}

/// Copies out its metrics, in Prometheus's text format.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_metrics(listener: Handle<Listener>, text: Out<Buffer>) -> Status {
    guard(|| listener.with(|listener| text.bytes("text")?.fill_text(&listener.net.metrics().render())))
}

/// Presents another certificate to new connections. Those that are open go on undisturbed.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_set_certificate(
    listener: Handle<Listener>,
    chain_pem: Text,
    private_key_pem: Text,
) -> Status {
    guard(|| {
        let certificate =
            Certificate::from_pem(chain_pem.read("chain_pem")?, private_key_pem.read("private_key_pem")?)?;
        listener.with(|listener| Ok(listener.net.set_certificate(&certificate)?))
    })
}

/// Ticks the server, in place of `sightline_server_tick`, and sends its payloads.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_tick(
    listener: Handle<Listener>,
    server: Handle<Server>,
    now: f64,
) -> Status {
    guard(|| {
        listener.with_server(&server, |listener, server| {
            duration("now", now).map(|now| listener.net.tick(server, now))
        })
    })
}

/// Frees the listener like `sightline_free`, and tells every client this message. If events wait for the next
/// tick, it first ticks the server once more.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_shutdown(listener: Handle<Listener>, message: Text) -> Status {
    guard(|| {
        let message = message.read("message")?;
        let Listener { mut net, server, .. } = listener.take()?;
        // A server that has been freed has no events.
        let _ = server.map(|served| {
            Handle::<Server>::from_id(served.id).engine(|server| {
                if server.has_unsent_events() {
                    net.tick(server, Duration::ZERO);
                }
                Ok(())
            })
        });
        net.shutdown(message);
        Ok(())
    })
}

/// Feeds the server what its clients have sent, and takes what has happened to players, in order. Call it at
/// the start of each tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_receive(
    listener: Handle<Listener>,
    server: Handle<Server>,
    events: Out<PlayerEvent>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    texts: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, texts) = (events.records(stride, capacity, count)?, texts.bytes("texts")?);
        listener.with_server(&server, |Listener { net, events, .. }, server| {
            events.deliver(list, texts, |events| {
                net.receive(server).into_iter().for_each(|event| PlayerEvent::record(event, events));
            })
        })
    })
}

/// Lets in a player who is joining, with a pawn or with a zero entity as a spectator, and adds its viewer.
/// After a later receive the client may have gone, and is then not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_accept(
    listener: Handle<Listener>,
    server: Handle<Server>,
    player: u64,
    pawn: Entity,
    viewer: Out<Viewer>,
) -> Status {
    guard(|| {
        let (viewer, player) = (viewer.place("viewer")?, PlayerId(player));
        let added = listener.with_server(&server, |listener, server| {
            Ok(listener.net.accept(server, player, pawn.optional())?)
        });
        added.map(|added| viewer.set(added.into()))
    })
}

/// Turns away a player who is joining, and tells it why with the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_refuse(
    listener: Handle<Listener>,
    player: u64,
    message: Text,
) -> Status {
    guard(|| {
        let (player, message) = (PlayerId(player), message.read("message")?);
        let was_joining = listener.with(|listener| Ok(listener.net.refuse(player, message)))?;
        if was_joining { Ok(()) } else { Err(Error::NotJoining(player).into()) }
    })
}

/// Puts a player out with no grace time, and tells it why with the next tick, after the events that have been
/// emitted. The receive after that tick has its leave at the latest.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_kick(
    listener: Handle<Listener>,
    server: Handle<Server>,
    player: u64,
    message: Text,
) -> Status {
    guard(|| {
        let message = message.read("message")?;
        let was_here = listener.with_server(&server, |listener, server| {
            Ok(listener.net.kick(server, PlayerId(player), message))
        })?;
        if was_here { Ok(()) } else { Err(Failure::not_found(format!("player {player} is not here"))) }
    })
}

/// Lists every connected player, in no particular order.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_sessions(
    listener: Handle<Listener>,
    sessions: Out<Session>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    texts: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, texts) = (sessions.records(stride, capacity, count)?, texts.bytes("texts")?);
        listener.with(|listener| {
            list.fill_with(texts, listener.net.sessions(), |session, texts| Session {
                player: session.player().0,
                viewer: session.viewer().into(),
                round_trip: session.round_trip().as_secs_f64(),
                loss: session.loss(),
                name: texts.append_text(session.name()),
                address: texts.append_text(&session.address().to_string()),
                subject: texts.append_text(session.account().map_or("", Account::subject)),
                claims: texts.append_text(session.account().map_or("", Account::claims)),
            })
        })
    })
}
