//! A worker: it runs the game for its zones, and feeds those who subscribe.

mod feed;
mod handover;
mod letters;
mod record;
mod seats;
mod shard;
mod subscribers;
mod visits;
mod zones;

use std::time::Duration;

use sightline::{Entity, NetId, World};

use self::feed::Feed;
use self::handover::Handovers;
pub(crate) use self::handover::Parcel;
use self::letters::Searches;
pub use self::shard::Shard;
use self::zones::Zones;
use crate::message::Mail;
use crate::mirror::Mirror;
use crate::peers::{Peers, Received};
use crate::subscriptions::Subscriptions;
use crate::{Assignment, Game, MeshConfig, Node, NodeId, Request, Result, Role};

/// Each worker assigns net ids from a range of its own, of this many bits.
const NET_ID_BITS: u32 = 36;
/// How long a worker goes on wanting the ghosts around a zone, from when it last reviewed its zones.
const GHOST_LINGER: Duration = Duration::from_secs(2);
/// How long a drained worker stays, for its last frames to arrive and for letters to be forwarded.
const FAREWELL: Duration = Duration::from_millis(500);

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

/// Runs a [`Game`] for a part of the world. It has no sockets, clock or threads: drive it as a [`Node`],
/// and call [`tick`](Self::tick) at the tick rate.
#[derive(Debug)]
pub struct Worker<G> {
    game: G,
    config: MeshConfig,
    shard: Shard,
    peers: Peers,
    mail: Vec<(NodeId, Mail)>,
    zones: Zones,
    feed: Feed,
    handovers: Handovers,
    mirror: Mirror,
    subscriptions: Subscriptions,
    searches: Searches,
    draining: bool,
    busy_at: Duration,
}

