//! Figures, through a gateway.

use std::collections::BTreeSet;
use std::time::Duration;

use sightline::sim::{Conditions, Rig};
use sightline::{Audience, Client, NetId, PlayerId, Spawn, World};
use sightline_mesh::MeshConfig;
use sightline_mesh::sim::Cluster;

use crate::meadow::{Meadow, config};
use crate::scene::Scene;

const LOOK: u16 = 0xbeef;

fn with_crowd(radius: f64) -> MeshConfig {
    let mut config = config();
    config.engine.crowd.radius = radius;
    config
}

/// Whether it is drawn as a replica, as a figure and as a marker.
fn tiers(client: &Client, net_id: NetId) -> [bool; 3] {
    [client.replica(net_id).is_some(), client.figure(net_id).is_some(), client.marker(net_id).is_some()]
}

/// Where it is drawn along x. Fails unless it is drawn exactly once.
fn drawn_x(client: &Client, net_id: NetId) -> f64 {
    let (replica, figure) = (client.replica(net_id), client.figure(net_id));
    let poses =
        [replica.map(|it| it.pose()), figure.map(|it| it.pose()), client.marker(net_id).map(|it| it.pose())];
    let [pose] = Vec::from_iter(poses.into_iter().flatten())[..] else { panic!("it is drawn as {poses:?}") };
    pose.position[0]
}

#[test]
fn a_gateway_shows_the_same_figures_as_a_lone_server_also_past_the_radius() {
    for radius in [150.0, 300.0, 700.0, 2500.0] {
        let mut config = with_crowd(radius);
        (config.tiled_scopes, config.standing_zones, config.subscription_margin) = (vec![], vec![], 0.0);
        let mut lone = Rig::new(config.engine.clone(), Conditions::default(), 1).unwrap();
        let mut mesh = Cluster::new(config, Duration::from_secs(5), 1).unwrap();
        let (worker, gateway) = (mesh.add_worker(Meadow::default()).unwrap(), mesh.add_gateway().unwrap());
        mesh.connect(PlayerId(1), gateway).unwrap();
        mesh.run_for(1.0).unwrap();
        let scatter = |world: &mut World| {
            let mut random = fastrand::Rng::with_seed(1);
            for number in 1..=3000 {
                let [x, z] = [0; 2].map(|_| (random.f64() - 0.5) * (8.0 * radius + 1000.0));
                let spawn = Spawn::at([x, 0.0, z]).net_id(NetId::new(number).unwrap());
                world.spawn(spawn.look(number as u16)).unwrap();
            }
        };
        scatter(mesh.worker_mut(worker).unwrap().shard_mut().world_mut());
        scatter(lone.world_mut());
        let pawn = lone.world_mut().spawn(Spawn::at([100.0, 0.0, 64.0])).unwrap();
        let viewer = lone.join(pawn).unwrap();
        mesh.run_for(2.0).unwrap();
        lone.run_for(2.0).unwrap();

        let figures = |client: &Client| {
            BTreeSet::from_iter(client.figures().map(|it| format!("{} {:?}", it.look(), it.latest_pose())))
        };
        let alone = figures(lone.client(viewer));
        assert_eq!(figures(mesh.client(PlayerId(1)).unwrap()), alone, "with a radius of {radius}");
        let mirrored = mesh.gateways().next().unwrap().1.server().world().len();
        assert!(alone.len() > 50 && mirrored < 1500, "{} figures of {mirrored} mirrored", alone.len());
    }
}

#[test]
fn a_gateway_is_sent_no_class_that_is_not_in_the_crowd_and_lets_go_of_a_crowd_that_nobody_sees() {
    let mut config = config();
    config.engine.classes.entry("soldier".into()).or_default().crowd_radius = Some(700.0);
    let mut scene = Scene::with(config);
    let (class, place) = (scene.shard(scene.east).world().class("soldier").unwrap(), [700.0, 0.0, 64.0]);
    let [soldier, deer] =
        [Spawn::at(place).class(class), Spawn::at(place)].map(|it| scene.spawn(scene.east, it));
    scene.run(1.0);
    assert!(scene.ada().figure(soldier).is_some() && !scene.is_on_gateway(deer));
    scene.edit(scene.pawn, |world, pawn| world.teleport(pawn, [9000.0, 0.0, 64.0]));
    scene.run(8.0);
    assert!(scene.ada().figure(soldier).is_none() && !scene.is_on_gateway(soldier));
}

