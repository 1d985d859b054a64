//! What a client has of one figure.

use glam::DVec3;

use super::motion::{Motion, Movement};
use super::timing::Timing;
use crate::ids::{ClassId, NetId};
use crate::time::Tick;
use crate::wire::crowd::{PageId, WireFigure};

/// A figure as it was sent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) figure: WireFigure,
    pub(super) class: ClassId,
    pub(super) is_moving: bool,
    pub(super) tick: Tick,
    pub(super) subscription: u64,
}

impl Sample {
    pub(super) fn position(&self, precision: f64) -> DVec3 {
        DVec3::from(self.figure.steps.map(|steps| f64::from(steps) * precision))
    }
}

/// What a figure takes over from a replica or a marker.
pub(super) struct Handover {
    /// In the figure's frame.
    pub(super) drawn: Movement,
    /// If that frame is the world.
    pub(super) newest: Option<Fix>,
}

/// A position that came by another tier.
pub(super) struct Fix {
    pub(super) position: DVec3,
    pub(super) tick: Tick,
    pub(super) precision: f64,
}

/// A page, and a lane of it.
pub(super) type Place = (PageId, u8);

#[derive(Debug)]
pub(in crate::client) struct Entry {
    motion: Motion,
    newest: Sample,
    /// Whether a replica or a marker stands for it.
    pub(super) is_eclipsed: bool,
    /// Whether it has departed, and has not arrived anywhere since.
    is_gone: bool,
    /// The tick of its course, which may be from a replica.
    steered_at: Tick,
    /// Where the newest page to list it has it, and that page's tick. Without a place it is drawn until the horizon
    /// passes `unlisted_at`, since it has probably walked into another region.
    place: Option<Place>,
    listed_at: Tick,
    unlisted_at: Tick,
    /// The tick of its oldest sample.
    known_since: Tick,
    /// The subscription that it had before this one, and the tick of its first sample in this.
    came_from: Option<(u64, Tick)>,
    /// When it was last snapped to a new place, and how many frames had been drawn when it appeared there.
    jumped_at: Tick,
    appeared_after: u64,
    /// How many had been drawn when it last came into view.
    shown_after: u64,
}

impl Entry {
    pub(super) fn new(sample: Sample, is_eclipsed: bool, timing: &Timing) -> Self {
        let (tick, position) = (sample.tick, sample.position(timing.precision));
        Self {
            motion: Motion::new(position, sample.figure.yaw(), timing.time_of(tick)),
            newest: sample,
            is_eclipsed,
            is_gone: false,
            steered_at: tick,
            place: None,
            listed_at: Tick::ZERO,
            unlisted_at: tick,
            known_since: tick,
            came_from: None,
            jumped_at: Tick::ZERO,
            appeared_after: timing.frames,
            shown_after: timing.frames,
        }
    }

    pub(in crate::client) fn net_id(&self) -> NetId {
        self.newest.figure.net_id
    }

    pub(in crate::client) fn class(&self) -> ClassId {
        self.newest.class
    }

    pub(in crate::client) fn look(&self) -> u16 {
        self.newest.figure.look
    }

    pub(super) fn carrier(&self) -> Option<NetId> {
        self.newest.figure.carrier
    }

    pub(super) fn newest(&self) -> &Sample {
        &self.newest
    }

    pub(super) fn motion(&self) -> &Motion {
        &self.motion
    }

    pub(super) fn is_gone(&self) -> bool {
        self.is_gone
    }

    pub(super) fn is_shown(&self) -> bool {
        !self.is_eclipsed && !self.is_gone
    }

    /// Whether a frame has shown it, here or before a jump.
    pub(super) fn is_on_screen(&self, timing: &Timing) -> bool {
        self.is_shown() && timing.frames > self.shown_after
    }

    /// Whether a frame has shown it since it appeared where it is.
    pub(super) fn has_been_drawn(&self, timing: &Timing) -> bool {
        self.is_shown() && timing.frames > self.appeared_after
    }

    pub(super) fn known_since(&self) -> Tick {
        self.known_since
    }

    pub(super) fn jumped_at(&self) -> Tick {
        self.jumped_at
    }

    /// Whether the client has every page as of a tick on which it was on none.
    pub(super) fn is_missing_at(&self, horizon: Tick) -> bool {
        !self.is_gone && self.place.is_none() && self.unlisted_at <= horizon
    }

    /// Notes that a page of `tick` lists it, unless a newer one has.
    pub(super) fn list(&mut self, place: Place, tick: Tick) {
        if tick >= self.listed_at {
            (self.place, self.listed_at) = (Some(place), tick);
        }
    }

