//! How long a part waits before it is merged.
//!
//! A part's cost is only guessed, so a merge may heat its new worker and be undone. Each time that happens, the next waits longer.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::assignment::Assignment;
use crate::id::Zone;

const SHORTEST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(320);
/// A cut this soon after a merge undoes it.
const REGRET_TIME: Duration = Duration::from_secs(10);

#[derive(Debug)]
struct History {
    parts: usize,
    merged_at: Option<Duration>,
    wait: Duration,
    /// Since when this worker has had a part that could be merged.
    cool_since: Option<Duration>,
}

/// Of the zones that are divided, or lately were.
#[derive(Debug, Default)]
pub(super) struct Cooling(BTreeMap<Zone, History>);

impl Cooling {
    pub(super) fn follow(&mut self, now: Duration, mesh: &Assignment) {
        for &zone in mesh.divisions.keys() {
            self.0.entry(zone).or_insert(History {
                parts: 1,
                merged_at: None,
                wait: SHORTEST_WAIT,
                cool_since: None,
            });
        }
        self.0.retain(|&zone, history| {
            let parts = mesh.owners(zone).len();
            let before = std::mem::replace(&mut history.parts, parts);
            if parts < before {
                history.merged_at = Some(now);
            } else if parts > before && history.merged_at.take().is_some_and(|at| now < at + REGRET_TIME) {
                (history.wait, history.cool_since) = ((4 * history.wait).min(LONGEST_WAIT), None);
            }
            parts > 1 || history.merged_at.is_some_and(|at| now < at + REGRET_TIME)
        });
    }

    /// Notes whether this worker has a part that could be merged, and says whether it has had one for long enough. Where it
    /// `is_sure` that no worker can get hot by that, the wait is the shortest.
    pub(super) fn is_due(&mut self, now: Duration, zone: Zone, is_cool: bool, is_sure: bool) -> bool {
        let Some(history) = self.0.get_mut(&zone) else { return false };
        history.cool_since = is_cool.then(|| history.cool_since.unwrap_or(now));
        history
            .cool_since
            .is_some_and(|since| now >= since + if is_sure { SHORTEST_WAIT } else { history.wait })
    }
}
