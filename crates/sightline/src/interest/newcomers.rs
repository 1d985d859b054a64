//! Who may enter between passes: those that wait their turn, and those that have just arrived.

use super::lens::{Claim, Standing};
use super::{Entrant, Eye, Frame, Interest, Lens};
use crate::ClassId;
use crate::ids::Row;
use crate::world::{Arrivals, World};

impl Interest {
    /// Adds this tick's arrivals nearby to the waiters that have been called, in the classes that have a place left.
    #[inline]
    pub(super) fn test_newcomers(
        &mut self,
        frame: &Frame<'_>,
        eyes: &mut Vec<Eye>,
        candidates: &mut Vec<Entrant>,
    ) {
        let (world, called) = (frame.world, candidates.len());
        let has_spare_room = |class: ClassId| self.room(world, class) > self.buckets[class.index()].waiting;
        self.meet(frame, &world.arrivals, has_spare_room, eyes, |row, standing| {
            candidates.push(Entrant::assessed(world, row, standing));
        });
        if self.backlog {
            // A debut that would have won a place at the last pass may take one that is kept for a waiter.
            let is_promised = |class| self.has_room(world, class) && !has_spare_room(class);
            self.meet(frame, &world.debuts.arrivals, is_promised, eyes, |row, standing| {
                let wins = self.would_win_a_place(world, row, standing);
                candidates.extend(wins.then(|| Entrant::assessed(world, row, standing)));
            });
        }
        candidates[..called].iter().for_each(|waiter| self.give_up_place(waiter.bucket()));
        // An arrival may be near several foci, or wait already.
        if candidates.len() > called.max(1) {
            candidates.sort_unstable_by_key(|candidate| candidate.row);
            candidates.dedup_by_key(|candidate| candidate.row);
        }
    }

    /// Whether an ambusher should be held that only a pass can let in, being out of range or short of room.
    #[cold]
    pub(super) fn is_ambushed(&self, frame: &Frame<'_>, eyes: &mut Vec<Eye>) -> bool {
        let (world, mut winners, mut ambushed) = (frame.world, 0, false);
        self.meet(
            frame,
            &world.debuts.arrivals,
            |_| true,
            eyes,
            |row, standing| {
                if self.would_win_a_place(world, row, standing) {
                    winners += 1;
                    let room = self.room(world, world.traits[row.index()].class);
                    ambushed |= world.debuts.is_ambusher(row) && winners > room;
                }
            },
        );
        self.look(world, eyes);
        let lens = Lens::new(frame, &self.identity, &self.view, eyes);
        lens.acquaintances(|row| {
            ambushed |= world.debuts.is_ambusher(row)
                && self.held.slot_of(row).is_none()
                && lens.assess(row).claim != Claim::Ranked
                && self.identity.may_see(frame, row);
        });
        ambushed
    }

    /// Visits the arrivals of the `wanted` classes that are in range and authorized, and not held.
    #[inline]
    fn meet(
        &self,
        frame: &Frame<'_>,
        arrivals: &Arrivals,
        wanted: impl Fn(ClassId) -> bool,
        eyes: &mut Vec<Eye>,
        mut visit: impl FnMut(Row, &Standing),
    ) {
        let arrivals = arrivals.in_scope(self.identity.scope);
        let mut layers = arrivals.filter(|arrivals| wanted(arrivals.layer.class)).peekable();
        if layers.peek().is_none() {
            return;
        }
        self.look(frame.world, eyes);
        for arrivals in layers {
            for eye in eyes.iter() {
                let nearby = arrivals.around(eye.min, eye.max, arrivals.layer.reach() * eye.scale);
                for row in nearby.filter(|&row| self.held.slot_of(row).is_none()) {
                    let standing = Lens::new(frame, &self.identity, &self.view, eyes).assess(row);
                    if standing.is_in_range() && self.identity.may_see(frame, row) {
                        visit(row, &standing);
                    }
                }
            }
        }
    }

    /// Takes as many from the queue as may enter in this tick, and drops those on the way that no longer may.
    /// Says whether that keeps up the pace, or else it takes a pass.
    pub(super) fn call_waiters(
        &mut self,
        frame: &Frame<'_>,
        eyes: &mut Vec<Eye>,
        candidates: &mut Vec<Entrant>,
    ) -> bool {
        let world = frame.world;
        self.look(world, eyes);
        while candidates.len() < self.queue.appetite(world)
            && let Some(waiter) = self.queue.pop()
        {
            let entrant = world.row(waiter.entity).ok().and_then(|row| self.test_again(frame, eyes, row));
            self.give_up_place(waiter.bucket);
            entrant.iter().for_each(|entrant| self.keep_place(entrant));
            candidates.extend(entrant.map(|entrant| Entrant { was_called: true, ..entrant }));
        }
        !self.queue.is_partial || candidates.len() == self.queue.appetite(world)
    }

    #[inline]
    fn test_again(&self, frame: &Frame<'_>, eyes: &[Eye], row: Row) -> Option<Entrant> {
        let (world, traits) = (frame.world, &frame.world.traits[row.index()]);
        if traits.marker_only || self.held.slot_of(row).is_some() {
            return None;
        }
        let standing = Lens::new(frame, &self.identity, &self.view, eyes).assess(row);
        let fits =
            standing.claim != Claim::Ranked || (standing.is_in_range() && self.has_room(world, traits.class));
        (fits && self.identity.may_see(frame, row)).then(|| Entrant::assessed(world, row, &standing))
    }

    /// Going by the last pass.
    fn would_win_a_place(&self, world: &World, row: Row, standing: &Standing) -> bool {
        standing.claim != Claim::Ranked
            || standing.key(1.0) <= self.buckets[world.traits[row.index()].class.index()].cutoff
    }
}
