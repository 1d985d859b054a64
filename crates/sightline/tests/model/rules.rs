//! Who sees what and how often, by brute force: every rule is asked about every entity.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::{Attribute, AttributeId, Audience, ClassConfig, Config, Origin};

use crate::model::{Model, Thing, Viewer};
use crate::script::{Id, Point};
use crate::secrets;

/// The engine ranks in single precision, so scores this close may fall either way.
const TOO_CLOSE_TO_CALL: f64 = 1e-4;
/// Entities of unlimited range rank as if they had this one.
const LONGEST_RANGE: f64 = 1e9;

/// The rules as they apply to one viewer.
pub(crate) struct Rules<'a> {
    pub(crate) model: &'a Model<'a>,
    pub(crate) viewer: &'a Viewer,
    config: &'a Config,
    /// The lowest corner, the highest corner and the range scale of each focus.
    pub(crate) foci: Vec<(Point, Point, f64)>,
}

struct Score {
    id: Id,
    points: f64,
    /// The distance and range that it comes from. Equal scores with equal grounds are a true tie.
    grounds: (f64, f64),
}

pub(crate) fn distance(a: Point, b: Point) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

/// Forgives the last bits, which an entity that has alighted from a turned carrier has picked up.
fn within(distance: f64, limit: f64) -> bool {
    distance <= limit + 1e-7
}

/// The highest scores, with ties going to the lower net id. `None` if the last place is too close to call.
fn best(scores: impl Iterator<Item = Score>, places: usize) -> Option<BTreeSet<Id>> {
    best_by(scores, places, |id| id)
}

fn best_by<T: Ord>(
    scores: impl Iterator<Item = Score>,
    places: usize,
    tiebreak: impl Fn(Id) -> T,
) -> Option<BTreeSet<Id>> {
    let mut scores: Vec<Score> = scores.collect();
    scores.sort_by(|a, b| b.points.total_cmp(&a.points).then(tiebreak(a.id).cmp(&tiebreak(b.id))));
    if let (Some(last), Some(next)) = (scores.iter().take(places).next_back(), scores.get(places)) {
        let is_close = |other: &&Score| (other.points - last.points).abs() < TOO_CLOSE_TO_CALL;
        if is_close(&next) && scores.iter().filter(is_close).any(|other| other.grounds != last.grounds) {
            return None;
        }
    }
    Some(scores.iter().take(places).map(|score| score.id).collect())
}

/// A limit as it is configured, where 0 is none.
pub(crate) fn limit(count: u32) -> usize {
    if count == 0 { usize::MAX } else { count as usize }
}

impl Model<'_> {
    pub(crate) fn class_of(&self, id: Id) -> &ClassConfig {
        &self.classes[usize::from(self.things[&id].class)]
    }

    /// For interest, a passenger stands where its root carrier stands.
    fn stands_at(&self, id: Id) -> Point {
        self.things[&self.chain(id).last().unwrap()].pose.position
    }

    /// The range that density scaling should bring the entity to.
    pub(crate) fn scaled_range(&self, id: Id) -> f64 {
        let (density, thing) = (&self.setup.config.density, &self.things[&id]);
        let is_public = |id| {
            self.things[&id].audience == Audience::Everyone
                && (self.callback.is_none() || secrets::is_public(id))
        };
        let is_neighbour = |&(&other, neighbour): &(&Id, &Thing)| {
            other != id
                && neighbour.scope == thing.scope
                && within(distance(self.stands_at(id), self.stands_at(other)), density.radius)
                && self.chain(other).all(is_public)
        };
        let count =
            (self.things.iter().filter(is_neighbour).count() as u32).clamp(density.sparse, density.crowded);
        let crowding = f64::from(count - density.sparse) / f64::from(density.crowded - density.sparse);
        let range = thing.base_range * (1.0 - crowding * (1.0 - density.min_share));
        range.max(density.min_range).min(thing.base_range)
    }
}

