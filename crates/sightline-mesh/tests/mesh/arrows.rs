//! A predicted arrow is one object across workers, as on a lone server.

use std::time::Duration;

use sightline::{Change, Entity, Flight, PlayerId, Spawn, World};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{Game, Reception, Result, Shard, Zone};

use crate::meadow::{config, tile};
use crate::scene::ADA;

/// 28 m short of a border, which an arrow crosses at 60 m/s.
const BOW: [f64; 3] = [100.0, 1.0, 64.0];
const TARGET: f64 = 160.0;

/// An input of `true` shoots. Whatever is above the ground is an arrow.
struct Archery;

impl Game for Archery {
    fn populate(&mut self, _: &mut World, _: Zone) -> Result<()> {
        Ok(())
    }

    fn join(&mut self, world: &mut World, _: PlayerId, _: &str) -> Result<Reception> {
        Ok(Reception::Pawn(world.spawn(Spawn::at([BOW[0], 0.0, BOW[2]]))?))
    }

    fn leave(&mut self, world: &mut World, _: PlayerId, pawn: Option<Entity>) -> Result<()> {
        Ok(pawn.map_or(Ok(()), |pawn| world.despawn(pawn))?)
    }

    fn step(&mut self, shard: &mut Shard) -> Result<()> {
        let world = shard.world_mut();
        for entity in world.entities().collect::<Vec<_>>() {
            match world.pose(entity)?.position {
                [_, 0.0, _] => {}
                [x, ..] if x >= TARGET => world.despawn(entity)?,
                [x, y, z] => world.set_pose(entity, [x + 2.0, y, z])?,
            }
        }
        for player in shard.players() {
            while let Some(input) = shard.viewer_mut(player)?.next_input() {
                if input.decode() == Ok(true) {
                    shard.world_mut().spawn(Spawn::at(BOW).key(input.key()))?;
                }
            }
        }
        Ok(())
    }
}

#[test]
fn a_predicted_arrow_is_one_object_through_a_gateway_and_a_handover_and_a_dud_is_withdrawn() -> Result<()> {
    let (mut cluster, bob) = (Cluster::new(config(), Duration::from_secs(6), 1)?, PlayerId(2));
    (0..4).try_for_each(|_| cluster.add_worker(Archery).map(drop))?;
    for player in [ADA, bob] {
        let gateway = cluster.add_gateway()?;
        cluster.connect(player, gateway)?;
    }
    cluster.run_for(2.0)?;
    let zones = cluster.assignment().zones;
    assert_ne!(zones[&tile([0, 0])].owner, zones[&tile([1, 0])].owner);

    let (client, flight) = (cluster.client(ADA).unwrap(), Flight::at(BOW).velocity([60.0, 0.0, 0.0]));
    client.drain_changes().for_each(drop);
    let input = client.send_input(&true)?;
    client.predict_spawn(input, flight)?;
    let input = client.send_input(&false)?;
    client.predict_spawn(input, Flight::at([0.0; 3]))?;
    let mut paths = [Vec::new(), Vec::new()];
    for _ in 0..60 {
        for (path, player) in paths.iter_mut().zip([ADA, bob]) {
            let client = cluster.client(player).unwrap();
            let poses =
                client.replicas().map(|it| it.pose()).chain(client.predicted_spawns().map(|it| it.pose));
            path.extend(poses.filter(|pose| pose.position[1] > 0.5).map(|pose| pose.position[0]));
        }
        cluster.step()?;
    }
    for path in paths {
        assert!(path[0] < BOW[0] + 2.0 && path.last() == Some(&TARGET), "{path:.1?}");
        assert!(
            path.windows(2).all(|it| it[1] == TARGET || (1.0..=3.0).contains(&(it[1] - it[0]))),
            "{path:.1?}"
        );
    }
    let changes: Vec<_> = cluster.client(ADA).unwrap().drain_changes().collect();
    let [
        Change::SpawnConfirmed { .. },
        Change::Entered { .. },
        Change::SpawnWithdrawn { .. },
        Change::Left { .. },
    ] = changes[..]
    else {
        panic!("{changes:?}")
    };
    Ok(())
}
