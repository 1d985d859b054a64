//! Which worker should own which zone. A worker's load is its number of zones.
//!
//! Any worker may place a zone that has no living owner, and the control plane lets the first win. Only
//! its owner gives away or releases any other.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::assignment::Tenure;
use crate::control::Request;
use crate::id::{NodeId, Zone};
use crate::peers::Peers;

/// One review's requests to the control plane.
pub(super) struct Placement<'a> {
    peers: &'a Peers,
    /// Of the workers that take zones, as if the requests so far were granted.
    loads: BTreeMap<NodeId, usize>,
    pub(super) requests: Vec<Request>,
}

impl<'a> Placement<'a> {
    pub(super) fn new(peers: &'a Peers) -> Self {
        let mut loads: BTreeMap<_, _> = peers.assignment().willing_workers().map(|id| (id, 0)).collect();
        for tenure in peers.assignment().zones.values() {
            loads.entry(tenure.owner).and_modify(|load| *load += 1);
        }
        let is_drain_unknown = peers.is_draining() && loads.remove(&peers.id()).is_some();
        Self { peers, loads, requests: Vec::from_iter(is_drain_unknown.then_some(Request::Drain)) }
    }

    /// Places the zones whose owners have gone, and those of `wanted` that have none.
    pub(super) fn place_ownerless(&mut self, wanted: impl Iterator<Item = Zone>) {
        let assignment = self.peers.assignment();
        let abandoned = assignment.zones.iter().filter(|(_, tenure)| assignment.is_gone(tenure.owner));
        let unplaced = wanted.filter(|zone| !assignment.zones.contains_key(zone));
        let ownerless: BTreeSet<_> = abandoned.map(|(&zone, _)| zone).chain(unplaced).collect();
        ownerless.into_iter().for_each(|zone| self.place(zone, false));
    }

    /// Gives away all of its zones in a drain. Otherwise the busiest worker gives one, if it has two more than
    /// another and nothing else is being placed.
    pub(super) fn balance(&mut self, now: Duration, owned: impl DoubleEndedIterator<Item = Zone>) {
        let id = self.peers.id();
        // A zone that went to a silent worker would go without its entities, and be populated twice or never.
        self.loads.retain(|&worker, _| worker == id || self.peers.takes_handovers(worker, now));
        let busiest = self.loads.iter().max_by_key(|&(_, load)| load).filter(|&(&worker, _)| worker == id);
        let has_spare = busiest.is_some_and(|(_, &own)| self.loads.values().any(|load| load + 1 < own));
        let spare = usize::from(has_spare && self.requests.is_empty());
        let count = if self.peers.is_draining() { usize::MAX } else { spare };
        owned.rev().take(count).for_each(|zone| self.place(zone, true));
    }

    fn place(&mut self, zone: Zone, inherited: bool) {
        let Some((&owner, load)) = self.loads.iter_mut().min_by_key(|(_, load)| **load) else { return };
        *load += 1;
        let assignment = self.peers.assignment();
        let to = Some(Tenure { owner, inherited, since: assignment.revision });
        self.requests.push(Request::Place { zone, from: assignment.zones.get(&zone).copied(), to });
    }
}
