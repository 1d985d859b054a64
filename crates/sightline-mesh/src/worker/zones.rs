//! Which zones a worker owns, and which others its entities need.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::Scope;

use super::context::Context;
use super::placement::Placement;
use crate::assignment::Tenure;
use crate::control::Request;
use crate::error::Result;
use crate::id::{NodeId, Zone};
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

#[derive(Debug, Default)]
pub(super) struct Zones {
    owned: BTreeMap<Zone, OwnedZone>,
    /// Unplaced zones in which this worker's entities have stood since the last periodic review.
    needed: BTreeSet<Zone>,
    /// It brings the next review forward.
    has_new_need: bool,
    revision: u64,
    next_review: Duration,
}

impl Zones {
    pub(super) fn is_empty(&self) -> bool {
        self.owned.is_empty()
    }

    /// Follows the assignment, and has the game populate the zones that come without entities.
    pub(super) fn follow(&mut self, cx: &mut Context) -> Result<()> {
        let (assignment, id) = (cx.peers.assignment(), cx.peers.id());
        if std::mem::replace(&mut self.revision, assignment.revision) != assignment.revision {
            self.next_review = cx.now;
            self.owned.retain(|zone, owned| assignment.zones.get(zone) == Some(&owned.tenure));
            for (&zone, &tenure) in assignment.zones.iter().filter(|(_, tenure)| tenure.owner == id) {
                if !tenure.inherited && !self.owned.contains_key(&zone) {
                    cx.game.populate(cx.shard.world_mut(), zone)?;
                }
                self.owned.entry(zone).or_insert(OwnedZone { tenure, occupied_at: cx.now });
            }
        }
        Ok(())
    }

    /// Notes that an entity stands here, and returns the worker that should have it instead, if any.
    pub(super) fn note_entity(&mut self, cx: &Context, scope: Scope, position: [f64; 3]) -> Option<NodeId> {
        let zone = cx.config.zone_at(scope, position);
        if let Some(owned) = self.owned.get_mut(&zone) {
            owned.occupied_at = cx.now;
            return None;
        }
        let ([x, y, z], margins) = (position, [-cx.config.handover_margin, cx.config.handover_margin]);
        let mut corners = margins.into_iter().flat_map(|dx| margins.map(|dz| [x + dx, y, z + dz]));
        if corners.any(|corner| self.owned.contains_key(&cx.config.zone_at(scope, corner))) {
            return None;
        }
        let tenure = cx.peers.assignment().zones.get(&zone);
        self.has_new_need |= tenure.is_none() && self.needed.insert(zone);
        tenure.map(|tenure| tenure.owner)
    }

    /// Now and then, renews the subscriptions to ghosts and returns what should change in the assignment.
    pub(super) fn review(&mut self, cx: &Context, ghosts: &mut Subscriptions) -> Vec<Request> {
        if cx.now >= self.next_review {
            self.next_review = cx.now + REVIEW_PERIOD;
        } else if !self.has_new_need {
            return Vec::new();
        }
        let mut placement = Placement::new(cx.peers);
        placement.place_ownerless(self.needed.iter().chain(&cx.config.standing_zones).copied());
        placement.balance(cx.now, self.owned.keys().copied());
        for (&zone @ Zone { scope, .. }, owned) in &self.owned {
            if cx.now >= owned.occupied_at + RELEASE_AFTER && !cx.config.standing_zones.contains(&zone) {
                placement.requests.push(Request::Place { zone, from: Some(owned.tenure), to: None });
            }
            if let Some(bounds) = cx.config.bounds(zone) {
                let regions = Squares::around(bounds, cx.config.ghost_reach, REGION);
                let want = |topic| ghosts.want(topic, cx.now + GHOST_LINGER);
                regions.topics(scope, |region| Topic::Region(scope, region), want);
            }
        }
        if !std::mem::take(&mut self.has_new_need) {
            self.needed.clear();
        }
        placement.requests
    }
}
