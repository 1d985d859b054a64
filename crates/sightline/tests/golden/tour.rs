//! A scripted world that takes each turn of an entity's path in order: handovers, changes of interval, boardings, a
//! byte budget, hitches and a still spell.

use std::ops::Range;
use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{Config, Entity, NetId, Origin, Pose, Result, Rotation, Server, Spawn, ViewerId};

use super::extras::NET_IDS;
use super::smoothing::Script;

/// The net ids of those who are only there to use up the budget.
const EXTRAS: Range<u64> = NET_IDS.start..NET_IDS.start + 24;
const STILL: Range<u64> = 170..230;

pub(super) struct Tour {
    server: Server,
    viewer: ViewerId,
    hero: Entity,
    ferry: Entity,
    runner: Entity,
    wanderer: Entity,
    extras: Vec<Entity>,
}

impl Tour {
    pub(super) fn new() -> Result<Self> {
        let mut config = Config::default();
        config.tick_rate = 20;
        let mut server = Server::new(config)?;
        let world = server.world_mut();
        let hero = world.spawn(at(1, 0.013))?;
        let ferry = world.spawn(at(2, 12.0))?;
        let runner = world.spawn(at(3, -6.0))?;
        let wanderer = world.spawn(at(4, 600.0))?;
        world.set_far_radius(wanderer, Some(2000.0))?;
        world.set_far_rate(wanderer, Some(2.0))?;
        let viewer = server.add_viewer(hero)?;
        Ok(Self { server, viewer, hero, ferry, runner, wanderer, extras: Vec::new() })
    }

    /// The hero's steps are smaller than its precision, and it turns in each form that a remainder has.
    fn walk(&mut self, tick: u64) -> Result<()> {
        let turn = tick as f32 / 70.0;
        while self.server.viewer_mut(self.viewer)?.next_input().is_some() {
            let rotation = match tick / 10 % 3 {
                0 => Rotation::from_yaw(turn),
                1 => Rotation::from_yaw_pitch(turn, 0.2),
                _ => Rotation::from_quat([0.1, turn / 2.0, 0.0, 1.0]),
            };
            self.advance(self.hero, 0.007, rotation)?;
        }
        if STILL.contains(&tick) {
            return Ok(());
        }
        let movers = [(self.ferry, 0.15), (self.runner, 0.11), (self.wanderer, 0.4)];
        for (entity, stride) in movers.into_iter().chain(self.extras.clone().into_iter().map(|it| (it, 0.1)))
        {
            self.advance(entity, stride, Rotation::from_yaw(turn))?;
        }
        Ok(())
    }

    fn advance(&mut self, entity: Entity, stride: f64, rotation: Rotation) -> Result<()> {
        let world = self.server.world_mut();
        let Ok(Pose { position: [x, y, z], .. }) = world.pose(entity) else { return Ok(()) };
        world.set_pose(entity, Pose::at([x, y, z + stride]).with_rotation(rotation))
    }

    fn thin(&mut self, entity: Entity, interval: u8) -> Result<()> {
        let mut viewer = self.server.viewer_mut(self.viewer)?;
        viewer.set_interval_with_origin(entity, interval, Origin::EngagedOverflow)
    }

    fn cue(&mut self, tick: u64) -> Result<()> {
        let Self { viewer, hero, ferry, runner, wanderer, .. } = *self;
        let world = self.server.world_mut();
        match tick {
            8 => self.thin(ferry, 8)?,
            14 => self.thin(runner, 6)?,
            24 => self.server.viewer_mut(viewer)?.add_always(wanderer)?,
            36 => self.thin(runner, 1)?,
            44 => self.server.viewer_mut(viewer)?.remove_always(wanderer),
            66 | 71 => world.board(runner, ferry)?,
            69 | 88 => world.alight(runner)?,
            78 => world.board(hero, ferry)?,
            92 => world.alight(hero)?,
            96 => {
                let extras = EXTRAS.map(|id| world.spawn(at(id, (id - EXTRAS.start) as f64 / 4.0)));
                self.extras = extras.collect::<Result<_>>()?;
            }
            104 => self.server.viewer_mut(viewer)?.set_byte_budget(700)?,
            134 => self.server.viewer_mut(viewer)?.set_byte_budget(0)?,
            160 => self.extras.drain(..).try_for_each(|entity| world.despawn(entity))?,
            166 => world.despawn(wanderer)?,
            _ => {}
        }
        Ok(())
    }
}

impl Script for Tour {
    const TICKS: u64 = 244;

    fn link() -> Conditions {
        Conditions::default().loss(0.03).latency_ms(40).jitter_ms(10)
    }

    /// It hitches once while things move, and once while they rest.
    fn time_of(tick: u64) -> Duration {
        Duration::from_millis(50 * tick + if tick < 54 { 0 } else { 400 } + if tick < 200 { 0 } else { 900 })
    }

    fn has_frame(tick: u64) -> bool {
        tick.is_multiple_of(5) || !(STILL.start + 15..STILL.end).contains(&tick)
    }

    fn has_input(tick: u64) -> bool {
        tick < 100
    }

    fn play(&mut self, tick: u64) -> Result<(&mut Server, ViewerId)> {
        self.walk(tick)?;
        self.cue(tick)?;
        Ok((&mut self.server, self.viewer))
    }
}

fn at(net_id: u64, x: f64) -> Spawn {
    Spawn::at([x, 0.0, 0.0]).net_id(NetId::new(net_id).unwrap())
}
