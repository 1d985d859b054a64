//! The other end: payloads in, replicas and changes out.

mod agenda;
mod baseline;
mod change;
mod clock;
mod components;
mod cover;
mod crowd;
mod datagrams;
mod figure;
mod flight;
mod glide;
mod input_clock;
mod inputs;
mod marker;
mod messages;
mod playback;
mod predictor;
mod receipts;
mod reel;
mod references;
mod replica;
mod session;
mod showing;
mod spawns;
mod store;
mod tiers;
mod values;

use std::ops::Range;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::change::{Change, ReceivedEvent};
pub use self::figure::{Figure, FigureArrays};
pub use self::flight::Flight;
use self::inputs::InputLog;
pub use self::marker::Marker;
pub(crate) use self::receipts::Receipts;
use self::reel::{Cue, Reel};
pub use self::replica::Replica;
use self::session::Session;
pub use self::spawns::{PredictedSpawn, SpawnId};
use crate::error::{DecodeError, Error, Result};
use crate::ids::NetId;
use crate::pose::{Pose, check_position};
use crate::prediction::Prediction;
use crate::time::{ServerTime, Tick};
use crate::typed::{self, Component, Encodes};
use crate::wire::list::{MAX_BODY_SIZE, MAX_INPUT_SIZE, ViewTime};
use crate::wire::uplink::{Report, Request};
use crate::wire::{
    Channel, ClassInfo, Clip, MAX_DATAGRAM_SIZE, MAX_MESSAGE_SIZE, Welcome, Writer, ensure_size,
};

/// A game that lets more changes than this pile up has forgotten to drain them.
const MAX_UNDRAINED_CHANGES: usize = 1 << 20;

/// One player's view of the world. It needs no configuration, and has no sockets or clock of its own.
///
/// On each frame: [`receive`](Self::receive) what has arrived, [`update`](Self::update), read
/// [`drain_changes`](Self::drain_changes) and the [`replicas`](Self::replicas), and send what
/// [`flush`](Self::flush) returns. Times are durations since any fixed start.
#[derive(Debug, Default)]
pub struct Client {
    /// `None` until the server's welcome arrives.
    session: Option<Session>,
    changes: Vec<Change>,
    inputs: InputLog,
    /// Where typed values are encoded.
    encoding: Vec<u8>,
    poses_received: u64,
    outgoing: Writer,
    spans: Vec<(Channel, Range<usize>)>,
    /// Whether `outgoing` has been handed out, and is free to be written over.
    flushed: bool,
    /// The clip that it plays, in place of a server.
    reel: Option<Box<Reel>>,
}

impl Client {
    /// A client that waits for a server's first message.
    pub fn new() -> Self {
        Self::default()
    }

    /// A client that plays a clip, beside the live one. [`update`](Self::update) and read it like any other. The first
    /// update shows the clip's start, and the times after that set its speed. It needs no payloads, and sends none.
    pub fn playing(clip: &Clip) -> Result<Self> {
        // A rehearsal finds any bad payload, so that no update can fail.
        let (mut rehearsal, mut reel) = (Self::new(), Reel::new(clip.clone())?);
        reel.skip_to_end();
        rehearsal.play(&mut reel, |_| false)?;

        let (mut client, mut reel) = (Self::new(), Reel::new(clip.clone())?);
        client.play(&mut reel, |_| false)?;
        client.session.iter().for_each(|session| session.introduce(&mut client.changes));
        Ok(Self { reel: Some(Box::new(reel)), ..client })
    }

    /// How much of its clip is yet to be played. At zero it keeps showing the last picture. `None` for a live client.
    pub fn clip_time_left(&self) -> Option<Duration> {
        self.reel.as_ref().map(|reel| reel.time_left())
    }

