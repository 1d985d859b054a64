//! One entity's recent poses, and the smooth path through them. Times are in ticks.

use std::collections::VecDeque;

use super::receipts::Receipts;
use crate::Pose;
use crate::time::{BASE_DELAY, lag_for};
use crate::wire::{PoseFormat, WirePose};

/// Bounds the history of a client whose render time stands still.
const MAX_SAMPLES: usize = 128;
/// An entity's own clock runs this much fast or slow while its lag changes.
const LAG_SLEW: f64 = 0.25;
/// A lag that is no longer needed is gone within this many ticks.
const LONGEST_FALL: f64 = 24.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) tick: u64,
    /// Over how many ticks the entity moved here. Before those it rested, and with 0 it teleported.
    pub(super) span: u32,
    pub(super) pose: WirePose,
}

/// How much further behind than the client's render time an entity is drawn, to cover its interval.
#[derive(Clone, Copy, Debug, Default)]
struct Lag {
    from: f64,
    to: f64,
    since: f64,
}

impl Lag {
    fn at(&self, time: f64) -> f64 {
        // A rise has to be complete within one of the longer intervals, or the poses run out.
        let rise = self.to - self.from;
        let slew = LAG_SLEW.max(rise / (self.to + BASE_DELAY)).max(-rise / LONGEST_FALL);
        let change = (time - self.since).max(0.0) * slew;
        self.from + rise.clamp(-change, change)
    }
}

#[derive(Debug)]
pub(super) struct Track {
    /// In order, and never empty.
    samples: VecDeque<Sample>,
    pub(super) interval: u32,
    /// The interval until `interval_since`.
    former_interval: u32,
    interval_since: u64,
    lag: Lag,
}

impl Track {
    pub(super) fn new(tick: u64, pose: WirePose, interval: u32) -> Self {
        let lag = lag_for(interval);
        let samples = VecDeque::from([Sample { tick, span: 0, pose }]);
        let lag = Lag { from: lag, to: lag, since: 0.0 };
        Self { samples, interval, former_interval: interval, interval_since: 0, lag }
    }

    pub(super) fn newest(&self) -> &Sample {
        &self.samples[self.samples.len() - 1]
    }

    /// The sample that a pose of `tick` would follow, unless that pose is known already or too old.
    #[inline]
    pub(super) fn before(&self, tick: u64) -> Option<&Sample> {
        self.samples.iter().rev().find(|sample| sample.tick <= tick).filter(|sample| sample.tick < tick)
    }

    /// For how long the entity may have been moving to a pose of `tick`, from one of `since`. It was
    /// still at the old one on the last of its turns whose datagram arrived without it.
    #[inline]
    pub(super) fn span(&self, since: u64, tick: u64, receipts: &Receipts) -> u32 {
        let (gap, interval) = (tick - since, u64::from(self.interval));
        let mut span = interval;
        while span < gap && receipts.is_doubtful(tick - span) {
            span += interval;
        }
        if tick < self.interval_since + span {
            span = span.max(tick.saturating_sub(self.interval_since) + u64::from(self.former_interval));
        }
        span.min(gap) as u32
    }

    /// From `tick` on, it is sent once in `interval` ticks.
    pub(super) fn set_interval(&mut self, interval: u32, tick: u64, render_time: f64) {
        (self.former_interval, self.interval, self.interval_since) = (self.interval, interval, tick);
        self.expect_every(interval, render_time);
    }

    /// Adds a sample that has one [`before`](Self::before) it, and forgets what is older than `horizon`.
    #[inline]
    pub(super) fn insert(&mut self, sample: Sample, horizon: f64) {
        if sample.tick > self.newest().tick {
            self.samples.push_back(sample);
        } else {
            self.samples.insert(self.samples.partition_point(|other| other.tick < sample.tick), sample);
        }
        let horizon = horizon - self.lag.from.max(self.lag.to);
        while self.samples.len() > MAX_SAMPLES
            || self.samples.get(1).is_some_and(|next| (next.tick as f64) < horizon)
        {
            self.samples.pop_front();
        }
    }

    /// Replaces the whole history with one pose.
    pub(super) fn restart(&mut self, tick: u64, pose: WirePose) {
        self.samples.clear();
        self.samples.push_back(Sample { tick, span: 0, pose });
    }

    /// Whether it teleports later than `since`, and no later than `until`.
    pub(super) fn teleports_between(&self, since: f64, until: f64) -> bool {
        let mut teleports = self.samples.iter().skip(1).filter(|sample| sample.span == 0);
        teleports.any(|sample| since < sample.tick as f64 && sample.tick as f64 <= until)
    }

    /// Eases the lag towards what poses this many ticks apart need.
    #[inline]
    pub(super) fn expect_every(&mut self, ticks: u32, render_time: f64) {
        if lag_for(ticks) != self.lag.to {
            self.lag = Lag { from: self.lag.at(render_time), to: lag_for(ticks), since: render_time };
        }
    }

    /// The client has gone back to `render_time`, by `setback`. The lag takes up what it can, so that the entity
    /// stays where it is drawn. The rest, which is returned, was past its newest pose, where it rests anyway.
    pub(super) fn set_back(&mut self, render_time: f64, setback: f64) -> f64 {
        let left = self.lag.at(render_time + setback) - setback;
        self.lag = Lag { from: left.max(0.0), to: self.lag.to, since: render_time };
        (-left).max(0.0)
    }

    pub(super) fn lag(&self, render_time: f64) -> f64 {
        self.lag.at(render_time)
    }

    /// Past the newest sample it holds still, or with a `reach` runs on for that long and then comes back.
    pub(super) fn pose_at(&self, time: f64, format: &PoseFormat, reach: f64) -> Pose {
        let past = self.samples.partition_point(|sample| sample.tick as f64 <= time);
        let next = past.min(self.samples.len() - 1);
        let to = &self.samples[next];
        let Some(from) = next.checked_sub(1).map(|previous| &self.samples[previous]) else {
            return format.decode(&to.pose);
        };
        let (ahead, span) = (time - to.tick as f64, u64::from(to.span).min(to.tick - from.tick) as f64);
        let ahead = if ahead < 0.0 { ahead } else { ahead.min(2.0 * reach - ahead).max(0.0) };
        if ahead == 0.0 || span == 0.0 {
            return format.decode(if ahead < 0.0 { &from.pose } else { &to.pose });
        }
        format.decode(&from.pose).blend(&format.decode(&to.pose), (1.0 + ahead / span).max(0.0))
    }
}
