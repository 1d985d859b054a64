//! Why a viewer sees an entity, or doesn't. It asks the same rules that a pass does.

mod explanation;
mod sentence;

pub use self::explanation::{Explanation, FigureStatus, MarkerStatus, Reason, Relevance, Tier};
use crate::config::range_for_host;
use crate::crowd::{Feed, Standing};
use crate::far::Markers;
use crate::focus::Vantage;
use crate::ids::Row;
use crate::interest::{Assessment, Claim, Interest, PairRules, Proximity, Viewpoint};
use crate::sight::Watch;
use crate::slots::{MAX_SLOTS, Slot};
use crate::streaming::Schedule;
use crate::world::World;

pub(crate) fn explain(
    viewer: &Viewpoint<'_>,
    interest: &Interest,
    schedule: &Schedule,
    markers: &Markers,
    crowd: Option<&Feed>,
    row: Row,
) -> Explanation {
    let (world, mut vantages) = (viewer.world, Vec::new());
    viewer.look(&mut vantages);
    let rules = &PairRules::new(viewer, &vantages);
    let (slot, assessment) = (interest.held.slot_of(row), rules.assess(row));
    let pair = Pair { world, viewer, interest, markers, crowd, rules, row, slot, assessment };

    let (properties, figure, marker) = (&world.properties[row], pair.figure(), pair.marker());
    let settings = &viewer.profile.eyes().settings;
    let measured = pair.is_placed() && !vantages.is_empty() && properties.scope == viewer.identity.scope;
    Explanation {
        net_id: world.net_id_at(row),
        class: world.class_at(row).name.clone(),
        tier: match (slot, marker) {
            (Some(_), _) => Tier::Near,
            (None, MarkerStatus::Shown { .. }) => Tier::Far,
            (None, _) if matches!(figure, FigureStatus::Shown { .. } | FigureStatus::OnItsWay { .. }) => {
                Tier::Crowd
            }
            (None, _) => Tier::Unseen,
        },
        reason: pair.reason(),
        distance: measured.then(|| f64::from(assessment.focus_distance_squared).sqrt()),
        range: range_for_host(properties.range * pair.scale()),
        base_range: range_for_host(properties.base_range * pair.scale()),
        relevance: pair.relevance(row),
        pace: slot.map(|slot| schedule.pace(slot)),
        engagement_radius: world.config.streaming.engagement_radius_for(settings.ability_range()),
        tick_rate: world.config.tick_rate,
        wall: viewer
            .watch
            .filter(|it| measured && it.concerns(row) && !viewer.always_holds(row))
            .and_then(|it| it.first_wall(row)),
        look_ahead: viewer.watch.map_or(0.0, Watch::seconds),
        figure,
        marker,
    }
}

/// One viewer and one entity.
struct Pair<'a> {
    world: &'a World,
    viewer: &'a Viewpoint<'a>,
    interest: &'a Interest,
    markers: &'a Markers,
    crowd: Option<&'a Feed>,
    rules: &'a PairRules<'a>,
    row: Row,
    slot: Option<Slot>,
    assessment: Assessment,
}

