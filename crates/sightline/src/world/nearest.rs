//! How far each entity is from the nearest player. It is worked out when asked for, not in the tick.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::World;
use crate::ids::Row;
use crate::pose::distance_squared;
use crate::{Entity, Result, Scope};

/// The distance from an entity to the nearest player in its scope.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NearestPlayer {
    /// No tick has run since the entity was spawned.
    Unmeasured,
    /// The scope has no player.
    Nobody,
    /// In metres. A player is at 0 from itself.
    At(f64),
}

#[derive(Debug, Default)]
pub(super) struct Players {
    /// How many times each is counted as a player, which is once for each viewer whose pawn it is.
    rows: HashMap<Row, u32>,
    /// Those who are not the pawn of any viewer here.
    pub(super) elsewhere: Vec<(Scope, [f64; 3])>,
    /// Their positions, sorted by scope, with each scope's arranged as a k-d tree.
    trees: OnceLock<Vec<(Scope, [f64; 3])>>,
}

impl Players {
    pub(super) fn invalidate(&mut self) {
        self.trees.take();
    }

    pub(super) fn forget(&mut self, row: Row) {
        self.rows.remove(&row);
    }
}

impl World {
    /// How far the entity was from the nearest viewer's pawn at the last tick, whatever the ranges,
    /// budgets and audiences. Game AI can sleep on this.
    pub fn nearest_player(&self, entity: Entity) -> Result<NearestPlayer> {
        let row = self.row(entity)?;
        let Some(layer) = self.grid.layer_of(row) else { return Ok(NearestPlayer::Unmeasured) };
        let trees = self.players.trees.get_or_init(|| self.plant_trees());
        let tree = &trees[trees.partition_point(|&(scope, _)| scope < layer.scope)..];
        let tree = &tree[..tree.partition_point(|&(scope, _)| scope == layer.scope)];
        let least = search(tree, self.true_position(row), 0, f64::INFINITY);
        Ok(if tree.is_empty() { NearestPlayer::Nobody } else { NearestPlayer::At(least.sqrt()) })
    }

    /// Whether it is some viewer's pawn.
    #[doc(hidden)]
    pub fn is_played(&self, entity: Entity) -> bool {
        self.row(entity).is_ok_and(|row| self.players.rows.contains_key(&row))
    }

    pub(crate) fn add_player(&mut self, pawn: Entity) {
        if let Ok(row) = self.row(pawn) {
            *self.players.rows.entry(row).or_default() += 1;
        }
    }

    pub(crate) fn remove_player(&mut self, pawn: Entity) {
        if let Ok(row) = self.row(pawn) {
            self.players.rows.entry(row).and_replace_entry_with(|_, count| (count > 1).then_some(count - 1));
        }
    }

    /// For interest a passenger stands where its root carrier does, but a long deck is a long way.
    fn true_position(&self, row: Row) -> [f64; 3] {
        match self.traits[row.index()].carrier {
            Some(_) => self.pose_in_scope(row).position,
            None => self.anchors[row.index()],
        }
    }

    fn plant_trees(&self) -> Vec<(Scope, [f64; 3])> {
        let placed = |&row: &Row| Some((self.grid.layer_of(row)?.scope, self.true_position(row)));
        let mut players: Vec<_> = self.players.rows.keys().filter_map(placed).collect();
        players.extend(&self.players.elsewhere);
        // A tree can't split players at one point, so each point is listed once.
        players.sort_unstable_by_key(|&(scope, position)| (scope, position.map(f64::to_bits)));
        players.dedup();
        players.chunk_by_mut(|a, b| a.0 == b.0).for_each(|tree| arrange(tree, 0));
        players
    }
}

/// Splits alternately along x and z, since crowds are flat.
fn arrange(tree: &mut [(Scope, [f64; 3])], axis: usize) {
    if tree.len() > 1 {
        let (low, _, high) =
            tree.select_nth_unstable_by(tree.len() / 2, |a, b| a.1[axis].total_cmp(&b.1[axis]));
        arrange(low, 2 - axis);
        arrange(high, 2 - axis);
    }
}

/// The least of `least` and the squared distances from `point` to the tree's players.
fn search(tree: &[(Scope, [f64; 3])], point: [f64; 3], axis: usize, least: f64) -> f64 {
    let (low, rest) = tree.split_at(tree.len() / 2);
    let Some((&(_, middle), high)) = rest.split_first() else { return least };
    let offset = point[axis] - middle[axis];
    let (near, far) = if offset < 0.0 { (low, high) } else { (high, low) };
    let least = search(near, point, 2 - axis, least.min(distance_squared(point, middle)));
    if offset * offset < least { search(far, point, 2 - axis, least) } else { least }
}
