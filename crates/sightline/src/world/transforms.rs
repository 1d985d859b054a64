//! Each entity's pose, and the hierarchy of passengers and carriers that it is relative to.

use std::ops::Index;

use super::dirty::{Dirty, Writes};
use super::entities::Entities;
use super::groups::Groups;
use crate::ids::{Entity, Row};
use crate::pool::{Place, Pool};
use crate::pose::{Pose, Rotation, WORLD_EXTENT};
use crate::simd::prefetch;
use crate::time::Tick;

/// An entity's pose as it was written, taken apart so that `lineage` fits in its padding.
#[derive(Clone, Debug, Default)]
struct Transform {
    position: [f64; 3],
    rotation: Rotation,
    lineage: Place,
}

/// What only those have that ride, carry or teleport. The depth and the ticks are as of the last commit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lineage {
    pub(crate) carrier: Option<Row>,
    /// How many carriers are above it.
    pub(crate) depth: u32,
    pub(crate) teleported_at: Tick,
    pub(crate) boarded_at: Tick,
    /// When a carrier of it last spawned, teleported or boarded.
    carried_off_at: Tick,
    /// It never goes back to false, or the comings and goings of hidden passengers would show.
    pub(crate) has_carried: bool,
    committed_carrier: Option<Entity>,
    /// Its depth until `refreshed_at`.
    former_depth: u32,
    refreshed_at: Tick,
    /// When a search for root carriers last came through here.
    climbed_at: Tick,
}

#[derive(Debug, Default)]
pub(crate) struct Transforms {
    rows: Vec<Transform>,
    lineages: Pool<Lineage>,
    passengers: Groups<Row>,
    has_carriers: bool,
    /// Those that took their first passenger in this tick, each with its rotation then.
    new_carriers: Vec<(Row, Rotation)>,
    /// The carrier last boarded in this tick, and its frame, so that a chain is built without a climb for
    /// each link.
    last_frame: Option<(Row, Pose)>,
    /// Root carriers whose trees of passengers the commit has yet to refresh.
    stale: Vec<Row>,
    /// The passengers that it has refreshed, each after its carrier.
    refreshed: Vec<Row>,
}

impl Index<Row> for Transforms {
    type Output = Lineage;

    fn index(&self, row: Row) -> &Lineage {
        &self.lineages[self.rows[row.index()].lineage]
    }
}

impl Transforms {
    /// As it was written.
    #[inline]
    pub(crate) fn pose(&self, row: Row) -> Pose {
        let Transform { position, rotation, .. } = self.rows[row.index()];
        Pose { position, rotation }
    }

    pub(crate) fn prefetch(&self, row: Row) {
        prefetch(&self.rows[row.index()].lineage);
    }

    pub(super) fn is_displaced(&self, row: Row, tick: Tick, dirty: &Dirty) -> bool {
        dirty.of(row).has(Writes::DISPLACED) || (self.has_carriers && self[row].carried_off_at == tick)
    }

    pub(super) fn has_carriers(&self) -> bool {
        self.has_carriers
    }

    /// Until a game first uses carriers, this touches no memory of the entity.
    pub(crate) fn carrier(&self, row: Row) -> Option<Row> {
        if self.has_carriers { self[row].carrier } else { None }
    }

    /// From the entity's own carrier up to its root carrier.
    pub(crate) fn carriers_of(&self, row: Row) -> impl Iterator<Item = Row> {
        std::iter::successors(self.carrier(row), |&row| self[row].carrier)
    }

    pub(crate) fn passengers(&self, row: Row) -> &[Row] {
        self.passengers.members(row)
    }

    /// Whether it rides something, or has ever carried anything.
    pub(crate) fn has_family(&self, row: Row) -> bool {
        self.has_carriers && (self[row].carrier.is_some() || self[row].has_carried)
    }

    pub(crate) fn new_carriers(&self) -> &[(Row, Rotation)] {
        &self.new_carriers
    }

    pub(super) fn refreshed_passengers(&self) -> &[Row] {
        &self.refreshed
    }

    /// The depth that clients knew before `tick`.
    pub(crate) fn depth_before(&self, row: Row, tick: Tick) -> u32 {
        if self[row].refreshed_at == tick { self[row].former_depth } else { self[row].depth }
    }

    pub(super) fn is_or_carries(&self, row: Row, other: Row) -> bool {
        row == other
            || (!self.passengers(row).is_empty() && self.carriers_of(other).any(|above| above == row))
    }

    pub(crate) fn pose_in_scope(&self, row: Row) -> Pose {
        self.frame_within(self[row].carrier).then(&self.pose(row))
    }

    pub(super) fn spawn(&mut self, row: Row, pose: Pose) {
        self.rows.get(row.index()).into_iter().for_each(|former| self.lineages.release(former.lineage));
        row.fill(
            &mut self.rows,
            Transform { position: pose.position, rotation: pose.rotation, lineage: Place::default() },
        );
    }

    /// Sets its passengers down. Its carrier stays readable, since that decides who may hear of its end.
    pub(super) fn despawn(&mut self, row: Row, dirty: &mut Dirty) {
        while let Some(&passenger) = self.passengers(row).last() {
            self.reframe(passenger, None, dirty);
        }
        self.passengers.transfer(row, self[row].carrier, None);
    }

    /// For an entity that has been despawned, and so is nobody's passenger.
    pub(super) fn set_last_carrier(&mut self, row: Row, carrier: Option<Row>) {
        self.lineage_mut(row).carrier = carrier;
        self.has_carriers |= carrier.is_some();
    }

    #[inline]
    pub(super) fn set_pose(&mut self, row: Row, pose: Pose) {
        self.put(row, pose);
        self.invalidate_frames(row);
    }

