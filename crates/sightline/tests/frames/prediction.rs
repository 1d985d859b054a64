//! What a player sees of its own pawn and vehicle, frame by frame.

use std::collections::BTreeMap;

use sightline::sim::{Conditions, Turn};
use sightline::{Change, ComponentSpec, Entity, Error, Pose, Spawn};

use crate::runner::{Key, PLAYER, Runner, STRIDE, Speed, Stamina, distance, step};
use crate::scene::{clock, clocks};

/// A walker's step at 60 frames a second.
const STEP: f64 = STRIDE / 2.0;

/// 100 ms of round trip, and 10% loss.
fn lossy() -> Conditions {
    Conditions::default().latency_ms(50).loss(0.1)
}

fn mashing(input: usize) -> Key {
    [Key::Walk, Key::Dash, Key::Dash, Key::Rest, Key::Dash][input / 7 % 5]
}

/// The longest step of the entity at `index`.
fn longest<const N: usize>(drawn: &[[[f64; 3]; N]], index: usize) -> f64 {
    drawn.windows(2).map(|pair| distance(pair[0][index], pair[1][index])).fold(0.0, f64::max)
}

fn shove(runner: &mut Runner, by: [f64; 3]) {
    let pose = runner.rig.world().pose(runner.pawn).unwrap().then(&Pose::at(by));
    runner.rig.world_mut().set_pose(runner.pawn, pose).unwrap();
}

/// Beside the runner, and owned by its player.
fn cart(runner: &mut Runner) -> Entity {
    let (world, pawn) = (runner.rig.world_mut(), runner.pawn);
    let cart = world
        .spawn(Spawn::at(world.pose(pawn).unwrap().then(&Pose::at([0.0, 0.0, 1.0]))).owner(PLAYER))
        .unwrap();
    world.set_component(cart, &Speed(0.0)).unwrap();
    runner.rig.run_for(1.0).unwrap();
    cart
}

#[test]
fn predicted_state_is_never_wrong_over_a_lossy_link() {
    for (seed, clock) in (1..).zip(clocks()) {
        let mut runner = Runner::new(lossy().jitter_ms(seed * 5 - 5), clock, seed);
        let (viewer, mut shown) = (runner.viewer, Vec::new());
        runner.play(40.0, mashing, |rig, turn| {
            let client = rig.client(viewer);
            let newest = client.applied_input() as usize + client.unapplied_inputs().count();
            let stamina = client.pawn().unwrap().component::<Stamina>().unwrap();
            shown.extend((turn != Turn::Tick && newest > 0).then(|| (newest - 1, stamina)));
        });
        assert!(runner.simulated.len() > 1150);
        assert_eq!(runner.mispredicted(), [], "{clock:?}");
        for (input, stamina) in shown.into_iter().filter(|&(input, _)| input < runner.simulated.len()) {
            assert_eq!(stamina, runner.simulated[input].pawn.get().ok(), "{clock:?}, input {input}");
        }
    }
}

#[test]
fn it_is_wrong_only_for_a_round_trip_after_the_server_interferes() {
    let mut runner = Runner::new(lossy(), clock(), 1);
    runner.play(3.0, mashing, |_, _| ());
    let first = runner.simulated.len();
    runner.rig.world_mut().set_component(runner.pawn, &Stamina(150)).unwrap();
    runner.play(3.0, mashing, |_, _| ());
    let wrong = runner.mispredicted();
    assert!(!wrong.is_empty() && wrong.iter().all(|input| (first..first + 10).contains(input)), "{wrong:?}");
}

#[test]
fn a_walker_is_drawn_evenly_between_ticks() {
    for (clock, rate) in
        [(clock(), 60.0), (clock().frame_rate(144.0), 144.0), (clock().frame_rate(25.0), 25.0)]
    {
        let mut runner = Runner::new(lossy(), clock, 1);
        runner.watch(2.0, Key::Walk, []);
        for pair in runner.watch(10.0, Key::Walk, [runner.pawn]).windows(2) {
            let share = (pair[1][0][0] - pair[0][0][0]) * rate / 5.0;
            assert!((share - 1.0).abs() < 0.1, "{clock:?}: {share} of its speed");
        }
    }
}

