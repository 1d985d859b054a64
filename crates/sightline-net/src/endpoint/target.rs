//! Which server to connect to.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use quinn_proto::ClientConfig;
use rustls::pki_types::ServerName;

use super::config;
use crate::error::{Error, Result};
use crate::trust::Trust;

/// A server's address, and how to know that it is the one.
#[derive(Clone, Debug)]
pub struct Target {
    address: SocketAddr,
    pub(super) name: String,
    pub(super) config: ClientConfig,
}

impl Target {
    /// Looks up `HOST:PORT`, which waits for DNS unless the host is an IP address. Of several addresses,
    /// it takes the first for IPv4 if there is one.
    pub fn new(address: &str, trust: &Trust) -> Result<Self> {
        let unusable = |cause: String| Error::Address { address: address.into(), cause };
        let (host, _) = address.rsplit_once(':').ok_or_else(|| unusable("it has no port".into()))?;
        let name = host.trim_matches(['[', ']']).to_owned();
        ServerName::try_from(name.as_str())
            .map_err(|_| unusable("the host is not a name or an address".into()))?;
        let found = address.to_socket_addrs().map_err(|error| unusable(error.to_string()))?;
        let found = found.filter(|found| found.port() != 0 && !found.ip().is_unspecified());
        let found =
            found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| unusable("no server can have it".into()))?;
        Ok(Self { address: found, name, config: config::client(trust)? })
    }

    /// The address that was found.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A client of a server on loopback opens no port to the outside.
    pub(crate) fn local_address(&self) -> SocketAddr {
        match (self.address.is_ipv4(), self.address.ip().is_loopback()) {
            (true, true) => (Ipv4Addr::LOCALHOST, 0).into(),
            (true, false) => (Ipv4Addr::UNSPECIFIED, 0).into(),
            (false, true) => (Ipv6Addr::LOCALHOST, 0).into(),
            (false, false) => (Ipv6Addr::UNSPECIFIED, 0).into(),
        }
    }
}
