//! Letting the game see what has arrived, each change when its entity is drawn at the tick of that change.

use std::time::Duration;

use super::Change;
use super::agenda::Item;
use super::session::Session;
use super::store::Key;
use crate::time::Tick;
use crate::wire::message::GameEvent;
use crate::wire::{AbilityEvent, Hit, HitShape, LeaveReason, Victim};

/// For how many seconds a change waits for a render time that stands still, or that nobody advances.
const PATIENCE: f64 = 1.0;

impl Session {
    /// Puts a change that happened to an entry on `tick` on the agenda.
    pub(super) fn plan(&mut self, change: Change, key: Key, tick: Tick) {
        let entry = &self.store[key];
        // A passenger enters after its carrier, and leaves before it.
        let is_enter_or_leave = matches!(
            change,
            Change::Entered { .. } | Change::Left { .. } | Change::Covered { .. } | Change::Uncovered { .. }
        );
        let carrier = self.store.carrier_of(entry).filter(|_| is_enter_or_leave).map(|it| it.net_id);
        self.agenda.push(Item::new(change, (key, entry), tick).naming([carrier, None]));
    }

    pub(super) fn plan_event(&mut self, event: &GameEvent<'_>, subject: Option<Key>, tick: Tick) {
        let change = Change::event(event, subject.map(|key| self.store[key].net_id), tick, &self.types);
        match subject {
            Some(key) => self.plan(change, key, tick),
            None => self.agenda.announce(change),
        }
    }

    /// It happens where its victim is, or else its caster. Between the pawn and another, it waits for the other.
    pub(super) fn plan_ability(&mut self, event: AbilityEvent) {
        let victim = match event {
            AbilityEvent::Hit(Hit { shape: HitShape::Impact { victim: Victim::Known(it), .. }, .. }) => {
                Some(it)
            }
            _ => None,
        };
        let (names, change) = ([victim, event.head().caster], Change::Ability(event));
        let pawn = self.pawn.and_then(|slot| self.store.key(slot).ok());
        let mut parties = names.into_iter().filter_map(|net_id| self.store.held(net_id?));
        let item = match parties.find(|&key| Some(key) != pawn) {
            Some(key) => Item::new(change, (key, &self.store[key]), self.message_tick),
            None => Item::at_once(change),
        };
        self.agenda.push(item.naming(names));
    }

    /// Shows what is due. A client that has never had a frame has nothing to wait for.
    pub(super) fn show(&mut self, now: Duration, changes: &mut Vec<Change>) {
        if self.agenda.is_empty() {
            return;
        }
        if !self.is_drawing {
            return self.show_all(changes);
        }
        let Self { agenda, store, playback, .. } = self;
        let (newest, silence) =
            (self.message_tick.max(playback.receipts.newest_tick), now.saturating_sub(self.heard_at));
        let overdue = newest.time() + (silence.as_secs_f64() - PATIENCE) * f64::from(self.welcome.tick_rate);
        let (time, stream) = (playback.now().max(overdue), playback.stream());
        let pawn = self.pawn.and_then(|slot| store.key(slot).ok());
        agenda.choose(|&Item { subject, tick, .. }| {
            let has_come =
                |key: Key| tick.time() <= time && tick.time() <= store[key].track.own_time(time, &stream);
            tick == Tick::ZERO || subject == pawn || subject.is_none_or(has_come)
        });
        self.show_chosen(changes);
    }

    pub(super) fn show_all(&mut self, changes: &mut Vec<Change>) {
        self.agenda.choose(|_| true);
        self.show_chosen(changes);
    }

    fn show_chosen(&mut self, changes: &mut Vec<Change>) {
        let (mut agenda, first, mut has_shown) = (std::mem::take(&mut self.agenda), changes.len(), false);
        for Item { change, subject, tick, component, is_retargeting, .. } in agenda.take_chosen() {
            has_shown = true;
            match (subject, &change) {
                (Some(key), &Change::Entered { net_id, .. }) => {
                    self.store.show(key);
                    self.resolver.follow(Some(net_id), &self.store[key].shown);
                }
                (Some(key), &Change::Left { reason, .. }) => self.show_leave(key, reason, tick),
                (Some(key), Change::Covered { .. }) => self.show_cover(key),
                (Some(key), Change::Uncovered { .. }) => {
                    self.show_return(key, changes);
                    continue;
                }
                (Some(key), &Change::Boarded { carrier, .. }) => self.store.show_carrier(key, carrier),
                (Some(key), &Change::Attribute { id, value, .. }) => {
                    self.store[key].shown.put_attribute(id, value)
                }
                (_, &Change::Component { key, .. } | &Change::State { key, .. }) => {
                    self.show_component((subject, key), component, is_retargeting)
                }
                _ => {}
            }
            changes.extend((!is_retargeting).then_some(change));
        }
        self.agenda = agenda;
        if has_shown {
            self.resolver.resolve(&mut self.store, &mut self.state, changes, first);
        }
    }

    /// A leave without a tick has made way for its figure already, unless it ends a covered replica.
    fn show_leave(&mut self, key: Key, reason: LeaveReason, tick: Tick) {
        let (net_id, is_covered) = (self.store[key].net_id, self.store[key].is_covered);
        let is_last = self.store.newest(net_id) == Some(key) && !self.markers.contains_key(&net_id);
        if is_last && (tick != Tick::ZERO || is_covered) {
            // A figure is far from where a covered replica was last seen, so nothing is handed over.
            let reason = if is_covered { LeaveReason::Despawned } else { reason };
            self.with_crowd(|crowd, tiers| crowd.expose(net_id, reason, tiers));
        }
        self.predictor.forget(net_id);
        self.store.remove(key);
    }
}
