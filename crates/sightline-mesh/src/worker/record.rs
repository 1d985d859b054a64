//! What a worker has told its subscribers of one entity.

use sightline::internal::{Snapshot, Written};
use sightline::{Entity, FarState, NetId, World};

use super::subscribers::{Mask, Subscribers};
use crate::Result;
use crate::message::{Entry, Portrait, Stamp};

#[derive(Debug)]
pub(super) struct Record {
    pub(super) entity: Entity,
    pub(super) stamp: Stamp,
    pub(super) jumps: u32,
    pub(super) holders: Mask,
    /// Who has wanted it in this period, and in the one before.
    pub(super) wanted: [Mask; 2],
    /// Who knew it under its last worker, and has yet to hear from this one.
    pub(super) expectant: Mask,
    /// Who had its marker until the far publisher lost track of it, in this tick.
    pub(super) unmarked: Mask,
    pub(super) is_passenger: bool,
    pub(super) is_pawn: bool,
    was_pawn: bool,
    moved: bool,
    changed: bool,
    /// Its marker as of its last change. The pose is out of date.
    marker: Option<Box<FarState>>,
}

impl Record {
    pub(super) fn new(entity: Entity, stamp: Stamp) -> Self {
        Self {
            entity,
            stamp,
            jumps: 0,
            holders: 0,
            wanted: [0; 2],
            expectant: 0,
            unmarked: 0,
            is_passenger: false,
            is_pawn: false,
            was_pawn: false,
            moved: false,
            changed: false,
            marker: None,
        }
    }

    pub(super) fn forget(&mut self, subscriber: Mask) {
        let [recently, earlier] = &mut self.wanted;
        for mask in [&mut self.holders, &mut self.expectant, &mut self.unmarked, recently, earlier] {
            *mask &= !subscriber;
        }
    }

    pub(super) fn note(
        &mut self,
        world: &World,
        written: Written,
        subscribers: &mut Subscribers,
    ) -> Result<()> {
        (self.moved, self.changed) = (written.moved, written.changed || written.teleported);
        self.jumps = self.jumps.wrapping_add(written.teleported.into());
        if !self.changed {
            return Ok(());
        }
        let marker = world.far_state(self.entity)?.map(Box::new);
        // Who may see a marker can't wait for its period, so it starts anew.
        let visibility =
            |state: &FarState| (state.scope, state.radius, state.audience, state.owner, state.party);
        if written.teleported || marker.as_deref().map(visibility) != self.marker.as_deref().map(visibility) {
            let Written { net_id, teleported, .. } = written;
            let marked = subscribers.far.forget(net_id);
            subscribers.write(marked.into(), || Entry::Unmark { net_id, teleported });
            self.unmarked |= Mask::from(marked);
        }
        self.marker = marker;
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        world: &World,
        net_id: NetId,
        subscribers: &mut Subscribers,
    ) -> Result<()> {
        let holders = self.wanted[0] | self.wanted[1];
        let (gained, kept) = (holders & !self.holders, holders & self.holders);
        if gained != 0 {
            let portrait = self.portrait(world.snapshot(self.entity)?);
            subscribers.write(gained, || Entry::Enter(portrait));
        }
        if kept != 0 && (self.changed || self.is_pawn != self.was_pawn) {
            let portrait = self.portrait(world.snapshot_of_changes(self.entity)?);
            subscribers.write(kept, || Entry::Change(portrait));
        } else if self.moved {
            let pose = world.pose(self.entity)?;
            subscribers.write(kept, || Entry::Pose(net_id, pose));
        }
        subscribers.write((self.holders | self.expectant) & !holders, || Entry::Absent(net_id, self.stamp));
        (self.holders, self.expectant, self.was_pawn) = (holders, 0, self.is_pawn);
        (self.moved, self.changed) = (false, false);

        let unmarked = std::mem::take(&mut self.unmarked) as u64;
        if self.marker.is_some() {
            if !subscribers.far.is_due(net_id) {
                subscribers.far.keep(net_id);
            } else if let Some(state) = world.far_state(self.entity)? {
                subscribers.far.offer_inherited(state, unmarked)?;
            }
        }
        Ok(())
    }

    fn portrait(&self, snapshot: Snapshot) -> Box<Portrait> {
        let Self { stamp, jumps, is_pawn, .. } = *self;
        Box::new(Portrait { stamp, jumps, is_pawn, snapshot: snapshot.without_secrets() })
    }
}
