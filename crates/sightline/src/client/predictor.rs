//! The replicas that show a prediction in place of the server's past, or are easing back from one.

use super::Change;
use super::baseline::{Baseline, Subject, Waypoints};
use super::glide::Glide;
use super::inputs::InputLog;
use super::replica::Replica;
use super::session::Session;
use super::store::Entry;
use crate::ids::NetId;
use crate::pose::Pose;
use crate::prediction::Body;
use crate::time::Tick;

/// A game that has not simulated for this many seconds of frames, and three ticks, has stopped.
const PATIENCE: f64 = 0.5;
/// Past this many, others who board or leave a predicted entity are not eased.
const MAX_SHOWN: usize = 16;

#[derive(Debug)]
struct Shown {
    subject: Subject,
    /// Where its carrier was last drawn, since that may have left.
    frame: Pose,
    glide: Glide,
    in_world: Pose,
    /// `None` while it eases back.
    body: Option<Body>,
}

#[derive(Debug, Default)]
pub(super) struct Predictor {
    shown: Vec<Shown>,
    /// The last replay's baseline and newest input, and the seconds since it.
    tick: Tick,
    input: u64,
    idle: f64,
}

impl Predictor {
    pub(super) fn is_active(&self) -> bool {
        !self.shown.is_empty()
    }

    /// The newest input that is on show.
    pub(super) fn input(&self) -> u64 {
        self.input
    }

    pub(super) fn body(&self, net_id: NetId) -> Option<&Body> {
        self.find(net_id)?.body.as_ref()
    }

    /// Where a replica is drawn in the world. What rides a predicted one goes along with it.
    pub(super) fn pose(&self, session: &Session, entry: &Entry) -> Pose {
        let interpolated = |entry| Replica::new(session, entry).interpolated();
        let mut chain = std::iter::successors(Some(entry), |entry| session.store.carrier_of(entry));
        match chain.find_map(|above| Some((above, self.find(above.net_id)?))) {
            Some((above, shown)) if above.net_id == entry.net_id => shown.in_world,
            Some((above, shown)) => shown.in_world.then(&interpolated(above).relative(&interpolated(entry))),
            None => interpolated(entry),
        }
    }

    /// A replica's pose relative to its carrier, if it has a prediction or a correction of its own.
    pub(super) fn local_pose(&self, session: &Session, entry: &Entry) -> Option<Pose> {
        let (pose, carrier) = (self.find(entry.net_id)?.in_world, session.store.carrier_of(entry));
        Some(carrier.map_or(pose, |carrier| self.pose(session, carrier).relative(&pose)))
    }

    /// Shows the outcome of a replay.
    pub(super) fn show(
        &mut self,
        session: &Session,
        inputs: &InputLog,
        (outcome, waypoints): (&Baseline, &Waypoints),
        changes: &mut Vec<Change>,
    ) {
        let (bodies, share) =
            ([Some(&outcome.state.pawn), outcome.state.vehicle.as_ref()], inputs.clock.share());
        let is_predicted = |net_id| outcome.subjects.iter().flatten().any(|it| it.net_id == net_id);
        self.release(session, self.share(inputs), changes, |net_id| !is_predicted(net_id));
        for at in [1, 0] {
            let Some((subject, body)) = outcome.subjects[at].zip(bodies[at]) else { continue };
            let Some(entry) = session.store.find(subject.net_id) else { continue };
            let index = self.adopt(session, entry, self.pose(session, entry));
            self.reframe(session, index, subject);
            let (shown, previous) = (&mut self.shown[index], waypoints.previous[at]);
            if self.tick < entry.teleported_at && entry.teleported_at <= outcome.tick {
                shown.glide.snap(previous, body.pose);
            } else if shown.body.is_none() || inputs.newest() == self.input {
                shown.glide.correct(previous, body.pose, share);
            } else {
                waypoints.marked[at].into_iter().for_each(|pose| shown.glide.correct(None, pose, 1.0));
                shown.glide.advance(previous, body.pose, session.welcome.tick_rate);
            }
            report(entry, shown.body.as_ref(), Some(body), changes);
            shown.body = Some(body.clone());
        }
        (self.tick, self.input, self.idle) = (outcome.tick, inputs.newest(), 0.0);
        self.place(session, share);
    }

    /// Begins a frame.
    pub(super) fn update(
        &mut self,
        session: &Session,
        inputs: &InputLog,
        seconds: f64,
        changes: &mut Vec<Change>,
    ) {
        let (share, ticks) = (self.share(inputs), 3.0 / f64::from(session.welcome.tick_rate));
        self.shown.iter_mut().for_each(|shown| shown.glide.ease(seconds));
        // One long frame is not the game's fault.
        self.idle += seconds.min(PATIENCE / 4.0);
        if self.idle > PATIENCE.max(ticks) {
            self.release(session, share, changes, |_| true);
        }
        self.place(session, share);
    }

