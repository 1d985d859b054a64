//! The changes of attributes and components that one viewer has yet to be sent.
//!
//! No value is copied. An entity that waits is sent whatever has changed since it began to, as it is by then.
//! For a large component that is a patch, from the base that the client has.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Outgoing;
use super::acks::AckTracker;
use super::block_acks::Carried;
use super::lists::Lists;
use super::message::MessageWriter;
use super::targets::ToldTargets;
use super::traffic::Traffic;
use crate::attribute::AttributeId;
use crate::audience::Audience;
use crate::publish::Base;
use crate::slots::{Slot, SlotSet};
use crate::time::Tick;
use crate::wire::component::{ComponentRecord, Content, Update};
use crate::wire::message::Record;
use crate::wire::{PoseChain, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    FullSet,
    Attribute(u32),
    Component(u8),
}

fn keys_of(slot: Slot) -> std::ops::RangeInclusive<(Slot, Key)> {
    (slot, Key::FullSet)..=(slot, Key::Component(u8::MAX))
}

#[derive(Debug, Default)]
pub(super) struct StateQueue {
    waiting: SlotSet,
    count: usize,
    /// By slot, for those that wait: the tick of the first change.
    since: Vec<Tick>,
    /// Entries that appeared, vanished or must be resent whatever their value, each with whether the client has it.
    flipped: BTreeMap<(Slot, Key), bool>,
    /// For the large components that wait, the value that the client has. `None` if that is small.
    bases: BTreeMap<(Slot, u8), Option<Arc<Base>>>,
    targets: ToldTargets,
    /// The slot from which the next is looked for, so that a short budget goes round.
    cursor: usize,
}

impl StateQueue {
    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(super) fn contains(&self, slot: Slot) -> bool {
        self.count > 0 && self.waiting.contains(slot)
    }

    /// Takes in this tick's changes, and sends as many as the byte budget allows.
    pub(super) fn send(&mut self, message: &mut MessageWriter<'_>) {
        if self.targets.matter(message.outgoing) {
            self.review_targets(message.outgoing, message.lists);
        }
        let (outgoing, can_wait) = (message.outgoing, message.budget.limited().is_some() || !self.is_empty());
        let diff = outgoing.diff;
        for &slot in diff.with_news.iter().filter(|&&slot| !diff.leaving.contains(slot)) {
            match self.review(outgoing, slot, message.acks) {
                true if can_wait => self.push(slot, outgoing.frame.tick),
                true => _ = self.send_slot(slot, true, message),
                false => {}
            }
        }
        if !self.is_empty() {
            // What is despawning may yet raise an event, which its changes must come before.
            for &(slot, _) in diff.leaves.iter().filter(|(slot, _)| !diff.despawning.contains(*slot)) {
                self.remove(slot);
            }
            while let Some(slot) = self.front()
                && message.budget.has_turn(Traffic::State)
                && self.send_slot(slot, false, message)
            {}
            if !self.is_empty() && outgoing.frame.bases().has_changes() {
                self.keep_bases(outgoing);
            }
        }
    }

    /// Forgets all of a slot, whose entity leaves.
    #[inline]
    pub(super) fn leave(&mut self, slot: Slot) {
        self.remove(slot);
        self.targets.forget(slot, |_| true);
    }

    /// Sends all of an entity's changes or, unless they are urgent, none if the budget is short. Says which.
    #[inline]
    pub(super) fn send_slot(&mut self, slot: Slot, urgent: bool, message: &mut MessageWriter<'_>) -> bool {
        let MessageWriter { outgoing, acks, budget, lists, out, .. } = message;
        let before = out.bytes.len();
        let has_latest_only = self.write(outgoing, slot, lists, &mut out.bytes);
        let has_targets = self.targets.matter(outgoing) && !outgoing.diff.leaving.contains(slot);
        if has_targets {
            let write = |key, update: Update<'_>| write_component(slot, key, update, &mut out.bytes);
            self.targets.updates(outgoing, slot, &mut lists.targets, write);
        }
        let size = out.bytes.len() - before;
        if urgent {
            budget.spend(Traffic::State, size);
        } else if size > 0 && !budget.take(Traffic::State, size) {
            out.bytes.truncate(before);
            return false;
        }
        self.remove(slot);
        if has_targets {
            self.targets.note_sent(outgoing, slot, &mut lists.targets);
        }
        out.class_bytes.add(outgoing.frame, outgoing.held.row(slot), size);
        if has_latest_only {
            acks.unsettle(slot, outgoing.frame.tick);
        }
        true
    }

