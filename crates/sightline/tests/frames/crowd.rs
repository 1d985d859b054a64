//! Figures on every frame: smooth, about where they are, and never blinking or doubled as they change tier.

use glam::{DVec2, DVec3};
use sightline::sim::{ClientClock, Conditions, Rig, Turn};
use sightline::{Client, Config, Entity, NetId, Result, Spawn};

const FRAME_RATE: f64 = 60.0;

#[derive(Debug, Default)]
struct Verdict {
    changes_of_tier: u32,
    longest_step: f64,
    /// As shares of the true speed.
    slowest: f64,
    fastest: f64,
    /// Of figures, from where they are in the present.
    mean_error: f64,
}

/// Whether it is a figure, and where it is drawn.
fn drawn(client: &Client, net_id: NetId) -> Option<(bool, DVec3)> {
    let (replica, figure) = (client.replica(net_id), client.figure(net_id));
    assert!(replica.is_none() || figure.is_none(), "{net_id} is drawn twice");
    let pose = replica.map(|it| it.pose()).or(figure.map(|it| it.pose()))?;
    Some((figure.is_some(), pose.position.into()))
}

/// Watches `count` movers, each at `place(n, seconds)`, from the origin with a budget of 50. Speeds are judged from
/// the fourth second on, and the rest from a mover's first frame.
fn watch(
    count: u32,
    conditions: Conditions,
    speed: f64,
    place: impl Fn(u32, f64) -> DVec2,
) -> Result<Verdict> {
    let mut config = Config::default();
    (config.crowd.radius, config.interest.budget) = (700.0, 50);
    let mut rig = Rig::new(config, conditions, 1)?;
    let at = |n, seconds| place(n, seconds).extend(0.0).to_array();
    let at = |n, seconds| [0, 2, 1].map(|axis| at(n, seconds)[axis]);
    let movers =
        (0..count).map(|n| rig.world_mut().spawn(Spawn::at(at(n, 0.0)))).collect::<Result<Vec<Entity>>>()?;
    let hero = rig.world_mut().spawn(Spawn::at([0.0; 3]))?;
    rig.join_with(hero, ClientClock::default().frame_rate(FRAME_RATE))?;

    let (mut last, mut errors) = (vec![None; movers.len()], Vec::new());
    let mut verdict = Verdict { slowest: f64::INFINITY, ..Verdict::default() };
    rig.play(12.0, |rig, turn| {
        let seconds = rig.now().as_secs_f64();
        let Turn::Frame(viewer) = turn else {
            return (0..).zip(&movers).try_for_each(|(n, &it)| rig.world_mut().set_pose(it, at(n, seconds)));
        };
        for ((n, &mover), last) in (0..).zip(&movers).zip(&mut last) {
            let now = drawn(rig.client(viewer), rig.world().net_id(mover)?);
            let Some((was_figure, before)) = std::mem::replace(last, now) else { continue };
            let (is_figure, position) = now.unwrap_or_else(|| panic!("mover {n} blinks at {seconds} s"));
            let step = position.distance(before);
            verdict.changes_of_tier += u32::from(is_figure != was_figure);
            verdict.longest_step = verdict.longest_step.max(step);
            if seconds > 4.0 {
                verdict.slowest = verdict.slowest.min(step * FRAME_RATE / speed);
                verdict.fastest = verdict.fastest.max(step * FRAME_RATE / speed);
                errors.extend(is_figure.then(|| position.distance(at(n, seconds).into())));
            }
        }
        Ok(())
    })?;
    Ok(Verdict { mean_error: errors.iter().sum::<f64>() / errors.len() as f64, ..verdict })
}

/// Back and forth across a 60 m square, with a sharp turn at each wall.
fn bouncing(speed: f64) -> impl Fn(u32, f64) -> DVec2 {
    move |n, seconds| {
        let mut dice = fastrand::Rng::with_seed(n.into());
        let free = DVec2::new(dice.f64(), dice.f64()) * 120.0
            + DVec2::from_angle(dice.f64() * 7.0) * speed * seconds;
        free.map(|metres| (metres.rem_euclid(120.0) - 60.0).abs() - 30.0)
    }
}

/// Straight through the square, at the middle of the watch.
fn crossing(speed: f64) -> impl Fn(u32, f64) -> DVec2 {
    move |n, seconds| {
        let mut dice = fastrand::Rng::with_seed(n.into());
        (DVec2::new(dice.f64(), dice.f64()) - 0.5) * 60.0
            + DVec2::from_angle(dice.f64() * 7.0) * speed * (seconds - 6.0)
    }
}

#[test]
fn in_a_melee_on_a_lossy_link_nobody_blinks_doubles_or_jumps() -> Result<()> {
    for (speed, latency) in [(5.0, 0), (9.0, 60)] {
        let verdict =
            watch(500, Conditions::default().loss(0.05).latency_ms(latency), speed, bouncing(speed))?;
        assert!(verdict.changes_of_tier > 300 && verdict.longest_step < 0.5, "{verdict:?}");
    }
    Ok(())
}

#[test]
fn a_figure_that_has_run_out_of_course_does_not_jump_when_it_becomes_a_replica() -> Result<()> {
    let mut config = Config::default();
    config.crowd.radius = 700.0;
    let mut rig = Rig::new(config, Conditions::default(), 1)?;
    let (hero, walker) =
        (rig.world_mut().spawn(Spawn::at([0.0; 3]))?, rig.world_mut().spawn(Spawn::at([140.0, 0.0, 0.0]))?);
    let (net_id, mut last) = (rig.world().net_id(walker)?, (true, DVec3::new(140.0, 0.0, 0.0)));
    let viewer = rig.join_with(hero, ClientClock::default().frame_rate(FRAME_RATE))?;
    for is_down in [false, false, true, true, true, false] {
        rig.set_conditions(Conditions::default().outage(is_down))?;
        rig.play(1.0, |rig, _| {
            let seconds = rig.now().as_secs_f64();
            let now = drawn(rig.client(viewer), net_id).unwrap_or(last);
            let (was_figure, before) = std::mem::replace(&mut last, now);
            assert!(!was_figure || before.distance(now.1) < 0.5, "at {seconds} s");
            rig.world_mut().set_pose(walker, [140.0 - 5.0 * seconds, 0.0, 0.0])
        })?;
    }
    assert!(!last.0, "it has become a replica");
    Ok(())
}

#[test]
fn a_steady_mover_is_drawn_steadily_as_a_figure_and_while_it_changes_tier() -> Result<()> {
    for speed in [1.5, 5.0, 20.0] {
        let verdict = watch(300, Conditions::default(), speed, crossing(speed))?;
        assert!(verdict.changes_of_tier > 30, "{verdict:?}");
        assert!(verdict.slowest > 0.5 && verdict.fastest < 1.5, "at {speed} m/s: {verdict:?}");
    }
    Ok(())
}

#[test]
fn a_figure_is_drawn_where_it_is_and_not_where_it_was() -> Result<()> {
    let verdict = watch(300, Conditions::default(), 5.0, crossing(5.0))?;
    assert!(verdict.mean_error < 0.15, "{verdict:?}");
    Ok(())
}
