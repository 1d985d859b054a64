//! Ticks keep to real time, on the fixed steps if those come often enough.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time, Virtual};
use sightline::Config;

use super::resource::Server;
use super::stages::ServerSystems;

/// During a step that leaves out `FixedUpdate`, how many seconds that step is behind the frame.
#[derive(Resource, Default)]
pub(super) struct ExtraStep(Option<f64>);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ExtraStep>()
        .configure_sets(FixedLast, (ServerSystems::Tick, ServerSystems::Send).run_if(is_due))
        .add_systems(PreUpdate, limit_step)
        .add_systems(RunFixedMainLoop, run_extra_steps.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop));
}

pub(super) fn runs_fixed_update(extra: Option<Res<ExtraStep>>) -> bool {
    extra.is_some_and(|extra| extra.0.is_none())
}

pub(crate) fn period(config: &Config) -> Duration {
    Duration::from_secs_f64(f64::from(config.tick_rate).recip())
}

/// When the present step ends, in real time.
pub(crate) fn now(world: &World) -> Duration {
    let overstep = world.resource::<Time<Fixed>>().overstep().as_secs_f64();
    let behind = world.resource::<ExtraStep>().0.unwrap_or(overstep / speed(world));
    world.resource::<Time<Real>>().elapsed().saturating_sub(Duration::from_secs_f64(behind))
}

fn speed(world: &World) -> f64 {
    world.resource::<Time<Virtual>>().effective_speed_f64()
}

/// The real seconds of a tick, and of a fixed step unless those come too seldom to carry the ticks.
fn lengths(world: &World) -> (f64, Option<f64>) {
    let period = period(world.resource::<Server>().config()).as_secs_f64();
    let step = world.resource::<Time<Fixed>>().timestep().as_secs_f64();
    (period, Some(step.min(period) / speed(world)).filter(|&step| step <= period))
}

/// A tick falls on the nearest step, so that ticks stay evenly spaced when a step divides the period only roughly.
fn is_due(world: &World, mut since_tick: Local<f64>) -> bool {
    let (period, Some(step)) = lengths(world) else { return world.resource::<ExtraStep>().0.is_some() };
    *since_tick += step;
    let due = *since_tick + step / 2.0 >= period;
    if due {
        *since_tick -= period;
    }
    due
}

/// Makes the ticks of a game that is paused or slowed, in steps that leave out the game's own part.
fn run_extra_steps(world: &mut World, mut owed: Local<f64>) {
    let (period, None) = lengths(world) else { return };
    let max_delta = world.resource::<Time<Virtual>>().max_delta();
    *owed += world.resource::<Time<Real>>().delta().min(max_delta).as_secs_f64();
    while *owed >= period {
        *owed -= period;
        world.insert_resource(ExtraStep(Some(*owed)));
        world.run_schedule(FixedFirst);
        world.run_schedule(FixedLast);
    }
    world.insert_resource(ExtraStep(None));
}

/// A step has one tick at most, so a longer one would slow the server's clock.
fn limit_step(server: Res<Server>, mut time: ResMut<Time<Fixed>>) {
    let (period, step) = (period(server.config()), time.timestep());
    if step > period {
        tracing::warn!("the fixed timestep of {step:?} is longer than a tick, and is cut to {period:?}");
        time.set_timestep(period);
    }
}
