//! A client's end of the built-in network.

use bytemuck::CheckedBitPattern;
use sightline_net::{
    CloseReason as NetCloseReason, Credential, Status as NetStatus, Target, TransportKind, Trust,
};

use crate::boundary::{Failure, Handle, In, Object, Out, Result, SizePrefixed, Text, duration, guard};
use crate::client::Client;
use crate::status::Status;
use crate::values::Buffer;

/// Connects one client to a server, over QUIC or WebSocket. Freeing it says goodbye, after every message that
/// the client has been given, and waits for that to arrive: for a round trip, and at most 2 s.
///
/// It serves the first client that it is used with, and refuses any other. If that client has known another
/// connection's server, it is reset.
pub struct Connection {
    net: sightline_net::Connection,
    /// Its client's handle.
    client: Option<usize>,
}

impl Object for Connection {
    const KIND: &str = "connection";
}

impl Drop for Connection {
    fn drop(&mut self) {
        // A client that has been freed has nothing left to send.
        let _ = self.client.map(|id| {
            Handle::<Client>::from_id(id).engine(|client| {
                self.net.send(client);
                Ok(())
            })
        });
    }
}

impl Handle<Connection> {
    fn with_client(
        &self,
        handle: &Handle<Client>,
        call: impl FnOnce(&mut sightline_net::Connection, &mut sightline::Client),
    ) -> Result {
        self.with(|connection| {
            handle.engine(|client| {
                if *connection.client.get_or_insert(handle.id()) != handle.id() {
                    return Err(Failure::bad_argument("the connection serves another client"));
                }
                call(&mut connection.net, client);
                Ok(())
            })
        })
    }
}

/// Where to connect, whom to trust, and as whom. Without a pin or an authority, the system's authorities are
/// trusted.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct ConnectionOptions {
    /// Set it to the struct's size.
    pub size: u32,
    /// The server, as HOST:PORT.
    pub address: Text,
    /// The hash of the one certificate to trust, as 64 hexadecimal digits, or null.
    pub pinned_hash: Text,
    /// The authorities to trust, as PEM, or null.
    pub authority_pem: Text,
    /// A join token from the game's login service, or null.
    pub token: Text,
    /// In place of a token, a name for a server that admits anyone.
    pub name: Text,
    /// Seconds for which it tries again when it is unanswered or the server is full. 0 is 30, and a negative time is
    /// not at all.
    pub retry_time: f64,
    /// The only transport to use.
    pub transport: Transport,
    /// The TCP port of a proxy for WebSockets, or 0 for the server's own.
    pub websocket_port: u16,
    /// Whether it stays closed when it is lost, and doesn't resume by itself.
    pub manual_reconnect: bool,
}

/// What carries a connection.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(u32)]
pub enum Transport {
    /// QUIC, or a WebSocket if that has no answer within 1.5 s.
    #[default]
    Any = 0,
    /// QUIC, over UDP.
    Quic = 1,
    /// A WebSocket, over TCP.
    WebSocket = 2,
}

impl SizePrefixed for ConnectionOptions {}

/// How far a connection has come.
#[derive(Default)]
#[repr(u32)]
pub enum ConnectionState {
    /// It is waiting for the server, or for the game's answer.
    #[default]
    Connecting = 0,
    /// The game has accepted it.
    Joined = 1,
    /// It is over.
    Closed = 2,
}

/// Why a connection ended. The numbers are those on the wire.
#[derive(Clone, Copy, Default, CheckedBitPattern)]
#[repr(u32)]
pub enum CloseReason {
    /// The link fell silent or broke.
    #[default]
    Lost = 0,
    /// The client left on purpose.
    Goodbye = 1,
    /// The server is stopping.
    Shutdown = 2,
    /// The game put the player out.
    Kicked = 3,
    /// The game didn't let the player in.
    Refused = 4,
    /// The same player connected again.
    Replaced = 5,
    /// The server has no room.
    Full = 6,
    /// The two ends speak different versions of the protocol.
    WrongVersion = 7,
    /// The token is missing, malformed, forged or meant for another server.
    BadToken = 8,
    /// The token's time has passed.
    ExpiredToken = 9,
    /// The token has been used before.
    ReusedToken = 10,
    /// The client tried to resume, but the server no longer keeps its place.
    ExpiredTicket = 11,
    /// Joining took too long.
    HandshakeTimeout = 12,
    /// The other end sent something senseless.
    Malformed = 13,
    /// A message was over the size limit.
    Oversized = 14,
    /// The client sent more than the rate limit.
    Flood = 15,
    /// The client didn't read what it was sent.
    TooSlow = 16,
    /// TLS failed, usually because the client doesn't trust the certificate.
    Tls = 17,
    /// The server asks the client to connect again, to it or to another gateway.
    Reconnect = 18,
}

