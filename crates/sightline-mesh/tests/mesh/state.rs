//! Large components, references, and the state of the world and its scopes.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::{Audience, Component, ComponentSpec, Entity, On, PlayerId, Reference, Scope, Spawn, World};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{Game, NodeId, Reception, Result, Shard, Zone};

use crate::meadow::config;
use crate::scene::{ADA, LEASE, Scene};

const BAG: ComponentSpec = ComponentSpec::new(1);
const DUNGEON: Scope = Scope(7);
const DELVER: PlayerId = PlayerId(2);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Target(Reference);

impl Component for Target {
    const SPEC: ComponentSpec = ComponentSpec::new(2);
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Score(u32);

impl Component for Score {
    const SPEC: ComponentSpec = ComponentSpec::new(3);
}

/// Each message to a keeper is a point. It has no entity but its players' pawns, and its hooks expect none.
struct Match;

impl Game for Match {
    fn populate(&mut self, world: &mut World, zone: Zone) -> Result<()> {
        let on = if zone.scope == DUNGEON { On::Scope(DUNGEON) } else { On::World };
        if world.keeps_state(on) {
            world.set_state(on, &Score(if on == On::World { 0 } else { 1000 }))?;
        }
        Ok(())
    }

    fn join(&mut self, world: &mut World, player: PlayerId, _: &str) -> Result<Reception> {
        let scope = if player == DELVER { DUNGEON } else { Scope::PUBLIC };
        Ok(Reception::Pawn(world.spawn(Spawn::at([240.0, 0.0, 240.0]).scope(scope).owner(player))?))
    }

    fn leave(&mut self, world: &mut World, _: PlayerId, pawn: Option<Entity>) -> Result<()> {
        Ok(pawn.map_or(Ok(()), |pawn| world.despawn(pawn))?)
    }

    fn step(&mut self, _: &mut Shard) -> Result<()> {
        Ok(())
    }

    fn pack(&mut self, world: &World, entity: Entity) -> Result<Vec<u8>> {
        Ok(self.checkpoint(world, entity)?.unwrap_or_default())
    }

    fn checkpoint(&self, world: &World, entity: Entity) -> Result<Option<Vec<u8>>> {
        assert!(world.owner(entity)?.is_some(), "the game is asked about a keeper");
        Ok(None)
    }

