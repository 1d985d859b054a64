//! A gateway: a server whose world is written by workers. Start reading at `Gateway::play`.

mod batch;
mod clips;
mod hearing;
mod inputs;
mod playout;
mod search;
mod session;
mod stream;
mod subjects;
mod timeline;
mod vetting;
mod viewer;

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{Explanation, NetId, PlayerId, Server, ViewerId};
use sightline_net::{Account, Proof, ProofId, Ruling};

use self::batch::Batch;
use self::clips::Clips;
use self::hearing::Hearing;
use self::playout::Playout;
use self::session::Session;
use self::subjects::Subjects;
use self::timeline::Timeline;
use self::vetting::Vetting;
use self::viewer::Viewer;
use crate::assignment::Assignment;
use crate::config::MeshConfig;
use crate::control::Request;
use crate::error::Result;
use crate::id::{NodeId, Role};
use crate::message::{
    Dismissal, Entry, Frame, Login, MAX_BACKLOG_TIME, Mail, Message, PlayerUpdate, SessionId, Uplink, Vitals,
};
use crate::mirror::Mirror;
use crate::node::{Footprint, Node};
use crate::peers::{MailId, Peers};
use crate::subscriptions::Subscriptions;
use crate::topic::Topic;

/// How often each viewer's subscriptions are renewed while it stays in one place.
const RENEWAL_PERIOD: Duration = Duration::from_secs(1);

/// What the game has decided about a player.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// It is let in. Add a viewer without a pawn, and [`attach`](Gateway::attach) it.
    Admitted(PlayerId),
    /// Its session is over. Close its connection, and remove its viewer.
    Dismissed(PlayerId, Dismissal),
    /// It may have lost reliable events. Have its client connect again, which tells it so.
    Resynchronise(PlayerId),
}

/// Keeps a [`Server`]'s world in step with the workers, as far as its viewers need, and carries their
/// inputs back. It runs no game code. A [`GatewayHost`](crate::GatewayHost) drives it, or in a test a
/// [`Cluster`](crate::sim::Cluster).
#[derive(Debug)]
pub struct Gateway {
    config: MeshConfig,
    server: Server,
    peers: Peers,
    mirror: Mirror,
    subscriptions: Subscriptions,
    sessions: BTreeMap<PlayerId, Session>,
    /// For each player who has left, the mail that tells its worker, until that has arrived.
    leaving: BTreeMap<PlayerId, MailId>,
    notices: Vec<Notice>,
    playout: Playout,
    timeline: Timeline,
    hearing: Hearing,
    vetting: Vetting,
    subjects: Subjects,
    clips: Clips,
    next_number: u64,
    updates: u64,
}

impl Gateway {
    /// A gateway without players, under the id that the control plane gave it.
    #[doc(hidden)]
    pub fn new(id: NodeId, config: MeshConfig) -> Result<Self> {
        config.validate()?;
        // Inputs pass straight through, and wait for their tick on the player's worker.
        let mut engine = config.engine.clone();
        engine.pace_inputs = false;
        let mut server = Server::new(engine)?;
        config.set_walls_in(server.world_mut());
        Ok(Self {
            server,
            playout: Playout::new(config.engine.tick_rate),
            config,
            peers: Peers::new(id),
            mirror: Mirror::default(),
            subscriptions: Subscriptions::default(),
            sessions: BTreeMap::new(),
            leaving: BTreeMap::new(),
            notices: Vec::new(),
            timeline: Timeline::default(),
            hearing: Hearing::default(),
            vetting: Vetting::default(),
            subjects: Subjects::default(),
            clips: Clips::default(),
            next_number: 0,
            updates: 0,
        })
    }

    /// The server.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The server, for a transport to drive. Leave its world to the workers.
    #[doc(hidden)]
    pub fn server_mut(&mut self) -> &mut Server {
        &mut self.server
    }

    /// The mesh as it last heard of it.
    pub fn assignment(&self) -> &Assignment {
        self.peers.assignment()
    }

