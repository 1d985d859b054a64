//! One input a tick, and what others see of that.

use sightline::sim::{Conditions, MissedTicks, Turn};

use crate::runner::{Key, Runner};
use crate::scene::{clock, clocks};

fn jitter(milliseconds: u64) -> Conditions {
    Conditions::default().latency_ms(40).jitter_ms(milliseconds)
}

/// The mean number of inputs that are sent and not yet applied, over the next seconds.
fn mean_delay(runner: &mut Runner, seconds: u32) -> f64 {
    let waiting = (0..30 * seconds).map(|_| {
        runner.watch(1.0 / 30.0, Key::Walk, []);
        (runner.predicted.len() - runner.simulated.len()) as f64
    });
    waiting.sum::<f64>() / f64::from(30 * seconds)
}

#[test]
fn with_30_ms_of_jitter_another_player_walks_at_an_even_speed_on_99_percent_of_frames() {
    for (seed, walkers) in (1..).zip(clocks()) {
        let mut runner = Runner::new(jitter(30), walkers, seed);
        let (pawn, watcher, mut drawn) =
            (runner.pawn, runner.rig.join_with(None, clock()).unwrap(), Vec::new());
        runner.rig.server_mut().viewer_mut(watcher).unwrap().set_always(&[pawn]).unwrap();
        runner.watch(1.0, Key::Walk, []);
        runner.play(
            60.0,
            |_| Key::Walk,
            |rig, turn| {
                let x = || rig.replica(watcher, pawn).unwrap().pose().position[0];
                drawn.extend((turn == Turn::Frame(watcher)).then(x));
            },
        );
        // Rounding to 1/64 m alone is up to 6% of a stride.
        let uneven =
            drawn.windows(2).filter(|pair| ((pair[1] - pair[0]) * 60.0 / 5.0 - 1.0).abs() > 0.15).count();
        println!("{uneven} of {} frames are uneven", drawn.len());
        assert!(uneven * 100 <= drawn.len(), "{walkers:?}: {uneven} of {} frames", drawn.len());
    }
}

#[test]
fn the_buffer_grows_with_the_jitter_and_shrinks_when_that_has_gone() {
    let mut runner = Runner::new(jitter(0), clock(), 1);
    runner.watch(5.0, Key::Walk, []);
    let calm = mean_delay(&mut runner, 5);
    // The link itself takes 1.2 ticks.
    assert!(calm < 3.0, "{calm}");

    runner.rig.set_conditions(jitter(150)).unwrap();
    runner.watch(5.0, Key::Walk, []);
    runner.applied.clear();
    let rough = mean_delay(&mut runner, 20);
    assert!(runner.applied.iter().filter(|&&count| count != 1).count() <= 6, "{:?}", runner.applied);

    runner.rig.set_conditions(jitter(0)).unwrap();
    runner.watch(20.0, Key::Walk, []);
    let again = mean_delay(&mut runner, 5);
    println!("inputs wait {calm:.1} ticks, then {rough:.1}, then {again:.1}");
    assert!(rough > calm + 1.0 && again < calm + 0.5, "{calm}, {rough}, {again}");
}

#[test]
fn a_client_whose_clock_is_off_keeps_the_buffer_filled_and_small() {
    for drift in [-0.02, 0.02] {
        let mut runner = Runner::new(jitter(10), clock().drift(drift), 1);
        runner.watch(10.0, Key::Walk, []);
        runner.applied.clear();
        assert!(mean_delay(&mut runner, 30) < 4.0);
        assert!(runner.applied.iter().all(|&count| count == 1), "{drift}: {:?}", runner.applied);
    }
}

#[test]
fn the_delay_is_small_again_soon_after_an_outage_or_a_pause_and_no_input_is_lost() {
    for trouble in 0..4 {
        let mut runner = Runner::new(jitter(10), clock(), 1);
        runner.watch(3.0, Key::Walk, []);
        match trouble {
            0 => runner.rig.set_conditions(jitter(10).outage(true)),
            1 => runner.rig.pause_server(0.8, MissedTicks::Skip),
            2 => runner.rig.pause_server(0.8, MissedTicks::CatchUp),
            _ => runner.rig.freeze_client(runner.viewer, 0.8),
        }
        .unwrap();
        runner.watch(0.8, Key::Walk, []);
        runner.rig.set_conditions(jitter(10)).unwrap();
        runner.watch(5.0, Key::Walk, []);
        assert!(mean_delay(&mut runner, 2) < 4.0, "{trouble}");
        assert_eq!(runner.mispredicted(), [], "{trouble}");
    }
}

#[test]
fn a_backlog_of_seconds_is_dropped_and_does_not_leave_the_player_behind() {
    let mut runner = Runner::new(jitter(10), clock(), 1);
    runner.watch(3.0, Key::Walk, []);
    runner.rig.pause_server(1.8, MissedTicks::Skip).unwrap();
    runner.watch(2.5, Key::Walk, []);
    assert!(runner.rig.client(runner.viewer).unapplied_inputs().count() < 8);
    assert!(runner.applied.iter().all(|&count| count <= 1));
}

#[test]
fn a_client_that_sends_too_many_inputs_gains_nothing() {
    let mut runner = Runner::new(jitter(0), clock(), 1);
    let viewer = runner.viewer;
    runner.play(10.0, |_| Key::Walk, |rig, _| _ = rig.client_mut(viewer).send_input(&Key::Walk));
    assert!((290..=300).contains(&runner.simulated.len()), "{}", runner.simulated.len());
}
