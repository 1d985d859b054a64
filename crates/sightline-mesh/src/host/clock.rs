//! The time that all nodes share, and when in it a node ticks.

use std::time::{Duration, Instant, SystemTime};

use crate::id::Role;

/// It reads the wall clock once, and counts on from there monotonically.
#[derive(Debug)]
pub(super) struct Clock {
    since_epoch: Duration,
    started: Instant,
    tick_rate: f64,
    phase: f64,
}

impl Clock {
    /// Workers all tick together and gateways half a tick later, so that a gateway has one frame from each
    /// worker for each of its own ticks.
    pub(super) fn new(role: Role, tick_rate: u32) -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let phase = if role == Role::Gateway { 0.5 } else { 0.0 };
        Self { since_epoch, started: Instant::now(), tick_rate: tick_rate.into(), phase }
    }

    pub(super) fn now(&self) -> Duration {
        self.since_epoch + self.started.elapsed()
    }

    /// Sleeps until the next tick, and returns the time.
    pub(super) fn wait(&self) -> Duration {
        let elapsed = (self.now().as_secs_f64() * self.tick_rate - self.phase).rem_euclid(1.0);
        std::thread::sleep(Duration::from_secs_f64((1.0 - elapsed) / self.tick_rate));
        self.now()
    }
}
