//! Checks a client's view of a world at rest against the rules, by brute force.

mod crowd;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::f32::consts::{PI, TAU};

use glam::DVec3;
use sightline::{Audience, ClassId, Client, Entity, NetId, Pose, RotationForm, Server, ViewerId, ViewerRef};

use super::keep::Town;

/// The engine measures in single precision, so it may call a tie either way: in metres, and in relevance.
const TOLERANCE: f64 = 0.02;
/// A marker's exit margin is at least this share of its far radius.
const FAR_MARGIN_SHARE: f64 = 0.05;
const YAW_TOLERANCE_DEGREES: f32 = 1.5;

#[derive(Debug, thiserror::Error)]
pub(super) enum Mismatch {
    #[error("it lacks entity {0}")]
    Missing(NetId),
    #[error("it shows entity {0}, which is hidden, out of range or gone")]
    Extra(NetId),
    #[error("it shows {shown} entities where there are places for {budget}")]
    OverBudget { shown: usize, budget: usize },
    #[error("it shows entity {shown} in place of entity {better}, which is more relevant")]
    Outranked { shown: NetId, better: NetId },
    #[error("it has entity {net_id} at {seen:?}, and not at {truth:?}")]
    Misplaced { net_id: NetId, seen: Pose, truth: Pose },
    #[error("it has the wrong attributes for entity {0}")]
    Attributes(NetId),
    #[error("it draws entity {0} twice")]
    Doubled(NetId),
    #[error("it has the wrong class or look for entity {0}")]
    Appearance(NetId),
    #[error(transparent)]
    Engine(#[from] sightline::Error),
}

pub(super) fn check(
    server: &Server,
    viewer: ViewerId,
    client: &Client,
    town: Option<&Town>,
) -> Result<(), Mismatch> {
    let view = View::new(server, viewer, client)?;
    town.map_or(Ok(()), |town| view.check_cover(town))?;
    view.check_held_set()?;
    crowd::check(&view, &crowd::drawn_by(client))?;
    view.check_marker_set()?;
    view.check_contents()
}

struct View<'a> {
    server: &'a Server,
    viewer: ViewerRef<'a>,
    pawn: Entity,
    client: &'a Client,
    covered: HashSet<Entity>,
}

impl<'a> View<'a> {
    fn new(server: &'a Server, viewer: ViewerId, client: &'a Client) -> sightline::Result<Self> {
        let viewer = server.viewer(viewer)?;
        let pawn = viewer.pawn().expect("every viewer of a workload has a pawn");
        Ok(Self { server, viewer, pawn, client, covered: viewer.behind_walls().collect() })
    }

    /// Who is covered is the engine's word, but for allies and those whose middle is in plain sight.
    fn check_cover(&self, town: &Town) -> Result<(), Mismatch> {
        let (world, sight) = (self.server.world(), &self.server.config().sight);
        let above =
            |entity, height| world.pose(entity).map(|pose| DVec3::from(pose.position) + DVec3::Y * height);
        for &entity in &self.covered {
            let middle = above(entity, sight.body_bottom.midpoint(sight.body_top))?;
            if world.team(entity)? == world.team(self.pawn)?
                || !town.blocks(above(self.pawn, sight.eye)?, middle)
            {
                return Err(Mismatch::Missing(world.net_id(entity)?));
            }
        }
        Ok(())
    }

    fn holds(&self, net_id: NetId) -> bool {
        self.client.replica(net_id).is_some_and(|replica| !replica.is_covered())
    }

    fn check_held_set(&self) -> Result<(), Mismatch> {
        let world = self.server.world();
        let pawn = world.net_id(self.pawn)?;
        self.client.pawn().filter(|replica| replica.net_id() == pawn).ok_or(Mismatch::Missing(pawn))?;

        let mut buckets = BTreeMap::<ClassId, Vec<Candidate>>::new();
        for entity in world.entities().filter(|&entity| entity != self.pawn) {
            if let Some(candidate) = self.candidate(entity)? {
                buckets.entry(world.class_of(entity)?).or_default().push(candidate);
            }
        }
        for (class, bucket) in buckets {
            check_bucket(&bucket, world.budget(class)?.unwrap_or(usize::MAX))?;
        }
        Ok(())
    }

    /// Within the exit margin, and among near ties, the outcome depends on what was held before. So this accepts
    /// any held set that a further pass would not change.
    fn candidate(&self, entity: Entity) -> Result<Option<Candidate>, Mismatch> {
        let (world, config) = (self.server.world(), self.server.config());
        let (net_id, range) = (world.net_id(entity)?, world.applied_range(entity)?);
        let (distance, held) = (self.distance(entity)?, self.holds(net_id));
        if distance > reach(range, config.interest.exit_margin, held) || !self.may_see(entity)? {
            return if held { Err(Mismatch::Extra(net_id)) } else { Ok(None) };
        }

        let weights = &config.relevance;
        let shared = |mine: u64, theirs: u64| mine != 0 && mine == theirs;
        let in_party = shared(world.party(self.pawn)?, world.party(entity)?);
        let in_guild = shared(world.guild(self.pawn)?, world.guild(entity)?);
        let fighting = world.opponents(self.pawn)?.any(|opponent| opponent == entity);
        let counted_distance = if held { distance * weights.incumbent_distance } else { distance };
        let score = weights.fighting * f64::from(fighting)
            + weights.party * f64::from(in_party)
            + weights.guild * f64::from(in_guild)
            + weights.nearness * (1.0 - counted_distance / range).max(0.0);
        Ok(Some(Candidate { net_id, shown: held, pinned: in_party && distance <= weights.pin_radius, score }))
    }

