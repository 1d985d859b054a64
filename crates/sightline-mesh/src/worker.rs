//! A worker: it runs the game for its zones, and feeds those who subscribe. Start reading at `Worker::tick`.

mod admission;
mod balance;
mod checkpoint;
mod checkpointer;
mod context;
mod cooling;
mod drain;
mod estate;
mod feed;
mod forwarding;
mod handovers;
mod inbox;
mod load;
mod neighbours;
mod placement;
mod receipts;
mod recovery;
mod router;
mod zones;

use std::time::Duration;

use self::admission::Admission;
use self::context::Core;
use self::drain::Drain;

use self::handovers::Handovers;
use self::inbox::Inbox;
use self::neighbours::Neighbours;

use self::recovery::Recovery;
use self::router::Router;
use self::zones::Zones;
use crate::assignment::Assignment;
use crate::config::MeshConfig;
use crate::control::Request;
use crate::error::Result;
use crate::game::Game;
use crate::id::NodeId;
use crate::message::{Mail, Message, Vitals};
use crate::node::{Footprint, Node};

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
    /// How many entities of dead workers it has restored since it started.
    pub restored: u64,
    /// About how many bytes of checkpoints it has sent since it started.
    pub checkpoint_bytes: u64,
    /// What a tick has cost it over the last second. Work is placed by this.
    pub tick_cost: Duration,
}

/// Runs a [`Game`] for a part of the world. A [`WorkerHost`](crate::WorkerHost) drives it, or in a test a
/// [`Cluster`](crate::sim::Cluster).
#[derive(Debug)]
pub struct Worker<G> {
    core: Core<G>,

    inbox: Inbox,
    zones: Zones,
    admission: Admission,
    router: Router,
    handovers: Handovers,
    recovery: Recovery,
    neighbours: Neighbours,
    /// For the ghosts.
    subscriptions: Subscriptions,
    drain: Drain,
    /// From then on the game is left alone, and the worker only takes its leave.
    has_saved: bool,
}

impl<G: Game> Worker<G> {
    /// A worker without zones, under the id that the control plane gave it.
    #[doc(hidden)]
    pub fn new(id: NodeId, config: MeshConfig, game: G) -> Result<Self> {
        config.validate()?;
        let (inbox, zones, admission, router, handovers, recovery, neighbours, subscriptions, drain) =
            Default::default();
        let core = Core::new(id, config, game)?;
        Ok(Self {
            core,
            inbox,
            zones,
            admission,
            router,
            handovers,
            recovery,
            neighbours,
            subscriptions,
            drain,
            has_saved: false,
        })
    }

    /// The game.
    pub fn game(&self) -> &G {
        &self.core.game
    }

    /// Its part of the world.
    pub fn shard(&self) -> &Shard {
        &self.core.shard
    }

    /// Its part of the world, to write between ticks.
    pub fn shard_mut(&mut self) -> &mut Shard {
        &mut self.core.shard
    }

    /// Its figures.
    pub fn stats(&self) -> WorkerStats {
        WorkerStats {
            entities: self.shard().world().len(),
            subscribed: self.core.feed.subscribed(),
            handovers: self.handovers.completed,
            restored: self.recovery.restored,
            checkpoint_bytes: self.core.checkpointer.bytes_sent,
            tick_cost: self.zones.load.per_tick(),
        }
    }

    /// Takes in what has arrived, steps the game, publishes what it did and hands over what has left.
    /// Returns what to ask of the control plane.
    #[doc(hidden)]
    pub fn tick(&mut self, now: Duration) -> Result<Vec<Request>> {
        let tick = self.core.shard.next_tick(self.core.config.tick_at(now));
        self.core.peers.set_time(now, tick);
        self.admission.set_time(now);
        self.handle_mail(now, tick)?;
        let (outgoing, vitals) = (self.play(now, tick)?, self.vitals(now));
        self.core.config.check_walls_of(self.core.shard.world())?;

        // Frames go first: they have the last events of a kicked player, the last state of what leaves, and the first
        // of what has been restored.
        let cx = &mut self.core.lend(now, tick);
        cx.feed.send(tick, cx.peers).into_iter().for_each(|overrun| self.drain.forget(overrun));
        self.recovery.call_roll(cx, if self.has_saved { &[] } else { &self.zones.heritage().restored });
        cx.checkpointer.send(tick, cx.peers);
        outgoing.into_iter().for_each(|(to, mail)| _ = cx.peers.post(to, mail));

        let mut requests = cx.peers.evictions();
        if !self.has_saved {
            requests.extend(self.zones.review(cx, vitals, &mut self.subscriptions));
            self.neighbours.review(cx, &mut self.subscriptions);
        }
        self.subscriptions.send(now, cx.peers);
        if self.drain.is_last(now, cx.peers)
            && self.recovery.is_idle()
            && !self.recovery.has_ward(cx.peers)
            && self.handovers.in_flight().next().is_none()
        {
            self.save(now)?;
        }
        self.drain.say_goodbye(self.is_empty(), &self.core.feed, &mut self.core.peers);
        self.core.peers.send_beats(vitals, |_| tick);
        Ok(requests)
    }

