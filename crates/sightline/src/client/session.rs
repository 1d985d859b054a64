//! What a client knows of one server.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Change;
use super::clock::Clock;
use super::marker::MarkerEntry;
use super::receipts::Receipts;
use super::store::Store;
use crate::slots::Slot;
use crate::typed::Claims;
use crate::wire::uplink::Ack;
use crate::wire::{PoseChain, PoseFormat, Welcome};
use crate::{ClassId, LeaveReason, NetId};

#[derive(Debug)]
pub(super) struct Session {
    pub(super) welcome: Welcome,
    pub(super) store: Store,
    pub(super) markers: BTreeMap<NetId, MarkerEntry>,
    pub(super) pawn: Option<Slot>,
    pub(super) clock: Clock,
    pub(super) receipts: Receipts,
    pub(super) message_tick: u64,
    /// Runs through the long poses of all reliable messages.
    pub(super) chain: PoseChain,
    pub(super) owes_ack: bool,
    pub(super) claims: Claims,
}

impl Session {
    pub(super) fn new(welcome: Welcome, tick: u64, now: Duration) -> Self {
        Self {
            clock: Clock::new(welcome.tick_rate, tick + 1, now),
            welcome,
            store: Store::default(),
            markers: BTreeMap::new(),
            pawn: None,
            receipts: Receipts::new(tick),
            message_tick: tick,
            chain: PoseChain::default(),
            owes_ack: false,
            claims: Claims::default(),
        }
    }

    pub(super) fn update(&mut self, now: Duration, changes: &mut Vec<Change>) {
        let setback = self.clock.update(now, self.receipts.loss);
        if setback > 0.0 {
            self.set_back(setback);
        }
        let expired = self.markers.extract_if(.., |_, marker| marker.expires_at <= now);
        changes.extend(
            expired.map(|(net_id, _)| Change::MarkerRemoved { net_id, reason: LeaveReason::OutOfView }),
        );
    }

    fn set_back(&mut self, setback: f64) {
        let render_time = self.clock.render_time().ticks();
        for entry in self.store.iter_mut() {
            let own = entry.track.set_back(render_time, setback);
            entry.transfer.iter_mut().for_each(|transfer| transfer.set_back(own));
        }
        self.markers.values_mut().for_each(|marker| _ = marker.track.set_back(render_time, setback));
    }

    /// Reports the end of everything that was in view.
    pub(super) fn end(self, changes: &mut Vec<Change>) {
        let reason = LeaveReason::OutOfView;
        changes.extend(self.store.passengers_first().map(|net_id| Change::Left { net_id, reason }));
        changes.extend(self.markers.into_keys().map(|net_id| Change::MarkerRemoved { net_id, reason }));
    }

    pub(super) fn ack(&self) -> Ack {
        Ack { message_tick: self.message_tick as u32, datagrams: self.receipts.received }
    }

    /// `class` has been checked.
    pub(super) fn format(&self, class: ClassId) -> &PoseFormat {
        &self.welcome.classes[class.index()].format
    }
}
