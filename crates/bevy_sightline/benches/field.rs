//! What `field` costs from Bevy, against the same from plain Rust.
//!
//! Two servers on one thread play the same crowd, and take turns tick by tick, so that a busy machine slows
//! both alike. The thread's CPU time is counted for reading the acks, writing the poses, the tick, and
//! visiting the payloads. For Bevy that is a whole `App::update`.
//!
//! `cargo bench -p bevy_sightline`

use std::collections::{HashMap, VecDeque};
use std::hint::black_box;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::{PawnOf, Replicated, Server, ServerPlugin, ServerSystems};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use cpu_time::ThreadTime;
use sightline::sim::Acknowledger;
use sightline::{Channel, Config, Spawn, ViewerId};
use sightline_workloads::{Crowd, EXIT_MARGIN, RANGE, TICK_RATE, WARM_UP_TICKS, Workload};

const TICKS: u32 = 1000;
/// What answers the payloads of one tick is read this many ticks later.
const ACK_DELAY: usize = 3;

fn main() -> Result {
    let mut crowd = Crowd::new(Workload::Field, 1.0, TICK_RATE);
    let (mut plain, mut bevy) = (Plain::new(&crowd)?, Bevy::new(&crowd)?);
    let (mut plain_times, mut bevy_times, mut updates) = (Vec::new(), Vec::new(), 0);
    for tick in 0..WARM_UP_TICKS + TICKS {
        crowd.step();
        let moves = Moves(crowd.movers().iter().map(Move::from).collect());
        let (plain_time, bevy_time) = (plain.play(&moves, tick)?, bevy.play(moves)?);
        let sent = [plain.server.stats().updates, bevy.app.world().resource::<Server>().stats().updates];
        if tick >= WARM_UP_TICKS {
            assert_eq!(sent[0], sent[1], "the two servers sent different updates on tick {tick}");
            plain_times.push(plain_time);
            bevy_times.push(bevy_time);
            updates += sent[0];
        }
    }
    let [plain, bevy] = [plain_times, bevy_times].map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2].as_secs_f64() * 1e3
    });
    println!("field, median of {TICKS} ticks, with {} updates a tick from each", updates / u64::from(TICKS));
    println!("plain Rust  {plain:.2} ms\nBevy        {bevy:.2} ms\nratio       {:.2}", bevy / plain);
    Ok(())
}

fn config() -> Config {
    let mut config = Config::default();
    (config.interest.radius, config.interest.exit_margin, config.interest.linger) = (RANGE, EXIT_MARGIN, 0.0);
    config.interest.budget = 0;
    (config.streaming.full_rate_cap, config.streaming.engaged_full_rate_cap) = (0, 0);
    config.parallel = false;
    config
}

/// A pose in `f32`, so that both servers get the same one.
struct Move([f32; 3], f32);

impl From<&sightline_workloads::Pose> for Move {
    fn from(pose: &sightline_workloads::Pose) -> Self {
        Self(pose.position.map(|axis| axis as f32), pose.yaw)
    }
}

impl Move {
    fn pose(&self) -> sightline::Pose {
        sightline::Pose::at(self.0.map(f64::from)).with_yaw(self.1)
    }

    fn transform(&self) -> Transform {
        let mut transform = Transform::from_translation(self.0.into());
        transform.rotate_y(self.1);
        transform
    }
}

/// By index in the crowd.
#[derive(Resource)]
struct Moves(Vec<Move>);

/// The far end of every connection.
#[derive(Resource, Default)]
struct Players {
    ends: HashMap<ViewerId, Acknowledger>,
    /// Oldest first.
    in_flight: VecDeque<Vec<(ViewerId, Vec<u8>)>>,
}

impl Players {
    fn answer(&self, server: &mut sightline::Server) -> sightline::Result<()> {
        let mut acks =
            self.in_flight.front().filter(|_| self.in_flight.len() == ACK_DELAY).into_iter().flatten();
        acks.try_for_each(|(viewer, bytes)| server.receive(*viewer, Channel::Unreliable, bytes))
    }

