//! Applying datagrams, which may have raced the reliable messages and each other.

use std::time::Duration;

use super::Change;
use super::inputs::InputLog;
use super::session::Session;
use super::store::{Entry, Key};
use crate::path::Sample;
use crate::pose::RotationForm;
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::datagram::{Content, Datagram, Item, LongPose};
use crate::wire::message::MAX_TICK;
use crate::wire::{Decoded, ensure};

/// The most poses that wait for a message.
const MAX_EARLY: usize = 4096;

/// A pose that has overtaken its entity's enter or board.
#[derive(Debug)]
pub(super) enum Early {
    Short(Slot, u64),
    /// Boxed, since it is rare and five times the size.
    Long(Box<LongPose>),
}

impl Session {
    /// Returns how many poses it held.
    pub(super) fn apply_datagram(
        &mut self,
        now: Duration,
        bytes: &[u8],
        inputs: &mut InputLog,
    ) -> Decoded<u64> {
        let datagram = Datagram::parse(bytes)?;
        let tick = self.playback.receipts.tick_of(datagram.header, self.message_tick);
        ensure(tick.0 <= MAX_TICK, "an impossible tick")?;
        datagram.highest_class.map_or(Ok(()), |class| self.check_crowd(class))?;
        let is_too_late =
            datagram.highest_class.and(self.crowd.as_ref()).is_some_and(|it| it.has_forgotten(tick));
        if is_too_late || !self.playback.accept(now, datagram.header, tick) {
            return Ok(0);
        }
        (self.owes_ack, self.heard_at) = (true, now);

        if let Some(since) = self.playback.hold_back(datagram.header.holdback, tick)
            && since < self.playback.receipts.newest_tick
        {
            let (now, stream) = (self.playback.now(), self.playback.stream());
            self.store.tracks_mut().for_each(|track| track.recompute(since, now, &stream));
        }

        // Tracks have left the cache since the last datagram, and are fetched faster together.
        datagram.for_each(|content| {
            if let Content::ShortPose(slot, _) = content {
                self.store.get(slot).into_iter().for_each(|entry| entry.track.prefetch());
            }
        });
        let mut poses = 0;
        datagram.for_each(|content| match content {
            Content::ShortPose(slot, short) => {
                poses += 1;
                self.apply_short_pose(slot, short, tick);
            }
            Content::Item(Item::LongPose(long)) => {
                poses += 1;
                self.apply_long_pose(&long, tick, inputs);
            }
            Content::Item(Item::Components(slot, components)) => {
                let Some(entry) = self.occupant_at(slot, tick) else { return };
                let net_id = self.store[entry].net_id;
                for (key, bytes) in components.iter() {
                    if self.store[entry].heard.refresh_component(key, bytes, tick) {
                        self.plan(Change::Component { net_id, key, removed: false }, entry, tick);
                    }
                }
            }
            Content::Item(Item::Event(event)) => {
                let subject = event.subject.and_then(|slot| self.occupant_at(slot, tick));
                if subject.is_some() == event.subject.is_some() {
                    self.plan_event(&event, subject, tick);
                }
            }
            Content::Item(Item::Prediction(state)) => {
                poses += 1;
                self.apply_predicted_state(&state.decode(), tick, inputs);
            }
            Content::Item(Item::InputReceipt(number, pace)) => {
                inputs.note_received(number);
                inputs.clock.note_pace(pace, tick);
            }
        });
        self.with_crowd(|crowd, tiers| {
            crowd.begin_payload(now, tiers.playback.clock.arriving(now));
            datagram.for_each_page(|id, class, page| crowd.apply_page(id, class, page, tick, tiers));
        });
        Ok(poses)
    }

    /// Retries the poses that waited for a message. Those no newer than this message won't wait again.
    pub(super) fn apply_early_poses(&mut self, inputs: &mut InputLog) {
        let mut early = std::mem::take(&mut self.early);
        early.make_contiguous().sort_by_key(|&(tick, _)| tick);
        for (tick, pose) in early {
            match pose {
                Early::Short(slot, short) => self.apply_short_pose(slot, short, tick),
                Early::Long(long) => self.apply_long_pose(&long, tick, inputs),
            }
        }
    }

    /// If there is no room for it, no harm is done: the server sends poses until the message is acked.
    #[cold]
    fn keep_early(&mut self, tick: Tick, pose: Early) {
        if tick > self.message_tick {
            if self.early.len() == MAX_EARLY {
                self.early.pop_front();
            }
            self.early.push_back((tick, pose));
        }
    }

    /// The slot's entity, unless a datagram of `tick` is about an earlier or a later one.
    fn occupant_at(&self, slot: Slot, tick: Tick) -> Option<Key> {
        self.store.key(slot).ok().filter(|&key| self.store[key].entered_at <= tick)
    }

    #[inline]
    fn apply_short_pose(&mut self, slot: Slot, short: u64, tick: Tick) {
        let Some(Entry { track, framed_at, class, .. }) = self.store.posed_mut(slot, tick) else {
            return self.keep_early(tick, Early::Short(slot, short));
        };
        if let Some(before) = track.as_of(tick).filter(|before| tick > before.tick.max(*framed_at)) {
            let form = self.welcome.classes[class.index()].format.form;
            let sample = Sample { tick, pose: before.pose.follow(short), form, teleported_at: Tick::ZERO };
            self.playback.add(track, sample);
        }
    }

    pub(super) fn apply_long_pose(&mut self, long: &LongPose, tick: Tick, inputs: &mut InputLog) {
        let happened_at = |age: Option<u64>| age.map_or(Tick::ZERO, |age| tick.back(age));
        let Some(Entry { track, framed_at, class, teleported_at: newest_teleport, .. }) = self
            .store
            .posed_mut(long.slot, tick)
            .filter(|entry| happened_at(long.boarding_age) <= entry.framed_at)
        else {
            return self.keep_early(tick, Early::Long(Box::new(*long)));
        };
        let format = &self.welcome.classes[class.index()].format;
        let fits = tick >= *framed_at && [format.form, RotationForm::Full].contains(&long.form);
        if !fits {
            return;
        }
        if tick >= track.newest().tick {
            long.applied_input.into_iter().for_each(|applied| inputs.note_applied(applied));
            if let Some(remainder) = long.remainder.filter(|_| self.pawn == Some(long.slot)) {
                self.unrounded = Some((tick, remainder.restore(&long.pose, format.precision)));
            }
        }
        let teleported_at = happened_at(long.teleport_age);
        *newest_teleport = teleported_at.max(*newest_teleport);
        self.playback.add(track, Sample { tick, pose: long.pose, form: long.form, teleported_at });
    }
}
