//! The measuring loop: the same steps and the same clock for every peer.

use std::time::Instant;
use std::{env, fs, process};

use sightline_workloads::{Crowd, TICK_RATE, WARM_UP_TICKS};

use crate::interest::{Change, Interest};
use crate::{Case, Figures, Pose};

/// Ticks without movement before the clients' views are checked.
const REST_TICKS: usize = 3;

/// What one tick sent.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// Bytes that the server handed to the transport, for all clients.
    pub bytes: u64,
    /// Poses that real clients applied: at most one for each client and entity.
    pub updates: u64,
}

/// A library's server and its clients.
pub trait Peer {
    /// Connects the players and spawns the entities, with nothing visible to anyone.
    fn connect(players: usize, poses: &[Pose]) -> Self;
    /// Timed. Takes in acks, writes `moved` to the first entities, applies `changes`, and produces the bytes.
    fn server_tick(&mut self, moved: &[Pose], changes: &[Change]);
    /// Not timed. Delivers the bytes, runs the clients and queues their answers.
    fn clients_tick(&mut self) -> Traffic;
    /// What each real client holds, in any order. The real clients are the first players.
    fn views(&mut self) -> Vec<Vec<Pose>>;
}

/// Measures the case on the command line, and prints its [`Figures`] as JSON.
pub fn run<P: Peer>() -> ! {
    let fail = |code, message| -> ! {
        eprintln!("error: {message}");
        process::exit(code)
    };
    let arguments: Vec<_> = env::args().skip(1).collect();
    let case = Case::from_arguments(&arguments).unwrap_or_else(|message| fail(2, message));
    let crowd = Crowd::new(case.workload, case.scale, TICK_RATE);
    let peer = P::connect(crowd.players(), &quantise(crowd.poses()));
    let mut simulation = Simulation { interest: Interest::new(&crowd), crowd, peer };
    let figures = simulation.measure(case.ticks);
    simulation.check().unwrap_or_else(|message| fail(1, message));
    println!("{}", serde_json::to_string(&figures).expect("every figure has a JSON form"));
    // Exiting here skips the slow teardown of thousands of clients.
    process::exit(0)
}

struct Simulation<P> {
    crowd: Crowd,
    interest: Interest,
    peer: P,
}

impl<P: Peer> Simulation<P> {
    fn measure(&mut self, ticks: u32) -> Figures {
        let real_clients = self.peer.views().len();
        let (mut times, mut bytes, mut updates) = (Vec::new(), 0, 0);
        for tick in 0..WARM_UP_TICKS + ticks {
            self.crowd.step();
            let (moved, changes) = (quantise(self.crowd.movers()), self.interest.update(&self.crowd, tick));
            let start = Instant::now();
            self.peer.server_tick(&moved, &changes);
            let server_time = start.elapsed();
            let traffic = self.peer.clients_tick();
            if tick >= WARM_UP_TICKS {
                times.push(server_time);
                bytes += traffic.bytes;
                updates += traffic.updates + self.updates_due_from(real_clients, &changes);
            }
        }

        times.sort_unstable();
        let median_ns = times[times.len() / 2].as_nanos() as f64;
        let updates_per_tick = updates as f64 / f64::from(ticks);
        Figures {
            clients: self.crowd.players(),
            entities: self.crowd.poses().len(),
            server_ms_per_tick: median_ns / 1e6,
            updates_per_tick,
            ns_per_update: median_ns / updates_per_tick,
            bytes_per_update: bytes as f64 / updates as f64,
            peak_rss_mb: peak_rss_mb(),
            verified_clients: real_clients,
        }
    }

    /// The poses that stand-ins would have applied: each mover in view, and each still entity that entered.
    fn updates_due_from(&self, first_viewer: usize, changes: &[Change]) -> u64 {
        let moves = |entity: usize| entity < self.crowd.movers().len();
        let in_view = (first_viewer..self.crowd.players()).flat_map(|viewer| self.interest.visible(viewer));
        let entered = changes.iter().filter(|change| change.visible && change.viewer >= first_viewer);
        let movers = in_view.filter(|&entity| moves(entity)).count();
        (movers + entered.filter(|change| !moves(change.entity)).count()) as u64
    }

    /// Lets the world rest. Each real client must then hold exactly the poses of its visible set.
    fn check(&mut self) -> Result<(), String> {
        for _ in 0..REST_TICKS {
            self.peer.server_tick(&[], &[]);
            self.peer.clients_tick();
        }
        let poses = quantise(self.crowd.poses());
        for (viewer, mut view) in self.peer.views().into_iter().enumerate() {
            let mut truth: Vec<_> = self.interest.visible(viewer).map(|entity| poses[entity]).collect();
            truth.sort_unstable();
            view.sort_unstable();
            if view != truth {
                return Err(format!("client {viewer} does not hold the poses of its visible set"));
            }
        }
        Ok(())
    }
}

fn quantise(poses: &[sightline_workloads::Pose]) -> Vec<Pose> {
    poses.iter().map(Pose::from).collect()
}

fn peak_rss_mb() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}
