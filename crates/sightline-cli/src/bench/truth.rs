//! Checks a client's view of a world at rest against the rules, by brute force.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use glam::DVec3;
use sightline::{Audience, ClassId, Client, Entity, NetId, Pose, RotationForm, Server, ViewerId, ViewerRef};

/// The engine measures in single precision, so it may call a tie either way: in metres, and in relevance.
const TOLERANCE: f64 = 0.02;
const YAW_TOLERANCE_DEGREES: f32 = 1.5;

#[derive(Debug, thiserror::Error)]
pub(super) enum Mismatch {
    #[error("it lacks entity {0}")]
    Missing(NetId),
    #[error("it holds entity {0}, which is hidden, out of range or gone")]
    Extra(NetId),
    #[error("it holds {held} entities of a class whose budget is {budget}")]
    OverBudget { held: usize, budget: usize },
    #[error("it holds entity {held} in place of entity {better}, which is more relevant")]
    Outranked { held: NetId, better: NetId },
    #[error("it has entity {net_id} at {seen:?}, and not at {truth:?}")]
    Misplaced { net_id: NetId, seen: Pose, truth: Pose },
    #[error(transparent)]
    Engine(#[from] sightline::Error),
}

/// An entity that the viewer holds or could hold.
struct Candidate {
    net_id: NetId,
    held: bool,
    pinned: bool,
    relevance: f64,
}

pub(super) fn check(server: &Server, viewer: ViewerId, client: &Client) -> Result<(), Mismatch> {
    let viewer = server.viewer(viewer)?;
    let pawn = viewer.pawn().expect("every viewer of a workload has a pawn");
    let view = View { server, viewer, pawn, client };
    view.check_held_set()?;
    view.check_replicas()
}

struct View<'a> {
    server: &'a Server,
    viewer: ViewerRef<'a>,
    pawn: Entity,
    client: &'a Client,
}

impl View<'_> {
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

    /// Within the exit margin, and among near equals, history decides. So what is held is taken as given,
    /// and must be something that no further pass would change.
    fn candidate(&self, entity: Entity) -> Result<Option<Candidate>, Mismatch> {
        let (world, config) = (self.server.world(), self.server.config());
        let (net_id, range) = (world.net_id(entity)?, world.applied_range(entity)?);
        let (distance, held) = (self.distance(entity)?, self.client.replica(net_id).is_some());
        let reach = if held { range + config.interest.exit_margin + TOLERANCE } else { range - TOLERANCE };
        if distance > reach || !self.may_see(entity)? {
            return if held { Err(Mismatch::Extra(net_id)) } else { Ok(None) };
        }

        let weights = &config.relevance;
        let shared = |mine: u64, theirs: u64| mine != 0 && mine == theirs;
        let in_party = shared(world.party(self.pawn)?, world.party(entity)?);
        let in_guild = shared(world.guild(self.pawn)?, world.guild(entity)?);
        let fighting = world.opponents(self.pawn)?.any(|opponent| opponent == entity);
        let counted_distance = if held { distance * weights.incumbent_distance } else { distance };
        let relevance = weights.fighting * f64::from(fighting)
            + weights.party * f64::from(in_party)
            + weights.guild * f64::from(in_guild)
            + weights.nearness * (1.0 - counted_distance / range).max(0.0);
        Ok(Some(Candidate { net_id, held, pinned: in_party && distance <= weights.pin_radius, relevance }))
    }

    fn check_replicas(&self) -> Result<(), Mismatch> {
        let world = self.server.world();
        for replica in self.client.replicas() {
            let net_id = replica.net_id();
            let entity = world.find(net_id).ok_or(Mismatch::Extra(net_id))?;
            self.check_pose(entity, replica.latest_pose())?;
        }
        Ok(())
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
            Audience::Cleared(mask) => mask & self.viewer.clearance() != 0,
            audience => audience == Audience::Everyone,
        })
    }
}

fn check_bucket(bucket: &[Candidate], budget: usize) -> Result<(), Mismatch> {
    let held = bucket.iter().filter(|candidate| candidate.held).count();
    let by_relevance = |one: &&Candidate, other: &&Candidate| one.relevance.total_cmp(&other.relevance);
    let weakest = bucket.iter().filter(|candidate| candidate.held && !candidate.pinned).min_by(by_relevance);
    let left_out = || bucket.iter().filter(|candidate| !candidate.held);

    if let Some(missing) = left_out().find(|candidate| candidate.pinned || held < budget) {
        return Err(Mismatch::Missing(missing.net_id));
    }
    match (weakest, left_out().max_by(by_relevance)) {
        (Some(_), _) if held > budget => Err(Mismatch::OverBudget { held, budget }),
        (Some(weakest), Some(best)) if best.relevance > weakest.relevance + TOLERANCE => {
            Err(Mismatch::Outranked { held: weakest.net_id, better: best.net_id })
        }
        _ => Ok(()),
    }
}