    fn receive(&mut self, server: &sightline::Server) -> sightline::Result<()> {
        for payload in server.payloads() {
            self.ends.entry(payload.viewer).or_default().receive(payload.channel, payload.bytes)?;
        }
        if self.in_flight.len() == ACK_DELAY {
            self.in_flight.pop_front();
        }
        let ack = |viewer| Some((viewer, self.ends.get_mut(&viewer)?.flush()?.to_vec()));
        self.in_flight.push_back(server.viewers().map(|viewer| viewer.id()).filter_map(ack).collect());
        Ok(())
    }
}

/// Where a transport would send each payload.
fn send(server: &sightline::Server) {
    server.payloads().for_each(|payload| _ = black_box(payload));
}

struct Plain {
    server: sightline::Server,
    entities: Vec<sightline::Entity>,
    players: Players,
}

impl Plain {
    fn new(crowd: &Crowd) -> Result<Self> {
        let mut server = sightline::Server::new(config())?;
        let spawn = |pose| server.world_mut().spawn(Spawn::at(Move::from(pose).pose()));
        let entities = crowd.poses().iter().map(spawn).collect::<Result<Vec<_>, _>>()?;
        for &pawn in &entities[..crowd.players()] {
            server.add_viewer(pawn)?;
        }
        Ok(Self { server, entities, players: Players::default() })
    }

    fn play(&mut self, moves: &Moves, tick: u32) -> Result<Duration> {
        let start = ThreadTime::now();
        self.players.answer(&mut self.server)?;
        for (&entity, step) in self.entities.iter().zip(&moves.0) {
            self.server.world_mut().set_pose(entity, step.pose())?;
        }
        self.server.tick(Duration::from_secs(u64::from(tick) + 1) / TICK_RATE);
        send(&self.server);
        let time = start.elapsed();
        self.players.receive(&self.server)?;
        Ok(time)
    }
}

/// Its index in the crowd.
#[derive(Component)]
struct Mover(usize);

struct Bevy {
    app: App,
}

impl Bevy {
    fn new(crowd: &Crowd) -> Result<Self> {
        let answer = |players: Res<Players>, mut server: ResMut<Server>| -> Result {
            Ok(players.answer(&mut server)?)
        };
        let walk = |moves: Res<Moves>, mut movers: Query<(&Mover, &mut Transform)>| {
            movers.iter_mut().for_each(|(mover, mut transform)| *transform = moves.0[mover.0].transform());
        };
        let mut app = App::new();
        app.add_plugins((TimePlugin, ServerPlugin::new(config())?))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .init_resource::<Players>()
            .add_systems(FixedFirst, answer.in_set(ServerSystems::Receive))
            .add_systems(FixedUpdate, walk)
            .add_systems(FixedLast, (|server: Res<Server>| send(&server)).in_set(ServerSystems::Send));
        // The first frame takes no time, and so has no step.
        app.update();

        let world = app.world_mut();
        for (index, pose) in crowd.poses().iter().enumerate() {
            let entity = world.spawn((Replicated, Move::from(pose).transform())).id();
            if index < crowd.movers().len() {
                world.entity_mut(entity).insert(Mover(index));
            }
            if index < crowd.players() {
                let viewer = world.resource_mut::<Server>().add_viewer(None)?;
                world.entity_mut(entity).insert(PawnOf(viewer));
            }
        }
        Ok(Self { app })
    }

    fn play(&mut self, moves: Moves) -> Result<Duration> {
        self.app.insert_resource(moves);
        let start = ThreadTime::now();
        self.app.update();
        let time = start.elapsed();
        let world = self.app.world_mut();
        world
            .resource_scope(|world, mut players: Mut<Players>| players.receive(world.resource::<Server>()))?;
        Ok(time)
    }
}
