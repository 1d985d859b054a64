//! Movers of every kind, over links that are good enough for lines until they suddenly aren't. Whatever is lost, late or
//! doubled, each pose that a client has is the entity's own of that tick.

use fastrand::Rng;
use glam::{DVec3, Quat, Vec3};
use sightline::sim::{Conditions, Rig};
use sightline::{Config, Entity, Pose, Result, Rotation, RotationForm, Spawn, ViewerId};

use crate::seeds::Seeds;

const TICKS: u64 = 400;
/// Long enough for a message that has been lost several times.
const SETTLING: u64 = 300;
const MOVERS: usize = 70;
/// Each with how many degrees a rotation may be off.
const FORMS: [(RotationForm, f32); 3] =
    [(RotationForm::Yaw, 1.42), (RotationForm::YawPitch, 1.6), (RotationForm::Full, 0.15)];

struct Mover {
    entity: Entity,
    form: usize,
    /// Each is per tick.
    position: DVec3,
    velocity: DVec3,
    angles: Vec3,
    spin: Vec3,
    /// How hard it steers.
    agility: f64,
    /// Its pose in its carrier's frame on each tick, from its first.
    past: Vec<(u64, Pose)>,
}

impl Mover {
    fn spawn(rig: &mut Rig, dice: &mut Rng) -> Result<Self> {
        let (form, position) = (dice.usize(..FORMS.len()), around(dice) * 50.0);
        let class = rig.world().class(&form.to_string())?;
        let entity = rig.world_mut().spawn(Spawn::at(position.to_array()).class(class))?;
        let agility = [0.0, 0.002, 0.02, 0.3, 4.0][dice.usize(..5)];
        let (velocity, (angles, spin, past)) = (around(dice) * 0.2, Default::default());
        Ok(Self { entity, form, position, velocity, angles, spin, agility, past })
    }

    fn advance(&mut self, rig: &mut Rig, dice: &mut Rng) -> Result<()> {
        match dice.u32(..100) {
            0 => (self.velocity, self.spin) = Default::default(),

            1..17 => {
                self.velocity = self.velocity * 0.9 + around(dice) * self.agility;
                self.spin = (around(dice) * self.agility).as_vec3();
            }
            _ => {}
        }
        let (teleports, pauses) = (dice.u32(..300) == 0, dice.u32(..30) == 0);
        if !pauses {
            self.position += if teleports { around(dice) * 0.1 } else { self.velocity };
            self.angles += self.spin;
        }
        let rotation = match FORMS[self.form].0 {
            RotationForm::Yaw => Rotation::from_yaw(self.angles.x),
            RotationForm::YawPitch => Rotation::from_yaw_pitch(self.angles.x, self.angles.y.sin()),
            _ => Rotation::from_quat(Quat::from_scaled_axis(self.angles).to_array()),
        };
        let (world, pose) = (rig.world_mut(), Pose::at(self.position.to_array()).with_rotation(rotation));
        if teleports { world.teleport(self.entity, pose) } else { world.set_pose(self.entity, pose) }
    }

    /// Says whether the client has a replica of it.
    fn check(&self, rig: &Rig, viewer: ViewerId, seed: u64) -> bool {
        let Some(replica) = rig.replica(viewer, self.entity) else { return false };
        let (tick, seen) = (replica.latest_tick(), replica.latest_local_pose());
        let truth = self.past[(tick - self.past[0].0) as usize].1;
        let rounded = truth.position.map(|metres| (metres * 64.0).round_ties_even() / 64.0);
        assert_eq!(seen.position, rounded, "seed {seed}, tick {tick}");
        let [seen, truth] =
            [seen, truth].map(|pose| Quat::from_array(pose.rotation.to_quat()).as_dquat().normalize());
        let off = 2.0 * seen.dot(truth).abs().min(1.0).acos().to_degrees();
        assert!(off <= FORMS[self.form].1.into(), "seed {seed}, tick {tick}: a rotation is {off}° off");
        true
    }
}

