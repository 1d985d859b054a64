//! A bolt in flight, as its caster's worker tests it for hits. What clients see of it is its missile.

use glam::DVec2;
use serde::{Deserialize, Serialize};
use sightline::{
    AbilityHead, Direction, Entity, Hit, HitShape, Input, NetId, PlayerId, Result, ServerTime, Victim, World,
};

use super::armies::Armies;
use super::ground::{Island, heading_of, position};
use super::missile::{self, Course, Turn};
use super::protocol::{BOLT, SHIELD};
use super::{LagCompensation, PLAYER, TICK_RATE};

pub(in crate::demo) const BOLT_SPEED: f64 = 30.0;
pub(in crate::demo) const BOLT_RANGE: f64 = 24.0;
pub(super) const STEP_LENGTH: f64 = BOLT_SPEED / TICK_RATE as f64;
/// How near its victim's centre a bolt has to pass.
const HIT_RADIUS: f64 = 0.9;
/// Nobody walks farther than this within the history, so those beyond it aren't worth rewinding.
const REWIND_REACH: f64 = 10.0;
/// The same for soldiers, who are slower and far more. It covers a runner half a second in the past.
const SOLDIER_REACH: f64 = 4.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Bolt {
    island: Island,
    caster: NetId,
    missile: NetId,
    pub(super) container: u32,
    position: DVec2,
    heading: DVec2,
    range_left: f64,
    /// What its caster's client shows while it draws the bolt here.
    render_time: ServerTime,
    /// Its caster, or whoever last deflected it.
    immune: NetId,
}

/// A bolt meets a pawn or a soldier.
#[derive(Serialize, Deserialize)]
pub(in crate::demo) struct Contact {
    /// Whose bolt it is.
    pub(super) player: PlayerId,
    pub(super) container: u32,
    pub(super) victim: NetId,
    point: DVec2,
    /// Which way the victim's shield faces, if the bolt strikes that.
    pub(super) shield: Option<DVec2>,
}

impl Contact {
    pub(in crate::demo) fn has_same_bolt(&self, other: &Self) -> bool {
        (self.player, self.container) == (other.player, other.container)
    }
}

impl Bolt {
    /// Casts a bolt from where `pawn` stands.
    pub(super) fn cast(
        world: &mut World,
        island: Island,
        pawn: Entity,
        yaw: f64,
        input: &Input,
    ) -> Result<Self> {
        let (caster, position) = (world.net_id(pawn)?, position(world.pose(pawn)?));
        let (container, range_left) = (input.number() as u32, island.bolt_range(position, heading_of(yaw)));
        let course = Course { caster, origin: position.as_vec2(), length: range_left as f32 };
        Ok(Self {
            island,
            caster,
            missile: missile::launch(world, course, yaw, input)?,
            container,
            position,
            heading: heading_of(yaw),
            range_left,
            render_time: input.render_time(),
            immune: caster,
        })
    }

    /// The first pawn or soldier in this tick's step, where the caster saw it. A figure is drawn about where it
    /// is now, so only replicas are rewound.
    pub(super) fn sweep(
        &self,
        world: &World,
        armies: &Armies,
        player: PlayerId,
        history: &impl LagCompensation,
    ) -> Result<Option<Contact>> {
        let players = world.class(PLAYER)?;
        // What a viewer held on the last tick may have been despawned since.
        let pawns = history.visible(player).filter(|&entity| world.class_of(entity) == Ok(players));
        let soldiers = armies.within(SOLDIER_REACH, self.position).filter_map(|net_id| world.find(net_id));
        let mut first: Option<(f64, Entity, DVec2)> = None;
        for entity in pawns.chain(soldiers) {
            let now = world.pose(entity)?;
            if position(now).distance_squared(self.position) > REWIND_REACH * REWIND_REACH
                || world.net_id(entity)? == self.immune
            {
                continue;
            }
            let seen = history.rewind(player, entity, self.render_time).unwrap_or(now);
            let offset = position(seen) - self.position;
            let along = offset.dot(self.heading).clamp(0.0, STEP_LENGTH.min(self.range_left));
            let touches = offset.distance(self.heading * along) <= HIT_RADIUS;
            if touches && first.is_none_or(|(nearest, ..)| along < nearest) {
                first = Some((along, entity, heading_of(seen.rotation.yaw().into())));
            }
        }
        let Some((along, victim, facing)) = first else { return Ok(None) };
        let has_shield = world.class_of(victim)? == players && world.attribute(victim, SHIELD)?.value != 0;
        let is_shielded = has_shield && facing.dot(self.heading) < 0.0;
        Ok(Some(Contact {
            player,
            container: self.container,
            victim: world.net_id(victim)?,
            point: self.position + self.heading * along,
            shield: is_shielded.then_some(facing),
        }))
    }

    /// Bounces off a shield, with its range renewed. Now it can hit its own caster.
    pub(super) fn deflect(&mut self, deflector: NetId, shield: DVec2) -> Turn {
        (self.heading, self.immune) = (self.heading.reflect(shield), deflector);
        self.range_left = self.island.bolt_range(self.position, self.heading);
        self.turn(self.position + self.heading * STEP_LENGTH, self.range_left - STEP_LENGTH)
    }

    pub(super) fn strike(self, contact: &Contact) -> (Hit, Turn) {
        let shape = HitShape::Impact {
            point: [contact.point.x as f32, 0.0, contact.point.y as f32],
            normal: direction(-self.heading),
            direct: true,
            victim: Victim::Known(contact.victim),
        };
        let head =
            AbilityHead { caster: Some(self.caster), ability: BOLT, container: self.container, object: 0 };
        (Hit { head, shape, blocked: false, ended: true }, self.turn(contact.point, 0.0))
    }

    pub(super) fn fly(&mut self) {
        self.position += self.heading * STEP_LENGTH;
        self.range_left -= STEP_LENGTH;
        self.render_time = ServerTime::from_ticks(self.render_time.ticks() + 1.0);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.range_left <= 0.0
    }

    fn turn(&self, origin: DVec2, length: f64) -> Turn {
        let course = Course { caster: self.caster, origin: origin.as_vec2(), length: length as f32 };
        Turn { missile: self.missile, course, heading: self.heading }
    }
}

fn direction(heading: DVec2) -> Direction {
    Direction::new([heading.x as f32, 0.0, heading.y as f32])
}
