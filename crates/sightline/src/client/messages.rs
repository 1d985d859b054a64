//! Applying reliable messages.

use std::time::Duration;

use super::Change;
use super::inputs::InputLog;
use super::marker::MarkerEntry;
use super::session::Session;
use super::store::Entry;
use crate::ids::ClassId;
use crate::path::{Chain, Rate, Sample, Step, Track, Transfer};
use crate::pose::RotationForm;
use crate::slots::{MAX_SLOTS, Slot, slots};
use crate::time::Tick;
use crate::wire::clip::{Clip, MAX_CLIP_SIZE};
use crate::wire::crowd::CrowdRecord;
use crate::wire::message::{Board, Enter, MAX_TICK, Marker, Message, Record};
use crate::wire::{AbilityEvent, Decoded, LeaveReason, MAX_MARKERS, ensure};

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
        self.message_tick = self.message_tick + message.ticks_since_last;
        let tick = self.message_tick;
        ensure(tick.0 <= MAX_TICK, "an impossible tick")?;
        (self.owes_ack, self.heard_at) = (true, now);
        // Retransmission delays messages, so they tell the time only while there are no datagrams.
        if self.message_tick > self.playback.receipts.newest_tick + u64::from(self.welcome.tick_rate) {
            self.playback.clock.observe(now, self.message_tick, true);
        }
        self.with_crowd(|crowd, tiers| crowd.begin_message(now, tiers.playback.clock.arriving(now), tick));
        let mut poses = 0;
        while let Some(record) = message.next_record(&mut self.chain) {
            poses += u64::from(matches!(record, Record::Enter(_) | Record::Marker(_)));
            self.apply_record(record, inputs, changes)?;
        }
        self.leavers.clear();
        self.apply_early_poses(inputs);
        self.playback.clock.nudge();
        Ok(poses)
    }

    fn apply_record(
        &mut self,
        record: Record<'_>,
        inputs: &mut InputLog,
        changes: &mut Vec<Change>,
    ) -> Decoded<()> {
        match record {
            Record::Enter(enter) => self.enter(&enter, changes)?,
            Record::Leave { slot, reason } => changes.push(self.leave(slot, reason)?),
            Record::Leaves { block, bits, reason } => {
                for slot in slots(block, bits) {
                    changes.push(self.leave(slot, reason)?);
                }
            }
            Record::Interval { slot, interval } => {
                self.store.occupant(slot)?;
                self.set_interval(slot, interval);
            }
            Record::Pawn(slot) => {
                slot.map(|slot| self.store.occupant(slot)).transpose()?;
                let former = std::mem::replace(&mut self.pawn, slot);
                (self.unrounded, self.predicted) = (None, None);
                for slot in [former, slot].into_iter().flatten() {
                    self.set_interval(slot, 1);
                }
            }
            Record::Followed(net_id) => self.followed = net_id,
            Record::ClipPart { bytes, is_last } => {
                ensure(self.clip.len() + bytes.len() <= MAX_CLIP_SIZE, "a clip of over 2 MiB")?;
                self.clip.extend(bytes);
                if is_last {
                    changes.push(Change::Clip(Clip::checked(&std::mem::take(&mut self.clip))?));
                }
            }
            Record::Pose(pose) => {
                self.store.occupant(pose.slot)?;
                self.apply_long_pose(&pose, self.message_tick, inputs);
            }
            Record::Prediction(state) => {
                self.apply_predicted_state(&state.decode(), self.message_tick, inputs)
            }
            Record::Board(board) => {
                let drawn = self.drawn_while_predicting(board.slot);
                changes.push(self.board(&board)?);
                drawn.into_iter().for_each(|drawn| self.ease_from(board.slot, drawn));
            }
            Record::Attributes { slot, full_set, entries } => {
                let entry = self.store.occupant_mut(slot)?;
                let net_id = entry.net_id;
                changes.extend(full_set.then_some(Change::FullSet { net_id }));
                for (id, value) in entries.iter() {
                    entry.set_attribute(id, value)?;
                    changes.push(Change::Attribute { net_id, id, value: Some(value) });
                }
            }
            Record::AttributeRemoved { slot, id } => {
                let entry = self.store.occupant_mut(slot)?;
                entry.remove_attribute(id);
                changes.push(Change::Attribute { net_id: entry.net_id, id, value: None });
            }
            Record::Component { slot, key, bytes } => {
                let entry = self.store.occupant_mut(slot)?;
                if entry.set_component(key, bytes, self.message_tick) {
                    changes.push(Change::Component { net_id: entry.net_id, key, removed: bytes.is_none() });
                }
            }
            Record::Event(event) => {
                let subject = event.subject.map(|slot| self.store.occupant(slot)).transpose()?;
                let subject = subject.map(|entry| entry.net_id);
                changes.push(Change::event(&event, subject, self.message_tick, &self.types));
            }
            Record::Ability(kind, bytes) => changes.push(Change::Ability(AbilityEvent::decode(kind, bytes)?)),
            Record::Marker(marker) => self.mark(&marker, changes)?,
            // It may have expired already.
            Record::Unmark { net_id, reason } => changes.extend(self.unmark(net_id, reason)),
            Record::Crowd(record) => {
                self.check_crowd(if let CrowdRecord::Arrivals { class, .. } = record {
                    class
                } else {
                    ClassId::NONE
                })?;
                self.with_crowd(|crowd, tiers| crowd.apply_record(record, tiers));
            }
        }
        Ok(())
    }

    fn enter(&mut self, enter: &Enter<'_>, changes: &mut Vec<Change>) -> Decoded<()> {
        let &Enter { slot, net_id, class, interval, carrier, form, pose, attributes, components } = enter;
        self.check_class(class, form)?;
        // Before anything can fail, since `changes` has to agree with the markers.
        let marker = self.markers.remove(&net_id);
        let reason = LeaveReason::OutOfView;
        changes.extend(marker.as_ref().map(|_| Change::MarkerRemoved { net_id, reason }));
        let former =
            marker.filter(|marker| marker.class == class && carrier.is_none()).map(|marker| marker.track);
        let sample = Sample { tick: self.message_tick, pose, form, teleported_at: Tick::ZERO };
        let track = self.continue_track(former, sample, Rate::Replica(interval), class);
        let mut entry = Entry::new(net_id, class, interval, self.message_tick, track);
        attributes.iter().try_for_each(|(id, value)| entry.set_attribute(id, value))?;
        for (key, bytes) in components.iter() {
            entry.set_component(key, Some(bytes), self.message_tick);
        }
        self.store.insert(slot, entry, carrier)?;
        self.with_crowd(|crowd, tiers| crowd.cover(net_id, tiers));
        changes.push(Change::Entered { net_id, class });
        Ok(())
    }

    fn leave(&mut self, slot: Slot, reason: LeaveReason) -> Decoded<Change> {
        ensure(self.pawn != Some(slot), "a leave of the pawn")?;
        let entry = self.store.occupant(slot)?;
        let (net_id, has_no_carrier) = (entry.net_id, self.store.carrier_of(entry).is_none());
        self.with_crowd(|crowd, tiers| crowd.uncover(net_id, reason, tiers));
        let Entry { class, track, .. } = self.store.remove(slot)?;
        if has_no_carrier && reason == LeaveReason::OutOfView && self.leavers.len() < MAX_SLOTS {
            self.leavers.insert(net_id, (class, track));
        }
        Ok(Change::Left { net_id, reason })
    }

    fn set_interval(&mut self, slot: Slot, interval: u8) {
        if let Some(entry) = self.store.get_mut(slot) {
            entry.interval = interval;
            let rate = if self.pawn == Some(slot) { Rate::Pawn } else { Rate::Replica(interval) };
            self.playback.set_rate(&mut entry.track, rate, self.message_tick);
        }
    }

    /// The track that goes on from `former` at another rate, or else a new one.
    fn continue_track(&self, former: Option<Track>, sample: Sample, rate: Rate, class: ClassId) -> Track {
        let Some(mut track) = former else {
            return Track::new(sample, Step::first(sample.tick, rate), self.format(class).precision);
        };
        self.playback.set_rate(&mut track, rate, sample.tick);
        self.playback.add(&mut track, sample);
        track
    }

    fn board(&mut self, board: &Board) -> Decoded<Change> {
        let (tick, passenger) = (self.message_tick, self.store.occupant(board.slot)?);
        let carrier = board.carrier.map(|slot| self.store.occupant(slot)).transpose()?;
        self.check_class(passenger.class, board.form)?;
        let chain = |first| Chain { tracks: self.store.tracks(first), stream: self.playback.stream() };
        let teleported_at = board.teleport_age.map_or(Tick::ZERO, |age| tick.back(age));
        let first = Sample { tick, pose: board.pose, form: board.form, teleported_at };
        let transfer = Transfer::new(&chain(Some(passenger)), &chain(carrier), first, self.playback.now());
        let (net_id, carrier) = (passenger.net_id, carrier.map(|entry| entry.net_id));

        self.store.set_carrier(board.slot, board.carrier)?;
        let entry = self.store.occupant_mut(board.slot)?;
        entry.track.reframe(transfer);
        entry.framed_at = tick;
        Ok(Change::Boarded { net_id, carrier })
    }

    fn mark(&mut self, marker: &Marker, changes: &mut Vec<Change>) -> Decoded<()> {
        let (&Marker { net_id, class, form, period, pose, .. }, tick) = (marker, self.message_tick);
        self.check_class(class, form)?;
        ensure(self.store.find(net_id).is_none(), "a marker of an entity that is held")?;
        let has_room = self.markers.len() < MAX_MARKERS as usize || self.markers.contains_key(&net_id);
        ensure(has_room, "too many markers")?;
        let shown = self.markers.remove(&net_id);
        changes.extend(shown.is_none().then_some(Change::MarkerAdded { net_id, class }));
        let left = self.leavers.remove(&net_id).filter(|_| marker.takes_over);
        let former =
            shown.map(|shown| (shown.class, shown.track)).or(left).filter(|it| it.0 == class).map(|it| it.1);
        let teleported_at = marker.teleport_age.map_or(Tick::ZERO, |age| tick.back(age));
        let sample = Sample { tick, pose, form, teleported_at };
        let track = self.continue_track(former, sample, Rate::Marker(period), class);
        self.markers.insert(net_id, MarkerEntry { class, track });
        self.with_crowd(|crowd, tiers| crowd.cover(net_id, tiers));
        Ok(())
    }

    fn check_class(&self, class: ClassId, form: RotationForm) -> Decoded<()> {
        let known = self.welcome.classes.get(class.index()).is_some_and(|class| class.format.form == form);
        ensure(known, "a pose that fits no class")
    }
}
