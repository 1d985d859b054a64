//! The network benchmark's result, for scripts and for people.

use std::time::Duration;

use serde::Serialize;

use super::NetArgs;
use crate::failure::Failure;
use crate::terminal::{headline, table};

/// A run has kept up if it reached this share of its ticks, packets and bytes.
const KEPT_UP: f64 = 0.9;

/// What a transport has counted since it started.
#[derive(Default)]
pub(super) struct Counts {
    pub(super) packets_sent: u64,
    pub(super) packets_received: u64,
    pub(super) shed_datagrams: u64,
    /// The CPU time of each.
    pub(super) net_threads: Vec<Duration>,
    pub(super) dropped: u32,
}

impl Counts {
    /// A client that was dropped earlier still counts.
    pub(super) fn since(self, before: &Self) -> Self {
        let threads = self.net_threads.iter().zip(&before.net_threads);
        Self {
            packets_sent: self.packets_sent - before.packets_sent,
            packets_received: self.packets_received - before.packets_received,
            shed_datagrams: self.shed_datagrams - before.shed_datagrams,
            net_threads: threads.map(|(now, before)| now.saturating_sub(*before)).collect(),
            dropped: self.dropped,
        }
    }
}

/// Summed over the counted ticks of one transport.
#[derive(Default)]
pub(super) struct Totals {
    pub(super) connected: u32,
    pub(super) join_time: Duration,
    pub(super) wall: Duration,
    /// The CPU time of all threads, in the kernel too.
    pub(super) process: Duration,
    /// That of the game's thread, which includes the next three.
    pub(super) game_thread: Duration,
    pub(super) movement: Duration,
    /// Of poses into the world.
    pub(super) writing: Duration,
    pub(super) tick: Duration,
    pub(super) bytes: u64,
    pub(super) counts: Counts,
    pub(super) peak_rss_mb: Option<f64>,
}

impl Totals {
    pub(super) fn check(&self, clients: u32, transport: &str) -> Result<(), Failure> {
        let (connected, dropped) = (self.connected, self.counts.dropped);
        if connected == clients && dropped == 0 {
            return Ok(());
        }
        let cause = format!("{connected} of {clients} clients joined, and {dropped} were dropped");
        Err(Failure::Run(format!("over {transport}, {cause}")))
    }
}

/// The keys of `--json`. Times are the server's CPU time, and are per client per tick, as are bytes and packets.
#[derive(Serialize)]
pub(super) struct Results {
    workload: &'static str,
    clients: u32,
    ticks: u32,
    tick_rate: u32,
    net_threads: usize,
    connected: u32,
    dropped: u32,
    quic_us: f64,
    udp_us: f64,
    times_udp: f64,
    engine_us: f64,
    /// What the game's thread spends outside `Server::tick`, which no number of threads would spread.
    serial_us: f64,
    /// Of all that is spent outside `Server::tick`.
    busiest_thread_share: f64,
    /// With the engine and QUIC, at this tick rate. A run that was overloaded has none.
    clients_per_core: Option<f64>,
    quic_bytes: f64,
    udp_bytes: f64,
    quic_packets: f64,
    quic_packets_received: f64,
    udp_packets: f64,
    /// Beyond what the engine keeps for its viewer.
    kb_per_connection: Option<f64>,
    ticks_per_second: f64,
    join_seconds: f64,
    /// A server that is short of CPU merges ticks, sheds datagrams and lowers budgets, which makes each tick look cheap.
    pub(super) overloaded: bool,
}

