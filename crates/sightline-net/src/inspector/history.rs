//! The figures of recent ticks, for the charts.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use sightline::Server;

const MAX_TICKS: usize = 1024;
/// How long recording goes on after a page last asked.
const RECORDING_SECONDS: u32 = 5;

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct TickFigures {
    tick: u64,
    /// By the wall clock, since the recording began. A page joins no chart across a 0.
    seconds: f64,
    milliseconds: f64,
    viewers: u64,
    reliable_bytes: u64,
    unreliable_bytes: u64,
    /// A part of those two.
    crowd_bytes: u64,
}

/// An unbroken run of one server's ticks.
#[derive(Debug, Default)]
pub(super) struct History {
    server: u64,
    began: Option<Instant>,
    ticks: VecDeque<TickFigures>,
    ticks_to_record: u32,
}

impl History {
    pub(super) fn record(&mut self, server: &Server, tick_time: Duration) {
        if self.ticks_to_record == 0 || self.server != server.serial() {
            *self = Self { server: server.serial(), ..Self::default() };
            return;
        }
        let tick = server.world().tick();
        if self.ticks.back().is_some_and(|last| last.tick == tick) {
            return;
        }
        self.ticks_to_record -= 1;
        if self.ticks.len() == MAX_TICKS {
            self.ticks.pop_front();
        }
        let (now, stats) = (Instant::now(), server.stats());
        self.ticks.push_back(TickFigures {
            tick,
            seconds: (now - *self.began.get_or_insert(now)).as_secs_f64(),
            milliseconds: tick_time.as_secs_f64() * 1000.0,
            viewers: stats.viewers,
            reliable_bytes: stats.reliable_bytes,
            unreliable_bytes: stats.unreliable_bytes,
            crowd_bytes: stats.crowd_bytes,
        });
    }

    /// The ticks after this one. Asking is what keeps the recording going.
    pub(super) fn since(&mut self, tick: u64, tick_rate: u32) -> Vec<TickFigures> {
        self.ticks_to_record = RECORDING_SECONDS * tick_rate;
        self.ticks.iter().filter(|figures| figures.tick > tick).copied().collect()
    }
}
