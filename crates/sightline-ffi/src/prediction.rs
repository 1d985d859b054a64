//! Running the game's step on what a player's inputs act on, at either end.

use std::ffi::c_void;

use bytemuck::CheckedBitPattern;

use crate::boundary::{
    Context, Count, Failure, Handle, In, Object, Out, Raw, Result, guard, inside_callback,
};
use crate::client::Client;
use crate::server::Server;
use crate::status::Status;
use crate::values::{Buffer, Pose, Viewer};

/// What a player's inputs act on: the poses and the predicted components of its pawn and vehicle.
pub struct Prediction(sightline::Prediction);

impl Object for Prediction {
    const KIND: &str = "prediction";
}

/// Which entity of a prediction.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum BodyKind {
    /// The entity that the player plays.
    Pawn = 0,
    /// The pawn's carrier, if the player owns it and it has a predicted component. Otherwise it is not found.
    Vehicle = 1,
}

/// Does to `state` what one input does, or returns false to have the call fail and change nothing. The handle is valid
/// until it returns, which it must: no exception or `longjmp` may leave it. Any call on the client or the server that
/// it runs for is refused as busy.
pub type Step = Option<
    extern "C" fn(context: *mut c_void, state: Handle<Prediction>, input: *const u8, length: usize) -> bool,
>;

/// Lends states to a step, under one handle for all inputs.
struct Stepper {
    step: extern "C" fn(*mut c_void, Handle<Prediction>, *const u8, usize) -> bool,
    context: Context,
    caller: usize,
    /// The handle's id, once there is one.
    lent: Option<usize>,
    /// Why the step has been given up.
    failure: Option<Failure>,
}

impl Stepper {
    fn new(step: Step, context: Context, caller: usize) -> Result<Self> {
        Ok(Self {
            step: step.ok_or_else(|| Failure::null("step"))?,
            context,
            caller,
            lent: None,
            failure: None,
        })
    }

    /// [`finish`](Self::finish) says why it has failed.
    fn run(&mut self, state: &mut sightline::Prediction, input: &[u8]) -> sightline::Result<()> {
        self.failure = self.call(state, input).err();
        self.failure.as_ref().map_or(Ok(()), |_| Err(sightline::Error::StepFailed))
    }

    fn call(&mut self, state: &mut sightline::Prediction, input: &[u8]) -> Result {
        let handle = self
            .lent
            .map_or_else(|| Handle::register(Prediction(state.clone())), |id| Ok(Handle::from_id(id)))?;
        self.lent = Some(handle.id());
        let mut swap = || {
            handle.with(|Prediction(lent)| {
                std::mem::swap(lent, state);
                Ok(())
            })
        };
        swap()?;
        let call =
            || (self.step)(self.context.get(), Handle::from_id(handle.id()), input.as_ptr(), input.len());
        let has_worked = inside_callback(self.caller, None, call);
        swap()?;
        if has_worked { Ok(()) } else { Err(sightline::Error::StepFailed.into()) }
    }

    fn finish(self) -> Result {
        let freed = self.lent.map_or(Ok(()), |id| Handle::<Prediction>::from_id(id).take().map(drop));
        self.failure.map_or(freed, Err)
    }
}

impl Handle<Prediction> {
    fn body<R>(
        &self,
        kind: Raw<BodyKind>,
        call: impl FnOnce(&mut sightline::Body) -> Result<R>,
    ) -> Result<R> {
        self.with(|Prediction(state)| match kind.read("body")? {
            BodyKind::Pawn => call(&mut state.pawn),
            BodyKind::Vehicle => call(
                state.vehicle.as_mut().ok_or_else(|| Failure::not_found("the player drives no vehicle"))?,
            ),
        })
    }
}

/// Reads how many inputs to send in this frame, so that there is one for each tick. It follows the wishes of a server
/// with `pace_inputs`. Those that the frame leaves unsent are not owed.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_inputs_due(client: Handle<Client>, count: Out<u32>) -> Status {
    guard(|| count.set("count", client.engine(|client| Ok(client.inputs_due()))?))
}

/// Replays the unapplied inputs through `step`, from the server's newest state. Call it on each frame, after sending
/// inputs. The replicas of the pawn and of its vehicle then have the predicted components, and a pose that moves
/// through the newest input and eases corrections away. Without a pawn it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_client_simulate(client: Handle<Client>, step: Step, context: Context) -> Status {
    guard(|| {
        let mut stepper = Stepper::new(step, context, client.id())?;
        let outcome = client.engine(|client| {
            Ok(client.simulate_bytes(|state, input| stepper.run(state, input)).map(drop)?)
        });
        stepper.finish().and(outcome)
    })
}

/// Runs `step` with one input on a viewer's pawn and vehicle, and writes the outcome to the world. Without a pawn it does
/// nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_simulate(
    server: Handle<Server>,
    viewer: Viewer,
    step: Step,
    context: Context,
    input: In<u8>,
    length: Count,
) -> Status {
    guard(|| {
        let (input, mut stepper) = (input.bytes("input", length)?, Stepper::new(step, context, server.id())?);

        let outcome = server.viewer_mut(viewer, |viewer| viewer.simulate(|state| stepper.run(state, input)));
        stepper.finish().and(Ok(outcome??))
    })
}

/// Reads a body's unrounded pose, relative to its carrier.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_prediction_pose(
    state: Handle<Prediction>,
    body: Raw<BodyKind>,
    pose: Out<Pose>,
) -> Status {
    guard(|| pose.set("pose", state.body(body, |body| Ok(body.pose.into()))?))
}

/// Moves a body, relative to its carrier.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_prediction_set_pose(
    state: Handle<Prediction>,
    body: Raw<BodyKind>,
    pose: In<Pose>,
) -> Status {
    guard(|| {
        let pose = sightline::Pose::from(pose.read("pose")?);
        state.body(body, |body| Ok(pose.check().map(|()| body.pose = pose)?))
    })
}

/// Copies out one of a body's predicted components.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_prediction_component(
    state: Handle<Prediction>,
    body: Raw<BodyKind>,
    key: u8,
    bytes: Out<Buffer>,
) -> Status {
    let missing = sightline::Error::NotPredicted(key);
    guard(|| state.body(body, |body| bytes.bytes("bytes")?.fill(body.bytes(key).ok_or(missing)?)))
}

/// Changes a predicted component that a body has. An entity's share 160 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_prediction_set_component(
    state: Handle<Prediction>,
    body: Raw<BodyKind>,
    key: u8,
    bytes: In<u8>,
    length: Count,
) -> Status {
    guard(|| state.body(body, |body| Ok(body.set_bytes(key, bytes.bytes("bytes", length)?)?)))
}
