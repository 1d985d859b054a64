//! A worker: it runs the game for its zones, and feeds those who subscribe. Start reading at `Worker::tick`.

mod admission;
mod context;
mod drain;
mod feed;
mod forwarding;
mod handovers;
mod placement;
mod router;
mod zones;

use std::time::Duration;

use self::admission::Admission;
use self::context::Context;
use self::drain::Drain;
use self::feed::Feed;
use self::forwarding::Forwarding;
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
    game: G,
    shard: Shard,
    feed: Feed,
    forwarding: Forwarding,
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
            game,
            shard: Shard::new(id, &config)?,
            feed: Feed::new(&config)?,
            forwarding: Forwarding::default(),
            zones: Zones::default(),
            admission: Admission::default(),
            router: Router::default(),
            handovers: Handovers::default(),
            subscriptions: Subscriptions::default(),
            drain: Drain::default(),
            config,
        })
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// Its part of the world.
    pub fn shard(&self) -> &Shard {
        &self.shard
    }

    /// Its part of the world, to write between ticks.
    pub fn shard_mut(&mut self) -> &mut Shard {
        &mut self.shard
    }

    /// Its figures.
    pub fn stats(&self) -> WorkerStats {
        let (entities, handovers) = (self.shard.world().len(), self.handovers.completed);
        WorkerStats { entities, subscribed: self.feed.subscribed(), handovers }
    }

    /// Takes in what has arrived, steps the game, publishes what it did and hands over what has left.
    /// Returns what to ask of the control plane.
    #[doc(hidden)]
    pub fn tick(&mut self, now: Duration) -> Result<Vec<Request>> {
        let tick = self.shard.next_tick(self.config.tick_at(now));
        self.admission.set_time(now);
        self.handle_mail(now)?;
        let Self { config, game, shard, feed, forwarding, peers, .. } = self;
        let cx = &mut Context { now, config, game, shard, feed, forwarding, peers };
        self.handovers.recall(cx)?;
        self.zones.follow(cx)?;

        cx.shard.prepare(now, tick, cx.peers);
        cx.game.step(cx.shard)?;
        self.router.deliver(cx)?;
        let dismissals = admission::remove_leavers(cx)?;

        cx.feed.catch_up(cx.shard, cx.forwarding);
        cx.feed.publish(now, tick, cx.shard)?;
        cx.shard.commit(tick);
        let outgoing = self.handovers.pack(cx, &mut self.zones)?;

        // Frames go first: they have the last events of a kicked player, and the last state of what leaves.
        cx.feed.subscribers.send(tick, cx.peers);
        for (to, mail) in dismissals.into_iter().chain(outgoing) {
            cx.peers.post(to, mail);
        }

        let requests = self.zones.review(cx, &mut self.subscriptions);
        self.subscriptions.send(now, cx.peers);
        self.drain.say_goodbye(self.is_empty(), &self.feed, &mut self.peers);
        self.peers.acknowledge();
        Ok(requests)
    }

    /// Starts handing all its zones, entities and players to other workers.
    #[doc(hidden)]
    pub fn drain(&mut self) {
        self.peers.begin_drain();
    }

    /// Whether it has handed everything over, and every node knows. Ask after a tick, and if so leave
    /// without another.
    #[doc(hidden)]
    pub fn is_drained(&self) -> bool {
        self.drain.is_complete(self.is_empty(), &self.peers)
    }

    /// How many entities would be lost if it stopped now.
    pub(crate) fn entities_at_stake(&self) -> usize {
        self.shard.world().len() + self.handovers.in_flight().map(|one| one.entities.len()).sum::<usize>()
    }

    pub(crate) fn footprint(&self) -> Footprint {
        let in_transit = self.handovers.footprint() + self.router.footprint() + self.peers.total_backlog();
        let records = self.shard.footprint() + self.feed.footprint() + self.forwarding.len() + in_transit;
        Footprint { records, topics: self.subscriptions.len() + self.feed.subscribers.topic_count() }
    }

    fn is_empty(&self) -> bool {
        self.zones.is_empty() && self.shard.is_empty() && self.handovers.in_flight().next().is_none()
    }

    fn handle_mail(&mut self, now: Duration) -> Result<()> {
        let Self { config, game, shard, feed, forwarding, peers, .. } = self;
        let cx = &mut Context { now, config, game, shard, feed, forwarding, peers };
        for (from, mail) in self.inbox.drain(..) {
            match mail {
                Mail::Claim(session) => admission::claim(cx, from, session),
                Mail::Join { session, is_unverified: true, .. }
                    if !self.admission.is_newcomer(cx, from, session.player) =>
                {
                    admission::claim(cx, from, session);
                }
                Mail::Join { session, name, account, .. } => {
                    admission::join(cx, from, session, &name, account)?
                }
                Mail::Expect { session, epoch } => admission::expect(cx, from, session, epoch),
                Mail::Leave(session) if cx.shard.players.is_bound(from, session) => {
                    admission::leave(cx, session.player)?;
                }
                Mail::Uplinks(all) => all.into_iter().for_each(|one| cx.shard.players.receive(from, one)),
                Mail::Handover(handover) => self.handovers.receive(cx, from, *handover)?,
                Mail::HandoverReply { accepted } => self.handovers.receive_reply(cx, from, accepted)?,
                Mail::ToEntity(message) => router::relay(cx, message)?,
                Mail::Returned(sent, cause) => cx.game.returned(cx.shard, sent.to, &sent.bytes, cause)?,
                Mail::Locate(net_id) => router::answer_locate(cx, from, net_id),
                Mail::Located(net_id) => self.router.end_search(from, net_id),
                // `Peers` has acted on these.
                Mail::Draining | Mail::Goodbye => {}
                // A leave for an earlier session, and what only gateways are sent.
                Mail::Leave(_) | Mail::NotHere { .. } | Mail::NeverArrived { .. } | Mail::Dismissed(..) => {}
            }
        }
        Ok(())
    }

    fn unsubscribe(&mut self, node: NodeId) {
        self.feed.unsubscribe(node);
        self.drain.forget(node);
    }
}

impl<G: Game> Node for Worker<G> {
    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        self.admission.note_change(self.peers.assignment(), &assignment);
        for gone in self.peers.assign(assignment)? {
            self.unsubscribe(gone);
            self.shard.mirror.sweep_soon();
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
                    self.feed.subscribers.add(peer, role)?;
                }
                self.feed.subscribers.subscribe(peer, changes);
            }
            Some(Message::Query(net_ids)) => self.feed.query(peer, net_ids),
            Some(Message::Frame(frame)) => {
                if self.shard.apply_frame(now, peer, &frame).is_err() {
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