    /// Eases a replica that was drawn at `drawn` until it boarded or left something that is predicted.
    pub(super) fn ease_from(&mut self, session: &Session, entry: &Entry, drawn: Pose) {
        if self.shown.len() < MAX_SHOWN && self.find(entry.net_id).is_none() {
            let (index, pose) =
                (self.adopt(session, entry, drawn), Replica::new(session, entry).interpolated_locally());
            self.shown[index].glide.correct(Some(pose), pose, 1.0);
        }
    }

    /// Follows a leave. The next entity with its net id may enter before the next frame, and starts afresh.
    pub(super) fn forget(&mut self, net_id: NetId) {
        self.shown.retain(|shown| shown.subject.net_id != net_id);
    }

    fn find(&self, net_id: NetId) -> Option<&Shown> {
        self.shown.iter().find(|shown| shown.subject.net_id == net_id)
    }

    /// How far the entities are through the input on show.
    fn share(&self, inputs: &InputLog) -> f64 {
        if inputs.newest() == self.input { inputs.clock.share() } else { 1.0 }
    }

    /// Returns the index of a replica. One that is new here starts where it is drawn.
    fn adopt(&mut self, session: &Session, entry: &Entry, in_world: Pose) -> usize {
        self.shown.iter().position(|shown| shown.subject.net_id == entry.net_id).unwrap_or_else(|| {
            let subject = session.subject(entry);
            let frame = self.frame(session, subject).unwrap_or_default();
            let glide = Glide::at_rest(frame.relative(&in_world));
            self.shown.push(Shown { subject, frame, glide, in_world, body: None });
            self.shown.len() - 1
        })
    }

    fn release(
        &mut self,
        session: &Session,
        share: f64,
        changes: &mut Vec<Change>,
        goes: impl Fn(NetId) -> bool,
    ) {
        for index in 0..self.shown.len() {
            let net_id = self.shown[index].subject.net_id;
            let Some(body) = self.shown[index].body.take_if(|_| goes(net_id)) else { continue };
            let Some(entry) = session.store.find(net_id) else { continue };
            report(entry, Some(&body), None, changes);
            self.reframe(session, index, session.subject(entry));
            let pose = Replica::new(session, entry).interpolated_locally();
            self.shown[index].glide.correct(Some(pose), pose, share);
        }
    }

    /// Where the carrier is drawn, unless it has left.
    fn frame(&self, session: &Session, subject: Subject) -> Option<Pose> {
        subject
            .carrier
            .map_or(Some(Pose::default()), |it| Some(self.pose(session, session.store.find_or_coming(it)?)))
    }

    fn reframe(&mut self, session: &Session, index: usize, subject: Subject) {
        let Shown { subject: former, frame, .. } = self.shown[index];
        let frame = self.frame(session, former).unwrap_or(frame);
        let new = self.frame(session, subject).unwrap_or(frame);
        let shown = &mut self.shown[index];
        if former.carrier != subject.carrier {
            shown.glide.reframe(&frame, &new);
        }
        (shown.subject, shown.frame) = (subject, new);
    }

    /// Works out where each is drawn, carriers first.
    fn place(&mut self, session: &Session, share: f64) {
        let entry_of = |shown: &Shown| session.store.find(shown.subject.net_id);
        self.shown.retain(|it| entry_of(it).is_some() && (it.body.is_some() || !it.glide.is_settled()));
        self.shown.sort_unstable_by_key(|shown| session.store.tracks(entry_of(shown)).count());
        for index in 0..self.shown.len() {
            let easing_back = entry_of(&self.shown[index]).filter(|_| self.shown[index].body.is_none());
            self.reframe(
                session,
                index,
                easing_back.map_or(self.shown[index].subject, |it| session.subject(it)),
            );
            let shown = &mut self.shown[index];
            if let Some(entry) = easing_back {
                shown.glide.follow(Replica::new(session, entry).interpolated_locally());
            }
            shown.in_world = shown.frame.then(&shown.glide.at(share));
        }
    }
}

/// Tells the game of the components that read differently, now that a replica shows `body` and not `former`.
fn report(entry: &Entry, former: Option<&Body>, body: Option<&Body>, changes: &mut Vec<Change>) {
    for stored in entry.shown.components() {
        let [before, now] =
            [former, body].map(|it| it.and_then(|it| it.bytes(stored.key)).unwrap_or(&stored.bytes));
        changes.extend((before != now).then_some(Change::Component {
            net_id: entry.net_id,
            key: stored.key,
            removed: false,
        }));
    }
}