    /// Why one of its players sees an entity, or doesn't, as [`Server::explain`] has it. `None` means that the
    /// player has no viewer here, or that the entity is out of reach of all of this gateway's players.
    pub fn explain(&self, player: PlayerId, entity: NetId) -> Option<Explanation> {
        self.server.explain(self.viewer(player)?, self.server.world().find(entity)?).ok()
    }

    /// A player has connected, or has come back. It gets the pawn that it has on any worker, or else the
    /// game is asked. A [`Notice`] follows. `ticket` is the digest of what it can resume with.
    #[doc(hidden)]
    pub fn join(&mut self, player: PlayerId, name: &str, account: Option<Account>, ticket: Option<[u8; 32]>) {
        let account = account.map(|it| (it.subject().into(), it.claims().into()));
        let is_newcomer = !self.sessions.contains_key(&player) && !self.leaving.contains_key(&player);
        let session =
            Session::new(player, self.next_number, Login { name: name.into(), account, ticket }, is_newcomer);
        self.next_number += 1;
        let viewer = self.sessions.insert(player, session).and_then(|former| former.viewer);
        viewer.inspect(|viewer| viewer.end_fights(self.server.world_mut()));
    }

    /// Gives a player who has [joined](Self::join) its viewer, which gets its pawn and settings from the
    /// game. To keep a disconnected player's pawn, just remove the viewer from the server.
    #[doc(hidden)]
    pub fn attach(&mut self, player: PlayerId, viewer: ViewerId) -> Result<()> {
        // A resumed viewer is recorded again only if the game still says so.
        self.server.record(viewer, 0.0)?;
        let viewer = Viewer::new(viewer, player, &mut self.server)?;
        self.sessions.entry(player).and_modify(|session| session.viewer = Some(viewer));
        Ok(())
    }

    /// A player is gone for good, and the game is told.
    #[doc(hidden)]
    pub fn leave(&mut self, player: PlayerId) {
        let Some(session) = self.sessions.remove(&player) else { return };
        self.leaving.extend(session.end(self.server.world_mut(), &mut self.peers).map(|mail| (player, mail)));
    }

    /// What the game has decided since the last call. Act on it before the next [`update`](Self::update).
    #[doc(hidden)]
    pub fn notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// Writes the workers' next tick into the world, if that is due, and returns the time to tick the server with. Act on the
    /// notices, [`update`](Self::update) and tick. Then call it again, since more than one tick may be due.
    #[doc(hidden)]
    pub fn play(&mut self, now: Duration) -> Option<Duration> {
        self.peers.set_time(now, 0);
        let (before, rate) = (self.playout.shown(), self.config.engine.tick_rate);
        let stalled =
            Vec::from_iter(self.playout.streams.iter().filter(|(_, it)| it.is_stalled()).map(|(&id, _)| id));
        let tick = self.playout.advance(self.config.tick_at(now))?;
        // The server numbers its first tick by the time that it is given, and counts on from there.
        let own = Some(self.server.world().tick()).filter(|&last| last > 0).map_or(tick, |last| last + 1);
        self.timeline.advance(own, tick);
        if !stalled.is_empty() {
            let is_held_up = |net_id| self.mirror.authority(net_id).is_some_and(|it| stalled.contains(&it));
            self.hearing.note_turnover(before, &self.server, is_held_up);
        }

        for worker in Vec::from_iter(self.playout.streams.keys().copied()) {
            while let Some(mail) = self.next_mail(worker) {
                self.handle_mail(now, worker, mail, [tick, tick.saturating_sub(own)]);
            }
        }
        if tick.is_multiple_of(rate.into()) {
            self.forget_the_past(tick);
        }
        Some(Duration::from_secs(tick - 1) / rate)
    }

