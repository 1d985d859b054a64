//! Trailing one entity at a time, to see that a rewind finds it where it was.

use std::collections::BTreeSet;

use sightline::{Entity, Error, ServerTime, ViewerId};

use crate::Outcome;
use crate::model::Model;
use crate::network::Network;
use crate::rules::distance;
use crate::script::{Point, SUBJECT, id_of};

#[derive(Default)]
pub(crate) struct Trail {
    quarry: Option<Entity>,
    /// Everything that it has ridden. The history of a ride ends with the carrier.
    carriers: BTreeSet<Entity>,
    /// For each tick up to the last: where it was, and who held it.
    steps: Vec<(Point, Vec<ViewerId>)>,
}

impl Trail {
    pub(crate) fn follow(&mut self, model: &Model<'_>, network: &Network) -> Outcome {
        let (server, world, second) =
            (&network.server, network.world(), model.setup.config.tick_rate as usize);
        let is_whole = self.quarry.iter().chain(&self.carriers).all(|&entity| world.contains(entity));
        if self.quarry.is_none() || !is_whole || self.steps.len() > 2 * second {
            let subject = network.view(SUBJECT);
            let quarry = subject.held().nth(world.tick() as usize % subject.held_count().max(1));
            *self = Self { quarry, ..Self::default() };
        }
        let Some(quarry) = self.quarry else { return Ok(()) };
        self.carriers.extend(std::iter::successors(world.carrier(quarry)?, |&it| world.carrier(it).unwrap()));
        let holders = server.observers(quarry)?.map(|viewer| viewer.id()).collect();
        self.steps.push((world.world_pose(quarry)?.position, holders));

        let (id, ago) = (id_of(world.net_id(quarry)?), (world.tick() % 97) as usize % (second + 3));
        for viewer in server.viewers() {
            let time = ServerTime::from_ticks(world.tick() as f64 - ago as f64);
            let answer = server.rewind(viewer.id(), quarry, time);
            let is_right = match (viewer.pace(quarry), &answer) {
                (None, answer) => matches!(answer, Err(Error::NotHeld { .. })),
                (_, Err(error)) => {
                    matches!(error, Error::OutsideHistory { .. }) && (ago > second || time.ticks() < 0.0)
                }
                (Some(pace), Ok(pose)) => {
                    let is_there = |at| distance(at, pose.position) <= model.class_of(id).precision.unwrap();
                    ago <= second && self.allows(viewer.id(), ago, pace.effective_interval().into(), is_there)
                }
            };
            ensure!(is_right, "rewinding {id} by {ago} ticks gives {answer:?}");
        }
        Ok(())
    }

    /// A client draws a thinned entity less than one interval later than the rest, and a new one where it entered.
    fn allows(
        &self,
        viewer: ViewerId,
        ago: usize,
        interval: usize,
        is_there: impl Fn(Point) -> bool,
    ) -> bool {
        let Some(first) = self.steps.len().checked_sub(ago + interval) else { return true };
        let (steps, is_new) =
            (&self.steps[first..], |(_, holders): &(Point, Vec<ViewerId>)| !holders.contains(&viewer));
        let entered = steps.iter().rposition(is_new).map_or(0, |before| before + 1);
        steps[entered..interval.max(entered + 1)].iter().any(|&(at, _)| is_there(at))
    }
}
