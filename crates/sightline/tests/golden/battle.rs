//! Ten thousand extras in a square of 400 m, seen from its middle at 60 frames a second.

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{Config, NetId, Result, Server, Spawn, ViewerId};

use super::extras::Extras;
use super::smoothing::Script;

pub(super) const SIZE: usize = 10_000;

pub(super) struct Battle {
    server: Server,
    viewer: ViewerId,
    extras: Extras,
}

impl Battle {
    pub(super) fn new() -> Result<Self> {
        let mut config = Config::default();
        config.crowd.radius = 700.0;
        let mut server = Server::new(config)?;
        let hero = server.world_mut().spawn(Spawn::at([0.0; 3]).net_id(NetId::new(1).unwrap()))?;
        let extras = Extras::spawn(server.world_mut(), SIZE, 400.0)?;
        Ok(Self { viewer: server.add_viewer(hero)?, server, extras })
    }
}

impl Script for Battle {
    const TICKS: u64 = 600;
    const FRAME_GAP: Duration = Duration::from_millis(17);

    fn link() -> Conditions {
        Conditions::default().loss(0.02).latency_ms(40).jitter_ms(10)
    }

    fn time_of(tick: u64) -> Duration {
        Duration::from_millis(1000 * tick / 30)
    }

    fn first_frame_after(_tick: u64) -> Duration {
        Duration::ZERO
    }

    fn play(&mut self, tick: u64) -> Result<(&mut Server, ViewerId)> {
        self.extras.walk(self.server.world_mut(), Self::time_of(tick).as_secs_f64())?;
        Ok((&mut self.server, self.viewer))
    }
}