impl<G: Game> Worker<G> {
    /// A worker without zones, under the id that the control plane gave it.
    pub fn new(id: NodeId, config: MeshConfig, game: G) -> Result<Self> {
        config.validate()?;
        let mut shard = Shard::new(&config)?;
        if let Some(first) = NetId::new(id.0 << NET_ID_BITS) {
            shard.source.assign_net_ids_from(first);
        }
        Ok(Self {
            game,
            shard,
            peers: Peers::new(id),
            mail: Vec::new(),
            zones: Zones::default(),
            feed: Feed::new(&config)?,
            handovers: Handovers::default(),
            mirror: Mirror::default(),
            subscriptions: Subscriptions::default(),
            searches: Searches::default(),
            draining: false,
            busy_at: Duration::ZERO,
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
    pub fn tick(&mut self, now: Duration) -> Result<Vec<Request>> {
        let number = self.config.tick_at(now);
        if self.shard.world().tick() == 0 && self.shard.world().is_empty() {
            self.shard.source.tick(number.saturating_sub(1));
        }
        for (from, mail) in std::mem::take(&mut self.mail) {
            self.open(now, from, mail)?;
        }
        self.recall_parcels(now)?;
        for zone in self.zones.follow(now, self.peers.id, &self.peers.assignment) {
            self.game.populate(self.shard.world_mut(), zone)?;
        }
        self.mirror.sweep(self.shard.ghosts.world_mut(), now, &self.peers.assignment);
        self.shard.ghosts.tick(number);

        self.game.step(&mut self.shard)?;
        self.deliver_letters(now)?;
        self.see_off(now)?;

        self.feed.publish(now, &self.config, &self.shard)?;
        self.shard.seats.report(self.shard.source.world(), &mut self.feed);
        self.commit(number);
        let parcels = self.pack_parcels(now)?;
        self.feed.subscribers.send_frames(&mut self.peers);
        parcels.into_iter().for_each(|(heir, parcel)| self.send_parcel(heir, parcel));

        if self.zones.review(now, &self.config, &self.peers.assignment, (self.peers.id, self.draining)) {
            self.zones.surroundings(&self.config, |topic| self.subscriptions.want(topic, now + GHOST_LINGER));
        }
        self.subscriptions.send(now, &mut self.peers);
        self.peers.acknowledge();
        if self.is_busy() {
            self.busy_at = now;
        }
        Ok(std::mem::take(&mut self.zones.requests))
    }

    /// Starts handing all its zones, entities and players to other workers.
    pub fn drain(&mut self) {
        self.draining = true;
    }

    /// Whether it has handed everything over. Ask after a tick, and if so leave without another.
    pub fn is_drained(&self, now: Duration) -> bool {
        now >= self.busy_at + FAREWELL && !self.is_busy()
    }

    fn is_busy(&self) -> bool {
        let is_empty = self.shard.world().is_empty() && self.shard.seats.iter().next().is_none();
        let is_delivered = self.peers.assignment.nodes(Role::Worker).all(|one| self.peers.backlog(one) == 0);
        let has_work = !self.handovers.is_idle() || !self.zones.is_empty() || !self.shard.letters.is_empty();
        !self.draining || !is_empty || !is_delivered || has_work
    }

    fn open(&mut self, now: Duration, from: NodeId, mail: Mail) -> Result<()> {
        match mail {
            Mail::Claim(visit) => self.claim(from, visit, None)?,
            Mail::Join(visit, name) => self.claim(from, visit, Some(&name))?,
            Mail::Leave(visit) if self.shard.seats.of_visit(from, visit).is_some() => {
                self.unseat(visit.player)?
            }
            Mail::Uplinks(uplinks) => uplinks.into_iter().for_each(|one| self.shard.seats.receive(from, one)),
            Mail::Handover(parcel) => self.receive_parcel(now, from, *parcel)?,
            Mail::Verdict(accepted) => self.receive_verdict(now, from, accepted)?,
            Mail::Letter(letter) => self.receive_letter(letter),
            Mail::Locate(net_id) => self.answer_search(from, net_id),
            Mail::Located(net_id) => self.end_search(from, net_id),
            Mail::Leave(_) | Mail::NoSeat(..) | Mail::Dismissed(..) => {}
        }
        Ok(())
    }

    fn commit(&mut self, number: u64) {
        let place = |world: &World, pawn: Entity| {
            Some((world.scope(pawn).ok()?, world.world_pose(pawn).ok()?.position))
        };
        let (world, ghosts) = (self.shard.world(), self.shard.ghosts());
        let here = self.shard.seats.iter().filter_map(|seat| place(world, world.find(seat.pawn?)?));
        let players: Vec<_> =
            here.chain(self.mirror.pawns().filter_map(|pawn| place(ghosts, pawn))).collect();
        self.shard.source.set_players(players);
        self.shard.source.tick(number);
        self.shard.border_events.clear();
    }
}

impl<G: Game> Node for Worker<G> {
    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        for gone in self.peers.assign(assignment)? {
            self.feed.unsubscribe(gone);
            self.mirror.sweep_soon();
        }
        Ok(())
    }

    fn link_up(&mut self, peer: NodeId) -> Result<()> {
        self.peers.link_up(peer)?;
        self.feed.unsubscribe(peer);
        self.subscriptions.resynchronise(peer);
        Ok(())
    }

    fn link_down(&mut self, peer: NodeId) {
        self.peers.link_down(peer);
    }

    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()> {
        match self.peers.receive(now, peer, message)? {
            Received::Nothing => {}
            Received::Mail(mail) => self.mail.push((peer, mail)),
            Received::Subscribe(subscribe) => {
                if let Some(role) = self.peers.role(peer).filter(|_| subscribe.afresh) {
                    self.feed.unsubscribe(peer);
                    self.feed.subscribers.add(peer, role)?;
                    self.shard.seats.retell(peer);
                }
                self.feed.subscribers.subscribe(peer, subscribe);
            }
            Received::Frame { whole, entries } => {
                if self.mirror.apply(self.shard.ghosts.world_mut(), now, (peer, whole), &entries).is_err() {
                    self.subscriptions.resynchronise(peer);
                }
            }
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}
