//! Who may enter between passes: those that wait their turn, and those that have just arrived.

use super::buckets::Buckets;
use super::queue::Queue;
use super::{Assessment, Claim, Entrant, Held, PairRules, Viewpoint};
use crate::focus::Vantage;
use crate::ids::{ClassId, Row};
use crate::world::Arrivals;

pub(super) struct Newcomers<'a> {
    pub(super) viewer: &'a Viewpoint<'a>,
    pub(super) held: &'a Held,
    pub(super) buckets: &'a mut Buckets,
    pub(super) vantages: &'a mut Vec<Vantage>,
}

impl Newcomers<'_> {
    /// Adds this tick's arrivals nearby to the dequeued candidates, in the classes that have a place left.
    pub(super) fn add_arrivals(self, has_backlog: bool, uncovered: &[Row], candidates: &mut Vec<Entrant>) {
        let (Self { viewer, held, buckets, vantages }, dequeued) = (self, candidates.len());
        let world = viewer.world;
        let has_spare_room = |class: ClassId| buckets.room(world, class) > buckets[class].waiting;
        visit_arrivals(viewer, held, vantages, world.space.arrivals(), has_spare_room, |row, assessment| {
            candidates.push(Entrant::assessed(world, row, assessment));
        });
        if !uncovered.is_empty() {
            visit_uncovered(viewer, held, vantages, uncovered, |row, assessment| {
                candidates.extend(
                    has_spare_room(world.properties[row].class)
                        .then(|| Entrant::assessed(world, row, assessment)),
                );
            });
        }
        if has_backlog {
            // An urgent one that would have won a place at the last pass may take one that is kept for a waiter.
            let is_promised = |class| buckets.room(world, class) > 0 && !has_spare_room(class);
            let add_winner = |row: Row, assessment: &Assessment| {
                let wins = buckets.would_win(world.properties[row].class, assessment);
                candidates.extend(wins.then(|| Entrant::assessed(world, row, assessment)));
            };
            visit_arrivals(viewer, held, vantages, world.urgent.arrivals(), is_promised, add_winner);
        }
        candidates[..dequeued].iter().for_each(|waiter| buckets.give_up_place(waiter.bucket()));
        // An arrival may be near several foci, or wait already.
        if candidates.len() > dequeued.max(1) {
            candidates.sort_unstable_by_key(|candidate| candidate.row);
            candidates.dedup_by_key(|candidate| candidate.row);
        }
    }

    /// Whether an entity that was revealed with an event should be held, and only a pass can let it in, since it
    /// is out of range or short of room.
    #[cold]
    pub(super) fn reveal_needs_pass(&mut self) -> bool {
        let (Self { viewer, held, buckets, vantages }, mut winners, mut needs_pass) = (self, 0, false);
        let (world, arrivals) = (viewer.world, viewer.world.urgent.arrivals());
        let is_revealed = |row| world.urgent.revealed().binary_search(&row).is_ok();
        let mut count = |row: Row, assessment: &Assessment| {
            let class = world.properties[row].class;
            if buckets.would_win(class, assessment) {
                winners += 1;
                needs_pass |= is_revealed(row) && winners > buckets.room(world, class);
            }
        };
        visit_arrivals(viewer, held, vantages, arrivals, |_| true, &mut count);
        viewer.look(vantages);
        let rules = PairRules::new(viewer, vantages);
        rules.related(|row| {
            needs_pass |= is_revealed(row)
                && held.slot_of(row).is_none()
                && rules.assess(row).claim != Claim::Ranked
                && viewer.may_see_now(row);
        });
        needs_pass
    }

    /// Whether one that has come out from behind a wall should be held, and only a pass can let it in.
    #[inline(never)]
    pub(super) fn uncovering_needs_pass(&mut self, uncovered: &[Row]) -> bool {
        let (Self { viewer, held, buckets, vantages }, mut winners, mut needs_pass) = (self, 0, false);
        visit_uncovered(viewer, held, vantages, uncovered, |row, assessment| {
            let class = viewer.world.properties[row].class;
            winners += 1;
            let is_short = winners + buckets[class].waiting > buckets.room(viewer.world, class);
            needs_pass |=
                assessment.claim != Claim::Ranked || (is_short && buckets.would_win(class, assessment));
        });
        needs_pass
    }

    /// Takes as many from the queue as may enter in this tick, and drops those on the way that no longer may.
    /// Returns false if the queue ran out while more should enter, which takes a pass.
    pub(super) fn dequeue(&mut self, queue: &mut Queue, candidates: &mut Vec<Entrant>) -> bool {
        let world = self.viewer.world;
        self.viewer.look(self.vantages);
        let (rules, wanted) = (PairRules::new(self.viewer, self.vantages), queue.expected_enters(world));
        while candidates.len() < wanted
            && let Some(waiter) = queue.pop()
        {
            self.buckets.give_up_place(waiter.bucket);
            if let Some(entrant) = world.row(waiter.entity).ok().and_then(|row| self.retest(&rules, row)) {
                self.buckets.keep_place(entrant.bucket());
                candidates.push(Entrant { was_queued: true, ..entrant });
            }
        }
        !queue.is_partial || candidates.len() == wanted
    }

    fn retest(&self, rules: &PairRules<'_>, row: Row) -> Option<Entrant> {
        let (world, properties) = (rules.world, &rules.world.properties[row]);
        if properties.marker_only || self.held.slot_of(row).is_some() {
            return None;
        }
        let it = rules.assess(row);
        let fits =
            it.claim != Claim::Ranked || (it.is_in_range() && self.buckets.room(world, properties.class) > 0);
        (fits && self.viewer.may_see_now(row)).then(|| Entrant::assessed(world, row, &it))
    }
}

/// Visits those of the `uncovered` that may enter.
#[inline(never)]
fn visit_uncovered(
    viewer: &Viewpoint<'_>,
    held: &Held,
    vantages: &mut Vec<Vantage>,
    uncovered: &[Row],
    mut visit: impl FnMut(Row, &Assessment),
) {
    for &row in uncovered.iter().filter(|&&row| held.slot_of(row).is_none()) {
        viewer.look(vantages);
        let assessment = PairRules::new(viewer, vantages).assess(row);
        if assessment.may_enter() && !viewer.world.properties[row].marker_only && viewer.may_see(row) {
            visit(row, &assessment);
        }
    }
}

/// Visits the arrivals of the `wanted` classes that are in range and authorized, and not held.
#[inline]
fn visit_arrivals(
    viewer: &Viewpoint<'_>,
    held: &Held,
    vantages: &mut Vec<Vantage>,
    arrivals: &Arrivals,
    wanted: impl Fn(ClassId) -> bool,
    mut visit: impl FnMut(Row, &Assessment),
) {
    let mut layers = arrivals.in_scope(viewer.identity.scope).filter(|it| wanted(it.layer.class)).peekable();
    if layers.peek().is_some() {
        viewer.look(vantages);
    }
    for arrivals in layers {
        for vantage in vantages.iter() {
            let nearby = arrivals.around(vantage.min, vantage.max, arrivals.layer.reach() * vantage.scale);
            for row in nearby.filter(|&row| held.slot_of(row).is_none()) {
                let assessment = PairRules::new(viewer, vantages).assess(row);
                if assessment.is_in_range() && viewer.may_see_now(row) {
                    visit(row, &assessment);
                }
            }
        }
    }
}