    /// Notes that a page of `tick` no longer has it in a lane.
    pub(super) fn unlist(&mut self, place: Place, tick: Tick) {
        if self.place == Some(place) {
            (self.place, self.unlisted_at) = (None, tick);
        }
    }

    pub(super) fn subscription(&self) -> u64 {
        self.place.map_or(self.newest.subscription, |(page, _)| page.subscription)
    }

    /// Follows a departure of `tick`, which a page from after it may have overtaken.
    pub(super) fn depart(&mut self, tick: Tick, is_jump: bool, timing: &Timing) {
        if self.listed_at < tick {
            (self.is_gone, self.place) = (true, None);
        }
        if is_jump || self.listed_at > tick {
            self.jump(tick, timing);
        }
    }

    /// Precedes a sample of `tick`. One that has been gone for more than a moment is not where it was.
    pub(super) fn come_back(&mut self, tick: Tick, timing: &Timing) {
        self.depart(tick, true, timing);
        self.shown_after = timing.frames;
    }

    /// Stops easing over from where it was before `tick`.
    pub(super) fn jump(&mut self, tick: Tick, timing: &Timing) {
        if self.jumped_at < tick {
            self.snap(timing);
            self.jumped_at = tick;
        }
    }

    /// Follows the close of another subscription on `tick`, which would have removed it had no page overtaken that.
    pub(super) fn outlive(&mut self, subscription: u64, tick: Tick, timing: &Timing) {
        if let Some((_, since)) =
            self.came_from.filter(|&(former, since)| former == subscription && since >= tick)
        {
            self.known_since = since;
            self.snap(timing);
        }
    }

    /// Takes a sample, unless it has a newer. If that changes its carrier, it goes on from how it is drawn, `reframed`, or with `None` snaps.
    #[inline]
    pub(super) fn follow(&mut self, sample: Sample, timing: &Timing, reframed: Option<Movement>) {
        let (former, WireFigure { carrier, teleports, .. }) = (self.newest, sample.figure);
        self.known_since = self.known_since.min(sample.tick);
        if sample.tick < former.tick || (sample.tick == former.tick && !self.is_gone) {
            return;
        }
        let was_gone = std::mem::take(&mut self.is_gone);
        (self.newest, self.unlisted_at) = (sample, sample.tick);
        if sample.subscription != former.subscription {
            self.came_from = Some((former.subscription, sample.tick));
        }
        let has_jumped = self.jumped_at > former.tick || ![0, former.figure.teleports].contains(&teleports);
        let (position, yaw) = (sample.position(timing.precision), sample.figure.yaw());
        let is_same_frame = carrier == former.figure.carrier;
        let drawn = if is_same_frame { Some(self.motion.at(timing.now)) } else { reframed };
        let Some(drawn) = drawn.filter(|_| !has_jumped && sample.class == former.class) else {
            self.jumped_at = if was_gone { self.jumped_at } else { sample.tick };
            return self.snap(timing);
        };
        if !is_same_frame || !sample.is_moving {
            self.motion = Motion::new(position, yaw, timing.time_of(sample.tick));
        } else if sample.tick > self.steered_at {
            let gap = timing.seconds(sample.tick - self.steered_at);
            self.motion.follow(position, yaw, timing.time_of(sample.tick), gap, timing.precision);
        } else {
            return;
        }
        self.steered_at = sample.tick;
        self.motion.ease_from(drawn, timing.now);
    }

    /// Goes on from a replica or a marker. Its newest position is likely to be better than the figure's own course, but
    /// counts only if another sample is sure to follow.
    pub(super) fn take_over(&mut self, Handover { drawn, newest }: Handover, timing: &Timing) {
        if let Some(Fix { position, tick, precision }) = newest {
            let is_newer = tick > self.newest.tick;
            let apart = position.distance(self.newest.position(timing.precision));
            if self.newest.is_moving || (is_newer && apart > timing.precision + precision) {
                self.motion.steer(drawn.velocity, is_newer.then(|| (position, timing.time_of(tick))));
                self.steered_at = tick.max(self.newest.tick);
            }
        }
        self.motion.ease_from(drawn, timing.now);
        self.appeared_after = 0;
    }

    fn snap(&mut self, timing: &Timing) {
        let (position, yaw) = (self.newest.position(timing.precision), self.newest.figure.yaw());
        self.motion = Motion::new(position, yaw, timing.time_of(self.newest.tick));
        (self.steered_at, self.appeared_after) = (self.newest.tick, timing.frames);
    }
}
