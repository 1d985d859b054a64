//! Watching one viewer's bytes.

use std::collections::VecDeque;
use std::time::Duration;

use sightline::{Channel, Payload};

use crate::Outcome;
use crate::model::Viewer;

/// The most that a tick keeps for the pawn.
const PAWN_DATAGRAM: u32 = 36;
/// An overdraft is repaid from at least this share of the budget. The rest may go to the pawn, and to headroom.
const REPAYING_SHARE: f64 = 0.2;

#[derive(Default)]
pub(crate) struct Meter {
    budget: u32,
    /// What was sent in the last second, under the present budget.
    window: VecDeque<(Duration, usize)>,
    /// The bytes sent that the budget may not have paid for yet, as of `checked_at`.
    debt: f64,
    checked_at: Duration,
}

impl Meter {
    /// Whether poses may still have to wait for over a second while an overdraft is repaid.
    pub(crate) fn is_overdrawn(&self) -> bool {
        self.debt > REPAYING_SHARE * f64::from(self.budget)
    }

    /// Every second keeps the budget, but for messages with something urgent in them, and for an event or another item
    /// that is too large ever to fit beside the pawn.
    pub(crate) fn check(
        &mut self,
        viewer: &Viewer,
        (now, tick_rate): (Duration, u32),
        payloads: &[Payload<'_>],
        (is_urgent, has_events): (bool, bool),
    ) -> Outcome {
        if std::mem::replace(&mut self.budget, viewer.byte_budget) != viewer.byte_budget {
            self.window.clear();
        }
        self.window.retain(|&(at, _)| now - at < Duration::from_secs(1));
        let room =
            (self.budget * 19 / 20).saturating_sub(PAWN_DATAGRAM * (tick_rate + 1)).max(self.budget / 6);
        let counts = |it: &&Payload<'_>| {
            it.bytes.len() <= room as usize
                && !(if it.channel == Channel::Reliable { is_urgent } else { has_events })
        };
        self.window.extend(payloads.iter().filter(counts).map(|payload| (now, payload.bytes.len())));
        self.settle(now, payloads.iter().map(|payload| payload.bytes.len()).sum());

        let datagrams = payloads.iter().filter(|payload| payload.channel == Channel::Unreliable);
        let largest = datagrams.map(|datagram| datagram.bytes.len()).max();
        ensure!(largest <= Some(viewer.datagram_size as usize), "a datagram has {largest:?} bytes");
        let spent: usize = self.window.iter().map(|&(_, bytes)| bytes).sum();
        ensure!(
            self.budget == 0 || spent <= self.budget as usize,
            "{spent} bytes in a second, on a budget of {}",
            self.budget
        );
        Ok(())
    }

    fn settle(&mut self, now: Duration, sent: usize) {
        let elapsed = now - std::mem::replace(&mut self.checked_at, now);
        let repaid = REPAYING_SHARE * f64::from(self.budget) * elapsed.as_secs_f64();
        self.debt = if self.budget == 0 { 0.0 } else { (self.debt - repaid).max(0.0) + sent as f64 };
    }
}
