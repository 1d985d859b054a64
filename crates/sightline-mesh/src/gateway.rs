//! A gateway: a server whose world is written by workers. Start reading at `Gateway::update`.

mod inputs;
mod search;
mod session;
mod timeline;
mod viewer;

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{Explanation, NetId, PlayerId, Server, ViewerId};
use sightline_net::Account;

use self::session::Session;
use self::timeline::Timeline;
use self::viewer::Viewer;
use crate::assignment::Assignment;
use crate::config::MeshConfig;
use crate::error::Result;
use crate::id::NodeId;
use crate::message::{Dismissal, Entry, Frame, Mail, Message, PlayerUpdate, SessionId, Uplink};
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
    timelines: BTreeMap<NodeId, Timeline>,
    next_number: u64,
    updates: u64,
}

impl Gateway {
    /// A gateway without players, under the id that the control plane gave it.
    #[doc(hidden)]
    pub fn new(id: NodeId, config: MeshConfig) -> Result<Self> {
        config.validate()?;
        Ok(Self {
            server: Server::new(config.engine.clone())?,
            config,
            peers: Peers::new(id),
            mirror: Mirror::default(),
            subscriptions: Subscriptions::default(),
            sessions: BTreeMap::new(),
            leaving: BTreeMap::new(),
            notices: Vec::new(),
            timelines: BTreeMap::new(),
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
    /// game is asked. A [`Notice`] follows.
    #[doc(hidden)]
    pub fn join(&mut self, player: PlayerId, name: &str, account: Option<Account>) {
        let is_newcomer = !self.sessions.contains_key(&player) && !self.leaving.contains_key(&player);
        let session = Session::new(player, self.next_number, name, account, is_newcomer);
        self.next_number += 1;
        let viewer = self.sessions.insert(player, session).and_then(|former| former.viewer);
        viewer.inspect(|viewer| viewer.end_fights(self.server.world_mut()));
    }

    /// Gives a player who has [joined](Self::join) its viewer, which gets its pawn and settings from the
    /// game. To keep a disconnected player's pawn, just remove the viewer from the server.
    #[doc(hidden)]
    pub fn attach(&mut self, player: PlayerId, viewer: ViewerId) -> Result<()> {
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

    /// Sets up the viewers for the server's next tick, and tells the workers what they want and do. Tick
    /// the server next.
    #[doc(hidden)]
    pub fn update(&mut self, now: Duration) {
        let last_tick = self.server.world().tick();
        self.mirror.sweep(self.server.world_mut(), now, &mut self.peers);
        self.refuse_overdue(now);
        self.update_viewers(now);
        // Subscriptions go before claims, so that a worker knows of a player when it is asked for it.
        self.subscriptions.send(now, &mut self.peers);
        for session in self.sessions.values_mut() {
            session.find_worker(now, last_tick, &mut self.peers, &mut self.next_number);
        }
        // The server numbers its first tick by the clock, and counts on from there.
        if last_tick > 0 {
            self.timelines.values_mut().for_each(|one| one.advance(last_tick + 1, self.config.tick_at(now)));
        }
        self.send_uplinks();
        self.peers.acknowledge();
    }

    /// The viewer that a player has been given since it last joined.
    pub(crate) fn viewer(&self, player: PlayerId) -> Option<ViewerId> {
        Some(self.sessions.get(&player)?.viewer.as_ref()?.id)
    }

    /// The players whose messages are on their way to the game, or wait for it on a worker.
    pub(crate) fn with_unread_messages(&self) -> impl Iterator<Item = PlayerId> {
        self.sessions.iter().filter(|(_, one)| one.inputs.has_unread_messages()).map(|(&player, _)| player)
    }

    pub(crate) fn footprint(&self) -> Footprint {
        let players = self.sessions.len() + self.leaving.len() + self.server.viewers().count();
        let records = players + self.server.world().len() + self.mirror.len() + self.peers.total_backlog();
        Footprint { records, topics: self.subscriptions.len() }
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

    /// Subscribes to each player and to what it looks at, and sets up its viewer as the game says.
    fn update_viewers(&mut self, now: Duration) {
        self.updates += 1;
        let until = now + RENEWAL_PERIOD + self.config.subscription_linger;
        let mut want = |topic| self.subscriptions.want(topic, until);
        self.leaving.retain(|_, mail| !self.peers.has_delivered(*mail));
        self.leaving.keys().for_each(|&player| want(Topic::Player(player)));
        for (&player, session) in &mut self.sessions {
            // Sessions take turns over the second.
            let turn = self.updates + session.id().number;
            let renew = turn.is_multiple_of(self.config.engine.tick_rate.into());
            if renew || session.worker().is_none() {
                want(Topic::Player(player));
            }
            let Some(viewer) = &mut session.viewer else { continue };
            // The transport removes the viewer of a player whose connection has dropped.
            let Ok(current) = self.server.viewer(viewer.id) else { continue };
            viewer.subscribe(current, &self.config, renew, &mut want);
            if let Err(error) = viewer.apply(&session.setup, &self.mirror, &mut self.server) {
                tracing::warn!(player = player.0, %error, "the game's settings for a viewer are refused");
            }
        }
    }

    fn send_uplinks(&mut self) {
        let mut uplinks: BTreeMap<NodeId, Vec<Uplink>> = BTreeMap::new();
        for session in self.sessions.values_mut() {
            if let Some(worker) = session.worker()
                && let Some(timeline) = self.timelines.get(&worker)
                && let Some(uplink) = session.uplink(&mut self.server, timeline)
            {
                uplinks.entry(worker).or_default().push(uplink);
            }
        }
        uplinks.into_iter().for_each(|(worker, uplinks)| _ = self.peers.post(worker, Mail::Uplinks(uplinks)));
    }

    fn handle_mail(&mut self, from: NodeId, mail: Mail) {
        match mail {
            Mail::NotHere { session, hint } if let Some(session) = current(&mut self.sessions, session) => {
                session.handle_not_here(from, hint, &self.peers);
            }
            Mail::NeverArrived { session, epoch } if let Some(one) = current(&mut self.sessions, session) => {
                one.handle_never_arrived(epoch);
            }
            Mail::Dismissed(session, dismissal) if current(&mut self.sessions, session).is_some() => {
                self.dismiss(session.player, dismissal);
            }
            _ => {}
        }
    }

    fn apply_frame(&mut self, now: Duration, from: NodeId, frame: Frame) {
        self.timelines.entry(from).or_default().note_frame(frame.tick);
        if let Err(error) = self.mirror.apply(self.server.world_mut(), now, from, &frame) {
            tracing::debug!(peer = %from, %error, "a frame doesn't fit, so a full one is asked for");
            self.subscriptions.resync(from);
        }
        for entry in frame.entries {
            if let Entry::Player(session, update) = entry {
                self.handle_update(from, session, update);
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
        for gone in self.peers.assign(assignment)? {
            self.timelines.remove(&gone);
            self.mirror.sweep_soon();
        }
        Ok(())
    }

    fn link_up(&mut self, peer: NodeId) -> Result<()> {
        self.peers.link_up(peer)?;
        self.timelines.entry(peer).or_default();
        self.subscriptions.resync(peer);
        Ok(())
    }

    fn link_down(&mut self, peer: NodeId) {
        self.peers.link_down(peer);
    }

    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()> {
        match self.peers.receive(now, peer, message)? {
            Some(Message::Mail(_, mail)) => self.handle_mail(peer, mail),
            Some(Message::Frame(frame)) => self.apply_frame(now, peer, frame),
            Some(Message::Ack(_) | Message::Subscribe(_) | Message::Query(_)) | None => {}
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}

fn current(sessions: &mut BTreeMap<PlayerId, Session>, id: SessionId) -> Option<&mut Session> {
    sessions.get_mut(&id.player).filter(|session| session.id() == id)
}
