//! Where every entity has been, and so where a client may show it, however far behind it is.

use std::collections::BTreeMap;

use sightline::{Client, Config, Pose, Replica};

use crate::model::{Model, Thing};
use crate::script::{Id, Point, id_of};
use crate::{Outcome, rest};

/// How many seconds an entity may coast past its newest pose, while its lag grows and after a loss. A marker may
/// for its period, but its velocity is taken over as long.
const EXTRAPOLATION: f64 = 1.2;
/// The same for a figure, which also overshoots as it eases onto a new course.
const FIGURE_EXTRAPOLATION: f64 = 3.0;

#[derive(Default)]
pub(crate) struct Past(BTreeMap<Id, Path>);

#[derive(Default)]
struct Path {
    /// From each tick on which it changed.
    moments: Vec<(u64, Moment)>,
    legs: Vec<Leg>,
}

#[derive(PartialEq)]
pub(crate) struct Moment {
    pub(crate) class: u8,
    pub(crate) look: u16,
    pose: Pose,
    carrier: Option<Id>,
    pub(crate) world_pose: Pose,
    /// Itself, unless it is a passenger.
    pub(crate) root: Id,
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
    /// Nothing coasts along the axes that it `is_still` in.
    fn reaches(
        &self,
        point: Point,
        rounding: f64,
        ticks_beyond: f64,
        is_still: impl Fn(usize) -> bool,
    ) -> bool {
        (0..3).all(|axis| {
            let slack = rounding + ticks_beyond * (self.high[axis] - self.low[axis] + rounding);
            let slack = if is_still(axis) { rounding } else { slack };
            (self.low[axis] - slack..=self.high[axis] + slack).contains(&point[axis])
        })
    }
}

impl Past {
    pub(crate) fn record(&mut self, model: &Model<'_>, tick: u64) {
        for (&id, thing) in &model.things {
            let (Path { moments, legs }, at) = (self.0.entry(id).or_default(), thing.pose.position);
            let &Thing { class, look, pose, world_pose, carrier, .. } = thing;
            let root = carrier.and_then(|carrier| model.chain(carrier).last()).unwrap_or(id);
            let moment = Moment { class, look, pose, carrier, world_pose, root };
            if moments.last().is_none_or(|(_, last)| *last != moment) {
                moments.push((tick, moment));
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

    pub(crate) fn moment(&self, id: Id, tick: u64) -> Outcome<&Moment> {
        let moments = &self.0[&id].moments;
        let then = moments[..moments.partition_point(|&(since, _)| since <= tick)].last();
        Ok(&then.ok_or("a pose is older than its entity")?.1)
    }

    pub(crate) fn has_ridden(&self, id: Id) -> bool {
        self.0[&id].legs.iter().any(|leg| leg.carrier.is_some())
    }

    /// Whether the entity has changed carrier on a tick that its replica has yet to be drawn at.
    fn is_about_to_board(&self, replica: Replica<'_>) -> bool {
        let pairs = self.0[&id_of(replica.net_id())].moments.windows(2).rev();
        let mut undrawn = pairs.take_while(|pair| pair[1].0 as f64 >= replica.render_time().ticks());
        undrawn.any(|pair| pair[0].1.carrier != pair[1].1.carrier)
    }

    /// Whether a local position is on a stretch of the entity's path, or could be coasted to from one.
    pub(crate) fn reaches(&self, model: &Model<'_>, id: Id, point: Point) -> bool {
        let ticks_beyond = EXTRAPOLATION * f64::from(model.setup.config.tick_rate);
        let precision = |leg: &Leg| model.classes[usize::from(leg.class)].precision.unwrap();
        self.0[&id].legs.iter().rev().any(|leg| {
            leg.reaches(point, precision(leg), ticks_beyond, |axis| leg.low[axis] == leg.high[axis])
        })
    }

    /// The same for a figure, or what fades in from one. One that has ridden is drawn through several frames.
    pub(crate) fn may_draw_figure(&self, model: &Model<'_>, id: Id, point: Point) -> bool {
        let Config { tick_rate, ref crowd, .. } = model.setup.config;
        let rounding =
            |leg: &Leg| crowd.precision.max(model.classes[usize::from(leg.class)].precision.unwrap());
        let ticks_beyond = FIGURE_EXTRAPOLATION * f64::from(tick_rate);
        // Tiers round differently, so one that takes over from a mover can find a velocity along any axis.
        let reaches = |leg: &Leg| leg.reaches(point, rounding(leg), ticks_beyond, |_| leg.low == leg.high);
        let mut legs = self.0[&id].legs.iter().rev();
        point.iter().all(|axis| axis.is_finite()) && legs.any(|leg| leg.carrier.is_some() || reaches(leg))
    }

    /// Each pose that the client has was true on the tick that it says, and nothing is drawn on the way
    /// between the ends of a teleport. One that `has_boarded` is drawn through two frames, and is let off that.
    pub(crate) fn check(
        &self,
        model: &Model<'_>,
        client: &Client,
        has_boarded: impl Fn(Id) -> bool,
        may_fade: impl Fn(Id, Point) -> bool,
    ) -> Outcome {
        let replicas = client
            .replicas()
            .map(|it| (it.net_id(), it.latest_tick(), it.latest_local_pose(), it.local_pose()));
        let markers = client.markers().map(|it| (it.net_id(), it.latest_tick(), it.latest_pose(), it.pose()));
        for (net_id, tick, latest, drawn) in replicas.chain(markers) {
            let id = id_of(net_id);
            let &Moment { class, pose: truth, .. } = self.moment(id, tick)?;
            let class = &model.classes[usize::from(class)];
            ensure!(
                rest::is_faithful(latest, truth, class),
                "{id} was at {truth:?} on tick {tick}, and not at {latest:?}"
            );
            ensure!(
                self.reaches(model, id, drawn.position)
                    || has_boarded(id)
                    || client.replica(net_id).is_some_and(|it| self.is_about_to_board(it))
                    || may_fade(id, drawn.position),
                "{id} is drawn at {drawn:?}, where it never was"
            );
        }
        Ok(())
    }
}
