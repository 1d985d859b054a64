//! A benchmark's result, for scripts and for people.

use std::fs;
use std::time::Duration;

use indicatif::{DecimalBytes, HumanCount};
use serde::Serialize;
use sightline::{Scope, Simd, TickStats};
use sightline_workloads::Workload;

use super::BenchArgs;
use super::players::Deliveries;
use super::simulation::Simulation;
use crate::terminal::{headline, table};

/// The keys of `--json`. Bytes are all that the server sends, on both channels.
#[derive(Serialize)]
pub(super) struct Results {
    workload: &'static str,
    scale: f64,
    threads: usize,
    simd: Simd,
    clients: usize,
    entities: usize,
    ticks: u32,
    server_ms_per_tick: f64,
    server_ms_p99: f64,
    updates_per_tick: f64,
    ns_per_update: f64,
    bytes_per_update: f64,
    bytes_per_client_second: f64,
    enters_per_client_second: f64,
    mean_held: f64,
    /// Of the real clients, on an average frame.
    mean_figures: f64,
    crowd_bytes_per_client_second: f64,
    datagrams_per_client_tick: f64,
    /// The share of client ticks whose payloads together are larger than a datagram may be.
    oversized_tick_share: f64,
    /// A real client's mean CPU time for receiving, `update` and `draw_figures`.
    client_ms_per_frame: f64,
    peak_rss_mb: Option<f64>,
    verified_clients: usize,
    checksum: String,
    #[serde(flatten)]
    walls: Option<WallResults>,
}

#[derive(Serialize)]
struct WallResults {
    triangles: usize,
    /// Of a viewer and an enemy in range.
    pairs_per_tick: f64,
    rays_per_pair_tick: f64,
    returns_per_client_second: f64,
    server_ms_without_walls: f64,
    times_without_walls: f64,
}

impl Results {
    /// Compares it with a run without walls.
    pub(super) fn beside(mut self, bare: &Self) -> Self {
        if let Some(walls) = &mut self.walls {
            walls.server_ms_without_walls = bare.server_ms_per_tick;
            walls.times_without_walls = self.server_ms_per_tick / bare.server_ms_per_tick;
        }
        self
    }

    pub(super) fn table(&self) -> String {
        let Self { workload, scale, threads, simd, ticks, .. } = self;
        let [clients, entities] = [self.clients, self.entities].map(|count| HumanCount(count as u64));
        let mut rows = vec![
            headline(
                "Server tick",
                format!("{:.3} ms", self.server_ms_per_tick),
                format!("the median; {:.3} ms at the 99th percentile", self.server_ms_p99),
            ),
            headline(
                "Time per update",
                format!("{:.2} ns", self.ns_per_update),
                format!("{} updates a tick", HumanCount(self.updates_per_tick.round() as u64)),
            ),
            headline(
                "Bytes per update",
                format!("{:.2}", self.bytes_per_update),
                format!("{}/s per client", DecimalBytes(self.bytes_per_client_second.round() as u64)),
            ),
            headline(
                "Held per client",
                format!("{:.1}", self.mean_held),
                format!("{:.1} enters a second", self.enters_per_client_second),
            ),
            headline(
                "Figures",
                HumanCount(self.mean_figures.round() as u64),
                format!(
                    "per client, in {}/s",
                    DecimalBytes(self.crowd_bytes_per_client_second.round() as u64)
                ),
            ),
            headline(
                "Datagrams a tick",
                format!("{:.2}", self.datagrams_per_client_tick),
                format!(
                    "per client; {:.1}% of ticks need a second packet",
                    self.oversized_tick_share * 100.0
                ),
            ),
            headline(
                "Client frame",
                format!("{:.3} ms", self.client_ms_per_frame),
                "the mean, at 60 a second",
            ),
            headline(
                "Peak memory",
                self.peak_rss_mb.map_or("unknown".to_owned(), |megabytes| format!("{megabytes:.0} MB")),
                "the whole process",
            ),
            headline("Verified clients", self.verified_clients, format!("checksum {}", self.checksum)),
        ];
        if let Some(it) = &self.walls {
            rows.push(headline(
                "Walls",
                format!("{:.2} times", it.times_without_walls),
                format!(
                    "the {:.3} ms without their {} triangles",
                    it.server_ms_without_walls,
                    HumanCount(it.triangles as u64)
                ),
            ));
            rows.push(headline(
                "Rays",
                format!("{:.3}", it.rays_per_pair_tick),
                format!("per pair and tick, of {} pairs", HumanCount(it.pairs_per_tick.round() as u64)),
            ));
        }
        let rows = table(&rows);
        format!(
            "{workload} at scale {scale} (clients {clients}, entities {entities}, ticks {ticks}, \
             threads {threads}, simd {simd})\n{rows}"
        )
    }
}

/// Adds up the counted ticks.
#[derive(Default)]
pub(super) struct Meter {
    times: Vec<Duration>,
    updates: u64,
    bytes: u64,
    crowd_bytes: u64,
    enters: u64,
    held: u64,
    returns: u64,
    pairs: u64,
    rays: u64,
}

impl Meter {
    pub(super) fn record(&mut self, server_time: Duration, stats: TickStats) {
        self.times.push(server_time);
        self.updates += stats.updates;
        self.bytes += stats.reliable_bytes + stats.unreliable_bytes;
        self.crowd_bytes += stats.crowd_bytes;
        self.enters += stats.enters - stats.returns;
        self.returns += stats.returns;
        self.pairs += stats.sight_pairs;
        self.rays += stats.sight_rays;
        self.held += stats.held;
    }

    pub(super) fn finish(
        mut self,
        args: &BenchArgs,
        workload: Workload,
        simulation: &Simulation,
        deliveries: Deliveries,
    ) -> Results {
        let Simulation { server, players, .. } = simulation;
        self.times.sort_unstable();
        let percentile_ms =
            |percent: usize| self.times[self.times.len() * percent / 100].as_nanos() as f64 / 1e6;
        let clients = server.viewers().count();
        let ticks = f64::from(args.ticks);
        let client_ticks = clients as f64 * ticks;
        let client_seconds = client_ticks / f64::from(server.config().tick_rate);
        let updates_per_tick = self.updates as f64 / ticks;
        let frames = deliveries.drawn.frames.max(1) as f64;
        Results {
            workload: workload.name(),
            scale: args.scale,
            threads: if server.config().parallel { rayon::current_num_threads() } else { 1 },
            simd: server.simd(),
            clients,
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
            mean_figures: deliveries.drawn.figures as f64 / frames,
            crowd_bytes_per_client_second: self.crowd_bytes as f64 / client_seconds,
            datagrams_per_client_tick: deliveries.datagrams as f64 / client_ticks,
            oversized_tick_share: deliveries.oversized as f64 / client_ticks,
            client_ms_per_frame: deliveries.drawn.time.as_secs_f64() * 1e3 / frames,
            peak_rss_mb: peak_rss_mb(),
            verified_clients: players.clients().count(),
            checksum: format!("{:08x}", players.checksum()),
            walls: server.world().walls(Scope::PUBLIC).map(|walls| WallResults {
                triangles: walls.triangles(),
                pairs_per_tick: self.pairs as f64 / ticks,
                rays_per_pair_tick: self.rays as f64 / self.pairs.max(1) as f64,
                returns_per_client_second: self.returns as f64 / client_seconds,
                server_ms_without_walls: 0.0,
                times_without_walls: 0.0,
            }),
        }
    }
}

/// The most memory that the whole process has held, on a system that tells as Linux does.
pub(super) fn peak_rss_mb() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}
