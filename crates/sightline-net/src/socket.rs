//! A non-blocking UDP socket that moves packets in batches where the system can.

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

pub(crate) struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
    pub(crate) address: SocketAddr,
    /// Where the packets of one call to [`receive`](Self::receive) land.
    slots: Vec<u8>,
    metas: [RecvMeta; BATCH_SIZE],
    count: usize,
    outbound: Vec<u8>,
}

impl Socket {
    pub(crate) fn bind(address: SocketAddr) -> Result<Self> {
        let open = || {
            let udp = UdpSocket::bind(address)?;
            let state = UdpSocketState::new((&udp).into())?;
            let _ = state.set_recv_buffer_size((&udp).into(), SYSTEM_BUFFER_SIZE);
            let _ = state.set_send_buffer_size((&udp).into(), SYSTEM_BUFFER_SIZE);
            let (slots, metas) = (vec![0; SLOT_SIZE * BATCH_SIZE], [RecvMeta::default(); BATCH_SIZE]);
            Ok(Self { address: udp.local_addr()?, udp, state, slots, metas, count: 0, outbound: Vec::new() })
        };
        open().map_err(|error| Error::socket(address, error))
    }

    /// Makes a poll of `registry` return when packets arrive.
    pub(crate) fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        registry.register(&mut self.udp, token, Interest::READABLE)
    }

    pub(crate) fn may_fragment(&self) -> bool {
        self.state.may_fragment()
    }

    /// Returns whether to call again: false once the socket is empty.
    pub(crate) fn receive(&mut self) -> bool {
        let mut slots = self.slots.chunks_mut(SLOT_SIZE);
        let mut slots: [_; BATCH_SIZE] =
            std::array::from_fn(|_| IoSliceMut::new(slots.next().unwrap_or_default()));
        let received = self.udp.try_io(|| self.state.recv((&self.udp).into(), &mut slots, &mut self.metas));
        self.count = *received.as_ref().unwrap_or(&0);
        // Other errors report ICMP for an earlier packet, and say nothing of those that wait.
        !received.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    /// Sends a connection's next run of packets, if it has one, and returns it.
    pub(crate) fn send_next(&mut self, quic: &mut Connection, now: Instant) -> Option<(Transmit, &[u8])> {
        self.outbound.clear();
        let transmit = quic.poll_transmit(now, self.state.max_gso_segments().min(10), &mut self.outbound)?;
        self.send(&transmit, &self.outbound);
        Some((transmit, &self.outbound))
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
