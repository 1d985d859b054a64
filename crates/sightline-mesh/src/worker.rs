//! A worker: it runs the game for its zones, and feeds those who subscribe.

mod boarding;
mod drain;
mod events;
mod feed;
mod handover;
mod history;
mod letters;
mod record;
mod seats;
mod shard;
mod sight;
mod subscribers;
mod trails;
mod viewer;
mod visits;
mod zones;

use std::time::Duration;

use sightline::{Entity, NetId, World};

use self::drain::Farewells;
use self::feed::Feed;
use self::handover::Handovers;
pub(crate) use self::handover::Parcel;
pub(crate) use self::history::Continuity;
use self::letters::Searches;
pub use self::shard::Shard;
use self::trails::Trails;
pub use self::viewer::ViewerMut;
use self::visits::Absences;
use self::zones::Zones;
use crate::internal::{Node, Request};
use crate::message::{Entry, Heading, Mail, Subscribe};
use crate::mirror::Mirror;
use crate::peers::{Peers, Received};
use crate::subscriptions::Subscriptions;
use crate::{Assignment, Game, MeshConfig, NodeId, Result};

/// Each worker assigns net ids from a range of its own, of this many bits.
const NET_ID_BITS: u32 = 36;
/// How long a worker goes on wanting the ghosts around a zone, from when it last reviewed its zones.
const GHOST_LINGER: Duration = Duration::from_secs(2);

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
    game: G,
    config: MeshConfig,
    shard: Shard,
    peers: Peers,
    mail: Vec<(NodeId, Mail)>,
    /// Who has subscribed afresh since the last tick, and who has asked after which entities.
    newly_subscribed: Vec<NodeId>,
    inquiries: Vec<(NodeId, Vec<NetId>)>,
    zones: Zones,
    feed: Feed,
    handovers: Handovers,
    trails: Trails,
    mirror: Mirror,
    subscriptions: Subscriptions,
    searches: Searches,
    absences: Absences,
    draining: bool,
    farewells: Farewells,
}

