//! Workers and gateways in real time, linked by QUIC.

mod clock;
mod gateway;
mod key;
mod link;
mod membership;
mod quic;
mod worker;

use std::net::{Ipv4Addr, SocketAddr};

pub use self::gateway::GatewayHost;
pub use self::key::ClusterKey;
pub use self::worker::WorkerHost;

/// How a node links to the others.
#[derive(Clone, Debug)]
#[must_use]
pub struct LinkOptions {
    key: ClusterKey,
    address: SocketAddr,
    advertised: Option<String>,
    public: Option<String>,
}

impl LinkOptions {
    /// Options for a free port on loopback.
    pub fn new(key: ClusterKey) -> Self {
        Self { key, address: (Ipv4Addr::LOCALHOST, 0).into(), advertised: None, public: None }
    }

    /// Sets the UDP address to listen on. Port 0 is any free port.
    pub fn address(self, address: impl Into<SocketAddr>) -> Self {
        Self { address: address.into(), ..self }
    }

    /// Sets the `host:port` at which others reach this node, if that is not the address that it listens on.
    pub fn advertised(self, address: impl Into<String>) -> Self {
        Self { advertised: Some(address.into()), ..self }
    }

    /// For a gateway: sets the `host:port` to which other gateways send their clients when they stop. By default it is its
    /// listener's address. One that listens on every address has none, and is reached through the address that clients began with.
    pub fn public(self, address: impl Into<String>) -> Self {
        Self { public: Some(address.into()), ..self }
    }
}
