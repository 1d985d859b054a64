//! `sightline bench net`: what the network costs a server, beside the least that any transport could.
//!
//! The same crowd is played twice in real time, over QUIC and over bare UDP, to clients in a second process.

mod bare;
mod clients;
mod quic;
mod results;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use cpu_time::{ProcessTime, ThreadTime};
use sightline::{Config, Entity, Server};
use sightline_workloads::{WARM_UP_TICKS, Workload};

use self::clients::Clients;
use self::results::{Counts, Results, Totals};
use super::game::{self, Game};
use super::results::peak_rss_mb;
use crate::config::ConfigArgs;
use crate::failure::Failure;
use crate::terminal;
use crate::ticker::Ticker;

/// The players of `siege` at scale 1.
const SIEGE_PLAYERS: f64 = 10_000.0;
/// When nobody has joined for this long, the rest are given up.
const JOIN_PAUSE: Duration = Duration::from_secs(30);

/// Measure the server's CPU per client over QUIC, beside bare UDP, with bots in a second process
#[derive(Args)]
#[command(after_help = "Examples:
  sightline bench net --net-threads 1
  sightline bench net --clients 10000 --tick-rate 2 --ticks 20 --net-threads 2
  sightline bench net --set crowd.radius=700")]
pub(crate) struct NetArgs {
    /// How many clients, in a crowd as dense as siege
    #[arg(long, value_name = "N", default_value = "1000", value_parser = value_parser!(u32).range(10..=10_000))]
    clients: u32,

    /// How many ticks to count for each transport, after the warm-up
    #[arg(long, value_name = "N", default_value = "150", value_parser = value_parser!(u32).range(1..=100_000))]
    ticks: u32,

    /// How many ticks to play first, once everyone has joined
    #[arg(long, value_name = "TICKS", default_value_t = WARM_UP_TICKS, value_parser = value_parser!(u32).range(0..=100_000))]
    warm_up: u32,

    /// Ticks per second, in place of the setting tick_rate [default: 30]
    #[arg(long, value_name = "HZ")]
    tick_rate: Option<u32>,

    /// How many network threads [default: half the cores, at most 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    net_threads: Option<u16>,

    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,

    /// Be the second process, for the bare UDP server at this address
    #[arg(long, hide = true)]
    bare_clients_of: Option<SocketAddr>,

    #[command(flatten)]
    config: ConfigArgs,
}

impl NetArgs {
    fn config(&self) -> Result<Config, Failure> {
        let mut config = self.config.apply_to(&game::config(Workload::Siege))?;
        config.tick_rate = self.tick_rate.unwrap_or(config.tick_rate);
        // The engine's time is read off this thread's clock.
        config.parallel = false;
        config.validate().map_err(|error| Failure::Input(error.to_string()))?;
        if !config.payloads {
            return Err(Failure::Input("\"payloads\" must be true, since they are what is sent".into()));
        }
        Ok(config)
    }
}

/// A server's side of the network.
trait Transport: Sized {
    /// Opens it, and starts the process that runs the clients.
    fn start(args: &NetArgs, tick_rate: u32) -> Result<(Self, Clients), Failure>;
    /// Takes in what has arrived. A client that joins takes one of the `vacant` pawns.
    fn receive(&mut self, server: &mut Server, vacant: &mut Vec<Entity>) -> Result<(), Failure>;
    fn send(&mut self, server: &Server) -> Result<(), Failure>;
    fn counts(&self) -> Counts;
}

pub(crate) fn run(args: &NetArgs) -> Result<(), Failure> {
    let config = args.config()?;
    if let Some(server) = args.bare_clients_of {
        return bare::run_clients(server, args.clients as usize, config.tick_rate);
    }
    // In this order, what the second run adds to the peak of memory is QUIC's.
    let bare = measure::<bare::Bare>(args, &config, "Bare UDP")?;
    let quic = measure::<quic::Quic>(args, &config, "QUIC")?;
    let results = Results::new(args, config.tick_rate, &quic, &bare);
    if results.overloaded {
        terminal::note("warning: the run fell behind, so QUIC's cost is understated; try fewer --clients");
    }
    terminal::print_as(args.json, &results, &results.table())?;
    quic.check(args.clients, "QUIC").and(bare.check(args.clients, "bare UDP"))
}

fn measure<T: Transport>(args: &NetArgs, config: &Config, name: &'static str) -> Result<Totals, Failure> {
    let mut game_loop = GameLoop::<T>::new(args, config)?;
    let progress = terminal::progress(name, (args.warm_up + args.ticks).into());
    game_loop.fill()?;
    let connected = args.clients - game_loop.vacant.len() as u32;
    let mut totals = Totals { connected, join_time: game_loop.ticker.elapsed(), ..Totals::default() };
    for _ in 0..args.warm_up {
        game_loop.tick(&mut Totals::default())?;
        progress.inc(1);
    }

    let before = game_loop.transport.counts();
    let (wall, process, thread) = (Instant::now(), ProcessTime::now(), ThreadTime::now());
    for _ in 0..args.ticks {
        game_loop.tick(&mut totals)?;
        progress.inc(1);
    }
    Ok(Totals {
        game_thread: thread.elapsed(),
        process: process.elapsed(),
        wall: wall.elapsed(),
        counts: game_loop.transport.counts().since(&before),
        peak_rss_mb: peak_rss_mb(),
        ..totals
    })
}

/// A crowd on a server, ticking in real time.
struct GameLoop<T> {
    transport: T,
    clients: Clients,
    server: Server,
    game: Game,
    vacant: Vec<Entity>,
    ticker: Ticker,
}

impl<T: Transport> GameLoop<T> {
    fn new(args: &NetArgs, config: &Config) -> Result<Self, Failure> {
        let (transport, clients) = T::start(args, config.tick_rate)?;
        let mut server = Server::new(config.clone()).map_err(refused)?;
        let scale = f64::from(args.clients) / SIEGE_PLAYERS;
        let game = Game::start(Workload::Siege, scale, &mut server).map_err(refused)?;
        Ok(Self { transport, clients, server, vacant: game.entities.clone(), game, ticker: Ticker::start() })
    }

    /// Ticks until everyone has joined, or nobody more does.
    fn fill(&mut self) -> Result<(), Failure> {
        let mut joined_at = Instant::now();
        while !self.vacant.is_empty() && joined_at.elapsed() < JOIN_PAUSE {
            let vacant = self.vacant.len();
            self.tick(&mut Totals::default())?;
            if self.vacant.len() < vacant {
                joined_at = Instant::now();
            }
        }
        Ok(())
    }

    /// Adds its CPU times and its bytes to `totals`.
    fn tick(&mut self, totals: &mut Totals) -> Result<(), Failure> {
        self.transport.receive(&mut self.server, &mut self.vacant)?;
        self.clients.ensure_running()?;
        let cpu = ThreadTime::now();
        self.game.step();
        let movement = cpu.elapsed();
        self.game.write(self.server.world_mut()).map_err(refused)?;
        let written = cpu.elapsed();
        self.server.tick(self.ticker.elapsed());
        totals.tick += cpu.elapsed() - written;
        totals.writing += written - movement;
        totals.movement += movement;
        totals.bytes += self.server.stats().reliable_bytes + self.server.stats().unreliable_bytes;
        self.transport.send(&self.server)?;
        self.ticker.wait(self.server.config().tick_rate);
        Ok(())
    }
}

fn refused(error: sightline::Error) -> Failure {
    Failure::Run(format!("the engine refused a step of the benchmark: {error}"))
}
