//! What one client has been told of the targets of references.
//!
//! It is told only of targets that it holds. So a reference to anything else is the same bytes at the same times, whatever
//! it names and however often that changes.

use std::collections::BTreeMap;

use super::Outgoing;
use crate::ids::NetId;
use crate::slots::Slot;
use crate::wire::component::{Content, Update};
use crate::wire::{Writer, targets};
use crate::world::Stored;

/// Where one component's list is put together.
#[derive(Debug, Default)]
pub(super) struct TargetList {
    list: Writer,
    patch: Writer,
}

impl TargetList {
    /// The targets that the viewer holds at the end of this tick.
    pub(super) fn of(&mut self, Outgoing { world, held, diff, .. }: &Outgoing<'_>, stored: &Stored) -> &[u8] {
        let is_held = |&(_, target): &(usize, NetId)| {
            let slot = world.find(target).and_then(|entity| held.slot_of(entity.row()));
            slot.is_some_and(|slot| !diff.leaving.contains(slot))
        };
        targets::write(targets::read(stored.targets()).filter(is_held), &mut self.list);
        self.list.written()
    }

    /// What brings a client up to date that has been `told` this.
    pub(super) fn update(
        &mut self,
        outgoing: &Outgoing<'_>,
        stored: &Stored,
        told: &[u8],
    ) -> Option<Update<'_>> {
        let differs = self.of(outgoing, stored) != told;
        differs.then(|| Update::Targets(Content::between(told, self.list.written(), &mut self.patch)))
    }
}

/// By slot and key, the lists that the client has and that are not empty.
#[derive(Debug, Default)]
pub(super) struct ToldTargets(BTreeMap<(Slot, u8), Vec<u8>>);

impl ToldTargets {
    /// Whether there can be anything to tell.
    #[inline]
    pub(super) fn matter(&self, outgoing: &Outgoing<'_>) -> bool {
        !self.0.is_empty() || !outgoing.world.states.referrers().is_empty()
    }

    /// Names each slot whose lists this tick has outdated, perhaps more than once.
    pub(super) fn review(
        &self,
        outgoing: &Outgoing<'_>,
        list: &mut TargetList,
        mut outdated: impl FnMut(Slot),
    ) {
        let Outgoing { frame, world, held, diff, .. } = outgoing;
        let is_routine = |slot| !diff.revalidated && frame.attribute_delta(held.row(slot)).is_some();
        let written = diff.with_news.iter().copied().filter(|&slot| !is_routine(slot));
        let entered = diff.entrants.iter().map(|entrant| entrant.slot);
        let come_or_gone = entered.clone().chain(diff.leaves.iter().map(|&(slot, _)| slot));
        let referrers =
            come_or_gone.flat_map(|slot| world.states.referrers().of(world.net_id_at(held.row(slot))));
        for slot in written.chain(entered).chain(referrers.filter_map(|row| held.slot_of(row))) {
            if !diff.leaving.contains(slot)
                && readable(outgoing, slot)
                    .any(|(key, stored)| list.of(outgoing, stored) != self.get(slot, key))
            {
                outdated(slot);
            }
        }
    }

    pub(super) fn updates(
        &self,
        outgoing: &Outgoing<'_>,
        slot: Slot,
        list: &mut TargetList,
        mut write: impl FnMut(u8, Update<'_>),
    ) {
        for (key, stored) in readable(outgoing, slot) {
            list.update(outgoing, stored, self.get(slot, key))
                .into_iter()
                .for_each(|update| write(key, update));
        }
    }

    /// The [`updates`](Self::updates) have been sent, with the removals of what the viewer may no longer read.
    pub(super) fn note_sent(&mut self, outgoing: &Outgoing<'_>, slot: Slot, list: &mut TargetList) {
        let mut is_listed = [false; 256];
        for (key, stored) in readable(outgoing, slot) {
            let now = list.of(outgoing, stored);
            if !now.is_empty() {
                now.clone_into(self.0.entry((slot, key)).or_default());
                is_listed[usize::from(key)] = true;
            }
        }
        self.forget(slot, |key| !is_listed[usize::from(key)]);
    }

    #[inline]
    pub(super) fn forget(&mut self, slot: Slot, which: impl Fn(u8) -> bool) {
        if !self.0.is_empty() {
            self.0.extract_if((slot, 0)..=(slot, u8::MAX), |&(_, key), _| which(key)).for_each(drop);
        }
    }

    fn get(&self, slot: Slot, key: u8) -> &[u8] {
        self.0.get(&(slot, key)).map_or(&[], Vec::as_slice)
    }
}

fn readable<'a>(outgoing: &Outgoing<'a>, slot: Slot) -> impl Iterator<Item = (u8, &'a Stored)> + use<'a> {
    let (viewer, row) = (outgoing.viewer, outgoing.held.row(slot));
    let entries = outgoing.world.states.get(row).into_iter().flat_map(|state| state.components.entries());
    entries.filter(move |it| viewer.may_read(row, it.now.audience)).map(|it| (it.key as u8, &it.now.value))
}
