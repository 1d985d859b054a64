//! The loop of a server and its players, and which part of it is timed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::time::{Duration, Instant};

use sightline::{Config, Result, Server, TickStats};
use sightline_workloads::Workload;

use super::BenchArgs;
use super::game::Game;
use super::players::Players;

/// A view that has not settled by then is checked as it is.
const MAX_SETTLE_SECONDS: u32 = 120;
/// A figure that has stopped needs two rounds of refreshes to learn so, and then this long to ease into place.
const EASING_SECONDS: f64 = 3.0;

pub(super) struct Simulation {
    pub(super) server: Server,
    pub(super) players: Players,
    game: Game,
    ticks: u32,
}

impl Simulation {
    pub(super) fn new(args: &BenchArgs, workload: Workload, config: Config) -> Result<Self> {
        // Net ids are in the payloads, so the checksum repeats only if they do.
        let mut server = Server::new(config.seeded(0))?;
        let game = Game::start(workload, args.scale, &mut server)?;
        game.add_still(server.world_mut(), args.still)?;
        let players = Players::new(&game.join_players(&mut server)?);
        Ok(Self { server, game, players, ticks: 0 })
    }

    /// Plays one tick, and returns how long the server's share of it took.
    pub(super) fn play(&mut self) -> Result<Duration> {
        self.game.step();
        let start = Instant::now();
        self.game.write(self.server.world_mut())?;
        self.serve()?;
        let server_time = start.elapsed();
        self.deliver()?;
        Ok(server_time)
    }

    /// Ticks with the game stopped, until nothing has moved for longer than a leave, a marker or a figure can wait.
    pub(super) fn settle(&mut self) -> Result<()> {
        let Config { tick_rate, interest, far, classes, .. } = self.server.config();
        let slowest_rate = classes.values().filter_map(|class| class.far_rate).fold(far.rate, f64::min);
        let wait = interest.linger + 1.0 / f64::from(interest.pass_rate) + 1.0 / slowest_rate;
        let (tick_rate, mut quiet, mut figures) = (*tick_rate, 0.0, self.figures_digest());
        for _ in 0..MAX_SETTLE_SECONDS * tick_rate {
            self.serve()?;
            self.deliver()?;
            let figures_before = std::mem::replace(&mut figures, self.figures_digest());
            quiet = if self.views_changed() || figures != figures_before { 0.0 } else { quiet + 1.0 };
            if quiet > wait.max(self.crowd_wait()?) * f64::from(tick_rate) {
                break;
            }
        }
        Ok(())
    }

    /// Changes whenever a real client gains or loses a figure, or hears of a new position for one.
    fn figures_digest(&self) -> u64 {
        let mut digest = DefaultHasher::new();
        for figure in self.players.clients().flat_map(|(_, client)| client.figures()) {
            (figure.net_id(), figure.latest_pose().position.map(f64::to_bits)).hash(&mut digest);
        }
        digest.finish()
    }

    fn crowd_wait(&self) -> Result<f64> {
        self.players.clients().try_fold(0.0, |longest: f64, (viewer, _)| {
            let period = self.server.viewer(viewer)?.crowd_period();
            Ok(period.map_or(longest, |period| longest.max(2.0 * period.as_secs_f64() + EASING_SECONDS)))
        })
    }

    /// Markers are refreshed for ever, so a tick's counts of bytes and updates never fall to zero.
    fn views_changed(&self) -> bool {
        let (TickStats { enters, leaves, .. }, tick) = (self.server.stats(), self.server.world().tick());
        let mut replicas = self.players.clients().flat_map(|(_, client)| client.replicas());
        enters + leaves > 0 || replicas.any(|replica| replica.latest_tick() == tick)
    }

    fn serve(&mut self) -> Result<()> {
        self.players.send(&mut self.server)?;
        self.server.tick(self.now());
        // Where a transport would send each payload.
        self.server.payloads().for_each(|payload| _ = black_box(payload));
        Ok(())
    }

    fn deliver(&mut self) -> Result<()> {
        let now = self.now();
        self.ticks += 1;
        self.players.receive(&self.server, now, self.now())
    }

    fn now(&self) -> Duration {
        Duration::from_secs(self.ticks.into()) / self.server.config().tick_rate
    }
}
