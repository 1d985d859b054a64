//! A server's end of the built-in network.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::CheckedBitPattern;
use sightline_net::{Admission, Certificate, Limits, VerifyingKey};

use crate::boundary::{Backlog, Failure, Handle, In, Object, Out, Result, SizePrefixed, Text, guard};
use crate::players::PlayerEvent;
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, duration};

/// Connects one server to its clients, over QUIC and WebTransport, through a thread of its own. Freeing it
/// delivers what the last tick has sent, tells every client, and waits up to 3 s for that to arrive.
///
/// It serves the first server that it is used with, and refuses any other. A server has one listener at a
/// time.
pub struct Listener {
    pub(crate) net: sightline_net::Listener,
    pub(crate) events: Backlog<PlayerEvent>,
    /// Its server's handle, and what keeps other listeners off that server.
    server: Option<(usize, Arc<()>)>,
}

impl Object for Listener {
    const KIND: &str = "listener";
}

impl Handle<Listener> {
    /// Viewers of two servers have the same numbers, so another server would send players each other's views.
    /// And of two listeners, each would miss the payloads of the other's ticks.
    pub(crate) fn with_server<R>(
        &self,
        handle: &Handle<Server>,
        call: impl FnOnce(&mut Listener, &mut sightline::Server) -> Result<R>,
    ) -> Result<R> {
        self.with(|listener| {
            handle.with(|server| {
                match listener.server {
                    Some((id, _)) if id == handle.id() => {}
                    Some(_) => return Err(Failure::bad_argument("the listener serves another server")),
                    None if server.listener.strong_count() > 0 => {
                        return Err(Failure::new(Status::InUse, "the server has another listener"));
                    }
                    None => {
                        let (_, claim) = listener.server.insert((handle.id(), Arc::new(())));
                        server.listener = Arc::downgrade(claim);
                    }
                }
                call(listener, &mut server.engine)
            })
        })
    }
}

/// What a listener is made from. It needs either a token key or leave to admit anyone.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct ListenerOptions {
    /// Set it to the struct's size.
    pub size: u32,
    /// For development: admits anyone as whoever they say they are.
    pub admit_anyone: bool,
    /// The UDP address as IP:PORT, or null for a free port on loopback.
    pub address: Text,
    /// The certificate chain as PEM, or null to generate a certificate that clients pin by its hash.
    pub chain_pem: Text,
    /// The certificate's private key as PEM.
    pub private_key_pem: Text,
    /// The public key that join tokens are checked with, as PEM.
    pub token_key_pem: Text,
    /// A second such key while rotating, or null.
    pub old_token_key_pem: Text,
    /// What a token's `aud` claim must name, or null if it must have none.
    pub token_audience: Text,
}

impl SizePrefixed for ListenerOptions {}

/// What a listener allows its clients. Times are in seconds, and 0 is the default of docs/limits.md.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct ListenerLimits {
    /// Set it to the struct's size.
    pub size: u32,
    /// Players, counting those within their grace time.
    pub max_players: u32,
    /// Connections that have not joined yet.
    pub max_handshakes: u32,
    /// Those of them from one IPv4 address or IPv6 /64.
    pub max_handshakes_per_address: u32,
    /// The size of a client's reliable message.
    pub max_message_size: u32,
    /// A client's messages and datagrams per second.
    pub messages_per_second: u32,
    /// A client's bytes per second.
    pub bytes_per_second: u32,
    /// Bytes of reliable messages that may wait for one client.
    pub max_backlog: u32,
    /// From a connection's first packet until the game accepts it.
    pub handshake_time: f64,
    /// How long a link may be silent before it counts as lost.
    pub idle_time: f64,
    /// How long a disconnected player's place is kept. A negative time is not at all.
    pub grace_time: f64,
    /// How long a client may leave what it is sent unacknowledged.
    pub max_stall: f64,
}

impl SizePrefixed for ListenerLimits {}

impl ListenerOptions {
    fn to_net(self) -> Result<sightline_net::ListenerOptions> {
        let options = sightline_net::ListenerOptions::new(self.certificate()?, self.admission()?);
        let Some(address) = self.address.optional("address")? else { return Ok(options) };
        let refuse = |_| Failure::bad_argument(format!("the address \"{address}\" is not IP:PORT"));
        Ok(options.address(address.parse::<SocketAddr>().map_err(refuse)?))
    }

    fn certificate(&self) -> Result<Certificate> {
        match (self.chain_pem.optional("chain_pem")?, self.private_key_pem.optional("private_key_pem")?) {
            (Some(chain), Some(key)) => Ok(Certificate::from_pem(chain, key)?),
            (None, None) => Ok(Certificate::generate()?),
            _ => Err(Failure::bad_argument("give both a certificate chain and its private key, or neither")),
        }
    }

    fn admission(&self) -> Result<Admission> {
        let pems = [
            self.token_key_pem.optional("token_key_pem")?,
            self.old_token_key_pem.optional("old_token_key_pem")?,
        ];
        let keys = pems
            .into_iter()
            .flatten()
            .map(VerifyingKey::from_pem)
            .collect::<sightline_net::Result<Vec<_>>>()?;
        match (self.admit_anyone, keys.is_empty(), self.token_audience.optional("token_audience")?) {
            (true, true, None) => Ok(Admission::open()),
            (false, false, None) => Ok(Admission::tokens(keys)),
            (false, false, Some(audience)) => Ok(Admission::tokens(keys).audience(audience)),
            _ => {
                Err(Failure::bad_argument("either give a token key, or admit anyone with no key or audience"))
            }
        }
    }
}

impl ListenerLimits {
    fn to_net(self) -> Result<Limits> {
        let size = |given: u32, default| if given == 0 { default } else { given as usize };
        let rate = |given: u32, default| if given == 0 { default } else { given };
        let time = |name, given, default| if given == 0.0 { Ok(default) } else { duration(name, given) };

        let mut limits = Limits::default();
        limits.max_players = size(self.max_players, limits.max_players);
        limits.max_handshakes = size(self.max_handshakes, limits.max_handshakes);
        limits.max_handshakes_per_address =
            size(self.max_handshakes_per_address, limits.max_handshakes_per_address);
        limits.max_message_size = size(self.max_message_size, limits.max_message_size);
        limits.max_backlog = size(self.max_backlog, limits.max_backlog);
        limits.messages_per_second = rate(self.messages_per_second, limits.messages_per_second);
        limits.bytes_per_second = rate(self.bytes_per_second, limits.bytes_per_second);
        limits.handshake_time = time("handshake_time", self.handshake_time, limits.handshake_time)?;
        limits.idle_time = time("idle_time", self.idle_time, limits.idle_time)?;
        limits.max_stall = time("max_stall", self.max_stall, limits.max_stall)?;
        limits.grace_time = if self.grace_time < 0.0 {
            Duration::ZERO
        } else {
            time("grace_time", self.grace_time, limits.grace_time)?
        };
        Ok(limits)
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
        let (listener, mut options) = (listener.place("listener")?, options.sized("options")?.to_net()?);
        if !limits.is_null() {
            options = options.limits(limits.sized("limits")?.to_net()?);
        }
        let net = sightline_net::Listener::bind(options)?;
        listener.set(Handle::register(Listener { net, events: Backlog::default(), server: None })?);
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
        let _ = server.map(|(id, _claim)| {
            Handle::<Server>::from_id(id).with(|server| {
                if server.engine.has_unsent_events() {
                    net.tick(&mut server.engine, Duration::ZERO);
                }
                Ok(())
            })
        });
        net.shutdown(message);
        Ok(())
    })
}
