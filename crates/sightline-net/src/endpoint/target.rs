//! Which server to connect to, and how hard to try.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use quinn_proto::ClientConfig;
use rustls::pki_types::ServerName;

use super::config;
use crate::alternate::Alternate;
use crate::error::{Error, Result};
use crate::transport_kind::TransportKind;
use crate::trust::Trust;

const DEFAULT_RETRY_TIME: Duration = Duration::from_secs(30);
/// More would hold up the fallback, and add little.
const ADDRESSES_PER_FAMILY: usize = 2;

/// A server's address, how to know that it is the one, and how to connect to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Target {
    pub(crate) name: String,
    pub(crate) port: u16,
    /// In the order in which to try them.
    pub(crate) addresses: Vec<IpAddr>,
    pub(super) config: ClientConfig,
    pub(crate) trust: Trust,
    pub(crate) transport: Option<TransportKind>,
    pub(crate) websocket_port: u16,
    pub(crate) retry_time: Duration,
    pub(crate) reconnects: bool,
}

impl Target {
    /// Looks up `HOST:PORT`, which waits for DNS unless the host is an IP address. Connections try both its IPv4 and
    /// its IPv6 addresses, and keep them up to date without waiting.
    pub fn new(address: &str, trust: &Trust) -> Result<Self> {
        let target = Self::deferred(address, trust)?;
        let addresses = look_up(&target.name).map_err(|error| unusable(address, error))?;
        Ok(Self { addresses, ..target })
    }

    /// Like [`new`](Self::new), but it leaves DNS to the connection, so a game's loop can call it. A name that isn't
    /// found is then a server that doesn't answer.
    pub fn deferred(address: &str, trust: &Trust) -> Result<Self> {
        let (name, port) = split_address(address)?;
        let addresses = Vec::from_iter(name.parse::<IpAddr>());
        Ok(Self {
            name,
            port,
            addresses,
            config: config::client(trust)?,
            trust: trust.clone(),
            transport: None,
            websocket_port: port,
            retry_time: DEFAULT_RETRY_TIME,
            reconnects: true,
        })
    }

    /// Sets the only transport to use. With `None`, the default, a client falls back to WebSocket if QUIC has no answer
    /// within 1.5 s.
    pub fn transport(self, transport: impl Into<Option<TransportKind>>) -> Self {
        Self { transport: transport.into(), ..self }
    }

    /// Sets the TCP port for WebSockets, where a proxy takes them on another than the server's own.
    pub fn websocket_port(self, websocket_port: u16) -> Self {
        Self { websocket_port, ..self }
    }

    /// Sets for how long a client that is unanswered, or turned away as full, tries again: 30 s by default. With zero
    /// it tries once.
    pub fn retry_time(self, retry_time: Duration) -> Self {
        Self { retry_time, ..self }
    }

    /// Sets whether a [`Connection`](crate::Connection) that is lost resumes by itself, which it does by default.
    pub fn reconnects(self, reconnects: bool) -> Self {
        Self { reconnects, ..self }
    }

    /// The first address that was found, which is unspecified for a [deferred](Self::deferred) name.
    pub fn address(&self) -> SocketAddr {
        (self.addresses.first().copied().unwrap_or(Ipv4Addr::UNSPECIFIED.into()), self.port).into()
    }

    /// Where an alternate is, and how to know it.
    pub(crate) fn moved_to(&self, alternate: &Alternate) -> Result<Self> {
        Self::deferred(&alternate.address, &alternate.pin.map_or_else(|| self.trust.clone(), Trust::pinned))
    }
}

/// The host and the port of `HOST:PORT`, if a server can have them.
pub(crate) fn split_address(address: &str) -> Result<(String, u16)> {
    let (host, port) = address.rsplit_once(':').ok_or_else(|| unusable(address, "it has no port"))?;
    let name = host.trim_matches(['[', ']']).to_owned();
    ServerName::try_from(name.as_str())
        .map_err(|_| unusable(address, "the host is not a name or an address"))?;
    let port = port.parse().map_err(|_| unusable(address, "invalid port value"))?;
    if port == 0 || name.parse().is_ok_and(|address: IpAddr| address.is_unspecified()) {
        return Err(unusable(address, "no server can have it"));
    }
    Ok((name, port))
}

/// Waits for a name's addresses, and gives the two families turns, so that a broken one costs a single try.
pub(crate) fn look_up(name: &str) -> io::Result<Vec<IpAddr>> {
    let found = (name, 0).to_socket_addrs()?.map(|found| found.ip()).filter(|found| !found.is_unspecified());
    let (four, six): (Vec<_>, Vec<_>) = found.partition(IpAddr::is_ipv4);
    let turns = (0..ADDRESSES_PER_FAMILY).flat_map(|rank| [four.get(rank), six.get(rank)]);
    let addresses: Vec<_> = turns.flatten().copied().collect();
    if addresses.is_empty() { Err(io::Error::other("no server can have it")) } else { Ok(addresses) }
}

fn unusable(address: &str, cause: impl ToString) -> Error {
    Error::Address { address: address.into(), cause: cause.to_string() }
}
