//! Watching one viewer's bytes.

use std::collections::VecDeque;
use std::time::Duration;

use sightline::{Channel, Payload};

use crate::Outcome;
use crate::model::Viewer;

/// Only under a smaller budget than this is an oversized update excused.
const LARGEST_LONE_UPDATE: u32 = 300;
/// An overdraft is repaid from at least this share of the budget. The rest is room for leaves, and headroom.
const REPAYING_SHARE: f64 = 0.75;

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

    /// Reliable changes and events may overdraw the budget. So what is judged is a tick that sends
    /// datagrams without events in them, and a tick whose reliable message holds nothing but enters.
    pub(crate) fn check(
        &mut self,
        viewer: &Viewer,
        now: Duration,
        payloads: &[Payload<'_>],
        (has_events, only_enters): (bool, bool),
    ) -> Outcome {
        if std::mem::replace(&mut self.budget, viewer.byte_budget) != viewer.byte_budget {
            self.window.clear();
        }
        self.window.retain(|&(at, _)| now - at < Duration::from_secs(1));
        self.window.extend(payloads.iter().map(|payload| (now, payload.bytes.len())));
        self.settle(now, payloads.iter().map(|payload| payload.bytes.len()).sum());

        let datagrams = payloads.iter().filter(|payload| payload.channel == Channel::Unreliable);
        let largest = datagrams.map(|datagram| datagram.bytes.len()).max();
        ensure!(largest <= Some(viewer.datagram_size as usize), "a datagram has {largest:?} bytes");
        // Latest-only components that are larger than the budget go alone in their second, or they never could.
        let goes_alone = self.window.len() == 1 && largest.is_some() && self.budget < LARGEST_LONE_UPDATE;
        if self.budget != 0 && !has_events && !goes_alone && (largest.is_some() || only_enters) {
            let spent: usize = self.window.iter().map(|&(_, bytes)| bytes).sum();
            ensure!(
                spent <= self.budget as usize,
                "{spent} bytes in a second, on a budget of {}",
                self.budget
            );
        }
        Ok(())
    }

    fn settle(&mut self, now: Duration, sent: usize) {
        let elapsed = now - std::mem::replace(&mut self.checked_at, now);
        let repaid = REPAYING_SHARE * f64::from(self.budget) * elapsed.as_secs_f64();
        self.debt = if self.budget == 0 { 0.0 } else { (self.debt - repaid).max(0.0) + sent as f64 };
    }
}
