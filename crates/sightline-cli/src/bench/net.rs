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
use sightline::{Entity, Server};
use sightline_workloads::{TICK_RATE, WARM_UP_TICKS, Workload};

use self::clients::Clients;
use self::results::{Results, Totals};
use super::game::{self, Game};
use crate::failure::Failure;
use crate::terminal;
use crate::ticker::Ticker;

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

    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,

    /// Be the second process, for the bare UDP server at this address
    #[arg(long, hide = true)]
    bare_clients_of: Option<SocketAddr>,
}

/// A server's side of the network.
trait Transport: Sized {
    /// Opens it, and starts the process that runs `count` clients.
    fn start(count: u32) -> Result<(Self, Clients), Failure>;
    /// Takes in what has arrived. A client that joins takes one of the `vacant` pawns.
    fn receive(&mut self, server: &mut Server, vacant: &mut Vec<Entity>) -> Result<(), Failure>;
    fn send(&mut self, server: &Server) -> Result<(), Failure>;
    fn packets_sent(&self) -> u64;
}

pub(crate) fn run(args: &NetArgs) -> Result<(), Failure> {
    if let Some(server) = args.bare_clients_of {
        return bare::run_clients(server, args.clients as usize);
    }
    let quic = measure::<sightline_net::Listener>(args, "QUIC")?;
    let bare = measure::<bare::Bare>(args, "Bare UDP")?;
    let results = Results::new(args, &quic, &bare);
    if results.overloaded {
        terminal::note("warning: the server fell behind, so QUIC's cost is understated; try fewer --clients");
    }
    terminal::print_as(args.json, &results, &results.table())
}

fn measure<T: Transport>(args: &NetArgs, name: &'static str) -> Result<Totals, Failure> {
    let mut game_loop = GameLoop::<T>::new(args.clients)?;
    let progress = terminal::progress(name, (WARM_UP_TICKS + args.ticks).into());
    while !game_loop.vacant.is_empty() {
        game_loop.tick(&mut Totals::default())?;
        if game_loop.ticker.elapsed() > JOIN_TIME {
            let cause = format!("clients did not join over {name} within {JOIN_TIME:?}");
            return Err(Failure::Run(format!("{} {cause}", game_loop.vacant.len())));
        }
    }
    let mut totals = Totals { join_time: game_loop.ticker.elapsed(), ..Totals::default() };
    for _ in 0..WARM_UP_TICKS {
        game_loop.tick(&mut Totals::default())?;
        progress.inc(1);
    }

    let (wall, cpu, packets) = (Instant::now(), ProcessTime::now(), game_loop.transport.packets_sent());
    for _ in 0..args.ticks {
        game_loop.tick(&mut totals)?;
        progress.inc(1);
    }
    let packets = game_loop.transport.packets_sent() - packets;
    Ok(Totals { process: cpu.elapsed(), wall: wall.elapsed(), packets, ..totals })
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
    fn new(count: u32) -> Result<Self, Failure> {
        let (transport, clients) = T::start(count)?;
        let mut config = game::config(Workload::Siege);
        // The engine's time is read off this thread's clock.
        config.parallel = false;
        let mut server = Server::new(config).map_err(refused)?;
        let scale = f64::from(count) / SIEGE_PLAYERS;
        let game = Game::start(Workload::Siege, scale, &mut server).map_err(refused)?;
        Ok(Self { transport, clients, server, vacant: game.entities.clone(), game, ticker: Ticker::start() })
    }

    /// Adds its CPU times and its bytes to `totals`.
    fn tick(&mut self, totals: &mut Totals) -> Result<(), Failure> {
        self.transport.receive(&mut self.server, &mut self.vacant)?;
        self.clients.ensure_running()?;
        let cpu = ThreadTime::now();
        self.game.step();
        let movement = cpu.elapsed();
        self.game.write(self.server.world_mut()).map_err(refused)?;
        self.server.tick(self.ticker.elapsed());
        totals.engine += cpu.elapsed() - movement;
        totals.movement += movement;
        totals.bytes += self.server.stats().reliable_bytes + self.server.stats().unreliable_bytes;
        self.transport.send(&self.server)?;
        self.ticker.wait(TICK_RATE);
        Ok(())
    }
}

fn refused(error: sightline::Error) -> Failure {
    Failure::Run(format!("the engine refused a step of the benchmark: {error}"))
}
