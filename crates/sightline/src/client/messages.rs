//! Applying reliable messages.

use std::time::Duration;

use super::inputs::InputLog;
use super::marker::MarkerEntry;
use super::session::Session;
use super::store::Entry;
use super::track::Track;
use super::{Change, Replica};
use crate::slots::Slot;
use crate::wire::list::{List, SheetEntry};
use crate::wire::message::{Board, Enter, MAX_TICK, Marker, Message, Record};
use crate::wire::{Decoded, MAX_MARKERS, ensure};
use crate::{AbilityEvent, ClassId, LeaveReason, RotationForm};

impl Session {
    /// Returns how many poses it held. After an error the session is unusable, but `changes` still
    /// agrees with the store.
    pub(super) fn apply_message(
        &mut self,
        now: Duration,
        bytes: &[u8],
        inputs: &mut InputLog,
        changes: &mut Vec<Change>,
    ) -> Decoded<u64> {
        let mut message = Message::parse(bytes)?;
        self.message_tick += message.ticks_since_last;
        ensure(self.message_tick <= MAX_TICK, "an impossible tick")?;
        self.owes_ack = true;
        // Retransmission delays messages, so they tell the time only while there are no datagrams.
        if self.message_tick > self.receipts.newest_tick + u64::from(self.welcome.tick_rate) {
            self.clock.observe(now, self.message_tick, true);
        }
        let mut poses = 0;
        while let Some(record) = message.next_record(&mut self.chain) {
            poses += u64::from(matches!(record, Record::Enter(_) | Record::Marker(_)));
            self.apply_record(now, record, inputs, changes)?;
        }
        Ok(poses)
    }

    fn apply_record(
        &mut self,
        now: Duration,
        record: Record<'_>,
        inputs: &mut InputLog,
        changes: &mut Vec<Change>,
    ) -> Decoded<()> {
        match record {
            Record::Enter(enter) => self.enter(&enter, changes)?,
            Record::Leave { slot, reason } => {
                changes.push(Change::Left { net_id: self.store.remove(slot)?.net_id, reason });
            }
            Record::Interval { slot, interval } => {
                let track = &mut self.store.named(slot)?.track;
                track.set_interval(interval.into(), self.message_tick, self.clock.render_time().ticks());
            }
            Record::Pawn(slot) => {
                slot.map(|slot| self.store.occupant(slot)).transpose()?;
                self.pawn = slot;
            }
            Record::AppliedInput(number) => inputs.note_applied(number),
            Record::Board(board) => changes.push(self.board(&board)?),
            Record::Attributes { slot, full_set, entries } => {
                self.set_attributes(slot, full_set, entries, changes)?
            }
            Record::AttributeRemoved { slot, id } => {
                let entry = self.store.named(slot)?;
                entry.remove_attribute(id);
                changes.push(Change::Attribute { net_id: entry.net_id, id, value: None });
            }
            Record::Component { slot, key, bytes } => {
                let entry = self.store.named(slot)?;
                if entry.set_component(key, bytes, self.message_tick) {
                    changes.push(Change::Component { net_id: entry.net_id, key, removed: bytes.is_none() });
                }
            }
            Record::Event(event) => {
                let subject = event.subject.map(|slot| self.store.occupant(slot)).transpose()?;
                changes.push(Change::event(
                    &event,
                    subject.map(|entry| entry.net_id),
                    self.message_tick,
                    &self.claims,
                ));
            }
            Record::Ability(kind, bytes) => changes.push(Change::Ability(AbilityEvent::decode(kind, bytes)?)),
            Record::Marker(marker) => self.mark(now, &marker, changes)?,
            // It may have expired already.
            Record::Unmark { net_id, reason } => {
                changes
                    .extend(self.markers.remove(&net_id).map(|_| Change::MarkerRemoved { net_id, reason }));
            }
        }
        Ok(())
    }

    fn enter(&mut self, enter: &Enter<'_>, changes: &mut Vec<Change>) -> Decoded<()> {
        let &Enter { slot, net_id, class, interval, carrier, form, pose, attributes, components } = enter;
        self.check_class(class, form)?;
        let mut entry = Entry::new(net_id, class, Track::new(self.message_tick, pose, interval.into()));
        attributes.iter().try_for_each(|(id, value)| entry.set_attribute(id, value))?;
        for (key, bytes) in components.iter() {
            entry.set_component(key, Some(bytes), self.message_tick);
        }
        self.store.insert(slot, entry, carrier)?;
        let reason = LeaveReason::OutOfView;
        changes.extend(self.markers.remove(&net_id).map(|_| Change::MarkerRemoved { net_id, reason }));
        changes.push(Change::Entered { net_id, class });
        Ok(())
    }

    fn board(&mut self, board: &Board) -> Decoded<Change> {
        let (tick, passenger) = (self.message_tick, Replica::new(self, self.store.occupant(board.slot)?));
        let carrier = board.carrier.map(|slot| self.store.occupant(slot)).transpose()?;
        let carrier = carrier.map(|entry| Replica::new(self, entry));
        self.check_class(passenger.class(), board.form)?;
        let teleported =
            board.teleport_age.is_some_and(|age| tick.saturating_sub(age) > passenger.latest_tick());
        let transfer = passenger.transfer_to(carrier, tick, teleported);
        let (net_id, carrier) = (passenger.net_id(), carrier.map(Replica::net_id));

        self.store.set_carrier(board.slot, board.carrier)?;
        let entry = self.store.named(board.slot)?;
        entry.track.restart(tick, board.pose);
        (entry.framed_at, entry.transfer) = (tick, Some(Box::new(transfer)));
        Ok(Change::Boarded { net_id, carrier })
    }

    fn set_attributes(
        &mut self,
        slot: Slot,
        full_set: bool,
        entries: List<'_, SheetEntry>,
        changes: &mut Vec<Change>,
    ) -> Decoded<()> {
        let entry = self.store.named(slot)?;
        let net_id = entry.net_id;
        changes.extend(full_set.then_some(Change::FullSet { net_id }));
        for (id, value) in entries.iter() {
            entry.set_attribute(id, value)?;
            changes.push(Change::Attribute { net_id, id, value: Some(value) });
        }
        Ok(())
    }

    fn mark(&mut self, now: Duration, marker: &Marker, changes: &mut Vec<Change>) -> Decoded<()> {
        let (&Marker { net_id, class, form, period, .. }, tick) = (marker, self.message_tick);
        self.check_class(class, form)?;
        ensure(self.store.find(net_id).is_none(), "a marker of an entity that is held")?;
        ensure(
            self.markers.len() < MAX_MARKERS as usize || self.markers.contains_key(&net_id),
            "too many markers",
        )?;
        let entry = self.markers.entry(net_id).or_insert_with(|| {
            changes.push(Change::MarkerAdded { net_id, class });
            MarkerEntry::new(marker, tick)
        });
        entry.refresh(marker, tick, self.clock.render_time().ticks());
        entry.extend_life(now, period, self.welcome.tick_rate);
        Ok(())
    }

    fn check_class(&self, class: ClassId, form: RotationForm) -> Decoded<()> {
        let known = self.welcome.classes.get(class.index()).is_some_and(|class| class.format.form == form);
        ensure(known, "a pose that fits no class")
    }
}
