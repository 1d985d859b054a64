//! Where every entity has been, and so where a client may show it, however far behind it is.

use std::collections::BTreeMap;

use sightline::{Client, Pose};

use crate::model::Model;
use crate::script::{Id, Point, id_of};
use crate::{Outcome, rest};

/// How many seconds an entity may coast past its newest pose, while its lag grows and after a loss. A marker may
/// for its period, but its velocity is taken over as long.
const EXTRAPOLATION: f64 = 1.2;

#[derive(Default)]
pub(crate) struct Past(BTreeMap<Id, Path>);

#[derive(Default)]
struct Path {
    /// Its class and local pose, from each tick on which they changed.
    poses: Vec<(u64, u8, Pose)>,
    legs: Vec<Leg>,
}

/// The box around a stretch of a path that has no teleport in it.
struct Leg {
    class: u8,
    scope: u64,
    carrier: Option<Id>,
    low: Point,
    high: Point,
}

impl Leg {
    fn reaches(&self, point: Point, rounding: f64, ticks_beyond: f64) -> bool {
        (0..3).all(|axis| {
            let slack = rounding + ticks_beyond * (self.high[axis] - self.low[axis] + rounding);
            let slack = if self.high[axis] == self.low[axis] { rounding } else { slack };
            (self.low[axis] - slack..=self.high[axis] + slack).contains(&point[axis])
        })
    }
}

impl Past {
    pub(crate) fn record(&mut self, model: &Model<'_>, tick: u64) {
        for (&id, thing) in &model.things {
            let (Path { poses, legs }, at) = (self.0.entry(id).or_default(), thing.pose.position);
            if poses.last().is_none_or(|&(_, class, pose)| (class, pose) != (thing.class, thing.pose)) {
                poses.push((tick, thing.class, thing.pose));
            }
            match legs.last_mut() {
                Some(leg)
                    if (leg.class, leg.scope, leg.carrier) == (thing.class, thing.scope, thing.carrier)
                        && !model.arrivals.contains(&id) =>
                {
                    leg.low = [0, 1, 2].map(|axis| leg.low[axis].min(at[axis]));
                    leg.high = [0, 1, 2].map(|axis| leg.high[axis].max(at[axis]));
                }
                _ => legs.push(Leg {
                    class: thing.class,
                    scope: thing.scope,
                    carrier: thing.carrier,
                    low: at,
                    high: at,
                }),
            }
        }
    }

    pub(crate) fn has_ridden(&self, id: Id) -> bool {
        self.0[&id].legs.iter().any(|leg| leg.carrier.is_some())
    }

    /// Whether a local position is on a stretch of the entity's path, or could be coasted to from one.
    pub(crate) fn reaches(&self, model: &Model<'_>, id: Id, point: Point) -> bool {
        let ticks_beyond = EXTRAPOLATION * f64::from(model.setup.config.tick_rate);
        let precision = |leg: &Leg| model.classes[usize::from(leg.class)].precision.unwrap();
        self.0[&id].legs.iter().rev().any(|leg| leg.reaches(point, precision(leg), ticks_beyond))
    }

    /// Each pose that the client has was true on the tick that it says, and nothing is drawn on the way
    /// between the ends of a teleport. One that `has_boarded` is drawn through two frames, and is let off that.
    pub(crate) fn check(
        &self,
        model: &Model<'_>,
        client: &Client,
        has_boarded: impl Fn(Id) -> bool,
    ) -> Outcome {
        let replicas = client
            .replicas()
            .map(|it| (it.net_id(), it.latest_tick(), it.latest_local_pose(), it.local_pose()));
        let markers = client.markers().map(|it| (it.net_id(), it.latest_tick(), it.latest_pose(), it.pose()));
        for (net_id, tick, latest, drawn) in replicas.chain(markers) {
            let (id, Path { poses, .. }) = (id_of(net_id), &self.0[&id_of(net_id)]);
            let then = poses[..poses.partition_point(|&(since, ..)| since <= tick)].last();
            let &(_, class, truth) = then.ok_or("a pose is older than its entity")?;
            let class = &model.classes[usize::from(class)];
            ensure!(
                rest::is_faithful(latest, truth, class),
                "{id} was at {truth:?} on tick {tick}, and not at {latest:?}"
            );
            ensure!(
                self.reaches(model, id, drawn.position) || has_boarded(id),
                "{id} is drawn at {drawn:?}, where it never was"
            );
        }
        Ok(())
    }
}