#[test]
fn a_knock_back_is_eased_with_no_frame_over_three_times_the_usual_step() {
    let mut worst = 0.0_f64;
    for seed in 0..8 {
        for by in [[-1.5, 0.0, 0.0], [1.5, 0.0, 0.0], [0.0, 0.0, 1.5], [4.0, 0.0, 0.0]] {
            let mut runner = Runner::new(lossy(), clock(), seed);
            let mut drawn = runner.watch(1.0, Key::Walk, [runner.pawn]);
            shove(&mut runner, by);
            drawn.extend(runner.watch(1.5, Key::Walk, [runner.pawn]));
            worst = worst.max(longest(&drawn, 0) / STEP);
            let behind =
                distance(drawn.last().unwrap()[0], runner.predicted.last().unwrap().pawn.pose.position);
            assert!(behind < STRIDE + 0.01, "it is still {behind} m off");
        }
    }
    println!("the longest step is {worst:.2} times the usual");
    assert!(worst <= 3.0, "a step of {worst} times the usual");
}

#[test]
fn a_turn_by_the_server_is_eased_too() {
    let mut runner = Runner::new(lossy(), clock(), 1);
    runner.watch(1.0, Key::Rest, []);
    runner.rig.world_mut().set_pose(runner.pawn, Pose::default().with_yaw(1.0)).unwrap();
    let (viewer, mut yaws) = (runner.viewer, Vec::new());
    runner.play(
        2.0,
        |_| Key::Rest,
        |rig, _| yaws.push(rig.client(viewer).pawn().unwrap().pose().rotation.yaw()),
    );
    assert!(yaws.windows(2).all(|pair| (-1e-6..0.2).contains(&(pair[1] - pair[0]))), "{yaws:?}");
    assert_eq!(yaws.last(), Some(&1.0));
}

#[test]
fn a_teleport_is_a_snap_however_short_and_whatever_is_lost() {
    for seed in 0..8 {
        let mut runner = Runner::new(lossy().loss(0.3), clock(), seed);
        runner.watch(1.0, Key::Rest, []);
        runner.rig.world_mut().teleport(runner.pawn, [0.0, 0.0, 1.0]).unwrap();
        let drawn = runner.watch(1.5, Key::Rest, [runner.pawn]);
        assert!(drawn.iter().all(|[at]| at[2].abs() < 1e-6 || (at[2] - 1.0).abs() < 1e-6), "{drawn:?}");
        assert!(drawn.last().unwrap()[0][2] > 0.99);
    }
}

#[test]
fn boarding_and_leaving_a_ship_far_from_its_pivot_make_no_jump() {
    for seed in 0..8 {
        let mut runner = Runner::new(lossy(), clock(), seed);
        let ship =
            runner.rig.world_mut().spawn(Spawn::at(Pose::at([40.0, 0.0, 40.0]).with_yaw(2.0))).unwrap();
        let (viewer, pawn, mut drawn) = (runner.viewer, runner.pawn, Vec::new());
        let mut ticks = 0;
        runner.play(
            7.0,
            |_| Key::Walk,
            |rig, turn| {
                if turn != Turn::Tick {
                    return drawn.push([rig.replica(viewer, pawn).unwrap().pose().position]);
                }
                let world = rig.world_mut();
                ticks += 1;
                if let Ok(pose) = world.pose(ship) {
                    world.set_pose(ship, pose.then(&Pose::at([0.0, 0.0, 0.05]))).unwrap();
                }
                match ticks {
                    40 | 120 => world.board(pawn, ship).unwrap(),
                    80 => world.alight(pawn).unwrap(),
                    160 => world.despawn(ship).unwrap(),
                    _ => {}
                }
            },
        );
        assert!(longest(&drawn, 0) < 3.0 * STEP, "seed {seed}: a step of {} m", longest(&drawn, 0));
    }
}

