//! What the crowd costs, and what it does when room is short.

use sightline::sim::Conditions;
use sightline::{Channel, Entity, NetId, Spawn};

use crate::crowd::crowded;
use crate::scene::{Outcome, Scene};

/// Ranks of a hundred, a metre apart, from 130 m east on.
fn army(scene: &mut Scene, count: u32) -> Vec<Entity> {
    let place = |n: u32| [130.0 + f64::from(n % 100), 0.0, f64::from(n / 100)];
    (0..count).map(|n| scene.spawn(Spawn::at(place(n)))).collect()
}

/// Walks them north at 3 m/s, and returns the bytes of each tick.
fn march(scene: &mut Scene, army: &[Entity], ticks: u32) -> Vec<usize> {
    let step = |_| {
        for &soldier in army {
            let [x, y, z] = scene.world().pose(soldier).unwrap().position;
            scene.world_mut().set_pose(soldier, [x, y, z + 0.1]).unwrap();
        }
        scene.bytes_per_tick(1)[0]
    };
    (0..ticks).map(step).collect()
}

/// In ticks, of the figure that has gone longest without a refresh.
fn oldest_age(scene: &Scene) -> u64 {
    scene.client(scene.viewer).figures().map(|it| scene.world().tick() - it.latest_tick()).max().unwrap()
}

#[test]
fn ten_thousand_are_there_in_three_seconds_and_then_ride_in_one_packet() {
    let mut scene = crowded(|_| ());
    let army = army(&mut scene, 10_000);
    assert!(march(&mut scene, &army, 90).iter().all(|&bytes| bytes <= 2200));
    assert_eq!(scene.count_figures(), 10_000);
    for _ in 0..60 {
        let bytes = march(&mut scene, &army, 1)[0];
        assert!((1000..=1100).contains(&bytes), "{bytes} bytes");
        assert_eq!(scene.just_sent().filter(|sent| sent.channel == Channel::Unreliable).count(), 1);
    }
    assert!(oldest_age(&scene) < 30, "{}", oldest_age(&scene));
}

#[test]
fn a_join_takes_little_longer_on_a_lossy_link() {
    let mut scene = crowded(|_| ()).over(Conditions::default().loss(0.1).latency_ms(50));
    let army = army(&mut scene, 10_000);
    march(&mut scene, &army, 90);
    assert_eq!(scene.count_figures(), 10_000);
}

#[test]
fn a_crowd_at_rest_costs_nothing() {
    let mut scene = crowded(|_| ());
    let army = army(&mut scene, 3000);
    march(&mut scene, &army, 30);
    scene.seconds(3);
    assert!(scene.bytes_per_tick(90).iter().sum::<usize>() < 20);
}

#[test]
fn a_short_budget_is_kept_and_slows_every_figure_alike() {
    let mut scene = crowded(|config| config.streaming.bytes_per_second = 3000);
    let army = army(&mut scene, 2000);
    let bytes = march(&mut scene, &army, 600);
    assert!(bytes.windows(30).all(|second| second.iter().sum::<usize>() <= 3000));
    assert!(bytes[300..].iter().sum::<usize>() > 27_000);
    assert_eq!(scene.count_figures(), 2000);
    let round = scene.view().crowd_period().unwrap().as_secs_f64() * 30.0;
    assert!(round < 60.0 && oldest_age(&scene) as f64 <= round + 2.0);
}

#[test]
fn the_crowd_takes_nothing_from_replicas_that_the_budget_could_afford() {
    let poses = |soldiers| {
        let mut scene = crowded(|config| config.streaming.bytes_per_second = 9000);
        let movers = [scene.row(100, 1.0, 1.0), army(&mut scene, soldiers)].concat();
        march(&mut scene, &movers, 60);
        let before = scene.client(scene.viewer).poses_received();
        march(&mut scene, &movers, 90);
        scene.client(scene.viewer).poses_received() - before
    };
    assert!(poses(4000) * 200 >= poses(0) * 199);
}

#[test]
fn a_massacre_is_told_within_a_second_and_within_the_budget() -> Outcome {
    for dead in [100, 1900] {
        let mut scene = crowded(|config| config.streaming.bytes_per_second = 3000);
        let army = army(&mut scene, 2000);
        let mut bytes = march(&mut scene, &army, 300);
        army[..dead].iter().try_for_each(|&soldier| scene.world_mut().despawn(soldier))?;
        bytes.extend(march(&mut scene, &army[dead..], 30));
        assert!(army[..dead].iter().all(|&soldier| scene.figure(soldier).is_none()));
        bytes.extend(march(&mut scene, &army[dead..], 60));
        assert_eq!(scene.count_figures(), 2000 - dead);
        assert!(bytes.windows(30).all(|second| second.iter().sum::<usize>() <= 3000));
    }
    Ok(())
}

#[test]
fn the_largest_page_fits_the_smallest_datagram() -> Outcome {
    for walkers in [0, 1, 2, 8] {
        let mut scene = crowded(|config| {
            (config.streaming.max_datagram_size, config.interest.radius) = (512, 1.0);
            (config.crowd.radius, config.crowd.precision) = (20_000.0, 0.0625);
            crate::scene::class(config, "horse");
        });
        let (mut dice, hero, corner) = (fastrand::Rng::with_seed(1), scene.hero, -610.0 * 16_384.0);
        scene.world_mut().teleport(hero, [corner; 3])?;
        let mut wild = |centre: f64, spread: f64| {
            let pose = sightline::Pose::at([(); 3].map(|()| centre + (dice.f64() - 0.5) * spread));
            Spawn::at(pose).net_id(NetId::new(dice.u64(1..)).unwrap()).look(dice.u16(..))
        };
        for n in 0..16 {
            let horse = scene.spawn(wild(corner, 10_000.0).class(scene.class("horse")));
            let rider = scene.spawn(if n < walkers {
                wild(corner, 10_000.0)
            } else {
                wild(0.0, 3900.0).aboard(horse)
            });
            scene.spin(&[rider]);
        }
        scene.seconds(2);
        assert_eq!(scene.count_figures(), 32);
        assert!(scene.sent().iter().all(|it| it.channel == Channel::Reliable || it.bytes.len() <= 512));
        assert_eq!(
            scene.server().explain(scene.viewer, scene.view().figures().last().unwrap())?.figure,
            sightline::FigureStatus::Shown { radius: 20_000.0, rate: 5.0 }
        );
    }
    Ok(())
}

#[test]
fn replicas_that_fill_the_packet_do_not_freeze_the_crowd() {
    for replicas in (248..264).step_by(2) {
        let mut scene = crowded(|config| {
            (config.interest.budget, config.streaming.full_rate_cap) = (0, 0);
            config.streaming.engaged_full_rate_cap = 0;
        });
        let movers = [scene.row(replicas, 1.0, 0.1), army(&mut scene, 100)].concat();
        march(&mut scene, &movers, 60);
        assert_eq!(scene.count_figures(), 100);
        assert!(
            oldest_age(&scene) <= 15,
            "{} ticks beside {replicas}: {:?}",
            oldest_age(&scene),
            march(&mut scene, &movers, 12)
        );
    }
}
