//! The baseline: one UDP packet per client per tick each way, with no encryption, retransmission or
//! congestion control, on the game's own thread.
//!
//! A packet starts with its client's number, a `u16`. From the server there follow payloads, each after a
//! byte that says whether it is reliable and a `u16` length. From a client there follows its report, if any.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use sightline::sim::Acknowledger;
use sightline::{Channel, Entity, Server, ViewerId};

use super::clients::Clients;
use super::results::Counts;
use super::{NetArgs, Transport, refused};
use crate::bots::PHASES;
use crate::failure::Failure;
use crate::ticker::Ticker;

/// The same as in a `Fleet`.
const CLIENTS_PER_SOCKET: usize = 64;
/// Clients stop when their server has been silent for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Bare {
    socket: UdpSocket,
    /// By client.
    viewers: Vec<Option<ViewerId>>,
    /// In the order of joining, which is the order of payloads.
    routes: Vec<Route>,
    packet: Vec<u8>,
    packets_sent: u64,
}

struct Route {
    viewer: ViewerId,
    number: u16,
    address: SocketAddr,
}

impl Transport for Bare {
    fn start(args: &NetArgs, tick_rate: u32) -> Result<(Self, Clients), Failure> {
        let count = args.clients;
        let socket = open().map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        let clients = Clients::start(&format!(
            "bench net --clients {count} --tick-rate {tick_rate} --bare-clients-of {address}"
        ))?;
        let viewers = vec![None; count as usize];
        Ok((Self { socket, viewers, routes: Vec::new(), packet: Vec::new(), packets_sent: 0 }, clients))
    }

    fn receive(&mut self, server: &mut Server, vacant: &mut Vec<Entity>) -> Result<(), Failure> {
        let mut packet = [0; 1500];
        while let Ok((size, address)) = self.socket.recv_from(&mut packet) {
            let Some((number, report)) = take_u16(&packet[..size]) else { continue };
            match self.viewers.get_mut(usize::from(number)) {
                Some(slot @ None) => {
                    let viewer = *slot.insert(server.add_viewer(vacant.pop()).map_err(refused)?);
                    self.routes.push(Route { viewer, number, address });
                }
                Some(Some(viewer)) if !report.is_empty() => {
                    server.receive(*viewer, Channel::Unreliable, report).map_err(refused)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn send(&mut self, server: &Server) -> Result<(), Failure> {
        let mut payloads = server.payloads().peekable();
        for &Route { viewer, number, address } in &self.routes {
            self.packet.clear();
            self.packet.extend(number.to_le_bytes());
            while let Some(payload) = payloads.next_if(|payload| payload.viewer == viewer) {
                self.packet.push((payload.channel == Channel::Reliable).into());
                self.packet.extend((payload.bytes.len() as u16).to_le_bytes());
                self.packet.extend(payload.bytes);
            }
            self.packets_sent += u64::from(self.socket.send_to(&self.packet, address).is_ok());
        }
        match payloads.next() {
            Some(_) => Err(Failure::Run("the payloads are not in the order of joining".into())),
            None => Ok(()),
        }
    }

    fn counts(&self) -> Counts {
        Counts { packets_sent: self.packets_sent, ..Counts::default() }
    }
}

/// The other end, which answers on every tick. The bots answer on every fourth, at 30 Hz.
pub(super) fn run_clients(server: SocketAddr, count: usize, tick_rate: u32) -> Result<(), Failure> {
    if !server.ip().is_loopback() {
        return Err(Failure::Input("the bare UDP server must be on loopback".into()));
    }
    let sockets = (0..count.div_ceil(CLIENTS_PER_SOCKET)).map(|_| open());
    let sockets: Vec<_> = sockets.collect::<Result<_, _>>().map_err(failed)?;
    let mut clients: Vec<_> = (0..count).map(|_| Acknowledger::default()).collect();
    let (mut packet, mut heard_at, mut ticker) = (vec![0; 1 << 16], Instant::now(), Ticker::start());
    for phase in (0..PHASES as usize).cycle() {
        for socket in &sockets {
            while let Ok(size) = socket.recv(&mut packet) {
                heard_at = Instant::now();
                deliver(&packet[..size], &mut clients);
            }
        }
        if heard_at.elapsed() > IDLE_TIMEOUT {
            break;
        }
        for (number, client) in clients.iter_mut().enumerate().skip(phase).step_by(PHASES as usize) {
            let answer = [&(number as u16).to_le_bytes(), client.flush().unwrap_or_default()].concat();
            let _ = sockets[number / CLIENTS_PER_SOCKET].send_to(&answer, server);
        }
        ticker.wait(PHASES * tick_rate);
    }
    Ok(())
}

/// Stops at whatever doesn't parse.
fn deliver(packet: &[u8], clients: &mut [Acknowledger]) -> Option<()> {
    let (number, mut rest) = take_u16(packet)?;
    let client = clients.get_mut(usize::from(number))?;
    while let Some((&reliable, tail)) = rest.split_first() {
        let (size, tail) = take_u16(tail)?;
        let (payload, tail) = tail.split_at_checked(size.into())?;
        client.receive(if reliable == 1 { Channel::Reliable } else { Channel::Unreliable }, payload).ok()?;
        rest = tail;
    }
    Some(())
}

fn take_u16(bytes: &[u8]) -> Option<(u16, &[u8])> {
    bytes.split_first_chunk().map(|(number, rest)| (u16::from_le_bytes(*number), rest))
}

fn open() -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.set_nonblocking(true)?;
    // As much as a listener asks for. The system may grant less.
    let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(4 << 20);
    Ok(socket)
}

fn failed(error: io::Error) -> Failure {
    Failure::Run(format!("cannot open a UDP socket: {error}"))
}