#[test]
fn a_vehicle_answers_at_once_and_is_never_mispredicted() {
    for seed in 0..4 {
        let mut runner = Runner::new(lossy(), clock(), seed);
        let cart = cart(&mut runner);
        runner.rig.world_mut().board(runner.pawn, cart).unwrap();
        runner.watch(1.5, Key::Rest, []);
        let start = runner.simulated.len();
        let drawn = runner.watch(0.1, Key::Walk, [cart, runner.pawn]);
        assert!(drawn[5][0][0] > 0.02 && runner.rig.world().pose(cart).unwrap().position[0] < 0.03);
        assert!(drawn.iter().all(|[cart, pawn]| (distance(*cart, *pawn) - 1.0).abs() < 1e-3));
        runner.play(15.0, mashing, |_, _| ());
        assert!(runner.mispredicted().iter().all(|&input| input < start));
        assert!(runner.rig.world().pose(cart).unwrap().position[0] > 100.0);
    }
}

#[test]
fn taking_and_leaving_a_vehicle_at_speed_makes_nothing_aboard_jump() {
    for seed in 0..8 {
        let mut runner = Runner::new(lossy(), clock(), seed);
        let (cart, pawn) = (cart(&mut runner), runner.pawn);
        let friend = runner.rig.world_mut().spawn(Spawn::at([0.0, 0.0, 2.0]).aboard(cart)).unwrap();
        runner.rig.run_for(1.0).unwrap();
        let all = [cart, pawn, friend];
        let mut drawn = runner.watch(0.5, Key::Rest, all);
        runner.rig.world_mut().board(pawn, cart).unwrap();
        drawn.extend(runner.watch(3.0, Key::Walk, all));
        let [ahead, _, beside] = *drawn.last().unwrap();
        assert!((distance(ahead, beside) - 2.0).abs() < 0.01, "the friend is left behind");
        runner.rig.world_mut().alight(friend).unwrap();
        drawn.extend(runner.watch(1.0, Key::Walk, all));
        runner.rig.world_mut().alight(pawn).unwrap();
        drawn.extend(runner.watch(4.0, Key::Rest, all));
        for (index, entity) in all.into_iter().enumerate() {
            // The cart's own step is 0.25 m.
            assert!(longest(&drawn, index) < 0.6, "seed {seed}: {index} steps {} m", longest(&drawn, index));
            let truth = runner.rig.world().world_pose(entity).unwrap().position;
            assert!(distance(drawn.last().unwrap()[index], truth) < 0.02);
        }
    }
}

#[test]
fn a_driver_hits_a_passenger_where_it_drew_him() {
    let mut runner = Runner::new(Conditions::default().latency_ms(50), clock(), 1);
    let (cart, viewer) = (cart(&mut runner), runner.viewer);
    let foe = runner.rig.world_mut().spawn(Spawn::at([0.0, 0.0, 2.0]).aboard(cart)).unwrap();
    runner.rig.world_mut().board(runner.pawn, cart).unwrap();
    runner.watch(3.0, Key::Walk, []);
    // By how many inputs had been sent: the last frame's aim, and its render time.
    let (mut aims, mut applied, mut hits) = (BTreeMap::new(), runner.simulated.len() as u64, 0);
    runner.play(
        2.0,
        |_| Key::Walk,
        |rig, turn| {
            let client = rig.client(viewer);
            if turn != Turn::Tick {
                let (sent, aim) = (
                    client.applied_input() + client.unapplied_inputs().count() as u64,
                    rig.replica(viewer, foe).unwrap(),
                );
                aims.insert(sent, (aim.pose().position, aim.render_time()));
                return;
            }
            applied += 1;
            if let Some(&(aim, time)) = aims.get(&applied) {
                let seen = rig.server().rewind(viewer, foe, time).unwrap().position;
                // It covers 0.25 m in a frame, and an onlooker draws it 3 m behind.
                assert!(distance(seen, aim) <= 0.26, "{seen:?} {aim:?}");
                hits += 1;
            }
        },
    );
    assert!(hits > 50);
}

#[test]
fn a_carrier_that_is_another_players_is_not_driven() {
    let mut runner = Runner::new(lossy(), clock(), 1);
    let cart = cart(&mut runner);
    runner.rig.world_mut().board(runner.pawn, cart).unwrap();
    runner.watch(1.0, Key::Rest, []);
    runner.rig.world_mut().set_owner(cart, None).unwrap();
    runner.watch(1.0, Key::Walk, []);
    assert!(runner.predicted.last().unwrap().vehicle.is_none());
    assert_eq!(runner.rig.world().pose(cart).unwrap().position[0], 0.0);
}