    /// Takes in one payload from the server.
    ///
    /// A bad datagram has no effect. A bad reliable message means that the rest of the stream can't be
    /// trusted, so the client [`reset`](Self::reset)s, and the connection should be closed. After
    /// [`Error::OverLimit`] the payload has not been read: drain the changes, and offer it again.
    pub fn receive(&mut self, now: Duration, channel: Channel, bytes: &[u8]) -> Result<()> {
        let what = "changes that the game has not drained";
        Error::check_limit(what, self.changes.len(), MAX_UNDRAINED_CHANGES)?;
        if channel == Channel::Unreliable {
            ensure_size(bytes, MAX_DATAGRAM_SIZE)?;
            // One that overtakes the welcome goes unacked, so the server sends what it held again.
            if let Some(session) = &mut self.session {
                self.poses_received += session.apply_datagram(now, bytes, &mut self.inputs)?;
                session.show(now, &mut self.changes);
            }
            return Ok(());
        }

        self.receive_message(now, bytes).inspect_err(|_| self.reset())?;
        Ok(())
    }

    /// Advances the render time, shows the changes that it has reached, and expires markers if the server has
    /// fallen silent.
    pub fn update(&mut self, now: Duration) {
        if let Some(mut reel) = self.reel.take() {
            reel.advance(now);
            self.reel = self.play(&mut reel, |_| true).is_ok().then_some(reel);
        } else if let Some(session) = &mut self.session {
            session.update(now, &mut self.changes);
            let seconds = self.inputs.clock.update(now, session.welcome.tick_rate);
            session
                .with_predictor(|it, session| it.update(session, &self.inputs, seconds, &mut self.changes));
        }
    }

    /// Shows every change that has arrived, without waiting for the render time. It is for a test or a bot that
    /// wants the newest state, and doesn't draw or aim.
    pub fn catch_up(&mut self) {
        if let Some(session) = &mut self.session {
            session.show_all(&mut self.changes);
        }
    }

    /// The payloads for the server since the last call. Call it about once a tick.
    pub fn flush(&mut self) -> impl Iterator<Item = (Channel, &[u8])> {
        self.reuse_outgoing();
        if let Some(session) = self.session.as_mut().filter(|_| self.reel.is_none()) {
            let report = Report { ack: session.ack(), inputs: self.inputs.unreceived() };
            if std::mem::take(&mut session.owes_ack) || report.inputs.is_some() {
                let start = self.outgoing.len();
                report.write(&mut self.outgoing);
                self.spans.push((Channel::Unreliable, start..self.outgoing.len()));
            }
        }
        self.flushed = true;
        self.spans.iter().map(|(channel, bytes)| (*channel, &self.outgoing.written()[bytes.clone()]))
    }

    /// Forgets the server. What has arrived is shown, every replica leaves, and what was waiting to be sent is dropped.
    /// Call it when the connection ends, before using the client for another. Payloads don't say which connection they are
    /// of, so the transport must keep stragglers of the old one away.
    pub fn reset(&mut self) {
        if let Some(session) = self.session.take() {
            session.end(&mut self.changes);
        }
        (self.inputs, self.reel) = (InputLog::default(), None);
        self.flushed = true;
    }

