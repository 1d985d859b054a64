//! Hot zones divide, and merge again when they cool.

use std::time::Duration;

use sightline::{Change, PlayerId, Scope, Spawn};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{MeshConfig, Shard, Zone};

use crate::meadow::{Meadow, SIDE, config, tile};

const ADA: PlayerId = PlayerId(1);

/// The whole meadow is one zone, and Ada sees all of it.
pub(crate) fn one_zone() -> MeshConfig {
    let mut config = config();
    (config.zone_size, config.standing_zones) = (SIDE, vec![tile([0, 0])]);
    config.engine.interest.radius = 1.5 * SIDE;
    config
}

/// Each entity costs this much of every tick.
pub(crate) fn set_price(cluster: &mut Cluster<Meadow>, micros: u64) {
    cluster.set_cost(move |shard, _| Duration::from_micros(micros) * shard.world().len() as u32);
}

fn battle() -> (Cluster<Meadow>, Meadow) {
    let mut cluster = Cluster::new(one_zone(), Duration::from_secs(5), 1).unwrap();
    let game = Meadow { drifters: 100, ..Meadow::default() };
    (0..4).for_each(|_| _ = cluster.add_worker(game.clone()).unwrap());
    let gateway = cluster.add_gateway().unwrap();
    cluster.connect(ADA, gateway).unwrap();
    cluster.set_delay(0..=2);
    cluster.run_for(6.0).unwrap();
    cluster.client(ADA).unwrap().drain_changes().for_each(drop);
    (cluster, game)
}

fn shares(cluster: &Cluster<Meadow>) -> Vec<usize> {
    cluster.workers().map(|(_, worker)| worker.stats().entities).collect()
}

#[test]
fn a_hot_zone_is_shared_and_a_cool_one_merged_and_nobody_notices() {
    let (mut cluster, game) = battle();
    assert_eq!(cluster.assignment().owners(tile([0, 0])).len(), 1);
    set_price(&mut cluster, 240);
    cluster.run_for(30.0).unwrap();
    assert!(shares(&cluster).iter().all(|&share| (20..55).contains(&share)), "{:?}", shares(&cluster));
    set_price(&mut cluster, 2);
    cluster.run_for(30.0).unwrap();
    assert_eq!(cluster.assignment().owners(tile([0, 0])).len(), 1);
    assert_eq!(shares(&cluster).into_iter().max(), Some(151));
    assert_eq!(game.log.lock().unwrap().populated, [tile([0, 0])]);
    let is_seam = |change: &Change| matches!(change, Change::Entered { .. } | Change::Left { .. });
    assert_eq!(cluster.client(ADA).unwrap().drain_changes().find(is_seam), None);
}

#[test]
fn a_load_that_wavers_about_the_threshold_does_not_divide_and_merge_by_turns() {
    let (mut cluster, game) = battle();
    game.log.lock().unwrap().resting = true;
    let before = cluster.assignment().revision;
    for turn in 0..12 {
        set_price(&mut cluster, [64, 48][turn % 2]);
        cluster.run_for(8.0).unwrap();
    }
    assert_eq!(cluster.assignment().revision - before, 1);
}

#[test]
fn a_whole_scope_is_never_divided() {
    let (mut cluster, _) = battle();
    let (worker, dungeon) = (cluster.workers().next().unwrap().0, Zone { scope: Scope(7), tile: None });
    let world = cluster.worker_mut(worker).unwrap().shard_mut().world_mut();
    (0..600).for_each(|x| _ = world.spawn(Spawn::at([f64::from(x), 0.0, 0.0]).scope(dungeon.scope)).unwrap());
    set_price(&mut cluster, 40);
    cluster.run_for(20.0).unwrap();
    assert_eq!(
        (cluster.assignment().owners(dungeon).len(), shares(&cluster).into_iter().max()),
        (1, Some(600))
    );
}

#[test]
fn a_few_costly_entities_among_cheap_ones_are_shared_too_and_then_left_in_peace() {
    for corner in [0.0, SIDE - 100.0] {
        let (mut cluster, game) = battle();
        game.log.lock().unwrap().resting = true;
        let worker = cluster.assignment().owners(tile([0, 0]))[0];
        let world = cluster.worker_mut(worker).unwrap().shard_mut().world_mut();
        for at in 0..36 {
            world
                .spawn(
                    Spawn::at([corner + f64::from(at / 6) * 19.0, 0.0, corner + f64::from(at % 6) * 19.0])
                        .party(1),
                )
                .unwrap();
        }
        let dragons =
            |shard: &Shard| shard.world().entities().filter(|&it| shard.world().party(it) == Ok(1)).count();
        cluster.set_cost(move |shard, _| {
            Duration::from_micros(dragons(shard) as u64 * 700 + shard.world().len() as u64 * 5)
        });
        cluster.run_for(60.0).unwrap();
        let (settled, shares) =
            (cluster.assignment(), Vec::from_iter(cluster.workers().map(|(_, it)| dragons(it.shard()))));
        cluster.run_for(30.0).unwrap();
        assert!(shares.iter().all(|&share| share <= 16), "{shares:?}");
        assert_eq!(cluster.assignment().revision, settled.revision);
    }
}
