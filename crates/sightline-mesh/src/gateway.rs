//! A gateway: a server whose world is written by workers.

mod attachment;
mod search;
mod session;
mod timeline;

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{Explanation, NetId, PlayerId, Scope, Server, ViewerId};

use self::attachment::Attachment;
use self::session::Session;
use self::timeline::Timeline;
use crate::message::{Entry, Heading, Mail, SeatNews, Uplink, Visit};
use crate::mirror::Mirror;
use crate::node::Node;
use crate::peers::{Peers, Received};
use crate::subscriptions::Subscriptions;
use crate::topic::Topic;
use crate::{Assignment, Dismissal, MeshConfig, NodeId, Result};

/// How often each viewer's subscriptions are renewed while it stays in one place.
const RENEWAL_PERIOD: Duration = Duration::from_secs(1);

/// What the game has decided about a player.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// It is let in. Add a viewer without a pawn, and [`attach`](Gateway::attach) it.
    Admitted(PlayerId),
    /// Its visit is over. Close its connection, and remove its viewer.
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
    departures: BTreeMap<PlayerId, (NodeId, u64)>,
    timelines: BTreeMap<NodeId, Timeline>,
    notices: Vec<Notice>,
    next_visit: u64,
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
            departures: BTreeMap::new(),
            timelines: BTreeMap::new(),
            notices: Vec::new(),
            next_visit: 0,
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
        &self.peers.assignment
    }

    /// Why one of its players sees an entity, or doesn't, as [`Server::explain`] has it. `None` means that the
    /// player has no viewer here, or that the entity is out of reach of all of this gateway's players.
    pub fn explain(&self, player: PlayerId, entity: NetId) -> Option<Explanation> {
        self.server.explain(self.sessions.get(&player)?.viewer()?, self.server.world().find(entity)?).ok()
    }

    /// A player has connected, or has come back. It gets the pawn that it has on any worker, or else the
    /// game is asked. A [`Notice`] follows.
    #[doc(hidden)]
    pub fn join(&mut self, player: PlayerId, name: &str) {
        let is_newcomer = !self.sessions.contains_key(&player) && !self.departures.contains_key(&player);
        self.detach(player);
        self.sessions.insert(player, Session::new(player, self.next_visit, name, is_newcomer));
        self.next_visit += 1;
    }

    /// Gives a player who has [joined](Self::join) its viewer, which gets its pawn and settings from the
    /// game. To keep a disconnected player's pawn, just remove the viewer from the server.
    #[doc(hidden)]
    pub fn attach(&mut self, player: PlayerId, viewer: ViewerId) -> Result<()> {
        // A listener resumes a player with its last pawn, which the game may have taken away since.
        let last_pawn = self.server.viewer(viewer)?.pawn();
        let scope = last_pawn.and_then(|pawn| self.server.world().scope(pawn).ok());
        let mut settings = self.server.viewer_mut(viewer)?;
        settings.set_player(Some(player));
        settings.set_pawn(None)?;
        settings.set_scope(scope.unwrap_or(Scope::PUBLIC));
        self.sessions.entry(player).and_modify(|session| session.attachment = Some(Attachment::new(viewer)));
        Ok(())
    }

    /// Whether a player has been given a viewer since it last joined.
    pub(crate) fn is_attached(&self, player: PlayerId) -> bool {
        self.sessions.get(&player).is_some_and(|session| session.attachment.is_some())
    }

    /// The players whose messages are on their way to the game, or wait for it on a worker.
    pub(crate) fn players_with_unread_messages(&self) -> impl Iterator<Item = PlayerId> {
        self.sessions.iter().filter(|(_, session)| session.has_unread_messages()).map(|(&player, _)| player)
    }

    /// A player is gone for good, and the game is told.
    #[doc(hidden)]
    pub fn leave(&mut self, player: PlayerId) {
        self.detach(player);
        let departure = self.sessions.remove(&player).and_then(|session| session.end(&mut self.peers));
        self.departures.extend(departure.map(|departure| (player, departure)));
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
        self.mirror.sweep(self.server.world_mut(), now, &mut self.peers);
        self.refuse_overdue(now);
        self.set_up_viewers(now);
        // A worker hears that a player is here before it is asked for the seat.
        self.subscriptions.send(now, &mut self.peers);
        for session in self.sessions.values_mut() {
            session.seek(now, self.server.world().tick(), &mut self.peers, &mut self.next_visit);
        }
        // The server numbers its first tick by the clock, and counts on from there.
        if let last @ 1.. = self.server.world().tick() {
            self.timelines
                .values_mut()
                .for_each(|timeline| timeline.advance(last + 1, self.config.tick_at(now)));
        }
        self.send_uplinks();
        self.peers.acknowledge();
    }

    /// How many records it keeps of entities, players and mail, and how many topics.
    pub(crate) fn footprint(&self) -> [usize; 2] {
        let of_players = self.sessions.len() + self.departures.len() + self.server.viewers().count();
        let of_entities = self.server.world().len() + self.mirror.len();
        [of_players + of_entities + self.peers.total_backlog(), self.subscriptions.len()]
    }

    fn detach(&mut self, player: PlayerId) {
        if let Some(attachment) = self.sessions.get_mut(&player).and_then(|session| session.attachment.take())
        {
            attachment.detach(self.server.world_mut());
        }
    }

    fn refuse_overdue(&mut self, now: Duration) {
        let limit = self.config.join_time;
        let overdue = self.sessions.iter().filter_map(|(&id, one)| one.is_overdue(now, limit).then_some(id));
        for player in overdue.collect::<Vec<_>>() {
            let reason = format!("no worker has answered within the limit of {limit:?}; try again");
            self.dismiss(player, Dismissal::Refused(reason));
        }
    }

    fn set_up_viewers(&mut self, now: Duration) {
        self.updates += 1;
        let tick_rate = u64::from(self.config.engine.tick_rate);
        let until = now + RENEWAL_PERIOD + self.config.subscription_linger;
        let mut want = |topic| self.subscriptions.want(topic, until);
        self.departures.retain(|_, &mut (worker, mail)| !self.peers.has_delivered(worker, mail));
        self.departures.keys().for_each(|&player| want(Topic::Player(player)));
        for (&player, session) in &mut self.sessions {
            let renewed = (self.updates + session.visit.number).is_multiple_of(tick_rate);
            if renewed || session.worker().is_none() {
                want(Topic::Player(player));
            }
            let Some(attachment) = &mut session.attachment else { continue };
            let Ok(viewer) = self.server.viewer(attachment.viewer) else { continue };
            attachment.want(viewer, &self.config, renewed, &mut want);
            if let Err(error) = attachment.follow(&session.outlook, &self.mirror, &mut self.server) {
                tracing::warn!(player = player.0, %error, "the game's settings for a viewer are refused");
            }
        }
    }

    fn send_uplinks(&mut self) {
        let mut uplinks: BTreeMap<NodeId, Vec<Uplink>> = BTreeMap::new();
        for session in self.sessions.values_mut() {
            if let Some((&worker, timeline)) =
                session.worker().and_then(|id| self.timelines.get_key_value(&id))
                && let Some(Ok(mut viewer)) = session.viewer().map(|viewer| self.server.viewer_mut(viewer))
                && let Some(uplink) = session.uplink(&mut viewer, timeline)
            {
                uplinks.entry(worker).or_default().push(uplink);
            }
        }
        for (worker, uplinks) in uplinks {
            self.peers.post(worker, Mail::Uplinks(uplinks));
        }
    }

    fn open(&mut self, from: NodeId, mail: Mail) {
        let (Mail::NoSeat(visit, _) | Mail::SeatLost(visit, _) | Mail::Dismissed(visit, _)) = mail else {
            return;
        };
        let Some(session) = self.sessions.get_mut(&visit.player).filter(|one| one.visit == visit) else {
            return;
        };
        match mail {
            Mail::NoSeat(_, lead) => session.follow_lead(from, lead, &self.peers),
            Mail::SeatLost(_, epoch) => session.lose_seat(epoch),
            Mail::Dismissed(_, dismissal) => self.dismiss(visit.player, dismissal),
            _ => {}
        }
    }

    fn dismiss(&mut self, player: PlayerId, dismissal: Dismissal) {
        self.leave(player);
        self.notices.push(Notice::Dismissed(player, dismissal));
    }

    fn hear(&mut self, from: NodeId, visit: Visit, news: SeatNews) {
        let is_here = matches!(news, SeatNews::Here { .. });
        match self.sessions.get_mut(&visit.player) {
            Some(session) if session.visit == visit => {
                session.hear(from, news);
                if is_here && !std::mem::replace(&mut session.admitted, true) {
                    self.notices.push(Notice::Admitted(visit.player));
                }
            }
            Some(session) if is_here => session.note_stray(from, visit),
            // The player left while the seat was being made or handed over.
            _ if is_here => _ = self.peers.post(from, Mail::Leave(visit)),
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
        self.subscriptions.resynchronise(peer);
        Ok(())
    }

    fn link_down(&mut self, peer: NodeId) {
        self.peers.link_down(peer);
    }

    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()> {
        match self.peers.receive(now, peer, message)? {
            Received::Mail(mail) => self.open(peer, mail),
            Received::Frame(Heading { tick, whole }, entries) => {
                self.timelines.entry(peer).or_default().note_frame(tick);
                if let Err(error) = self.mirror.apply(self.server.world_mut(), now, (peer, whole), &entries) {
                    tracing::debug!(%peer, %error, "a frame doesn't fit, so a whole one is asked for");
                    self.subscriptions.resynchronise(peer);
                }
                for entry in entries {
                    if let Entry::Seat(visit, news) = entry {
                        self.hear(peer, visit, news);
                    }
                }
            }
            Received::Nothing | Received::Subscribe(_) | Received::Inquire(_) => {}
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}
