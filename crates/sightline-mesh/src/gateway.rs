//! A gateway: a server whose world is written by workers. Start reading at `Gateway::update`.

mod inputs;
mod search;
mod session;
mod sessions;
mod timeline;
mod viewer;

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{Explanation, NetId, PlayerId, Server, ViewerId};

pub use self::sessions::Notice;
use self::sessions::Sessions;
use self::timeline::Timeline;
use self::viewer::Viewer;
use crate::assignment::Assignment;
use crate::config::MeshConfig;
use crate::error::Result;
use crate::id::NodeId;
use crate::message::{Entry, Frame, Message};
use crate::mirror::Mirror;
use crate::node::{Footprint, Node};
use crate::peers::Peers;
use crate::subscriptions::Subscriptions;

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
    sessions: Sessions,
    timelines: BTreeMap<NodeId, Timeline>,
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
            sessions: Sessions::default(),
            timelines: BTreeMap::new(),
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
        self.server.explain(self.sessions.viewer(player)?, self.server.world().find(entity)?).ok()
    }

    /// A player has connected, or has come back. It gets the pawn that it has on any worker, or else the
    /// game is asked. A [`Notice`] follows.
    #[doc(hidden)]
    pub fn join(&mut self, player: PlayerId, name: &str) {
        self.sessions.join(player, name, self.server.world_mut());
    }

    /// Gives a player who has [joined](Self::join) its viewer, which gets its pawn and settings from the
    /// game. To keep a disconnected player's pawn, just remove the viewer from the server.
    #[doc(hidden)]
    pub fn attach(&mut self, player: PlayerId, viewer: ViewerId) -> Result<()> {
        self.sessions.attach(player, Viewer::new(viewer, player, &mut self.server)?);
        Ok(())
    }

    /// A player is gone for good, and the game is told.
    #[doc(hidden)]
    pub fn leave(&mut self, player: PlayerId) {
        self.sessions.leave(player, self.server.world_mut(), &mut self.peers);
    }

    /// What the game has decided since the last call. Act on it before the next [`update`](Self::update).
    #[doc(hidden)]
    pub fn notices(&mut self) -> Vec<Notice> {
        self.sessions.take_notices()
    }

    /// Sets up the viewers for the server's next tick, and tells the workers what they want and do. Tick
    /// the server next.
    #[doc(hidden)]
    pub fn update(&mut self, now: Duration) {
        let Self { config, server, peers, mirror, subscriptions, sessions, timelines } = self;
        let last_tick = server.world().tick();
        mirror.sweep(server.world_mut(), now, peers);
        sessions.refuse_overdue(now, config.join_time, server.world_mut(), peers);
        sessions.update_viewers(now, config, mirror, server, subscriptions, peers);
        // Subscriptions go before claims, so that a worker knows of a player when it is asked for it.
        subscriptions.send(now, peers);
        sessions.find_workers(now, last_tick, peers);
        // The server numbers its first tick by the clock, and counts on from there.
        if last_tick > 0 {
            timelines.values_mut().for_each(|timeline| timeline.advance(last_tick + 1, config.tick_at(now)));
        }
        sessions.send_uplinks(server, timelines, peers);
        peers.acknowledge();
    }

    pub(crate) fn sessions(&self) -> &Sessions {
        &self.sessions
    }

    pub(crate) fn footprint(&self) -> Footprint {
        let players = self.sessions.footprint() + self.server.viewers().count();
        let entities = self.server.world().len() + self.mirror.len();
        Footprint {
            records: players + entities + self.peers.total_backlog(),
            topics: self.subscriptions.len(),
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
                self.sessions.handle_update(from, session, update, &mut self.peers);
            }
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
            Some(Message::Mail(_, mail)) => {
                self.sessions.handle_mail(peer, mail, self.server.world_mut(), &mut self.peers);
            }
            Some(Message::Frame(frame)) => self.apply_frame(now, peer, frame),
            Some(Message::Ack(_) | Message::Subscribe(_) | Message::Query(_)) | None => {}
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}
