//! Mail waits here for a worker's next tick, so that the game runs only within ticks.

use crate::assignment::Assignment;
use crate::id::NodeId;
use crate::message::Mail;

/// Each with its sender, and the tick in which it was posted.
#[derive(Debug, Default)]
pub(super) struct Inbox(Vec<(NodeId, u64, Mail)>);

impl Inbox {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn push(&mut self, from: NodeId, tick: u64, mail: Mail) {
        self.0.push((from, tick, mail));
    }

    /// A handover of this very tick stays for the next, or the game would step it twice. So does what follows it.
    pub(super) fn take_due(&mut self, tick: u64, mesh: &Assignment) -> Vec<(NodeId, Mail)> {
        let mut early = Vec::new();
        let due = self.0.extract_if(.., |(from, posted_in, mail)| {
            let is_early = matches!(mail, Mail::Handover(_)) && *posted_in == tick && !mesh.is_gone(*from);
            if is_early && !early.contains(from) {
                early.push(*from);
            }
            !early.contains(from)
        });
        due.map(|(from, _, mail)| (from, mail)).collect()
    }
}
