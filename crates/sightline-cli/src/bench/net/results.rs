//! The network benchmark's result, for scripts and for people.

use std::time::Duration;

use serde::Serialize;
use sightline_workloads::TICK_RATE;

use super::NetArgs;
use crate::terminal::{headline, table};

const MIN_PACKETS_PER_TICK: f64 = 0.9;

/// Summed over the counted ticks of one transport.
#[derive(Default)]
pub(super) struct Totals {
    pub(super) join_time: Duration,
    pub(super) wall: Duration,
    /// The CPU time of all threads, in the kernel too. It includes the next two.
    pub(super) process: Duration,
    pub(super) movement: Duration,
    pub(super) engine: Duration,
    pub(super) bytes: u64,
    pub(super) packets: u64,
}

/// The keys of `--json`. Times are the server's CPU time, and are per client per tick, as are bytes and packets.
#[derive(Serialize)]
pub(super) struct Results {
    workload: &'static str,
    clients: u32,
    ticks: u32,
    quic_us: f64,
    udp_us: f64,
    times_udp: f64,
    engine_us: f64,
    /// With the engine and QUIC, at 30 ticks a second.
    clients_per_core: f64,
    quic_bytes: f64,
    udp_bytes: f64,
    quic_packets: f64,
    udp_packets: f64,
    ticks_per_second: f64,
    join_seconds: f64,
    /// A server that is short of CPU merges ticks and sheds datagrams, which makes each tick look cheap.
    pub(super) overloaded: bool,
}

impl Results {
    pub(super) fn new(args: &NetArgs, quic: &Totals, bare: &Totals) -> Self {
        let client_ticks = f64::from(args.clients) * f64::from(args.ticks);
        let micros = |time: Duration| time.as_secs_f64() * 1e6 / client_ticks;
        let transport = |it: &Totals| micros(it.process.saturating_sub(it.movement + it.engine));
        let (quic_us, udp_us, engine_us) = (transport(quic), transport(bare), micros(quic.engine));
        Self {
            workload: "net",
            clients: args.clients,
            ticks: args.ticks,
            quic_us,
            udp_us,
            times_udp: quic_us / udp_us,
            engine_us,
            clients_per_core: (1e6 / f64::from(TICK_RATE) / (quic_us + engine_us)).floor(),
            quic_bytes: quic.bytes as f64 / client_ticks,
            udp_bytes: bare.bytes as f64 / client_ticks,
            quic_packets: quic.packets as f64 / client_ticks,
            udp_packets: bare.packets as f64 / client_ticks,
            ticks_per_second: f64::from(args.ticks) / quic.wall.as_secs_f64(),
            join_seconds: quic.join_time.as_secs_f64(),
            overloaded: (quic.packets as f64) < MIN_PACKETS_PER_TICK * client_ticks,
        }
    }

    pub(super) fn table(&self) -> String {
        let traffic = |bytes, packets| format!("{bytes:.0} payload bytes in {packets:.2} packets");
        let rows = table(&[
            headline("QUIC", format!("{:.2} µs", self.quic_us), traffic(self.quic_bytes, self.quic_packets)),
            headline("Bare UDP", format!("{:.2} µs", self.udp_us), traffic(self.udp_bytes, self.udp_packets)),
            headline("QUIC / bare UDP", format!("{:.2}", self.times_udp), "the transports alone"),
            headline("Engine", format!("{:.2} µs", self.engine_us), "on top of either"),
            headline(
                "Clients per core",
                self.clients_per_core,
                format!("engine and QUIC, at {TICK_RATE} Hz"),
            ),
            headline("All joined in", format!("{:.1} s", self.join_seconds), "while traffic flowed"),
            headline("Tick rate kept", format!("{:.1} Hz", self.ticks_per_second), "over QUIC"),
        ]);
        let Self { clients, ticks, .. } = self;
        format!("net (clients {clients}, ticks {ticks}): the server's CPU per client per tick\n{rows}")
    }
}
