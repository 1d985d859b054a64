//! The armies on a mesh, in virtual time.

use std::time::Duration;

use sightline::{NetId, PlayerId};
use sightline_mesh::sim::Cluster;

use super::game::ArenaShard;
use super::island_config;
use crate::demo::arena::Island;

const CROWD: usize = 800;
const ADA: PlayerId = PlayerId(1);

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
fn four_workers_fight_one_battle_and_a_player_sees_all_of_it() {
    let island = Island::new(CROWD as u32);
    let mut cluster = Cluster::new(island_config(island), Duration::from_secs(3), 1).unwrap();
    for _ in 0..4 {
        cluster.add_worker(ArenaShard::new(island)).unwrap();
    }
    let gateway = cluster.add_gateway().unwrap();
    cluster.connect(ADA, gateway).unwrap();
    cluster.run_for(40.0).unwrap();
    assert!(soldiers(&cluster).iter().all(|&(_, distance)| distance < 40.0));
    let handovers: u64 = cluster.workers().map(|(_, worker)| worker.stats().handovers).sum();
    assert!(handovers > 100, "{handovers} handovers");
    let client = cluster.client(ADA).unwrap();
    let class = client.classes().iter().position(|class| class.name() == "soldier").unwrap();
    let classes = client.replicas().map(|it| it.class()).chain(client.figures().map(|it| it.class()));
    assert_eq!(classes.filter(|it| usize::from(it.0) == class).count(), CROWD);

    // Only a soldier whose orders came along with it finds its way home.
    cluster.run_for(47.0).unwrap();
    let home = soldiers(&cluster);
    assert_eq!(home.len(), CROWD);
    assert!(home.iter().all(|&(_, distance)| distance > 39.0));
}