fn around(dice: &mut Rng) -> DVec3 {
    DVec3::new(dice.f64(), dice.f64(), dice.f64()) * 2.0 - 1.0
}

fn weather(dice: &mut Rng) -> Conditions {
    let calm = Conditions::default().latency_ms([0, 50, 300][dice.usize(..3)]);
    match dice.u32(..8) {
        0 => calm.loss(0.6),
        1 => calm.jitter_ms(150).duplication(0.2),
        2 => calm.outage(true),
        3..6 => calm.loss(0.03).jitter_ms(15),
        _ => calm,
    }
}

/// Something other than a move, that changes what a client can guess from.
fn meddle(rig: &mut Rig, viewer: ViewerId, movers: &mut [Mover], dice: &mut Rng) -> Result<()> {
    let (at, other) = (dice.usize(..MOVERS), movers[dice.usize(..MOVERS)].entity);
    let entity = movers[at].entity;
    match dice.u32(..40) {
        0..12 => rig.server_mut().viewer_mut(viewer)?.set_interval(entity, dice.u8(1..=5))?,
        12 => {
            rig.world_mut().despawn(entity)?;
            movers[at] = Mover::spawn(rig, dice)?;
        }
        13..16 if rig.world().passengers(entity)?.count() == 0 && entity != other => {
            rig.world_mut().board(entity, other)?;
        }
        16..24 => rig.world_mut().alight(entity)?,
        24 => rig.server_mut().viewer_mut(viewer)?.set_byte_budget([0, 0, 0, 3_000][dice.usize(..4)])?,
        _ => {}
    }
    Ok(())
}

fn play(seed: u64) -> Result<()> {
    let (mut dice, mut config) = (Rng::with_seed(seed), Config::default());
    config.interest.radius = 1e5;
    config.streaming.max_datagram_size = [512, 1100][dice.usize(..2)];
    (config.streaming.full_rate_cap, config.streaming.engaged_full_rate_cap) = (0, 0);
    for (name, &(form, _)) in FORMS.iter().enumerate() {
        config.classes.entry(name.to_string()).or_default().rotation = Some(form);
    }
    let mut rig = Rig::new(config.seeded(1), Conditions::default(), seed)?;
    let viewer = rig.world_mut().spawn(Spawn::at([0.0; 3])).and_then(|hero| rig.join(hero))?;
    let mut movers = (0..MOVERS).map(|_| Mover::spawn(&mut rig, &mut dice)).collect::<Result<Vec<_>>>()?;
    let mut changes_at = 30;
    for tick in 0..TICKS + SETTLING {
        if tick == TICKS {
            rig.set_conditions(Conditions::default())?;
            rig.server_mut().viewer_mut(viewer)?.set_byte_budget(0)?;
        } else if tick < TICKS {
            meddle(&mut rig, viewer, &mut movers, &mut dice)?;
            for mover in &mut movers {
                mover.advance(&mut rig, &mut dice)?;
            }
            if tick == changes_at {
                rig.set_conditions(weather(&mut dice))?;
                changes_at += [1, 2, 3, 5, 20, 60][dice.usize(..6)];
            }
        }
        rig.step()?;
        for mover in &mut movers {
            mover.past.push((rig.world().tick(), rig.world().pose(mover.entity)?));
            mover.check(&rig, viewer, seed);
        }
    }
    // Each last pose has arrived.
    for mover in &mut movers {
        let now = mover.past[mover.past.len() - 1].1;
        mover.past.iter_mut().for_each(|(_, pose)| *pose = now);
        assert!(mover.check(&rig, viewer, seed), "seed {seed}: a mover is missing");
    }
    Ok(())
}

#[test]
fn no_loss_or_lateness_gives_a_client_a_pose_that_its_entity_never_had() {
    Seeds::chosen_or(0..60).play(|seed, (): &mut ()| play(seed).unwrap());
}