impl Results {
    pub(super) fn new(args: &NetArgs, tick_rate: u32, quic: &Totals, bare: &Totals) -> Self {
        let client_ticks = f64::from(args.clients) * f64::from(args.ticks);
        let each = |count: u64| count as f64 / client_ticks;
        let micros = |time: Duration| time.as_secs_f64() * 1e6 / client_ticks;
        let transport = |it: &Totals| micros(it.process.saturating_sub(it.movement + it.writing + it.tick));
        let (quic_us, udp_us, engine_us) =
            (transport(quic), transport(bare), micros(quic.writing + quic.tick));
        let serial = quic.game_thread.saturating_sub(quic.movement + quic.tick);
        let Counts { packets_sent, packets_received, shed_datagrams, ref net_threads, dropped } = quic.counts;
        let busiest = net_threads.iter().copied().fold(serial, Duration::max);
        let ticks_per_second = f64::from(args.ticks) / quic.wall.as_secs_f64();
        let overloaded = quic.check(args.clients, "QUIC").is_err()
            || ticks_per_second < KEPT_UP * f64::from(tick_rate)
            || each(packets_sent) < KEPT_UP
            || each(packets_sent) < KEPT_UP * each(packets_sent + shed_datagrams)
            || each(quic.bytes) < KEPT_UP * each(bare.bytes);
        let added_mb = quic.peak_rss_mb.zip(bare.peak_rss_mb).map(|(quic, bare)| quic - bare);
        Self {
            workload: "net",
            clients: args.clients,
            ticks: args.ticks,
            tick_rate,
            net_threads: net_threads.len(),
            connected: quic.connected,
            dropped,
            quic_us,
            udp_us,
            times_udp: quic_us / udp_us,
            engine_us,
            serial_us: micros(serial),
            busiest_thread_share: micros(busiest) / (quic_us + micros(quic.writing)),
            clients_per_core: (!overloaded)
                .then(|| (1e6 / f64::from(tick_rate) / (quic_us + engine_us)).floor()),
            quic_bytes: each(quic.bytes),
            udp_bytes: each(bare.bytes),
            quic_packets: each(packets_sent),
            quic_packets_received: each(packets_received),
            udp_packets: each(bare.counts.packets_sent),
            kb_per_connection: added_mb.map(|megabytes| megabytes * 1024.0 / f64::from(args.clients)),
            ticks_per_second,
            join_seconds: quic.join_time.as_secs_f64(),
            overloaded,
        }
    }

    pub(super) fn table(&self) -> String {
        let Self { clients, ticks, tick_rate, net_threads, dropped, join_seconds, .. } = self;
        let micros = |time: f64| format!("{time:.2} µs");
        let traffic = |bytes, packets| format!("{bytes:.0} payload bytes in {packets:.2} packets");
        let (sent, back) = (traffic(self.quic_bytes, self.quic_packets), self.quic_packets_received);
        let per_core = match self.clients_per_core {
            Some(count) => (count.to_string(), format!("engine and QUIC, at {tick_rate} Hz")),
            None => ("unknown".into(), "the run fell behind".into()),
        };
        let memory = self.kb_per_connection.map_or("unknown".into(), |size| format!("{size:.0} kB"));
        let share = format!("{:.0}%", 100.0 * self.busiest_thread_share);
        let rows = table(&[
            headline("QUIC", micros(self.quic_us), format!("{sent}, and {back:.2} back")),
            headline("Bare UDP", micros(self.udp_us), traffic(self.udp_bytes, self.udp_packets)),
            headline("QUIC / bare UDP", format!("{:.2}", self.times_udp), "the transports alone"),
            headline("Engine", micros(self.engine_us), "on top of either"),
            headline("Game's thread", micros(self.serial_us), "outside the engine's tick"),
            headline("Busiest thread", share, "of all that is outside it"),
            headline("Clients per core", per_core.0, per_core.1),
            headline("Memory per connection", memory, "beyond the engine's"),
            headline("Connected", self.connected, format!("in {join_seconds:.1} s, and {dropped} dropped")),
            headline("Tick rate kept", format!("{:.1} Hz", self.ticks_per_second), "over QUIC"),
        ]);
        let run = format!("clients {clients}, ticks {ticks}, network threads {net_threads}");
        format!("net ({run}): the server's CPU per client per tick\n{rows}")
    }
}
