//! Which viewers' clients are measured, and which need not decode at all.
//!
//! With the crowd on, each client keeps and moves a figure for everyone, so the work for all of them grows with
//! the square of the population. The server can't tell a client that only acknowledges from one that decodes.

use sightline::Config;

use super::population::{lifetimes, most_at_once};
use crate::config::crowd_radius;
use crate::failure::Failure;
use crate::trace::Trace;

/// Each client keeps the recent poses of all that it holds, so more would exhaust memory.
const CLIENTS_LIMIT: u64 = 25_000;
/// The same for figures, in all clients together.
const FIGURES_LIMIT: u64 = 25_000_000;
/// About how many figures the measured clients have together, at most.
const MEASURED_FIGURES: u64 = 500_000;
const FEWEST_MEASURED: u64 = 8;

pub(super) struct Panel {
    /// The tracks before this one are viewers' pawns.
    viewers: usize,
    /// One in this many of them is measured.
    stride: usize,
    all_decode: bool,
    /// A track whose client decodes even if it is not measured.
    followed: Option<usize>,
}

impl Panel {
    /// `all_decode` is for a run that writes every client's view.
    pub(super) fn new(
        trace: &Trace,
        config: &Config,
        viewers: usize,
        all_decode: bool,
    ) -> Result<Self, Failure> {
        let all = || lifetimes(trace, config.tick_rate);
        let clients = most_at_once(all().filter(|lifetime| lifetime.track < viewers));
        let figures_each = if crowd_radius(config) > 0.0 { most_at_once(all()) } else { 0 };
        let refuse = |cause| Err(Failure::Input(format!("{cause}; choose fewer with --viewers N")));
        if clients > CLIENTS_LIMIT {
            return refuse(format!("{clients} viewers at once is past the limit of {CLIENTS_LIMIT}"));
        }
        if all_decode && clients * figures_each > FIGURES_LIMIT {
            return refuse(format!(
                "{clients} viewers of a crowd of {figures_each} is past the limit of {FIGURES_LIMIT} figures \
                 for --seen and --drawn"
            ));
        }
        let stride =
            (clients * figures_each).div_ceil(MEASURED_FIGURES).min(clients / FEWEST_MEASURED).max(1);
        Ok(Self { viewers, stride: stride as usize, all_decode, followed: None })
    }

    pub(super) fn viewers(&self) -> usize {
        self.viewers
    }

    pub(super) fn measured_viewers(&self) -> usize {
        self.viewers.div_ceil(self.stride)
    }

    /// Has the client of `track` decode, from the next time that it joins.
    pub(super) fn follow(&mut self, track: usize) {
        self.followed = Some(track);
    }

    pub(super) fn measures(&self, track: usize) -> bool {
        track < self.viewers && track.is_multiple_of(self.stride)
    }

    pub(super) fn decodes(&self, track: usize) -> bool {
        self.all_decode || self.measures(track) || self.followed == Some(track)
    }
}
