//! A TCP port for a server that has to be told one. The command's tests use this file too.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};

/// It is below those that the system hands out, and tests claim it by holding the UDP port of the same number.
/// So nothing takes it while its server starts, or is down.
pub(crate) struct Port(UdpSocket);

impl Port {
    pub(crate) fn claim() -> Self {
        let claim = |number| {
            let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            TcpListener::bind((Ipv4Addr::LOCALHOST, number)).is_ok().then_some(Self(socket))
        };
        (23_790..24_000).find_map(claim).expect("a port is free")
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}
