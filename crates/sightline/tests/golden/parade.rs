//! A scripted crowd, in which each of a few entities takes one of a figure's turns while extras mill around them.
//! Its regions are 128 m wide and keep their figures 16 m further, so borders are crossed at x = 80, 208 and 336.

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{
    Audience, ClassConfig, Config, Entity, NetId, Pose, Result, Rotation, RotationForm, Server, Spawn,
    ViewerId,
};

use super::extras::Extras;
use super::smoothing::Script;

const TICK_RATE: u32 = 20;

pub(super) struct Parade {
    server: Server,
    viewer: ViewerId,
    hero: Entity,
    /// It walks through the hero's range.
    visitor: Entity,
    /// It walks into the next region.
    migrant: Entity,
    /// It walks into a region that is out of reach.
    deserter: Entity,
    ship: Entity,
    sailor: Entity,
    boarder: Entity,
    /// It walks out of reach as well, where it is a marker, and comes back.
    beacon: Entity,
    blinker: Entity,
    rogue: Entity,
    victim: Entity,
    statue: Entity,
    extras: Extras,
}

impl Parade {
    pub(super) fn new() -> Result<Self> {
        let mut config = Config::default();
        (config.tick_rate, config.crowd.radius, config.crowd.rate) = (TICK_RATE, 200.0, 10.0);
        (config.interest.radius, config.interest.exit_margin, config.interest.linger) = (12.0, 2.0, 0.1);
        let mut class = ClassConfig::default();
        class.rotation = Some(RotationForm::Full);
        config.classes.insert("ship".into(), class);
        let mut server = Server::new(config)?;
        let world = server.world_mut();
        let hero = world.spawn(at(1, 0.0, 0.0))?;
        let ship = world.spawn(at(5, 0.0, 60.0).class(world.class("ship")?))?;
        let beacon = world.spawn(at(8, 318.0, 9.0))?;
        world.set_far_radius(beacon, Some(2000.0))?;
        world.set_far_rate(beacon, Some(4.0))?;
        // It keeps the furthest region in reach from closing, once the deserter and the beacon have left that.
        let statue = world.spawn(at(u64::MAX, 250.0, -20.0).look(u16::MAX))?;
        Ok(Self {
            hero,
            visitor: world.spawn(at(2, 24.0, 3.0).look(2))?,
            migrant: world.spawn(at(3, 62.0, 30.0))?,
            deserter: world.spawn(at(4, 316.0, 0.0))?,
            ship,
            sailor: world.spawn(at(6, 2.0, 3.0).aboard(ship))?,
            boarder: world.spawn(at(7, 4.0, 58.0))?,
            beacon,
            blinker: world.spawn(at(9, -40.0, 0.0))?,
            rogue: world.spawn(at(10, -30.0, 30.0))?,
            victim: world.spawn(at(11, 30.0, -30.0))?,
            statue,
            extras: Extras::spawn(world, 24, 70.0)?,
            viewer: server.add_viewer(hero)?,
            server,
        })
    }

    fn walk(&mut self, tick: u64) -> Result<()> {
        let (world, turn) = (self.server.world_mut(), tick as f32 / 25.0);
        for (entity, stride) in [
            (self.visitor, [-0.5, 0.0, 0.0]),
            (self.migrant, [0.6, 0.04, 0.0]),
            (self.deserter, [0.8, 0.0, 0.0]),
            (self.ship, [0.2, 0.0, 0.1]),
            (self.boarder, [0.03, 0.0, 0.02]),
            (self.beacon, [if tick < 40 { 0.9 } else { -1.1 }, 0.0, 0.0]),
            (self.blinker, [0.0, 0.0, 0.1]),
            (self.rogue, [0.1, 0.0, 0.0]),
            (self.victim, [0.0, 0.0, -0.2]),
        ] {
            let Ok(Pose { position, .. }) = world.pose(entity) else { continue };
            let rotation = match entity == self.ship {
                true => Rotation::from_quat([0.1, turn / 4.0, 0.0, 1.0]),
                false => Rotation::from_yaw(turn),
            };
            let position = [0, 1, 2].map(|axis| position[axis] + stride[axis]);
            world.set_pose(entity, Pose::at(position).with_rotation(rotation))?;
        }
        self.extras.walk(world, tick as f64 / f64::from(TICK_RATE))
    }

    fn cue(&mut self, tick: u64) -> Result<()> {
        let Self { viewer, hero, ship, sailor, boarder, blinker, rogue, statue, .. } = *self;
        let world = self.server.world_mut();
        match tick {
            20 | 23 => world.teleport(blinker, [-40.0 - tick as f64, 0.0, 20.0])?,
            26 => world.board(boarder, ship)?,
            30 | 90 => world.set_look(statue, tick as u16)?,
            36 | 110 => world.set_audience(rogue, Audience::Owner)?,
            42 => self.server.viewer_mut(viewer)?.add_always(ship)?,
            48 => world.despawn(self.victim)?,
            54 | 111 => world.set_audience(rogue, Audience::Everyone)?,
            58 => self.victim = world.spawn(at(11, 50.0, -50.0).class(world.class("ship")?))?,
            62 => self.server.viewer_mut(viewer)?.remove_always(ship),
            56 => self.server.viewer_mut(viewer)?.set_byte_budget(900)?,
            70 => world.teleport(blinker, [3.0, 0.0, -4.0])?,
            76 => world.alight(boarder)?,
            84 => self.server.viewer_mut(viewer)?.add_always(sailor)?,
            88 => world.teleport(blinker, [-50.0, 0.0, -40.0])?,
            98 => self.server.viewer_mut(viewer)?.set_byte_budget(0)?,
            104 => self.server.viewer_mut(viewer)?.remove_always(sailor),
            114 => world.teleport(ship, [-20.0, 0.0, 70.0])?,
            124 => world.despawn(ship)?,
            132 => world.teleport(hero, [-150.0, 0.0, 0.0])?,
            _ => {}
        }
        Ok(())
    }
}

impl Script for Parade {
    const TICKS: u64 = 180;

    fn link() -> Conditions {
        Conditions::default().loss(0.12).duplication(0.05).latency_ms(40).jitter_ms(190)
    }

    fn time_of(tick: u64) -> Duration {
        Duration::from_millis(50 * tick)
    }

    fn has_frame(tick: u64) -> bool {
        tick < 136 || tick.is_multiple_of(3)
    }

    fn has_input(_tick: u64) -> bool {
        false
    }

    fn play(&mut self, tick: u64) -> Result<(&mut Server, ViewerId)> {
        self.walk(tick)?;
        self.cue(tick)?;
        Ok((&mut self.server, self.viewer))
    }
}

fn at(net_id: u64, x: f64, z: f64) -> Spawn {
    Spawn::at([x, 0.0, z]).net_id(NetId::new(net_id).unwrap())
}
