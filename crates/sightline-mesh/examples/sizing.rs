//! Measures each role's CPU and link bytes in a simulated mesh, and in one a quarter of its size, each without and with
//! checkpoints. Then it packs a fifth of the viewers into one battle, without and with the crowd.
//!
//! `cargo run --release -p sightline-mesh --example sizing [VIEWERS]`
//!
//! Each worker has one zone and each gateway the players who start in one. Every player is a viewer, walks
//! straight on at 5 m/s, and sends no inputs. All nodes take turns on one thread.

use std::f64::consts::TAU;
use std::time::Duration;

use sightline::{Config, Entity, PlayerId, Pose, Scope, Spawn, World};
use sightline_mesh::sim::{Cluster, Usage};
use sightline_mesh::{Game, MeshConfig, NodeId, Reception, Result, Shard, Zone};

const ZONE_SIZE: f64 = 1024.0;
const BATTLE_ZONE_SIZE: f64 = 200.0;
const CROWD_RADIUS: f64 = 700.0;
const STRIDE: f64 = 5.0 / 30.0;
const TICKS: u32 = 63;

/// A square of `side` by `side` zones.
#[derive(Clone, Copy)]
struct Plain {
    side: u64,
    zone_size: f64,
}

impl Game for Plain {
    fn populate(&mut self, _: &mut World, _: Zone) -> Result<()> {
        Ok(())
    }

    fn join(&mut self, world: &mut World, player: PlayerId, _: &str) -> Result<Reception> {
        let (mut random, zone) = (fastrand::Rng::with_seed(player.0), player.0 % self.side.pow(2));
        let [x, z] =
            [zone / self.side, zone % self.side].map(|tile| (tile as f64 + random.f64()) * self.zone_size);
        let pose = Pose::at([x, 0.0, z]).with_yaw((random.f64() * TAU) as f32);
        Ok(Reception::Pawn(world.spawn(Spawn::at(pose).owner(player))?))
    }

    fn leave(&mut self, world: &mut World, _: PlayerId, pawn: Option<Entity>) -> Result<()> {
        Ok(pawn.map_or(Ok(()), |pawn| world.despawn(pawn))?)
    }

    fn step(&mut self, shard: &mut Shard) -> Result<()> {
        let (world, land) = (shard.world_mut(), 0.0..self.side as f64 * self.zone_size);
        for entity in world.entities().collect::<Vec<_>>() {
            let pose = world.pose(entity)?;
            let ([x, y, z], yaw) = (pose.position, pose.rotation.yaw());
            let [x, z] = [x + f64::from(yaw.sin()) * STRIDE, z + f64::from(yaw.cos()) * STRIDE];
            let is_on_land = land.contains(&x) && land.contains(&z);
            world.set_pose(
                entity,
                if is_on_land { Pose::at([x, y, z]).with_yaw(yaw) } else { pose.with_yaw(yaw + 2.0) },
            )?;
        }
        Ok(())
    }
}

/// What the average node of a role costs.
struct Cost {
    milliseconds_per_tick: f64,
    sent_per_second: f64,
    received_per_second: f64,
}

impl Cost {
    /// From the role's total after each tick. Time is the median tick's.
    fn of(totals: &[Usage], nodes: usize) -> Self {
        let mut times: Vec<_> = totals.windows(2).map(|pair| pair[1].busy - pair[0].busy).collect();
        times.sort_unstable();
        let (first, last) = (totals[0], totals[times.len()]);
        let per_second = |bytes: u64| bytes as f64 * 30.0 / (times.len() * nodes) as f64;
        Self {
            milliseconds_per_tick: times[times.len() / 2].as_secs_f64() * 1e3 / nodes as f64,
            sent_per_second: per_second(last.sent - first.sent),
            received_per_second: per_second(last.received - first.received),
        }
    }
}

struct Mesh {
    cluster: Cluster<Plain>,
    /// The workers and the gateways, and each role's total after each tick.
    roles: [(Vec<NodeId>, Vec<Usage>); 2],
}

