//! Which zones a worker owns, and which others its entities need.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::Scope;

use super::placement::Placement;
use crate::assignment::Tenure;
use crate::config::MeshConfig;
use crate::control::Request;
use crate::id::{NodeId, Zone};
use crate::peers::Peers;
use crate::subscriptions::Subscriptions;
use crate::topic::{REGION, Squares, Topic};

const REVIEW_PERIOD: Duration = Duration::from_millis(500);
/// A zone that has been empty for this long is released.
const RELEASE_AFTER: Duration = Duration::from_secs(10);
/// How long each review subscribes to the ghosts around a zone.
const GHOST_LINGER: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct OwnedZone {
    tenure: Tenure,
    occupied_at: Duration,
}

#[derive(Debug)]
pub(super) struct Zones {
    config: MeshConfig,
    owned: BTreeMap<Zone, OwnedZone>,
    /// Unplaced zones in which this worker's entities have stood since the last periodic review.
    needed: BTreeSet<Zone>,
    /// It brings the next review forward.
    has_new_need: bool,
    revision: u64,
    next_review: Duration,
}

impl Zones {
    pub(super) fn new(config: MeshConfig) -> Self {
        let (owned, needed) = (BTreeMap::new(), BTreeSet::new());
        Self { config, owned, needed, has_new_need: false, revision: 0, next_review: Duration::ZERO }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.owned.is_empty()
    }

    /// Follows the assignment, and returns the zones that are to be populated.
    pub(super) fn follow(&mut self, now: Duration, peers: &Peers) -> Vec<Zone> {
        let (assignment, mut unpopulated) = (peers.assignment(), Vec::new());
        if std::mem::replace(&mut self.revision, assignment.revision) != assignment.revision {
            self.next_review = now;
            self.owned.retain(|zone, owned| assignment.zones.get(zone) == Some(&owned.tenure));
            for (&zone, &tenure) in assignment.zones.iter().filter(|(_, tenure)| tenure.owner == peers.id()) {
                self.owned.entry(zone).or_insert_with(|| {
                    unpopulated.extend((!tenure.inherited).then_some(zone));
                    OwnedZone { tenure, occupied_at: now }
                });
            }
        }
        unpopulated
    }

    /// Notes that an entity stands here, and returns the worker that should have it instead, if any.
    pub(super) fn note_entity(
        &mut self,
        now: Duration,
        scope: Scope,
        position: [f64; 3],
        peers: &Peers,
    ) -> Option<NodeId> {
        let zone = self.config.zone_at(scope, position);
        if let Some(owned) = self.owned.get_mut(&zone) {
            owned.occupied_at = now;
            return None;
        }
        let ([x, y, z], margins) = (position, [-self.config.handover_margin, self.config.handover_margin]);
        let mut corners = margins.into_iter().flat_map(|dx| margins.map(|dz| [x + dx, y, z + dz]));
        if corners.any(|corner| self.owned.contains_key(&self.config.zone_at(scope, corner))) {
            return None;
        }
        let tenure = peers.assignment().zones.get(&zone);
        self.has_new_need |= tenure.is_none() && self.needed.insert(zone);
        tenure.map(|tenure| tenure.owner)
    }

    /// Now and then, renews the subscriptions to ghosts and returns what should change in the assignment.
    pub(super) fn review(
        &mut self,
        now: Duration,
        is_draining: bool,
        peers: &Peers,
        ghosts: &mut Subscriptions,
    ) -> Vec<Request> {
        if now >= self.next_review {
            self.next_review = now + REVIEW_PERIOD;
        } else if !self.has_new_need {
            return Vec::new();
        }
        let mut placement = Placement::new(peers, is_draining);
        placement.place_ownerless(self.needed.iter().chain(&self.config.standing_zones).copied());
        placement.balance(now, self.owned.keys().copied());
        for (&zone @ Zone { scope, .. }, owned) in &self.owned {
            if now >= owned.occupied_at + RELEASE_AFTER && !self.config.standing_zones.contains(&zone) {
                placement.release(zone, owned.tenure);
            }
            if let Some(bounds) = self.config.bounds(zone) {
                let regions = Squares::around(bounds, self.config.ghost_reach, REGION);
                regions.topics(
                    scope,
                    |at| Topic::Region(scope, at),
                    |one| ghosts.want(one, now + GHOST_LINGER),
                );
            }
        }
        if !std::mem::take(&mut self.has_new_need) {
            self.needed.clear();
        }
        placement.into_requests()
    }
}
