//! The server's newest word on what the player's inputs act on, and replaying the rest of them from there.

use super::inputs::InputLog;
use super::session::Session;
use super::store::Entry;
use crate::error::Result;
use crate::ids::NetId;
use crate::pose::Pose;
use crate::prediction::{Body, Prediction};
use crate::time::Tick;
use crate::wire::datagram::LongPose;
use crate::wire::prediction::{BodyState, PredictedState};

/// Whose a body is, and what its pose is relative to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subject {
    pub(super) net_id: NetId,
    pub(super) carrier: Option<NetId>,
}

#[derive(Clone, Debug)]
pub(super) struct Baseline {
    pub(super) tick: Tick,
    pub(super) state: Prediction,
    /// The pawn, and the vehicle.
    pub(super) subjects: [Option<Subject>; 2],
}

/// The poses of the pawn and of the vehicle.
pub(super) type Poses = [Option<Pose>; 2];

/// What a replay passed through.
#[derive(Default)]
pub(super) struct Waypoints {
    /// After the input that was asked for, unless the baseline is past that.
    pub(super) marked: Poses,
    /// Before the newest input, unless the baseline includes it.
    pub(super) previous: Poses,
}

impl Baseline {
    /// Takes the state through the unapplied inputs.
    pub(super) fn replay(
        &mut self,
        inputs: &InputLog,
        mark: u64,
        mut step: impl FnMut(&mut Prediction, &[u8]) -> Result<()>,
    ) -> Result<Waypoints> {
        let poses = |state: &Prediction| [Some(state.pawn.pose), state.vehicle.as_ref().map(|it| it.pose)];
        let (mut waypoints, first) = (Waypoints::default(), inputs.first_unapplied());
        if mark + 1 == first {
            waypoints.marked = poses(&self.state);
        }
        for (number, input) in (first..).zip(inputs.unapplied()) {
            waypoints.previous = poses(&self.state);
            step(&mut self.state, input)?;
            self.state.check()?;
            if number == mark {
                waypoints.marked = poses(&self.state);
            }
        }
        Ok(waypoints)
    }
}

impl Session {
    /// Until the server sends a predicted state, it is the pawn's pose alone.
    pub(super) fn baseline(&self) -> Option<Baseline> {
        if let Some(baseline) = &self.predicted {
            return Some(Baseline::clone(baseline));
        }
        let entry = self.store.get(self.pawn?)?;
        let pawn = Body::new(self.pawn_pose()?, std::iter::empty(), &self.types);
        let (tick, subjects) = (entry.track.newest().tick, [Some(self.subject(entry)), None]);
        Some(Baseline { tick, state: Prediction { pawn, vehicle: None }, subjects })
    }

    /// Takes the pawn's pose like any other, and the whole as the baseline if it is the newest and in the known frames.
    pub(super) fn apply_predicted_state(
        &mut self,
        state: &PredictedState<'_>,
        tick: Tick,
        inputs: &mut InputLog,
    ) {
        self.apply_long_pose(&LongPose { applied_input: None, ..state.pawn.pose }, tick, inputs);
        let is_newest = self.predicted.as_ref().is_none_or(|it| it.tick < tick);
        if !is_newest || self.pawn != Some(state.pawn.pose.slot) {
            return;
        }
        let Some((subject, pawn)) = self.body(&state.pawn, tick) else { return };
        let vehicle = state.vehicle.and_then(|it| self.body(&it, tick));
        let (vehicle_subject, vehicle) = vehicle.filter(|(it, _)| Some(it.net_id) == subject.carrier).unzip();
        if vehicle.is_some() != state.vehicle.is_some() {
            return;
        }
        // The vehicle's own poses may be sent less often.
        if let Some(BodyState { pose, .. }) = state.vehicle
            && let Some((entry, age)) = self.store.posed_mut(pose.slot, tick).zip(pose.teleport_age)
        {
            entry.teleported_at = entry.teleported_at.max(tick.back(age));
        }
        inputs.note_applied(state.pawn.pose.applied_input.unwrap_or(0));
        let baseline = Baseline {
            tick,
            state: Prediction { pawn, vehicle },
            subjects: [Some(subject), vehicle_subject],
        };
        match &mut self.predicted {
            Some(former) => **former = baseline,
            none => *none = Some(Box::new(baseline)),
        }
    }

    /// `None` if it is in a frame that the entity has left, or has yet to be heard of.
    fn body(&self, BodyState { pose, components }: &BodyState<'_>, tick: Tick) -> Option<(Subject, Body)> {
        let boarded_at = pose.boarding_age.map_or(Tick::ZERO, |age| tick.back(age));
        let entry = self.store.get(pose.slot).filter(|it| (boarded_at..=tick).contains(&it.framed_at))?;
        let exact = pose.remainder?.restore(&pose.pose, self.format(entry.class).precision);
        Some((self.subject(entry), Body::new(exact, components.iter(), &self.types)))
    }

    pub(super) fn subject(&self, entry: &Entry) -> Subject {
        Subject { net_id: entry.net_id, carrier: self.store.carrier_of(entry).map(|it| it.net_id) }
    }
}
