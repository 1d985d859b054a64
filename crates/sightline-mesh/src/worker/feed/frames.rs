//! The frame that each subscriber is about to be sent. An entry is encoded once, and copied to all who get it.

use crate::id::NodeId;
use crate::message::{Entry, Frame, Message, append};
use crate::peers::Peers;

/// A set of subscribers. Gateways have the far publisher's bits, and workers the 64 above.
pub(super) type Mask = u128;
pub(super) const GATEWAYS: Mask = u64::MAX as Mask;

#[derive(Debug)]
pub(super) struct Frames {
    /// Encoded entries, by the subscriber's bit.
    entries: Vec<Vec<u8>>,
    full: Mask,
    scratch: Vec<u8>,
}

impl Default for Frames {
    fn default() -> Self {
        Self { entries: vec![Vec::new(); Mask::BITS as usize], full: 0, scratch: Vec::new() }
    }
}

impl Frames {
    /// Those whose next frame is a full one.
    pub(super) fn full(&self) -> Mask {
        self.full
    }

    pub(super) fn make_full(&mut self, subscriber: Mask) {
        self.full |= subscriber;
    }

    /// Adds an entry to these subscribers' frames. It is made only if there are any.
    pub(super) fn write(&mut self, mut mask: Mask, entry: impl FnOnce() -> Entry) {
        if mask != 0 {
            self.scratch.clear();
            self.scratch = append(&entry(), std::mem::take(&mut self.scratch));
        }
        while mask != 0 {
            self.entries[mask.trailing_zeros() as usize].extend_from_slice(&self.scratch);
            mask &= mask - 1;
        }
    }

    /// An empty frame is not sent, unless it is a full one.
    pub(super) fn send(&mut self, tick: u64, to: impl Iterator<Item = (NodeId, Mask)>, peers: &mut Peers) {
        for (node, bit) in to.filter(|&(_, bit)| bit != 0) {
            let (entries, is_full) = (&mut self.entries[bit.ilog2() as usize], self.full & bit != 0);
            if is_full || !entries.is_empty() {
                let mut message = Message::Frame(Frame { tick, is_full, entries: Vec::new() }).encode();
                message.append(entries);
                peers.send(node, message);
            }
        }
        self.full = 0;
    }
}
