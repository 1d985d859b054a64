//! Keeping to a client's bandwidth: the byte budget, paced enters and the size of datagrams.

use sightline::{Change, Channel, Entity, RotationForm, Spawn};

use crate::scene::{ANIMATION, HEALTH, NAME, Outcome, Scene, bad_link, east};

/// Up to 5,000 entities in range, nearest first, with no visibility budget and no thinning.
fn crowded(count: u32, bytes_per_second: u32) -> (Scene, Vec<Entity>) {
    let mut scene = Scene::with(|config| {
        config.interest.budget = 0;
        config.streaming.bytes_per_second = bytes_per_second;
        (config.streaming.full_rate_cap, config.streaming.engaged_full_rate_cap) = (0, 0);
    });
    let crowd = scene.row(count, 1.0, 115.0 / f64::from(count));
    (scene, crowd)
}

fn busiest_second(bytes_per_tick: &[usize]) -> usize {
    bytes_per_tick.windows(30).map(|second| second.iter().sum()).max().unwrap()
}

fn stalest(scene: &Scene, entities: &[Entity]) -> u64 {
    entities.iter().map(|&entity| scene.world().tick() - scene.seen(entity).latest_tick()).max().unwrap()
}

#[test]
fn the_budget_is_kept_over_any_one_second_and_mostly_used() {
    for budget in [100, 300, 800, 2000, 20_000] {
        let (scene, crowd) = crowded(300, budget);
        let mut scene = scene.over(bad_link());
        scene.spin(&[scene.hero]);
        scene.spin(&crowd);
        let bytes = scene.bytes_per_tick(300);
        assert!(busiest_second(&bytes) <= budget as usize, "{} of {budget}", busiest_second(&bytes));
        assert!(bytes.iter().sum::<usize>() >= 7 * budget as usize, "{bytes:?} of {budget}");
    }
}

#[test]
fn the_budget_can_be_set_lowered_and_lifted_at_run_time() -> Outcome {
    let (mut scene, crowd) = crowded(200, 0);
    scene.spin(&crowd);
    scene.seconds(1);
    for budget in [9000, 1000] {
        scene.settings().set_byte_budget(budget)?;
        assert!(busiest_second(&scene.bytes_per_tick(90)) <= budget as usize);
    }
    scene.settings().set_byte_budget(0)?;
    assert_eq!(scene.count_poses(&crowd, 10), [10; 200]);
    Ok(())
}

#[test]
fn only_the_last_budget_set_in_a_tick_counts() -> Outcome {
    let bytes_with = |detours: &[u32]| -> sightline::Result<Vec<usize>> {
        let (mut scene, crowd) = crowded(200, 2000);
        scene.spin(&crowd);
        let mut bytes = Vec::new();
        for _ in 0..150 {
            detours.iter().try_for_each(|&budget| scene.settings().set_byte_budget(budget))?;
            bytes.extend(scene.bytes_per_tick(1));
        }
        Ok(bytes)
    };
    for detours in [[0, 2000], [100, 2000], [90_000, 2000]] {
        assert_eq!(bytes_with(&detours)?, bytes_with(&[])?, "{detours:?}");
    }
    Ok(())
}

#[test]
fn with_room_for_a_tenth_of_the_poses_none_waits_a_second_and_the_near_come_oftener() {
    let (mut scene, crowd) = crowded(500, 9000);
    scene.spin(&crowd);
    scene.seconds(5);
    for _ in 0..150 {
        scene.tick();
        assert!(stalest(&scene, &crowd) <= 30);
    }
    let counts = scene.count_poses(&crowd, 150);
    assert!(counts[0] > counts[499] * 3 / 2, "{} and {}", counts[0], counts[499]);
}

#[test]
fn even_the_least_budget_brings_every_last_pose_in_the_end() {
    let (mut scene, crowd) = crowded(20, 100);
    scene.spin(&[scene.hero]);
    scene.seconds(10);
    crowd.iter().for_each(|&orc| scene.put(orc, -77.0));
    scene.seconds(20);
    assert!(crowd.iter().all(|&orc| scene.latest(orc) == east(-77.0)));
}