#[test]
fn figures_and_their_passengers_cross_borders_with_their_looks_and_no_blink_double_or_snap() {
    const STRIDE: f64 = 5.0 / 30.0;
    for delay in 0..6 {
        let mut scene = Scene::with(with_crowd(700.0));
        let horse = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 600.0]).look(LOOK));
        let saddle = scene.shard(scene.west).world().find(horse).unwrap();
        let rider = scene.spawn(scene.west, Spawn::at([0.0, 2.0, 0.0]).aboard(saddle).look(LOOK));
        scene.run(2.0);
        scene.cluster.set_delay(0..=delay);
        let (mut xs, mut owners) = ([110.0; 2], Vec::new());
        for tick in 0..1050 {
            scene.nudge(horse, if tick < 1000 { STRIDE } else { 0.0 });
            owners.extend(scene.owner(horse));
            for (net_id, x) in [horse, rider].into_iter().zip(&mut xs) {
                let step = drawn_x(scene.ada(), net_id) - *x;
                // It overshoots a dead stop and is eased back, as on a lone server.
                let least = if tick < 1000 { -0.5 } else { -1.5 };
                assert!(
                    (least..3.0).contains(&(step / STRIDE)),
                    "with a delay of {delay}, a step of {step} at {x}"
                );
                assert_eq!(scene.ada().figure(net_id).unwrap().look(), LOOK);
                *x += step;
            }
        }
        owners.dedup();
        assert_eq!(owners.len(), 3);
        scene.edit(horse, |world, horse| {
            assert!((world.pose(horse)?.position[0] - xs[0]).abs() < 0.25);
            world.set_look(horse, world.look(horse)? + 1)
        });
        scene.run(1.0);
        assert_eq!(scene.ada().figure(horse).unwrap().look(), LOOK + 1);
    }
}

#[test]
fn a_marker_becomes_a_figure_and_a_replica_and_goes_back_with_no_gap_or_jump() {
    const STRIDE: f64 = 0.5;
    let mut scene = Scene::with(with_crowd(150.0));
    let titan = scene.spawn(scene.east, Spawn::at([750.0, 0.0, 64.0]).look(LOOK));
    scene.edit(titan, |world, titan| world.set_far_radius(titan, Some(2000.0)));
    scene.run(2.0);
    let (mut x, mut passage) = (750.0, Vec::new());
    for tick in 0..2600 {
        scene.nudge(titan, if tick < 1300 { -STRIDE } else { STRIDE });
        let step = drawn_x(scene.ada(), titan) - x;
        x += step;
        passage.push(tiers(scene.ada(), titan).iter().position(|&is_drawn| is_drawn).unwrap());
        assert!(step.abs() < 4.0 * STRIDE, "a step of {step} at {x}, in tier {:?}", passage.last());
        assert!(scene.ada().figure(titan).is_none_or(|figure| figure.look() == LOOK));
    }
    passage.dedup();
    assert_eq!(passage, [2, 1, 0, 1, 2]);
}

#[test]
fn a_figure_is_shown_to_the_cleared_alone_and_goes_when_it_hides_as_it_is_handed_over() {
    let mut scene = Scene::with(with_crowd(700.0));
    let rogue = scene.spawn(scene.west, Spawn::at([120.0, 0.0, 600.0]).audience(Audience::Cleared(2)));
    scene.run(1.0);
    assert_eq!((scene.is_on_gateway(rogue), tiers(scene.ada(), rogue)), (true, [false; 3]));
    scene.viewer().set_clearance(2);
    scene.run(1.0);
    assert_eq!(tiers(scene.ada(), rogue), [false, true, false]);

    let owner = scene.owner(rogue);
    scene.edit(rogue, |world, rogue| world.set_audience(rogue, Audience::Cleared(4)));
    for _ in 0..60 {
        scene.nudge(rogue, 20.0 / 3.0);
        assert_eq!(tiers(scene.ada(), rogue), [false; 3]);
    }
    assert_ne!(scene.owner(rogue), owner);
}
