//! Bringing back what a dead worker had, without losing or doubling what was between two workers.
//!
//! Whoever has an [`Estate`] asks every living worker whether any of it has gone on under a higher stamp, and restores
//! the rest. A worker answers only once it knows of the same deaths, so nothing more can reach it from the dead. Who is
//! dead is the control plane's word alone.
//!
//! Each worker then tells every node its *roll*, which no longer lists the dead. When all have, the mesh is *settled*.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::estate::{Backups, Estate, Kept, Provenance, in_order_of_boarding};
use super::handovers::{self, Handovers};
use super::zones::Zones;
use crate::error::Result;
use crate::id::{NodeId, Role};
use crate::message::{Answer, Handover, Inquiry, Item, Mail, Roll, Stamp};
use crate::peers::{Departed, Peers};

/// More than the handovers that can have followed any copy, so that every node takes the restored one for the newest.
const RESTORED_EPOCHS: u64 = 1 << 16;

/// An inquiry of this worker's.
#[derive(Debug)]
struct Asking {
    unanswered: BTreeSet<NodeId>,
    superseded: FxHashSet<(Item, Stamp)>,
}

#[derive(Debug, Default)]
pub(super) struct Recovery {
    pub(super) backups: Backups,
    /// The workers that have gone since the last tick, each with whether it has said goodbye.
    departed: Vec<(NodeId, bool)>,
    /// Until the mesh is settled, the last tick that each of the dead is known to have run.
    last_ticks: BTreeMap<NodeId, u64>,
    estates: Vec<Estate>,
    asking: Option<Asking>,
    inquiries_made: u64,
    /// The newest of each worker that has no answer yet.
    inquiries: BTreeMap<NodeId, Inquiry>,
    roll: Option<Roll>,
    /// How many entities it has restored from checkpoints.
    pub(super) restored: u64,
}

impl Recovery {
    pub(super) fn is_idle(&self) -> bool {
        self.estates.is_empty() && self.departed.is_empty()
    }

    /// Whether it keeps the checkpoint of a worker that may turn out to be dead.
    pub(super) fn has_ward(&self, peers: &Peers) -> bool {
        self.wards(peers).iter().any(|&(worker, _)| peers.takes_mail(worker))
    }

    /// Its own handovers that it has yet to take back or give up.
    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Handover> {
        self.estates.iter().filter(|estate| estate.checkpoint.is_none()).map(|estate| &estate.goods)
    }

    pub(super) fn note_departure(&mut self, worker: &Departed) {
        self.departed.push((worker.id, worker.said_goodbye));
        self.last_ticks.insert(worker.id, worker.last_beat.map_or(0, |beat| beat.tick));
    }

    pub(super) fn receive_inquiry(&mut self, from: NodeId, inquiry: Inquiry) {
        self.inquiries.insert(from, inquiry);
    }

    pub(super) fn receive_answer(&mut self, from: NodeId, Answer { number, outdated, superseded }: Answer) {
        self.estates.retain(|estate| estate.checkpoint.is_none() || !outdated.contains(&estate.worker));
        if let Some(asking) = self.asking.as_mut().filter(|_| number == self.inquiries_made) {
            asking.unanswered.remove(&from);
            asking.superseded.extend(superseded);
        }
    }

    /// Call it after the tick's mail, which has the last words of the dead.
    pub(super) fn advance(
        &mut self,
        cx: &mut Context,
        handovers: &mut Handovers,
        zones: &mut Zones,
    ) -> Result<()> {
        let departed = std::mem::take(&mut self.departed);
        for &(worker, said_goodbye) in &departed {
            self.open(cx, worker);
            // An empty one is asked about too, or the time that this takes would tell of a hidden entity's handover.
            let goods = handovers.recall(worker);
            for gateway in
                Vec::from_iter(cx.peers.assignment().nodes(Role::Gateway).filter(|_| !said_goodbye))
            {
                cx.peers.post(gateway, Mail::Died(worker, last_tick(&self.last_ticks, cx.peers, worker)));
            }
            if !said_goodbye || goods.items().next().is_some() {
                self.estates.push(Estate { worker, goods, checkpoint: None });
            }
        }
        self.answer(cx);
        if !departed.is_empty() && !self.estates.is_empty() {
            self.ask(cx);
        }
        if let Some(Asking { superseded, .. }) = self.asking.take_if(|asking| asking.unanswered.is_empty()) {
            for estate in std::mem::take(&mut self.estates) {
                self.restore(cx, estate, &superseded, zones)?;
            }
        }
        let is_open = |worker| self.estates.iter().any(|it| it.worker == worker && it.checkpoint.is_some());
        self.backups.retain(|worker, _| !cx.peers.assignment().is_gone(worker) || is_open(worker));
        self.forget_the_revived(cx);
        self.last_ticks.retain(|_, _| !cx.peers.is_settled());
        Ok(())
    }

