//! The least that a client can do.

use crate::client::Receipts;
use crate::error::Result;
use crate::time::Tick;
use crate::wire::datagram::Header;
use crate::wire::uplink::{Ack, Report};
use crate::wire::{Channel, Reader, Welcome, Writer};

/// A stand-in for a [`Client`](crate::Client) that acknowledges payloads without decoding them, and keeps
/// no replicas. A server can't tell the difference, so thousands of these make a cheap load test.
#[derive(Debug, Default)]
pub struct Acknowledger {
    /// `None` until the welcome arrives.
    message_tick: Option<Tick>,
    receipts: Receipts,
    owes_ack: bool,
    report: Writer,
}

impl Acknowledger {
    /// Takes in one payload from the server.
    pub fn receive(&mut self, channel: Channel, bytes: &[u8]) -> Result<()> {
        match (channel, &mut self.message_tick) {
            (Channel::Reliable, _) if Welcome::begins(bytes) => {
                *self = Self { message_tick: Some(Welcome::read(bytes)?.1), ..Self::default() };
            }
            (Channel::Reliable, Some(tick)) => {
                tick.0 = tick.0.wrapping_add(Reader::new(bytes).varint()?);
                self.owes_ack = true;
            }
            (Channel::Unreliable, Some(tick)) => {
                let header = Header::read(&mut Reader::new(bytes))?;
                self.owes_ack |= self.receipts.accept(header, self.receipts.tick_of(header, *tick));
            }
            (_, None) => {}
        }
        Ok(())
    }

    /// The datagram to send back, if anything has arrived since the last call.
    pub fn flush(&mut self) -> Option<&[u8]> {
        let message_tick = self.message_tick.filter(|_| std::mem::take(&mut self.owes_ack))?.0 as u32;
        self.report.truncate(0);
        Report { ack: Ack { message_tick, datagrams: self.receipts.report() }, inputs: None }
            .write(&mut self.report);
        Some(self.report.written())
    }
}
