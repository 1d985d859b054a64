//! Two players on either side of a border.

use std::time::Duration;

use glam::DVec2;
use sightline::{AbilityEvent, Change, Client, PlayerId, Pose};
use sightline_mesh::NodeId;
use sightline_mesh::sim::Cluster;

use super::{ADA, ArenaShard, mesh};
use crate::demo::arena::{BOLT, Intent, Island, KNOCKOUT, KNOCKOUTS, yaw_of};

const BO: PlayerId = PlayerId(2);

fn worker_of(cluster: &Cluster<ArenaShard>, player: PlayerId) -> NodeId {
    cluster.workers().find(|(_, worker)| worker.shard().pawn(player).is_some()).unwrap().0
}

/// What each hit that a player has been told of has done.
fn feed(changes: &[Change]) -> Vec<u64> {
    let hits = changes.iter().filter_map(|change| match change {
        Change::Ability(AbilityEvent::Hit(hit)) => Some(hit.head.ability),
        _ => None,
    });
    hits.collect()
}

#[test]
fn five_hits_across_a_border_are_told_as_four_hits_and_a_knockout_and_replayed_to_the_victim() {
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
    let [adas, bos] = [ADA, BO].map(|player| Vec::from_iter(cluster.client(player).unwrap().drain_changes()));
    let clip = bos.iter().find_map(|change| if let Change::Clip(clip) = change { Some(clip) } else { None });
    let mut kill_cam = Client::playing(clip.unwrap()).unwrap();
    [0, 4].into_iter().for_each(|seconds| kill_cam.update(Duration::from_secs(seconds)));
    for changes in [adas, bos, kill_cam.drain_changes().collect()] {
        assert_eq!(feed(&changes), [BOLT, BOLT, BOLT, BOLT, KNOCKOUT]);
    }
    assert_eq!(kill_cam.followed().unwrap().attribute(KNOCKOUTS), None);
    assert_eq!(cluster.client(ADA).unwrap().pawn().unwrap().attribute(KNOCKOUTS), Some(1.into()));
}
