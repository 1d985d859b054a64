//! What a client knows of one server.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::Change;
use super::agenda::Agenda;
use super::baseline::Baseline;
use super::crowd::{Crowd, Scene};
use super::datagrams::Early;
use super::marker::MarkerEntry;
use super::playback::Playback;
use super::predictor::Predictor;
use super::references::Resolver;
use super::spawns::Spawns;
use super::store::Store;
use super::tiers::Tiers;
use super::values::Values;
use crate::first_view::FirstView;
use crate::ids::{ClassId, NetId};
use crate::pose::Pose;
use crate::slots::Slot;
use crate::time::Tick;
use crate::typed::TypeRegistry;
use crate::wire::uplink::Ack;
use crate::wire::{Decoded, LeaveReason, PoseChain, PoseFormat, Welcome, ensure};

#[derive(Debug)]
pub(super) struct Session {
    pub(super) welcome: Welcome,
    pub(super) store: Store,
    /// Of the world and the scope: as it has arrived, and as the game sees it.
    pub(super) heard_state: Values,
    pub(super) state: Values,
    pub(super) resolver: Resolver,
    pub(super) markers: BTreeMap<NetId, MarkerEntry>,
    /// `None` if the server has none.
    pub(super) crowd: Option<Crowd>,
    pub(super) pawn: Option<Slot>,
    pub(super) followed: Option<NetId>,
    /// The parts of the clip that is arriving.
    pub(super) clip: Vec<u8>,
    /// The pawn's newest unrounded pose, and its tick.
    pub(super) unrounded: Option<(Tick, Pose)>,
    /// The newest predicted state, if the server sends any for this pawn.
    pub(super) predicted: Option<Box<Baseline>>,
    pub(super) predictor: Predictor,
    pub(super) agenda: Agenda,
    pub(super) spawns: Spawns,
    pub(super) first_view: FirstView,
    /// Whether it has had a frame.
    pub(super) is_drawing: bool,
    /// Each with its tick.
    pub(super) early: VecDeque<(Tick, Early)>,
    pub(super) playback: Playback,
    pub(super) heard_at: Duration,
    pub(super) message_tick: Tick,
    /// Runs through the long poses of all reliable messages.
    pub(super) chain: PoseChain,
    pub(super) owes_ack: bool,
    pub(super) types: TypeRegistry,
}

impl Session {
    pub(super) fn new(welcome: Welcome, tick: Tick, now: Duration) -> Self {
        Self {
            playback: Playback::new(welcome.tick_rate, tick, now),
            crowd: welcome.crowd_precision.map(|precision| Crowd::new(precision, welcome.tick_rate, now)),
            first_view: FirstView::new(tick, welcome.tick_rate),
            welcome,
            store: Store::default(),
            heard_state: Values::default(),
            state: Values::default(),
            resolver: Resolver::default(),
            markers: BTreeMap::new(),
            pawn: None,
            followed: None,
            clip: Vec::new(),
            unrounded: None,
            predicted: None,
            predictor: Predictor::default(),
            agenda: Agenda::default(),
            spawns: Spawns::new(now),
            is_drawing: false,
            early: VecDeque::new(),
            heard_at: now,
            message_tick: tick,
            chain: PoseChain::default(),
            owes_ack: false,
            types: TypeRegistry::default(),
        }
    }

    pub(super) fn update(&mut self, now: Duration, changes: &mut Vec<Change>) {
        self.playback.clock.update(now, self.playback.receipts.loss);
        let (silence, tick_rate) = (now.saturating_sub(self.heard_at), self.welcome.tick_rate);
        self.crowd.iter_mut().for_each(|crowd| crowd.update(now));
        let expired = self.markers.iter().filter(|(_, marker)| marker.has_expired(silence, tick_rate));
        for net_id in expired.map(|(&net_id, _)| net_id).collect::<Vec<_>>() {
            self.unmark(net_id, LeaveReason::OutOfView);
        }
        self.spawns.update(now, &self.playback, |net_id| self.store.find(net_id), &mut self.agenda);
        self.is_drawing = true;
        self.show(now, changes);
    }

    /// Removes a marker, if there is one.
    pub(super) fn unmark(&mut self, net_id: NetId, reason: LeaveReason) {
        if self.markers.contains_key(&net_id) {
            self.with_crowd(|crowd, tiers| crowd.expose(net_id, reason, tiers));
            self.markers.remove(&net_id);
            self.agenda.announce(Change::MarkerRemoved { net_id, reason });
        }
    }