impl<'a> Rules<'a> {
    pub(crate) fn new(model: &'a Model<'a>, viewer: &'a Viewer) -> Self {
        let (config, pawn) = (&model.setup.config, viewer.pawn.map(|pawn| model.stands_at(pawn)));
        let placed = viewer.foci.iter().filter_map(|focus| {
            focus.corners.or(pawn.map(|at| (at, at))).map(|(low, high)| (low, high, focus.scale))
        });
        let tether = pawn.map(|at| (at, at, 1.0)).or(placed.clone().next());
        let camera = viewer.camera_hint.zip(tether).map(|(hint, (low, high, _))| {
            let from = [0, 1, 2].map(|axis| hint[axis].clamp(low[axis], high[axis]));
            let share = (config.interest.camera_reach / distance(hint, from)).min(1.0);
            let at = [0, 1, 2].map(|axis| from[axis] + (hint[axis] - from[axis]) * share);
            (at, at, 1.0)
        });
        Self { model, viewer, config, foci: placed.chain(camera).collect() }
    }

    pub(crate) fn admits(&self, audience: Audience, id: Id) -> bool {
        match audience {
            Audience::Everyone => true,
            Audience::Cleared(mask) => mask & self.viewer.clearance != 0,
            Audience::Party => self.owns(id) || self.shares(id, |thing| thing.party),
            Audience::Owner => self.owns(id),
            _ => unreachable!("scripts use no other audience"),
        }
    }

    /// The entity's attributes that the viewer may know.
    pub(crate) fn sheet(&self, id: Id) -> impl Iterator<Item = (AttributeId, Attribute)> {
        let shown = (0..).zip(&self.thing(id).attributes).filter(move |(_, entry)| self.admits(entry.0, id));
        shown.map(|(key, &(_, value))| (AttributeId(key), value))
    }

    /// The entity's components that the viewer may know.
    pub(crate) fn components(&self, id: Id) -> impl Iterator<Item = (u8, &[u8])> {
        let shown = self.thing(id).components.iter().filter(move |(_, entry)| self.admits(entry.0, id));
        shown.map(|(&key, (_, bytes))| (key, &bytes[..]))
    }

    pub(crate) fn is_authorized(&self, id: Id) -> bool {
        let allows = |id| {
            self.model.callback.is_none_or(|salt| secrets::callback(salt, self.viewer.player, id) == Ok(true))
        };
        self.is_in_audience(id) && self.model.chain(id).all(allows)
    }

    pub(crate) fn is_in_audience(&self, id: Id) -> bool {
        self.thing(id).scope == self.viewer.scope
            && self.model.chain(id).all(|id| self.admits(self.thing(id).audience, id))
    }

    /// Those that have spawned or teleported in this tick, or whose audiences have come to admit the viewer.
    pub(crate) fn newcomers(&self) -> impl Iterator<Item = Id> {
        let is_revealed = |&id: &Id| !self.viewer.admitted.contains(&id) && self.is_in_audience(id);
        let changed = self.model.things.keys().copied().take_while(|_| self.model.is_eventful);
        self.model.arrivals.iter().copied().chain(changed.filter(is_revealed))
    }

    /// A net id that leaves in this tick enters again on the next, and its passengers wait with it.
    pub(crate) fn awaits_its_net_id(&self, id: Id) -> bool {
        self.model.chain(id).any(|id| self.viewer.lost.contains_key(&id))
    }

    pub(crate) fn is_in_range(&self, id: Id) -> bool {
        self.is_within_range_plus(id, 0.0)
    }

    /// Whether a held entity's linger time is running.
    pub(crate) fn is_beyond(&self, id: Id) -> bool {
        !self.is_within_range_plus(id, self.config.interest.exit_margin)
            && !self.is_always(id)
            && !self.is_pinned(id)
    }

