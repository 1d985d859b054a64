//! Two armies that march, clash, scatter and regroup, for ever.

mod grid;
mod orders;
mod soldier;

use fastrand::Rng;
use glam::DVec2;
use indexmap::IndexMap;
use sightline::{Entity, NetId, Result, World};

use self::grid::{Body, Grid};
use self::orders::Post;
pub(super) use self::soldier::{Soldier, set_stance};
use super::formation::Formation;
use super::ground::{Island, position};
use super::protocol::{Look, Stance, Team};
use super::settings::{PLAYER, SOLDIER};

/// The soldiers that this server moves.
pub(super) struct Armies {
    island: Island,
    soldiers: IndexMap<Entity, Soldier>,
    grid: Grid,
}

impl Armies {
    pub(super) fn new(island: Island) -> Self {
        Self { island, soldiers: IndexMap::new(), grid: Grid::new(island.radius()) }
    }

    /// Spawns those whose homes, where they are drawn up, are in a part of the island.
    pub(super) fn muster(&mut self, world: &mut World, is_here: impl Fn(DVec2) -> bool) -> Result<()> {
        let crowd = self.island.crowd();
        for (team, count) in [(Team::Red, crowd.div_ceil(2)), (Team::Blue, crowd / 2)] {
            let (formation, mut random) = (Formation::of(count), Rng::with_seed(team as u64));
            for place in (0..count).map(|number| formation.place(number)) {
                let (post, seed) = (Post::new(team, &place, &mut random), random.u32(..));
                if is_here(post.home()) {
                    let look = Look::new(team, place.regiment, place.bears_banner);
                    self.soldiers.extend([Soldier::spawn(world, post, look, seed)?]);
                }
            }
        }
        Ok(())
    }

    /// Notes where the players and the standing soldiers of these worlds are.
    pub(super) fn survey(&mut self, worlds: &[&World]) -> Result<()> {
        if self.island.crowd() == 0 {
            return Ok(());
        }
        self.grid.clear();
        for world in worlds {
            let (players, soldiers) = (world.class(PLAYER)?, world.class(SOLDIER)?);
            for entity in world.entities() {
                let (class, look) = (world.class_of(entity)?, Look::of(world, entity)?);
                if class == players || class == soldiers && look.stance() != Stance::Fallen {
                    let (net_id, position) = (world.net_id(entity)?, position(world.pose(entity)?));
                    self.grid.insert(Body {
                        net_id,
                        position,
                        team: (class == soldiers).then(|| look.team()),
                    });
                }
            }
        }
        Ok(())
    }

    /// The soldiers who stood near a point at the last survey.
    pub(super) fn within(&self, reach: f64, of: DVec2) -> impl Iterator<Item = NetId> {
        self.grid.within(reach, of).filter(|body| body.team.is_some()).map(|body| body.net_id)
    }

    pub(super) fn step(&mut self, world: &mut World) -> Result<()> {
        let mut soldiers = self.soldiers.iter_mut();
        soldiers.try_for_each(|(&entity, soldier)| soldier.step(world, entity, self.island, &self.grid))
    }

    pub(super) fn soldier(&self, entity: Entity) -> Option<&Soldier> {
        self.soldiers.get(&entity)
    }

    /// Takes out a soldier who leaves for another worker.
    pub(super) fn discharge(&mut self, entity: Entity) -> Option<Soldier> {
        self.soldiers.swap_remove(&entity)
    }

    pub(super) fn enlist(&mut self, entity: Entity, soldier: Soldier) {
        self.soldiers.insert(entity, soldier);
    }
}

pub(super) fn is_soldier(world: &World, entity: Entity) -> Result<bool> {
    Ok(world.class_name(world.class_of(entity)?)? == SOLDIER)
}
