//! Two players on either side of a border.

use glam::DVec2;
use sightline::{AbilityEvent, Change, PlayerId, Pose};
use sightline_mesh::NodeId;
use sightline_mesh::sim::Cluster;

use super::{ADA, ArenaShard, mesh};
use crate::demo::arena::{BOLT, Intent, Island, KNOCKOUT, KNOCKOUTS, yaw_of};

const BO: PlayerId = PlayerId(2);

fn worker_of(cluster: &Cluster<ArenaShard>, player: PlayerId) -> NodeId {
    cluster.workers().find(|(_, worker)| worker.shard().pawn(player).is_some()).unwrap().0
}

/// What each hit that a player has been told of has done.
fn feed(cluster: &mut Cluster<ArenaShard>, player: PlayerId) -> Vec<u64> {
    let hits = cluster.client(player).unwrap().drain_changes().filter_map(|change| match change {
        Change::Ability(AbilityEvent::Hit(hit)) => Some(hit.head.ability),
        _ => None,
    });
    hits.collect()
}

#[test]
fn five_hits_across_a_border_are_told_as_four_hits_and_a_knockout() {
    let mut cluster = mesh(Island::new(0), &[ADA, BO]);
    cluster.run_for(3.0).unwrap();
    for (player, x) in [(ADA, -8.0), (BO, 8.0)] {
        let shard = cluster.worker_mut(worker_of(&cluster, player)).unwrap().shard_mut();
        let pawn = shard.pawn(player).unwrap();
        shard.world_mut().teleport(pawn, Pose::at([x, 0.0, 30.0])).unwrap();
    }
    cluster.run_for(2.0).unwrap();
    assert_ne!(worker_of(&cluster, ADA), worker_of(&cluster, BO));

    let mut intent = Intent::new(DVec2::ZERO, yaw_of(DVec2::X));
    intent.cast = true;
    for _ in 0..41 {
        cluster.client(ADA).unwrap().send_input(&intent).unwrap();
        cluster.step().unwrap();
    }
    cluster.run_for(2.0).unwrap();
    for player in [ADA, BO] {
        assert_eq!(feed(&mut cluster, player), [BOLT, BOLT, BOLT, BOLT, KNOCKOUT], "{player:?}");
    }
    assert_eq!(cluster.client(ADA).unwrap().pawn().unwrap().attribute(KNOCKOUTS), Some(1.into()));
}
