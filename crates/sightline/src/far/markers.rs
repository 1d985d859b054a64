//! The markers of one viewer.

use super::exit_radius;
use crate::crowd::{Feed, Standing};
use crate::focus::Vantage;
use crate::ids::{NetId, Row};
use crate::interest::{Held, InterestDiff, Viewpoint};
use crate::path::{Rate, Step};
use crate::simd::{Hits, prefetch};
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::LeaveReason;
use crate::world::{Probe, World};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Marked {
    pub(crate) net_id: NetId,
    pub(crate) row: Row,
    /// Zero until the client is first told of it.
    pub(crate) sent_at: Tick,
    due_at: Tick,
    /// The slot of a replica that is leaving. It takes over from that, so it can't wait for the byte budget.
    pub(crate) succeeds: Option<Slot>,
    /// How the client paces it.
    pub(crate) step: Step,
}

impl Marked {
    /// Whether the client may have yet to draw it past a teleport of this tick.
    fn trails(&self, teleported_at: Tick) -> bool {
        teleported_at > self.sent_at.back(self.step.rate.ticks())
    }
}

/// What one tick decides of one viewer's markers, beside which are due.
#[derive(Debug, Default)]
pub(crate) struct MarkerDiff {
    /// The markers that the client must drop in this tick.
    pub(crate) gone: Vec<(Marked, LeaveReason)>,
    /// Those that a replica takes over from in this tick, by slot.
    pub(crate) promoted: Vec<(Slot, Step)>,
}

/// The tiers that come before markers.
struct Nearer<'a> {
    held: &'a Held,
    diff: &'a InterestDiff,
    crowd: Option<&'a Feed>,
}

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) diff: MarkerDiff,
    vantages: Vec<Vantage>,
    hits: Hits,
    /// Each with its squared distance, which counts for less if it is shown already.
    nearest: Vec<(f32, Marked)>,
}