#[test]
fn enters_come_fifty_a_tick_most_relevant_first() -> Outcome {
    let (mut scene, crowd) = crowded(180, 0);
    let (hero, sniper) = (scene.hero, scene.at(119.0));
    scene.world_mut().set_fighting(hero, sniper, true)?;
    let order = [&[hero, sniper], crowd.as_slice()].concat();
    for batch in order.chunks(50) {
        scene.tick();
        assert_eq!(scene.view().entered(), batch);
    }
    Ok(())
}

#[test]
fn leaves_never_wait_behind_enters() -> Outcome {
    let (mut scene, crowd) = crowded(2000, 2000);
    scene.seconds(1);
    crowd[..40].iter().try_for_each(|&orc| scene.world_mut().despawn(orc))?;
    scene.tick();
    assert!(crowd[..40].iter().all(|&orc| scene.story(orc) == ["entered", "despawned"]));
    assert!(!scene.sees(crowd[1000]));
    Ok(())
}

#[test]
fn an_entity_that_despawns_while_it_waits_to_enter_is_never_heard_of() -> Outcome {
    let (mut scene, crowd) = crowded(200, 0);
    scene.tick();
    scene.world_mut().despawn(crowd[60])?;
    scene.seconds(1);
    assert_eq!((scene.story(crowd[60]).len(), scene.count_seen(&crowd)), (0, 199));
    Ok(())
}

#[test]
fn a_slow_client_among_five_thousand_gets_them_all_nearest_first() {
    let (mut scene, crowd) = crowded(5000, 256_000 / 8);
    scene.spin(&crowd);
    assert!(busiest_second(&scene.bytes_per_tick(180)) <= 256_000 / 8);
    let entered = scene.changes().iter().filter_map(|change| match change {
        Change::Entered { net_id, .. } => Some(*net_id),
        _ => None,
    });
    assert!(entered.skip(1).eq(crowd.iter().map(|&orc| scene.id(orc))));
}

#[test]
fn after_a_squeeze_a_client_is_current_at_once_and_others_never_noticed() -> Outcome {
    let (mut scene, crowd) = crowded(200, 30_000);
    let other = scene.player(Spawn::at(east(0.0))).1;
    scene.spin(&crowd);
    scene.seconds(2);
    let (usual, before) = (busiest_second(&scene.bytes_per_tick(30)), scene.client(other).poses_received());
    scene.settings().set_byte_budget(3000)?;
    scene.seconds(10);
    assert_eq!(scene.client(other).poses_received() - before, 200 * 300);
    scene.settings().set_byte_budget(30_000)?;
    assert!(busiest_second(&scene.bytes_per_tick(30)) <= usual * 11 / 10);
    assert_eq!(stalest(&scene, &crowd), 0);
    Ok(())
}

#[test]
fn reliable_changes_that_overdrew_a_squeezed_budget_do_not_freeze_poses_after_it() -> Outcome {
    let (mut scene, crowd) = crowded(20, 1000);
    scene.spin(&crowd);
    for step in 0..300 {
        scene.write(crowd[0], NAME, &[step as u8; 200]);
        scene.tick();
    }
    scene.settings().set_byte_budget(10_000)?;
    scene.seconds(1);
    assert_eq!(stalest(&scene, &crowd), 0);
    Ok(())
}

#[test]
fn markers_and_a_restless_pawn_leave_other_poses_their_share() -> Outcome {
    let (mut scene, crowd) = crowded(100, 0);
    for far in scene.row(64, 300.0, 1.0) {
        scene.world_mut().set_far_radius(far, Some(1000.0))?;
        scene.world_mut().set_far_rate(far, Some(5.0))?;
    }
    scene.spin(&[scene.hero]);
    scene.spin(&crowd);
    scene.seconds(1);
    scene.settings().set_byte_budget(1000)?;
    for _ in 0..600 {
        scene.tick();
        assert!(stalest(&scene, &crowd) <= 8 * 30, "{}", stalest(&scene, &crowd));
    }
    Ok(())
}

