//! The loop of a server and its players, and which part of it is timed.

use std::hint::black_box;
use std::time::{Duration, Instant};

use sightline::{Config, Result, Server, TickStats};

use super::BenchArgs;
use super::game::Game;
use super::players::Players;

/// In seconds. A view that has not settled by then is checked as it is.
const LONGEST_REST: u32 = 120;

pub(super) struct Simulation {
    server: Server,
    game: Game,
    players: Players,
    ticks: u32,
}

impl Simulation {
    pub(super) fn new(args: &BenchArgs, config: Config) -> Result<Self> {
        let mut server = Server::new(config)?;
        let (game, viewers) = Game::start(args, &mut server)?;
        Ok(Self { server, game, players: Players::new(&viewers), ticks: 0 })
    }

    pub(super) fn server(&self) -> &Server {
        &self.server
    }

    pub(super) fn players(&self) -> &Players {
        &self.players
    }

    /// Plays one tick, and returns how long the server's share of it took.
    pub(super) fn play(&mut self) -> Result<Duration> {
        self.game.step();
        let start = Instant::now();
        self.game.write(&mut self.server)?;
        self.serve()?;
        let server_time = start.elapsed();
        self.deliver()?;
        Ok(server_time)
    }

    /// Ticks with the game stopped, until no view has changed for a second past the linger time.
    pub(super) fn rest(&mut self) -> Result<()> {
        let Config { tick_rate, interest, .. } = self.server.config();
        let (settled, longest) = ((interest.linger + 1.0) * f64::from(*tick_rate), LONGEST_REST * tick_rate);
        let mut quiet = 0.0;
        for _ in 0..longest {
            self.serve()?;
            self.deliver()?;
            let TickStats { updates, leaves, .. } = self.server.stats();
            quiet = if updates + leaves == 0 { quiet + 1.0 } else { 0.0 };
            if quiet > settled {
                break;
            }
        }
        Ok(())
    }

    fn serve(&mut self) -> Result<()> {
        self.players.answer(&mut self.server)?;
        self.server.tick(self.now());
        // Where a transport would send each payload.
        self.server.payloads().for_each(|payload| _ = black_box(payload));
        Ok(())
    }

    fn deliver(&mut self) -> Result<()> {
        self.players.receive(&self.server, self.now())?;
        self.ticks += 1;
        Ok(())
    }

    fn now(&self) -> Duration {
        Duration::from_secs(self.ticks.into()) / self.server.config().tick_rate
    }
}
