//! A gateway: a server whose world is written by workers.

mod attachment;
mod session;

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{PlayerId, Server, ViewerId};

use self::attachment::Attachment;
use self::session::Session;
use crate::message::{Entry, Mail, SeatNews, Uplink, Visit};
use crate::mirror::Mirror;
use crate::peers::{Peers, Received};
use crate::subscriptions::Subscriptions;
use crate::topic::Topic;
use crate::{Assignment, Dismissal, MeshConfig, Node, NodeId, Result};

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
/// inputs back. It runs no game code, and has no sockets, clock or threads.
///
/// Drive it as a [`Node`]. On each tick call [`update`](Self::update), and then tick the server.
#[derive(Debug)]
pub struct Gateway {
    config: MeshConfig,
    server: Server,
    peers: Peers,
    mirror: Mirror,
    subscriptions: Subscriptions,
    sessions: BTreeMap<PlayerId, Session>,
    notices: Vec<Notice>,
    next_visit: u64,
    updates: u64,
}

impl Gateway {
    /// A gateway without players, under the id that the control plane gave it.
    pub fn new(id: NodeId, config: MeshConfig) -> Result<Self> {
        config.validate()?;
        Ok(Self {
            server: Server::new(config.engine.clone())?,
            config,
            peers: Peers::new(id),
            mirror: Mirror::default(),
            subscriptions: Subscriptions::default(),
            sessions: BTreeMap::new(),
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
    pub fn server_mut(&mut self) -> &mut Server {
        &mut self.server
    }

    /// The mesh as it last heard of it.
    pub fn assignment(&self) -> &Assignment {
        &self.peers.assignment
    }

    /// How many regions, entities and players it subscribes to.
    pub fn subscription_count(&self) -> usize {
        self.subscriptions.len()
    }

    /// A player has connected, or has come back. It gets the pawn that it has on any worker, or else the
    /// game is asked. A [`Notice`] follows.
    pub fn join(&mut self, player: PlayerId, name: &str) {
        self.sessions.insert(player, Session::new(player, self.next_visit, name));
        self.next_visit += 1;
    }

    /// Gives a player who has [joined](Self::join) its viewer, which gets its pawn and settings from the
    /// game. To keep a disconnected player's pawn, just remove the viewer from the server.
    pub fn attach(&mut self, player: PlayerId, viewer: ViewerId) -> Result<()> {
        self.server.viewer_mut(viewer)?.set_player(Some(player));
        self.sessions.entry(player).and_modify(|session| session.attachment = Some(Attachment::new(viewer)));
        Ok(())
    }

    /// Whether a player has been given a viewer since it last joined.
    pub fn is_attached(&self, player: PlayerId) -> bool {
        self.sessions.get(&player).is_some_and(|session| session.attachment.is_some())
    }

    /// A player is gone for good, and the game is told.
    pub fn leave(&mut self, player: PlayerId) {
        if let Some(session) = self.sessions.remove(&player)
            && let Some(worker) = session.worker()
        {
            self.peers.post(worker, Mail::Leave(session.visit));
        }
    }

    /// What the game has decided since the last call. Act on it before the next [`update`](Self::update).
    pub fn notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// Sets up the viewers for the server's next tick, and tells the workers what they want and do.
    pub fn update(&mut self, now: Duration) {
        self.mirror.sweep(self.server.world_mut(), now, &self.peers.assignment);
        self.updates += 1;
        let tick_rate = u64::from(self.config.engine.tick_rate);
        let until = now + RENEWAL_PERIOD + Duration::from_secs_f64(self.config.subscription_linger);
        let mut uplinks: BTreeMap<NodeId, Vec<Uplink>> = BTreeMap::new();
        for (&player, session) in &mut self.sessions {
            let renewed = (self.updates + session.visit.number).is_multiple_of(tick_rate);
            if renewed || session.worker().is_none() {
                self.subscriptions.want(Topic::Player(player), until);
            }
            session.seek(&mut self.peers, &mut self.next_visit);

            let Some(attachment) = &mut session.attachment else { continue };
            let Ok(viewer) = self.server.viewer(attachment.viewer) else { continue };
            attachment.want(viewer, &self.config, renewed, |topic| self.subscriptions.want(topic, until));
            if let Err(error) = attachment.follow(&session.outlook, &self.mirror, &mut self.server) {
                tracing::warn!(player = player.0, %error, "the game's settings for a viewer are refused");
            }
            if let Some(worker) = session.worker().filter(|&worker| self.peers.role(worker).is_some())
                && let Some(Ok(mut viewer)) = session.viewer().map(|viewer| self.server.viewer_mut(viewer))
                && let Some(uplink) = session.uplink(&mut viewer)
            {
                uplinks.entry(worker).or_default().push(uplink);
            }
        }
        for (worker, uplinks) in uplinks {
            self.peers.post(worker, Mail::Uplinks(uplinks));
        }
        self.subscriptions.send(now, &mut self.peers);
        self.peers.acknowledge();
    }

    fn open(&mut self, from: NodeId, mail: Mail) {
        let (Mail::NoSeat(visit, _) | Mail::Dismissed(visit, _)) = mail else { return };
        let Some(session) = self.sessions.get_mut(&visit.player).filter(|one| one.visit == visit) else {
            return;
        };
        match mail {
            Mail::NoSeat(_, lead) => session.follow_lead(from, lead, &mut self.peers),
            Mail::Dismissed(_, dismissal) => {
                self.sessions.remove(&visit.player);
                self.notices.push(Notice::Dismissed(visit.player, dismissal));
            }
            _ => {}
        }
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
            // A later visit is about to claim it.
            Some(session) if session.worker().is_none() => {}
            // The player left while the seat was being made or handed over.
            _ if is_here => _ = self.peers.post(from, Mail::Leave(visit)),
            _ => {}
        }
    }
}

impl Node for Gateway {
    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        if !self.peers.assign(assignment)?.is_empty() {
            self.mirror.sweep_soon();
        }
        Ok(())
    }

    fn link_up(&mut self, peer: NodeId) -> Result<()> {
        self.peers.link_up(peer).map(|()| self.subscriptions.resynchronise(peer))
    }

    fn link_down(&mut self, peer: NodeId) {
        self.peers.link_down(peer);
    }

    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()> {
        match self.peers.receive(now, peer, message)? {
            Received::Mail(mail) => self.open(peer, mail),
            Received::Frame { whole, entries } => {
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
            Received::Nothing | Received::Subscribe(_) => {}
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}
