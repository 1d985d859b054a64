//! Applying datagrams, which may have raced the reliable messages and each other.

use std::time::Duration;

use super::Change;
use super::inputs::InputLog;
use super::session::Session;
use super::store::Entry;
use super::track::Sample;
use crate::slots::Slot;
use crate::wire::datagram::{Content, Datagram, Item, LongPose};
use crate::wire::message::MAX_TICK;
use crate::wire::{Decoded, WirePose, ensure};

/// How far behind its render time a replica can still be drawn, in seconds.
const HISTORY: f64 = 0.25;

impl Session {
    /// Returns how many poses it held.
    pub(super) fn apply_datagram(
        &mut self,
        now: Duration,
        bytes: &[u8],
        inputs: &mut InputLog,
        changes: &mut Vec<Change>,
    ) -> Decoded<u64> {
        let datagram = Datagram::parse(bytes)?;
        let tick = self.receipts.tick_of(datagram.header, self.message_tick);
        ensure(tick <= MAX_TICK, "an impossible tick")?;
        let is_newest = tick >= self.receipts.newest_tick;
        if !self.receipts.accept(datagram.header, tick) {
            return Ok(0);
        }
        self.owes_ack = true;
        self.clock.observe(now, tick, is_newest);

        let (render_time, mut poses) = (self.clock.render_time().ticks(), 0);
        datagram.for_each(|content| match content {
            Content::ShortPose(slot, short) => {
                poses += 1;
                self.apply_pose(slot, tick, render_time, |before| (before.pose.follow(short), false));
            }
            Content::Item(Item::LongPose(long)) => {
                poses += 1;
                self.apply_long_pose(&long, tick, render_time, inputs);
            }
            Content::Item(Item::Components(slot, components)) => {
                let Some(entry) = self.tenant_at(slot, tick) else { return };
                let net_id = entry.net_id;
                let changed =
                    components.iter().filter(|&(key, bytes)| entry.refresh_component(key, bytes, tick));
                changes.extend(changed.map(|(key, _)| Change::Component { net_id, key, removed: false }));
            }
            Content::Item(Item::Event(event)) => {
                let subject =
                    event.subject.and_then(|slot| self.tenant_at(slot, tick)).map(|entry| entry.net_id);
                if subject.is_some() == event.subject.is_some() {
                    changes.push(Change::event(&event, subject, tick, &self.claims));
                }
            }
            Content::Item(Item::InputReceipt(number)) => inputs.note_received(number),
        });
        Ok(poses)
    }

    /// The slot's entity, unless a datagram of `tick` is about an earlier or a later one.
    fn tenant_at(&mut self, slot: Slot, tick: u64) -> Option<&mut Entry> {
        self.store.get_mut(slot).filter(|entry| entry.entered_at <= tick)
    }

    fn apply_long_pose(&mut self, long: &LongPose, tick: u64, render_time: f64, inputs: &mut InputLog) {
        let happened_at = |age: Option<u64>| age.map_or(0, |age| tick.saturating_sub(age));
        let Some(entry) =
            self.store.get(long.slot).filter(|entry| happened_at(long.boarding_age) <= entry.framed_at)
        else {
            return self.receipts.cast_doubt(tick);
        };
        if let Some(applied) = long.applied_input.filter(|_| tick >= entry.track.newest().tick) {
            inputs.note_applied(applied);
        }
        self.apply_pose(long.slot, tick, render_time, |before| {
            (long.pose, happened_at(long.teleport_age) > before.tick)
        });
    }

    /// `read` is given the sample before, and returns the pose and whether the entity teleported since.
    #[inline]
    fn apply_pose(
        &mut self,
        slot: Slot,
        tick: u64,
        render_time: f64,
        read: impl FnOnce(&Sample) -> (WirePose, bool),
    ) {
        let Some(Entry { track, framed_at, .. }) = self.store.get_mut(slot) else {
            // It has overtaken its enter. The server knows that it may have, and sends another.
            return self.receipts.cast_doubt(tick);
        };
        let Some(before) = track.before(tick).filter(|_| tick > *framed_at) else { return };
        let (pose, teleported) = read(before);
        let span = if teleported { 0 } else { track.span(before.tick, tick, &self.receipts) };
        let rate = self.welcome.tick_rate;
        let spacing = if self.receipts.is_rationed() { span.min(rate) } else { 0 };
        track.expect_every(track.interval.max(spacing), render_time);
        track.insert(Sample { tick, span, pose }, render_time - HISTORY * f64::from(rate));
    }
}