#[test]
fn a_budget_too_short_for_the_state_on_every_tick_is_kept_and_prediction_stays_right() {
    for budget in [400, 1200, 3000, 8000] {
        let mut runner = Runner::new(lossy(), clock(), 1);
        let luggage = ComponentSpec::new(9).predicted();
        runner.rig.world_mut().set_component_bytes(runner.pawn, luggage, &[7; 100]).unwrap();
        runner.rig.run_for(1.0).unwrap();
        runner.rig.server_mut().viewer_mut(runner.viewer).unwrap().set_byte_budget(budget).unwrap();
        let mut bytes = Vec::new();
        runner.play(15.0, mashing, |rig, turn| {
            bytes.extend(
                (turn == Turn::Tick).then(|| rig.server().payloads().map(|it| it.bytes.len()).sum::<usize>()),
            );
        });
        assert_eq!(runner.mispredicted(), [], "{budget}");
        assert!(runner.rig.client(runner.viewer).unapplied_inputs().count() < 100, "{budget}");
        assert!(
            bytes[1..].windows(30).all(|second| second.iter().sum::<usize>() <= budget as usize),
            "{budget}"
        );
    }
}

#[test]
fn a_game_that_stops_simulating_sees_the_servers_state_again_and_is_told_of_each_change() {
    let mut runner = Runner::new(lossy(), clock(), 1);
    let (viewer, mut told) = (runner.viewer, None);
    let mut listen = |rig: &mut sightline::sim::Rig, _| {
        let client = rig.client_mut(viewer);
        let has_news =
            client.drain_changes().any(|it| matches!(it, Change::Component { .. } | Change::Entered { .. }));
        let stamina = client.pawn().unwrap().component::<Stamina>().unwrap();
        told = if has_news { stamina } else { told };
        assert_eq!(told, stamina);
    };
    runner.play(2.0, mashing, &mut listen);
    runner.rig.world_mut().set_pose(runner.pawn, [3.0, 0.0, 0.0]).unwrap();
    runner.rig.world_mut().set_component(runner.pawn, &Stamina(77)).unwrap();
    runner
        .rig
        .play(5.0, |rig, turn| {
            listen(rig, turn);
            Ok(())
        })
        .unwrap();
    assert_eq!(
        (told, runner.rig.client(viewer).pawn().unwrap().pose().position),
        (Some(Stamina(77)), [3.0, 0.0, 0.0])
    );
}

#[test]
fn a_bad_step_is_an_error_that_names_the_cause_and_changes_nothing() {
    let mut runner = Runner::new(lossy(), clock(), 1);
    let mut viewer = runner.rig.server_mut().viewer_mut(runner.viewer).unwrap();
    let missing = viewer.simulate(|state| step(state, Key::Dash).and(state.pawn.set(&Speed(1.0))));
    assert_eq!(missing, Err(Error::NotPredicted(2)));
    let oversized = viewer.simulate(|state| state.pawn.set_bytes(1, &[0; 159])).unwrap_err();
    assert!(oversized.to_string().contains("predicted components"), "{oversized}");
    let lost = |state: &mut sightline::Prediction| {
        state.pawn.pose.position[1] = f64::NAN;
        step(state, Key::Dash)
    };
    assert!(matches!(viewer.simulate(lost), Err(Error::BadPosition(_))));
    assert_eq!(runner.rig.world().component(runner.pawn), Ok(Some(Stamina(200))));
    let spec = ComponentSpec::new(3).predicted();
    assert!(runner.rig.world_mut().set_component_bytes(runner.pawn, spec, &[0; 155]).is_err());

    let client = runner.rig.client_mut(runner.viewer);
    client.send_input(&()).unwrap();
    assert!(matches!(client.simulate(|state, ()| lost(state)), Err(Error::BadPosition(_))));
    assert_eq!(client.pawn().unwrap().pose(), Pose::default());
}
