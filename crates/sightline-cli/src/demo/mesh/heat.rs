//! The load at which a worker divides the battlefield.
//!
//! The demo is to show that with any crowd on any machine, so it is set by what the soldiers cost here.

use std::time::Duration;

use cpu_time::ThreadTime;
use sightline::Server;
use sightline_mesh::{MeshConfig, Result};

use crate::demo::arena::{self, Arena, Island, TICK_RATE};

const SAMPLE_SOLDIERS: u32 = 2_000;
const SAMPLE_TICKS: u32 = 15;
/// Armies cost a worker more than this many times the sample while they march, and less while they stand.
const HOT_OVER_SAMPLE: f64 = 9.0;
const LEAST_HOT_LOAD: f64 = 0.01;

/// Lowers `hot_load` to between what the armies cost at rest and on the march.
pub(super) fn tune(config: &mut MeshConfig, island: Island) -> Result<()> {
    if island.crowd() > 0 {
        let at_rest = cost_at_rest()?.as_secs_f64() * f64::from(island.crowd()) / f64::from(SAMPLE_SOLDIERS);
        let hot_load = HOT_OVER_SAMPLE * at_rest * f64::from(TICK_RATE);
        config.hot_load = hot_load.clamp(LEAST_HOT_LOAD, config.hot_load);
        tracing::debug!(config.hot_load, "the armies have been timed");
    }
    Ok(())
}

/// The CPU time of the rules' fastest tick, for sample armies that are drawn up.
fn cost_at_rest() -> Result<Duration> {
    let island = Island::new(SAMPLE_SOLDIERS);
    let (mut server, mut arena) = (Server::new(arena::config(island))?, Arena::new(island));
    arena.muster(server.world_mut(), |_| true)?;
    (1..=SAMPLE_TICKS).try_fold(Duration::MAX, |fastest, tick| {
        let start = ThreadTime::now();
        arena.survey(&[server.world()])?;
        arena.step(server.world_mut(), &[])?;
        server.tick(Duration::from_secs(tick.into()) / TICK_RATE);
        Ok(fastest.min(start.elapsed()))
    })
}