    /// What has happened since the last call, in order. A change comes when its entity is drawn at the tick on which
    /// it happened. Those of the pawn, and events about no entity, come as they arrive.
    pub fn drain_changes(&mut self) -> impl Iterator<Item = Change> + '_ {
        self.changes.drain(..)
    }

    /// The replica with this net id.
    pub fn replica(&self, net_id: NetId) -> Option<Replica<'_>> {
        let session = self.session.as_ref()?;
        Some(Replica::new(session, session.store.find(net_id)?))
    }

    /// The replicas that walls cover. Each is as it was last seen.
    pub fn covered_replicas(&self) -> impl Iterator<Item = Replica<'_>> {
        self.session.iter().flat_map(|it| it.store.iter_covered().map(|entry| Replica::new(it, entry)))
    }

    /// Every replica that is to be drawn, which leaves out the [covered](Self::covered_replicas) ones.
    pub fn replicas(&self) -> impl Iterator<Item = Replica<'_>> {
        self.session.iter().flat_map(|it| it.store.iter().map(|entry| Replica::new(it, entry)))
    }

    /// The replicas as of the newest message: with those whose enter is yet to show, and without those whose leave is.
    pub fn latest_replicas(&self) -> impl Iterator<Item = Replica<'_>> {
        self.session.iter().flat_map(|it| it.store.iter_held().map(|entry| Replica::new(it, entry)))
    }

    /// How many [`replicas`](Self::replicas) there are.
    pub fn replica_count(&self) -> usize {
        self.session.as_ref().map_or(0, |session| session.store.len())
    }

    /// The replica that this client plays.
    pub fn pawn(&self) -> Option<Replica<'_>> {
        let session = self.session.as_ref()?;
        Some(Replica::new(session, session.store.get(session.pawn?)?))
    }

    /// While it follows another viewer, or plays a clip of one: the replica that that one plays. It has no pawn then.
    pub fn followed(&self) -> Option<Replica<'_>> {
        // The camera needs a target at once, so it doesn't wait for the enter to show.
        let session = self.session.as_ref()?;
        Some(Replica::new(session, session.store.find_or_coming(session.followed?)?))
    }

    /// The value of this type that is [set](crate::World::set_state) on its scope, or else on the world.
    pub fn state<T: Component>(&self) -> Result<Option<T>> {
        self.session.iter().try_for_each(|session| session.types.component::<T>())?;
        self.state_bytes(T::SPEC.key).map(typed::decode).transpose()
    }

    /// The bytes of the state under this key.
    pub fn state_bytes(&self, key: u8) -> Option<&[u8]> {
        Some(&self.session.as_ref()?.state.component(key)?.bytes)
    }

    /// All of the state, in order of key.
    pub fn states(&self) -> impl Iterator<Item = (u8, &[u8])> {
        self.session
            .iter()
            .flat_map(|session| session.state.components())
            .map(|it| (it.key, it.bytes.as_slice()))
    }

    /// The figure with this net id. An entity that is a replica or a marker has none.
    pub fn figure(&self, net_id: NetId) -> Option<Figure<'_>> {
        let scene = self.session.as_ref()?.scene()?;
        Some(Figure::new(scene, scene.figure(net_id)?))
    }

    /// Every figure. They come and go without a [`Change`].
    pub fn figures(&self) -> impl Iterator<Item = Figure<'_>> {
        let scenes = self.session.iter().filter_map(Session::scene);
        scenes.flat_map(|scene| scene.figures().map(move |shown| Figure::new(scene, shown)))
    }

    /// Refills `arrays` with every figure, and allocates only while they grow. Positions are from `origin`: in a large
    /// world keep that near the camera, since an `f32` is good to a millimetre only within 10 km.
    pub fn draw_figures(&self, origin: [f64; 3], arrays: &mut FigureArrays) {
        arrays.fill(self.session.as_ref().and_then(Session::scene), origin.into());
    }

    /// The marker with this net id.
    pub fn marker(&self, net_id: NetId) -> Option<Marker<'_>> {
        let session = self.session.as_ref()?;
        Some(Marker::new(session, net_id, session.markers.get(&net_id)?))
    }

    /// Every marker, in order of net id.
    pub fn markers(&self) -> impl Iterator<Item = Marker<'_>> {
        self.session.iter().flat_map(|session| {
            session.markers.iter().map(|(&net_id, entry)| Marker::new(session, net_id, entry))
        })
    }

    /// The server's classes, by id. Empty until its first message arrives.
    pub fn classes(&self) -> &[ClassInfo] {
        self.session.as_ref().map_or(&[], |session| &session.welcome.classes)
    }

    /// The server's ticks per second, once its first message has arrived.
    pub fn tick_rate(&self) -> Option<u32> {
        self.session.as_ref().map(|session| session.welcome.tick_rate)
    }

    /// The moment of the server's past that is on show. It trails the newest news by two ticks, and by
    /// more on a link with jitter or loss. While things move, it waits for news that is overdue.
    pub fn render_time(&self) -> Option<ServerTime> {
        self.session.as_ref().map(|session| session.playback.clock.render_time())
    }

    /// The tick whose payloads would be arriving at `now`.
    pub fn server_time(&self, now: Duration) -> Option<ServerTime> {
        self.session.as_ref().map(|session| ServerTime::from_ticks(session.playback.clock.arriving(now)))
    }

    /// How many poses have arrived, those in enters and markers included.
    pub fn poses_received(&self) -> u64 {
        self.poses_received
    }

    /// Tells the server where the camera is, so that it also looks from there. This is a reliable
    /// message: send it when the camera has moved some metres, not on every frame.
    pub fn set_camera_hint(&mut self, position: Option<[f64; 3]>) -> Result<()> {
        position.map_or(Ok(()), check_position)?;
        self.request(Request::CameraHint(position));
        Ok(())
    }

    /// How many inputs to send in this frame, so that there is one for each tick. It follows the server's wishes under
    /// [`Config::pace_inputs`](crate::Config::pace_inputs). Those that the frame leaves unsent are not owed.
    pub fn inputs_due(&self) -> u32 {
        self.inputs.clock.due()
    }

    /// Sends one input, and returns its number. It is repeated in every datagram until the server has it.
    pub fn send_input<T: Serialize>(&mut self, input: &T) -> Result<u64> {
        self.with_encoded(input, Self::send_input_bytes)
    }

    /// Like [`send_input`](Self::send_input), for up to 255 bytes in the game's own encoding.
    pub fn send_input_bytes(&mut self, bytes: &[u8]) -> Result<u64> {
        Error::check_limit("bytes in an input", bytes.len(), MAX_INPUT_SIZE)?;
        let message_tick = self.session.as_ref().map_or(Tick::ZERO, |session| session.message_tick);
        let render_time = self.render_time().unwrap_or_default();
        Ok(self.inputs.push(ViewTime { render_time, message_tick }, bytes))
    }

    /// The number of the newest input that the pawn's latest pose includes, or 0.
    pub fn applied_input(&self) -> u64 {
        self.inputs.applied
    }

    /// The inputs after [`applied_input`](Self::applied_input), oldest first. The newest 256 are kept.
    pub fn unapplied_inputs(&self) -> impl Iterator<Item = &[u8]> {
        self.inputs.unapplied()
    }

    /// Replays the unapplied inputs through the game's `step`, from the server's newest state, and returns the outcome.
    /// `None` without a pawn. Call it on each frame, after sending inputs.
    ///
    /// The replicas of the pawn and of its vehicle then show the outcome: [`Replica::pose`] moves through the newest
    /// input and eases corrections away, and predicted components have their predicted values. If the calls stop,
    /// they ease back to what the server says.
    pub fn simulate<T: DeserializeOwned>(
        &mut self,
        mut step: impl FnMut(&mut Prediction, T) -> Result<()>,
    ) -> Result<Option<Prediction>> {
        self.simulate_bytes(|state, input| step(state, typed::decode(input)?))
    }

    /// Like [`simulate`](Self::simulate), for inputs in the game's own encoding.
    pub fn simulate_bytes(
        &mut self,
        step: impl FnMut(&mut Prediction, &[u8]) -> Result<()>,
    ) -> Result<Option<Prediction>> {
        let Some(session) = &mut self.session else { return Ok(None) };
        let Some(mut outcome) = session.baseline() else { return Ok(None) };
        let waypoints = outcome.replay(&self.inputs, session.predictor.input(), step)?;
        session.with_predictor(|it, session| {
            it.show(session, &self.inputs, (&outcome, &waypoints), &mut self.changes)
        });
        Ok(Some(outcome.state))
    }

    /// Where the pawn will be once the server has applied every input: its latest pose, unrounded and
    /// relative to its carrier, after `step` has replayed the unapplied ones. `None` without a pawn.
    /// It changes nothing that is drawn: for that, [`simulate`](Self::simulate).
    pub fn predict<T: DeserializeOwned>(
        &self,
        mut step: impl FnMut(Pose, T) -> Pose,
    ) -> Result<Option<Pose>> {
        let replay = |pose| {
            self.unapplied_inputs().try_fold(pose, |pose, input| Ok(step(pose, typed::decode(input)?)))
        };
        self.session.as_ref().and_then(Session::pawn_pose).map(replay).transpose()
    }

    /// Shows an entity at once that the server is expected to spawn with this input's [key](crate::Spawn::key). It is
    /// among the [`predicted_spawns`](Self::predicted_spawns) until [`Change::SpawnConfirmed`] makes it a replica, or
    /// [`Change::SpawnWithdrawn`] ends it. `input` is what [`send_input`](Self::send_input) has just returned.
    pub fn predict_spawn(&mut self, input: u64, flight: Flight) -> Result<SpawnId> {
        let expected = "that of the last one sent since the client joined";
        let Some(session) = self.session.as_mut().filter(|_| input > 0 && input == self.inputs.newest())
        else {
            return Err(Error::BadValue { name: "the input's number", value: input as f64, expected });
        };
        let spawn = session.spawns.predict(input, flight)?;
        self.request(Request::AwaitSpawns(input));
        Ok(spawn)
    }

    /// The predicted spawns that the server has yet to confirm or withdraw. Draw them beside the replicas.
    pub fn predicted_spawns(&self) -> impl Iterator<Item = PredictedSpawn> {
        self.session.iter().flat_map(|session| session.spawns.iter())
    }

    /// Sends a message to the game, reliably and in order.
    pub fn send_message<T: Serialize + ?Sized>(&mut self, message: &T) -> Result<()> {
        self.with_encoded(message, Self::send_message_bytes)
    }

    /// Like [`send_message`](Self::send_message), for up to 16 KiB in the game's own encoding.
    pub fn send_message_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        Error::check_limit("bytes in a message", bytes.len(), MAX_BODY_SIZE)?;
        self.request(Request::Message(bytes));
        Ok(())
    }

    fn receive_message(&mut self, now: Duration, bytes: &[u8]) -> Result<(), DecodeError> {
        ensure_size(bytes, MAX_MESSAGE_SIZE)?;
        if Welcome::begins(bytes) {
            let (welcome, tick) = Welcome::read(bytes)?;
            // What the game queued while it waited for a first welcome is meant for this server.
            if self.session.is_some() {
                self.reset();
            }
            self.session = Some(Session::new(welcome, tick, now));
            return Ok(());
        }
        let session = self.session.as_mut().ok_or(DecodeError::Senseless("a message before the welcome"))?;
        self.poses_received += session.apply_message(now, bytes, &mut self.inputs)?;
        session.show(now, &mut self.changes);
        Ok(())
    }

    /// Takes in what is due by the reel's playhead, and keeps the changes that `keep` says.
    fn play(&mut self, reel: &mut Reel, keep: impl Fn(&Change) -> bool) -> Result<()> {
        let mut kept = std::mem::take(&mut self.changes);
        while let Some(cue) = reel.next_cue() {
            match cue {
                Cue::Payload(time, channel, bytes) => self.receive(time, channel, bytes)?,
                Cue::Frame(time) => self.update(time),
            }
            kept.extend(self.changes.drain(..).filter(&keep));
        }
        if let Some(session) = self.session.as_mut().filter(|_| reel.is_spent()) {
            session.playback.clock.expect(None);
        }
        self.update(reel.playhead());
        // An entity that is sent seldom is drawn late, and would never get to its last events.
        if reel.time_left().is_zero() {
            self.catch_up();
        }
        kept.extend(self.changes.drain(..).filter(keep));
        self.changes = kept;
        Ok(())
    }

    fn request(&mut self, request: Request<'_>) {
        self.reuse_outgoing();
        let start = self.outgoing.len();
        request.write(&mut self.outgoing);
        self.spans.push((Channel::Reliable, start..self.outgoing.len()));
    }

    fn reuse_outgoing(&mut self) {
        if std::mem::take(&mut self.flushed) {
            self.outgoing.truncate(0);
            self.spans.clear();
        }
    }
}

impl Encodes for Client {
    fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.encoding
    }
}
