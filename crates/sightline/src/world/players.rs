//! How far each entity is from the nearest player. It is worked out when asked for, not in the tick.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::World;
use crate::ids::{Row, Scope};
use crate::pose::distance_squared;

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
    elsewhere: Vec<(Scope, [f64; 3])>,
    /// Their positions, sorted by scope, with each scope's arranged as a k-d tree.
    trees: OnceLock<Vec<(Scope, [f64; 3])>>,
}

impl Players {
    pub(super) fn add(&mut self, pawn: Row) {
        *self.rows.entry(pawn).or_default() += 1;
    }

    pub(super) fn remove(&mut self, pawn: Row) {
        self.rows.entry(pawn).and_replace_entry_with(|_, count| (count > 1).then_some(count - 1));
    }

    pub(super) fn contains(&self, row: Row) -> bool {
        self.rows.contains_key(&row)
    }

    pub(super) fn despawn(&mut self, row: Row) {
        self.rows.remove(&row);
    }

    pub(super) fn set_elsewhere(&mut self, players: impl IntoIterator<Item = (Scope, [f64; 3])>) {
        self.elsewhere.clear();
        self.elsewhere.extend(players);
        self.invalidate();
    }

    pub(super) fn invalidate(&mut self) {
        self.trees.take();
    }

    pub(super) fn nearest(&self, world: &World, row: Row) -> NearestPlayer {
        let Some((scope, position)) = locate(world, row) else { return NearestPlayer::Unmeasured };
        let trees = self.trees.get_or_init(|| self.build_trees(world));
        let tree = &trees[trees.partition_point(|player| player.0 < scope)..];
        let tree = &tree[..tree.partition_point(|player| player.0 == scope)];
        let least = search(tree, position, 0, f64::INFINITY);
        if tree.is_empty() { NearestPlayer::Nobody } else { NearestPlayer::At(least.sqrt()) }
    }

    fn build_trees(&self, world: &World) -> Vec<(Scope, [f64; 3])> {
        let mut players: Vec<_> = self.rows.keys().filter_map(|&row| locate(world, row)).collect();
        players.extend(&self.elsewhere);
        // A tree can't split players at one point, so each point is listed once.
        players.sort_unstable_by_key(|&(scope, position)| (scope, position.map(f64::to_bits)));
        players.dedup();
        players.chunk_by_mut(|a, b| a.0 == b.0).for_each(|tree| arrange(tree, 0));
        players
    }
}

/// Uses a passenger's true position and not its anchor, since a carrier can be large.
fn locate(world: &World, row: Row) -> Option<(Scope, [f64; 3])> {
    let scope = world.space.grid().layer_of(row)?.scope;
    let aboard = world.transforms.carrier(row).map(|_| world.transforms.pose_in_scope(row).position);
    Some((scope, aboard.unwrap_or(world.anchor(row))))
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
