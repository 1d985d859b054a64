//! A fleet's sockets, and the ways through them to its server.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use super::lookup::Lookup;
use crate::closed::{CloseReason, Closed};
use crate::endpoint::Endpoint;
use crate::endpoint::target::Target;
use crate::error::Result;
use crate::join::client::{ClientEvents, ClientJoin};
use crate::socket::Socket;
use crate::transport::{PeerId, Port, Visitor};

/// Few enough that a tick's packets for all of them fit a socket's default buffer.
const CONNECTIONS_PER_SOCKET: usize = 64;

/// Counts a fleet's UDP sockets, so a later one has a higher number.
pub(super) type SocketNumber = u64;

/// One connection of a fleet.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) peer: PeerId,
    socket: SocketNumber,
}

pub(super) struct Ports {
    pub(super) target: Target,
    pub(super) lookup: Lookup,
    pub(super) events: ClientEvents,
    /// Each with the address that it is bound to.
    udp: BTreeMap<SocketNumber, (IpAddr, Endpoint<ClientJoin>)>,
    next_socket: SocketNumber,
}

impl Ports {
    pub(super) fn new(target: &Target) -> Self {
        let (lookup, events, udp) = (Lookup::new(target), Vec::new(), BTreeMap::new());
        Self { target: target.clone(), lookup, events, udp, next_socket: 0 }
    }

    /// In the order in which to try them.
    pub(super) fn routes(&self) -> impl Iterator<Item = SocketAddr> {
        self.lookup.addresses().iter().map(|&address| (address, self.target.port).into())
    }

    /// Starts a member's connection. It gets a socket from `first_fresh` on, which then moves past that one, since
    /// a socket that the member has had may be what has failed.
    pub(super) fn open(
        &mut self,
        index: usize,
        to: SocketAddr,
        first_fresh: &mut SocketNumber,
    ) -> Result<Link> {
        let (local, now) = (local_address(to.ip()), Instant::now());
        let mut usable = self.udp.range_mut(*first_fresh..).filter(|(_, (address, endpoint))| {
            *address == local && endpoint.connections() < CONNECTIONS_PER_SOCKET
        });
        let (socket, (_, endpoint)) = match usable.next() {
            Some((&socket, found)) => (socket, found),
            None => {
                let (socket, endpoint) =
                    (self.next_socket, Endpoint::new(Socket::bind((local, 0).into())?, None));
                self.next_socket += 1;
                (socket, self.udp.entry(socket).or_insert((local, endpoint)))
            }
        };
        *first_fresh = socket + 1;
        let peer = endpoint.connect(&self.target, to, ClientJoin::new(index, now))?;
        endpoint.serve(peer, now, &mut self.events);
        Ok(Link { peer, socket })
    }

    /// Reads every socket, and serves the connections that have waited for `max_wait`.
    pub(super) fn receive(&mut self, now: Instant, max_wait: Duration) {
        self.lookup.poll(now);
        self.udp.retain(|_, (_, endpoint)| {
            endpoint.receive(&mut self.events);
            endpoint.handle_timeouts(&mut self.events);
            endpoint.sweep(now, max_wait, &mut self.events);
            endpoint.connections() > 0
        });
    }

    /// Acts on a connection, and then lets it send.
    pub(super) fn serve(&mut self, link: Link, action: Visitor<'_, ClientJoin>) {
        let Some((_, port)) = self.udp.get_mut(&link.socket) else { return };
        let now = Instant::now();
        port.visit(link.peer, now, &mut self.events, action);
        port.serve(link.peer, now, &mut self.events);
    }

    pub(super) fn close(&mut self, link: Link, closed: &Closed) {
        self.serve(link, &mut |join, env| join.close(closed, env));
    }

    /// Closes a connection that has said nothing.
    pub(super) fn abandon(&mut self, link: Link) {
        self.close(link, &Closed::new(CloseReason::Lost, "the client has no use for this connection"));
    }

    pub(super) fn round_trip(&self, link: Link) -> Option<Duration> {
        self.udp.get(&link.socket)?.1.round_trip(link.peer)
    }

    /// Whether a goodbye is on its way.
    pub(super) fn is_draining(&self) -> bool {
        self.udp.values().flat_map(|(_, endpoint)| endpoint.protocols()).any(ClientJoin::is_draining)
    }
}

/// A client of a server on loopback opens no port to the outside.
fn local_address(server: IpAddr) -> IpAddr {
    match (server.is_ipv4(), server.is_loopback()) {
        (true, true) => Ipv4Addr::LOCALHOST.into(),
        (true, false) => Ipv4Addr::UNSPECIFIED.into(),
        (false, true) => Ipv6Addr::LOCALHOST.into(),
        (false, false) => Ipv6Addr::UNSPECIFIED.into(),
    }
}
