//! Trailing one entity at a time, to see that a rewind finds it where it was.

use std::collections::{BTreeMap, BTreeSet};

use sightline::{Entity, Error, Pose, RotationForm, ServerTime, ViewerId, ViewerRef};

use crate::Outcome;
use crate::model::Model;
use crate::network::Network;
use crate::rules::distance;
use crate::script::{Point, SUBJECT, id_of};

/// How the quarry or a carrier stood on one tick.
struct Stance {
    pose: Pose,
    in_world: Point,
    precision: f64,
    carrier: Option<Entity>,
    holders: Vec<ViewerId>,
}

/// The quarry, as placed by the links of its chain so far.
#[derive(Clone, Copy)]
struct Guess {
    /// That of the outermost link.
    step: usize,
    pose: Pose,
    /// What rounding in the links can add up to.
    slack: f64,
    /// While all links are of one step: where the quarry truly was then, and its precision.
    exact: Option<(Point, f64)>,
}

#[derive(Default)]
pub(crate) struct Trail {
    quarry: Option<Entity>,
    /// Everything that it has ridden. The history of a ride ends with the carrier.
    carriers: BTreeSet<Entity>,
    /// For each tick up to the last.
    steps: Vec<BTreeMap<Entity, Stance>>,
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
        let mut step = BTreeMap::new();
        for &entity in self.carriers.iter().chain([&quarry]) {
            let holders = server.observers(entity)?.map(|viewer| viewer.id()).collect();
            let (pose, carrier) = (world.pose(entity)?, world.carrier(entity)?);
            let in_world = world.world_pose(entity)?.position;
            let class = model.class_of(id_of(world.net_id(entity)?));
            let (precision, turns) = (class.precision.unwrap(), class.rotation != Some(RotationForm::None));
            // Passengers turn with a carrier only if clients see it turn.
            let pose = if turns { pose } else { Pose::at(pose.position) };
            step.insert(entity, Stance { pose, in_world, precision, carrier, holders });
        }
        self.steps.push(step);

        let (id, ago) = (id_of(world.net_id(quarry)?), (world.tick() % 97) as usize % (second + 3));
        for viewer in server.viewers() {
            let time = ServerTime::from_ticks(world.tick() as f64 - ago as f64);
            let answer = server.rewind(viewer.id(), quarry, time);
            let is_right = match (viewer.pace(quarry), &answer) {
                (None, answer) => matches!(answer, Err(Error::NotHeld { .. })),
                (_, Err(error)) => {
                    matches!(error, Error::OutsideHistory { .. }) && (ago > second || time.ticks() < 0.0)
                }
                (Some(_), Ok(pose)) => {
                    ago <= second && self.allows((viewer, ago), quarry, None, pose.position)
                }
            };
            ensure!(is_right, "rewinding {id} by {ago} ticks gives {answer:?}");
        }
        Ok(())
    }

    /// A client draws a thinned entity less than one interval later than the rest, and a new one where it entered.
    /// So it does each carrier. One that it doesn't hold is of the same step as its passenger.
    fn allows(
        &self,
        (viewer, ago): (ViewerRef<'_>, usize),
        entity: Entity,
        inner: Option<Guess>,
        answer: Point,
    ) -> bool {
        let mut window = inner.map_or(0..0, |inner| inner.step..inner.step + 1);
        if let Some(interval) = viewer.pace(entity).map(|pace| usize::from(pace.effective_interval())) {
            let Some(first) = self.steps.len().checked_sub(ago + interval) else { return true };
            let is_new = |&step: &usize| {
                self.steps[step].get(&entity).is_some_and(|stance| !stance.holders.contains(&viewer.id()))
            };
            let entered = (first..self.steps.len()).rfind(is_new).map_or(first, |before| before + 1);
            window = entered..(first + interval).max(entered + 1);
        }
        window.any(|step| {
            // The trail of a carrier begins when it is boarded.
            let Some(stance) = self.steps[step].get(&entity) else { return true };
            let Stance { pose, in_world, precision, carrier, .. } = *stance;
            let own = Guess { step, pose, slack: precision, exact: Some((in_world, precision)) };
            let guess = inner.map_or(own, |inner| Guess {
                step,
                pose: pose.then(&inner.pose),
                slack: inner.slack
                    + precision
                    + 1.5f64.to_radians() * distance(inner.pose.position, [0.0; 3]),
                exact: inner.exact.filter(|_| inner.step == step),
            });
            let (at, tolerance) = guess.exact.unwrap_or((guess.pose.position, guess.slack));
            match carrier {
                Some(carrier) => self.allows((viewer, ago), carrier, Some(guess), answer),
                None => distance(at, answer) <= tolerance,
            }
        })
    }
}
