//! One entity's time in one of a viewer's slots, as the journal has it.

use crate::ids::Entity;
use crate::path::Step;
use crate::send::ClientModel;
use crate::send::journal::{Entry, Excerpt, Follows};
use crate::slots::Slot;
use crate::time::Tick;

#[derive(Clone, Copy)]
pub(super) struct Occupancy<'a> {
    journal: Excerpt<'a>,
    entity: Entity,
    slot: Slot,
    /// The tick of its enter, or zero if that is forgotten.
    pub(super) entered_at: Tick,
    /// The tick of its leave, or `Tick::MAX`.
    pub(super) left_at: Tick,
    /// As it is now, unless it has left.
    step: Option<Step>,
    is_carrier: bool,
}

impl<'a> Occupancy<'a> {
    /// Finds the last that had begun by the message of `tick`. `slot` is where the entity is held now.
    pub(super) fn find(
        journal: Excerpt<'a>,
        client: &ClientModel,
        entity: Entity,
        slot: Option<Slot>,
        tick: Tick,
    ) -> Option<Self> {
        if let Some(slot) = slot.filter(|&slot| client.entered_at(slot) <= tick) {
            let (entered_at, step, is_carrier) =
                (client.entered_at(slot), Some(client.step(slot)), client.carriers().contains(slot));
            return Some(Self { journal, entity, slot, entered_at, left_at: Tick::MAX, step, is_carrier });
        }
        let ended = |(left_at, entry)| {
            let Entry::Leave(slot, other) = entry else { return None };
            let mut earlier = (other == entity).then(|| journal.entries(Tick::ZERO, left_at))?;
            let enter = earlier.rfind(|(_, entry)| matches!(entry, Entry::Enter(of) if *of == slot));
            let entered_at = enter.map_or(Tick::ZERO, |(at, _)| at);
            Some(Self { journal, entity, slot, entered_at, left_at, step: None, is_carrier: false })
        };
        journal.entries(Tick::ZERO, Tick::MAX).rev().filter_map(ended).find(|it| it.entered_at <= tick)
    }

    /// Whether its enter went on from a marker.
    pub(super) fn is_promotion(self) -> bool {
        let mut enter = self.journal.entries(self.entered_at, self.entered_at);
        enter.any(|(_, entry)| matches!(entry, Entry::Promotion(of) if of == self.slot))
    }

    /// Whether a marker had taken its place by the message of `tick`.
    pub(super) fn is_marked_by(self, tick: Tick) -> bool {
        let mut since = self.journal.entries(self.left_at, tick);
        since.any(|(_, entry)| matches!(entry, Entry::Mark(of, _) if of == self.entity))
    }

    /// The tick of the pose that came with its leave, if one had by the message of `tick`.
    pub(super) fn last_pose(self, tick: Tick) -> Option<Tick> {
        let mut leave = self.journal.entries(self.left_at, self.left_at.min(tick));
        let is_sent = leave.any(|(_, entry)| matches!(entry, Entry::LastPose(of) if of == self.slot));
        is_sent.then(|| self.left_at.back(1))
    }

    /// In order. There is at least one. Each began when the one before it ended.
    pub(super) fn steps(self) -> impl Iterator<Item = Step> + 'a {
        let former = self.entries(self.entered_at).filter_map(move |(at, entry)| match entry {
            Entry::Step(slot, packed) if slot == self.slot => Some((at, packed.step(at))),
            _ => None,
        });
        former.chain(self.step.map(|step| (Tick::MAX, step))).scan(Tick::ZERO, |since, (until, mut step)| {
            step.since = step.since.max(std::mem::replace(since, until));
            Some(step)
        })
    }

    pub(super) fn poses(self, first: Tick, last: Tick) -> impl Iterator<Item = Tick> + 'a {
        self.journal.poses(self.slot, first, last.min(self.left_at.back(1)))
    }

    /// Whether it was sent as a carrier, by tick.
    pub(super) fn carrying(self) -> impl Fn(Tick) -> bool {
        let is_change = |(_, it): &(Tick, Entry)| matches!(it, Entry::Carrying(of) if *of == self.slot);
        let changes: Vec<Tick> = self.entries(self.entered_at).filter(is_change).map(|(at, _)| at).collect();
        move |tick| self.is_carrier != (changes.iter().filter(|&&at| at > tick).count() % 2 == 1)
    }

    /// The poses of the marker that it went on from, newest first.
    pub(super) fn marks_before(self) -> impl Iterator<Item = (Tick, Step, Follows)> + 'a {
        let mut goes_on = self.is_promotion();
        let before =
            self.journal.entries(Tick::ZERO, if goes_on { self.entered_at.back(1) } else { Tick::ZERO });
        let mut step = None;
        let marks = before.rev().filter_map(move |(at, entry)| {
            match entry {
                Entry::MarkStep(packed) => step = Some(packed.step(at)),
                Entry::Mark(entity, follows) if entity == self.entity => return Some((at, step?, follows)),
                _ => {}
            }
            None
        });
        marks.take_while(move |&(.., follows)| std::mem::replace(&mut goes_on, follows == Follows::Marker))
    }

    fn entries(self, first: Tick) -> impl Iterator<Item = (Tick, Entry)> + 'a {
        self.journal.entries(first, self.left_at)
    }
}
