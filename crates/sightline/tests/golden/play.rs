//! A scripted world that uses every kind of record and item. Messages of ticks 5, 15, 25... are delayed, so
//! what happens on those ticks is overtaken by datagrams.

use sightline::{
    AbilityEvent, AbilityHead, AttributeId, Audience, Channel, ClassConfig, ComponentSpec, Config, Direction,
    Entity, Hit, HitShape, NetId, Pose, Result, Rotation, RotationForm, Scope, Server, Spawn, To, Victim,
    ViewerId,
};

pub(super) const TICKS: u64 = 84;
const HEALTH: AttributeId = AttributeId(1);
const SECRET: AttributeId = AttributeId(u32::MAX);
const AIM: ComponentSpec = ComponentSpec::new(255).latest_only();

pub(super) struct Play {
    pub(super) server: Server,
    pub(super) viewer: ViewerId,
    hero: Entity,
    ship: Entity,
    bird: Entity,
    barrel: Entity,
    titan: Entity,
    rogue: Entity,
    flock: Vec<Entity>,
    arrow: Option<Entity>,
}

impl Play {
    pub(super) fn new() -> Result<Self> {
        let mut config = Config::default();
        config.tick_rate = 20;
        for (name, rotation, precision) in [
            ("barrel", RotationForm::None, 0.25),
            ("bird", RotationForm::YawPitch, 0.01),
            ("ship", RotationForm::Full, 1.0 / 64.0),
        ] {
            let mut class = ClassConfig::default();
            (class.rotation, class.precision) = (Some(rotation), Some(precision));
            config.classes.insert(name.into(), class);
        }
        let mut server = Server::new(config)?;
        let world = server.world_mut();
        let at = |id: u64, x| Spawn::at([x, 0.0, 0.0]).net_id(NetId::new(id).unwrap());
        let hero = world.spawn(at(u64::MAX, 0.0).attribute(HEALTH, 100).attribute(SECRET, i32::MIN))?;
        let ship = world.spawn(at((1 << 53) + 1, 20.0).class(world.class("ship")?).attribute(SECRET, 0))?;
        let bird = world.spawn(at(1 << 53, -9.0).class(world.class("bird")?))?;
        let barrel = world.spawn(at(4, 5.0).class(world.class("barrel")?))?;
        let titan = world.spawn(at(5, 900.0))?;
        let rogue = world.spawn(at(6, 3.0).audience(Audience::Cleared(2)))?;
        world.spawn(at(7, 2.0).aboard(ship))?;
        world.set_far_radius(titan, Some(2000.0))?;
        world.set_far_rate(titan, Some(4.0))?;
        world.set_component_bytes(hero, AIM, &[0])?;
        let viewer = server.add_viewer(hero)?;
        Ok(Self { server, viewer, hero, ship, bird, barrel, titan, rogue, flock: Vec::new(), arrow: None })
    }

    pub(super) fn step(&mut self, tick: u64) -> Result<()> {
        self.fly()?;
        // Inputs that wait for their turn get a receipt of their own.
        while !(18..21).contains(&tick)
            && let Some(input) = self.server.viewer_mut(self.viewer)?.next_input()
        {
            let mut pose = self.server.world().pose(self.hero)?;
            pose.position[2] += f64::from(input.bytes()[0]) / 3.0;
            self.server.world_mut().set_pose(self.hero, pose.with_yaw(tick as f32 / 4.0))?;
            if input.number() == 7 {
                let arrow = Spawn::at([0.0, 1.0, 0.0]).net_id(NetId::new(20).unwrap()).key(input.key());
                self.arrow = Some(self.server.world_mut().spawn(arrow)?);
            }
        }
        if tick < 60 {
            self.drift(tick)?;
        }
        self.cue(tick)
    }

    fn fly(&mut self) -> Result<()> {
        let world = self.server.world_mut();
        let Some(arrow) = self.arrow.filter(|&arrow| world.contains(arrow)) else { return Ok(()) };
        match world.pose(arrow)?.position {
            [x @ ..6.0, y, z] => world.set_pose(arrow, [x + 1.0, y, z]),
            _ => world.despawn(arrow),
        }
    }