impl<G: Game> Worker<G> {
    /// A worker without zones, under the id that the control plane gave it.
    #[doc(hidden)]
    pub fn new(id: NodeId, config: MeshConfig, game: G) -> Result<Self> {
        config.validate()?;
        let mut shard = Shard::new(id, &config)?;
        if let Some(first) = NetId::new(id.0 << NET_ID_BITS) {
            shard.source.assign_net_ids_from(first);
        }
        Ok(Self {
            game,
            shard,
            peers: Peers::new(id),
            mail: Vec::new(),
            newly_subscribed: Vec::new(),
            inquiries: Vec::new(),
            zones: Zones::default(),
            feed: Feed::new(&config)?,
            handovers: Handovers::default(),
            trails: Trails::default(),
            mirror: Mirror::default(),
            subscriptions: Subscriptions::default(),
            searches: Searches::default(),
            absences: Absences::default(),
            draining: false,
            farewells: Farewells::new(),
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
        if self.shard.world().tick() == 0 && self.shard.world().is_empty() {
            self.shard.source.tick(self.config.tick_at(now).saturating_sub(1));
        }
        let number = self.config.tick_at(now).max(self.shard.world().tick() + 1);
        self.absences.note_time(now);
        for (from, mail) in std::mem::take(&mut self.mail) {
            self.open(now, from, mail)?;
        }
        self.recall_parcels(now)?;
        for zone in self.zones.follow(now, self.peers.id, &self.peers.assignment) {
            self.game.populate(self.shard.world_mut(), zone)?;
        }
        self.mirror.sweep(self.shard.ghosts.world_mut(), now, &mut self.peers);
        self.shard.ghosts.tick(number);
        self.shard.complete_boardings();

        self.game.step(&mut self.shard)?;
        self.deliver_letters(now)?;
        let dismissals = self.see_off(now)?;

        self.answer_subscribers();
        self.feed.publish(now, number, &self.config, &mut self.shard, &self.mirror)?;
        self.shard.seats.report(self.shard.source.world(), &mut self.feed);
        self.commit(number);
        let parcels = self.pack_parcels(now)?;
        self.feed.subscribers.send_frames(number, &mut self.peers);
        dismissals.into_iter().for_each(|(gateway, mail)| _ = self.peers.post(gateway, mail));
        parcels.into_iter().for_each(|(heir, parcel)| self.send_parcel(heir, parcel));

        if self.zones.review(now, &self.config, &self.peers, self.draining) {
            self.zones.surroundings(&self.config, |topic| self.subscriptions.want(topic, now + GHOST_LINGER));
        }
        self.subscriptions.send(now, &mut self.peers);
        self.bid_farewell();
        self.peers.acknowledge();
        Ok(std::mem::take(&mut self.zones.requests))
    }

    /// How many records it keeps of entities, players and mail, and how many topics.
    pub(crate) fn footprint(&self) -> [usize; 2] {
        let of_handovers = self.handovers.len() + self.trails.len() + self.searches.len();
        let of_others = self.mirror.len() + self.peers.total_backlog();
        let records = self.shard.footprint() + self.feed.len() + of_handovers + of_others;
        [records, self.subscriptions.len() + self.feed.subscribers.topic_count()]
    }

    fn open(&mut self, now: Duration, from: NodeId, mail: Mail) -> Result<()> {
        match mail {
            Mail::Claim(visit) => self.claim(from, visit),
            Mail::Join { visit, is_hasty: true, .. } if !self.is_newcomer(now, from, visit.player) => {
                self.claim(from, visit);
            }
            Mail::Join { visit, name, .. } => self.join(from, visit, &name)?,
            Mail::Expect(visit, epoch) => self.expect(from, visit, epoch),
            Mail::Leave(visit) if self.shard.seats.of_visit(from, visit).is_some() => {
                self.unseat(visit.player)?
            }
            Mail::Uplinks(uplinks) => uplinks.into_iter().for_each(|one| self.shard.seats.receive(from, one)),
            Mail::Handover(parcel) => self.receive_parcel(now, from, *parcel)?,
            Mail::Verdict(accepted) => self.receive_verdict(now, from, accepted)?,
            Mail::Letter(letter) => self.receive_letter(letter)?,
            Mail::Returned(letter, cause) => {
                self.game.returned(&mut self.shard, letter.to, &letter.bytes, cause)?
            }
            Mail::Locate(net_id) => self.answer_search(from, net_id),
            Mail::Located(net_id) => self.end_search(from, net_id),
            Mail::Leave(_)
            | Mail::NoSeat(..)
            | Mail::SeatLost(..)
            | Mail::Dismissed(..)
            | Mail::Draining
            | Mail::Farewell => {}
        }
        Ok(())
    }

    fn subscribe(&mut self, node: NodeId, subscribe: Subscribe) -> Result<()> {
        if let Some(role) = self.peers.role(node).filter(|_| subscribe.afresh) {
            self.unsubscribe(node);
            self.feed.subscribers.add(node, role)?;
            self.newly_subscribed.push(node);
        }
        self.feed.subscribers.subscribe(node, subscribe);
        Ok(())
    }

    fn unsubscribe(&mut self, node: NodeId) {
        self.feed.unsubscribe(node);
        self.newly_subscribed.retain(|&other| other != node);
        self.farewells.remove(&node);
    }

    fn answer_subscribers(&mut self) {
        for node in self.newly_subscribed.drain(..) {
            self.shard.seats.retell(node);
            self.trails.retell(node, &mut self.feed);
        }
        for (node, net_ids) in self.inquiries.drain(..) {
            net_ids.into_iter().for_each(|net_id| self.trails.answer(node, net_id, &mut self.feed));
        }
    }

    fn reflect(&mut self, now: Duration, from: NodeId, heading: Heading, entries: &[Entry]) {
        let Shard { ghosts, history, .. } = &mut self.shard;
        if self.mirror.apply(ghosts.world_mut(), now, (from, heading.whole), entries).is_err() {
            self.subscriptions.resynchronise(from);
        }
        for (ghost, continuity) in entries.iter().filter_map(|entry| self.mirror.posed_by(from, entry)) {
            history.note(heading.tick, ghosts.world(), ghost, continuity);
        }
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
        self.shard.history.sweep(self.shard.source.world(), self.shard.ghosts.world());
    }
}

impl<G: Game> Node for Worker<G> {
    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        self.absences.note_change(&self.peers.assignment, &assignment);
        for gone in self.peers.assign(assignment)? {
            self.unsubscribe(gone);
            self.mirror.sweep_soon();
        }
        Ok(())
    }

    fn link_up(&mut self, peer: NodeId) -> Result<()> {
        self.peers.link_up(peer)?;
        self.unsubscribe(peer);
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
            Received::Subscribe(subscribe) => self.subscribe(peer, subscribe)?,
            Received::Inquire(net_ids) => self.inquiries.push((peer, net_ids)),
            Received::Frame(heading, entries) => self.reflect(now, peer, heading, &entries),
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.peers.transmit()
    }
}
