//! How far the server has got with one client's inputs, and what the client has been told of that.

use super::pose_chooser::PAWN_DATAGRAMS;
use super::prediction::StateFeed;

/// Inputs go by their numbers, which count from 1.
#[derive(Debug, Default)]
pub(crate) struct InputAcks {
    received: u64,
    /// The client has sent inputs since it was last told of `received`.
    owes_receipt: bool,
    /// The newest that the pawn's pose includes.
    applied: u64,
    /// What `applied` was when the pawn's pose was last made due for its sake.
    reported: u64,
    /// By how many 256ths the client should send them faster, if they are paced.
    pace: Option<i8>,
    /// `None` until the pawn or its vehicle has a predicted component. It then speaks for the applied input.
    pub(super) feed: Option<Box<StateFeed>>,
}

impl InputAcks {
    pub(crate) fn note_received(&mut self, number: u64) {
        (self.received, self.owes_receipt) = (number, true);
    }

    pub(crate) fn note_applied(&mut self, number: u64) {
        self.applied = number.min(self.received);
    }

    /// `None` until the game has applied one.
    pub(super) fn applied(&self) -> Option<u64> {
        (self.applied > 0).then_some(self.applied)
    }

    /// How many the client has predicted, and the pawn's pose doesn't include.
    pub(super) fn unapplied(&self) -> u64 {
        self.applied().map_or(0, |applied| self.received.saturating_sub(applied))
    }

    pub(crate) fn set_pace(&mut self, pace: i8) {
        self.pace = Some(pace);
    }

    pub(super) fn pace(&self) -> Option<i8> {
        self.pace
    }

    /// The input that the pawn's pose in a datagram says that it includes, if it says so.
    pub(super) fn in_datagrams(&self) -> Option<u64> {
        self.feed.as_ref().map_or(self.applied(), |feed| feed.for_datagrams().map(|_| self.applied))
    }

    /// The usual size of a datagram with the pawn alone, if that is predicted.
    pub(super) fn pawn_datagram_size(&self) -> Option<usize> {
        self.in_datagrams().map(|_| self.feed.as_ref().map_or(PAWN_DATAGRAMS[0], |feed| feed.datagram_size()))
    }

    pub(super) fn receipt(&self) -> Option<u64> {
        self.owes_receipt.then_some(self.received)
    }

    pub(super) fn note_receipt_sent(&mut self) {
        self.owes_receipt = false;
    }

    /// Whether the pawn's pose includes another input than when this was last asked.
    pub(super) fn take_progress(&mut self) -> bool {
        std::mem::replace(&mut self.reported, self.applied) != self.applied
    }

    pub(super) fn note_new_pawn(&mut self) {
        (self.reported, self.feed) = (0, None);
    }
}