    fn receive(&mut self, shard: &mut Shard, keeper: Entity, _: &[u8]) -> Result<()> {
        let is_worlds = shard.world().net_id(keeper)? == On::World.keeper();
        let on = if is_worlds { On::World } else { On::Scope(DUNGEON) };
        let Score(points) = shard.state(on)?.unwrap_or_default();
        Ok(shard.world_mut().set_state(on, &Score(points + 1))?)
    }
}

fn a_match() -> Result<Cluster<Match>> {
    let mut cluster = Cluster::new(config(), Duration::from_secs_f64(LEASE), 1)?;
    (0..4).try_for_each(|_| cluster.add_worker(Match).map(drop))?;
    for player in [ADA, DELVER] {
        let gateway = cluster.add_gateway()?;
        cluster.connect(player, gateway)?;
    }
    cluster.run_for(2.0).map(|()| cluster)
}

fn score(cluster: &mut Cluster<Match>, player: PlayerId) -> Option<u32> {
    cluster.client(player)?.state::<Score>().unwrap().map(|it| it.0)
}

/// The worker that may write it, unless it is between two.
fn authority(cluster: &Cluster<Match>, on: On) -> Option<NodeId> {
    let mut keeping = cluster.workers().filter(|(_, worker)| worker.shard().world().keeps_state(on));
    keeping.next().map(|(id, _)| id).inspect(|_| assert!(keeping.next().is_none(), "two workers keep {on}"))
}

#[test]
fn every_player_and_worker_reads_the_state_that_one_worker_writes() -> Result<()> {
    let mut cluster = a_match()?;
    assert_eq!([ADA, DELVER].map(|player| score(&mut cluster, player)), [Some(0), Some(1000)]);
    let workers = Vec::from_iter(cluster.workers().map(|(id, _)| id));
    for &worker in &workers {
        let may_write = authority(&cluster, On::World) == Some(worker);
        let shard = cluster.worker_mut(worker).unwrap().shard_mut();
        let refusal = shard.world_mut().set_state(On::World, &Score(0)).err();
        assert_eq!(refusal, (!may_write).then_some(sightline::Error::StateKeptElsewhere(On::World)));
        shard.send_to(On::World.keeper(), &[])?;
    }
    cluster.run_for(15.0)?;
    assert!(cluster.workers().all(|(_, it)| matches!(it.shard().state(On::World), Ok(Some(Score(4))))));

    let gateway = cluster.add_gateway()?;
    cluster.connect(PlayerId(3), gateway)?;
    while cluster.client(PlayerId(3)).is_none_or(|client| client.pawn().is_none()) {
        cluster.step()?;
    }
    assert_eq!([ADA, PlayerId(3)].map(|player| score(&mut cluster, player)), [Some(4); 2]);
    Ok(())
}

#[test]
fn state_can_begin_at_any_time_and_on_a_worker_that_has_inherited_its_zone() -> Result<()> {
    for (on, player) in [(On::World, ADA), (On::Scope(DUNGEON), DELVER)] {
        let mut cluster = a_match()?;
        for (points, drains) in [(7, false), (8, true)] {
            let keeping = authority(&cluster, on).unwrap();
            cluster.worker_mut(keeping).unwrap().shard_mut().world_mut().clear_state(on)?;
            if drains {
                cluster.drain(keeping);
            }
            for _ in 0..if drains { 400 } else { 30 } {
                cluster.step()?;
                authority(&cluster, on);
            }
            let keeping = authority(&cluster, on).unwrap();
            cluster.worker_mut(keeping).unwrap().shard_mut().world_mut().set_state(on, &Score(points))?;
            cluster.run_for(1.0)?;
            assert_eq!(score(&mut cluster, player), Some(points));
        }
    }
    Ok(())
}

#[test]
fn no_point_is_lost_or_doubled_while_the_keepers_worker_drains() -> Result<()> {
    for (on, player, first) in [(On::World, ADA, 0), (On::Scope(DUNGEON), DELVER, 1000)] {
        let mut cluster = a_match()?;
        let keeping = authority(&cluster, on).unwrap();
        let other = cluster.workers().map(|(id, _)| id).find(|&id| id != keeping).unwrap();
        cluster.drain(keeping);
        let mut shown = vec![Some(first)];
        for tick in 0..180 {
            if tick < 90 {
                cluster.worker_mut(other).unwrap().shard_mut().send_to(on.keeper(), &[])?;
            }
            cluster.step()?;
            authority(&cluster, on);
            shown.push(score(&mut cluster, player));
        }
        assert!(shown.is_sorted() && shown.last() == Some(&Some(first + 90)), "{shown:?}");
        assert!(authority(&cluster, on).is_some_and(|worker| worker != keeping));
    }
    Ok(())
}

#[test]
fn state_outlasts_its_worker_and_clients_keep_it_meanwhile() -> Result<()> {
    for (on, player, first) in [(On::World, ADA, 0), (On::Scope(DUNGEON), DELVER, 1000)] {
        let mut cluster = a_match()?;
        for points in [first + 1, first + 2] {
            let keeping = authority(&cluster, on).unwrap();
            cluster.worker_mut(keeping).unwrap().shard_mut().send_to(on.keeper(), &[])?;
            cluster.run_for(1.0)?;
            cluster.crash(keeping);
            for _ in 0..(30.0 * (LEASE + 3.0)) as u32 {
                cluster.step()?;
                authority(&cluster, on);
                assert_eq!(score(&mut cluster, player), Some(points));
            }
        }
    }
    Ok(())
}

#[test]
fn state_that_is_lost_with_its_checkpoint_begins_anew_on_one_worker() -> Result<()> {
    let mut cluster = a_match()?;
    let (keeping, workers) =
        (authority(&cluster, On::World).unwrap(), Vec::from_iter(cluster.workers().map(|it| it.0)));
    cluster.worker_mut(keeping).unwrap().shard_mut().send_to(On::World.keeper(), &[])?;
    cluster.run_for(1.0)?;
    assert_eq!(score(&mut cluster, ADA), Some(1));
    let backup = workers.iter().copied().find(|&other| other > keeping).unwrap_or(workers[0]);
    [keeping, backup].into_iter().for_each(|worker| cluster.crash(worker));
    cluster.run_for(LEASE + 5.0)?;
    assert!(authority(&cluster, On::World).is_some());
    assert_eq!(score(&mut cluster, ADA), Some(0));
    Ok(())
}

#[test]
fn a_large_component_crosses_the_mesh_as_patches_through_a_handover_and_a_restore() {
    let (mut scene, mut bag) = (Scene::new(), vec![0; 3000]);
    fastrand::Rng::with_seed(1).fill(&mut bag);
    let (mule, mut costs) = (scene.spawn(scene.west, Spawn::at([120.0, 0.0, 64.0])), Vec::new());
    for tick in 0..80 {
        bag.insert(30 * tick, 7);
        scene.edit(mule, |world, mule| world.set_component_bytes(mule, BAG, &bag));
        let before = scene.cluster.usage(scene.gateways[0]).received;
        scene.nudge(mule, 0.3);
        costs.push(scene.cluster.usage(scene.gateways[0]).received - before);
    }
    // It goes whole when it is new, and from its new worker.
    assert_eq!((costs.iter().filter(|&&cost| cost > 400).count(), scene.owner(mule)), (2, Some(scene.east)));
    scene.run(1.0);
    scene.cluster.crash(scene.east);
    scene.run(LEASE + 2.0);
    bag.remove(1000);
    scene.edit(mule, |world, mule| world.set_component_bytes(mule, BAG, &bag));
    scene.run(0.5);
    assert!(scene.ada().replica(mule).unwrap().component_bytes(BAG.key) == Some(&bag));
}

#[test]
fn a_reference_stays_hidden_through_a_handover_and_a_restore_and_resolves_across_workers() {
    let mut scene = Scene::new();
    let wolf = scene.spawn(scene.west, Spawn::at([120.0, 0.0, 64.0]));
    let rogue = scene.spawn(scene.west, Spawn::at([90.0, 0.0, 64.0]).audience(Audience::Cleared(1)));
    scene.edit(wolf, |world, wolf| world.set_component(wolf, &Target(Reference::to(rogue))));
    let read =
        |scene: &mut Scene| scene.ada().replica(wolf).unwrap().component::<Target>().unwrap().unwrap().0;
    for _ in 0..2 {
        (0..40).for_each(|_| scene.nudge(wolf, 0.45));
        assert_eq!(read(&mut scene), Reference::UNKNOWN);
        scene.edit(rogue, |world, rogue| world.set_audience(rogue, Audience::Everyone));
        scene.run(1.0);
        assert_eq!(read(&mut scene), Reference::to(rogue));
        scene.edit(rogue, |world, rogue| world.set_audience(rogue, Audience::Cleared(1)));
        assert_ne!(scene.owner(wolf), scene.owner(rogue));
        scene.cluster.crash(scene.east);
        scene.run(LEASE + 2.0);
    }
}
