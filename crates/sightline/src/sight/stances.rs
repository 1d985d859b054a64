//! Each entity's body and speed, as the walls see them.

use std::ops::Index;

use glam::{Vec3, Vec3A, Vec3Swizzles};

use crate::config::ClassSight;
use crate::ids::{Row, Scope};
use crate::time::Tick;
use crate::walls::Reach;
use crate::world::World;

/// One that stands on the ground may jump at this share of its speed.
const JUMP: f32 = 0.4;
/// One that falls gathers speed, to this many times what it has.
const FALLING: f32 = 1.5;
/// A measured speed counts up to this many times the class's. More is a teleport that the game has not declared.
const FASTEST: f32 = 3.0;
/// In metres. The soles are left out, or they would show under every wall that ends at the floor.
const SOLES: f32 = 0.05;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stance {
    /// In its scope's scene.
    centre: Vec3,
    radius: f32,
    half_height: f32,
    /// How fast it could move, in metres a second.
    run: f32,
    rise: f32,
    fall: f32,
    velocity: Vec3,
    /// It has just gone through a wall without a teleport, so the next may not stop it either.
    is_phasing: bool,
    pub(super) team: u16,
    pub(super) is_subject: bool,
    /// What was known of it until this tick is void: it is new, gone, far from where it was or on another side.
    pub(super) is_renewed: bool,
}

impl Stance {
    /// The body of one whose position is this.
    fn new(position: Vec3, velocity: Vec3, class: &ClassSight) -> Self {
        let (speed, bottom) = (class.speed, (class.body_bottom + SOLES).min(class.body_top));
        Self {
            centre: position + Vec3::Y * bottom.midpoint(class.body_top),
            radius: class.body_radius,
            half_height: (class.body_top - bottom) / 2.0,
            run: velocity.xz().length().clamp(speed, FASTEST * speed),
            rise: velocity.y.clamp(JUMP * speed, FASTEST * speed),
            fall: (-velocity.y * FALLING).clamp(0.0, FASTEST * speed),
            velocity: velocity.clamp_length_max(FASTEST * speed),
            ..Self::default()
        }
    }

    /// An eye that belongs to no entity.
    pub(super) fn camera(position: Vec3A, world: &World) -> Self {
        Self::new(Vec3::ZERO, Vec3::ZERO, &world.classes[0].sight).as_eye(position.into(), world)
    }

    fn as_eye(self, centre: Vec3, world: &World) -> Self {
        let radius = world.config.sight.eye_radius as f32;
        Self { centre, radius, half_height: radius, ..self }
    }

    /// Where it could be within so many seconds.
    #[inline]
    pub(super) fn reach(&self, seconds: f32) -> Reach {
        let Self { centre, radius, half_height, run, rise, fall, velocity, is_phasing, .. } = *self;
        Reach {
            centre: centre.into(),
            radius,
            half_height,
            run: run * seconds,
            rise: rise * seconds,
            fall: fall * seconds,
            lead: (velocity * seconds).into(),
            is_phasing,
        }
    }
}

/// What only an entity's own update reads.
#[derive(Clone, Copy, Debug, Default)]
struct Motion {
    position: Vec3,
    /// Smoothed over a few ticks, since a tick may apply none of a player's inputs, or two.
    velocity: Vec3,
    scope: Scope,
    updated_at: Tick,
    phases_until: Tick,
}

/// By row. They are empty while the world has no walls.
#[derive(Debug, Default)]
pub(super) struct Stances {
    stances: Vec<Stance>,
    motions: Vec<Motion>,
    /// Those whose stance changes in the next tick even if they don't.
    unsettled: Vec<Row>,
    spare: Vec<Row>,
}

impl Index<Row> for Stances {
    type Output = Stance;

    #[inline]
    fn index(&self, row: Row) -> &Stance {
        &self.stances[row.index()]
    }
}

impl Stances {
    pub(super) fn eye(&self, world: &World, row: Row) -> Stance {
        let height = world.class_at(row).sight.eye;
        self[row].as_eye(self.motions[row.index()].position + Vec3::Y * height, world)
    }

    /// Whether the last tick has seen the entity's row.
    pub(super) fn has(&self, row: Row) -> bool {
        row.index() < self.stances.len()
    }

    pub(super) fn update(&mut self, world: &World) {
        if world.walls.is_empty() {
            return *self = Self::default();
        }
        self.stances.resize(world.entities.rows(), Stance::default());
        self.motions.resize(world.entities.rows(), Motion::default());
        let mut due = std::mem::replace(&mut self.unsettled, std::mem::take(&mut self.spare));
        due.extend(world.dirty.iter().map(|(row, _)| row));
        while let Some(row) = due.pop() {
            if self.motions[row.index()].updated_at != world.tick {
                self.update_row(world, row, world.is_displaced(row));
                // They move with it, also where it only walks about a carrier of its own.
                if world.has_carriers() {
                    due.extend(world.transforms.passengers(row));
                }
            }
        }
        self.spare = due;
    }

    fn update_row(&mut self, world: &World, row: Row, is_displaced: bool) {
        let (scope, former, motion) =
            (world.properties[row].scope, self[row], &mut self.motions[row.index()]);
        let mut is_renewed = is_displaced || motion.scope != scope || world.walls.is_renewed(scope);
        let mut stance = Stance::default();
        if let Some(scene) = world.walls.scene(scope).filter(|_| world.entities.is_alive(row)) {
            let place = |row| Vec3::from(scene.place(world.transforms.pose_in_scope(row).position));
            let (position, family) =
                (place(row), || std::iter::once(row).chain(world.transforms.carriers_of(row)));
            let measured = (position - motion.position) * world.config.tick_rate as f32;
            motion.velocity = if is_renewed { Vec3::ZERO } else { motion.velocity.midpoint(measured) };
            motion.position = position;

            // What is not subject itself, such as a flag, would give away whoever carries it.
            let subject = family().find(|&it| world.is_subject_to_walls(it));
            let body = subject.unwrap_or(row);
            stance = Stance {
                team: family()
                    .find_map(|it| Some(world.properties[it].team).filter(|&team| team != 0))
                    .unwrap_or(0),
                is_subject: subject.is_some() && world.walls.barrier(row).is_none(),
                ..Stance::new(
                    if body == row { position } else { place(body) },
                    motion.velocity,
                    &world.class_at(body).sight,
                )
            };
            // Only those who are faster than they should be are worth a ray.
            if !is_renewed
                && measured.length() > world.class_at(body).sight.speed
                && scene.is_solid_between(former.centre.into(), stance.centre.into())
            {
                motion.phases_until = world.tick + u64::from(world.config.tick_rate);
            }
            stance.is_phasing = !is_renewed && world.tick < motion.phases_until;
        } else {
            motion.velocity = Vec3::ZERO;
        }
        if is_renewed {
            motion.phases_until = Tick::ZERO;
        }
        let kind = |it: Stance| (it.team, it.is_subject, it.is_phasing);
        is_renewed |= kind(stance) != kind(former);
        (motion.scope, motion.updated_at) = (scope, world.tick);
        self.stances[row.index()] = Stance { is_renewed, ..stance };
        if is_renewed || stance.is_phasing || motion.velocity.length_squared() > 1e-4 {
            self.unsettled.push(row);
        }
    }
}
