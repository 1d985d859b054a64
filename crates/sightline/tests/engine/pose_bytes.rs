//! What a pose costs, and what a client does when it lacks those that one is guessed from.

use sightline::sim::Conditions;
use sightline::{Channel, Entity, Pose};

use crate::scene::{ANIMATION, Outcome, ROUNDING, Scene, Sent, assert_near};

/// Runners on a wide circle, all at one interval.
struct Runners {
    scene: Scene,
    runners: Vec<Entity>,
}

impl Runners {
    fn new(interval: u8, conditions: Conditions) -> Self {
        let mut scene = Scene::with(|config| {
            (config.streaming.full_rate_cap, config.streaming.engaged_full_rate_cap) = (0, 0);
            (config.streaming.engagement_radius, config.streaming.engagement_margin) = (0.0, 0.0);
        })
        .over(conditions);
        let runners = scene.row(127, 1.0, 0.1);
        runners.iter().for_each(|&it| scene.settings().set_interval(it, interval).unwrap());
        let mut runners = Self { scene, runners };
        runners.run(60);
        runners
    }

    fn pose(index: usize, tick: u64) -> Pose {
        let angle = index as f64 + tick as f64 * 0.002;
        Pose::at([80.0 * angle.sin(), 0.0, 80.0 * angle.cos()]).with_yaw(angle as f32)
    }

    fn advance(&mut self) {
        let tick = self.scene.world().tick() + 1;
        for (index, &runner) in self.runners.iter().enumerate() {
            self.scene.world_mut().set_pose(runner, Self::pose(index, tick)).unwrap();
        }
    }

    /// Returns the bytes per pose.
    fn run(&mut self, ticks: u32) -> f64 {
        let (mut bytes, mut poses) = (0, 0);
        for _ in 0..ticks {
            self.advance();
            self.scene.tick();
            let stats = self.scene.server().stats();
            (bytes, poses) = (bytes + stats.reliable_bytes + stats.unreliable_bytes, poses + stats.updates);
        }
        bytes as f64 / poses as f64
    }

    /// By how many ticks the client's poses, which have to be right, are behind at most.
    fn staleness(&self) -> u64 {
        let behind = |(index, &runner)| {
            let tick = self.scene.seen(runner).latest_tick();
            assert_near(self.scene.latest(runner), Self::pose(index, tick).position, ROUNDING);
            self.scene.world().tick() - tick
        };
        self.runners.iter().enumerate().map(behind).max().unwrap()
    }

    /// Plays a tick, and returns its datagram in place of sending it.
    fn withhold(&mut self) -> Vec<Sent> {
        self.advance();
        let sent = self.scene.intercept();
        assert!(sent.iter().all(|it| it.channel == Channel::Unreliable));
        sent
    }
}

#[test]
fn a_steady_runner_costs_two_bytes_and_less_than_three_when_it_is_thinned() {
    for (interval, most) in [(1, 2.0), (2, 2.25), (3, 3.0), (4, 3.0)] {
        let size = Runners::new(interval, Conditions::default().latency_ms(50)).run(60);
        assert!(size < most, "{size} bytes at an interval of {interval}");
    }
}

#[test]
fn once_a_budget_is_enough_for_lines_every_pose_is_on_time_again() -> Outcome {
    let mut runners = Runners::new(1, Conditions::default().latency_ms(50));
    let needed = (runners.run(30) * 127.0 * 30.0) as u32;
    runners.scene.settings().set_byte_budget(needed / 3)?;
    runners.run(60);
    runners.scene.settings().set_byte_budget(needed * 3 / 2)?;
    runners.run(90);
    for _ in 0..30 {
        runners.run(1);
        assert_eq!(runners.scene.server().stats().updates, 127);
    }
    Ok(())
}

#[test]
fn a_budget_that_is_enough_for_lines_but_not_for_components_is_shared_evenly() -> Outcome {
    let mut runners = Runners::new(1, Conditions::default());
    let needed = (runners.run(30) * 127.0 * 30.0) as u32;
    runners.scene.settings().set_byte_budget(needed * 2)?;
    for tick in 0..300_u64 {
        for &runner in &runners.runners {
            runners.scene.write(runner, ANIMATION, &tick.to_le_bytes());
        }
        runners.run(1);
        assert!(tick < 90 || runners.staleness() <= 10, "a pose is {} ticks old", runners.staleness());
    }
    Ok(())
}

#[test]
fn two_losses_in_a_row_hold_nothing_up() {
    let mut runners = Runners::new(1, Conditions::default());
    (0..2).for_each(|_| drop(runners.withhold()));
    runners.run(1);
    assert_eq!(runners.staleness(), 0);
}

#[test]
fn after_more_losses_the_client_guesses_nothing_and_has_poses_again_within_a_round_trip() {
    for losses in [3, 4, 10, 40] {
        let mut runners = Runners::new(1, Conditions::default());
        (0..losses).for_each(|_| drop(runners.withhold()));
        runners.run(1);
        assert_eq!(runners.staleness(), losses + 1);
        runners.run(2);
        assert_eq!(runners.staleness(), 0);
        runners.run(15);
        assert!(runners.run(10) < 2.0, "it is back on lines");
    }
}

#[test]
fn a_pose_that_overtakes_those_that_it_is_guessed_from_waits_for_them() {
    let mut runners = Runners::new(1, Conditions::default());
    let sent = Vec::from_iter((0..4).map(|_| runners.withhold()));
    runners.scene.deliver(&sent[3]);
    assert_eq!(runners.staleness(), 4);
    runners.scene.deliver(&sent[0]);
    assert_eq!(runners.staleness(), 0);
}

#[test]
fn a_last_pose_that_could_not_be_read_is_sent_again() -> Outcome {
    let mut runners = Runners::new(1, Conditions::default());
    (0..3).for_each(|_| drop(runners.withhold()));
    runners.run(1);
    runners.scene.ticks(10);
    for &runner in &runners.runners {
        assert_near(runners.scene.latest(runner), runners.scene.world().pose(runner)?.position, ROUNDING);
    }
    Ok(())
}

#[test]
fn on_a_link_that_loses_much_every_datagram_that_arrives_is_read() {
    let mut runners = Runners::new(1, Conditions::default().loss(0.3));
    let mut fresh = 0;
    for _ in 0..600 {
        runners.run(1);
        fresh += u32::from(runners.staleness() == 0);
    }
    assert!(fresh > 390, "{fresh} of 600 ticks have their poses, and 420 should arrive");
}