    /// The checkpoints that it keeps for silent workers, each with the last tick that its worker is known to have run.
    pub(super) fn wards(&self, peers: &Peers) -> Vec<(NodeId, (u64, &Kept))> {
        let silent = self.backups.iter().filter(|&(worker, _)| !peers.is_responsive(worker));
        silent.map(|(worker, kept)| (worker, (last_tick(&self.last_ticks, peers, worker), kept))).collect()
    }

    /// Has nothing more to do with the dead, since this worker is stopping with all that it has.
    pub(super) fn renounce(&mut self, cx: &mut Context) {
        (self.backups, self.departed, self.estates, self.asking) = Default::default();
        self.answer(cx);
    }

    /// Tells every node when its roll has changed. `unplaced` are the dead whose zones it has yet to take over.
    pub(super) fn call_roll(&mut self, cx: &mut Context, unplaced: &[NodeId]) {
        let mut roll = Roll::of_living(cx.peers.assignment());
        roll.workers.extend(self.estates.iter().map(|estate| estate.worker).chain(unplaced.iter().copied()));
        if self.roll.as_ref() != Some(&roll) {
            for node in cx.peers.others() {
                cx.checkpointer.promise(cx.tick, node, Mail::Roll(roll.clone()));
            }
            cx.peers.note_roll(cx.peers.id(), self.roll.insert(roll).clone());
        }
    }

    /// Opens the checkpoint of a worker that has gone, and those of its wards that have gone too.
    fn open(&mut self, cx: &Context, worker: NodeId) {
        self.estates.retain(|estate| estate.worker != worker || estate.checkpoint.is_none());
        self.estates.extend(self.backups.open(worker));
        let wards = self.backups.inherit_wards(worker);
        self.forget_the_revived(cx);
        wards
            .into_iter()
            .filter(|&ward| cx.peers.assignment().is_gone(ward))
            .for_each(|ward| self.open(cx, ward));
    }

    /// A ward whose worker has run on since is out of date, and nobody would say so.
    fn forget_the_revived(&mut self, cx: &Context) {
        let second = u64::from(cx.config.engine.tick_rate);
        self.backups.retain(|worker, silent_from| {
            let last = if worker == cx.peers.id() {
                u64::MAX
            } else {
                last_tick(&self.last_ticks, cx.peers, worker)
            };
            silent_from.is_none_or(|tick| last <= tick + second)
        });
    }

    /// Another death makes the answers so far worthless, so it begins again.
    fn ask(&mut self, cx: &mut Context) {
        self.inquiries_made += 1;
        let checkpoints =
            self.estates.iter().filter_map(|it| Some((it.worker, it.checkpoint.as_ref()?.last_tick)));
        let inquiry = Inquiry {
            number: self.inquiries_made,
            living: Roll::of_living(cx.peers.assignment()),
            checkpoints: checkpoints.collect(),
            items: self.estates.iter().flat_map(|estate| estate.goods.items()).collect(),
        };
        let (unanswered, superseded) = (cx.peers.other_workers(), self.superseded(cx, &inquiry.items));
        unanswered.iter().for_each(|&worker| _ = cx.peers.post(worker, Mail::Inquiry(inquiry.clone())));
        self.asking = Some(Asking {
            unanswered: unanswered.into_iter().collect(),
            superseded: superseded.into_iter().collect(),
        });
    }