    /// Sets up the viewers for the server's next tick, and tells the workers what they want and do. Returns what to ask of
    /// the control plane.
    #[doc(hidden)]
    pub fn update(&mut self, now: Duration) -> Vec<Request> {
        let (last_tick, is_settled) = (self.server.world().tick(), self.is_settled());
        self.mirror.sweep(self.server.world_mut(), now, is_settled, &mut self.peers);
        self.refuse_overdue(now);
        self.update_subjects(now, is_settled);
        self.update_viewers(now);
        self.clips.cut(&mut self.server, &mut self.peers, |player| viewer_of(&self.sessions, player));
        let viewers = self.sessions.values().filter_map(|session| session.viewer.as_ref());
        let too_late = self.hearing.withhold(&mut self.server, viewers.map(|it| (it.id, &it.standings)));
        if !too_late.is_empty() {
            self.resynchronise(|viewer| too_late.contains(&viewer));
        }
        // Subscriptions go before claims, so that a worker knows of a player when it is asked for it.
        self.subscriptions.send(now, &mut self.peers);
        self.vetting.advance(now, self.config.join_time / 2, is_settled, &mut self.peers);
        for session in self.sessions.values_mut() {
            session.find_worker(now, last_tick, is_settled, &mut self.peers, &mut self.next_number);
        }
        self.send_uplinks();
        self.peers.send_beats(Vitals::default(), |worker| self.playout.played(worker));
        self.peers.evictions()
    }

    /// Asks the workers about a client's token or ticket. A [ruling](Self::rulings) follows.
    pub(crate) fn vet(&mut self, now: Duration, id: ProofId, proof: Proof) {
        self.vetting.open(now, id, proof);
    }

    pub(crate) fn rulings(&mut self) -> Vec<(ProofId, Ruling)> {
        std::mem::take(&mut self.vetting.rulings)
    }

    /// The viewer that a player has been given since it last joined.
    pub(crate) fn viewer(&self, player: PlayerId) -> Option<ViewerId> {
        viewer_of(&self.sessions, player)
    }

    /// The players whose messages are on their way to the game, or wait for it on a worker.
    pub(crate) fn with_unread_messages(&self) -> impl Iterator<Item = PlayerId> {
        self.sessions.iter().filter(|(_, one)| one.inputs.has_unread_messages()).map(|(&player, _)| player)
    }

    pub(crate) fn footprint(&self) -> Footprint {
        let players = self.sessions.len() + self.leaving.len() + self.server.viewers().count();
        let records = players
            + self.server.world().len()
            + self.mirror.len()
            + self.subjects.len()
            + self.hearing.footprint()
            + self.peers.total_backlog();
        Footprint { records, topics: self.subscriptions.len() }
    }

    fn is_settled(&self) -> bool {
        self.peers.is_settled() && self.playout.has_shown_the_dead()
    }

    fn resynchronise(&mut self, is_concerned: impl Fn(ViewerId) -> bool) {
        let concerned =
            self.sessions.iter().filter(|(_, it)| it.viewer.as_ref().is_some_and(|it| is_concerned(it.id)));
        self.notices.extend(concerned.map(|(&player, _)| Notice::Resynchronise(player)));
    }

    fn forget_the_past(&mut self, tick: u64) {
        self.playout.close_streams(self.peers.assignment());
        let (streams, second) = (&self.playout.streams, u64::from(self.config.engine.tick_rate));
        let played =
            streams.values().filter(|it| !it.is_closed() || it.is_running_out()).map(|it| it.played()).min();
        let oldest =
            played.unwrap_or(tick).max(tick.saturating_sub((MAX_BACKLOG_TIME.as_secs() + 1) * second));
        self.hearing.forget(oldest.saturating_sub(second), |worker| streams.contains_key(&worker));
    }

    fn next_mail(&mut self, worker: NodeId) -> Option<Mail> {
        let add = |batch: &mut Batch, frame: &_| {
            batch.add(frame, self.server.world(), &self.sessions, &self.subjects)
        };
        self.playout.streams.get_mut(&worker)?.next(add)
    }