    fn check_marker_set(&self) -> Result<(), Mismatch> {
        let (world, config) = (self.server.world(), self.server.config());
        let mut bucket = Vec::new();
        for entity in world.entities() {
            let (net_id, radius) = (world.net_id(entity)?, world.far_radius(entity)?);
            let (distance, shown) = (self.distance(entity)?, self.client.marker(net_id).is_some());
            let reach = reach(radius, config.interest.exit_margin.max(radius * FAR_MARGIN_SHARE), shown);
            if radius > 0.0
                && distance <= reach
                && !self.holds(net_id)
                && self.client.figure(net_id).is_none()
                && self.may_see(entity)?
            {
                bucket.push(Candidate { net_id, shown, pinned: false, score: -distance });
            } else if shown {
                return Err(Mismatch::Extra(net_id));
            }
        }
        check_bucket(&bucket, config.far.max_markers as usize)
    }

    fn check_contents(&self) -> Result<(), Mismatch> {
        let world = self.server.world();
        let find = |net_id| world.find(net_id).ok_or(Mismatch::Extra(net_id));
        for replica in self.client.replicas() {
            let entity = find(replica.net_id())?;
            self.check_pose(entity, replica.latest_pose())?;
            if !replica.attributes().eq(world.attributes(entity)?.map(|(id, attribute, _)| (id, attribute))) {
                return Err(Mismatch::Attributes(replica.net_id()));
            }
        }
        self.client
            .markers()
            .try_for_each(|marker| self.check_pose(find(marker.net_id())?, marker.latest_pose()))
    }

    fn check_pose(&self, entity: Entity, seen: Pose) -> Result<(), Mismatch> {
        let (world, config) = (self.server.world(), self.server.config());
        let class = config.classes.get(world.class_name(world.class_of(entity)?)?);
        let precision = class.and_then(|class| class.precision).unwrap_or(config.streaming.precision);
        let rotation = class.and_then(|class| class.rotation).unwrap_or(config.streaming.rotation);

        let truth = world.pose(entity)?;
        let turn = (seen.rotation.yaw() - truth.rotation.yaw() + PI).rem_euclid(TAU) - PI;
        let is_placed = DVec3::from(seen.position).abs_diff_eq(truth.position.into(), precision);
        let is_turned = rotation == RotationForm::None || turn.abs().to_degrees() <= YAW_TOLERANCE_DEGREES;
        if is_placed && is_turned {
            return Ok(());
        }
        Err(Mismatch::Misplaced { net_id: world.net_id(entity)?, seen, truth })
    }

    fn distance(&self, entity: Entity) -> sightline::Result<f64> {
        let position = |entity| self.server.world().pose(entity).map(|pose| DVec3::from(pose.position));
        Ok(position(self.pawn)?.distance(position(entity)?))
    }

    fn may_see(&self, entity: Entity) -> sightline::Result<bool> {
        Ok(match self.server.world().audience(entity)? {
            _ if self.covered.contains(&entity) => false,
            Audience::Cleared(mask) => mask & self.viewer.clearance() != 0,
            audience => audience == Audience::Everyone,
        })
    }
}

/// The distance within which an entity is a candidate. One that is already shown has the margin too.
fn reach(radius: f64, margin: f64, shown: bool) -> f64 {
    if shown { radius + margin + TOLERANCE } else { radius - TOLERANCE }
}

/// An entity that the client shows, or could.
struct Candidate {
    net_id: NetId,
    shown: bool,
    pinned: bool,
    score: f64,
}

/// Checks that a full budget holds the most relevant candidates.
fn check_bucket(bucket: &[Candidate], budget: usize) -> Result<(), Mismatch> {
    let shown = bucket.iter().filter(|candidate| candidate.shown).count();
    let by_score = |one: &&Candidate, other: &&Candidate| one.score.total_cmp(&other.score);
    let weakest = bucket.iter().filter(|candidate| candidate.shown && !candidate.pinned).min_by(by_score);
    let left_out = || bucket.iter().filter(|candidate| !candidate.shown);

    if let Some(missing) = left_out().find(|candidate| candidate.pinned || shown < budget) {
        return Err(Mismatch::Missing(missing.net_id));
    }
    match (weakest, left_out().max_by(by_score)) {
        (Some(_), _) if shown > budget => Err(Mismatch::OverBudget { shown, budget }),
        (Some(weakest), Some(best)) if best.score > weakest.score + TOLERANCE => {
            Err(Mismatch::Outranked { shown: weakest.net_id, better: best.net_id })
        }
        _ => Ok(()),
    }
}