impl Mesh {
    fn start(plain: Plain, viewers: u64, crowd_radius: f64, checkpoints: bool) -> Result<Self> {
        let (mut config, side) = (MeshConfig::new(Config::default()), plain.side);
        (config.zone_size, config.checkpoints) = (plain.zone_size, checkpoints);
        (config.engine.parallel, config.engine.crowd.radius) = (false, crowd_radius);
        let tile = |zone: u64| Zone {
            scope: Scope::PUBLIC,
            tile: Some([zone / side, zone % side].map(|index| index as i32)),
        };
        config.standing_zones = (0..side * side).map(tile).collect();
        let mut cluster = Cluster::new(config, Duration::from_secs(5), 1)?;
        let workers = (0..side * side).map(|_| cluster.add_worker(plain)).collect::<Result<Vec<_>>>()?;
        let gateways = (0..side * side).map(|_| cluster.add_gateway()).collect::<Result<Vec<_>>>()?;
        cluster.run_for(0.5)?;
        for player in 0..viewers {
            cluster.connect_acknowledger(PlayerId(player), gateways[player as usize % gateways.len()])?;
        }
        cluster.run_for(if crowd_radius > 0.0 { 5.0 } else { 1.0 })?;
        let viewing = cluster.gateways().flat_map(|(_, gateway)| gateway.server().viewers());
        assert_eq!(viewing.filter(|viewer| viewer.pawn().is_some()).count() as u64, viewers);
        Ok(Self { cluster, roles: [workers, gateways].map(|nodes| (nodes, Vec::new())) })
    }

    fn step(&mut self) -> Result<()> {
        self.cluster.step()?;
        for (nodes, totals) in &mut self.roles {
            let mut total = Usage::default();
            for usage in nodes.iter().map(|&node| self.cluster.usage(node)) {
                (total.busy, total.sent, total.received) =
                    (total.busy + usage.busy, total.sent + usage.sent, total.received + usage.received);
            }
            totals.push(total);
        }
        Ok(())
    }

    /// Prints the costs, and returns a worker's.
    fn report(&self, title: &str) -> Cost {
        let (servers, nodes) = (|| self.cluster.gateways().map(|(_, it)| it.server()), self.roles[0].0.len());
        let held = Vec::from_iter(servers().flat_map(|it| it.viewers()).map(|viewer| viewer.held_count()));
        let (viewers, each) = (held.len(), held.iter().sum::<usize>() / held.len());
        println!("{title}: {nodes} workers, {nodes} gateways, {viewers} viewers, each holding {each}");
        for server in servers().take(1) {
            let (stats, figures) =
                (server.stats(), server.viewers().next().map_or(0, |it| it.figures().count()));
            let each = (stats.reliable_bytes + stats.unreliable_bytes) as f64 * 30.0 / stats.viewers as f64;
            println!("  a viewer has {figures} figures, and is sent {:.1} kB/s", each / 1e3);
        }
        let [worker, gateway] = self.roles.each_ref().map(|(_, totals)| Cost::of(totals, nodes));
        for (role, cost) in [("worker ", &worker), ("gateway", &gateway)] {
            let [sent, received] = [cost.sent_per_second, cost.received_per_second].map(|bytes| bytes / 1e6);
            let time = cost.milliseconds_per_tick;
            println!("  {role} {time:6.2} ms a tick, sends {sent:.2} MB/s, receives {received:.2} MB/s");
        }
        let subscribed: usize = self.cluster.workers().map(|(_, worker)| worker.stats().subscribed).sum();
        let each = worker.milliseconds_per_tick * 1e6 * nodes as f64 / subscribed as f64;
        println!("  {each:.0} ns a tick for each subscribed entity");
        worker
    }
}

/// The two take turns, so that a machine's changing speed affects both alike.
fn compare(what: &str, start: impl Fn(bool) -> Result<Mesh>) -> Result<()> {
    let mut meshes = [start(false)?, start(true)?];
    (0..=TICKS).try_for_each(|_| meshes.iter_mut().try_for_each(Mesh::step))?;
    let (without, with) =
        (meshes[0].report(&format!("without {what}")), meshes[1].report(&format!("with {what}")));
    let more = |with: f64, without: f64| (with / without - 1.0) * 100.0;
    println!(
        "with {what}, a worker's tick takes {:.1}% longer, and it sends {:.1}% more\n",
        more(with.milliseconds_per_tick, without.milliseconds_per_tick),
        more(with.sent_per_second, without.sent_per_second)
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let viewers = std::env::args().nth(1).map_or(Ok(50_000_u64), |text| text.parse())?.max(5);
    for (side, viewers) in [(2, viewers / 4), (4, viewers)] {
        compare("checkpoints", |is_on| {
            Mesh::start(Plain { side, zone_size: ZONE_SIZE }, viewers, 0.0, is_on)
        })?;
    }
    let battle = Plain { side: 2, zone_size: BATTLE_ZONE_SIZE };
    Ok(compare("the crowd", |is_on| {
        Mesh::start(battle, viewers / 5, if is_on { CROWD_RADIUS } else { 0.0 }, true)
    })?)
}