    /// Says what the tick at `now` has cost, with the messages that came before it.
    #[doc(hidden)]
    pub fn note_cost(&mut self, now: Duration, cost: Duration) {
        self.zones.load.note(now, cost);
    }

    /// Starts handing all its zones, entities and players to other workers.
    #[doc(hidden)]
    pub fn drain(&mut self) {
        self.core.peers.begin_drain();
    }

    /// Whether it has handed everything over or saved it, and every node knows. Ask after a tick, and if so leave
    /// without another.
    #[doc(hidden)]
    pub fn is_drained(&self) -> bool {
        self.drain.is_complete(self.is_empty(), &self.core.peers)
    }

    /// Has the game save, unless it has, and sees its players off.
    pub(crate) fn save(&mut self, now: Duration) -> Result<()> {
        if std::mem::replace(&mut self.has_saved, true) {
            return Ok(());
        }
        let tick = self.shard().world().tick();
        let cx = &mut self.core.lend(now, tick);
        tracing::info!(entities = cx.shard.world().len(), "no worker takes over, so the game saves");
        cx.game.save(cx.shard)?;
        cx.shard.players().into_iter().try_for_each(|player| admission::leave(cx, player))
    }

    /// How many entities it would leave behind if it stopped now.
    pub(crate) fn entities_at_stake(&self) -> usize {
        let in_flight = self.handovers.in_flight().map(|one| one.entities.len()).sum::<usize>();
        if self.has_saved { 0 } else { self.shard().world().len() + in_flight }
    }

    pub(crate) fn footprint(&self) -> Footprint {
        let in_transit =
            self.handovers.footprint() + self.router.footprint() + self.recovery.backups.footprint();
        let topics = self.subscriptions.len() + self.core.feed.subscribers.topic_count();
        Footprint { records: self.core.footprint() + in_transit, topics }
    }

    /// The game's part of a tick. Returns the mail to post after the tick's frames.
    fn play(&mut self, now: Duration, tick: u64) -> Result<Vec<(NodeId, Mail)>> {
        let cx = &mut self.core.lend(now, tick);
        if cx.peers.is_settled() {
            cx.receipts.settle(cx.peers.assignment());
        }
        if self.has_saved {
            // What has been saved must not be restored as well.
            cx.checkpointer.stop(cx.peers);
            self.recovery.renounce(cx);
            return Ok(Vec::new());
        }
        self.recovery.advance(cx, &mut self.handovers, &mut self.zones)?;
        let has_populated = self.zones.follow(cx)?;

        cx.shard.prepare(now, tick, cx.peers);
        cx.game.step(cx.shard)?;
        self.router.deliver(cx)?;
        let mut outgoing = admission::remove_leavers(cx)?;

        cx.feed.catch_up(cx.shard, cx.forwarding);
        cx.feed.publish(now, tick, cx.shard)?;
        checkpoint::write(cx, &self.handovers, &self.recovery, self.zones.heritage())?;
        cx.shard.commit(tick);
        if has_populated {
            self.handovers.note_population(cx);
        }
        outgoing.extend(self.handovers.pack(cx, &mut self.zones)?);
        Ok(outgoing)
    }

    fn vitals(&self, now: Duration) -> Vitals {
        let share = self.zones.load.per_tick().as_secs_f64() * f64::from(self.core.config.engine.tick_rate);
        let (is_steady, is_insured) = (self.zones.load.is_steady(now), self.core.checkpointer.is_safe(0));
        Vitals { load: (share * 1000.0) as u32, is_steady, is_insured }
    }

    fn is_empty(&self) -> bool {
        let has_handed_over =
            self.zones.is_empty() && self.zones.heritage().restored.is_empty() && self.shard().is_empty();
        let owes_nothing = self.handovers.in_flight().next().is_none()
            && self.core.receipts.len() == 0
            && self.inbox.is_empty();
        self.has_saved
            || (has_handed_over
                && owes_nothing
                && self.recovery.is_idle()
                && !self.core.checkpointer.has_promises())
    }