    /// Looks at an entity's news, and says whether the viewer has to be told any of it reliably.
    fn review(&mut self, outgoing: &Outgoing<'_>, slot: Slot, acks: &mut AckTracker) -> bool {
        let (world, row) = (outgoing.world, outgoing.held.row(slot));
        if let Some(entries) = outgoing.frame.attribute_delta(row).filter(|_| !outgoing.diff.revalidated) {
            return !entries.is_empty();
        }
        let Some(state) = world.states.get(row) else { return false };
        let (viewer, former_viewer) =
            (&outgoing.viewer.identity.credentials, &outgoing.diff.former_credentials);
        let shows = |audience| outgoing.viewer.may_read(row, audience);
        let showed = |audience: Option<Audience>| {
            audience.is_some_and(|audience| audience.admits(former_viewer, row, &state.former_ties))
        };
        let regrouped = viewer != former_viewer || state.former_ties != world.properties[row].ties;

        let (mut has_changed, mut has_flipped) = (false, false);
        let mut flip = |key, had| (_, has_flipped) = (self.flipped.entry((slot, key)).or_insert(had), true);
        state.attributes.visit(regrouped || state.full_set, |entry| {
            match (showed(entry.before().audience), shows(entry.now.audience)) {
                (had, has) if had != has => flip(Key::Attribute(entry.key), had),
                (_, has) => has_changed |= has && entry.changed_at == world.tick,
            }
            if state.full_set && shows(entry.now.audience) {
                flip(Key::FullSet, true);
            }
        });
        state.components.visit(regrouped, |entry| {
            let (before, is_latest_only) = (entry.before(), entry.now.value.latest_only);
            match (showed(before.audience), shows(entry.now.audience)) {
                (false, false) => {}
                (true, true) if before.value.latest_only == is_latest_only => {
                    match entry.changed_at == world.tick {
                        true if is_latest_only => acks.owe(Carried::Components, slot),
                        changed => has_changed |= changed,
                    }
                }
                (had, _) => flip(Key::Component(entry.key as u8), had),
            }
        });
        has_changed || has_flipped
    }

    /// Queues the slots whose references resolve differently now.
    fn review_targets(&mut self, outgoing: &Outgoing<'_>, lists: &mut Lists) {
        let targets = std::mem::take(&mut self.targets);
        // An enter has this tick's values.
        let since = |slot| outgoing.frame.tick + u64::from(outgoing.diff.entering.contains(slot));
        targets.review(outgoing, &mut lists.targets, |slot| self.push(slot, since(slot)));
        self.targets = targets;
    }

    /// Shares this tick's bases, for the slots that have to wait.
    fn keep_bases(&mut self, Outgoing { frame, held, diff, .. }: &Outgoing<'_>) {
        for &slot in diff.with_news.iter().filter(|&&slot| self.waiting.contains(slot)) {
            for (_, key, base) in frame.bases().of(held.row(slot)) {
                self.bases.entry((slot, *key)).or_insert_with(|| base.clone());
            }
        }
    }