#[test]
fn a_reliable_change_does_not_wait_for_poses_that_would_fill_the_link_twice() -> Outcome {
    let (mut scene, crowd) = crowded(200, 12_000);
    let boss = scene.spawn(Spawn::at(east(118.0)).attribute(HEALTH, 100));
    scene.spin(&crowd);
    scene.seconds(15);
    scene.world_mut().set_attribute(boss, HEALTH, 60)?;
    scene.tick();
    assert_eq!(scene.attribute(boss, HEALTH), Some(60));
    assert!(scene.count_poses(&crowd, 30).iter().all(|&poses| poses >= 5));
    Ok(())
}

#[test]
fn a_large_component_overdraws_the_budget_arrives_whole_and_is_repaid() {
    let (mut scene, crowd) = crowded(20, 2000);
    scene.spin(&crowd);
    scene.seconds(2);
    scene.write(crowd[0], NAME, &[7; 3000]);
    let overdraft = scene.bytes_per_tick(1)[0];
    assert_eq!(scene.component(crowd[0], NAME), Some(&[7; 3000][..]));
    assert!(overdraft + scene.bytes_per_tick(89).iter().sum::<usize>() <= 3 * 2000);
    assert!(stalest(&scene, &crowd) <= 5);
}

#[test]
fn an_enter_larger_than_a_whole_seconds_budget_still_comes() {
    let (mut scene, crowd) = crowded(20, 1000);
    scene.spin(&crowd);
    scene.seconds(2);
    let mural = scene.at(5.0);
    scene.write(mural, NAME, &[7; 3000]);
    scene.until(60, |scene| scene.sees(mural));
}

#[test]
fn no_datagram_exceeds_the_viewers_maximum_and_no_pose_is_left_out() -> Outcome {
    for form in [RotationForm::Yaw, RotationForm::YawPitch, RotationForm::Full] {
        let mut scene = Scene::with(|config| (config.interest.budget, config.streaming.rotation) = (0, form));
        let crowd = scene.row(2000, 1.0, 0.05);
        scene.spin(&crowd);
        scene.seconds(2);
        for limit in [1100, 512, 777, 1400] {
            if limit != 1100 {
                scene.settings().set_max_datagram_size(limit)?;
            }
            // Teleports put long poses among the short ones.
            crowd
                .iter()
                .step_by(7)
                .try_for_each(|&orc| scene.world_mut().teleport(orc, [9.0, 9.0, limit as f64 / 20.0]))?;
            for _ in 0..4 {
                scene.tick();
                let datagrams = scene.just_sent().filter(|sent| sent.channel == Channel::Unreliable);
                let largest = datagrams.map(|sent| sent.bytes.len() as u32).max().unwrap();
                assert!((limit - 50..=limit).contains(&largest), "{largest} of {limit}");
            }
            assert!(stalest(&scene, &crowd) <= 2);
        }
    }
    Ok(())
}

#[test]
fn entities_that_keep_teleporting_under_a_budget_are_never_drawn_between_their_ends() -> Outcome {
    let mut scene = Scene::with(|config| config.streaming.bytes_per_second = 1500).over(bad_link());
    let ship = scene.at(10.0);
    let (crew, crowd) = (scene.row_of(5, 0.0, 0.0, |it| it.aboard(ship)), scene.row(60, 10.0, 0.0));
    scene.settings().set_interval(ship, 5)?;
    scene.spin(&crew);
    scene.seconds(5);
    for tick in 0..900 {
        for (n, &mage) in crowd.iter().chain([&ship]).enumerate().filter(|(n, _)| tick % (7 + n) == 0) {
            scene.world_mut().teleport(mage, east([10.0, 100.0][tick / (7 + n) % 2]))?;
        }
        scene.tick();
        for &mage in crowd.iter().chain(&crew) {
            let drawn = scene.drawn(mage).position;
            assert!(drawn == east(10.0) || drawn == east(100.0), "it is drawn at {drawn:?}");
        }
    }
    Ok(())
}

#[test]
fn the_pawn_keeps_its_full_rate_under_a_tight_budget_and_the_rest_still_advance() {
    for budget in [1000, 1200, 2000, 3000] {
        let (mut scene, crowd) = crowded(1000, budget);
        scene.spin(&[scene.hero]);
        scene.spin(&crowd);
        scene.seconds(1);
        let held = scene.count_seen(&crowd);
        let poses = scene.count_poses(&[scene.hero, crowd[0]], 150);
        assert!(poses[0] == 150 && poses[1] > 0, "{poses:?} at {budget}");
        assert!(scene.count_seen(&crowd) > held, "enters starve at {budget}");
    }
}

