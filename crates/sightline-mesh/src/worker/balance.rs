//! Moving work from hot workers to cool ones, and merging the parts of a zone that has cooled.
//!
//! Only a worker's whole load is measured. Within the worker it is put down to the entities, in equal shares.

use std::collections::BTreeMap;

use super::context::Context;
use super::cooling::Cooling;
use super::placement::{Placement, can_take_over};
use crate::division::{Axis, Division};
use crate::id::{NodeId, Zone};
use crate::message::Vitals;

/// A worker is hot only if it is this far above the mean, too.
const ABOVE_MEAN: f64 = 1.2;
// The next four are shares of the load at which a worker is hot.
/// What is given away leaves the giver no lower than this, or the mean.
const TARGET: f64 = 0.6;
/// Less is not worth giving away.
const LEAST_GIFT: f64 = 0.1;
/// A part is merged if its neighbour's worker would stay under this, or if it has next to nothing and that
/// worker is not hot.
const COOL: f64 = 0.7;
const NEGLIGIBLE: f64 = 0.04;
const MAX_PARTS: usize = 64;

/// A zone and the number of one of its parts.
type PartId = (Zone, usize);

#[derive(Debug, Default)]
pub(super) struct Balance {
    cooling: Cooling,
}

impl Balance {
    /// `owned` are the zones of which it may give parts away.
    pub(super) fn review(&mut self, cx: &Context, own: Vitals, owned: &[Zone], placement: &mut Placement) {
        let (mesh, id) = (cx.peers.assignment(), cx.peers.id());
        let others = mesh.willing_workers().filter(|&worker| can_take_over(cx.peers, worker));
        let others: BTreeMap<_, _> = others.filter_map(|it| Some((it, cx.peers.beat(it)?.vitals))).collect();
        let mean =
            (share(own) + others.values().copied().map(share).sum::<f64>()) / (others.len() + 1) as f64;
        let hot = cx.config.hot_load.max(ABOVE_MEAN * mean);
        let is_divided = owned.iter().any(|zone| mesh.divisions.contains_key(zone));
        self.cooling.follow(cx.now, mesh);
        if !own.is_steady || cx.peers.is_draining() || !(is_divided || share(own) > hot) {
            return;
        }
        let (parts, each) = (survey(cx, owned), share(own) / cx.shard.world().len().max(1) as f64);

        // The hottest worker gives to the coolest, the next to the next, and so on.
        let rank = others.iter().filter(|&(&worker, it)| (it.load, worker) > (own.load, id)).count();
        let mut steady =
            Vec::from_iter(others.iter().filter(|(_, it)| it.is_steady).map(|(&id, it)| (it.load, id)));
        steady.sort_unstable();
        if let Some(&(_, to)) = steady.get(rank).filter(|_| share(own) > hot) {
            // One that has several workers' worth gives half, which the other then shares out too.
            let target = mean.max(TARGET * cx.config.hot_load);
            let room = (share(own) / target / 2.0).floor().max(1.0) * target - share(others[&to]);
            let gift = room.min(share(own) - target);
            if gift >= LEAST_GIFT * hot {
                give(cx, &parts, (gift / each) as usize, to, placement);
            }
        }

        for (&zone, division) in mesh.divisions.iter().filter(|(zone, _)| owned.contains(zone)) {
            let mut own_parts = parts.range((zone, 0)..=(zone, usize::MAX));
            let cool = own_parts.find_map(|(&(_, number), points)| {
                let (load, across) = (each * points.len() as f64, division.across(number));
                let limit = if load < NEGLIGIBLE * hot { hot } else { COOL * hot };
                let has_room =
                    |it: &NodeId| *it == id || others.get(it).is_some_and(|&it| share(it) + load < limit);
                // Between two parts of its own, merging would gain nothing and move the other's borders.
                (across.iter().all(has_room) && across.iter().any(|&owner| owner != id)).then_some(number)
            });
            let sharing = others.iter().filter(|(worker, _)| division.owners().contains(worker));
            let is_sure = share(own) + sharing.map(|(_, &it)| share(it)).sum::<f64>() < COOL * hot;
            if self.cooling.is_due(cx.now, zone, cool.is_some(), is_sure) {
                let merged =
                    division.replace(|part, owner| (Some(part) != cool).then_some(Division::Part(owner)));
                merged.into_iter().for_each(|merged| placement.assign(zone, merged, true));
            }
        }
    }
}

