//! Applying reliable messages.

use std::time::Duration;

use super::Change;
use super::agenda::Item;
use super::cover::Entrant;
use super::inputs::InputLog;
use super::marker::MarkerEntry;
use super::session::Session;
use super::store::Entry;

use crate::ids::ClassId;
use crate::path::{Chain, Rate, Sample, Step, Track, Transfer};
use crate::pose::RotationForm;
use crate::slots::{Slot, slots};
use crate::time::Tick;
use crate::wire::clip::{Clip, MAX_CLIP_SIZE};
use crate::wire::component::{Content, Update};
use crate::wire::crowd::CrowdRecord;
use crate::wire::message::{Board, Enter, MAX_TICK, Marker, Message, Record};
use crate::wire::{AbilityEvent, Decoded, LeaveReason, MAX_MARKERS, ensure};

impl Session {
    /// Returns how many poses it held. After an error the session is unusable, but its agenda still
    /// agrees with the store.
    pub(super) fn apply_message(
        &mut self,
        now: Duration,
        bytes: &[u8],
        inputs: &mut InputLog,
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
            self.apply_record(record, inputs)?;
        }
        self.apply_early_poses(inputs);
        self.playback.clock.nudge();
        Ok(poses)
    }

    fn apply_record(&mut self, record: Record<'_>, inputs: &mut InputLog) -> Decoded<()> {
        let tick = self.message_tick;
        match record {
            Record::Enter(enter) => self.enter(&enter)?,
            Record::Leave { slot, reason: LeaveReason::Covered } => self.cover(slot)?,
            Record::Forget { place } => self.forget(place)?,
            Record::Leave { slot, reason } => self.leave(slot, reason)?,
            Record::Leaves { block, bits, reason } => {
                slots(block, bits).try_for_each(|slot| self.leave(slot, reason))?
            }
            Record::Interval { slot, interval } => self.set_interval(slot, interval)?,
            Record::SpawnConfirmed(confirmation) => self.spawns.confirm(confirmation),
            Record::SpawnsSettled { input } => self.spawns.settle(input, &mut self.agenda),
            Record::Pawn(slot) => {
                slot.map(|slot| self.store.key(slot)).transpose()?;
                let former = std::mem::replace(&mut self.pawn, slot);
                if let Some(key) = former.map(|slot| self.store.key(slot)).transpose()? {
                    self.store[key].played_until = tick;
                }
                (self.unrounded, self.predicted) = (None, None);
                [former, slot].into_iter().flatten().try_for_each(|slot| self.set_interval(slot, 1))?;
            }
            Record::Followed(net_id) => self.followed = net_id,
            Record::ClipPart { bytes, is_last } => {
                ensure(self.clip.len() + bytes.len() <= MAX_CLIP_SIZE, "a clip of over 2 MiB")?;
                self.clip.extend(bytes);
                if is_last {
                    self.agenda.announce(Change::Clip(Clip::checked(&std::mem::take(&mut self.clip))?));
                }
            }
            Record::Pose(pose) => {
                self.store.key(pose.slot)?;
                self.apply_long_pose(&pose, tick, inputs);
            }
            Record::LastPose(pose) => {
                self.store.key(pose.slot)?;
                self.apply_long_pose(&pose, tick.back(1), inputs);
            }
            Record::Prediction(state) => self.apply_predicted_state(&state.decode(), tick, inputs),
            Record::Board(board) => {
                let drawn = self.drawn_while_predicting(board.slot);
                self.board(&board)?;
                drawn.into_iter().for_each(|drawn| self.ease_from(board.slot, drawn));
            }
            Record::Attributes { slot, full_set, entries } => {
                let entry = self.store.key(slot)?;
                let net_id = self.store[entry].net_id;
                if full_set {
                    self.plan(Change::FullSet { net_id }, entry, tick);
                }
                for (id, value) in entries.iter() {
                    self.store[entry].heard.set_attribute(id, value)?;
                    self.plan(Change::Attribute { net_id, id, value: Some(value) }, entry, tick);
                }
            }
            Record::AttributeRemoved { slot, id } => {
                let entry = self.store.key(slot)?;
                self.store[entry].heard.put_attribute(id, None);
                self.plan(
                    Change::Attribute { net_id: self.store[entry].net_id, id, value: None },
                    entry,
                    tick,
                );
            }
            Record::Component(record) => self.apply_component(record)?,
            Record::Event(event) => {
                self.plan_event(&event, event.subject.map(|slot| self.store.key(slot)).transpose()?, tick)
            }
            Record::Ability(kind, bytes) => self.plan_ability(AbilityEvent::decode(kind, bytes)?),
            Record::Marker(marker) => self.mark(&marker)?,
            // It may have expired already.
            Record::Unmark { net_id, reason } => self.unmark(net_id, reason),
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

    fn enter(&mut self, enter: &Enter<'_>) -> Decoded<()> {
        let &Enter { slot, who, interval, carrier, form, pose, attributes, components } = enter;
        let (tick, Entrant { net_id, class, mut values, returns }) = (self.message_tick, self.entrant(who)?);
        self.check_class(class, form)?;
        attributes.iter().try_for_each(|(id, value)| values.set_attribute(id, value))?;
        for (key, bytes) in components.iter() {
            values.update_component(key, Update::Value(Content::Whole(bytes)), tick)?;
        }
        let marker = self.markers.remove(&net_id);
        if marker.is_some() {
            self.agenda.announce(Change::MarkerRemoved { net_id, reason: LeaveReason::OutOfView });
        }
        // What is on the screen in another tier goes on from there, and so doesn't wait.
        let is_drawn = marker.is_some() || self.crowd.as_ref().is_some_and(|crowd| crowd.is_drawing(net_id));
        self.first_view.note_enter(tick);
        let due = if is_drawn || self.first_view.includes(tick) { Tick::ZERO } else { tick };

        let former =
            marker.filter(|marker| marker.class == class && carrier.is_none()).map(|marker| marker.track);
        let sample = Sample { tick, pose, form, teleported_at: Tick::ZERO };
        let track = self.continue_track(former, sample, Rate::Replica(interval), class);
        let key = self.store.insert(Entry::new(slot, net_id, class, track, values), carrier)?;
        self.with_crowd(|crowd, tiers| crowd.eclipse(net_id, tiers));
        let predicted = self.spawns.enter(&self.store[key], &self.playback);
        predicted
            .into_iter()
            .for_each(|spawn| self.plan(Change::SpawnConfirmed { spawn, net_id }, key, Tick::ZERO));
        let change = if returns { Change::Uncovered { net_id } } else { Change::Entered { net_id, class } };
        self.plan(change, key, predicted.map_or(due, |_| Tick::ZERO));
        Ok(())
    }

    fn leave(&mut self, slot: Slot, reason: LeaveReason) -> Decoded<()> {
        ensure(self.pawn != Some(slot), "a leave of the pawn")?;
        let key = self.store.key(slot)?;
        self.store.release(key, self.message_tick)?;
        self.spawns.leave(&self.store[key], &self.playback);
        let net_id = self.store[key].net_id;
        let goes_on =
            reason == LeaveReason::OutOfView && self.crowd.as_ref().is_some_and(|it| it.has_figure(net_id));
        let is_at_once = goes_on || self.store[key].played_until == self.message_tick;
        if is_at_once {
            self.with_crowd(|crowd, tiers| crowd.expose(net_id, reason, tiers));
        }
        self.plan(
            Change::Left { net_id, reason },
            key,
            if is_at_once { Tick::ZERO } else { self.message_tick },
        );
        Ok(())
    }

    fn set_interval(&mut self, slot: Slot, interval: u8) -> Decoded<()> {
        let key = self.store.key(slot)?;
        let entry = &mut self.store[key];
        entry.interval = interval;
        let rate = if self.pawn == Some(slot) { Rate::Pawn } else { Rate::Replica(interval) };
        self.playback.set_rate(&mut entry.track, rate, self.message_tick);
        Ok(())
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

    fn board(&mut self, board: &Board) -> Decoded<()> {
        let (tick, key) = (self.message_tick, self.store.key(board.slot)?);
        let carrier_key = board.carrier.map(|slot| self.store.key(slot)).transpose()?;
        let (passenger, carrier) = (&self.store[key], carrier_key.map(|key| &self.store[key]));
        self.check_class(passenger.class, board.form)?;
        let chain = |first| Chain { tracks: self.store.tracks(first), stream: self.playback.stream() };
        let teleported_at = board.teleport_age.map_or(Tick::ZERO, |age| tick.back(age));
        let first = Sample { tick, pose: board.pose, form: board.form, teleported_at };
        let transfer = Transfer::new(&chain(Some(passenger)), &chain(carrier), first, self.playback.now());
        let names = [self.store.carrier_of(passenger), carrier].map(|entry| Some(entry?.net_id));
        let change = Change::Boarded { net_id: passenger.net_id, carrier: names[1] };

        self.store.set_carrier(key, carrier_key)?;
        let entry = &mut self.store[key];
        entry.track.reframe(transfer);
        entry.framed_at = tick;
        self.agenda.push(Item::new(change, (key, entry), tick).naming(names));
        Ok(())
    }

    fn mark(&mut self, marker: &Marker) -> Decoded<()> {
        let (&Marker { net_id, class, form, period, pose, .. }, tick) = (marker, self.message_tick);
        self.check_class(class, form)?;
        ensure(
            self.store.held(net_id).is_none() && self.store.place_of(net_id).is_none(),
            "a marker of an entity that has a replica",
        )?;
        let has_room = self.markers.len() < MAX_MARKERS as usize || self.markers.contains_key(&net_id);
        ensure(has_room, "too many markers")?;
        let shown = self.markers.remove(&net_id);
        if shown.is_none() {
            self.agenda.announce(Change::MarkerAdded { net_id, class });
        }
        let left = self.store.newest(net_id).filter(|_| marker.takes_over).map(|key| &self.store[key]);
        let left = left.filter(|entry| entry.left_at == tick && self.store.carrier_of(entry).is_none());
        let left = left.map(|entry| (entry.class, entry.track.clone()));
        let former =
            shown.map(|shown| (shown.class, shown.track)).or(left).filter(|it| it.0 == class).map(|it| it.1);
        let teleported_at = marker.teleport_age.map_or(Tick::ZERO, |age| tick.back(age));
        let sample = Sample { tick, pose, form, teleported_at };
        let track = self.continue_track(former, sample, Rate::Marker(period), class);
        self.markers.insert(net_id, MarkerEntry { class, track });
        self.with_crowd(|crowd, tiers| crowd.eclipse(net_id, tiers));
        Ok(())
    }

    fn check_class(&self, class: ClassId, form: RotationForm) -> Decoded<()> {
        let known = self.welcome.classes.get(class.index()).is_some_and(|class| class.format.form == form);
        ensure(known, "a pose that fits no class")
    }
}
