//! Measures each role's CPU and link bytes in a simulated mesh, and in one a quarter of its size. Then it packs
//! a fifth of the viewers into one battle, without and with the crowd.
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
const TICKS: u32 = 30;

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

fn total(cluster: &Cluster<Plain>, nodes: &[NodeId]) -> Usage {
    let mut total = Usage::default();
    for usage in nodes.iter().map(|&node| cluster.usage(node)) {
        (total.busy, total.sent, total.received) =
            (total.busy + usage.busy, total.sent + usage.sent, total.received + usage.received);
    }
    total
}

/// Prints the costs, and returns a worker's nanoseconds per subscribed entity per tick.
fn measure(plain @ Plain { side, zone_size }: Plain, viewers: u64, crowd_radius: f64) -> Result<f64> {
    let mut config = MeshConfig::new(Config::default());
    (config.zone_size, config.engine.parallel, config.engine.crowd.radius) = (zone_size, false, crowd_radius);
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

    let mut totals = [Vec::new(), Vec::new()];
    for _ in 0..=TICKS {
        cluster.step()?;
        totals[0].push(total(&cluster, &workers));
        totals[1].push(total(&cluster, &gateways));
    }
    let playing = cluster
        .gateways()
        .flat_map(|(_, gateway)| gateway.server().viewers())
        .filter(|one| one.pawn().is_some());
    let held: Vec<_> = playing.map(|viewer| viewer.held_count()).collect();
    assert_eq!(held.len() as u64, viewers);
    println!(
        "{0} workers, {0} gateways, {viewers} viewers, each holding {1}",
        workers.len(),
        held.iter().sum::<usize>() / held.len()
    );
    if let Some((_, gateway)) = cluster.gateways().next().filter(|_| crowd_radius > 0.0) {
        let (stats, viewer) = (gateway.server().stats(), gateway.server().viewers().next());
        let figures = viewer.map_or(0, |viewer| viewer.figures().count());
        let each = (stats.reliable_bytes + stats.unreliable_bytes) as f64 * 30.0 / stats.viewers as f64;
        println!("  a viewer has {figures} figures too, and is sent {:.1} kB/s", each / 1e3);
    }
    let costs = totals.map(|totals| Cost::of(&totals, workers.len()));
    for (role, cost) in ["worker ", "gateway"].into_iter().zip(&costs) {
        let [sent, received] = [cost.sent_per_second, cost.received_per_second].map(|bytes| bytes / 1e6);
        println!(
            "  {role} {:6.2} ms a tick, sends {sent:.2} MB/s, receives {received:.2} MB/s",
            cost.milliseconds_per_tick
        );
    }
    let subscribed: usize = cluster.workers().map(|(_, worker)| worker.stats().subscribed).sum();
    let each = costs[0].milliseconds_per_tick * 1e6 * workers.len() as f64 / subscribed as f64;
    println!("  {each:.0} ns a tick for each subscribed entity");
    Ok(each)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let viewers = std::env::args().nth(1).map_or(Ok(50_000_u64), |text| text.parse())?.max(5);
    let land = |side| Plain { side, zone_size: ZONE_SIZE };
    let (small, large) = (measure(land(2), viewers / 4, 0.0)?, measure(land(4), viewers, 0.0)?);
    println!("the larger mesh costs a worker {:.2} times as much per subscribed entity", large / small);
    for crowd_radius in [0.0, CROWD_RADIUS] {
        measure(Plain { side: 2, zone_size: BATTLE_ZONE_SIZE }, viewers / 5, crowd_radius)?;
    }
    Ok(())
}
