//! A non-blocking UDP socket that moves packets in batches where the system can.

pub(crate) mod group;
#[cfg(target_os = "linux")]
mod sendmmsg;

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::time::Instant;

use mio::net::UdpSocket;
use mio::{Interest, Registry, Token};
use quinn_proto::{Connection, Transmit};
use quinn_udp::{BATCH_SIZE, RecvMeta, UdpSocketState};

use crate::error::{Error, Result};

/// Room for every client to send at once while the thread is busy. The system may grant less.
const SYSTEM_BUFFER_SIZE: usize = 4 << 20;
/// The kernel may hand over a run of packets as one.
const SLOT_SIZE: usize = 1 << 16;
/// How many packets a listener gathers for one system call.
const SEND_BATCH: usize = if cfg!(target_os = "linux") { 64 } else { 1 };

pub(crate) struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
    pub(crate) address: SocketAddr,
    /// Where the packets of one call to [`receive`](Self::receive) land.
    slots: Vec<u8>,
    metas: [RecvMeta; BATCH_SIZE],
    count: usize,
    /// Whether it is its thread's to read. Otherwise it is a copy of another thread's, for sending.
    is_read: bool,
    /// What waits for [`flush`](Self::flush).
    queued: Vec<Transmit>,
    /// One for each packet that may wait, in the same order.
    buffers: Vec<Vec<u8>>,
}

impl Socket {
    /// A client's socket, which sends each packet at once.
    pub(crate) fn bind(address: SocketAddr) -> Result<Self> {
        let socket = group::bind_alone(address).and_then(|udp| Self::new(udp, true, 1));
        socket.map_err(|error| Error::socket(address, error))
    }

    /// A listener's sockets on one port, by thread. They send in batches, and so have to be flushed.
    pub(crate) fn bind_group(address: SocketAddr, threads: usize, may_steer: bool) -> Result<Vec<Self>> {
        let bind = || {
            let first = group::bind_alone(address)?;
            let steered = (may_steer && threads > 1).then(|| group::bind_steered(&first, threads).ok());
            let (others, are_read) = match steered.flatten() {
                Some(others) => (others, true),
                None => ((1..threads).map(|_| first.try_clone()).collect::<io::Result<_>>()?, false),
            };
            let others = others.into_iter().map(|udp| Self::new(udp, are_read, SEND_BATCH));
            std::iter::once(Self::new(first, true, SEND_BATCH)).chain(others).collect::<io::Result<_>>()
        };
        bind().map_err(|error| Error::socket(address, error))
    }

    fn new(udp: std::net::UdpSocket, is_read: bool, batch: usize) -> io::Result<Self> {
        let state = UdpSocketState::new((&udp).into())?;
        let _ = state.set_recv_buffer_size((&udp).into(), SYSTEM_BUFFER_SIZE);
        let _ = state.set_send_buffer_size((&udp).into(), SYSTEM_BUFFER_SIZE);
        let (slots, metas) = (vec![0; SLOT_SIZE * BATCH_SIZE], [RecvMeta::default(); BATCH_SIZE]);
        let (address, udp) = (udp.local_addr()?, UdpSocket::from_std(udp));
        let (queued, buffers) = (Vec::new(), vec![Vec::new(); batch]);
        Ok(Self { udp, state, address, slots, metas, count: 0, is_read, queued, buffers })
    }

    /// Makes a poll of `registry` return when packets arrive.
    pub(crate) fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        if self.is_read { registry.register(&mut self.udp, token, Interest::READABLE) } else { Ok(()) }
    }

    pub(crate) fn may_fragment(&self) -> bool {
        self.state.may_fragment()
    }

    /// Returns whether to call again: false once the socket is empty.
    pub(crate) fn receive(&mut self) -> bool {
        if !self.is_read {
            return false;
        }
        let mut slots = self.slots.chunks_mut(SLOT_SIZE);
        let mut slots: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(slots.next().unwrap_or_default()));
        let received = self.udp.try_io(|| self.state.recv((&self.udp).into(), &mut slots, &mut self.metas));
        self.count = *received.as_ref().unwrap_or(&0);
        // Other errors report ICMP for an earlier packet, and say nothing of those that wait.
        received.map_or_else(|error| error.kind() != io::ErrorKind::WouldBlock, |count| count == BATCH_SIZE)
    }

    /// Queues a connection's next run of packets, if it has one, and returns it.
    pub(crate) fn send_next(&mut self, quic: &mut Connection, now: Instant) -> Option<(Transmit, &[u8])> {
        let index = self.queued.len();
        let buffer = &mut self.buffers[index];
        buffer.clear();
        let mut transmit = quic.poll_transmit(now, self.state.max_gso_segments().min(10), buffer)?;
        // Only a socket on every address of the machine has to say which one a packet is from.
        transmit.src_ip.take_if(|_| !self.address.ip().is_unspecified());
        self.queued.push(Transmit { ..transmit });
        if self.queued.len() == self.buffers.len() {
            self.flush();
        }
        Some((transmit, &self.buffers[index]))
    }

    /// What can't go in a batch goes alone, and so does a packet that one failed at: quinn-udp knows the remedies.
    pub(crate) fn flush(&mut self) {
        let mut sent = 0;
        while sent < self.queued.len() {
            let count = cfg_select! {
                target_os = "linux" => sendmmsg::send(&self.udp, &self.queued[sent..], &self.buffers[sent..]),
                _ => 0,
            };
            if count == 0 {
                self.send(&self.queued[sent], &self.buffers[sent]);
            }
            sent += count.max(1);
        }
        self.queued.clear();
    }

    /// A packet that the system has no room for is dropped, which QUIC handles as any other loss.
    pub(crate) fn send(&self, transmit: &Transmit, bytes: &[u8]) {
        let transmit = quinn_udp::Transmit {
            destination: transmit.destination,
            ecn: transmit.ecn.and_then(|ecn| quinn_udp::EcnCodepoint::from_bits(ecn as u8)),
            contents: &bytes[..transmit.size],
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        if let Err(error) = self.state.try_send((&self.udp).into(), &transmit) {
            tracing::trace!(%error, to = %transmit.destination, "packet not sent");
        }
    }

    pub(crate) fn packets(&self) -> impl Iterator<Item = (&RecvMeta, &[u8])> {
        let runs = self.metas[..self.count].iter().zip(self.slots.chunks(SLOT_SIZE));
        runs.flat_map(|(meta, slot)| {
            slot[..meta.len].chunks(meta.stride.max(1)).map(move |packet| (meta, packet))
        })
    }
}
