//! One soldier. It decides only for itself, even whether it falls, so its enemy may be another worker's.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use glam::DVec2;
use serde::{Deserialize, Serialize};
use sightline::{Entity, Result, Spawn, World};

use super::grid::Grid;
use super::orders::{Order, Post};
use crate::demo::arena::ground::{BANK_RADIUS, Island, position, seconds, standing, yaw_of};
use crate::demo::arena::protocol::{LOOK, Look, Stance};
use crate::demo::arena::settings::{SOLDIER, TICK_RATE};

/// It looks around once in this many ticks, and keeps its course in between.
const DECISION_TICKS: u64 = 6;
/// It heads for where its orders will put it this many seconds on.
const FORESIGHT: f64 = 0.6;
const RUN_SPEED: f64 = 4.6;
/// Slower than this it stands, which costs the server next to nothing.
const LEAST_SPEED: f64 = 0.15;
/// In radians a tick.
const TURN_RATE: f64 = 0.2;
const SIGHT: f64 = 3.0;
const SPEAR_REACH: f64 = 1.9;
/// It steps away from a soldier, or from a player, who is nearer than this.
const ELBOW_ROOM: f64 = 1.1;
const PLAYER_ROOM: f64 = 2.4;
/// Its speed for each metre of room that it lacks.
const RECOIL: f64 = 3.5;
/// Of every three spells of this many ticks it fights for two, and pushes on for one. So the armies mingle.
const SPELL_TICKS: u64 = 2 * TICK_RATE as u64;
/// Its chance to fall, on each decision within an enemy's reach.
const PERIL: f64 = 0.008;
const FALLEN_TICKS: u64 = 8 * TICK_RATE as u64;

#[derive(Serialize, Deserialize)]
pub(in crate::demo::arena) struct Soldier {
    post: Post,
    /// Sets it out of step with the others.
    seed: u32,
    velocity: DVec2,
    yaw: f64,
    wanted_yaw: f64,
    rises_at: Option<u64>,
}

impl Soldier {
    /// Spawns it where its orders are now.
    pub(super) fn spawn(world: &mut World, post: Post, look: Look, seed: u32) -> Result<(Entity, Self)> {
        let (yaw, (_, place)) = (yaw_of(post.forward()), post.orders(seconds(world)));
        let spawn = Spawn::at(standing(place, yaw)).class(world.class(SOLDIER)?);
        let entity = world.spawn(spawn.look(look.bits()).attribute(LOOK, i32::from(look.bits())))?;
        Ok((entity, Self { post, seed, velocity: DVec2::ZERO, yaw, wanted_yaw: yaw, rises_at: None }))
    }

    pub(super) fn step(
        &mut self,
        world: &mut World,
        entity: Entity,
        island: Island,
        grid: &Grid,
    ) -> Result<()> {
        let (tick, look) = (world.tick(), Look::of(world, entity)?);
        if look.stance() == Stance::Fallen {
            if *self.rises_at.get_or_insert(tick + FALLEN_TICKS) <= tick {
                (self.rises_at, self.velocity) = (None, DVec2::ZERO);
                set_stance(world, entity, Stance::Marching)?;
            }
            return Ok(());
        }
        let here = position(world.pose(entity)?);
        if (tick + u64::from(self.seed)).is_multiple_of(DECISION_TICKS) {
            let stance = self.decide(world, look, here, grid);
            set_stance(world, entity, stance)?;
        }
        if self.velocity == DVec2::ZERO && self.yaw == self.wanted_yaw {
            return Ok(());
        }
        let turn = (self.wanted_yaw - self.yaw + PI).rem_euclid(TAU) - PI;
        self.yaw =
            if turn.abs() <= TURN_RATE { self.wanted_yaw } else { self.yaw + TURN_RATE.copysign(turn) };
        world.set_pose(entity, standing(island.ashore(here + self.velocity / f64::from(TICK_RATE)), self.yaw))
    }

    /// Sets its course, and returns its stance.
    fn decide(&mut self, world: &World, look: Look, here: DVec2, grid: &Grid) -> Stance {
        let (order, place) = self.post.orders(seconds(world) + FORESIGHT);
        let (recoil, enemy) = look_around(grid, look, here, order);
        let is_pushing_on = ((world.tick() + u64::from(self.seed)) / SPELL_TICKS).is_multiple_of(3);
        let (course, facing) = match enemy.filter(|_| !is_pushing_on) {
            Some(enemy) if enemy.length() <= SPEAR_REACH => (DVec2::ZERO, enemy),
            Some(enemy) => (enemy, enemy),
            None => {
                let course = ((place - here) / FORESIGHT).clamp_length_max(RUN_SPEED);
                (course, if course.length() > RUN_SPEED / 2.0 { course } else { self.post.forward() })
            }
        };
        let velocity = (course + recoil).clamp_length_max(RUN_SPEED);
        self.velocity = if velocity.length() < LEAST_SPEED { DVec2::ZERO } else { velocity };
        self.wanted_yaw = yaw_of(facing);

        let luck = || Rng::with_seed(u64::from(self.seed) << 32 ^ world.tick()).f64();
        match order {
            _ if enemy.is_some_and(|enemy| enemy.length() <= SPEAR_REACH) && luck() < PERIL => Stance::Fallen,
            Order::Fight => Stance::Fighting,
            Order::Form | Order::Flee => Stance::Marching,
        }
    }
}

/// The velocity that gives it room, and if it is to fight, the way to its nearest enemy.
fn look_around(grid: &Grid, look: Look, here: DVec2, order: Order) -> (DVec2, Option<DVec2>) {
    let recoil_from = |offset: DVec2, room: f64| match offset.length_squared() < room * room {
        true => -offset.normalize_or_zero() * (room - offset.length()) * RECOIL,
        false => DVec2::ZERO,
    };
    let (mut recoil, mut enemy) = (recoil_from(-here, BANK_RADIUS + PLAYER_ROOM), None::<DVec2>);
    grid.within(if order == Order::Fight { SIGHT } else { PLAYER_ROOM }, here).for_each(|other| {
        let offset = other.position - here;
        recoil += recoil_from(offset, if other.team.is_some() { ELBOW_ROOM } else { PLAYER_ROOM });
        let is_enemy = order == Order::Fight && other.team.is_some_and(|team| team != look.team());
        if is_enemy && enemy.is_none_or(|nearest| offset.length_squared() < nearest.length_squared()) {
            enemy = Some(offset);
        }
    });
    (recoil, enemy)
}

/// Says whether that changed it. Figures show the look, and replicas the attribute.
pub(in crate::demo::arena) fn set_stance(world: &mut World, soldier: Entity, stance: Stance) -> Result<bool> {
    let look = Look::of(world, soldier)?;
    if look.stance() == stance {
        return Ok(false);
    }
    let bits = look.with_stance(stance).bits();
    world.set_look(soldier, bits)?;
    world.set_attribute(soldier, LOOK, bits.into())?;
    Ok(true)
}
