//! Which fixed steps end in a tick.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use sightline::Config;

use super::Server;

pub(super) fn period(config: &Config) -> Duration {
    Duration::from_secs_f64(f64::from(config.tick_rate).recip())
}

/// A tick falls on the nearest step, so that a step which divides the period but for rounding keeps an even beat.
pub(super) fn is_due(server: Res<Server>, time: Res<Time<Fixed>>, mut since_tick: Local<f64>) -> bool {
    let (period, step) = (period(server.config()).as_secs_f64(), time.delta_secs_f64());
    *since_tick += step;
    let due = *since_tick + step / 2.0 >= period;
    if due {
        *since_tick -= period;
    }
    due
}

/// A step has one tick at most, so a longer one would slow the server's clock.
pub(super) fn limit_step(server: Res<Server>, mut time: ResMut<Time<Fixed>>) {
    let (period, step) = (period(server.config()), time.timestep());
    if step > period {
        tracing::warn!("the fixed timestep of {step:?} is longer than a tick, and is cut to {period:?}");
        time.set_timestep(period);
    }
}
