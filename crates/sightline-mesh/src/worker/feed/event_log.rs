//! The recent reliable events, for a gateway that has to get one by another way than its frame.
//!
//! A handover takes along those that a gateway has yet to show, and the new owner repeats them. So an entity's events
//! keep their order, however late its former worker's frames are. And a gateway that subscribes to a scope is sent
//! what it has missed while its subscription was on its way.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use sightline::NetId;
use sightline::copy::{ChainAccess, Recipients, RecordedEvent};

use super::subscribers::{Mask, Subscribers};
use crate::id::NodeId;
use crate::message::{EntityKey, Entry, Item, LoggedEvent, UnheardEvent};
use crate::peers::Peers;
use crate::topic::Topic;

#[derive(Debug)]
struct Sent {
    event: LoggedEvent,
    /// That of the frame which has it.
    tick: u64,
    gateways: Mask,
}

#[derive(Debug)]
pub(super) struct EventLog {
    worker: NodeId,
    /// For how many ticks an event is kept at least.
    kept: u64,
    count: u64,
    log: VecDeque<Sent>,
    /// How many have left the log, and how many of those in it have been written to frames.
    forgotten: usize,
    written: usize,
    /// The places in the log, with the forgotten counted, of the events about each entity and for each player.
    places: FxHashMap<Item, VecDeque<usize>>,
}

impl EventLog {
    pub(super) fn new(worker: NodeId, tick_rate: u32) -> Self {
        let (count, log, forgotten, written, places) = Default::default();
        Self { worker, kept: tick_rate.into(), count, log, forgotten, written, places }
    }

    pub(super) fn len(&self) -> usize {
        self.log.len()
    }

    /// Numbers one of this worker's own events, and writes it for these gateways.
    pub(super) fn publish(
        &mut self,
        tick: u64,
        event: RecordedEvent<EntityKey>,
        access: Vec<(NetId, ChainAccess)>,
        gateways: Mask,
        out: &mut Subscribers,
    ) {
        self.count += 1;
        let event = LoggedEvent { id: (self.worker, self.count), tick, event, access };
        out.write(gateways, || Entry::Event(event.clone().into()));
        let is_for_scope = event.event.recipients().any(|to| matches!(to, Recipients::Scope(_)));
        if event.event.is_reliable() && (gateways != 0 || is_for_scope) {
            self.push(Sent { event, tick, gateways });
            self.written = self.log.len();
        }
    }

    /// Those about or for some items that a gateway may not have shown, in order.
    pub(super) fn unheard(
        &self,
        items: impl Iterator<Item = Item>,
        out: &Subscribers,
        peers: &Peers,
    ) -> Vec<UnheardEvent> {
        let mut places: Vec<_> = items.filter_map(|item| self.places.get(&item)).flatten().collect();
        places.sort_unstable();
        places.dedup();
        let unheard = places.into_iter().filter_map(|place| {
            let Sent { event, tick, gateways } = &self.log[place - self.forgotten];
            let mut gateways = out.nodes(*gateways);
            gateways.retain(|&gateway| peers.beat(gateway).is_none_or(|beat| beat.tick < *tick));
            (!gateways.is_empty()).then(|| UnheardEvent { event: event.clone(), gateways })
        });
        unheard.collect()
    }

    /// Takes in another worker's, for the frame of `tick`.
    pub(super) fn take_over(&mut self, tick: u64, events: &[UnheardEvent], out: &Subscribers) {
        for UnheardEvent { event, gateways } in events {
            let gateways = gateways.iter().fold(0, |mask, &gateway| mask | out.bit(gateway));
            self.push(Sent { event: event.clone(), tick, gateways });
        }
    }

    /// Writes those that it has taken over. They follow their subjects' enters, and go before this tick's own.
    pub(super) fn repeat(&mut self, out: &mut Subscribers) {
        for Sent { event, gateways, .. } in self.log.range(self.written..) {
            out.write(*gateways, || Entry::Event(event.clone().into()));
        }
        self.written = self.log.len();
    }

    /// Writes what a gateway has not been sent of the scopes among these topics.
    pub(super) fn catch_up(&mut self, gateway: Mask, topics: &[Topic], out: &mut Subscribers) {
        let scopes = topics.iter().filter_map(|topic| match topic {
            Topic::Announcements(scope) => Some(*scope),
            _ => None,
        });
        let scopes: FxHashSet<_> = scopes.collect();
        for Sent { event, gateways, .. } in self.log.iter_mut().take_while(|_| !scopes.is_empty()) {
            if event.event.recipients().any(|to| matches!(to, Recipients::Scope(it) if scopes.contains(&it)))
            {
                out.write(gateway & !*gateways, || Entry::Missed(event.clone().into()));
                *gateways |= gateway;
            }
        }
    }

    /// Every gateway has shown the frames up to `shown`.
    pub(super) fn forget_shown(&mut self, tick: u64, shown: u64) {
        while let Some(sent) =
            self.log.pop_front_if(|sent| sent.tick <= shown && sent.tick + self.kept < tick)
        {
            (self.forgotten, self.written) = (self.forgotten + 1, self.written - 1);
            for item in items(&sent.event) {
                if self
                    .places
                    .get_mut(&item)
                    .is_some_and(|places| places.pop_front().and(places.front()).is_none())
                {
                    self.places.remove(&item);
                }
            }
        }
    }

    pub(super) fn forget(&mut self, gateway: Mask) {
        self.log.iter_mut().for_each(|sent| sent.gateways &= !gateway);
    }

    fn push(&mut self, sent: Sent) {
        for item in items(&sent.event) {
            self.places.entry(item).or_default().push_back(self.forgotten + self.log.len());
        }
        self.log.push_back(sent);
    }
}

fn items(event: &LoggedEvent) -> impl Iterator<Item = Item> + use<> {
    event.event.recipients().filter_map(|to| match to {
        Recipients::Observers(key) => Some(Item::Entity(key.net_id)),
        Recipients::Player(player) => Some(Item::Player(player)),
        Recipients::Scope(_) => None,
    })
}