    fn handle_mail(&mut self, now: Duration, tick: u64) -> Result<()> {
        let cx = &mut self.core.lend(now, tick);
        for (from, mail) in self.inbox.take_due(tick, cx.peers.assignment()) {
            match mail {
                Mail::Vet(number, proof) => self.admission.vet(cx, from, number, proof),
                Mail::Handover(handover) => self.handovers.receive(cx, from, *handover, !self.has_saved)?,
                Mail::Inquiry(inquiry) => self.recovery.receive_inquiry(from, inquiry),
                Mail::Roll(roll) => cx.peers.note_roll(from, roll),
                Mail::Clip(parcel) => cx.feed.relay(parcel, cx.peers),
                _ if self.has_saved => {}
                Mail::Query(net_ids) => cx.feed.query(from, net_ids),
                Mail::Claim(session, login) => admission::claim(cx, from, session, login)?,
                Mail::Join { session, login, is_unverified: true }
                    if !self.admission.is_newcomer(cx, from, session.player) =>
                {
                    admission::claim(cx, from, session, login)?;
                }
                Mail::Join { session, login, .. } => admission::join(cx, from, session, login)?,
                Mail::Leave(session) if cx.shard.players.is_bound(from, session) => {
                    admission::leave(cx, session.player)?
                }
                Mail::Uplinks(uplinks) => {
                    let dropped = Vec::from_iter(
                        uplinks.into_iter().filter_map(|it| cx.shard.receive_uplink(from, it)),
                    );
                    dropped.into_iter().try_for_each(|player| cx.game.disconnected(cx.shard, player))?;
                }
                Mail::HandoverReply { accepted } => self.handovers.receive_reply(cx, from, accepted)?,
                Mail::Released(count) => cx.receipts.release(from, count),
                Mail::Checkpoint(checkpoint) => self.recovery.backups.receive(from, checkpoint),
                Mail::Discard(before) => self.recovery.backups.discard(from, before),
                Mail::Answer(answer) => self.recovery.receive_answer(from, answer),
                Mail::Pawns(pawns) if !cx.peers.assignment().is_gone(from) => {
                    self.neighbours.receive(from, pawns)
                }
                Mail::ToEntity(message) => router::relay(cx, message)?,
                Mail::Returned(message, cause) => router::send_back(cx, message, cause)?,
                Mail::Locate(net_id) => router::answer_locate(cx, from, net_id),
                Mail::Located(net_id) => self.router.end_search(from, net_id),
                Mail::Overrun => self.subscriptions.resync(from),
                // `Peers` and `receive` have acted on these.
                Mail::Draining | Mail::Goodbye | Mail::Frame(_) | Mail::Subscribe(_) => {}
                // What is out of date, and what only gateways are sent.
                Mail::Leave(_) | Mail::Pawns(_) => {}
                Mail::Vetted(..) | Mail::NotHere { .. } | Mail::Dismissed(..) | Mail::Died(..) => {}
            }
        }
        Ok(())
    }
}

impl<G: Game> Node for Worker<G> {
    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        let Core { peers, feed, shard, .. } = &mut self.core;
        self.admission.note_change(peers.assignment(), &assignment);
        let workers = peers.other_workers();
        for gone in peers.assign(assignment)? {
            feed.unsubscribe(gone.id);
            shard.mirror.sweep_soon();
            self.drain.forget(gone.id);
            self.neighbours.forget(gone.id);
            self.router.recall(&gone);
            if workers.contains(&gone.id) {
                self.recovery.note_departure(&gone);
            }
        }
        Ok(())
    }

    fn link_up(&mut self, peer: NodeId) -> Result<()> {
        self.core.peers.link_up(peer)
    }

    fn link_down(&mut self, peer: NodeId) {
        self.core.peers.link_down(peer);
    }

    fn receive(&mut self, now: Duration, peer: NodeId, message: &[u8]) -> Result<()> {
        match self.core.peers.receive(now, peer, message)? {
            Some(Message::Mail(_, Mail::Frame(frame))) => {
                if self.core.shard.apply_frame(now, peer, &frame).is_err() {
                    self.subscriptions.resync(peer);
                }
            }
            Some(Message::Mail(_, Mail::Subscribe(changes))) => {
                if changes.resync {
                    self.drain.forget(peer);
                }
                self.core.feed.subscribe(peer, changes, &mut self.core.peers);
            }
            Some(Message::Mail(postmark, mail)) => self.inbox.push(peer, postmark.tick, mail),
            Some(Message::Beat(_)) | None => {}
        }
        Ok(())
    }

    fn transmit(&mut self) -> Vec<(NodeId, Vec<u8>)> {
        self.core.peers.transmit()
    }
}
