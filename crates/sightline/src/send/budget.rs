//! The limit on one viewer's bytes, if it has one. Without one, everything is affordable.

use super::byte_budget::ByteBudget;
use super::pose_chooser::PAWN_DATAGRAMS;
use super::rationing::Rationing;
use super::recovery::Recovery;
use super::traffic::Traffic;
use crate::publish::Frame;

/// What only a viewer with a limit needs.
#[derive(Debug, Default)]
pub(super) struct Limited {
    pub(super) bytes: ByteBudget,
    pub(super) rationing: Rationing,
    pub(super) recovery: Recovery,
}

impl Limited {
    pub(super) fn allowance_for_poses(&self) -> usize {
        self.bytes.allowance(Traffic::Poses) + self.bytes.floor()
    }
}

#[derive(Debug, Default)]
pub(super) struct Budget(Option<Box<Limited>>);

impl Budget {
    /// Begins a tick. A limit of 0 is none. `predicted` is the size of the datagram of a pawn that is predicted.
    #[inline]
    pub(super) fn begin(&mut self, frame: &Frame<'_>, per_second: u32, predicted: Option<usize>) {
        if per_second == 0 {
            return self.0 = None;
        }
        let Limited { bytes, rationing, .. } = &mut **self.0.get_or_insert_default();
        let predicted = predicted.filter(|_| frame.tick - rationing.pawn_sent_at() <= frame.second());
        let [_, rounded, plain] = PAWN_DATAGRAMS;
        let pawn_sizes = &predicted.map_or([plain; 3], |exact| [exact, rounded, plain]);
        bytes.begin(per_second, frame.now, frame.world.config.tick_rate, pawn_sizes);
    }

    pub(super) fn limited(&self) -> Option<&Limited> {
        self.0.as_deref()
    }

    pub(super) fn limited_mut(&mut self) -> Option<&mut Limited> {
        self.0.as_deref_mut()
    }

    pub(super) fn has_turn(&mut self, class: Traffic) -> bool {
        self.limited_mut().is_none_or(|it| it.bytes.has_turn(class))
    }

    /// Pays for something that can wait, unless it has to.
    pub(super) fn take(&mut self, class: Traffic, size: usize) -> bool {
        self.limited_mut().is_none_or(|it| it.bytes.take(class, size))
    }

    /// Like [`take`](Self::take), for something that what went before it in the tick must not hold up.
    pub(super) fn take_early(&mut self, class: Traffic, size: usize) -> bool {
        self.limited_mut().is_none_or(|it| it.bytes.take_early(class, size))
    }

    /// Pays for something that goes now or never, unless it can't.
    pub(super) fn take_now(&mut self, class: Traffic, size: usize) -> bool {
        self.limited_mut().is_none_or(|it| it.bytes.take_now(class, size))
    }

    /// Pays for something that has to go.
    pub(super) fn spend(&mut self, class: Traffic, size: usize) {
        self.limited_mut().into_iter().for_each(|it| it.bytes.spend(class, size));
    }
}
