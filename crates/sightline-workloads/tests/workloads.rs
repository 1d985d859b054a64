//! The workloads are what their descriptions say.

use std::collections::BTreeSet;

use sightline_workloads::war::{HEALTH, Role, War, sheet};
use sightline_workloads::{Crowd, Pose, TICK_RATE, Workload};

fn ground_distance(from: &Pose, to: &Pose) -> f64 {
    (to.position[0] - from.position[0]).hypot(to.position[2] - from.position[2])
}

#[test]
fn each_workload_has_its_population_and_area() {
    let extent = |workload, scale| {
        let crowd = Crowd::new(workload, scale, TICK_RATE);
        (crowd.players(), crowd.movers().len(), crowd.poses().len(), crowd.half_width() * 2.0)
    };
    assert_eq!(extent(Workload::Field, 1.0), (2_000, 6_500, 20_000, 2_048.0));
    assert_eq!(extent(Workload::Town, 1.0), (500, 500, 600, 120.0));
    assert_eq!(extent(Workload::Siege, 1.0), (10_000, 10_000, 10_000, 400.0));
    assert_eq!(extent(Workload::Ball, 1.0), (10_000, 10_000, 10_000, 120.0));
    assert_eq!(extent(Workload::War, 1.0), (10_000, 12_020, 12_020, 400.0));
    assert_eq!(extent(Workload::Siege, 0.25), (2_500, 2_500, 2_500, 200.0));
    assert_eq!(extent(Workload::Ball, 0.25), (2_500, 2_500, 2_500, 120.0));
}

#[test]
fn players_walk_at_five_metres_a_second_and_other_movers_at_two() {
    let mut crowd = Crowd::new(Workload::Field, 0.01, TICK_RATE);
    let mut walked = vec![0.0; crowd.poses().len()];
    for _ in 0..60 * TICK_RATE {
        let before = crowd.poses().to_vec();
        crowd.step();
        for (index, metres) in walked.iter_mut().enumerate() {
            *metres += ground_distance(&before[index], &crowd.poses()[index]);
        }
    }
    let speeds: Vec<_> = walked.iter().map(|metres| (metres / 6.0).round() / 10.0).collect();
    assert_eq!(speeds, [vec![5.0; 20], vec![2.0; 45], vec![0.0; 135]].concat());
}

#[test]
fn nobody_leaves_the_disc() {
    let mut crowd = Crowd::new(Workload::Town, 0.2, TICK_RATE);
    for _ in 0..60 * TICK_RATE {
        crowd.step();
        assert!(crowd.poses().iter().all(|pose| pose.position[0].hypot(pose.position[2]) <= 60.0));
    }
}

#[test]
fn the_hills_of_war_slope_by_up_to_twenty_degrees() {
    let mut crowd = Crowd::new(Workload::War, 0.1, TICK_RATE);
    let mut steepest = 0.0_f64;
    for _ in 0..10 * TICK_RATE {
        let before = crowd.poses().to_vec();
        crowd.step();
        for (from, to) in before.iter().zip(crowd.poses()).skip(crowd.players()) {
            let slope = (to.position[1] - from.position[1]).atan2(ground_distance(from, to));
            steepest = steepest.max(slope.abs().to_degrees());
        }
    }
    assert!((19.0..=20.0).contains(&steepest), "{steepest}");
}

#[test]
fn each_player_at_war_jumps_once_in_ten_seconds() {
    let mut crowd = Crowd::new(Workload::War, 0.01, TICK_RATE);
    let mut heights = vec![Vec::new(); crowd.players()];
    for _ in 0..10 * TICK_RATE + 2 {
        crowd.step();
        heights.iter_mut().zip(crowd.poses()).for_each(|(heights, pose)| heights.push(pose.position[1]));
    }
    // A jump of a metre is 0.9 s of free fall, which a walk over the hills is nothing like.
    let acceleration = |y: &[f64]| (y[0] - 2.0 * y[1] + y[2]) * f64::from(TICK_RATE).powi(2);
    let is_falling = |y: &&[f64]| (acceleration(y) + 9.81).abs() < 1.0;
    for heights in heights {
        // Of its 27 ticks, the take-off and the landing blur one each, and a turn in the air up to three.
        let falling = heights.windows(3).filter(is_falling).count();
        assert!((22..=27).contains(&falling), "{falling}");
    }
}

#[test]
fn the_war_has_parties_guilds_stealth_monsters_and_far_entities() {
    let war = War::new(1.0);
    let count = |wanted: fn(&Role) -> bool| (0..12_020).map(|entity| war.role(entity)).filter(wanted).count();
    assert_eq!(count(|role| matches!(role, Role::Player { party: 7, .. })), 5);
    assert_eq!(count(|role| matches!(role, Role::Player { guild: 7, .. })), 100);
    assert_eq!(count(|role| matches!(role, Role::Player { stealthed: true, .. })), 500);
    assert_eq!(count(|role| *role == Role::Monster), 2_000);
    assert_eq!(count(|role| *role == Role::Far), 20);
}

#[test]
fn a_tenth_of_the_players_fight_neighbours_and_each_hit_changes_an_attribute() {
    let (mut crowd, mut war) = (Crowd::new(Workload::War, 0.2, TICK_RATE), War::new(0.2));
    let mut health: Vec<_> = (0..crowd.players()).map(|player| sheet(player)[HEALTH].value).collect();
    let mut fights = BTreeSet::new();
    for _ in 0..10 * TICK_RATE {
        crowd.step();
        let turn = war.step(&crowd);
        assert!(turn.ended.iter().all(|pair| fights.remove(pair)));
        fights.extend(turn.begun);
        assert_eq!(fights.iter().flatten().collect::<BTreeSet<_>>().len(), 200);
        assert_eq!(turn.hits.iter().map(|hit| hit.victim).collect::<BTreeSet<_>>().len(), 20);
        for hit in turn.hits {
            assert!(fights.contains(&[hit.caster, hit.victim]) || fights.contains(&[hit.victim, hit.caster]));
            assert!(ground_distance(&crowd.poses()[hit.caster], &crowd.poses()[hit.victim]) < 40.0);
            assert_ne!(std::mem::replace(&mut health[hit.victim], hit.health), hit.health);
        }
    }
}