    /// Changes the entity's carrier without moving it.
    pub(super) fn reframe(&mut self, row: Row, carrier: Option<Row>, dirty: &mut Dirty) {
        if self[row].carrier == carrier {
            return;
        }
        self.inherit_teleports(row, dirty);
        let frame = self.frame_within(carrier);
        let mut pose = frame.relative(&self.pose_in_scope(row));
        pose.position = pose.position.map(|axis| axis.clamp(-WORLD_EXTENT, WORLD_EXTENT));
        self.put(row, pose);
        self.attach(row, carrier, dirty);
        self.last_frame = carrier.map(|carrier| (carrier, frame));
    }

    /// Changes the entity's carrier, and leaves its local pose alone.
    pub(super) fn attach(&mut self, row: Row, carrier: Option<Row>, dirty: &mut Dirty) {
        self.invalidate_frames(row);
        let former = std::mem::replace(&mut self.lineage_mut(row).carrier, carrier);
        self.passengers.transfer(row, former, carrier);
        if let Some(carrier) = carrier.filter(|&carrier| !self[carrier].has_carried) {
            (self.lineage_mut(carrier).has_carried, self.has_carriers) = (true, true);
            self.new_carriers.push((carrier, self.pose(carrier).rotation));
        }
        dirty.mark(row, Writes::CHANGED);
    }

    /// Stamps this tick's teleports and boardings, and passes each carrier's news on to its passengers.
    pub(super) fn commit(&mut self, tick: Tick, entities: &Entities, dirty: &mut Dirty) {
        self.last_frame = None;
        for at in 0..dirty.rows().len() {
            let row = dirty.rows()[at];
            if (dirty.of(row) != Writes::MOVED || self.has_carriers) && entities.is_alive(row) {
                self.commit_row(row, tick, entities, dirty);
            }
        }
        while let Some(row) = self.stale.pop() {
            let (mut depth, mut is_carried_off) = (0, false);
            if let Some(carrier) = self[row].carrier {
                (depth, is_carried_off) = (self[carrier].depth + 1, self.is_displaced(carrier, tick, dirty));
                if dirty.of(carrier).has(Writes::NEWS) {
                    dirty.mark(row, Writes::CHANGED);
                }
                self.refreshed.push(row);
            }
            let it = self.lineage_mut(row);
            let carried_off_at = if is_carried_off { tick } else { it.carried_off_at };
            *it = Lineage { depth, former_depth: it.depth, carried_off_at, refreshed_at: tick, ..*it };
            self.stale.extend(self.passengers.members(row));
        }
    }

    pub(super) fn finish(&mut self) {
        self.new_carriers.clear();
        self.refreshed.clear();
    }

    #[inline]
    fn put(&mut self, row: Row, Pose { position, rotation }: Pose) {
        let it = &mut self.rows[row.index()];
        (it.position, it.rotation) = (position, rotation);
    }

    fn lineage_mut(&mut self, row: Row) -> &mut Lineage {
        self.lineages.own(&mut self.rows[row.index()].lineage)
    }

    fn commit_row(&mut self, mut row: Row, tick: Tick, entities: &Entities, dirty: &mut Dirty) {
        if self.rows[row.index()].lineage.is_default() && !dirty.of(row).has(Writes::TELEPORTED) {
            return;
        }
        let it = self.lineage_mut(row);
        let carrier = it.carrier.map(|carrier| entities.handle(carrier));
        if std::mem::replace(&mut it.committed_carrier, carrier) != carrier {
            dirty.mark(row, Writes::BOARDED);
        }
        let writes = dirty.of(row);
        let stamp = |at: &mut Tick, what| *at = if writes.has(what) { tick } else { *at };
        stamp(&mut it.teleported_at, Writes::TELEPORTED);
        stamp(&mut it.boarded_at, Writes::BOARDED);

        // A passenger's own move concerns nobody else, since for interest it stands where its root carrier does.
        let concerns_family = match carrier {
            Some(_) => writes.has(Writes::NEWS),
            None => writes.has(Writes::BOARDED) || (it.has_carried && !self.passengers(row).is_empty()),
        };
        while concerns_family && std::mem::replace(&mut self.lineage_mut(row).climbed_at, tick) != tick {
            match self[row].carrier {
                Some(carrier) => row = carrier,
                None => self.stale.push(row),
            }
        }
    }

    /// A passenger that has been through a carrier's teleport takes the news with it when it gets off, or
    /// a client that has yet to hear would draw it gliding all that way.
    fn inherit_teleports(&mut self, row: Row, dirty: &mut Dirty) {
        let latest = self.carriers_of(row).map(|carrier| self[carrier].teleported_at).max();
        if let Some(latest) = latest.filter(|&latest| latest > self[row].boarded_at) {
            self.lineage_mut(row).teleported_at = latest.max(self[row].teleported_at);
        }
        if self.carriers_of(row).any(|carrier| dirty.of(carrier).has(Writes::TELEPORTED)) {
            dirty.mark(row, Writes::TELEPORTED);
        }
    }

    /// Notes that the entity has moved, and with it the frames of all that ride it.
    #[inline]
    fn invalidate_frames(&mut self, row: Row) {
        if let Some((carrier, _)) = self.last_frame
            && self[row].has_carried
            && (carrier == row || !self.passengers(row).is_empty())
        {
            self.last_frame = None;
        }
    }

    /// The frame that passengers of `carrier` are in.
    fn frame_within(&self, carrier: Option<Row>) -> Pose {
        let mut inner = Pose::default();
        for row in std::iter::successors(carrier, |&row| self[row].carrier) {
            if let Some((_, frame)) = self.last_frame.filter(|&(known, _)| known == row) {
                return frame.then(&inner);
            }
            inner = self.pose(row).then(&inner);
        }
        inner
    }
}
