//! Seeded games that are played on a lone server and on a mesh side by side. Over links without delay, clients
//! are told the same on every tick.

mod moves;

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use sightline::sim::{Conditions, Rig};
use sightline::{Audience, Change, Client, NetId, PlayerId, Pose, Scope, Spawn, ViewerId};
use sightline_mesh::NodeId;
use sightline_mesh::sim::Cluster;

use self::moves::{CENTRE, PLAYERS};
use crate::meadow::{Meadow, STEPS, config};

struct Pair {
    mesh: Cluster<Meadow>,
    worker: NodeId,
    lone: Rig,
    viewers: Vec<ViewerId>,
    pawns: Vec<NetId>,
}

impl Pair {
    /// Two players stand in the public scope and one in another, each with a clearance of its own.
    fn new(has_crowd: bool) -> Self {
        let mut config = config();
        if has_crowd {
            // At a lower rate, the ticks of a viewer's refreshes depend on when it joined.
            (config.engine.crowd.radius, config.engine.crowd.rate) = (300.0, 30.0);
        }
        let mut mesh = Cluster::new(config.clone(), Duration::from_secs(5), 1).unwrap();
        let (worker, gateway) = (mesh.add_worker(Meadow::default()).unwrap(), mesh.add_gateway().unwrap());
        PLAYERS.into_iter().for_each(|player| mesh.connect(player, gateway).unwrap());
        mesh.run_for(1.0).unwrap();

        let lone = Rig::new(config.engine, Conditions::default(), 1).unwrap().starting_at(mesh.now());
        let mut pair = Self { mesh, worker, lone, viewers: Vec::new(), pawns: Vec::new() };
        PLAYERS.into_iter().for_each(|player| pair.join(player, Scope(player.0 / 3)));
        (0..60).for_each(|_| _ = pair.step());
        pair
    }

    fn join(&mut self, player: PlayerId, scope: Scope) {
        let shard = self.mesh.worker_mut(self.worker).unwrap().shard_mut();
        let pawn = shard.pawn(player).unwrap();
        let net_id = shard.world().net_id(pawn).unwrap();
        shard.world_mut().set_scope(pawn, scope).unwrap();
        shard.viewer_mut(player).unwrap().set_clearance(player.0);

        let double = Spawn::at(CENTRE).net_id(net_id).scope(scope).owner(player);
        let double = self.lone.world_mut().spawn(double.attribute_for(Audience::Owner, STEPS, 0)).unwrap();
        let viewer = self.lone.join(double).unwrap();
        let mut settings = self.lone.server_mut().viewer_mut(viewer).unwrap();
        settings.set_player(Some(player));
        settings.set_clearance(player.0);
        self.viewers.push(viewer);
        self.pawns.push(net_id);
    }

    fn play(&mut self, seed: u64) {
        let shard = self.mesh.worker_mut(self.worker).unwrap().shard_mut();
        let [done, _] = [shard.world_mut(), self.lone.world_mut()]
            .map(|world| moves::make(world, &self.pawns, &mut Rng::with_seed(seed)));
        println!("{done:?}");
    }

    /// What each player is told, in the mesh and by the lone server.
    fn step(&mut self) -> [Vec<Report>; 2] {
        self.mesh.step().unwrap();
        self.lone.step().unwrap();
        [
            PLAYERS.into_iter().map(|player| Report::of(self.mesh.client(player).unwrap())).collect(),
            self.viewers.iter().map(|&viewer| Report::of(self.lone.client_mut(viewer))).collect(),
        ]
    }
}

#[derive(Debug, PartialEq)]
struct Report {
    events: Vec<Change>,
    /// Sorted, since each side gives out slots as it likes.
    other_changes: Vec<String>,
    view: BTreeMap<NetId, String>,
    figures: BTreeMap<NetId, (u16, Pose)>,
}

impl Report {
    fn of(client: &mut Client) -> Self {
        client.catch_up();
        let is_event = |change: &Change| matches!(change, Change::Event(_) | Change::Ability(_));
        let (events, others): (Vec<_>, Vec<_>) = client.drain_changes().partition(is_event);
        let mut other_changes: Vec<_> = others.iter().map(|change| format!("{change:?}")).collect();
        other_changes.sort_unstable();
        let replicas = client.replicas().map(|one| {
            let state = (Vec::from_iter(one.attributes()), Vec::from_iter(one.components()));
            (one.net_id(), format!("{:?} with {state:?}", one.latest_pose()))
        });
        let markers = client.markers().map(|one| (one.net_id(), format!("marker {:?}", one.latest_pose())));
        let figures = client.figures().map(|one| (one.net_id(), (one.look(), one.latest_pose())));
        Self { events, other_changes, view: replicas.chain(markers).collect(), figures: figures.collect() }
    }
}

#[test]
fn a_client_cannot_tell_a_gateway_from_a_lone_server_on_any_tick() {
    let (mut events, mut other_changes, mut figures) = (0, 0, 0);
    for seed in 0..200 {
        let (mut pair, mut random) = (Pair::new(seed % 2 == 1), Rng::with_seed(seed));
        for tick in 0..200 {
            pair.play(random.u64(..));
            let [meshed, alone] = pair.step();
            for (meshed, alone) in meshed.iter().zip(&alone) {
                assert_eq!(meshed, alone, "seed {seed}, tick {tick}");
                (events, other_changes) =
                    (events + alone.events.len(), other_changes + alone.other_changes.len());
                figures += alone.figures.len();
            }
        }
    }
    assert!(events > 10_000 && other_changes > 10_000, "{events} events and {other_changes} other changes");
    assert!(figures > 10_000, "{figures} figures");
}
