//! A fleet's sockets, and the ways through them to its servers.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use sightline::Channel;

use super::destination::Destinations;
use crate::closed::{CloseReason, Closed};
use crate::endpoint::Endpoint;
use crate::endpoint::target::Target;
use crate::error::{Error, Result};
use crate::join::client::{ClientEvent, ClientEvents, ClientJoin};
use crate::join::report_pacer::QUIET_PERIOD;
use crate::socket::Socket;
use crate::transport::{PeerId, Port, Visitor};
use crate::transport_kind::TransportKind;
use crate::websocket::port::TcpPort;

/// Few enough that a tick's packets for all of them fit a socket's default buffer.
const CONNECTIONS_PER_SOCKET: usize = 64;

/// Counts a fleet's UDP sockets, so a later one has a higher number.
pub(super) type SocketNumber = u64;

/// One connection of a fleet.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) peer: PeerId,
    /// A WebSocket has none.
    socket: Option<SocketNumber>,
}

impl Link {
    pub(super) fn kind(self) -> TransportKind {
        if self.socket.is_some() { TransportKind::Quic } else { TransportKind::WebSocket }
    }
}

pub(super) struct Ports {
    pub(super) destinations: Destinations,
    pub(super) events: ClientEvents,
    /// Each with the address that it is bound to.
    udp: BTreeMap<SocketNumber, (IpAddr, Endpoint<ClientJoin>)>,
    next_socket: SocketNumber,
    tcp: Option<TcpPort<ClientJoin>>,
    /// When any of its connections last got something over QUIC.
    pub(super) quic_heard_at: Option<Instant>,
}

impl Ports {
    pub(super) fn new(target: &Target) -> Self {
        let (destinations, events, udp) = (Destinations::new(target), Vec::new(), BTreeMap::new());
        Self { destinations, events, udp, next_socket: 0, tcp: None, quic_heard_at: None }
    }

    /// The fleet's own, whose settings hold for its alternates too.
    pub(super) fn target(&self) -> &Target {
        &self.destinations.own.target
    }

    /// Starts a member's connection, to one of a target's addresses.
    pub(super) fn open(
        &mut self,
        index: usize,
        target: &Target,
        kind: TransportKind,
        to: SocketAddr,
        first_fresh: &mut SocketNumber,
    ) -> Result<Link> {
        let join = ClientJoin::new(index, Instant::now());
        let link = match kind {
            TransportKind::Quic => self.open_quic(join, target, to, first_fresh)?,
            TransportKind::WebSocket => {
                let tcp = self.tcp.take().map_or_else(TcpPort::client, Ok);
                let tcp = self.tcp.insert(tcp.map_err(|error| Error::socket(to, error))?);
                Link { peer: tcp.connect(&target.name, to, &target.trust, join)?, socket: None }
            }
        };
        self.serve(link, &mut |_, _| {});
        Ok(link)
    }

    /// It gets a socket from `first_fresh` on, which then moves past that one, since
    /// a socket that the member has had may be what has failed.
    fn open_quic(
        &mut self,
        join: ClientJoin,
        target: &Target,
        to: SocketAddr,
        first_fresh: &mut SocketNumber,
    ) -> Result<Link> {
        let local = local_address(to.ip());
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
        Ok(Link { peer: endpoint.connect(target, to, join)?, socket: Some(socket) })
    }

    /// Reads every socket, and serves the connections that have waited for `max_wait`.
    pub(super) fn receive(&mut self, now: Instant, max_wait: Duration) {
        self.destinations.poll(now);
        let earlier = self.events.len();
        self.udp.retain(|_, (_, endpoint)| {
            endpoint.receive(&mut self.events);
            endpoint.handle_timeouts(&mut self.events);
            endpoint.sweep(now, max_wait.max(QUIET_PERIOD), &mut self.events);
            endpoint.connections() > 0
        });
        if self.events[earlier..].iter().any(|(.., event)| !matches!(event, ClientEvent::Closed(_))) {
            self.quic_heard_at = Some(now);
        }
        if let Some(tcp) = &mut self.tcp {
            tcp.receive(&mut self.events);
            tcp.sweep(now, max_wait, &mut self.events);
        }
    }

    /// Acts on a connection, and then lets it send.
    pub(super) fn serve(&mut self, link: Link, action: Visitor<'_, ClientJoin>) {
        let Some((port, events)) = self.port(link) else { return };
        let now = Instant::now();
        port.visit(link.peer, now, events, action);
        port.serve(link.peer, now, events);
    }

    /// Payloads that can all wait leave the connection to its next sweep.
    pub(super) fn send<'a>(&mut self, link: Link, payloads: impl Iterator<Item = (Channel, &'a [u8])>) {
        let Some((port, events)) = self.port(link) else { return };
        let (now, mut is_pressing) = (Instant::now(), false);
        for (channel, bytes) in payloads {
            port.visit(link.peer, now, events, &mut |join, env| {
                is_pressing |= join.send(channel, bytes, env)
            });
        }
        if is_pressing {
            port.serve(link.peer, now, events);
        }
    }

    fn port(&mut self, link: Link) -> Option<(&mut dyn Port<ClientJoin>, &mut ClientEvents)> {
        let port: &mut dyn Port<ClientJoin> = match link.socket {
            Some(socket) => &mut self.udp.get_mut(&socket)?.1,
            None => self.tcp.as_mut()?,
        };
        Some((port, &mut self.events))
    }

    pub(super) fn close(&mut self, link: Link, closed: &Closed) {
        self.serve(link, &mut |join, env| join.close(closed, env));
    }

    /// Closes a connection that has said nothing.
    pub(super) fn abandon(&mut self, link: Link) {
        self.close(link, &Closed::new(CloseReason::Lost, "the client has no use for this connection"));
    }

    pub(super) fn round_trip(&self, link: Link) -> Option<Duration> {
        match link.socket {
            Some(socket) => self.udp.get(&socket)?.1.round_trip(link.peer),
            None => self.tcp.as_ref()?.round_trip(link.peer),
        }
    }

    /// Whether a goodbye is on its way.
    pub(super) fn is_draining(&self) -> bool {
        let quic = self.udp.values().flat_map(|(_, endpoint)| endpoint.protocols());
        quic.chain(self.tcp.iter().flat_map(TcpPort::protocols)).any(ClientJoin::is_draining)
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
