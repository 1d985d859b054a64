//! Which subscribers hold one of a worker's entities, and the entries that keep them up to date.

use sightline::copy::{Continuity, Snapshot, Written};
use sightline::{Entity, FarState, NetId, World};

use super::subscribers::{GATEWAYS, Mask, Subscribers};
use crate::error::Result;
use crate::id::NodeId;
use crate::message::{EntityState, Entry, FeedState, Forward, Stamp};

#[derive(Debug)]
pub(super) struct Record {
    pub(super) entity: Entity,
    pub(super) stamp: Stamp,
    teleports: u32,
    pub(super) masks: Masks,
    pub(super) flags: Flags,
    /// Its marker as of its last change. The pose is out of date.
    marker: Option<Box<FarState>>,
}

#[derive(Debug, Default)]
pub(super) struct Masks {
    pub(super) holders: Mask,
    /// Who has wanted it in this linger period, and in the one before.
    pub(super) wanted: [Mask; 2],
    /// Who waits to hear that this worker owns it, after a handover or a query.
    pub(super) awaiting: Mask,
    /// Who had its marker until the far publisher forgot it, in this tick.
    unmarked: Mask,
}

#[derive(Debug, Default)]
pub(super) struct Flags {
    pub(super) is_passenger: bool,
    pub(super) is_pawn: bool,
    was_pawn: bool,
    moved: bool,
    changed: bool,
    reconsidered: bool,
}

impl Record {
    pub(super) fn new(entity: Entity, stamp: Stamp) -> Self {
        Self { entity, stamp, teleports: 0, masks: Masks::default(), flags: Flags::default(), marker: None }
    }

    pub(super) fn inherited(entity: Entity, state: &FeedState, subscribers: &Subscribers) -> Self {
        let mask = |nodes: &[NodeId]| nodes.iter().fold(0, |mask, &node| mask | subscribers.bit(node));
        let (held, unmarked) = (mask(&state.holders), mask(&state.marker_holders));
        // Gateways keep it until the next linger period ends, and workers until this one does.
        let wanted = [held & GATEWAYS, held];
        let masks = Masks { holders: 0, wanted, awaiting: held | unmarked, unmarked };
        Self { teleports: state.teleports, masks, ..Self::new(entity, state.stamp) }
    }

    pub(super) fn hand_over(self, net_id: NetId, new_owner: NodeId, out: &mut Subscribers) -> FeedState {
        let (marked, forward) = (Mask::from(out.far.forget(net_id)), Forward { new_owner, accepted: false });
        out.write(self.masks.holders | marked, || Entry::HandedOver(net_id, self.stamp, forward));
        let [holders, marker_holders] = [self.masks.holders, marked].map(|mask| out.nodes(mask));
        FeedState { holders, marker_holders, ..self.feed_state() }
    }

    /// Without its holders.
    pub(super) fn feed_state(&self) -> FeedState {
        FeedState {
            stamp: self.stamp,
            teleports: self.teleports,
            holders: Vec::new(),
            marker_holders: Vec::new(),
        }
    }

    pub(super) fn continuity(&self) -> Continuity {
        Continuity { incarnation: self.stamp.incarnation, teleports: self.teleports }
    }

    pub(super) fn forget(&mut self, subscriber: Mask) {
        let Masks { holders, wanted: [recently, earlier], awaiting, unmarked } = &mut self.masks;
        [holders, recently, earlier, awaiting, unmarked].into_iter().for_each(|mask| *mask &= !subscriber);
    }

    pub(super) fn note(&mut self, world: &World, written: Written, out: &mut Subscribers) -> Result<()> {
        let Written { net_id, moved, changed, teleported, reconsidered, .. } = written;
        self.flags.reconsidered = reconsidered;
        (self.flags.moved, self.flags.changed) = (moved, changed || teleported);
        self.teleports = self.teleports.wrapping_add(teleported.into());
        if !self.flags.changed {
            return Ok(());
        }
        let marker = world.far_state(self.entity)?.map(Box::new);
        // A change in who may see a marker can't wait for the marker's period, so it is dropped and sent anew.
        let visibility = |far: &FarState| (far.scope, far.radius, far.audience, far.owner, far.party);
        if teleported || marker.as_deref().map(visibility) != self.marker.as_deref().map(visibility) {
            let marked = Mask::from(out.far.forget(net_id));
            out.write(marked, || Entry::Unmark { net_id, teleported });
            self.masks.unmarked |= marked;
        }
        self.marker = marker;
        Ok(())
    }

    pub(super) fn write(&mut self, world: &World, net_id: NetId, out: &mut Subscribers) -> Result<()> {
        let Masks { holders: former, wanted, awaiting, unmarked } = self.masks;
        let holders = wanted[0] | wanted[1];
        let (gained, kept) = (holders & !former, holders & former);
        if gained != 0 {
            let state = self.state(Snapshot::of(world, self.entity)?);
            out.write(gained, || Entry::Enter(state));
        }
        if kept != 0 && (self.flags.changed || self.flags.is_pawn != self.flags.was_pawn) {
            let state = self.state(Snapshot::of_changes(world, self.entity)?);
            out.write(kept, || Entry::Change(state));
        } else if self.flags.moved {
            let pose = world.pose(self.entity)?;
            out.write(kept, || Entry::Pose(net_id, pose));
        }
        out.write((former | awaiting) & !holders, || Entry::Absent(net_id, self.stamp));
        self.masks = Masks { holders, wanted, awaiting: 0, unmarked: 0 };
        self.flags = Flags {
            was_pawn: self.flags.is_pawn,
            moved: false,
            changed: false,
            reconsidered: false,
            ..self.flags
        };

        if self.marker.is_some() {
            if !out.far.is_due(net_id) {
                out.far.keep(net_id);
            } else if let Some(state) = world.far_state(self.entity)? {
                out.far.offer_inherited(state, unmarked as u64)?;
            }
        }
        Ok(())
    }

    fn state(&self, snapshot: Snapshot) -> Box<EntityState> {
        let (snapshot, is_pawn) = (snapshot.without_secrets(), self.flags.is_pawn);
        Box::new(EntityState {
            stamp: self.stamp,
            teleports: self.teleports,
            is_pawn,
            is_reconsidered: self.flags.reconsidered,
            snapshot,
        })
    }
}
