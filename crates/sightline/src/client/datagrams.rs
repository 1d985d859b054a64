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
use crate::wire::short::ShortPose;
use crate::wire::{Decoded, ensure};

/// The most poses that wait.
const MAX_EARLY: usize = 4096;

/// For how many ticks a pose waits for those that it is guessed from, which may only have been overtaken.
const PATIENCE: u64 = 8;

/// A pose that has overtaken its entity's enter or board, or the poses that it is guessed from.
#[derive(Debug)]
pub(super) enum Early {
    Short(Slot, ShortPose),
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
        let (mut poses, mut is_read) = (0, true);
        datagram.for_each(|content| match content {
            Content::ShortPose(slot, short) => {
                poses += 1;
                is_read &= self.apply_short_pose(slot, short, tick);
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
        if !is_read {
            self.playback.receipts.note_unread(datagram.header, tick);
        }
        if tick < self.playback.receipts.newest_tick {
            self.apply_early_poses(inputs);
        }
        self.with_crowd(|crowd, tiers| {
            crowd.begin_payload(now, tiers.playback.clock.arriving(now));
            datagram.for_each_page(|id, class, page| crowd.apply_page(id, class, page, tick, tiers));
        });
        Ok(poses)
    }

    /// Retries the poses that wait, after a message or a late datagram.
    pub(super) fn apply_early_poses(&mut self, inputs: &mut InputLog) {
        let mut early = std::mem::take(&mut self.early);
        early.make_contiguous().sort_by_key(|&(tick, _)| tick);
        for (tick, pose) in early {
            match pose {
                Early::Short(slot, short) => _ = self.apply_short_pose(slot, short, tick),
                Early::Long(long) => self.apply_long_pose(&long, tick, inputs),
            }
        }
    }

    /// Keeps a pose that may have overtaken a message.
    fn keep_early(&mut self, tick: Tick, pose: Early) {
        if tick > self.message_tick {
            self.keep(tick, pose);
        }
    }

    /// If there is no room for it, no harm is done: the server counts on no pose that waits.
    #[cold]
    fn keep(&mut self, tick: Tick, pose: Early) {
        if self.early.len() == MAX_EARLY {
            self.early.pop_front();
        }
        self.early.push_back((tick, pose));
    }

    /// The slot's entity, unless a datagram of `tick` is about an earlier or a later one.
    fn occupant_at(&self, slot: Slot, tick: Tick) -> Option<Key> {
        self.store.key(slot).ok().filter(|&key| self.store[key].entered_at <= tick)
    }

    /// Returns false if the client lacks the poses that it is guessed from.
    #[inline]
    fn apply_short_pose(&mut self, slot: Slot, short: ShortPose, tick: Tick) -> bool {
        let Some(Entry { track, framed_at, class, .. }) = self.store.posed_mut(slot, tick) else {
            self.keep_early(tick, Early::Short(slot, short));
            return true;
        };
        if track.as_of(tick).is_none_or(|before| tick <= before.tick.max(*framed_at)) {
            return true;
        }
        let Some(sample) = track.resolve(&short, tick, self.welcome.classes[class.index()].format.form)
        else {
            if tick + PATIENCE > self.playback.receipts.newest_tick {
                self.keep(tick, Early::Short(slot, short));
            }
            return false;
        };
        self.playback.add(track, sample);
        true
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
