//! What a client knows of one server, and how payloads change it.

use std::time::Duration;

use super::Change;
use super::clock::Clock;
use super::receipts::Receipts;
use super::store::{Entry, Store};
use super::track::{Sample, Track};
use crate::slots::Slot;
use crate::wire::datagram::{Content, Datagram, Item, LongPose};
use crate::wire::message::{Enter, MAX_TICK, Message, Record};
use crate::wire::uplink::Ack;
use crate::wire::{Decoded, PoseChain, Welcome, WirePose, ensure, nearest};

/// How far behind its render time a replica can still be drawn, in seconds.
const HISTORY: f64 = 0.25;

#[derive(Debug)]
pub(super) struct Session {
    pub(super) welcome: Welcome,
    pub(super) store: Store,
    pub(super) pawn: Option<Slot>,
    pub(super) clock: Clock,
    pub(super) receipts: Receipts,
    message_tick: u64,
    chain: PoseChain,
    owes_ack: bool,
}

impl Session {
    pub(super) fn new(welcome: Welcome, tick: u64, now: Duration) -> Self {
        Self {
            clock: Clock::new(welcome.tick_rate, tick + 1, now),
            welcome,
            store: Store::default(),
            pawn: None,
            receipts: Receipts::default(),
            message_tick: tick,
            chain: PoseChain::default(),
            owes_ack: false,
        }
    }

    pub(super) fn update(&mut self, now: Duration) {
        self.clock.update(now, self.receipts.loss);
    }

    pub(super) fn take_ack(&mut self) -> Option<Ack> {
        let ack = Ack { message_tick: self.message_tick as u32, datagrams: self.receipts.received };
        std::mem::take(&mut self.owes_ack).then_some(ack)
    }

    /// Returns how many poses it held. After an error the session is unusable, but `changes` still
    /// agrees with the store.
    pub(super) fn apply_message(
        &mut self,
        now: Duration,
        bytes: &[u8],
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
            poses += u64::from(matches!(record, Record::Enter(_)));
            self.apply_record(record, changes)?;
        }
        Ok(poses)
    }

    fn apply_record(&mut self, record: Record, changes: &mut Vec<Change>) -> Decoded<()> {
        match record {
            Record::Enter(Enter { slot, net_id, class, interval, form, pose }) => {
                let known =
                    self.welcome.classes.get(class.index()).is_some_and(|class| class.format.form == form);
                ensure(known, "an enter that fits no class")?;
                self.store.insert(
                    slot,
                    Entry { net_id, class, track: Track::new(self.message_tick, pose, interval.into()) },
                )?;
                changes.push(Change::Entered { net_id, class });
            }
            Record::Leave { slot, reason } => {
                changes.push(Change::Left { net_id: self.store.remove(slot)?.net_id, reason });
            }
            Record::Interval { slot, interval } => {
                let track = &mut self.store.named(slot)?.track;
                track.interval = interval.into();
                track.expect_every(track.interval, self.clock.render_time().ticks());
            }
            Record::Pawn(slot) => {
                slot.map(|slot| self.store.named(slot)).transpose()?;
                self.pawn = slot;
            }
        }
        Ok(())
    }

    /// Returns how many poses it held.
    pub(super) fn apply_datagram(&mut self, now: Duration, bytes: &[u8]) -> Decoded<u64> {
        let datagram = Datagram::parse(bytes)?;
        let latest = self.message_tick.max(self.receipts.newest_tick);
        let tick = nearest(latest as i64, datagram.header.tick.into(), u32::BITS) as u64;
        ensure(tick <= MAX_TICK, "an impossible tick")?;
        let is_newest = tick >= self.receipts.newest_tick;
        if !self.receipts.accept(datagram.header, tick) {
            return Ok(0);
        }
        self.owes_ack = true;
        self.clock.observe(now, tick, is_newest);

        let (render_time, mut poses) = (self.clock.render_time().ticks(), 0);
        datagram.for_each(|content| {
            poses += 1;
            match content {
                Content::ShortPose(slot, short) => {
                    self.apply_pose(slot, tick, render_time, |before| (before.pose.follow(short), false));
                }
                Content::Item(Item::LongPose(LongPose { slot, pose, teleport_age, .. })) => {
                    let teleported_at = teleport_age.map_or(0, |age| tick.saturating_sub(age));
                    self.apply_pose(slot, tick, render_time, |before| (pose, teleported_at > before.tick));
                }
            }
        });
        Ok(poses)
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
        let Some(Entry { track, .. }) = self.store.get_mut(slot) else {
            // It has overtaken its enter. The server knows that it may have, and sends another.
            return self.receipts.cast_doubt(tick);
        };
        let Some(before) = track.before(tick) else { return };
        let (pose, teleported) = read(before);
        let span = if teleported { 0 } else { track.span(before.tick, tick, &self.receipts) };
        let rate = self.welcome.tick_rate;
        let spacing = if self.receipts.is_rationed() { span.min(rate) } else { 0 };
        track.expect_every(track.interval.max(spacing), render_time);
        track.insert(Sample { tick, span, pose }, render_time - HISTORY * f64::from(rate));
    }
}