    pub(super) fn scene(&self) -> Option<Scene<'_>> {
        Some(self.crowd.as_ref()?.scene(Tiers {
            store: &self.store,
            markers: &self.markers,
            playback: &self.playback,
        }))
    }

    /// Lets `change` write to the crowd, if there is one.
    #[inline]
    pub(super) fn with_crowd(&mut self, change: impl FnOnce(&mut Crowd, Tiers<'_>)) {
        if let Some(crowd) = &mut self.crowd {
            change(crowd, Tiers { store: &self.store, markers: &self.markers, playback: &self.playback });
        }
    }

    /// Whether the server could send figures of this class.
    pub(super) fn check_crowd(&self, class: ClassId) -> Decoded<()> {
        ensure(
            self.crowd.is_some() && class.index() < self.welcome.classes.len(),
            "figures that fit no class",
        )
    }

    /// Lets `change` write to the predictor, which reads the rest.
    pub(super) fn with_predictor(&mut self, change: impl FnOnce(&mut Predictor, &Self)) {
        let mut predictor = std::mem::take(&mut self.predictor);
        change(&mut predictor, self);
        self.predictor = predictor;
    }

    /// Where a replica is drawn, if a prediction may have a part in that.
    pub(super) fn drawn_while_predicting(&self, slot: Slot) -> Option<Pose> {
        Some(self.predictor.pose(self, self.store.get(slot).filter(|_| self.predictor.is_active())?))
    }

    pub(super) fn ease_from(&mut self, slot: Slot, drawn: Pose) {
        self.with_predictor(|predictor, session| {
            session.store.get(slot).into_iter().for_each(|entry| predictor.ease_from(session, entry, drawn));
        });
    }

    /// The pawn's pose that includes the applied input, in its frame, as exactly as it is known.
    pub(super) fn pawn_pose(&self) -> Option<Pose> {
        if let Some(baseline) = &self.predicted {
            return Some(baseline.state.pawn.pose);
        }
        let track = &self.store.get(self.pawn?)?.track;
        let unrounded = self.unrounded.filter(|&(tick, _)| tick >= track.newest().tick);
        Some(unrounded.map_or_else(|| track.newest_pose(), |(_, pose)| pose))
    }

    /// Reports everything that is in view as new, carriers first.
    pub(super) fn introduce(&self, changes: &mut Vec<Change>) {
        let mut replicas = Vec::from_iter(self.store.iter().chain(self.store.iter_covered()));
        let depth = |entry| std::iter::successors(Some(entry), |&it| self.store.shown_carrier_of(it)).count();
        replicas.sort_by_cached_key(|&entry| (depth(entry), entry.net_id));
        changes.extend(
            replicas.iter().map(|entry| Change::Entered { net_id: entry.net_id, class: entry.class }),
        );
        changes.extend(self.store.iter_covered().map(|entry| Change::Covered { net_id: entry.net_id }));
        changes
            .extend(self.markers.iter().map(|(&net_id, it)| Change::MarkerAdded { net_id, class: it.class }));
        changes
            .extend(self.state.components().iter().map(|it| Change::State { key: it.key, removed: false }));
    }

    /// Reports the end of everything that was in view.
    pub(super) fn end(mut self, changes: &mut Vec<Change>) {
        self.spawns.settle(u64::MAX, &mut self.agenda);
        self.show_all(changes);
        let reason = LeaveReason::OutOfView;
        changes.extend(self.store.iter_covered().map(|entry| Change::Left { net_id: entry.net_id, reason }));
        changes.extend(self.store.passengers_first().map(|net_id| Change::Left { net_id, reason }));
        changes.extend(self.markers.into_keys().map(|net_id| Change::MarkerRemoved { net_id, reason }));
        changes.extend(self.state.components().iter().map(|it| Change::State { key: it.key, removed: true }));
    }

    pub(super) fn ack(&self) -> Ack {
        Ack { message_tick: self.message_tick.0 as u32, datagrams: self.playback.receipts.report() }
    }

    /// `class` has been checked.
    pub(super) fn format(&self, class: ClassId) -> &PoseFormat {
        &self.welcome.classes[class.index()].format
    }
}
