//! How far the server has got with one client's inputs, and what the client has been told of that.

/// All are numbers of inputs, which count from 1.
#[derive(Debug, Default)]
pub(crate) struct InputAcks {
    received: u64,
    /// The client has sent inputs since it was last told of `received`.
    owes_receipt: bool,
    /// The newest that the pawn's pose includes.
    applied: u64,
    /// What `applied` was when the pawn's pose was last made due for its sake.
    reported: u64,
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
        self.reported = 0;
    }
}
