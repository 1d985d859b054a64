//! A worker: it runs the game for its zones, and feeds those who subscribe. Start reading at `Worker::tick`.

mod admission;
mod authority;
mod drain;
mod feed;
mod forwarding;
mod handovers;
mod placement;
mod router;
mod zones;

use std::time::Duration;

use self::admission::Admission;
use self::authority::Authority;
use self::drain::Drain;
use self::handovers::Handovers;
use self::router::Router;
use self::zones::Zones;
use crate::assignment::Assignment;
use crate::config::MeshConfig;
use crate::control::Request;
use crate::error::Result;
use crate::game::Game;
use crate::id::NodeId;
use crate::message::{Mail, Message};
use crate::node::{Footprint, Node};
use crate::peers::Peers;
use crate::shard::Shard;
use crate::subscriptions::Subscriptions;

/// How a worker stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkerStats {
    /// How many entities it speaks for.
    pub entities: usize,
    /// How many of those it sends to some gateway.
    pub subscribed: usize,
    /// How many entities it has handed over since it started.
    pub handovers: u64,
}

/// Runs a [`Game`] for a part of the world. A [`WorkerHost`](crate::WorkerHost) drives it, or in a test a
/// [`Cluster`](crate::sim::Cluster).
#[derive(Debug)]
pub struct Worker<G> {
    config: MeshConfig,
    peers: Peers,
    /// Mail waits here for the next tick, so that the game runs only within ticks.
    inbox: Vec<(NodeId, Mail)>,
    authority: Authority<G>,
    zones: Zones,
    admission: Admission,
    router: Router,
    handovers: Handovers,
    /// For the ghosts.
    subscriptions: Subscriptions,
    drain: Drain,
}

impl<G: Game> Worker<G> {
    /// A worker without zones, under the id that the control plane gave it.
    #[doc(hidden)]
    pub fn new(id: NodeId, config: MeshConfig, game: G) -> Result<Self> {
        config.validate()?;
        Ok(Self {
            peers: Peers::new(id),
            inbox: Vec::new(),
            authority: Authority::new(id, &config, game)?,
            zones: Zones::new(config.clone()),
            admission: Admission::new(config.grace_time),
            router: Router::default(),
            handovers: Handovers::default(),
            subscriptions: Subscriptions::default(),
            drain: Drain::default(),
            config,
        })
    }

    /// The game.
    pub fn game(&self) -> &G {
        self.authority.game()
    }

    /// Its part of the world.
    pub fn shard(&self) -> &Shard {
        self.authority.shard()
    }

    /// Its part of the world, to write between ticks.
    pub fn shard_mut(&mut self) -> &mut Shard {
        self.authority.shard_mut()
    }

    /// Its figures.
    pub fn stats(&self) -> WorkerStats {
        let (entities, handovers) = (self.shard().world().len(), self.handovers.completed());
        WorkerStats { entities, subscribed: self.authority.feed().subscribed(), handovers }
    }

    /// Takes in what has arrived, steps the game, publishes what it did and hands over what has left.
    /// Returns what to ask of the control plane.
    #[doc(hidden)]
    pub fn tick(&mut self, now: Duration) -> Result<Vec<Request>> {
        let tick = self.authority.shard_mut().next_tick(self.config.tick_at(now));
        self.admission.set_time(now);
        for (from, mail) in std::mem::take(&mut self.inbox) {
            self.handle_mail(now, from, mail)?;
        }
        let Self { peers, authority, zones, admission, router, handovers, drain, .. } = self;
        handovers.recall(now, authority, peers)?;
        zones.follow(now, peers).into_iter().try_for_each(|zone| authority.populate(zone))?;

        authority.step(now, tick, peers)?;
        router.deliver(now, authority, peers)?;
        let dismissals = admission.remove_leavers(now, authority, peers)?;

        authority.publish(now, tick)?;
        let outgoing = handovers.pack(now, drain.has_begun(), zones, authority, peers)?;

        // Frames go first: they have the last events of a kicked player, and the last state of what leaves.
        authority.feed_mut().send(tick, peers);
        dismissals.into_iter().for_each(|(gateway, mail)| _ = peers.post(gateway, mail));
        handovers.send(outgoing, peers);

        let requests = zones.review(now, drain.has_begun(), peers, &mut self.subscriptions);
        self.subscriptions.send(now, peers);
        self.drain.say_goodbye(self.is_empty(), self.authority.feed(), &mut self.peers);
        self.peers.acknowledge();
        Ok(requests)
    }