/// How far a connection had come when it last received. What its state lacks is zero.
#[derive(Default)]
#[repr(C)]
pub struct ConnectionInfo {
    /// Set it to the struct's size.
    pub size: u32,
    /// Its state.
    pub state: ConnectionState,
    /// While it is joined, as which player.
    pub player: u64,
    /// While it is joined, the smoothed round-trip time in seconds.
    pub round_trip: f64,
    /// Once it is closed, why.
    pub reason: CloseReason,
    /// Once it is closed, whether the server keeps the player's place, so that reconnecting makes sense.
    pub is_resumable: bool,
    /// While it is joined, what carries it.
    pub transport: Transport,
    /// While it is connecting, whether a try has failed or the link was lost.
    pub is_retrying: bool,
    /// While it is retrying, why.
    pub last_failure: CloseReason,
}

impl SizePrefixed for ConnectionInfo {}

impl From<NetCloseReason> for CloseReason {
    fn from(reason: NetCloseReason) -> Self {
        bytemuck::checked::try_cast(reason.code()).unwrap_or_default()
    }
}

impl ConnectionOptions {
    fn target(&self) -> Result<Target> {
        let transport = match self.transport {
            Transport::Any => None,
            Transport::Quic => Some(TransportKind::Quic),
            Transport::WebSocket => Some(TransportKind::WebSocket),
        };
        let target = Target::deferred(self.address.read("address")?, &self.trust()?)?;
        let mut target = target.transport(transport).reconnects(!self.manual_reconnect);
        if self.retry_time != 0.0 {
            let seconds = if self.retry_time < 0.0 { 0.0 } else { self.retry_time };
            target = target.retry_time(duration("retry_time", seconds)?);
        }
        Ok(if self.websocket_port == 0 { target } else { target.websocket_port(self.websocket_port) })
    }

    fn trust(&self) -> Result<Trust> {
        match (self.pinned_hash.optional("pinned_hash")?, self.authority_pem.optional("authority_pem")?) {
            (Some(hash), None) => Ok(Trust::pinned(hash.parse()?)),
            (None, Some(pem)) => Ok(Trust::from_pem(pem)?),
            (None, None) => Ok(Trust::system()?),
            (Some(_), Some(_)) => Err(Failure::bad_argument("give a pinned hash or an authority, not both")),
        }
    }

    fn credential(&self) -> Result<Credential> {
        match (self.token.optional("token")?, self.name.optional("name")?) {
            (Some(token), None) => Ok(Credential::Token(token.into())),
            (None, Some(name)) => Ok(Credential::Name(name.into())),
            _ => Err(Failure::bad_argument("give either a token or a name")),
        }
    }
}

/// Starts to connect, and returns at once. Watch the info for the outcome.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_connection_open(
    options: In<ConnectionOptions>,
    connection: Out<Handle<Connection>>,
) -> Status {
    guard(|| {
        let (connection, options) = (connection.place("connection")?, options.sized("options")?);
        let credential = options.credential()?;
        let net = sightline_net::Connection::open(&options.target()?, credential)?;
        connection.set(Handle::register(Connection { net, client: None })?);
        Ok(())
    })
}

/// Gives a client what has arrived, and resets it if the connection has ended. A connection has no thread, so
/// call this on every frame, also during a long load.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_connection_receive(
    connection: Handle<Connection>,
    client: Handle<Client>,
    now: f64,
) -> Status {
    guard(|| {
        let now = duration("now", now)?;
        connection.with_client(&client, |connection, client| connection.receive(now, client))
    })
}

/// Sends what a client has for the server, once the connection is joined.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_connection_send(
    connection: Handle<Connection>,
    client: Handle<Client>,
) -> Status {
    guard(|| connection.with_client(&client, sightline_net::Connection::send))
}

/// Reads how far a connection has come. `message` may be null. It gets why the connection closed, for a
/// person to read, or else no text.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_connection_info(
    connection: Handle<Connection>,
    info: Out<ConnectionInfo>,
    message: Out<Buffer>,
) -> Status {
    let read = |Connection { net: connection, .. }: &mut Connection| {
        let mut flat = ConnectionInfo::default();
        match connection.status() {
            NetStatus::Joined(player) => {
                (flat.state, flat.player) = (ConnectionState::Joined, player.0);
                flat.round_trip = connection.round_trip().unwrap_or_default().as_secs_f64();
                let is_quic = connection.transport() == Some(TransportKind::Quic);
                flat.transport = if is_quic { Transport::Quic } else { Transport::WebSocket };
            }
            NetStatus::Closed(closed) => {
                (flat.state, flat.reason) = (ConnectionState::Closed, closed.reason.into());
                flat.is_resumable = closed.reason.is_resumable();
            }
            _ => {
                flat.is_retrying = connection.last_failure().is_some();
                flat.last_failure = connection.last_failure().map(|it| it.reason.into()).unwrap_or_default();
            }
        }
        info.fill("info", flat)?;
        let text = connection.status().closed().map_or("", |closed| &closed.message);
        if message.is_null() { Ok(()) } else { message.bytes("message")?.fill_text(text) }
    };
    guard(|| connection.with(read))
}

/// Starts over, to get the player's pawn back within the server's grace time.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_connection_reconnect(connection: Handle<Connection>) -> Status {
    guard(|| connection.with(|connection| Ok(connection.net.reconnect()?)))
}