impl Pair<'_> {
    fn reason(&self) -> Reason {
        if !self.is_placed() {
            return Reason::NotYetTicked;
        }
        self.obstacle()
            .unwrap_or_else(|| self.slot.map_or_else(|| self.why_not_held(), |slot| self.why_held(slot)))
    }

    fn is_placed(&self) -> bool {
        self.world.space.grid().layer_of(self.row).is_some()
    }

    /// What rules it out before anything is ranked.
    fn obstacle(&self) -> Option<Reason> {
        let (identity, properties) = (self.viewer.identity, &self.world.properties[self.row]);
        let admitted = |row| self.viewer.audience_admits(row);
        let allowed = |row| self.viewer.callback_allows(row);
        if properties.scope != identity.scope {
            Some(Reason::OtherScope { viewer: identity.scope, entity: properties.scope })
        } else if !admitted(self.row) {
            let clearance = identity.sight.clearance;
            Some(Reason::NotInAudience { audience: properties.audience, clearance })
        } else if !allowed(self.row) {
            Some(Reason::DeniedByCallback)
        } else {
            let mut carriers = self.world.transforms.carriers_of(self.row);
            let hidden = carriers.find(|&carrier| !admitted(carrier) || !allowed(carrier))?;
            Some(Reason::CarrierHidden { carrier: self.world.net_id_at(hidden) })
        }
    }

    fn why_held(&self, slot: Slot) -> Reason {
        let (interest, config) = (self.interest, &self.world.config.interest);
        let passenger = interest.held.passengers(self.world, slot).next();
        match (self.assessment.claim, self.assessment.proximity, passenger) {
            (Claim::Always, ..) if self.viewer.identity.sight.pawn == Some(self.row) => Reason::Pawn,
            (Claim::Always, ..)
                if self.viewer.profile.eyes().always.contains(&self.world.handle(self.row)) =>
            {
                Reason::AlwaysSet
            }
            (Claim::Always, ..) => Reason::Owned,
            (Claim::Pinned, ..) if self.viewer.profile.eyes().target == Some(self.world.handle(self.row)) => {
                Reason::PinnedAsTarget
            }
            (Claim::Pinned, ..) => Reason::PinnedInParty { radius: self.world.config.relevance.pin_radius },
            (_, _, Some(passenger)) if interest.held.counted_as(slot).is_none() => {
                Reason::Carrier { passenger: self.world.net_id_at(interest.held.row(passenger)) }
            }
            (_, Proximity::InRange, _) => {
                let key = self.assessment.key(1.0);
                let ahead =
                    self.rivals().filter(|(_, rival)| rival.claim == Claim::Pinned || rival.key(1.0) < key);
                Reason::InRange { rank: ahead.count() + 1, budget: self.world.class_at(self.row).budget }
            }
            (_, Proximity::InMargin, _) => Reason::InExitMargin { margin: config.exit_margin },
            (_, Proximity::Beyond, _) => {
                let lingered = interest.held.lingered(slot, self.viewer.frame.now).unwrap_or_default();
                Reason::Lingering { seconds_left: (config.linger - lingered.as_secs_f64()).max(0.0) }
            }
        }
    }

    fn why_not_held(&self) -> Reason {
        let interest = self.interest;
        if !self.assessment.may_enter() {
            return if self.rules.vantages.is_empty() { Reason::NoFocus } else { Reason::OutOfRange };
        }
        if self.viewer.is_covered(self.row) {
            return Reason::Covered;
        }
        let class = self.world.properties[self.row].class;
        if let Some(budget) = self.world.class_at(self.row).budget
            && self.assessment.claim == Claim::Ranked
            && interest.buckets.room(self.world, class) == 0
        {
            let weight = self.world.config.relevance.incumbent_distance;
            let rank = |row: Row, key: f32| (key, self.world.net_id_at(row));
            let ranked = self.rivals().filter(|(_, rival)| rival.claim == Claim::Ranked);
            let ranks = ranked.map(|(row, rival)| rank(row, rival.key((weight * weight) as f32)));
            let weakest = ranks.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            if weakest.is_none_or(|weakest| weakest < rank(self.row, self.assessment.key(1.0))) {
                let relevance_to_beat = weakest.map(|(key, _)| self.relevance_of(key));
                return Reason::OverBudget { budget, relevance_to_beat };
            }
        }
        if interest.held.vacancy().is_none() {
            return Reason::ViewFull { limit: MAX_SLOTS };
        }
        if interest.has_backlog {
            return Reason::AwaitingEnter;
        }
        let (tick, is_wanted) = (self.world.tick, self.viewer.profile.requests.pass);
        Reason::AwaitingPass { ticks: if is_wanted { 1 } else { interest.next_pass.max(tick + 1) - tick } }
    }

    /// The others that take a place in the entity's bucket.
    fn rivals(&self) -> impl Iterator<Item = (Row, Assessment)> {
        let (held, class) = (&self.interest.held, self.world.properties[self.row].class);
        let rivals =
            held.iter().filter(move |&(slot, row)| row != self.row && held.counted_as(slot) == Some(class));
        rivals.map(|(_, row)| (row, self.rules.assess(row)))
    }

    fn standing(&self) -> Standing {
        self.crowd.map_or(Standing::Outside, |crowd| crowd.standing(self.viewer.frame, self.row))
    }

    fn figure(&self) -> FigureStatus {
        let (radius, frame) = (self.world.class_at(self.row).crowd.radius, self.viewer.frame);
        let is_eligible =
            radius > 0.0 && self.slot.is_none() && self.is_placed() && self.obstacle().is_none();
        let Some(crowd) = self.crowd.filter(|_| is_eligible) else { return FigureStatus::NotApplicable };
        let rate = frame.second() as f64 / crowd.period().unwrap_or(frame.crowd().period()) as f64;
        match (frame.crowd().listing(self.row), crowd.reads(frame, self.row)) {
            (None, _) => FigureStatus::NotShared,
            (Some(_), false) => FigureStatus::TooFar { radius },
            _ if self.standing() == Standing::OnItsWay => FigureStatus::OnItsWay { radius },
            _ => FigureStatus::Shown { radius, rate },
        }
    }

    fn marker(&self) -> MarkerStatus {
        let properties = &self.world.properties[self.row];
        let radius = range_for_host(properties.far_radius);
        let position = self.world.anchor(self.row);
        let distance = f64::from(Vantage::least_distance_squared(self.rules.vantages, position)).sqrt();
        let (markers, limit) = (self.markers, self.world.config.far.max_markers as usize);
        let is_eligible = self.slot.is_none() && self.world.is_far(self.row) && self.is_placed();
        if markers.iter().any(|marked| marked.row == self.row) {
            let rate = f64::from(self.world.config.tick_rate) / f64::from(properties.far_period);
            MarkerStatus::Shown { radius, rate }
        } else if !is_eligible || self.obstacle().is_some() || self.standing() != Standing::Outside {
            MarkerStatus::NotApplicable
        } else if distance > radius {
            MarkerStatus::TooFar { radius }
        } else if self.viewer.is_covered(self.row) {
            MarkerStatus::Covered
        } else if markers.iter().count() >= limit {
            MarkerStatus::CrowdedOut { limit }
        } else {
            MarkerStatus::AwaitingPass
        }
    }

    /// The range scale of the focus that the entity is best seen from.
    fn scale(&self) -> f64 {
        let position = self.world.anchor(self.row);
        let shares = self.rules.vantages.iter().map(|vantage| {
            (f64::from(vantage.distance_squared(position)).sqrt() / vantage.scale, vantage.scale)
        });
        shares.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |(_, scale)| scale)
    }

    fn relevance(&self, row: Row) -> Relevance {
        let [fighting, party, guild] = self.rules.bonuses(row, &self.rules.world.properties[row]);
        let nearness = self.relevance_of(Assessment { bonus: 0.0, ..self.assessment }.key(1.0));
        Relevance { fighting, party, guild, nearness, total: fighting + party + guild + nearness }
    }

    fn relevance_of(&self, key: f32) -> f64 {
        self.world.config.relevance.nearness * (1.0 - f64::from(key.abs().sqrt().copysign(key)))
    }
}
