//! Which zones a worker has a part of, and which others its entities need.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::{Pose, Scope};

use super::balance::Balance;
use super::context::Context;
use super::load::LoadMeter;
use super::placement::Placement;
use crate::assignment::Tenure;
use crate::control::Request;
use crate::division::Division;
use crate::error::Result;
use crate::id::{NodeId, Zone};
use crate::message::{Heritage, Vitals};
use crate::subscriptions::Subscriptions;
use crate::topic::{REGION, Squares, Topic};

const REVIEW_PERIOD: Duration = Duration::from_millis(500);
/// A zone that has been empty for this long is released.
const RELEASE_AFTER: Duration = Duration::from_secs(10);
/// How long each review subscribes to the ghosts that it wants.
pub(super) const GHOST_LINGER: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct OwnedZone {
    tenure: Tenure,
    division: Division,
    occupied_at: Duration,
    /// Since when it has been this worker's, with every other worker able to hand over what belongs in it.
    calm_since: Duration,
    /// The tick in which it was populated here, or 0. It is given to nobody until that is safe.
    populated_at: u64,
}

#[derive(Debug, Default)]
pub(super) struct Zones {
    owned: BTreeMap<Zone, OwnedZone>,
    heritage: Heritage,
    /// Unplaced zones in which this worker's entities have stood since the last periodic review.
    needed: BTreeSet<Zone>,
    /// It brings the next review forward.
    has_new_need: bool,
    /// Of the assignment that it follows, and whether the mesh was settled then.
    followed: (u64, bool),
    next_review: Duration,
    pub(super) load: LoadMeter,
    balance: Balance,
}

impl Zones {
    pub(super) fn is_empty(&self) -> bool {
        self.owned.is_empty()
    }

    pub(super) fn heritage(&self) -> &Heritage {
        &self.heritage
    }

    /// A dead worker has been restored here, with what its checkpoint knew.
    pub(super) fn inherit(&mut self, worker: NodeId, heritage: Heritage) {
        self.heritage.populated.extend(heritage.populated);
        self.heritage.restored.extend(heritage.restored.into_iter().chain([worker]));
        self.followed = Default::default();
    }

    /// Follows the assignment, and has the game populate the zones that come without entities. Says whether it has.
    pub(super) fn follow(&mut self, cx: &mut Context) -> Result<bool> {
        let has_populated = self.take_over(cx)?;
        if cx.now >= self.next_review {
            self.permit_state(cx);
        }
        Ok(has_populated)
    }

    /// Lets the game begin the state that has its home here, once no other worker can be keeping it.
    fn permit_state(&self, cx: &mut Context) {
        let is_sure =
            |owned: &OwnedZone| !owned.tenure.inherited || cx.now >= owned.calm_since + RELEASE_AFTER;
        let homes = self.owned.iter().filter(|(_, owned)| is_sure(owned)).flat_map(|(&zone, owned)| {
            let is_here =
                |&(_, Pose { position: [x, _, z], .. }): &_| owned.division.owner_at([x, z]) == cx.peers.id();
            cx.config.keepers_of(zone).filter(is_here)
        });
        let homes = Vec::from_iter(homes.filter(|(on, _)| cx.shard.ghosts().find(on.keeper()).is_none()));
        cx.shard.own.permit_new_state(homes);
    }

    fn take_over(&mut self, cx: &mut Context) -> Result<bool> {
        let (mesh, id) = (cx.peers.assignment(), cx.peers.id());
        if std::mem::replace(&mut self.followed, (mesh.revision, cx.peers.is_settled())) == self.followed {
            return Ok(false);
        }
        self.next_review = cx.now;
        self.heritage.populated.retain(|(zone, tenure)| mesh.zones.get(zone) == Some(tenure));
        self.heritage.restored.retain(|dead| mesh.zones.keys().any(|&zone| mesh.owners(zone).contains(dead)));
        let (mut former, mut has_populated) = (std::mem::take(&mut self.owned), false);
        for (&zone, &tenure) in &mesh.zones {
            let Some(division) = mesh.division(zone).filter(|it| it.owners().contains(&id)) else { continue };
            if let Some(owned) = former.remove(&zone).filter(|owned| owned.tenure == tenure) {
                self.owned.insert(zone, owned);
                continue;
            }
            if tenure.inherited {
                self.load.unsettle(cx.now);
            } else {
                cx.shard.own.permit_new_state(cx.config.keepers_of(zone));
                cx.game.populate(cx.shard.world_mut(), zone)?;

                self.heritage.populated.push((zone, tenure));
                has_populated = true;
            }

            let populated_at = if tenure.inherited { 0 } else { cx.tick };
            self.owned.insert(
                zone,
                OwnedZone { tenure, division, occupied_at: cx.now, calm_since: cx.now, populated_at },
            );
        }
        if former.keys().any(|zone| mesh.zones.contains_key(zone)) {
            self.load.unsettle(cx.now);
        }
        Ok(has_populated)
    }