    /// Whether the entity has been beyond its margin for the linger time.
    pub(crate) fn has_lingered(&self, id: Id, now: Duration) -> bool {
        let since = self.viewer.beyond_since.get(&id);
        since.is_some_and(|&since| (now - since).as_secs_f64() + 1e-6 >= self.config.interest.linger)
    }

    /// What the viewer holds after a pass, if enters are not paced.
    pub(crate) fn pass(&self, has_lingered: impl Fn(Id) -> bool) -> Option<BTreeSet<Id>> {
        let (always, counted): (Vec<Id>, Vec<Id>) = self.authorized().partition(|&id| self.is_always(id));
        let mut chosen = BTreeSet::from_iter(always);
        for (class, settings) in (0..).zip(&self.model.classes) {
            let bucket = counted.iter().copied().filter(|&id| self.thing(id).class == class);
            let (pins, others): (Vec<Id>, Vec<Id>) = bucket.partition(|&id| self.is_pinned(id));
            let scores = others.into_iter().filter_map(|id| match self.viewer.held.contains(&id) {
                true => (!has_lingered(id)).then(|| self.score(id, self.config.relevance.incumbent_distance)),
                false => self.is_in_range(id).then(|| self.score(id, 1.0)),
            });
            chosen.extend(best(scores, limit(settings.budget.unwrap()).saturating_sub(pins.len()))?);
            chosen.extend(pins);
        }
        Some(chosen.into_iter().flat_map(|id| self.model.chain(id)).collect())
    }

    pub(crate) fn engagement_radius(&self) -> f64 {
        let streaming = &self.config.streaming;
        let reach = self.viewer.ability_range + streaming.engagement_margin;
        reach.max(streaming.engagement_radius).min(streaming.max_engagement_radius)
    }

    pub(crate) fn relevance(&self, id: Id) -> f64 {
        self.score(id, 1.0).points
    }

    /// The effective interval of each entity, once a pass has left the viewer with `held`.
    pub(crate) fn intervals(&self, held: &BTreeSet<Id>) -> Option<BTreeMap<Id, u8>> {
        let (streaming, radius) = (&self.config.streaming, self.engagement_radius());
        let is_engaged = |id| within(self.distance_to(id), radius);
        let scores = || held.iter().map(|&id| self.score(id, 1.0));
        let carriers_first = |id| (self.model.chain(id).count(), id);
        let uncapped = best_by(scores(), limit(streaming.full_rate_cap), carriers_first)?;
        let duelling = best_by(
            scores().filter(|score| is_engaged(score.id)),
            limit(streaming.engaged_full_rate_cap),
            carriers_first,
        )?;

        let interval = |id| {
            let (cap, origin) = match self.viewer.intervals.get(&id) {
                Some(&set @ (_, Origin::EngagedOverflow)) => set,
                _ if is_engaged(id) && !duelling.contains(&id) => {
                    (streaming.overflow_interval, Origin::EngagedOverflow)
                }
                Some(&set) => set,
                None if !uncapped.contains(&id) => (streaming.cap_interval, Origin::RelevanceCap),
                None => (1, Origin::None),
            };
            let mut bands = self.model.class_of(id).bands.iter().flatten();
            let band = bands.rfind(|band| !within(self.distance_to(id), band.beyond));
            match (is_engaged(id), origin) {
                _ if self.viewer.pawn == Some(id) => 1,
                (false, _) => cap.max(band.map_or(1, |band| band.interval)),
                (true, Origin::EngagedOverflow) => cap,
                (true, _) => 1,
            }
        };
        Some(held.iter().map(|&id| (id, interval(id))).collect())
    }

    pub(crate) fn may_be_marked(&self, id: Id) -> bool {
        self.thing(id).far_radius > 0.0 && self.thing(id).carrier.is_none() && self.is_authorized(id)
    }

