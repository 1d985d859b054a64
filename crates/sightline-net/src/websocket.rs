//! The fallback transport: a stream and datagrams in the messages of one WebSocket.
//!
//! TCP drops nothing, and the kernels, a proxy and a browser can all queue without telling. So each end says how much
//! it has taken, in *receipts*, and the other sends no datagram while those are late.

pub(crate) mod acceptor;
mod door;
mod flight;
mod frame;
pub(crate) mod options;
mod peer;
pub(crate) mod port;
mod tunnel;
mod upgrade;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;

use self::flight::Flight;
use self::frame::{Frame, Framed, MAX_BODY_SIZE};
use crate::closed::Closed;
use crate::transport::{Datagram, LinkStats, Transport};

/// How much may be on its way, as over QUIC.
const SEND_WINDOW: u64 = 512 << 10;

pub(crate) struct WebSocketTransport {
    framed: Framed,
    address: SocketAddr,
    flight: Flight,
    /// The bytes taken so far, and since when a receipt has been owed for some.
    taken: u32,
    owed_since: Option<Instant>,
    stream: Vec<u8>,
    datagrams: VecDeque<Datagram>,
    /// They follow the tick's message, which the engine wrote first.
    unsent: Vec<Bytes>,
}

impl WebSocketTransport {
    fn new(framed: Framed, address: SocketAddr, now: Instant) -> Self {
        let (stream, datagrams, unsent) = Default::default();
        Self {
            framed,
            address,
            flight: Flight::new(now),
            taken: 0,
            owed_since: None,
            stream,
            datagrams,
            unsent,
        }
    }

    /// Takes in what has arrived. Returns whether anything had.
    fn receive(&mut self, now: Instant) -> Result<bool, Closed> {
        let mut has_heard = false;
        while let Some((frame, size)) = self.framed.next()? {
            has_heard = true;
            if matches!(frame, Frame::Stream(_) | Frame::Datagram(_)) {
                self.taken = self.taken.wrapping_add(size as u32);
                self.owed_since.get_or_insert(now);
            }
            match frame {
                Frame::Stream(bytes) if !bytes.is_empty() => self.stream.extend_from_slice(&bytes),
                Frame::Datagram(bytes) => {
                    self.datagrams.push_back(Datagram { size: bytes.len(), payload: Some(bytes) })
                }
                Frame::Receipt { taken, held } if self.flight.confirm(taken, held, now)? => {}
                Frame::Close(closed) if self.framed.is_server() => return Err(closed.by_client()),
                Frame::Close(closed) => return Err(closed),
                // What brings nothing still counts against the sender's rate.
                _ => self.datagrams.push_back(Datagram { size, payload: None }),
            }
        }
        Ok(has_heard)
    }

    /// Sends what has gathered, in one packet if it fits. It pings if it has sent nothing for `keep_alive`.
    fn transmit(&mut self, now: Instant, keep_alive: Option<Duration>) {
        let mut unsent = std::mem::take(&mut self.unsent);
        unsent.drain(..).for_each(|bytes| self.send_counted(Frame::Datagram(bytes)));
        self.unsent = unsent;
        if !self.framed.is_blocked() {
            if keep_alive.is_some_and(|period| self.flight.has_rested(period, now)) {
                self.send_counted(Frame::Stream(Bytes::new()));
            }
            if let Some(since) = self.owed_since.take() {
                self.framed.send(&Frame::Receipt { taken: self.taken, held: now - since });
            }
        }
        self.flight.end_batch(now);
        self.framed.flush();
    }

    fn send_counted(&mut self, frame: Frame) {
        self.flight.count(self.framed.send(&frame));
    }

    /// A client can forge receipts, but not make the kernel take more.
    fn has_room(&self) -> bool {
        self.framed.is_open() && !self.framed.is_blocked() && self.flight.size() < SEND_WINDOW
    }
}

impl Transport for WebSocketTransport {
    fn address(&self) -> SocketAddr {
        self.address
    }

    /// TCP hides its losses.
    fn stats(&mut self) -> LinkStats {
        LinkStats {
            round_trip: self.flight.round_trip(),
            congestion_window: SEND_WINDOW,
            max_datagram_size: MAX_BODY_SIZE,
            packets_sent: self.flight.batches_sent(),
            ..LinkStats::default()
        }
    }

    /// Datagrams are also shed for a client that has merely stalled, whose link is no narrower for it.
    fn goodput(&mut self, _: Option<f64>) -> Option<f64> {
        self.flight.take_goodput()
    }

    fn read(&mut self, into: &mut Vec<u8>) -> Result<(), Closed> {
        into.extend_from_slice(&std::mem::take(&mut self.stream));
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        if bytes.is_empty() || !self.has_room() {
            return 0;
        }
        let size = bytes.len().min(MAX_BODY_SIZE);
        self.send_counted(Frame::Stream(Bytes::copy_from_slice(&bytes[..size])));
        if size == MAX_BODY_SIZE {
            self.flight.end_batch(Instant::now());
        }
        size
    }

    fn next_datagram(&mut self) -> Option<Datagram> {
        self.datagrams.pop_front()
    }

    fn send_datagram(&mut self, bytes: &[u8]) -> bool {
        let is_queued = bytes.len() <= MAX_BODY_SIZE && !self.is_congested();
        self.unsent.extend(is_queued.then(|| Bytes::copy_from_slice(bytes)));
        is_queued
    }

    fn is_congested(&self) -> bool {
        !self.has_room() || self.flight.is_late(Instant::now())
    }

    /// A close can't overtake the stream, but the reset of a closed socket can.
    fn finish(&mut self) -> bool {
        self.flight.size() == 0
    }

    fn close(&mut self, closed: &Closed, now: Instant) {
        self.framed.close(closed, now);
    }
}
