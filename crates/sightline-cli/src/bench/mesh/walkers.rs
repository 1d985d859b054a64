//! The game: walkers who never stand, in a square that lies inside one zone.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use fastrand::Rng;
use glam::DVec2;
use serde::{Deserialize, Serialize};
use sightline::{AttributeId, Audience, Entity, PlayerId, Pose, Scope, Spawn, World};
use sightline_mesh::{Game, MeshConfig, Reception, Result, Shard, Zone};

pub(super) const ENTITIES: usize = 4_000;
/// They are the first of the entities, and a player's id is its walker's number plus one.
pub(super) const PLAYERS: usize = 16;
/// Tells a walker from the others even if it is spawned again, under another net id.
pub(super) const NUMBER: AttributeId = AttributeId(1);
/// The lowest and the highest x and z.
const SQUARE: [f64; 2] = [56.0, 456.0];
const SPEED: f64 = 3.0;
/// The mean time between two turns, in seconds.
const LEG: f64 = 10.0;

/// A straight walk that turns at random, and at the square's edges.
#[derive(Serialize, Deserialize)]
pub(super) struct Course {
    stride: DVec2,
    random: u64,
}

impl Course {
    pub(super) fn new(seed: u64, tick_rate: u32) -> Self {
        let mut random = Rng::with_seed(seed);
        let stride = DVec2::from_angle(random.f64() * TAU) * SPEED / f64::from(tick_rate);
        Self { stride, random: random.u64(..) }
    }

    /// The next tick's stride for one who stands here.
    pub(super) fn stride(&mut self, here: DVec2) -> DVec2 {
        let mut random = Rng::with_seed(self.random);
        if random.f64() < self.stride.length() / (SPEED * LEG) {
            self.stride = DVec2::from_angle(random.f64() * TAU).rotate(self.stride);
        }
        self.random = random.get_seed();
        for axis in 0..2 {
            if !(SQUARE[0]..=SQUARE[1]).contains(&here[axis]) {
                self.stride[axis] = self.stride[axis].copysign(SQUARE[0] - here[axis]);
            }
        }
        self.stride
    }
}

#[derive(Serialize, Deserialize)]
struct Walker {
    /// A pawn has none, and follows its player's inputs.
    course: Option<Course>,
    /// The last step that it took part in, which is the age of a copy.
    tick: u64,
}

pub(super) struct Walkers {
    seed: u64,
    tick_rate: u32,
    zone: Zone,
    walkers: BTreeMap<Entity, Walker>,
    tick: u64,
    oldest_restored: Option<u64>,
}

impl Walkers {
    pub(super) fn new(config: &MeshConfig, seed: u64) -> Self {
        let (tick_rate, zone) = (config.engine.tick_rate, config.zone_at(Scope::PUBLIC, [SQUARE[0]; 3]));
        Self { seed, tick_rate, zone, walkers: BTreeMap::new(), tick: 0, oldest_restored: None }
    }

    /// That of its last step.
    pub(super) fn tick(&self) -> u64 {
        self.tick
    }

    /// The tick of the oldest state that has been restored here.
    pub(super) fn oldest_restored(&self) -> Option<u64> {
        self.oldest_restored
    }

    fn spawn(&mut self, world: &mut World, number: usize) -> Result<Entity> {
        let mut random = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ number as u64);
        let [x, z] = [(); 2].map(|()| SQUARE[0] + random.f64() * (SQUARE[1] - SQUARE[0]));
        let spawn = Spawn::at([x, 0.0, z]).attribute_for(Audience::Cleared(0), NUMBER, number as i32);
        let course = (number >= PLAYERS).then(|| Course::new(random.u64(..), self.tick_rate));
        let entity = world.spawn(spawn)?;
        self.walkers.insert(entity, Walker { course, tick: world.tick() });
        Ok(entity)
    }
}

impl Game for Walkers {
    fn populate(&mut self, world: &mut World, zone: Zone) -> Result<()> {
        if zone != self.zone {
            return Ok(());
        }
        (PLAYERS..ENTITIES).try_for_each(|number| self.spawn(world, number).map(drop))
    }

    fn join(&mut self, world: &mut World, player: PlayerId, _: &str) -> Result<Reception> {
        self.spawn(world, player.0 as usize - 1).map(Reception::Pawn)
    }

    fn leave(&mut self, world: &mut World, _: PlayerId, pawn: Option<Entity>) -> Result<()> {
        let Some(pawn) = pawn else { return Ok(()) };
        self.walkers.remove(&pawn);
        Ok(world.despawn(pawn)?)
    }

    fn step(&mut self, shard: &mut Shard) -> Result<()> {
        for player in shard.players() {
            while let (Some(pawn), Some(input)) = (shard.pawn(player), shard.viewer_mut(player)?.next_input())
            {
                let stride: DVec2 = input.decode()?;
                walk(shard.world_mut(), pawn, |_| stride)?;
            }
        }
        self.tick = shard.world().tick();
        for (&entity, walker) in &mut self.walkers {
            walker.tick = self.tick;
            if let Some(course) = &mut walker.course {
                walk(shard.world_mut(), entity, |here| course.stride(here))?;
            }
        }
        Ok(())
    }

    fn pack(&mut self, _: &World, entity: Entity) -> Result<Vec<u8>> {
        Ok(encode(self.walkers.remove(&entity).as_ref()))
    }

    fn checkpoint(&self, _: &World, entity: Entity) -> Result<Option<Vec<u8>>> {
        Ok(Some(encode(self.walkers.get(&entity))))
    }

    fn unpack(&mut self, _: &mut World, entity: Entity, packed: &[u8]) -> Result<()> {
        let walker: Option<Walker> = postcard::from_bytes(packed).expect("it is what `encode` gave");
        self.walkers.extend(walker.map(|walker| (entity, walker)));
        Ok(())
    }

    fn restored(&mut self, _: &mut Shard, entities: &[Entity]) -> Result<()> {
        // One that is back without its state has lost all of its past.
        let ticks = entities.iter().map(|entity| self.walkers.get(entity).map_or(0, |walker| walker.tick));
        self.oldest_restored = ticks.chain(self.oldest_restored).min();
        Ok(())
    }
}

pub(super) fn position(pose: Pose) -> DVec2 {
    DVec2::new(pose.position[0], pose.position[2])
}

fn walk(world: &mut World, entity: Entity, stride: impl FnOnce(DVec2) -> DVec2) -> Result<()> {
    let here = position(world.pose(entity)?);
    let next = here + stride(here);
    Ok(world.set_pose(entity, Pose::at([next.x, 0.0, next.y]))?)
}

fn encode(walker: Option<&Walker>) -> Vec<u8> {
    postcard::to_allocvec(&walker).expect("a walker is plain data")
}
