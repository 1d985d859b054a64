//! Which walls each scope has.

use std::collections::BTreeMap;

use super::{World, Writes};
use crate::error::Result;
use crate::ids::{Entity, Row, Scope};
use crate::on::On;
use crate::walls::{Barrier, Barriers, Scene, WallLine, Walls};

#[derive(Debug, Default)]
pub(crate) struct WallTable {
    levels: BTreeMap<On, Walls>,
    barriers: BTreeMap<Row, Barrier>,
    /// As of the last commit.
    placed: BTreeMap<Scope, Barriers>,
    /// Where this tick has brought other walls, the first or none, and where it has changed barriers.
    renewed: Vec<On>,
    stirred: Vec<Scope>,
}

impl WallTable {
    pub(crate) fn is_empty(&self) -> bool {
        self.levels.is_empty() && self.placed.is_empty()
    }

    /// `None` if the scope has no walls.
    #[inline]
    pub(crate) fn scene(&self, scope: Scope) -> Option<Scene<'_>> {
        if self.is_empty() { None } else { Scene::new(self.level(scope), self.placed.get(&scope)) }
    }

    pub(crate) fn is_renewed(&self, scope: Scope) -> bool {
        self.renewed.iter().any(|&on| on == On::World || on == On::Scope(scope))
    }

    pub(crate) fn is_stirred(&self, scope: Scope) -> bool {
        self.stirred.contains(&scope)
    }

    pub(crate) fn barrier(&self, row: Row) -> Option<Barrier> {
        self.barriers.get(&row).copied()
    }

    pub(super) fn despawn(&mut self, row: Row) {
        self.barriers.remove(&row);
    }

    pub(super) fn finish(&mut self) {
        self.renewed.clear();
        self.stirred.clear();
    }

    fn level(&self, scope: Scope) -> Option<&Walls> {
        self.levels.get(&On::Scope(scope)).or_else(|| self.levels.get(&On::World))
    }
}

impl World {
    /// The level of a scope: its own, or else the world's.
    pub fn walls(&self, scope: Scope) -> Option<&Walls> {
        self.walls.level(scope)
    }

    /// Every level that has been set, and on what.
    pub fn levels(&self) -> impl Iterator<Item = (On, &Walls)> {
        self.walls.levels.iter().map(|(&on, walls)| (on, walls))
    }

    /// Sets the level of one scope, or of all that have none of their own. From the next tick on, a viewer is sent
    /// nothing of an entity that these walls *cover*.
    pub fn set_walls(&mut self, on: On, walls: Option<Walls>) {
        if self.walls.levels.get(&on) != walls.as_ref() {
            self.walls.levels.remove(&on);
            self.walls.levels.extend(walls.map(|walls| (on, walls)));
            self.walls.renewed.push(on);
        }
    }

    /// The entity's barrier.
    pub fn barrier(&self, entity: Entity) -> Result<Option<Barrier>> {
        Ok(self.walls.barrier(self.row(entity)?))
    }

    /// Makes the entity block sight, as a door or smoke does, or with `None` no longer. It is never covered itself.
    pub fn set_barrier(&mut self, entity: Entity, barrier: Option<Barrier>) -> Result<()> {
        let row = self.row(entity)?;
        barrier.iter().try_for_each(Barrier::check)?;
        if self.walls.barrier(row) != barrier {
            self.walls.despawn(row);
            self.walls.barriers.extend(barrier.map(|barrier| (row, barrier)));
            self.dirty.mark(row, Writes::CHANGED);
        }
        Ok(())
    }

    /// The sides of a scope's barriers as a map shows them, as of the last tick.
    pub fn barrier_plan(&self, scope: Scope) -> impl Iterator<Item = WallLine> {
        self.walls.scene(scope).into_iter().flat_map(|scene| scene.barrier_plan())
    }

    /// Whether walls can cover the entity, its carriers aside. Who sees it is then decided for each viewer.
    #[inline]
    pub(crate) fn is_subject_to_walls(&self, row: Row) -> bool {
        self.walls.scene(self.properties[row].scope).is_some()
            && self.class_at(row).sight.is_subject
            && self.walls.barrier(row).is_none()
    }

    /// Places the barriers, and has every entity looked at afresh where the walls are new.
    pub(super) fn commit_walls(&mut self) {
        if !self.walls.barriers.is_empty() || !self.walls.placed.is_empty() {
            self.place_barriers();
        }
        if !self.walls.renewed.is_empty() {
            let renewed =
                self.entities.living().filter(|&row| self.walls.is_renewed(self.properties[row].scope));
            renewed.for_each(|row| self.dirty.mark(row, Writes::CHANGED));
        }
    }

    fn place_barriers(&mut self) {
        let mut scopes = BTreeMap::from_iter(self.walls.placed.keys().map(|&scope| (scope, Vec::new())));
        for (&row, &barrier) in &self.walls.barriers {
            let placed = (barrier, self.net_id_at(row), self.transforms.pose_in_scope(row));
            scopes.entry(self.properties[row].scope).or_default().push(placed);
        }
        let walls = &mut self.walls;
        for (scope, mut placed) in scopes {
            // Rows depend on hidden entities, and the order in which faces are tried can tip a verdict.
            placed.sort_unstable_by_key(|&(_, net_id, _)| net_id);
            let former = walls.placed.get(&scope);
            if former.is_some_and(|it| it.placed() == placed) && !walls.is_renewed(scope) {
                continue;
            }
            let level = Scene::new(walls.level(scope), None).map(|scene| scene.origin());
            if level.is_none() && (former.is_none() || placed.is_empty()) {
                walls.renewed.push(On::Scope(scope));
            }
            let origin =
                level.or(former.map(Barriers::origin)).unwrap_or_else(|| placed[0].2.position.into());
            walls.stirred.push(scope);
            walls.placed.remove(&scope);
            walls.placed.extend((!placed.is_empty()).then(|| (scope, Barriers::new(origin, placed))));
        }
    }
}
