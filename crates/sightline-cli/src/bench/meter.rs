//! Adds up the counted ticks.

use std::fs;
use std::time::Duration;

use sightline::TickStats;

use super::BenchArgs;
use super::figures::Figures;
use super::simulation::Simulation;

#[derive(Default)]
pub(super) struct Meter {
    times: Vec<Duration>,
    updates: u64,
    bytes: u64,
    enters: u64,
    held: u64,
}

impl Meter {
    pub(super) fn record(&mut self, server_time: Duration, stats: TickStats) {
        self.times.push(server_time);
        self.updates += stats.updates;
        self.bytes += stats.reliable_bytes + stats.unreliable_bytes;
        self.enters += stats.enters;
        self.held += stats.held;
    }

    pub(super) fn finish(mut self, args: &BenchArgs, simulation: &Simulation) -> Figures {
        let (server, players) = (simulation.server(), simulation.players());
        self.times.sort_unstable();
        let percentile_ms =
            |percent: usize| self.times[self.times.len() * percent / 100].as_nanos() as f64 / 1e6;
        let ticks = f64::from(args.ticks);
        let client_ticks = players.count() as f64 * ticks;
        let client_seconds = client_ticks / f64::from(server.config().tick_rate);
        let updates_per_tick = self.updates as f64 / ticks;
        Figures {
            workload: args.workload.name(),
            scale: args.scale,
            threads: if server.config().parallel { rayon::current_num_threads() } else { 1 },
            simd: server.simd(),
            clients: players.count(),
            entities: server.world().len(),
            ticks: args.ticks,
            server_ms_per_tick: percentile_ms(50),
            server_ms_p99: percentile_ms(99),
            updates_per_tick,
            ns_per_update: percentile_ms(50) * 1e6 / updates_per_tick,
            bytes_per_update: self.bytes as f64 / self.updates as f64,
            bytes_per_client_second: self.bytes as f64 / client_seconds,
            enters_per_client_second: self.enters as f64 / client_seconds,
            mean_held: self.held as f64 / client_ticks,
            peak_rss_mb: peak_rss_mb(),
            verified_clients: players.clients().count(),
            checksum: format!("{:08x}", players.checksum()),
        }
    }
}

/// The most memory that the whole process has held, on a system that tells as Linux does.
fn peak_rss_mb() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}