    /// Starts handing all its zones, entities and players to other workers.
    #[doc(hidden)]
    pub fn drain(&mut self) {
        self.drain.begin(&mut self.peers);
    }

    /// Whether it has handed everything over, and every node knows. Ask after a tick, and if so leave
    /// without another.
    #[doc(hidden)]
    pub fn is_drained(&self) -> bool {
        self.drain.is_complete(self.is_empty(), &self.peers)
    }

    /// How many entities would be lost if it stopped now.
    pub(crate) fn entities_at_stake(&self) -> usize {
        self.shard().world().len() + self.handovers.in_flight().map(|one| one.entities.len()).sum::<usize>()
    }

    pub(crate) fn footprint(&self) -> Footprint {
        let (feed, forwarding) = (self.authority.feed().footprint(), self.authority.forwarding().len());
        let in_transit = self.handovers.footprint() + self.router.footprint() + self.peers.total_backlog();
        let records = self.shard().footprint() + feed.records + forwarding + in_transit;
        Footprint { records, topics: self.subscriptions.len() + feed.topics }
    }

    fn is_empty(&self) -> bool {
        self.zones.is_empty() && self.shard().is_empty() && self.handovers.in_flight().next().is_none()
    }

    fn handle_mail(&mut self, now: Duration, from: NodeId, mail: Mail) -> Result<()> {
        let Self { peers, authority, admission, router, handovers, .. } = self;
        match mail {
            Mail::Claim(session) => admission::claim(from, session, authority, peers),
            Mail::Join { session, is_unverified: true, .. }
                if !admission.is_newcomer(now, from, session.player, authority.feed(), peers) =>
            {
                admission::claim(from, session, authority, peers);
            }
            Mail::Join { session, name, .. } => admission::join(from, session, &name, authority, peers)?,
            Mail::Expect { session, epoch } => admission::expect(from, session, epoch, authority, peers),
            Mail::Leave(session) if authority.shard().player_states().is_bound(from, session) => {
                authority.leave(session.player)?;
            }
            Mail::Uplinks(uplinks) => authority.shard_mut().player_states_mut().receive(from, uplinks),
            Mail::Handover(handover) => handovers.receive(now, from, *handover, authority, peers)?,
            Mail::HandoverReply { accepted } => handovers.receive_reply(now, from, accepted, authority)?,
            Mail::ToEntity(message) => router::relay(message, authority, peers)?,
            Mail::Returned(message, cause) => authority.return_message(&message, cause)?,
            Mail::Locate(net_id) => router::answer_locate(from, net_id, authority, peers),
            Mail::Located(net_id) => router.end_search(from, net_id),
            // `Peers` has acted on these.
            Mail::Draining | Mail::Goodbye => {}
            // A leave for an earlier session, and what only gateways are sent.
            Mail::Leave(_) | Mail::NotHere { .. } | Mail::NeverArrived { .. } | Mail::Dismissed(..) => {}
        }
        Ok(())
    }

    fn unsubscribe(&mut self, node: NodeId) {
        self.authority.feed_mut().unsubscribe(node);
        self.drain.forget(node);
    }
}

impl<G: Game> Node for Worker<G> {
    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        self.admission.note_change(self.peers.assignment(), &assignment);
        for gone in self.peers.assign(assignment)? {
            self.unsubscribe(gone);
            self.shard_mut().sweep_ghosts_soon();
        }
        Ok(())
    }

    fn link_up(&mut self, peer: NodeId) -> Result<()> {
        self.peers.link_up(peer)?;
        self.unsubscribe(peer);
        self.subscriptions.resync(peer);
        Ok(())
    }

    fn link_down(&mut self, peer: NodeId) {
        self.peers.link_down(peer);
    }

    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()> {
        match self.peers.receive(now, peer, message)? {
            Some(Message::Mail(_, mail)) => self.inbox.push((peer, mail)),
            Some(Message::Subscribe(changes)) => {
                if let Some(role) = self.peers.assignment().role(peer).filter(|_| changes.resync) {
                    self.unsubscribe(peer);
                    self.authority.feed_mut().add_subscriber(peer, role)?;
                }
                self.authority.feed_mut().subscribe(peer, changes);
            }
            Some(Message::Query(net_ids)) => self.authority.feed_mut().query(peer, net_ids),
            Some(Message::Frame(frame)) => {
                if self.shard_mut().apply_frame(now, peer, &frame).is_err() {
                    self.subscriptions.resync(peer);
                }
            }
            Some(Message::Ack(_)) | None => {}
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}