    fn refuse_overdue(&mut self, now: Duration) {
        let limit = self.config.join_time;
        let overdue = self.sessions.iter().filter_map(|(&id, one)| one.is_overdue(now, limit).then_some(id));
        for player in overdue.collect::<Vec<_>>() {
            let reason = format!("no worker has answered within the limit of {limit:?}; try again");
            self.dismiss(player, Dismissal::Refused(reason));
        }
    }

    fn dismiss(&mut self, player: PlayerId, dismissal: Dismissal) {
        self.leave(player);
        self.notices.push(Notice::Dismissed(player, dismissal));
    }

    /// Subscribes to each player that is followed from here and to what it looks at, and sets up its stand-in.
    fn update_subjects(&mut self, now: Duration, is_settled: bool) {
        self.subjects.retain(|topic| self.subscriptions.contains(topic));
        self.subjects.doubt(|worker| is_settled && self.peers.assignment().is_gone(worker));
        let followed =
            self.sessions.values().filter_map(|it| Some(it.setup.settings.follows?.player)).collect();
        let until = now + RENEWAL_PERIOD + self.config.subscription_linger;
        let want = |topic| self.subscriptions.want(topic, until);
        let renew = self.updates.is_multiple_of(self.config.engine.tick_rate.into());
        if let Err(error) =
            self.subjects.update(followed, (&self.config, renew), &self.mirror, &mut self.server, want)
        {
            tracing::warn!(%error, "the game's settings for a followed player are refused");
        }
    }

    /// Subscribes to each player and to what it looks at, and sets up its viewer as the game says.
    fn update_viewers(&mut self, now: Duration) {
        self.updates += 1;
        let until = now + RENEWAL_PERIOD + self.config.subscription_linger;
        let mut want = |topic| self.subscriptions.want(topic, until);
        // A leave that went to a dead worker is said again when the player has been restored.
        self.leaving.retain(|_, mail| !self.peers.has_delivered(*mail) || !self.peers.is_settled());
        self.leaving.keys().for_each(|&player| want(Topic::Player(player)));
        for (&player, session) in &mut self.sessions {
            // Sessions take turns over the second.
            let turn = self.updates + session.id().number;
            let renew = turn.is_multiple_of(self.config.engine.tick_rate.into());
            if renew || session.worker().is_none() {
                want(Topic::Player(player));
            }
            let tick = session.worker().map_or(self.playout.shown(), |worker| self.playout.played(worker));
            let Some(viewer) = &mut session.viewer else { continue };
            // The transport removes the viewer of a player whose connection has dropped.
            let Ok(current) = self.server.viewer(viewer.id) else { continue };
            viewer.subscribe(current, &self.config, renew, &mut want);
            let subject = session.setup.settings.follows.and_then(|it| self.subjects.stand_in(it.player));
            let applied = viewer.apply(&session.setup, &self.mirror, &mut self.server);
            if let Err(error) = applied.and(viewer.follow(&session.setup, subject, &mut self.server)) {
                tracing::warn!(player = player.0, %error, "the game's settings for a viewer are refused");
            }
            let tick = if subject.is_some() { self.playout.shown() } else { tick.min(self.playout.shown()) };
            viewer.note_standing(tick, player, session.setup.pawn, &self.server);
        }
    }

    fn send_uplinks(&mut self) {
        let mut uplinks: BTreeMap<NodeId, Vec<Uplink>> = BTreeMap::new();
        for session in self.sessions.values_mut() {
            if let Some(worker) = session.worker()
                && let Some(uplink) =
                    session.uplink(&mut self.server, &self.timeline, self.peers.is_linked(worker))
            {
                uplinks.entry(worker).or_default().push(uplink);
            }
        }
        uplinks.into_iter().for_each(|(worker, uplinks)| _ = self.peers.post(worker, Mail::Uplinks(uplinks)));
    }

