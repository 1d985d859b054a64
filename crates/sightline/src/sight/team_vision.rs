//! What the members of each team see between them. Every entity of a team that is played is a *scout*, whether or not
//! it is a pawn.

use hashbrown::HashSet;
use rayon::prelude::*;

use super::stances::Stances;
use super::watch::Gaze;
use super::{Eyes, Lookout, Sightings};
use crate::ids::{Entity, Row};
use crate::pose::distance_squared;
use crate::simd::{Hits, Kernels};
use crate::world::{Probe, World};

#[derive(Debug)]
struct Scout {
    entity: Entity,
    lookout: Lookout,
    rays: u64,
}

#[derive(Debug, Default)]
pub(super) struct TeamVision {
    /// In order of entity.
    scouts: Vec<Scout>,
    seen: HashSet<(u16, Row)>,
}

impl TeamVision {
    pub(super) fn see(&self, team: u16, row: Row) -> bool {
        self.seen.contains(&(team, row))
    }

    pub(super) fn cost(&self) -> [u64; 2] {
        self.scouts.iter().fold([0; 2], |[pairs, rays], it| [pairs + it.lookout.len() as u64, rays + it.rays])
    }

    pub(super) fn update(&mut self, world: &World, stances: &Stances, kernels: Kernels) {
        if world.walls.is_empty() {
            return *self = Self::default();
        }
        let period = u64::from(world.config.tick_rate / world.config.interest.pass_rate).max(1);
        let team = |entity| world.row(entity).map_or(0, |row| stances[row].team);
        self.scouts.retain(|scout| team(scout.entity) != 0);
        if world.tick.0.is_multiple_of(period) {
            self.muster(world, stances);
        }
        let tick = |(hits, sightings): &mut (Hits, Sightings), scout: &mut Scout| {
            let row = scout.entity.row();
            let eyes = Eyes { scope: world.properties[row].scope, pawn: Some(row), foci: &[], latency: 0.0 };
            let Some(gaze) = Gaze::new(world, stances, None, eyes) else { return };
            scout.lookout.update(&gaze, sightings);
            if (world.tick.0.wrapping_add(world.net_id_at(row).get())).is_multiple_of(period)
                || gaze.eye.is_renewed
            {
                scout.scan(&gaze, kernels, hits);
            }
            scout.rays = gaze.scene.rays();
        };
        if world.config.parallel {
            self.scouts.par_iter_mut().for_each_init(Default::default, tick);
        } else {
            let mut scratch = Default::default();
            self.scouts.iter_mut().for_each(|scout| tick(&mut scratch, scout));
        }
        self.seen.clear();
        for Scout { entity, lookout, .. } in &self.scouts {
            self.seen.extend(lookout.open().map(|row| (team(*entity), row)));
        }
    }

    fn muster(&mut self, world: &World, stances: &Stances) {
        let members =
            || world.entities.living().filter(|&row| stances[row].team != 0).map(|row| world.handle(row));
        let side = |entity: Entity| (world.properties[entity.row()].scope, stances[entity.row()].team);
        let played: HashSet<_> = members().filter(|&entity| world.is_played(entity)).map(side).collect();
        self.scouts.retain(|scout| played.contains(&side(scout.entity)));
        let known = self.scouts.len();
        for entity in members().filter(|&entity| played.contains(&side(entity))) {
            if self.scouts[..known].binary_search_by_key(&entity, |scout| scout.entity).is_err() {
                self.scouts.push(Scout { entity, lookout: Lookout::default(), rays: 0 });
            }
        }
        self.scouts.sort_unstable_by_key(|scout| scout.entity);
    }
}

impl Scout {
    /// Follows the enemies that are within their range of it.
    fn scan(&mut self, gaze: &Gaze<'_>, kernels: Kernels, hits: &mut Hits) {
        let (world, position) = (gaze.world, gaze.world.anchor(self.entity.row()));
        hits.clear();
        for layer in world.space.grid().layers(gaze.scope) {
            world.space.grid().scan(
                kernels,
                layer,
                &Probe::around(position, position, layer.key.reach()),
                hits,
            );
        }
        let is_in_range =
            |row| distance_squared(position, world.anchor(row)) <= world.properties[row].range.powi(2);
        for (row, _) in hits.iter().filter(|&(row, _)| gaze.concerns(row) && is_in_range(row)) {
            self.lookout.covers(gaze, row);
        }
        self.lookout.sweep();
    }
}
