//! What a listener counts and times, in Prometheus's terms.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use sightline::Server;

use crate::closed::CloseReason;

/// A game that hasn't ticked for this long is stuck.
const MAX_TICK_GAP: Duration = Duration::from_secs(5);
const CHANNELS: [&str; 2] = ["reliable", "unreliable"];
const STATES: [&str; 2] = ["connected", "away"];
const STAGES: [&str; 5] = ["receive", "game", "engine", "send", "transmit"];

/// The parts of a tick, in the order of [`STAGES`].
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Receive,
    Game,
    Engine,
    Send,
    Transmit,
}

type Label = [(&'static str, &'static str); 1];
type ByThread<M> = Family<[(&'static str, usize); 1], M>;

pub(crate) struct ThreadMetrics {
    pub(crate) cpu: Counter<f64, AtomicU64>,
    pub(crate) load: Gauge<f64, AtomicU64>,
}

/// A listener's metrics and health. Clones share the same figures.
/// [`Routes::monitoring`](crate::http::Routes::monitoring) serves them.
#[derive(Clone, Debug)]
pub struct Metrics {
    registry: Arc<Registry>,
    stages: [Histogram; 5],
    sent_bytes: [Counter; 2],
    received_bytes: [Counter; 2],
    class_bytes: Family<[(&'static str, String); 1], Counter>,
    crowd_bytes: Counter,
    players: [Gauge; 2],
    held: Gauge,
    enters: Counter,
    leaves: Counter,
    updates: Counter,
    pub(crate) packets_sent: Counter,
    pub(crate) packets_received: Counter,
    pub(crate) packets_lost: Counter,
    pub(crate) shed_datagrams: Counter,
    pub(crate) round_trip: Histogram,
    thread_cpu: ByThread<Counter<f64, AtomicU64>>,
    thread_load: ByThread<Gauge<f64, AtomicU64>>,
    closes: Family<Label, Counter>,
    certificate_expiry: Gauge,
    served_at: Arc<Mutex<Option<Instant>>>,
    rendered: Arc<AtomicBool>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("sightline");
        let r = &mut registry;
        let stages = Family::<Label, _>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.000_125, 2.0, 12))
        });
        r.register("tick_seconds", "Time per tick, by stage", stages.clone());
        let round_trip = Histogram::new(exponential_buckets(0.002, 2.0, 10));
        r.register("round_trip_seconds", "Each player's round trip, four times a second", round_trip.clone());
        let sent_bytes = add(r, "sent_bytes", "Payload bytes for clients");
        let received_bytes = add(r, "received_bytes", "Payload bytes from clients");
        let players = add(r, "players", "Players, connected or within their grace time");
        let metrics = Self {
            stages: series(&stages, "stage", STAGES),
            sent_bytes: series(&sent_bytes, "channel", CHANNELS),
            received_bytes: series(&received_bytes, "channel", CHANNELS),
            players: series(&players, "state", STATES),
            class_bytes: add(r, "class_bytes", "Bytes of enters, poses and state"),
            crowd_bytes: add(r, "crowd_bytes", "The part of the bytes for clients that is the crowd's"),
            held: add(r, "held_entities", "Entities held, summed over viewers"),
            enters: add(r, "enters", "Entities that entered a view"),
            leaves: add(r, "leaves", "Entities that left a view"),
            updates: add(r, "updates", "Poses sent"),
            packets_sent: add(r, "packets_sent", "QUIC packets sent to players"),
            packets_lost: add(r, "packets_lost", "Those of them that were lost"),
            packets_received: add(r, "packets_received", "QUIC packets from players"),
            shed_datagrams: add(r, "shed_datagrams", "Datagrams that a link had no room for"),
            round_trip,
            thread_cpu: add(r, "net_thread_cpu_seconds", "CPU time of each network thread"),
            thread_load: add(
                r,
                "net_thread_load",
                "The share of its time that each network thread is at work",
            ),
            closes: add(r, "closes", "Connections ended or turned away"),
            certificate_expiry: add(r, "certificate_expiry_seconds", "In Unix time"),
            served_at: Arc::default(),
            rendered: Arc::default(),
            registry: registry.into(),
        };
        // A series that starts at zero lets an alert see its first increase.
        CloseReason::ALL.iter().for_each(|&reason| drop(metrics.close_counter(reason)));
        metrics
    }

    /// Every figure, in the OpenMetrics text format that Prometheus scrapes.
    pub fn render(&self) -> String {
        self.rendered.store(true, Ordering::Relaxed);
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }

    /// Whether the listener is running, and the game has ticked within the last five seconds.
    pub fn is_healthy(&self) -> bool {
        let served_at = self.served_at.lock().unwrap_or_else(PoisonError::into_inner);
        served_at.is_some_and(|at| at.elapsed() < MAX_TICK_GAP)
    }

    /// How many connections have ended or been turned away for this reason: `closes_total`.
    pub fn closes(&self, reason: CloseReason) -> u64 {
        self.close_counter(reason).get()
    }

    /// How many QUIC packets have been sent to players, as of a quarter of a second ago at most: `packets_sent_total`.
    pub fn packets_sent(&self) -> u64 {
        self.packets_sent.get()
    }

    /// How many have come from players, as of the same time: `packets_received_total`.
    pub fn packets_received(&self) -> u64 {
        self.packets_received.get()
    }

    /// How many datagrams were dropped, because a link or a network thread was behind: `shed_datagrams_total`.
    pub fn shed_datagrams(&self) -> u64 {
        self.shed_datagrams.get()
    }

    /// The CPU time of each network thread, as of its last tick: `net_thread_cpu_seconds_total`.
    pub fn net_thread_cpu(&self) -> Vec<Duration> {
        let seconds = |thread| Some(self.thread_cpu.get(&[("thread", thread)])?.get());
        (0..).map_while(seconds).map(Duration::from_secs_f64).collect()
    }

    /// Whether anyone reads the figures, and so whether the costly ones are worth counting.
    pub(crate) fn is_read(&self) -> bool {
        self.rendered.load(Ordering::Relaxed)
    }

    pub(crate) fn time(&self, stage: Stage, time: Duration) {
        self.stages[stage as usize].observe(time.as_secs_f64());
    }

    pub(crate) fn set_serving(&self, serving: bool) {
        *self.served_at.lock().unwrap_or_else(PoisonError::into_inner) = serving.then(Instant::now);
    }

    pub(crate) fn set_certificate_expiry(&self, expires: SystemTime) {
        let since_epoch = expires.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.certificate_expiry.set(since_epoch.as_secs() as i64);
    }

    pub(crate) fn count_tick(&self, server: &Server, connected: usize, away: usize) {
        let stats = server.stats();
        self.sent_bytes[0].inc_by(stats.reliable_bytes);
        self.sent_bytes[1].inc_by(stats.unreliable_bytes);
        self.crowd_bytes.inc_by(stats.crowd_bytes);
        self.held.set(stats.held as i64);
        self.enters.inc_by(stats.enters);
        self.leaves.inc_by(stats.leaves);
        self.updates.inc_by(stats.updates);
        self.players[0].set(connected as i64);
        self.players[1].set(away as i64);
        for (class, bytes) in server.class_bytes().filter(|&(_, bytes)| bytes > 0) {
            let name = server.world().class_name(class).unwrap_or_default();
            self.class_bytes.get_or_create(&[("class", name.into())]).inc_by(bytes);
        }
    }

    /// As of the last tick.
    pub(crate) fn is_anyone_away(&self) -> bool {
        self.players[1].get() > 0
    }

    /// In the order of [`CHANNELS`].
    pub(crate) fn count_received(&self, bytes: [u64; 2]) {
        let counts = self.received_bytes.iter().zip(bytes).filter(|&(_, bytes)| bytes > 0);
        counts.for_each(|(counter, bytes)| _ = counter.inc_by(bytes));
    }

    /// The figures of the next network thread.
    pub(crate) fn add_thread(&self) -> ThreadMetrics {
        let label = [("thread", self.net_thread_cpu().len())];
        ThreadMetrics {
            cpu: self.thread_cpu.get_or_create_owned(&label),
            load: self.thread_load.get_or_create_owned(&label),
        }
    }

    pub(crate) fn close_counter(&self, reason: CloseReason) -> Counter {
        self.closes.get_or_create_owned(&[("reason", reason.label())])
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// Looks a family's members up once, so that a tick doesn't have to.
fn series<M: Clone, const N: usize>(
    family: &Family<Label, M>,
    label: &'static str,
    values: [&'static str; N],
) -> [M; N] {
    values.map(|value| family.get_or_create_owned(&[(label, value)]))
}
