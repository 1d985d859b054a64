//! Why a viewer sees an entity, or doesn't. It asks the same rules that a pass does.

mod explanation;
mod sentence;

pub use self::explanation::{Explanation, MarkerStatus, Reason, Relevance, Tier};
use super::Server;
use super::viewer::Viewer;
use crate::ids::Row;
use crate::interest::{Claim, Eye, Identity, Lens, Memos, Standing, Zone};
use crate::slots::{MAX_SLOTS, Slot};
use crate::world::range_for_host;
use crate::{Entity, Result, ViewerId, World};

impl Server {
    /// Answers "why does this viewer see, or not see, this entity, and at what rate?". Print the result
    /// for a sentence, or read its fields for the deciding rule and its numbers.
    ///
    /// It reveals hidden state, so keep it from players.
    pub fn explain(&self, viewer: ViewerId, entity: Entity) -> Result<Explanation> {
        let (viewer, row, memos) = (self.viewers.get(viewer)?, self.world.row(entity)?, Memos::default());
        let frame = self.frame(&memos);
        let (world, interest, mut eyes) = (&self.world, &viewer.interest, Vec::new());
        let identity = Identity::of(viewer.id(), &interest.view, world);
        let pawn = identity.credentials.pawn.map(|pawn| world.anchors[pawn.index()]);
        interest.view.look(pawn, world.config.interest.camera_reach, &mut eyes);
        let lens = Lens::new(&frame, &identity, &interest.view, &eyes);
        let (slot, standing) = (interest.held.slot_of(row), lens.assess(row));
        let case = Case { world, viewer, lens: &lens, row, slot, standing };

        let traits = &world.traits[row.index()];
        let measured = case.is_placed() && !eyes.is_empty() && traits.scope == identity.scope;
        let marker = case.marker();
        Ok(Explanation {
            net_id: world.net_ids[row.index()],
            class: world.class_at(row).name.clone(),
            tier: match (slot, marker) {
                (Some(_), _) => Tier::Near,
                (None, MarkerStatus::Shown { .. }) => Tier::Far,
                (None, _) => Tier::Unseen,
            },
            reason: case.reason(),
            distance: measured.then(|| f64::from(standing.focus_distance_squared).sqrt()),
            range: range_for_host(traits.range * case.scale()),
            base_range: range_for_host(traits.base_range * case.scale()),
            relevance: case.relevance(row),
            pace: slot.map(|slot| viewer.schedule.pace(slot)),
            engagement_radius: world.config.streaming.engagement_radius_for(interest.view.ability_range),
            tick_rate: world.config.tick_rate,
            marker,
        })
    }
}

struct Case<'a> {
    world: &'a World,
    viewer: &'a Viewer,
    lens: &'a Lens<'a>,
    row: Row,
    slot: Option<Slot>,
    standing: Standing,
}