impl Scratch {
    /// Whether the unread part of a pile could hold one of the `wanted` nearest.
    fn may_have_skipped_one_of(&self, wanted: usize, world: &World) -> bool {
        self.hits.skipped.iter().any(|&row| {
            let distance_squared = Vantage::least_distance_squared(&self.vantages, world.anchor(row));
            let skipped = (distance_squared, world.net_id_at(row));
            self.nearest.iter().filter(|(distance, marked)| (*distance, marked.net_id) < skipped).count()
                < wanted
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Markers {
    /// Sorted by net id.
    marked: Vec<Marked>,
    /// Nothing is due before this tick.
    next_due: Tick,
    /// In ticks: the longest period that the client was told, or that a marker has gone unsent.
    longest_period: u64,
    /// Where sending resumes, so that a tight byte budget goes round.
    turn: usize,
    /// How far away the farthest was, if the last pass had more than it could take.
    crowded_within: Option<f32>,
}

impl Markers {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Marked> {
        self.marked.iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.marked.is_empty()
    }

    pub(crate) fn contains(&self, net_id: NetId) -> bool {
        self.position(net_id).is_some()
    }

    pub(crate) fn next_due(&self) -> Option<Tick> {
        (!self.is_empty()).then_some(self.next_due)
    }

    pub(crate) fn longest_period(&self) -> u64 {
        self.longest_period
    }

    pub(crate) fn prefetch(&self, world: &World, pass: bool) {
        if !self.marked.is_empty() && (pass || world.space.has_far_news() || world.tick >= self.next_due) {
            prefetch(self.marked.as_slice());
        }
    }

    /// Follows what the viewer holds after this tick.
    #[inline]
    pub(crate) fn update(
        &mut self,
        viewer: &Viewpoint<'_>,
        held: &Held,
        crowd: Option<&Feed>,
        diff: &InterestDiff,
        scratch: &mut Scratch,
    ) {
        scratch.diff.gone.clear();
        scratch.diff.promoted.clear();
        if self.marked.is_empty() && viewer.world.space.far_grid().is_empty() {
            return;
        }
        if viewer.world.space.has_far_news() || diff.revalidated {
            self.revalidate(viewer, diff.revalidated, &mut scratch.diff.gone);
        }
        // Also before a pass, or hidden entities' news would decide the order in which the covered ones go.
        if viewer.has_walls()
            && (diff.had_pass
                || !diff.sightings.covered.is_empty()
                || diff.revalidated
                || viewer.world.space.has_far_news())
        {
            let covered = self.marked.extract_if(.., |marked| viewer.is_covered(marked.row));
            scratch
                .diff
                .gone
                .extend(covered.filter(|it| it.sent_at != Tick::ZERO).map(|it| (it, LeaveReason::OutOfView)));
        }
        for entrant in &diff.entrants {
            let Some(at) = self.position(entrant.net_id) else { continue };
            // A replica goes on from its marker, unless that is still to be drawn somewhere else.
            match self.marked.remove(at) {
                Marked { sent_at: Tick::ZERO, .. } => {}
                marked if marked.trails(viewer.world.transforms[marked.row].teleported_at) => {
                    scratch.diff.gone.push((marked, LeaveReason::OutOfView));
                }
                marked => scratch.diff.promoted.push((entrant.slot, marked.step)),
            }
        }
        if diff.had_pass {
            self.pass(viewer, &Nearer { held, diff, crowd }, scratch);
        }
    }

    /// Offers `send` each marker that is new or due. One that it refuses stays due. Of one that it sends, it
    /// returns the step.
    pub(crate) fn refresh(
        &mut self,
        viewer: &Viewpoint<'_>,
        mut send: impl FnMut(&Marked, u16) -> Option<Step>,
    ) {
        let tick = viewer.world.tick;
        if tick < self.next_due {
            return;
        }
        (self.next_due, self.longest_period) = (Tick::MAX, 0);
        let (count, mut refused) = (self.marked.len(), None);
        for at in (self.turn.min(count)..count).chain(0..self.turn.min(count)) {
            let marked = &mut self.marked[at];
            if marked.due_at <= tick {
                let period = viewer.world.properties[marked.row].far_period;
                if let Some(step) = send(marked, period) {
                    // Markers of one period fall due together, and so share a message.
                    let due_at = tick + (u64::from(period) - viewer.phase() % u64::from(period));
                    *marked = Marked { sent_at: tick, due_at, succeeds: None, step, ..*marked };
                } else {
                    refused = refused.or(Some(at));
                }
            }
            self.next_due = self.next_due.min(marked.due_at);
            let silence = if marked.sent_at == Tick::ZERO { 0 } else { tick - marked.sent_at };
            self.longest_period = self.longest_period.max(marked.step.rate.ticks()).max(silence);
        }
        self.turn = refused.unwrap_or(0);
    }

    fn revalidate(&mut self, viewer: &Viewpoint<'_>, all: bool, gone: &mut Vec<(Marked, LeaveReason)>) {
        self.marked.retain(|marked| {
            if !all && !viewer.frame.has_news(marked.row) {
                return true;
            }
            let out_of_tier = (!viewer.world.is_far(marked.row)).then_some(LeaveReason::OutOfView);
            let reason = viewer.must_drop(marked.row, all).or(out_of_tier);
            let was_sent = marked.sent_at != Tick::ZERO;
            gone.extend(reason.filter(|_| was_sent).map(|reason| (*marked, reason)));
            reason.is_none()
        });
    }

    /// Keeps the nearest. Among many, it looks only as far as it has to.
    fn pass(&mut self, viewer: &Viewpoint<'_>, nearer: &Nearer<'_>, scratch: &mut Scratch) {
        let wanted = viewer.world.config.far.max_markers as usize;
        viewer.look(&mut scratch.vantages);
        let mut limit = self.crowded_within.map_or(f64::INFINITY, |metres| f64::from(metres) * 1.1 + 1.0);
        let mut per_pile = wanted + nearer.held.len();
        loop {
            let complete = self.gather(viewer, nearer, limit, per_pile, scratch);
            if scratch.may_have_skipped_one_of(wanted, viewer.world) {
                per_pile *= 4;
            } else if !complete
                && scratch.nearest.iter().filter(|it| it.0 <= (limit * limit) as f32).count() < wanted
            {
                limit *= 2.0;
            } else {
                break;
            }
        }

        let Scratch { nearest, diff: MarkerDiff { gone, .. }, .. } = scratch;
        self.crowded_within = None;
        if nearest.len() >= wanted {
            let by_distance =
                |a: &(f32, Marked), b: &(f32, Marked)| a.0.total_cmp(&b.0).then(a.1.net_id.cmp(&b.1.net_id));
            self.crowded_within = Some(nearest.select_nth_unstable_by(wanted - 1, by_distance).1.0.sqrt());
            nearest.truncate(wanted);
        }
        nearest.sort_unstable_by_key(|(_, marked)| marked.net_id);
        // Any number may give way to figures at once.
        gone.reserve(wanted.saturating_sub(gone.len()));
        let stays = |old: &Marked| nearest.binary_search_by_key(&old.net_id, |(_, new)| new.net_id).is_ok();
        let dropped = self.marked.iter().filter(|old| old.sent_at != Tick::ZERO && !stays(old));
        gone.extend(dropped.map(|&old| (old, LeaveReason::OutOfView)));
        self.marked.clear();
        self.marked.extend(nearest.iter().map(|&(_, marked)| {
            // Its rate may have been raised since it was scheduled.
            let period = viewer.world.properties[marked.row].far_period;
            Marked { due_at: marked.due_at.min(marked.sent_at + u64::from(period)), ..marked }
        }));
        self.next_due = self.marked.iter().map(|marked| marked.due_at).min().unwrap_or(Tick::MAX);
    }

    /// Finds those that are shown and every other candidate within `limit`, and says whether that is all.
    fn gather(
        &self,
        viewer: &Viewpoint<'_>,
        &Nearer { held, diff, crowd }: &Nearer<'_>,
        limit: f64,
        per_pile: usize,
        scratch: &mut Scratch,
    ) -> bool {
        let (world, Scratch { vantages, hits, nearest, .. }) = (viewer.world, scratch);
        let margin = world.config.interest.exit_margin;
        let mut complete = true;
        hits.clear();
        for layer in world.space.far_grid().layers(viewer.identity.scope) {
            let reach = exit_radius(layer.key.reach(), margin);
            complete &= reach <= limit;
            for vantage in vantages.iter() {
                let probe = Probe::around(vantage.min, vantage.max, reach.min(limit)).per_pile(per_pile);
                let mut scan =
                    |probe: Probe| _ = world.space.far_grid().scan(viewer.frame.kernels, layer, &probe, hits);
                match crowd.filter(|_| layer.key.plain && !viewer.has_callback()) {
                    Some(crowd) => {
                        crowd.unread_regions(viewer, layer.key.class, vantage, reach.min(limit), |bounds| {
                            probe.clipped(bounds).into_iter().for_each(&mut scan);
                        })
                    }
                    None => scan(probe),
                }
            }
        }

        nearest.clear();
        let mut consider = |marked: Marked, radius: f64, weight: f64| {
            let distance_squared = Vantage::least_distance_squared(vantages, world.anchor(marked.row));
            if distance_squared <= (radius * radius) as f32 && viewer.may_see_now(marked.row) {
                nearest.push((distance_squared * (weight * weight) as f32, marked));
            }
        };
        // A marker gives way once the client has the figure, and none is made of a figure that is on its way.
        let standing = |row| crowd.map_or(Standing::Outside, |crowd| crowd.standing(viewer.frame, row));
        for &shown in self.marked.iter().filter(|shown| standing(shown.row) != Standing::Delivered) {
            let radius = exit_radius(world.properties[shown.row].far_radius, margin);
            consider(shown, radius, world.config.relevance.incumbent_distance);
        }
        for (row, _) in hits.iter().filter(|&(row, _)| standing(row) == Standing::Outside) {
            let (net_id, succeeds) = (world.net_id_at(row), held.slot_of(row));
            if succeeds.is_none_or(|slot| diff.leaving.contains(slot)) && self.position(net_id).is_none() {
                let step = Step::first(Tick::ZERO, Rate::Marker(0));
                let new = Marked { net_id, row, sent_at: Tick::ZERO, due_at: Tick::ZERO, succeeds, step };
                consider(new, world.properties[row].far_radius.min(limit), 1.0);
            }
        }
        if vantages.len() > 1 || crowd.is_some() {
            nearest.sort_unstable_by_key(|(_, marked)| marked.net_id);
            nearest.dedup_by_key(|(_, marked)| marked.net_id);
        }
        complete
    }

    fn position(&self, net_id: NetId) -> Option<usize> {
        self.marked.binary_search_by_key(&net_id, |marked| marked.net_id).ok()
    }
}
