//! Where things went that this worker has handed over, for those who still look for them here.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{NetId, PlayerId};

use super::feed::Feed;
use crate::NodeId;
use crate::message::{Bequest, Entry, SeatNews, Stamp, Visit};

/// How long a trail lasts from the verdict.
const FORWARDING_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub(super) struct Trail<T> {
    pub(super) heir: NodeId,
    /// Until the verdict it is underway, and may yet come back.
    pub(super) arrived_at: Option<Duration>,
    /// How it stood when it left.
    pub(super) last: T,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LastSeat {
    pub(super) gateway: NodeId,
    pub(super) visit: Visit,
    pub(super) epoch: u64,
}

#[derive(Debug, Default)]
pub(super) struct Trails {
    pub(super) entities: FxHashMap<NetId, Trail<Stamp>>,
    pub(super) seats: FxHashMap<PlayerId, Trail<LastSeat>>,
}

impl<T> Trail<T> {
    pub(super) fn is_underway(&self) -> bool {
        self.arrived_at.is_none()
    }

    fn is_fresh(&self, now: Duration) -> bool {
        self.arrived_at.is_none_or(|at| now < at + FORWARDING_TIME)
    }
}

impl Trail<Stamp> {
    pub(super) fn entry(&self, net_id: NetId) -> Entry {
        Entry::Bequeathed(net_id, self.last, Bequest { heir: self.heir, arrived: !self.is_underway() })
    }
}

impl Trail<LastSeat> {
    pub(super) fn tell(&self, feed: &mut Feed) {
        let LastSeat { gateway, visit, epoch } = self.last;
        let news = SeatNews::Moving { epoch: epoch.saturating_add(1), to: self.heir };
        feed.tell(gateway, &Entry::Seat(visit, news));
    }
}

impl Trails {
    pub(super) fn len(&self) -> usize {
        self.entities.len() + self.seats.len()
    }

    pub(super) fn expire(&mut self, now: Duration) {
        self.entities.retain(|_, trail| trail.is_fresh(now));
        self.seats.retain(|_, trail| trail.is_fresh(now));
    }

    /// A node has subscribed afresh. Without this, it would take all that has left for despawned.
    pub(super) fn retell(&self, node: NodeId, feed: &mut Feed) {
        self.entities.iter().for_each(|(&net_id, trail)| feed.tell(node, &trail.entry(net_id)));
        self.seats.values().filter(|trail| trail.last.gateway == node).for_each(|trail| trail.tell(feed));
    }

    /// Answers a subscriber who was told to expect this worker's word on an entity.
    pub(super) fn answer(&self, node: NodeId, net_id: NetId, feed: &mut Feed) {
        if !feed.remind(node, net_id) {
            let entry = self.entities.get(&net_id).map(|trail| trail.entry(net_id));
            feed.tell(node, &entry.unwrap_or(Entry::Unknown(net_id)));
        }
    }
}
