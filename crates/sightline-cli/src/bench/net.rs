//! `sightline bench net`: what the network costs a server, beside the least that any transport could.
//!
//! The same crowd is played twice in real time, over QUIC and over bare UDP, to clients in a second process.

mod bare;
mod clients;
mod figures;
mod quic;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use cpu_time::{ProcessTime, ThreadTime};
use sightline::{Entity, Pose, Server, Spawn};
use sightline_workloads::{Crowd, TICK_RATE, WARM_UP_TICKS, Workload};

use self::figures::{Figures, Run};
use super::game;
use crate::failure::Failure;
use crate::metronome::Metronome;
use crate::terminal;

/// The players of `siege` at scale 1.
const SIEGE_PLAYERS: f64 = 10_000.0;
const JOIN_TIME: Duration = Duration::from_secs(60);

/// Measure the server's CPU per client over QUIC, beside bare UDP, with bots in a second process
#[derive(Args)]
pub(crate) struct NetArgs {
    /// How many clients, in a crowd as dense as siege
    #[arg(long, value_name = "N", default_value = "1000", value_parser = value_parser!(u32).range(10..=10_000))]
    clients: u32,

    /// How many ticks to count for each transport, after the warm-up
    #[arg(long, value_name = "N", default_value = "150", value_parser = value_parser!(u32).range(1..=100_000))]
    ticks: u32,

    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,

    /// Be the second process, for the bare UDP server at this address
    #[arg(long, hide = true)]
    bare_clients_of: Option<SocketAddr>,
}

/// A server's side of the network, with its clients already started.
trait Transport {
    /// Takes in what has arrived. A client that joins takes one of the `vacant` pawns.
    fn receive(&mut self, server: &mut Server, vacant: &mut Vec<Entity>) -> Result<(), Failure>;
    fn send(&mut self, server: &Server) -> Result<(), Failure>;
    fn packets_sent(&self) -> u64;
}

pub(crate) fn run(args: &NetArgs) -> Result<(), Failure> {
    if let Some(server) = args.bare_clients_of {
        return bare::run_clients(server, args.clients as usize);
    }
    let quic = measure(args, "QUIC", quic::Quic::start(args.clients)?)?;
    let bare = measure(args, "Bare UDP", bare::Bare::start(args.clients)?)?;
    let figures = Figures::new(args, &quic, &bare);
    if figures.overloaded {
        terminal::note("warning: the server fell behind, so QUIC's cost is understated; try fewer --clients");
    }
    terminal::print(&if args.json { figures.json() } else { figures.table() })
}

fn measure(args: &NetArgs, name: &'static str, transport: impl Transport) -> Result<Run, Failure> {
    let mut stage = Stage::new(args.clients, transport)?;
    let progress = terminal::progress(name, (WARM_UP_TICKS + args.ticks).into());
    while !stage.vacant.is_empty() {
        stage.tick()?;
        if stage.start.elapsed() > JOIN_TIME {
            let missing = stage.vacant.len();
            return Err(Failure::Run(format!(
                "{missing} clients did not join over {name} within {JOIN_TIME:?}"
            )));
        }
    }
    let mut run = Run { join_time: stage.start.elapsed(), ..Run::default() };
    for _ in 0..WARM_UP_TICKS {
        stage.tick()?;
        progress.inc(1);
    }

    let (wall, cpu, packets) = (Instant::now(), ProcessTime::now(), stage.transport.packets_sent());
    for _ in 0..args.ticks {
        let (movement, engine) = stage.tick()?;
        let stats = stage.server.stats();
        run.movement += movement;
        run.engine += engine;
        run.bytes += stats.reliable_bytes + stats.unreliable_bytes;
        progress.inc(1);
    }
    Ok(Run {
        process: cpu.elapsed(),
        wall: wall.elapsed(),
        packets: stage.transport.packets_sent() - packets,
        ..run
    })
}

/// A crowd on a server, ticking in real time.
struct Stage<T> {
    transport: T,
    server: Server,
    crowd: Crowd,
    pawns: Vec<Entity>,
    vacant: Vec<Entity>,
    start: Instant,
    metronome: Metronome,
}

impl<T: Transport> Stage<T> {
    fn new(clients: u32, transport: T) -> Result<Self, Failure> {
        let mut config = game::config(Workload::Siege);
        // The engine's time is read off this thread's clock.
        config.parallel = false;
        let mut server = Server::new(config).map_err(refused)?;
        let crowd = Crowd::new(Workload::Siege, f64::from(clients) / SIEGE_PLAYERS, TICK_RATE);
        let pawns = crowd.poses().iter().map(|pose| server.world_mut().spawn(Spawn::at(pose.position)));
        let pawns: Vec<_> = pawns.collect::<Result<_, _>>().map_err(refused)?;
        let (start, metronome) = (Instant::now(), Metronome::start());
        Ok(Self { transport, server, crowd, vacant: pawns.clone(), pawns, start, metronome })
    }

    /// Returns the CPU time of moving the crowd, and of the engine.
    fn tick(&mut self) -> Result<(Duration, Duration), Failure> {
        self.transport.receive(&mut self.server, &mut self.vacant)?;
        let cpu = ThreadTime::now();
        self.crowd.step();
        let movement = cpu.elapsed();
        for (&pawn, pose) in self.pawns.iter().zip(self.crowd.movers()) {
            self.server
                .world_mut()
                .set_pose(pawn, Pose::at(pose.position).with_yaw(pose.yaw))
                .map_err(refused)?;
        }
        self.server.tick(self.start.elapsed());
        let engine = cpu.elapsed() - movement;
        self.transport.send(&self.server)?;
        self.metronome.wait(TICK_RATE);
        Ok((movement, engine))
    }
}

fn refused(error: sightline::Error) -> Failure {
    Failure::Run(format!("the engine refused a step of the benchmark: {error}"))
}