    fn answer(&mut self, cx: &mut Context) {
        let mesh = cx.peers.assignment();
        let due =
            Vec::from_iter(self.inquiries.extract_if(.., |_, inquiry| inquiry.living.is_known_to(mesh)));
        for (from, Inquiry { number, checkpoints, items, .. }) in due {
            // A worker that was changing its backup has left two checkpoints, and only the newer counts.
            let mut outdated = Vec::new();
            self.estates.retain(|Estate { worker, checkpoint, .. }| {
                let theirs = checkpoints.iter().find(|(of, _)| of == worker);
                let Some((own, &(_, theirs))) = checkpoint.as_ref().zip(theirs) else { return true };
                let is_newer = (own.last_tick, cx.peers.id()) > (theirs, from);
                outdated.extend(is_newer.then_some(*worker));
                is_newer
            });
            let superseded = self.superseded(cx, &items);
            cx.peers.post(from, Mail::Answer(Answer { number, outdated, superseded }));
        }
    }

    fn superseded(&self, cx: &Context, items: &[(Item, Stamp)]) -> Vec<(Item, Stamp)> {
        let mut of_estates = FxHashMap::<Item, Stamp>::default();
        for (item, stamp) in self.estates.iter().flat_map(Estate::stamps) {
            of_estates.entry(item).and_modify(|known| *known = stamp.max(*known)).or_insert(stamp);
        }
        let has_gone_on = |&(item, stamp): &(Item, Stamp)| {
            let known = [of_estates.get(&item).copied(), cx.receipts.stamp(item), cx.forwarding.stamp(item)];
            handovers::is_here(cx, item) || known.into_iter().flatten().any(|known| known > stamp)
        };
        items.iter().copied().filter(has_gone_on).collect()
    }

    fn restore(
        &mut self,
        cx: &mut Context,
        Estate { worker, mut goods, checkpoint }: Estate,
        superseded: &FxHashSet<(Item, Stamp)>,
        zones: &mut Zones,
    ) -> Result<()> {
        if checkpoint.is_none() {
            handovers::let_go(cx, &goods);
        }
        let stays = |cx: &Context, item| !superseded.contains(&item) && !handovers::is_here(cx, item.0);
        goods.players.retain(|packed| stays(cx, packed.item()));
        // A carrier that has gone on is here for a moment, so that its former passengers are set down where it stood.
        let carriers: FxHashSet<_> = goods.entities.iter().filter_map(|it| it.snapshot.carrier()).collect();
        let (ordered, mut departed) = (in_order_of_boarding(std::mem::take(&mut goods.entities)), Vec::new());
        for packed in ordered {
            let (net_id, stays) = (packed.snapshot.net_id(), stays(cx, packed.item()));
            if stays || (carriers.contains(&net_id) && cx.shard.world().find(net_id).is_none()) {
                match packed.snapshot.restore(cx.shard.world_mut()) {
                    Ok(_) if stays => goods.entities.push(packed),
                    Ok(entity) => departed.push(entity),
                    Err(error) => tracing::warn!(%error, %net_id, "an entity can't be restored"),
                }
            }
        }
        departed.into_iter().try_for_each(|entity| cx.shard.world_mut().despawn(entity))?;
        goods.raise_epochs(RESTORED_EPOCHS);
        let Some(Provenance { receipts, heritage, .. }) = checkpoint else {
            return handovers::adopt(cx, &goods).map(drop);
        };

        let gateways = Vec::from_iter(cx.peers.assignment().nodes(Role::Gateway));
        for feed in goods.entities.iter_mut().map(|packed| &mut packed.feed) {
            // Any gateway may have it, and clients would glide back to where it was.
            (feed.marker_holders, feed.teleports) =
                (gateways.clone(), feed.teleports.wrapping_add(RESTORED_EPOCHS as u32));
        }
        cx.receipts.insert(worker, u64::MAX, receipts.into_iter());
        zones.inherit(worker, heritage);
        let entities = handovers::adopt(cx, &goods)?;
        if !entities.is_empty() {
            tracing::info!(%worker, entities = entities.len(), "a dead worker is restored from its checkpoint");
            self.restored += entities.len() as u64;
            cx.game.restored(cx.shard, &entities)?;
        }
        Ok(())
    }
}

fn last_tick(of_the_dead: &BTreeMap<NodeId, u64>, peers: &Peers, worker: NodeId) -> u64 {
    peers.beat(worker).map(|beat| beat.tick).or(of_the_dead.get(&worker).copied()).unwrap_or(0)
}
