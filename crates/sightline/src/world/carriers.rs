//! Passengers and what they ride.
//!
//! A passenger's frame is its carrier's pose *as replicated*, after rounding. Server and clients thus
//! agree on where it is, however long the lever that a rounded rotation turns.

use super::{Touch, World};
use crate::ids::Row;
use crate::{Audience, Entity, Error, Pose, Result, WORLD_EXTENT};

/// An entity's place among carriers, as of the last commit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Berth {
    pub(super) carrier: Option<Row>,
    /// The nearest carrier above it that not everyone may see.
    pub(crate) guard: Option<Row>,
    /// How many carriers are above it.
    pub(crate) depth: u32,
    former_depth: u32,
    refreshed_at: u64,
    /// When a search for root carriers last came through here.
    climbed_at: u64,
}

impl World {
    /// What the entity rides.
    pub fn carrier(&self, entity: Entity) -> Result<Option<Entity>> {
        Ok(self.traits[self.row(entity)?.index()].carrier.map(|carrier| self.handle(carrier)))
    }

    /// Those that ride the entity directly.
    pub fn passengers(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.passengers.members(self.row(entity)?).iter().map(|&row| self.handle(row)))
    }

    /// The entity's pose in its scope, whatever it rides.
    pub fn world_pose(&self, entity: Entity) -> Result<Pose> {
        self.row(entity).map(|row| self.pose_in_scope(row))
    }

    /// Puts `passenger` on `carrier`, where it stands. From now on its pose is local to the carrier.
    pub fn board(&mut self, passenger: Entity, carrier: Entity) -> Result<()> {
        let (row, carrier_row) = (self.row(passenger)?, self.row(carrier)?);
        if row == carrier_row || self.carriers_of(carrier_row).any(|above| above == row) {
            return Err(Error::CarrierCycle { passenger, carrier });
        }
        if self.traits[row.index()].scope != self.traits[carrier_row.index()].scope {
            return Err(Error::DifferentScopes { passenger, carrier });
        }
        self.reframe(row, Some(carrier_row));
        Ok(())
    }

    /// Sets the entity down where it is, off all carriers.
    pub fn alight(&mut self, entity: Entity) -> Result<()> {
        self.row(entity).map(|row| self.reframe(row, None))
    }

    /// From the entity's own carrier up to its root carrier.
    #[inline]
    pub(crate) fn carriers_of(&self, row: Row) -> impl Iterator<Item = Row> {
        std::iter::successors(self.traits[row.index()].carrier, |row| self.traits[row.index()].carrier)
    }

    /// The depth that clients knew before this tick.
    pub(crate) fn former_depth(&self, row: Row) -> u32 {
        let berth = &self.berths[row.index()];
        if berth.refreshed_at == self.tick { berth.former_depth } else { berth.depth }
    }

    /// Changes the entity's carrier without moving it.
    pub(super) fn reframe(&mut self, row: Row, carrier: Option<Row>) {
        let former = self.traits[row.index()].carrier;
        if former == carrier {
            return;
        }
        let in_world = self.pose_in_scope(row);
        let mut pose = self.frame_within(carrier).relative(&in_world);
        pose.position = pose.position.map(|axis| axis.clamp(-WORLD_EXTENT, WORLD_EXTENT));
        self.bodies[row.index()].pose = pose;
        self.attach(row, carrier);
    }

    pub(super) fn attach(&mut self, row: Row, carrier: Option<Row>) {
        let former = std::mem::replace(&mut self.traits[row.index()].carrier, carrier);
        self.passengers.transfer(row, former, carrier);
        if let Some(carrier) = carrier {
            self.bodies[carrier.index()].ordinary = false;
            self.has_had_passengers = true;
        }
        self.touch(row, Touch::CHANGED);
    }

    /// Notes that something has happened to the entity that its passengers or its place in the grid
    /// depend on. Its whole family is refreshed once, when every member's own changes are in.
    pub(super) fn shake(&mut self, mut row: Row) {
        while std::mem::replace(&mut self.berths[row.index()].climbed_at, self.tick) != self.tick {
            match self.traits[row.index()].carrier {
                Some(carrier) => row = carrier,
                None => self.shaken.push(row),
            }
        }
    }

    /// Walks down from each shaken root. For interest, a passenger stands where its root carrier does.
    pub(super) fn refresh_families(&mut self) {
        while let Some(row) = self.shaken.pop() {
            let (mut depth, mut guard) = (0, None);
            if let Some(carrier) = self.traits[row.index()].carrier {
                let (above, traits) = (&self.berths[carrier.index()], &self.traits[carrier.index()]);
                depth = above.depth + 1;
                guard = if traits.audience == Audience::Everyone { above.guard } else { Some(carrier) };
                let displaced_at = traits.displaced_at.max(self.traits[row.index()].displaced_at);
                self.traits[row.index()].displaced_at = displaced_at;
                self.anchors[row.index()] = self.anchors[carrier.index()];
                if self.motion.has_news(carrier) {
                    self.motion.announce(row);
                }
                self.file(row, displaced_at == self.tick);
            }
            let berth = &mut self.berths[row.index()];
            *berth = Berth { depth, guard, former_depth: berth.depth, refreshed_at: self.tick, ..*berth };
            self.shaken.extend(self.passengers.members(row));
        }
    }

    pub(super) fn pose_in_scope(&self, row: Row) -> Pose {
        self.frame_within(self.traits[row.index()].carrier).then(&self.bodies[row.index()].pose)
    }

    /// The frame that passengers of `carrier` are in.
    fn frame_within(&self, carrier: Option<Row>) -> Pose {
        let chain = carrier.into_iter().flat_map(|row| [row].into_iter().chain(self.carriers_of(row)));
        chain.fold(Pose::default(), |inner, row| {
            let format = &self.class_at(row).format;
            format.decode(&format.encode(&self.bodies[row.index()].pose)).then(&inner)
        })
    }
}
