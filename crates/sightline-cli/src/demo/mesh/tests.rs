//! The arena on a mesh, in virtual time.

mod duel;

use std::time::Duration;

use sightline::{NetId, On, PlayerId};
use sightline_mesh::sim::Cluster;

use super::game::ArenaShard;
use super::zones::island_config;
use crate::demo::arena::{Island, KNOCKOUTS, Score};

const CROWD: usize = 800;
const ADA: PlayerId = PlayerId(1);

/// Four workers and a gateway.
fn mesh(island: Island, players: &[PlayerId]) -> Cluster<ArenaShard> {
    let mut config = island_config(island, None);
    config.hot_load = 0.02;
    let mut cluster = Cluster::new(config.clone(), Duration::from_secs(3), 1).unwrap();
    for _ in 0..4 {
        cluster.add_worker(ArenaShard::new(island, &config)).unwrap();
    }
    let gateway = cluster.add_gateway().unwrap();
    players.iter().for_each(|&player| cluster.connect(player, gateway).unwrap());
    cluster
}

/// Each soldier that a worker moves, with its distance from the border between the armies.
fn soldiers(cluster: &Cluster<ArenaShard>) -> Vec<(NetId, f64)> {
    let worlds = cluster.workers().map(|(_, worker)| worker.shard().world());
    let soldiers = worlds.flat_map(|world| {
        let all = world.entities().filter(|&entity| world.class_of(entity) == world.class("soldier"));
        all.map(|entity| (world.net_id(entity).unwrap(), world.pose(entity).unwrap().position[0].abs()))
    });
    soldiers.collect()
}

#[test]
fn four_workers_divide_one_battle_that_a_player_sees_whole_and_that_outlives_one_of_them() {
    let mut cluster = mesh(Island::new(CROWD as u32), &[ADA]);
    cluster.run_for(40.0).unwrap();
    assert!(soldiers(&cluster).iter().all(|&(_, distance)| distance < 40.0));
    assert_eq!(cluster.assignment().zones.len(), 1);
    assert!(cluster.workers().all(|(_, worker)| worker.stats().entities > CROWD / 20));
    let handovers: u64 = cluster.workers().map(|(_, worker)| worker.stats().handovers).sum();
    assert!(handovers > 100, "{handovers} handovers");
    let client = cluster.client(ADA).unwrap();
    let class = client.classes().iter().position(|class| class.name() == "soldier").unwrap();
    let classes = client.replicas().map(|it| it.class()).chain(client.figures().map(|it| it.class()));
    assert_eq!(classes.filter(|it| usize::from(it.0) == class).count(), CROWD);

    // Only a soldier whose orders came along with it, in a handover or a checkpoint, finds its way home.
    let (busiest, _) = cluster.workers().max_by_key(|(_, worker)| worker.stats().entities).unwrap();
    cluster.crash(busiest);
    cluster.run_for(47.0).unwrap();
    let home = soldiers(&cluster);
    assert_eq!(home.len(), CROWD);
    assert!(home.iter().all(|&(_, distance)| distance > 39.0));
}

#[test]
fn the_score_has_the_best_players_of_all_workers() {
    let island = Island::new(0);
    let config = island_config(island, None);
    let mut cluster = Cluster::new(config.clone(), Duration::from_secs(3), 1).unwrap();
    let workers = [0; 4].map(|_| cluster.add_worker(ArenaShard::new(island, &config)).unwrap());
    let gateway = cluster.add_gateway().unwrap();
    (1..=12).for_each(|player| cluster.connect(PlayerId(player), gateway).unwrap());
    cluster.run_for(2.0).unwrap();
    let mut elsewhere = Vec::new();
    for worker in workers {
        let shard = cluster.worker_mut(worker).unwrap().shard_mut();
        for player in
            shard.players().into_iter().filter(|_| !shard.world().keeps_state(On::World)).collect::<Vec<_>>()
        {
            let pawn = shard.pawn(player).unwrap();
            elsewhere.push(player.0 as i32);
            shard.world_mut().set_attribute(pawn, KNOCKOUTS, player.0 as i32).unwrap();
        }
    }
    cluster.run_for(2.0).unwrap();
    elsewhere.sort_by_key(|&knockouts| -knockouts);
    let Score(standings) = cluster.client(ADA).unwrap().state().unwrap().unwrap();
    assert_eq!(Vec::from_iter(standings.iter().map(|it| it.knockouts)), elsewhere[..3]);
}
