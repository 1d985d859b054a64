//! One viewer's recording.
//!
//! A *take* is a hidden follower whose payloads are kept instead of sent, so a clip has all that a follower gets and
//! nothing else. Payloads make sense only from their welcome on. So two takes overlap, and the older one always reaches back
//! far enough.

use std::collections::VecDeque;

use super::prefetcher::Prefetcher;
use super::viewer::{Scratch, Shared, Viewer};
use crate::ids::ViewerId;
use crate::interest::Profile;
use crate::publish::Frame;
use crate::send::{Outbox, Sender};
use crate::time::Tick;
use crate::wire::Writer;
use crate::wire::clip::{Clip, Entry, MAX_CLIP_SIZE, Span};

/// In seconds: what a new take is given to fill its view, before a clip may begin.
const WARM_UP: u64 = 1;

/// Working space that tapes take turns with, one per thread.
#[derive(Debug, Default)]
pub(super) struct Studio {
    scratch: Scratch,
    outbox: Outbox,
}

#[derive(Debug)]
pub(super) struct Tape {
    pub(super) subject: ViewerId,
    /// How many ticks a clip can show.
    pub(super) length: u64,
    with_private: bool,
    /// At most two, oldest first.
    takes: VecDeque<Take>,
    next_take: Tick,
}

impl Tape {
    pub(super) fn new(subject: ViewerId, length: u64, with_private: bool) -> Self {
        Self { subject, length, with_private, takes: VecDeque::with_capacity(2), next_take: Tick::ZERO }
    }

    pub(super) fn has_private(&self) -> bool {
        self.with_private
    }

    /// Records a tick. It comes before the subject's own turn, which takes the requests from its profile.
    pub(super) fn record(&mut self, subject: &Profile, shared: &Shared<'_>, studio: &mut Studio) {
        let frame = &shared.frame;
        if self.wants_take(frame) {
            self.takes.drain(..self.takes.len().saturating_sub(1));
            self.takes.push_back(Take::new(self.subject, frame));
            self.next_take = frame.tick + frame.second();
        }
        self.takes.retain_mut(|Take { viewer, payloads }| {
            let spare = viewer.profile.take_lead();
            viewer.profile.set_lead(subject.lend_eyes(self.subject, self.with_private, spare));
            viewer.profile.settings.copy_byte_budget(&subject.settings);
            let acks = viewer.sender.as_ref().map(Sender::acks_of_everything).unwrap_or_default();
            studio.outbox.begin_unjournalled(frame);
            viewer.tick(shared, acks, Prefetcher(&[]), &mut studio.scratch, &mut studio.outbox);
            payloads.add(frame.tick, &studio.outbox)
        });
    }

    /// Forgets what has been recorded.
    pub(super) fn erase(&mut self) {
        self.takes.clear();
        self.next_take = Tick::ZERO;
    }

    /// The last so many ticks, or as many as there are. `second` is the tick rate.
    pub(super) fn cut(&self, ticks: u64, second: u64) -> Option<Clip> {
        let (ticks, takes) = (ticks.min(self.length), self.takes.iter().map(|take| &take.payloads));
        let take = takes.reduce(|old, new| if new.age() >= ticks + WARM_UP * second { new } else { old })?;
        let span = Span { first: take.age().saturating_sub(ticks), last: take.age() };
        Some(Clip::new(span, take.entries.written()))
    }

    /// Viewers start their takes on different ticks. A take that is half full gets its successor early.
    fn wants_take(&self, frame: &Frame<'_>) -> bool {
        let Some(newest) = self.takes.back() else { return frame.tick >= self.next_take };
        let is_due = self.subject.phase(frame.tick).is_multiple_of(self.length + WARM_UP * frame.second());
        frame.tick >= self.next_take && (is_due || newest.payloads.entries.len() > MAX_CLIP_SIZE / 2)
    }
}

#[derive(Debug)]
struct Take {
    viewer: Viewer,
    payloads: Payloads,
}

impl Take {
    fn new(subject: ViewerId, &Frame { world, tick, .. }: &Frame<'_>) -> Self {
        let payloads = Payloads { entries: Writer::default(), began: tick, written: tick, ended: tick };
        Self { viewer: Viewer::new(subject.shadow(), Profile::default(), world), payloads }
    }
}

#[derive(Debug)]
struct Payloads {
    entries: Writer,
    /// The ticks of the first and the newest payload, and the newest tick.
    began: Tick,
    written: Tick,
    ended: Tick,
}

impl Payloads {
    fn age(&self) -> u64 {
        self.ended - self.began
    }

    /// Says whether a clip has room for them.
    fn add(&mut self, tick: Tick, outbox: &Outbox) -> bool {
        self.ended = tick;
        outbox.payloads().all(|payload| {
            let size = Span::MAX_SIZE + self.entries.len() + Entry::MAX_OVERHEAD + payload.bytes.len();
            if size <= MAX_CLIP_SIZE {
                let ticks_since_last = tick - std::mem::replace(&mut self.written, tick);
                Entry { ticks_since_last, channel: payload.channel, bytes: payload.bytes }
                    .write(&mut self.entries);
            }
            size <= MAX_CLIP_SIZE
        })
    }
}