    /// Notes that an entity stands here, and returns the worker that should have it instead, if any.
    pub(super) fn note_entity(&mut self, cx: &Context, scope: Scope, [x, y, z]: [f64; 3]) -> Option<NodeId> {
        let (zone, id) = (cx.config.zone_at(scope, [x, y, z]), cx.peers.id());
        if let Some(owned) = self.owned.get_mut(&zone).filter(|owned| owned.division.owner_at([x, z]) == id) {
            owned.occupied_at = cx.now;
            return None;
        }
        let margins = [-cx.config.handover_margin, cx.config.handover_margin];
        let is_own = |[x, z]: [f64; 2]| {
            self.owned
                .get(&cx.config.zone_at(scope, [x, y, z]))
                .is_some_and(|it| it.division.owner_at([x, z]) == id)
        };
        if margins.into_iter().flat_map(|dx| margins.map(|dz| [x + dx, z + dz])).any(is_own) {
            return None;
        }
        let owner = cx.peers.assignment().owner_at(zone, [x, z]);
        self.has_new_need |= owner.is_none() && self.needed.insert(zone);
        owner
    }

    /// Now and then, renews the subscriptions to ghosts and returns what should change in the assignment.
    pub(super) fn review(
        &mut self,
        cx: &Context,
        vitals: Vitals,
        ghosts: &mut Subscriptions,
    ) -> Vec<Request> {
        if cx.now >= self.next_review {
            self.next_review = cx.now + REVIEW_PERIOD;
        } else if !self.has_new_need {
            return Vec::new();
        }
        // Two workers below this load can take each other's zones without getting hot.
        let mut placement = Placement::new(cx.peers, vitals, (cx.config.hot_load * 500.0) as u32);
        placement.succeed(&self.heritage, |zone| cx.config.has_zone(zone));
        placement.place_new(self.needed.iter().chain(&cx.config.standing_zones).copied());
        // A zone's entities may still be with a worker that can't hand them over.
        if !cx.peers.is_settled()
            || !cx.peers.other_workers().into_iter().all(|it| cx.peers.is_responsive(it))
        {
            self.owned
                .values_mut()
                .for_each(|owned| (owned.occupied_at, owned.calm_since) = (cx.now, cx.now));
        }
        let safe = self.owned.iter().filter(|(_, owned)| cx.checkpointer.is_safe(owned.populated_at));
        let safe = Vec::from_iter(safe.map(|(&zone, _)| zone));
        self.balance.review(cx, vitals, &safe, &mut placement);
        placement.spread(safe.into_iter());
        for (&zone @ Zone { scope, .. }, owned) in &self.owned {
            let is_idle = cx.now >= owned.occupied_at + RELEASE_AFTER && owned.division.len() == 1;
            if is_idle && !cx.config.standing_zones.contains(&zone) {
                placement.release(zone);
            }
            let parts = cx.config.bounds(zone).into_iter().flat_map(|bounds| owned.division.parts(bounds));
            for (_, bounds) in parts.filter(|&(owner, _)| owner == cx.peers.id()) {
                let want = |topic| ghosts.want(topic, cx.now + GHOST_LINGER);
                Squares::around(bounds, cx.config.ghost_reach, REGION).topics(
                    scope,
                    |it| Topic::Region(scope, it),
                    want,
                );
            }
        }
        if !std::mem::take(&mut self.has_new_need) {
            self.needed.clear();
        }
        placement.requests()
    }
}