#[test]
fn a_restless_pawn_does_not_starve_a_large_enter_or_a_large_update() {
    let (mut scene, crowd) = crowded(5, 1000);
    scene.write(crowd[0], ANIMATION, &[0; 390]);
    scene.spin(&[scene.hero]);
    scene.spin(&crowd);
    scene.seconds(3);
    scene.write(crowd[0], ANIMATION, &[1; 390]);
    scene.until(60, |scene| scene.component(crowd[0], ANIMATION) == Some(&[1; 390]));
    let mural = scene.at(5.0);
    scene.write(mural, NAME, &[7; 3000]);
    scene.until(90, |scene| scene.sees(mural));
}

#[test]
fn a_latest_only_value_larger_than_the_whole_budget_goes_alone_in_its_second() {
    let (mut scene, crowd) = crowded(1, 100);
    scene.write(crowd[0], ANIMATION, &[0; 120]);
    scene.seconds(6);
    scene.write(crowd[0], ANIMATION, &[1; 120]);
    let bytes = scene.bytes_per_tick(120);
    assert_eq!(scene.component(crowd[0], ANIMATION), Some(&[1; 120][..]));
    assert_eq!(busiest_second(&bytes), *bytes.iter().max().unwrap());
}

#[test]
fn on_the_tiniest_budgets_an_endless_queue_of_enters_and_the_poses_both_advance() {
    for budget in [100, 150, 220, 400] {
        let (mut scene, crowd) = crowded(2000, budget);
        scene.spin(&[scene.hero, crowd[0]]);
        scene.seconds(3);
        for _ in 0..5 {
            let held = scene.count_seen(&crowd);
            assert!(scene.count_poses(&crowd[..1], 90)[0] > 0, "poses starve at {budget}");
            assert!(scene.count_seen(&crowd) > held, "enters starve at {budget}");
        }
    }
}

#[test]
fn under_a_budget_a_lost_pose_does_not_wait_another_round() -> Outcome {
    let mut config = sightline::Config::default();
    config.streaming.bytes_per_second = 2000;
    let link = sightline::sim::Conditions::default().loss(0.2).latency_ms(100);
    let mut rig = sightline::sim::Rig::new(config, link, 1)?;
    let circle = |index: usize, tick: u32| {
        let (radius, angle) = (5.0 + index as f64 / 2.0, index as f64 * 2.4 + f64::from(tick) / 200.0);
        [radius * angle.cos(), 0.0, radius * angle.sin()]
    };
    let spawn = |index| rig.world_mut().spawn(sightline::Spawn::at(circle(index, 0)));
    let movers = (0..100).map(spawn).collect::<Result<Vec<_>, _>>()?;
    let viewer = rig.join(movers[0])?;

    let mut ages = Vec::new();
    for tick in 1..900 {
        for (index, &mover) in movers.iter().enumerate() {
            rig.world_mut().set_pose(mover, circle(index, tick))?;
        }
        rig.step()?;
        let replicas = rig.client(viewer).replicas().filter(|_| tick > 150);
        ages.extend(replicas.map(|replica| rig.world().tick() - replica.latest_tick()));
    }
    ages.sort_unstable();
    let (p99, oldest) = (ages[ages.len() * 99 / 100], ages[ages.len() - 1]);
    assert!(p99 <= 45 && oldest <= 70, "poses were {p99} ticks old, and at worst {oldest}");
    Ok(())
}

#[test]
fn the_links_datagram_size_and_the_games_never_change_each_other() -> Outcome {
    let mut scene = Scene::with(|_| {});
    scene.settings().set_link_datagram_size(700)?;
    assert_eq!(scene.view().max_datagram_size(), 700);
    scene.settings().set_max_datagram_size(700)?;
    scene.settings().set_link_datagram_size(1400)?;
    assert_eq!(scene.view().max_datagram_size(), 700);
    scene.settings().set_max_datagram_size(9000)?;
    assert_eq!(scene.view().max_datagram_size(), 1400);
    Ok(())
}
