//! Whether a network thread has time for more players.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use crate::metrics::ThreadMetrics;

const WINDOW: Duration = Duration::from_millis(250);
/// The rest of a thread's time is kept for bursts, and for those who are already joining.
const MAX_LOAD: f64 = 0.85;
/// A thread whose rounds are all shorter makes nobody wait, however little it rests.
const LONG_ROUND: Duration = Duration::from_millis(4);
/// Newcomers who queue for longer are better told to come back, before they take the server for dead.
const MAX_QUEUE_TIME: Duration = Duration::from_secs(1);

/// It goes by the clock and not by CPU time, since a thread that gets no core can't keep up either.
pub(super) struct Load {
    metrics: ThreadMetrics,
    cpu: Duration,
    window_start: Instant,
    busy: Duration,
    longest_round: Duration,
    /// How many windows in a row were too busy. One alone may be a hitch.
    busy_windows: u32,
    /// Since when attempts have been waiting without a break.
    queued_since: Option<Instant>,
}

impl Load {
    pub(super) fn new(metrics: ThreadMetrics, now: Instant) -> Self {
        let (cpu, busy, longest_round, busy_windows, queued_since) = Default::default();
        Self { metrics, cpu, window_start: now, busy, longest_round, busy_windows, queued_since }
    }

    /// Notes a round that ends `now`, with the `work` that it did for open connections. Returns whether to turn newcomers away.
    pub(super) fn end_round(&mut self, work: Duration, has_queue: bool, now: Instant) -> bool {
        self.busy += work;
        self.longest_round = self.longest_round.max(work);
        if now - self.window_start >= WINDOW {
            let window = now - std::mem::replace(&mut self.window_start, now);
            let load = std::mem::take(&mut self.busy).div_duration_f64(window);
            let is_busy = std::mem::take(&mut self.longest_round) >= LONG_ROUND && load > MAX_LOAD;
            self.busy_windows = if is_busy { self.busy_windows.saturating_add(1) } else { 0 };
            self.metrics.load.set(load);
        }
        self.queued_since = has_queue.then(|| self.queued_since.unwrap_or(now));
        self.busy_windows > 1 || self.queued_since.is_some_and(|since| now - since > MAX_QUEUE_TIME)
    }

    /// Counts the calling thread's CPU time.
    pub(super) fn count_cpu(&mut self) {
        let total = ThreadTime::try_now().map_or(self.cpu, |time| time.as_duration());
        self.metrics.cpu.inc_by(total.saturating_sub(std::mem::replace(&mut self.cpu, total)).as_secs_f64());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::Metrics;

    /// Whether it is overloaded after each stretch: so many rounds, each of so many ms with so many of work.
    fn verdicts<const N: usize>(stretches: [(u32, u64, u64, bool); N]) -> [bool; N] {
        let mut now = Instant::now();
        let mut load = Load::new(Metrics::new().add_thread(), now);
        stretches.map(|(rounds, period, work, has_queue)| {
            (0..rounds).fold(false, |_, _| {
                now += Duration::from_millis(period);
                load.end_round(Duration::from_millis(work), has_queue, now)
            })
        })
    }

    #[test]
    fn a_thread_is_overloaded_for_as_long_as_it_hardly_rests() {
        assert_eq!(
            verdicts([(30, 33, 25, false), (30, 33, 31, false), (15, 33, 20, false)]),
            [false, true, false]
        );
    }

    #[test]
    fn neither_a_hitch_nor_a_stream_of_short_rounds_is_overload() {
        assert_eq!(verdicts([(1, 5000, 5000, false), (2000, 1, 1, false)]), [false, false]);
    }

    #[test]
    fn a_queue_of_newcomers_that_lasts_is_turned_away() {
        assert_eq!(verdicts([(90, 10, 1, true), (20, 10, 1, true), (1, 10, 1, false)]), [false, true, false]);
    }
}
