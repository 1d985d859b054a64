//! A bolt in flight. It is no entity: clients fly their own copy, and hear only of its turns and its end.

use glam::DVec2;
use serde::{Deserialize, Serialize};
use sightline::{
    AbilityEvent, AbilityHead, Direction, Entity, Hit, HitShape, NetId, PlayerId, Result, ServerTime, Victim,
    World,
};

use super::ground::{heading_of, place};
use super::protocol::{Cast, SHIELD};
use super::{Command, Hindsight, PLAYER, TICK_RATE};

pub(in crate::demo) const BOLT_SPEED: f64 = 30.0;
pub(in crate::demo) const BOLT_RANGE: f64 = 24.0;
const ABILITY: u64 = 1;
const STRIDE: f64 = BOLT_SPEED / TICK_RATE as f64;
/// How near a pawn's centre a bolt has to pass.
const HIT_RADIUS: f64 = 0.9;
/// Nobody walks farther than this within the history, so those beyond it aren't worth rewinding.
const REWIND_REACH: f64 = 10.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Bolt {
    caster: NetId,
    container: u32,
    place: DVec2,
    heading: DVec2,
    range_left: f64,
    /// What its caster's client shows while it draws the bolt here.
    render_time: ServerTime,
    /// Its caster, or whoever last deflected it.
    spared: NetId,
}

/// A bolt meets a pawn.
#[derive(Serialize, Deserialize)]
pub(in crate::demo) struct Contact {
    /// Whose bolt it is.
    pub(super) player: PlayerId,
    container: u32,
    pub(super) victim: NetId,
    point: DVec2,
    /// Which way the victim's shield faces, if the bolt strikes that.
    pub(super) shield: Option<DVec2>,
}

impl Contact {
    pub(super) fn is_of_same_bolt(&self, other: &Self) -> bool {
        (self.player, self.container) == (other.player, other.container)
    }
}

impl Bolt {
    /// Casts a bolt from where `pawn` stands, and tells its observers.
    pub(super) fn cast(world: &mut World, pawn: Entity, command: Command) -> Result<Self> {
        let (caster, place, yaw) = (world.net_id(pawn)?, place(world.pose(pawn)?), command.intent.yaw());
        let container = command.number as u32;
        let cast = Cast { origin: place.as_vec2().into(), yaw: yaw as f32, container };
        world.emit(sightline::To::Observers(pawn), &cast)?;
        Ok(Self {
            caster,
            container,
            place,
            heading: heading_of(yaw),
            range_left: BOLT_RANGE,
            render_time: command.render_time,
            spared: caster,
        })
    }

    /// The first pawn in this tick's stride, where the caster saw it.
    pub(super) fn sweep(
        &self,
        world: &World,
        player: PlayerId,
        hindsight: &impl Hindsight,
    ) -> Result<Option<Contact>> {
        let players = world.class(PLAYER)?;
        let mut first: Option<(f64, Entity, DVec2)> = None;
        for entity in hindsight.visible(player) {
            // What a viewer held on the last tick may have been despawned since.
            let Ok(now) = world.pose(entity) else { continue };
            if place(now).distance_squared(self.place) > REWIND_REACH * REWIND_REACH
                || world.class_of(entity)? != players
                || world.net_id(entity)? == self.spared
            {
                continue;
            }
            let seen = hindsight.rewind(player, entity, self.render_time).unwrap_or(now);
            let offset = place(seen) - self.place;
            let along = offset.dot(self.heading).clamp(0.0, STRIDE);
            let touches = offset.distance(self.heading * along) <= HIT_RADIUS;
            if touches && first.is_none_or(|(nearest, ..)| along < nearest) {
                first = Some((along, entity, heading_of(seen.rotation.yaw().into())));
            }
        }
        let Some((along, victim, facing)) = first else { return Ok(None) };
        let is_shielded = world.attribute(victim, SHIELD)?.value != 0 && facing.dot(self.heading) < 0.0;
        Ok(Some(Contact {
            player,
            container: self.container,
            victim: world.net_id(victim)?,
            point: self.place + self.heading * along,
            shield: is_shielded.then_some(facing),
        }))
    }

    pub(super) fn made(&self, contact: &Contact) -> bool {
        self.container == contact.container
    }

    /// Bounces off a shield, with its range renewed. Now it can hit its own caster.
    pub(super) fn deflect(&mut self, deflector: NetId, shield: DVec2) -> Hit {
        (self.heading, self.range_left, self.spared) = (self.heading.reflect(shield), BOLT_RANGE, deflector);
        let shape = HitShape::Deflected { heading: direction(self.heading) };
        Hit { head: self.head(), shape, blocked: true, ended: false }
    }

    pub(super) fn strike(self, contact: &Contact) -> Hit {
        let shape = HitShape::Impact {
            point: [contact.point.x as f32, 0.0, contact.point.y as f32],
            normal: direction(-self.heading),
            direct: true,
            victim: Victim::Known(contact.victim),
        };
        Hit { head: self.head(), shape, blocked: false, ended: true }
    }

    /// Flies one stride, and says so if that was its last.
    pub(super) fn fly(&mut self, world: &mut World) -> Result<()> {
        self.place += self.heading * STRIDE;
        self.range_left -= STRIDE;
        self.render_time = ServerTime::from_ticks(self.render_time.ticks() + 1.0);
        if self.is_spent() { world.emit_ability(&AbilityEvent::Destroyed(self.head())) } else { Ok(()) }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.range_left <= 0.0
    }

    fn head(&self) -> AbilityHead {
        AbilityHead { caster: Some(self.caster), ability: ABILITY, container: self.container, object: 0 }
    }
}

fn direction(heading: DVec2) -> Direction {
    Direction::new([heading.x as f32, 0.0, heading.y as f32])
}