    fn drift(&mut self, tick: u64) -> Result<()> {
        let (world, turn) = (self.server.world_mut(), tick as f32 / 8.0);
        for (entity, rotation) in [
            (self.ship, Rotation::from_quat([0.3, turn - 2.0, -0.2, 1.0])),
            (self.bird, Rotation::from_yaw_pitch(-turn, 1.0 - turn / 4.0)),
            (self.barrel, Rotation::from_yaw(0.0)),
            (self.titan, Rotation::from_yaw(turn)),
        ] {
            if let Ok(Pose { position: [x, y, z], .. }) = world.pose(entity) {
                world.set_pose(entity, Pose::at([x - 0.25, y + 0.03, z - 0.125]).with_rotation(rotation))?;
            }
        }
        world.set_component_bytes(self.hero, AIM, &[tick as u8 / 2])
    }

    fn cue(&mut self, tick: u64) -> Result<()> {
        let Self { hero, ship, bird, barrel, titan, viewer, .. } = *self;
        let world = self.server.world_mut();
        match tick {
            7 => world.set_modifier(hero, HEALTH, -7)?,
            8 => world.set_component_bytes(ship, ComponentSpec::new(3), b"Gull")?,
            9 => world.set_attribute(ship, SECRET, i32::MAX)?,
            11 => world.replace_attributes(hero, &[(HEALTH, 80.into()), (SECRET, i32::MIN.into())])?,
            12 => world.set_attribute_audience(ship, SECRET, Audience::Owner)?,
            15 => world.board(bird, ship)?,
            16 => _ = world.remove_component(ship, 3)?,
            19 => world.teleport(titan, [700.0, 0.0, 50.0])?,
            21 => world.teleport(barrel, [-40.0, 0.0, 8.0])?,
            22 | 26 | 31 => {
                for channel in [Channel::Reliable, Channel::Unreliable] {
                    world.emit_bytes(To::Observers(ship), u16::MAX, channel, b"horn")?;
                    world.emit_bytes(To::Scope(Scope(0)), 1, channel, &[])?;
                }
            }
            23 => self.fight()?,
            25 => {
                world.alight(bird)?;
                world.teleport(bird, [30.0, 9.0, -4.0])?;
            }
            29 => world.despawn(barrel)?,
            // It enters while one of the barrel's poses is still on its way.
            30 => {
                let wreck = Spawn::at([8.0, 0.0, 8.0]).net_id(NetId::new(1).unwrap());
                self.barrel = world.spawn(wreck.class(world.class("ship")?))?;
            }
            33 => self.server.viewer_mut(viewer)?.set_interval_with_origin(
                ship,
                3,
                sightline::Origin::EngagedOverflow,
            )?,
            35 => world.teleport(titan, [50.0, 0.0, 0.0])?,
            45 => world.teleport(titan, [800.0, 0.0, 0.0])?,
            50 => world.despawn(ship)?,
            55 => world.set_audience(bird, Audience::Owner)?,
            62 => {
                let at = |id| Spawn::at([id as f64, 0.0, 1.0]).net_id(NetId::new(id).unwrap());
                self.flock = (10..17).map(|id| world.spawn(at(id))).collect::<Result<_>>()?;
            }
            64 => self.flock.drain(..).try_for_each(|entity| world.despawn(entity))?,
            78 => world.despawn(titan)?,
            80 => self.server.viewer_mut(viewer)?.set_pawn(None)?,
            _ => {}
        }
        Ok(())
    }

    fn fight(&mut self) -> Result<()> {
        let world = self.server.world_mut();
        let (hero, rogue) = (world.net_id(self.hero)?, world.net_id(self.rogue)?);
        let head = AbilityHead {
            caster: Some(hero),
            ability: u64::MAX - 1,
            container: 0xdead_beef,
            object: u32::MAX,
        };
        let heading = Direction::new([-0.3, 0.5, -0.8]);
        let impact =
            |victim| HitShape::Impact { point: [1.5, -2.0, 3.25], normal: heading, direct: true, victim };
        world.emit_ability(&AbilityEvent::Redirect { head, heading, tick: world.tick() })?;
        for (caster, shape, blocked) in [
            (hero, HitShape::Deflected { heading }, true),
            (hero, impact(Victim::None), false),
            (hero, impact(Victim::Known(rogue)), true),
            (rogue, impact(Victim::Known(hero)), false),
        ] {
            let head = AbilityHead { caster: Some(caster), ..head };
            world.emit_ability(&AbilityEvent::Hit(Hit { head, shape, blocked, ended: !blocked }))?;
        }
        world.emit_ability(&AbilityEvent::Destroyed(head))
    }
}