impl Case<'_> {
    fn reason(&self) -> Reason {
        if !self.is_placed() {
            return Reason::NotYetTicked;
        }
        self.obstacle()
            .unwrap_or_else(|| self.slot.map_or_else(|| self.why_not_held(), |slot| self.why_held(slot)))
    }

    fn is_placed(&self) -> bool {
        self.world.grid.layer_of(self.row).is_some()
    }

    /// What rules it out before anything is ranked.
    fn obstacle(&self) -> Option<Reason> {
        let (identity, traits) = (self.lens.identity, &self.world.traits[self.row.index()]);
        let admitted = |row| identity.audience_admits(self.world, row);
        let allowed = |row| identity.callback_allows(self.lens.frame, row);
        if traits.scope != identity.scope {
            Some(Reason::OtherScope { viewer: identity.scope, entity: traits.scope })
        } else if !admitted(self.row) {
            Some(Reason::NotInAudience {
                audience: traits.audience,
                clearance: identity.credentials.clearance,
            })
        } else if !allowed(self.row) {
            Some(Reason::DeniedByCallback)
        } else {
            let hidden =
                self.world.carriers_of(self.row).find(|&carrier| !admitted(carrier) || !allowed(carrier))?;
            Some(Reason::CarrierHidden { carrier: self.world.net_ids[hidden.index()] })
        }
    }

    fn why_held(&self, slot: Slot) -> Reason {
        let (interest, config) = (&self.viewer.interest, &self.world.config.interest);
        let passenger =
            self.world.passengers.members(self.row).iter().find(|&&row| interest.held.slot_of(row).is_some());
        match (self.standing.claim, self.standing.zone, passenger) {
            (Claim::Always, ..) if self.lens.identity.credentials.pawn == Some(self.row) => Reason::Pawn,
            (Claim::Always, ..) if interest.view.extras.contains(&self.world.handle(self.row)) => {
                Reason::AlwaysSet
            }
            (Claim::Always, ..) => Reason::Owned,
            (Claim::Pinned, ..) if interest.view.target == Some(self.world.handle(self.row)) => {
                Reason::PinnedAsTarget
            }
            (Claim::Pinned, ..) => Reason::PinnedInParty { radius: self.world.config.relevance.pin_radius },
            (_, _, Some(passenger)) if interest.held.counted_as(slot).is_none() => {
                Reason::Carrier { passenger: self.world.net_ids[passenger.index()] }
            }
            (_, Zone::InRange, _) => {
                let key = self.standing.key(1.0);
                let ahead =
                    self.rivals().filter(|(_, rival)| rival.claim == Claim::Pinned || rival.key(1.0) < key);
                Reason::InRange { rank: ahead.count() + 1, budget: self.world.class_at(self.row).budget }
            }
            (_, Zone::InMargin, _) => Reason::InExitMargin { margin: config.exit_margin },
            (_, Zone::Beyond, _) => {
                let lingered = interest.held.lingered(slot, self.lens.frame.now).unwrap_or_default();
                Reason::Lingering { seconds_left: (config.linger - lingered.as_secs_f64()).max(0.0) }
            }
        }
    }

    fn why_not_held(&self) -> Reason {
        let interest = &self.viewer.interest;
        if !self.standing.may_enter() {
            return if self.lens.eyes.is_empty() { Reason::NoFocus } else { Reason::OutOfRange };
        }
        let class = self.world.traits[self.row.index()].class;
        if let Some(budget) = self.world.class_at(self.row).budget
            && self.standing.claim == Claim::Ranked
            && !interest.has_room(self.world, class)
        {
            let weight = self.world.config.relevance.incumbent_distance;
            let rank = |row: Row, key: f32| (key, self.world.net_ids[row.index()]);
            let ranked = self.rivals().filter(|(_, rival)| rival.claim == Claim::Ranked);
            let ranks = ranked.map(|(row, rival)| rank(row, rival.key((weight * weight) as f32)));
            let weakest = ranks.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            if weakest.is_none_or(|weakest| weakest < rank(self.row, self.standing.key(1.0))) {
                return Reason::OverBudget {
                    budget,
                    relevance_to_beat: weakest.map(|(key, _)| self.relevance_of(key)),
                };
            }
        }
        if interest.held.vacancy().is_none() {
            return Reason::ViewFull { limit: MAX_SLOTS };
        }
        if interest.backlog {
            return Reason::AwaitingEnter;
        }
        let ticks =
            if interest.view.wants_pass { 1 } else { interest.next_pass.saturating_sub(self.world.tick) };
        Reason::AwaitingPass { ticks: ticks.max(1) }
    }

    /// The others that take a place in the entity's bucket.
    fn rivals(&self) -> impl Iterator<Item = (Row, Standing)> {
        let (held, class) = (&self.viewer.interest.held, self.world.traits[self.row.index()].class);
        let rivals =
            held.iter().filter(move |&(slot, row)| row != self.row && held.counted_as(slot) == Some(class));
        rivals.map(|(_, row)| (row, self.lens.assess(row)))
    }

    fn marker(&self) -> MarkerStatus {
        let traits = &self.world.traits[self.row.index()];
        let radius = range_for_host(traits.far_radius);
        let position = self.world.anchors[self.row.index()];
        let distance = f64::from(Eye::least_distance_squared(self.lens.eyes, position)).sqrt();
        let (markers, limit) = (&self.viewer.markers, self.world.config.far.max_markers as usize);
        if markers.iter().any(|marked| marked.row == self.row) {
            MarkerStatus::Shown {
                radius,
                rate: f64::from(self.world.config.tick_rate) / f64::from(traits.far_period),
            }
        } else if self.slot.is_some()
            || !self.world.is_far(self.row)
            || !self.is_placed()
            || self.obstacle().is_some()
        {
            MarkerStatus::NotApplicable
        } else if distance > radius {
            MarkerStatus::TooFar { radius }
        } else if markers.iter().count() >= limit {
            MarkerStatus::CrowdedOut { limit }
        } else {
            MarkerStatus::AwaitingPass
        }
    }

    /// The range scale of the focus that the entity is best seen from.
    fn scale(&self) -> f64 {
        let position = self.world.anchors[self.row.index()];
        let shares = self
            .lens
            .eyes
            .iter()
            .map(|eye| (f64::from(eye.distance_squared(position)).sqrt() / eye.scale, eye.scale));
        shares.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |(_, scale)| scale)
    }

    fn relevance(&self, row: Row) -> Relevance {
        let [fighting, party, guild] = self.lens.bonuses(row);
        let nearness = self.relevance_of(Standing { bonus: 0.0, ..self.standing }.key(1.0));
        Relevance { fighting, party, guild, nearness, total: fighting + party + guild + nearness }
    }

    fn relevance_of(&self, key: f32) -> f64 {
        self.world.config.relevance.nearness * (1.0 - f64::from(key.abs().sqrt().copysign(key)))
    }
}