    /// The viewer's markers, once a pass has decided what `is_nearer`: a replica or a figure.
    pub(crate) fn markers(&self, is_nearer: impl Fn(Id) -> bool) -> Option<BTreeSet<Id>> {
        let candidates = self.authorized().filter(|&id| self.may_be_marked(id) && !is_nearer(id));
        let scores = candidates.filter_map(|id| {
            let (radius, distance) = (self.thing(id).far_radius, self.distance_from_foci(id));
            let margin = self.config.interest.exit_margin.max(0.05 * radius);
            let is_shown = self.viewer.markers.contains(&id);
            let (reach, weight) = if is_shown {
                (radius + margin, self.config.relevance.incumbent_distance)
            } else {
                (radius, 1.0)
            };
            within(distance, reach).then_some(Score {
                id,
                points: -distance * weight,
                grounds: (distance, weight),
            })
        });
        best(scores, self.config.far.max_markers as usize)
    }

    fn thing(&self, id: Id) -> &Thing {
        &self.model.things[&id]
    }

    fn authorized(&self) -> impl Iterator<Item = Id> {
        self.model.things.keys().copied().filter(|&id| self.is_authorized(id))
    }

    fn owns(&self, id: Id) -> bool {
        self.viewer.pawn == Some(id)
            || (self.viewer.player.is_some() && self.thing(id).owner == self.viewer.player)
    }

    fn shares(&self, id: Id, group: fn(&Thing) -> u64) -> bool {
        let theirs = group(self.thing(id));
        theirs != 0 && self.viewer.pawn.is_some_and(|pawn| group(self.thing(pawn)) == theirs)
    }

    pub(crate) fn is_always(&self, id: Id) -> bool {
        self.owns(id) || self.viewer.always.contains(&id)
    }

    pub(crate) fn is_pinned(&self, id: Id) -> bool {
        let is_close = || within(self.distance_to(id), self.config.relevance.pin_radius);
        let is_in_sight = || self.is_within_range_plus(id, self.config.interest.exit_margin);
        (self.viewer.target == Some(id) && (is_close() || is_in_sight()))
            || (self.shares(id, |thing| thing.party) && is_close())
    }

    /// The entity's distance from each focus, and its range as seen from there.
    fn sightings(&self, id: Id) -> impl Iterator<Item = (f64, f64)> {
        let (at, range) = (self.model.stands_at(id), self.thing(id).range.min(LONGEST_RANGE));
        self.foci.iter().map(move |&(low, high, scale)| {
            (distance(at, [0, 1, 2].map(|axis| at[axis].clamp(low[axis], high[axis]))), range * scale)
        })
    }

    fn is_within_range_plus(&self, id: Id, margin: f64) -> bool {
        self.sightings(id).any(|(distance, range)| within(distance, range + margin))
    }

    fn distance_from_foci(&self, id: Id) -> f64 {
        self.sightings(id).map(|(distance, _)| distance).fold(f64::INFINITY, f64::min)
    }

    /// From the pawn, or for a spectator from the nearest focus.
    fn distance_to(&self, id: Id) -> f64 {
        match self.viewer.pawn {
            Some(pawn) => distance(self.model.stands_at(pawn), self.model.stands_at(id)),
            None => self.distance_from_foci(id),
        }
    }

    /// The entity's relevance, with its distance counting for `share` of itself.
    fn score(&self, id: Id, share: f64) -> Score {
        let weights = &self.config.relevance;
        let sightings = self.sightings(id).map(|(distance, range)| (distance * share, range));
        let nearest =
            sightings.filter(|(d, range)| d <= range).min_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
        let grounds = nearest.unwrap_or((1.0, 1.0));
        let is_fighting = self.viewer.pawn.is_some_and(|pawn| self.thing(id).opponents.contains(&pawn));
        let points = weights.nearness * (1.0 - grounds.0 / grounds.1)
            + weights.fighting * f64::from(is_fighting)
            + weights.party * f64::from(self.shares(id, |thing| thing.party))
            + weights.guild * f64::from(self.shares(id, |thing| thing.guild));
        Score { id, points, grounds: if grounds.0 == 0.0 { (0.0, 1.0) } else { grounds } }
    }
}
