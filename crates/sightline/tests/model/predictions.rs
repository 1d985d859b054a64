//! What a client predicts from is one state that the server had, and in the end its last.

use sightline::{Body, Pose, Prediction, World};

use crate::Outcome;
use crate::network::Player;
use crate::rules::{Rules, distance};
use crate::script::{Id, net_id};

/// An entity's pose, its precision, and the predicted components that the viewer may read.
#[derive(Debug, PartialEq)]
struct Part(Pose, f64, Vec<(u8, Vec<u8>)>);

impl Part {
    fn of(rules: &Rules<'_>, world: &World, id: Id) -> Option<Self> {
        let entity = world.find(net_id(id))?;
        let is_predicted =
            |key| world.components(entity).unwrap().any(|(it, _)| it.key == key && it.predicted);
        let predicted = rules.components(id).filter(|&(key, _)| is_predicted(key));
        let precision =
            rules.model.class_of(id).precision.unwrap_or(rules.model.setup.config.streaming.precision);
        Some(Self(
            world.pose(entity).ok()?,
            precision,
            predicted.map(|(key, it)| (key, it.to_vec())).collect(),
        ))
    }

    fn is_near(&self, body: &Body, steps: f64) -> bool {
        distance(self.0.position, body.pose.position) < steps * self.1
    }

    fn is(&self, body: &Body) -> bool {
        self.is_near(body, 0.001)
            && body.components().eq(self.2.iter().map(|(key, it)| (*key, it.as_slice())))
    }
}

#[derive(Debug, PartialEq)]
struct State {
    id: Id,
    applied: u64,
    pawn: Part,
    vehicle: Option<Part>,
}

impl State {
    fn is(&self, seen: &Prediction) -> bool {
        let vehicles = self.vehicle.as_ref().zip(seen.vehicle.as_ref());
        self.pawn.is(&seen.pawn)
            && self.vehicle.is_some() == seen.vehicle.is_some()
            && vehicles.is_none_or(|(part, body)| part.is(body))
    }
}

/// Without predicted components, a move within one step of the precision is not sent. This is that cell's diagonal.
const CELL: f64 = 1.74;

fn is_bare(seen: &Prediction) -> bool {
    seen.vehicle.is_none() && seen.pawn.components().next().is_none()
}

#[derive(Default)]
pub(crate) struct Predictions {
    states: Vec<State>,
}

impl Predictions {
    /// Notes the state of a tick in which the viewer holds its pawn.
    pub(crate) fn record(&mut self, rules: &Rules<'_>, world: &World, id: Id, player: &Player) {
        let is_owned =
            |id: &Id| rules.viewer.player.is_some() && rules.model.things[id].owner == rules.viewer.player;
        let carrier = rules.model.things[&id].carrier.filter(is_owned);
        let vehicle = carrier.and_then(|id| Part::of(rules, world, id)).filter(|part| !part.2.is_empty());
        let state =
            Part::of(rules, world, id).map(|pawn| State { id, applied: player.applied[0], pawn, vehicle });
        self.states.extend(state.filter(|state| self.states.last() != Some(state)));
    }

    pub(crate) fn check(&self, player: &Player) -> Outcome {
        let Some((client, seen)) = player.predictor.as_ref().zip(player.prediction.as_ref()) else {
            return Ok(());
        };
        // A later state of a pawn can overtake the message that it was put aside and taken up again.
        let has_switched = self.states.iter().any(|state| state.id != self.states[0].id);
        let fits =
            |state: &State| state.is(seen) && (has_switched || state.applied == client.applied_input());
        ensure!(
            is_bare(seen) || self.states.iter().rev().any(fits),
            "it predicts from {seen:?}, which never was"
        );
        let is_finite =
            |pose: Pose| pose.position.iter().all(|it| it.is_finite()) && pose.rotation.yaw().is_finite();
        ensure!(client.replicas().all(|it| is_finite(it.pose())), "a prediction can't be drawn");
        Ok(())
    }

    pub(crate) fn check_at_rest(&self, player: &Player) -> Outcome {
        let Some((last, seen)) = self.states.last().zip(player.prediction.as_ref()) else { return Ok(()) };
        let is_bare = is_bare(seen) && last.vehicle.is_none() && last.pawn.2.is_empty();
        ensure!(
            last.is(seen) || (is_bare && last.pawn.is_near(&seen.pawn, CELL)),
            "it rests at {seen:?}, not {last:?}"
        );
        Ok(())
    }
}