    /// `ticks` are the workers' that is on show, and by how much the server's next is behind that.
    fn handle_mail(&mut self, now: Duration, from: NodeId, mail: Mail, ticks: [u64; 2]) {
        match mail {
            Mail::Frame(frame) => self.apply_frame(now, from, frame, ticks),
            Mail::Clip(parcel) => clips::unpack(parcel, &mut self.server, |it| viewer_of(&self.sessions, it)),
            Mail::Roll(roll) => self.peers.note_roll(from, roll),
            Mail::Vetted(number, finding) => self.vetting.receive(from, number, finding),
            Mail::Overrun => {
                self.subscriptions.resync(from);
                self.resynchronise(|_| true);
            }
            // More than what was on its way has died with a worker, if their link was down before.
            Mail::Died(worker, tick)
                if self.playout.streams.get_mut(&worker).is_some_and(|it| it.note_last_tick(tick)) =>
            {
                self.resynchronise(|_| true);
            }
            Mail::NotHere { session, hint } if let Some(session) = current(&mut self.sessions, session) => {
                session.handle_not_here(from, hint, &self.peers);
            }

            Mail::Dismissed(session, dismissal) if current(&mut self.sessions, session).is_some() => {
                self.dismiss(session.player, dismissal);
            }
            _ => {}
        }
    }

    fn apply_frame(&mut self, now: Duration, from: NodeId, frame: Frame, ticks: [u64; 2]) {
        let emit =
            |mirror: &_, world: &mut _, entry: &_| self.hearing.emit(mirror, world, from, entry, ticks);
        if let Err(error) = self.mirror.apply(self.server.world_mut(), now, from, &frame, emit) {
            tracing::debug!(peer = %from, %error, "a frame doesn't fit, so a full one is asked for");
            self.subscriptions.resync(from);
        }
        if frame.is_full {
            self.subjects.doubt(|worker| worker == from);
        }
        for entry in frame.entries {
            match entry {
                Entry::Player(session, update) => self.handle_update(from, session, update),
                Entry::Outlook(player, stamp, outlook) => self.subjects.receive(from, player, stamp, outlook),
                Entry::ClipOrder(order) => self.clips.order(from, order),
                _ => {}
            }
        }
    }

    fn handle_update(&mut self, from: NodeId, id: SessionId, update: PlayerUpdate) {
        let is_here = matches!(update, PlayerUpdate::Here { .. });
        match self.sessions.get_mut(&id.player) {
            Some(session) if session.id() == id => {
                session.handle_update(from, update);
                if is_here && session.admit() {
                    self.notices.push(Notice::Admitted(id.player));
                }
            }
            Some(session) if is_here => session.note_superseded(from, id),
            // The player left while it was being let in or handed over.
            None if is_here => _ = self.peers.post(from, Mail::Leave(id)),
            _ => {}
        }
    }
}

impl Node for Gateway {
    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        if self.assignment().revision > 0 && assignment.may_have_lost(Role::Worker, self.assignment()) {
            self.vetting.note_loss();
            self.mirror.sweep_soon();
        }
        self.peers.assign(assignment)?;
        self.playout.close_streams(self.peers.assignment());
        Ok(())
    }

    fn link_up(&mut self, peer: NodeId) -> Result<()> {
        self.peers.link_up(peer)?;
        self.playout.streams.entry(peer).or_default().note_new_link();
        Ok(())
    }

    fn link_down(&mut self, peer: NodeId) {
        self.peers.link_down(peer);
    }

    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()> {
        match self.peers.receive(now, peer, message)? {
            Some(Message::Mail(postmark, mail)) => {
                self.playout.streams.entry(peer).or_default().push(postmark.tick, mail)
            }
            Some(Message::Beat(beat)) => self.playout.note_beat(peer, beat.tick, self.config.tick_at(now)),
            None => {}
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}

fn viewer_of(sessions: &BTreeMap<PlayerId, Session>, player: PlayerId) -> Option<ViewerId> {
    Some(sessions.get(&player)?.viewer.as_ref()?.id)
}

fn current(sessions: &mut BTreeMap<PlayerId, Session>, id: SessionId) -> Option<&mut Session> {
    sessions.get_mut(&id.player).filter(|session| session.id() == id)
}
