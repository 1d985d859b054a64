//! Passengers and what they ride.
//!
//! A rounded rotation would swing a passenger far from the pivot by metres. So a carrier's full rotation is
//! kept too, for the viewers that hold one of its passengers.

use super::{Touch, World};
use crate::ids::Row;
use crate::wire::{Remainder, WirePose, encode_quat};
use crate::{Entity, Error, Pose, Result, RotationForm, WORLD_EXTENT};

/// An entity's place among carriers, as of the last commit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Berth {
    pub(super) carrier: Option<Entity>,
    /// The code of its full rotation, and when that last changed. It is 0 until it first carries something, and kept
    /// up from then on, or the comings and goings of hidden passengers would show.
    pub(super) full_rotation: u64,
    turned_at: u64,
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
        if self.is_or_carries(row, carrier_row) {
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

    pub(super) fn is_or_carries(&self, row: Row, other: Row) -> bool {
        let has_passengers = !self.passengers.members(row).is_empty();
        row == other || (has_passengers && self.carriers_of(other).any(|above| above == row))
    }

    /// Notes that the entity has moved, and with it the frames of all that ride it.
    #[inline]
    pub(super) fn outdate_frames(&mut self, row: Row) {
        if !self.bodies[row.index()].ordinary
            && let Some((carrier, _)) = self.last_frame
            && (carrier == row || !self.passengers.members(row).is_empty())
        {
            self.last_frame = None;
        }
    }

    /// The entity's pose as clients get it. Those for which it `is_carrier` get its full rotation.
    #[inline]
    pub(crate) fn wire_pose(&self, row: Row, is_carrier: bool) -> (RotationForm, WirePose) {
        let pose = self.bodies[row.index()].quantised.pose;
        if is_carrier {
            (RotationForm::Full, WirePose { rotation: self.berths[row.index()].full_rotation, ..pose })
        } else {
            (self.class_at(row).format.form, pose)
        }
    }

    /// What [`wire_pose`](Self::wire_pose) leaves out.
    pub(crate) fn remainder(&self, row: Row) -> Remainder {
        let body = &self.bodies[row.index()];
        Remainder::new(&body.pose, &body.quantised.pose, self.class_at(row).format.precision)
    }

    /// Whether a carrier's full rotation has changed in this tick.
    pub(crate) fn has_turned(&self, row: Row) -> bool {
        self.berths[row.index()].turned_at == self.tick
    }

    /// Brings a carrier's full rotation up to date, and says whether it has changed.
    pub(super) fn turn(&mut self, row: Row) -> bool {
        let former = self.berths[row.index()].full_rotation;
        let code = if former == 0 { 0 } else { self.encode_full_rotation(row) };
        if code != former {
            (self.berths[row.index()].full_rotation, self.berths[row.index()].turned_at) = (code, self.tick);
        }
        code != former
    }

    /// Never 0, which would stand for three parts that are too long together.
    fn encode_full_rotation(&self, row: Row) -> u64 {
        encode_quat(self.bodies[row.index()].pose.rotation.to_quat())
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
        self.inherit_teleports(row);
        let frame = self.frame_within(carrier);
        let mut pose = frame.relative(&self.pose_in_scope(row));
        pose.position = pose.position.map(|axis| axis.clamp(-WORLD_EXTENT, WORLD_EXTENT));
        self.bodies[row.index()].pose = pose;
        self.attach(row, carrier);
        self.last_frame = carrier.map(|carrier| (carrier, frame));
    }

    /// A passenger that has been through a carrier's teleport takes the news with it when it gets off, or
    /// a client that has yet to hear would draw it gliding all that way.
    fn inherit_teleports(&mut self, row: Row) {
        let (mut latest, mut in_this_tick) = (0, false);
        for carrier in self.carriers_of(row) {
            latest = latest.max(self.traits[carrier.index()].teleported_at);
            in_this_tick |= self.bodies[carrier.index()].touch.has(Touch::TELEPORTED);
        }
        let traits = &mut self.traits[row.index()];
        if latest > traits.boarded_at {
            traits.teleported_at = traits.teleported_at.max(latest);
        }
        if in_this_tick {
            self.touch(row, Touch::TELEPORTED);
        }
    }

    pub(super) fn attach(&mut self, row: Row, carrier: Option<Row>) {
        self.outdate_frames(row);
        let former = std::mem::replace(&mut self.traits[row.index()].carrier, carrier);
        self.passengers.transfer(row, former, carrier);
        if let Some(carrier) = carrier {
            self.bodies[carrier.index()].ordinary = false;
            if self.berths[carrier.index()].full_rotation == 0 {
                self.berths[carrier.index()].full_rotation = self.encode_full_rotation(carrier);
            }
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
            let mut depth = 0;
            if let Some(carrier) = self.traits[row.index()].carrier {
                let traits = &self.traits[carrier.index()];
                depth = self.berths[carrier.index()].depth + 1;
                let displaced_at = traits.displaced_at.max(self.traits[row.index()].displaced_at);
                self.traits[row.index()].displaced_at = displaced_at;
                self.anchors[row.index()] = self.anchors[carrier.index()];
                if self.motion.has_news(carrier) {
                    self.motion.announce(row);
                }
                self.file(row, displaced_at == self.tick);
            }
            let berth = &mut self.berths[row.index()];
            *berth = Berth { depth, former_depth: berth.depth, refreshed_at: self.tick, ..*berth };
            self.shaken.extend(self.passengers.members(row));
        }
    }

    pub(super) fn pose_in_scope(&self, row: Row) -> Pose {
        self.frame_within(self.traits[row.index()].carrier).then(&self.bodies[row.index()].pose)
    }

    /// The frame that passengers of `carrier` are in.
    fn frame_within(&self, carrier: Option<Row>) -> Pose {
        let mut inner = Pose::default();
        for row in std::iter::successors(carrier, |row| self.traits[row.index()].carrier) {
            if let Some((_, frame)) = self.last_frame.filter(|&(known, _)| known == row) {
                return frame.then(&inner);
            }
            inner = self.bodies[row.index()].pose.then(&inner);
        }
        inner
    }
}
