//! How much of the crowd around its viewer a client draws, and when it first draws all of it.

use glam::DVec3;
use sightline::Client;

use super::population::{Spawned, track_of};

/// A client that goes sooner may never have had the time to join.
const JOIN_SECONDS: u64 = 5;

/// One client's view on one tick.
pub(super) struct Count {
    pub(super) figures: usize,
    /// Of the entities within their crowd radius, the share that is drawn in any tier.
    share: f64,
}

pub(super) struct Census {
    tick_rate: u64,
    /// By track: whether the client that is being counted draws it.
    drawn: Vec<bool>,
}

impl Census {
    pub(super) fn new(tracks: usize, tick_rate: u32) -> Self {
        Self { tick_rate: tick_rate.into(), drawn: vec![false; tracks] }
    }

    /// Counts the view of `client`, whose pawn is at `eye` on `tick`.
    pub(super) fn count(
        &mut self,
        client: &Client,
        join: &Join,
        eye: DVec3,
        present: &[Spawned],
        tick: u64,
    ) -> Count {
        present.iter().for_each(|spawned| self.drawn[spawned.lifetime.track] = false);
        let replicas = client.replicas().map(|replica| replica.net_id());
        let markers = client.markers().map(|marker| marker.net_id());
        replicas.chain(markers).for_each(|net_id| self.drawn[track_of(net_id)] = true);
        let mut figures = 0;
        for figure in client.figures() {
            self.drawn[track_of(figure.net_id())] = true;
            figures += 1;
        }

        // No link is instant, so what spawns after the viewer has a second in which to reach it.
        let spawned_by = join.start.max(tick.saturating_sub(self.tick_rate));
        let is_due = |it: &&Spawned| {
            it.since <= spawned_by && eye.distance_squared(it.pose.position.into()) < it.crowd_radius.powi(2)
        };
        let (due, drawn) = present.iter().filter(is_due).fold((0, 0), |(due, drawn), spawned| {
            (due + 1, drawn + u32::from(self.drawn[spawned.lifetime.track]))
        });
        Count { figures, share: if due == 0 { 1.0 } else { f64::from(drawn) / f64::from(due) } }
    }
}

/// One client's progress towards the whole crowd, and how it fares afterwards.
pub(super) struct Join {
    start: u64,
    /// Until it was whole, or else so far.
    ticks: u64,
    is_over: bool,
    /// The least since it was whole, or else the latest.
    share: f64,
}

impl Join {
    pub(super) fn new(start: u64) -> Self {
        Self { start, ticks: 0, is_over: false, share: 0.0 }
    }

    pub(super) fn observe(&mut self, tick: u64, count: &Count) {
        if self.is_over {
            self.share = self.share.min(count.share);
        } else {
            (self.ticks, self.share, self.is_over) = (tick - self.start, count.share, count.share == 1.0);
        }
    }
}

/// The worst of all clients' joins.
#[derive(Default)]
pub(super) struct Joins {
    pub(super) longest_ticks: u64,
    pub(super) unfinished: u64,
    pub(super) least_share: Option<f64>,
}

impl Joins {
    /// Adds a client on its last tick.
    pub(super) fn add(&mut self, join: &Join, tick_rate: u32) {
        self.longest_ticks = self.longest_ticks.max(join.ticks);
        self.unfinished += u64::from(!join.is_over);
        if join.is_over || join.ticks >= JOIN_SECONDS * u64::from(tick_rate) {
            self.least_share = Some(join.share.min(self.least_share.unwrap_or(1.0)));
        }
    }
}
