//! Which zones a worker owns, and the changes of ownership that it asks for.
//!
//! Any worker may place a zone that has no living owner, and the control plane lets the first win. Only
//! its owner gives away or releases any other.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::Scope;

use crate::internal::Request;
use crate::peers::Peers;
use crate::topic::{REGION, Squares, Topic};
use crate::{Assignment, MeshConfig, NodeId, Tenure, Zone};

const REVIEW_PERIOD: Duration = Duration::from_millis(500);
/// A zone that has been empty for this long is released.
const VACANCY: Duration = Duration::from_secs(10);

#[derive(Debug)]
struct Holding {
    tenure: Tenure,
    occupied_at: Duration,
}

#[derive(Debug, Default)]
pub(super) struct Zones {
    owned: BTreeMap<Zone, Holding>,
    /// Unplaced zones in which this worker's entities have stood since the last review.
    needed: BTreeSet<Zone>,
    has_new_need: bool,
    revision: u64,
    next_review: Duration,
    pub(super) requests: Vec<Request>,
}

impl Zones {
    pub(super) fn is_empty(&self) -> bool {
        self.owned.is_empty()
    }

    /// Follows the assignment, and returns the zones that are to be populated.
    pub(super) fn follow(&mut self, now: Duration, id: NodeId, assignment: &Assignment) -> Vec<Zone> {
        if std::mem::replace(&mut self.revision, assignment.revision) == assignment.revision {
            return Vec::new();
        }
        self.next_review = now;
        self.owned.retain(|zone, holding| assignment.zones.get(zone) == Some(&holding.tenure));
        let mut empty = Vec::new();
        for (&zone, &tenure) in assignment.zones.iter().filter(|(_, tenure)| tenure.owner == id) {
            self.owned.entry(zone).or_insert_with(|| {
                empty.extend((!tenure.inherited).then_some(zone));
                Holding { tenure, occupied_at: now }
            });
        }
        empty
    }

    /// Notes that an entity stands here, and returns the worker that should have it instead, if any.
    pub(super) fn visit(
        &mut self,
        now: Duration,
        config: &MeshConfig,
        assignment: &Assignment,
        (scope, [x, y, z]): (Scope, [f64; 3]),
    ) -> Option<NodeId> {
        let zone = config.zone_at(scope, [x, y, z]);
        if let Some(holding) = self.owned.get_mut(&zone) {
            holding.occupied_at = now;
            return None;
        }
        let reach = [-config.handover_margin, config.handover_margin];
        let mut corners = reach.into_iter().flat_map(|dx| reach.map(|dz| [x + dx, y, z + dz]));
        if corners.any(|corner| self.owned.contains_key(&config.zone_at(scope, corner))) {
            return None;
        }
        let tenure = assignment.zones.get(&zone);
        self.has_new_need |= tenure.is_none() && self.needed.insert(zone);
        tenure.map(|tenure| tenure.owner)
    }

    /// The topics that bring this worker its ghosts.
    pub(super) fn surroundings(&self, config: &MeshConfig, mut want: impl FnMut(Topic)) {
        for &zone @ Zone { scope, .. } in self.owned.keys() {
            let Some(bounds) = config.bounds(zone) else { continue };
            let regions = Squares::around(bounds, config.ghost_reach, REGION);
            regions.topics(scope, |region| Topic::Region(scope, region), &mut want);
        }
    }

    /// Asks for what should change, if it is time to, and says whether it was.
    pub(super) fn review(
        &mut self,
        now: Duration,
        config: &MeshConfig,
        peers: &Peers,
        draining: bool,
    ) -> bool {
        let (id, assignment) = (peers.id, &peers.assignment);
        if now >= self.next_review {
            self.next_review = now + REVIEW_PERIOD;
        } else if !self.has_new_need {
            return false;
        }
        self.requests.clear();
        if draining && assignment.willing_workers().any(|worker| worker == id) {
            self.requests.push(Request::Drain);
        }
        let willing = assignment.willing_workers().filter(|&worker| worker != id || !draining);
        let mut loads: BTreeMap<_, _> = willing.map(|worker| (worker, 0_usize)).collect();
        for tenure in assignment.zones.values() {
            loads.entry(tenure.owner).and_modify(|load| *load += 1);
        }

        let abandoned = assignment.zones.iter().filter(|(_, tenure)| assignment.is_gone(tenure.owner));
        let wanted = self.needed.iter().chain(&config.standing_zones);
        let unplaced = wanted.filter(|zone| !assignment.zones.contains_key(zone));
        let ownerless: BTreeSet<_> = abandoned.map(|(zone, _)| zone).chain(unplaced).copied().collect();
        let mut place = |loads: &mut BTreeMap<NodeId, usize>, zone, inherited| {
            let Some((&owner, load)) = loads.iter_mut().min_by_key(|(_, load)| **load) else { return };
            *load += 1;
            let to = Some(Tenure { owner, inherited, since: assignment.revision });
            self.requests.push(Request::Place { zone, from: assignment.zones.get(&zone).copied(), to });
        };
        ownerless.iter().for_each(|&zone| place(&mut loads, zone, false));

        // A zone that went to a silent worker would go without its residents, and be populated twice or never.
        loads.retain(|&worker, _| worker == id || peers.takes_parcels(worker, now));
        let is_heaviest =
            loads.iter().max_by_key(|&(_, &load)| load).is_some_and(|(&worker, _)| worker == id);
        let has_one_to_spare = is_heaviest && loads.values().any(|load| load + 1 < self.owned.len());
        let given = if draining { usize::MAX } else { usize::from(has_one_to_spare && ownerless.is_empty()) };
        self.owned.keys().rev().take(given).for_each(|&zone| place(&mut loads, zone, true));

        for (&zone, holding) in &self.owned {
            if now >= holding.occupied_at + VACANCY && !config.standing_zones.contains(&zone) {
                self.requests.push(Request::Place { zone, from: Some(holding.tenure), to: None });
            }
        }
        if !std::mem::take(&mut self.has_new_need) {
            self.needed.clear();
        }
        true
    }
}
