//! One entity's time in one of a viewer's slots, as the journal has it.

use super::journal::{Entry, Excerpt, Follows};
use super::told::Told;
use crate::Entity;
use crate::path::Step;
use crate::slots::Slot;

#[derive(Clone, Copy)]
pub(super) struct Stay<'a> {
    journal: Excerpt<'a>,
    pub(super) entity: Entity,
    slot: Slot,
    /// The tick of its enter, or 0 if that is forgotten.
    pub(super) entered_at: u64,
    /// The tick of its leave, or `u64::MAX`.
    pub(super) left_at: u64,
    /// As it is now, unless it has left.
    step: Option<Step>,
    is_carrier: bool,
}

impl<'a> Stay<'a> {
    /// That of an entity which the client had after the message of `tick`. `slot` is where it is held now.
    pub(super) fn find(
        journal: Excerpt<'a>,
        told: &Told,
        entity: Entity,
        slot: Option<Slot>,
        tick: u64,
    ) -> Option<Self> {
        if let Some(slot) = slot.filter(|&slot| told.entered_at(slot) <= tick) {
            let (entered_at, step, is_carrier) =
                (told.entered_at(slot), Some(told.step(slot)), told.carriers.contains(slot));
            return Some(Self { journal, entity, slot, entered_at, left_at: u64::MAX, step, is_carrier });
        }
        let (left_at, slot) = journal.entries(tick + 1, u64::MAX).find_map(|(at, entry)| match entry {
            Entry::Leave(slot, other) if other == entity => Some((at, slot)),
            _ => None,
        })?;
        let enter =
            journal.entries(0, left_at).rfind(|(_, entry)| matches!(entry, Entry::Enter(of) if *of == slot));
        let entered_at = enter.map_or(0, |(at, _)| at);
        (entered_at <= tick).then_some(Self {
            journal,
            entity,
            slot,
            entered_at,
            left_at,
            step: None,
            is_carrier: false,
        })
    }

    /// In order. There is at least one. Each began when the one before it ended.
    pub(super) fn steps(self) -> impl Iterator<Item = Step> + 'a {
        let former = self.entries(self.entered_at).filter_map(move |(at, entry)| match entry {
            Entry::Step(slot, brief) if slot == self.slot => Some((at, brief.step(at))),
            _ => None,
        });
        former.chain(self.step.map(|step| (u64::MAX, step))).scan(0, |since, (until, mut step)| {
            step.since = step.since.max(std::mem::replace(since, until));
            Some(step)
        })
    }

    pub(super) fn poses(self, first: u64, last: u64) -> impl Iterator<Item = u64> + 'a {
        self.journal.poses(self.slot, first, last.min(self.left_at - 1))
    }

    /// Whether it was sent as a carrier, by tick.
    pub(super) fn carrying(self) -> impl Fn(u64) -> bool {
        let changes = self
            .entries(self.entered_at)
            .filter(|(_, it)| matches!(it, Entry::Carrying(of) if *of == self.slot));
        let changes: Vec<u64> = changes.map(|(at, _)| at).collect();
        move |tick| self.is_carrier != (changes.iter().filter(|&&at| at > tick).count() % 2 == 1)
    }

    /// The poses of the marker that it went on from, newest first.
    pub(super) fn marks_before(self) -> impl Iterator<Item = (u64, Step, Follows)> + 'a {
        let mut enter = self.journal.entries(self.entered_at, self.entered_at);
        let mut goes_on = enter.any(|(_, entry)| matches!(entry, Entry::Promotion(of) if of == self.slot));
        let before = self.journal.entries(0, if goes_on { self.entered_at - 1 } else { 0 });
        let mut step = None;
        let marks = before.rev().filter_map(move |(at, entry)| {
            match entry {
                Entry::MarkStep(brief) => step = Some(brief.step(at)),
                Entry::Mark(entity, follows) if entity == self.entity => return Some((at, step?, follows)),
                _ => {}
            }
            None
        });
        marks.take_while(move |&(.., follows)| std::mem::replace(&mut goes_on, follows == Follows::Marker))
    }

    fn entries(self, first: u64) -> impl Iterator<Item = (u64, Entry)> + 'a {
        self.journal.entries(first, self.left_at)
    }
}
