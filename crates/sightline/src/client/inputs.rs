//! The player's inputs, kept until the server has applied them.

use std::collections::VecDeque;

use super::input_clock::InputClock;
use crate::wire::list::{Element, InputEntry, ListBuffer, ViewTime};
use crate::wire::uplink::Inputs;

/// Prediction reaches no further back than this many inputs.
const MAX_UNAPPLIED: usize = 256;
/// Keeps a report within any path's datagram size.
const MAX_BYTES_PER_REPORT: usize = 900;
const ENTRY_OVERHEAD: usize = 16;

#[derive(Debug, Default)]
pub(super) struct InputLog {
    /// Ends with input number `newest`.
    unapplied: VecDeque<(ViewTime, Vec<u8>)>,
    newest: u64,
    received: u64,
    pub(super) applied: u64,
    pub(super) clock: InputClock,
    spare: Vec<Vec<u8>>,
    list: ListBuffer,
}

impl InputLog {
    pub(super) fn push(&mut self, view_time: ViewTime, bytes: &[u8]) -> u64 {
        let mut copy = self.spare.pop().unwrap_or_default();
        bytes.clone_into(&mut copy);
        self.unapplied.push_back((view_time, copy));
        self.newest += 1;
        self.clock.note_input();
        self.keep_newest(MAX_UNAPPLIED as u64);
        self.newest
    }

    pub(super) fn note_received(&mut self, number: u64) {
        self.received = self.received.max(number.min(self.newest));
    }

    pub(super) fn note_applied(&mut self, number: u64) {
        self.note_received(number);
        self.applied = self.applied.max(number.min(self.newest));
        self.keep_newest(self.newest - self.applied);
    }

    pub(super) fn newest(&self) -> u64 {
        self.newest
    }

    /// The number of the oldest that is kept.
    pub(super) fn first_unapplied(&self) -> u64 {
        self.newest + 1 - self.unapplied.len() as u64
    }

    pub(super) fn unapplied(&self) -> impl Iterator<Item = &[u8]> {
        self.unapplied.iter().map(|(_, bytes)| bytes.as_slice())
    }

    /// Every input that the server isn't known to have, or if they are too many, the newest.
    pub(super) fn unreceived(&mut self) -> Option<Inputs<'_>> {
        let (wanted, mut size) = ((self.newest - self.received).min(InputEntry::MAX_COUNT as u64), 0);
        let fitting = self.unapplied.iter().rev().take(wanted as usize).take_while(|(_, bytes)| {
            size += bytes.len() + ENTRY_OVERHEAD;
            size <= MAX_BYTES_PER_REPORT
        });
        let count = fitting.count();
        self.list.clear();
        for (view_time, bytes) in self.unapplied.range(self.unapplied.len() - count..) {
            self.list.push(&(*view_time, bytes.as_slice()));
        }
        (count > 0).then(|| Inputs { first: self.newest + 1 - count as u64, entries: self.list.list() })
    }

    fn keep_newest(&mut self, count: u64) {
        let excess = (self.unapplied.len() as u64).saturating_sub(count);
        self.spare.extend(self.unapplied.drain(..excess as usize).map(|(_, bytes)| bytes));
    }
}