    /// The value that the client has of a component that has changed, if that is a large one.
    fn base<'a>(
        &'a self,
        Outgoing { frame, held, diff, .. }: &Outgoing<'a>,
        slot: Slot,
        key: u8,
    ) -> Option<&'a Base> {
        // The last tick of an entity that despawns is not reviewed, so the client may lack what that has revealed.
        if diff.leaving.contains(slot) {
            return None;
        }
        let of_this_tick = || frame.bases().of(held.row(slot)).find(|it| it.1 == key).map(|it| &it.2);
        self.bases.get(&(slot, key)).or_else(of_this_tick)?.as_deref()
    }

    fn push(&mut self, slot: Slot, tick: Tick) {
        if !self.contains(slot) {
            self.waiting.insert(slot);
            self.count += 1;
            self.since.resize(self.since.len().max(slot.index() + 1), Tick::ZERO);
            self.since[slot.index()] = tick;
        }
    }

    /// The one whose turn it is.
    fn front(&mut self) -> Option<Slot> {
        let slot = self.waiting.first_from(self.cursor).or_else(|| self.waiting.first_from(0))?;
        self.cursor = slot.index();
        Some(slot)
    }

    /// Forgets a slot's changes, which have been sent or no longer matter.
    #[inline]
    fn remove(&mut self, slot: Slot) {
        if self.contains(slot) {
            self.waiting.toggle(slot);
            self.count -= 1;
            self.cursor += usize::from(self.cursor == slot.index());
        }
        if !self.flipped.is_empty() {
            self.flipped.extract_if(keys_of(slot), |_, _| true).for_each(drop);
        }
        if !self.bases.is_empty() {
            self.bases.extract_if((slot, 0)..=(slot, u8::MAX), |_, _| true).for_each(drop);
        }
    }

    /// Writes all of a slot's changes, and says whether a latest-only component is among them.
    #[inline]
    fn write(&self, outgoing: &Outgoing<'_>, slot: Slot, lists: &mut Lists, out: &mut Writer) -> bool {
        let (world, row) = (outgoing.world, outgoing.held.row(slot));
        let since = if self.contains(slot) { self.since[slot.index()] } else { world.tick };
        let mut write = |record: Record<'_>| record.write(out, &mut PoseChain::default());
        let delta = outgoing.frame.attribute_delta(row);
        if let Some(entries) = delta.filter(|_| since == world.tick && !outgoing.diff.revalidated) {
            if !entries.is_empty() {
                write(Record::Attributes { slot, full_set: false, entries });
            }
            return false;
        }
        let Some(state) = world.states.get(row) else { return false };
        let shows = |audience| outgoing.viewer.may_read(row, audience);
        let is_flipped = |key| self.flipped.contains_key(&(slot, key));

        for (&(_, key), _) in self.flipped.range(keys_of(slot)).filter(|&(_, &had)| had) {
            match key {
                Key::Attribute(id) if !shows(state.attributes.audience(id)) => {
                    write(Record::AttributeRemoved { slot, id: AttributeId(id) });
                }
                Key::Component(key) if !shows(state.components.audience(key.into())) => {
                    write(Record::Component(ComponentRecord {
                        slot: Some(slot),
                        key,
                        update: Update::Removed,
                    }));
                }
                _ => {}
            }
        }

        let (full_set, attributes) = (is_flipped(Key::FullSet), &mut lists.attributes);
        attributes.clear();
        for entry in state.attributes.entries().iter().filter(|entry| shows(entry.now.audience)) {
            if full_set || entry.changed_at >= since || is_flipped(Key::Attribute(entry.key)) {
                attributes.push(&(AttributeId(entry.key), entry.now.value));
            }
        }
        if !attributes.bytes().is_empty() {
            write(Record::Attributes { slot, full_set, entries: attributes.list() });
        }

        let mut has_latest_only = false;
        for entry in state.components.entries().iter().filter(|entry| shows(entry.now.audience)) {
            let (key, stored) = (entry.key as u8, &entry.now.value);
            let is_flipped = is_flipped(Key::Component(key));
            if (!stored.latest_only && entry.changed_at >= since) || is_flipped {
                let mut write =
                    |content: Content<'_>| write_component(slot, key, Update::Value(content), out);
                match self.base(outgoing, slot, key).filter(|_| !is_flipped) {
                    Some(base) => base.deliver(world.tick, &stored.bytes, write),
                    None => write(Content::Whole(&stored.bytes)),
                }
                has_latest_only |= stored.latest_only;
            }
        }
        has_latest_only
    }
}

fn write_component(slot: Slot, key: u8, update: Update<'_>, out: &mut Writer) {
    Record::Component(ComponentRecord { slot: Some(slot), key, update })
        .write(out, &mut PoseChain::default());
}
