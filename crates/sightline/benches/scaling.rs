//! Plays awkward worlds at one size and at ten times that, and prints how time and memory grow.

use std::time::Duration;

use cpu_time::ThreadTime;
use sightline::sim::Acknowledger;
use sightline::{Audience, Authorizer, Channel, Config, Entity, Pose, Result, Scope, Server, Spawn};

const TICKS: u32 = 60;
const ROUNDS: usize = 2;

struct Stage {
    server: Server,
    pawns: Vec<Entity>,
    /// They turn on every tick.
    movers: Vec<Entity>,
}

type Build = fn(usize) -> Result<Stage>;

const CASES: [(&str, usize, Build); 6] = [
    ("players at one point", 1000, |count| at_one_point(count, Config::default())),
    ("the same, with markers and density scaling", 1000, |count| {
        let mut config = Config::default();
        (config.far.radius, config.density.enabled) = (1000.0, true);
        at_one_point(count, config)
    }),
    ("scopes, each with a player and nine others", 1000, scopes),
    ("passengers on one carrier", 1000, |count| riders(count, |_| 0)),
    ("a chain of carriers", 1000, |count| riders(count, |rider| rider - 1)),
    ("the same, with audiences and a callback", 1000, guarded_chain),
];

fn main() -> Result<()> {
    println!("| world | size | time at ten times | peak heap at ten times |\n|---|---|---|---|");
    for (name, size, build) in CASES {
        let (mut seconds, mut bytes) = ([f64::INFINITY; 2], [0.0; 2]);
        for (which, size) in [size, 10 * size].into_iter().enumerate().cycle().take(2 * ROUNDS) {
            let (started, mut outcome) = (ThreadTime::now(), Ok(()));
            bytes[which] =
                allocation_counter::measure(|| outcome = build(size).and_then(play)).bytes_max as f64;
            seconds[which] = seconds[which].min(started.elapsed().as_secs_f64());
            outcome?;
        }
        let [time, heap] = [seconds, bytes].map(|[small, large]| large / small);
        println!("| {name} | {size} | {time:.1} times | {heap:.1} times |");
        eprintln!("{:.1} ms, then {:.1} ms", seconds[0] * 1e3, seconds[1] * 1e3);
    }
    Ok(())
}

fn play(Stage { mut server, pawns, movers }: Stage) -> Result<()> {
    let mut clients = Vec::new();
    for pawn in pawns {
        clients.push((server.add_viewer(pawn)?, Acknowledger::default()));
    }
    for tick in 0..TICKS {
        let world = server.world_mut();
        for &mover in &movers {
            world.set_pose(mover, world.pose(mover)?.with_yaw(tick as f32 / 10.0))?;
        }
        server.tick(Duration::from_secs(tick.into()) / 30);
        for payload in server.payloads() {
            let at = clients.partition_point(|(viewer, _)| *viewer < payload.viewer);
            clients[at].1.receive(payload.channel, payload.bytes)?;
        }
        for (viewer, client) in &mut clients {
            client.flush().map_or(Ok(()), |ack| server.receive(*viewer, Channel::Unreliable, ack))?;
        }
    }
    Ok(())
}

fn on_one_thread(mut config: Config) -> Result<Server> {
    config.parallel = false;
    Server::new(config)
}

fn at_one_point(count: usize, config: Config) -> Result<Stage> {
    let mut server = on_one_thread(config)?;
    let spawn = |_| server.world_mut().spawn(Spawn::at([5.0, 0.0, 5.0]));
    let pawns = (0..count).map(spawn).collect::<Result<Vec<_>>>()?;
    Ok(Stage { server, movers: pawns.clone(), pawns })
}

fn scopes(count: usize) -> Result<Stage> {
    let mut server = on_one_thread(Config::default())?;
    let spawn =
        |n: u64| server.world_mut().spawn(Spawn::at([(n % 10) as f64, 0.0, 0.0]).scope(Scope(n / 10)));
    let movers = (0..10 * count as u64).map(spawn).collect::<Result<Vec<_>>>()?;
    Ok(Stage { server, pawns: movers.iter().copied().step_by(10).collect(), movers })
}

/// Twenty players watch, and hold every rider.
fn riders(count: usize, carrier_of: fn(usize) -> usize) -> Result<Stage> {
    let mut config = Config::default();
    (config.interest.budget, config.streaming.enters_per_tick) = (0, 0);
    let Stage { mut server, pawns, .. } = at_one_point(20, config)?;
    let world = server.world_mut();
    let movers = (0..count).map(|_| world.spawn(Spawn::at(Pose::default()))).collect::<Result<Vec<_>>>()?;
    (1..count).try_for_each(|rider| world.board(movers[rider], movers[carrier_of(rider)]))?;
    Ok(Stage { server, pawns, movers })
}

fn guarded_chain(count: usize) -> Result<Stage> {
    let mut stage = riders(count, |rider| rider - 1)?;
    let world = stage.server.world_mut();
    for &entity in stage.movers.iter().chain(&stage.pawns) {
        world.set_party(entity, 1)?;
        world.set_audience(entity, Audience::Party)?;
    }
    stage.server.set_authorizer(Authorizer::new(|_| Ok(true)));
    Ok(stage)
}