fn share(vitals: Vitals) -> f64 {
    f64::from(vitals.load) / 1000.0
}

/// The x and z of the entities in each of the worker's parts. A passenger counts where its root carrier stands.
fn survey(cx: &Context, owned: &[Zone]) -> BTreeMap<PartId, Vec<[f64; 2]>> {
    let (mesh, world, mut parts) = (cx.peers.assignment(), cx.shard.world(), BTreeMap::new());
    for &zone in owned {
        let own = mesh.owners(zone).into_iter().enumerate().filter(|&(_, owner)| owner == cx.peers.id());
        parts.extend(own.map(|(number, _)| ((zone, number), Vec::new())));
    }
    for entity in world.entities() {
        let root =
            std::iter::successors(Some(entity), |&it| world.carrier(it).ok()?).last().unwrap_or(entity);
        let (Ok(scope), Ok(pose)) = (world.scope(root), world.pose(root)) else { continue };
        let (zone, point) = (cx.config.zone_at(scope, pose.position), [pose.position[0], pose.position[2]]);
        let number = mesh.divisions.get(&zone).map_or(0, |division| division.part_at(point).0);
        parts.entry((zone, number)).and_modify(|points| points.push(point));
    }
    parts
}

/// Gives away about `count` entities: a part that has about so many, or else a piece of the fullest, or else any that has
/// fewer.
fn give(
    cx: &Context,
    parts: &BTreeMap<PartId, Vec<[f64; 2]>>,
    count: usize,
    to: NodeId,
    placement: &mut Placement,
) {
    let (mesh, id) = (cx.peers.assignment(), cx.peers.id());
    let fitting = parts
        .iter()
        .filter(|(_, it)| (1..=count + count / 4).contains(&it.len()))
        .max_by_key(|(_, it)| it.len());
    let whole = fitting.map(|(&part, _)| (part, Division::Part(to)));
    // Games count on a whole scope being on one worker.
    let may_cut = |zone: Zone| zone.tile.is_some() && mesh.owners(zone).len() < MAX_PARTS;
    let fullest = parts
        .iter()
        .filter(|&(&(zone, _), it)| may_cut(zone) && it.len() > count)
        .max_by_key(|(_, it)| it.len());
    let piece = fullest.filter(|_| fitting.is_none_or(|(_, points)| points.len() < count / 2)).and_then(
        |(&part, points)| {
            let (axis, at) = find_cut(points, count, cx.config.handover_margin)?;
            Some((part, Division::cut(axis, at, Division::Part(id), Division::Part(to))))
        },
    );
    let Some(((zone, number), next)) = piece.or(whole) else { return };
    let change = |part, owner| Some(if part == number { next.clone() } else { Division::Part(owner) });
    mesh.division(zone)
        .and_then(|it| it.replace(change))
        .into_iter()
        .for_each(|it| placement.assign(zone, it, true));
}

/// A line across the longer side of a crowd, with `count` of it on the high side. There is none if so few are past the
/// margin that hardly any would go.
fn find_cut(points: &[[f64; 2]], count: usize, margin: f64) -> Option<(Axis, i64)> {
    let sorted = |axis: Axis| {
        let mut along = Vec::from_iter(points.iter().map(|point| point[axis as usize]));
        along.sort_unstable_by(f64::total_cmp);
        (along[along.len() * 9 / 10] - along[along.len() / 10], axis, along)
    };
    let [x, z] = [Axis::X, Axis::Z].map(sorted);
    let (_, axis, along) = if z.0 > x.0 { z } else { x };
    let at = along.get(along.len() - count)?.round();
    let leaving = along.len() - along.partition_point(|&point| point < at + margin);
    (along[0] < at && leaving > count / 4).then_some((axis, at as i64))
}
