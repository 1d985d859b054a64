//! Each entity's pose as clients get it.
//!
//! A rounded rotation would swing a passenger far from the pivot by metres. So a carrier's full rotation is
//! kept too, for the viewers that hold one of its passengers.

use std::ops::{Index, IndexMut};

use crate::ids::{ClassId, Entity, Row};
use crate::pool::{Place, Pool};
use crate::pose::{Rotation, RotationForm};
use crate::time::Tick;
use crate::wire::{WirePose, encode_quat};

/// An entity's rounded pose, and the carrier that it is relative to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PoseState {
    pose: WirePose,
    /// The code of its full rotation, which is never 0, or 0 if it has never carried anything.
    full_rotation: u64,
    /// The bits of its carrier's handle, or 0.
    carrier: u64,
}

impl PoseState {
    /// `form` is its class's.
    #[inline]
    pub(super) fn sent_as(&self, form: RotationForm, is_carrier: bool) -> (RotationForm, WirePose) {
        if is_carrier && self.full_rotation != 0 {
            return (RotationForm::Full, WirePose { rotation: self.full_rotation, ..self.pose });
        }
        (form, self.pose)
    }

    pub(super) fn carrier(&self) -> Option<Entity> {
        (self.carrier != 0).then(|| Entity::from_bits(self.carrier))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PublishedPose {
    pub(crate) rounded: WirePose,
    pub(crate) class: ClassId,
    /// The number of its newest entry in the history.
    pub(super) newest_entry: u64,
    ride: Place,
}

/// What only carriers and passengers have. The first two are as in a [`PoseState`].
#[derive(Clone, Copy, Debug, Default)]
struct Ride {
    full_rotation: u64,
    carrier: u64,
    /// When its full rotation last changed.
    turned_at: Tick,
}

#[derive(Debug, Default)]
pub(super) struct Poses {
    rows: Vec<PublishedPose>,
    rides: Pool<Ride>,
}

impl Index<Row> for Poses {
    type Output = PublishedPose;

    fn index(&self, row: Row) -> &PublishedPose {
        &self.rows[row.index()]
    }
}

impl IndexMut<Row> for Poses {
    fn index_mut(&mut self, row: Row) -> &mut PublishedPose {
        &mut self.rows[row.index()]
    }
}

impl Poses {
    pub(super) fn resize(&mut self, rows: usize) {
        self.rows.resize(rows, PublishedPose::default());
    }

    /// Its pose and the state of it, unless the row is newer than the last tick.
    pub(super) fn get(&self, row: Row) -> Option<(PublishedPose, PoseState)> {
        Some((*self.rows.get(row.index())?, self.state(row)))
    }

    #[inline]
    pub(super) fn state(&self, row: Row) -> PoseState {
        let &Ride { full_rotation, carrier, .. } = self.ride(row);
        PoseState { pose: self[row].rounded, full_rotation, carrier }
    }

    pub(super) fn turned_at(&self, row: Row) -> Tick {
        self.ride(row).turned_at
    }

    /// Forgets the row's last entity. A new one that `has_carried` has been given its full rotation already.
    pub(super) fn spawn(&mut self, row: Row, class: ClassId, has_carried: bool) {
        let full_rotation = self.ride(row).full_rotation;
        self.rides.release(self[row].ride);
        self[row] = PublishedPose { class, ..PublishedPose::default() };
        if has_carried {
            self.ride_mut(row).full_rotation = full_rotation;
        }
    }

    pub(super) fn start_carrying(&mut self, row: Row, rotation: Rotation) {
        self.ride_mut(row).full_rotation = encode_quat(rotation.to_quat());
    }

    pub(super) fn set_carrier(&mut self, row: Row, carrier: Option<Entity>) {
        let carrier = carrier.map_or(0, Entity::to_bits);
        if self.ride(row).carrier != carrier {
            self.ride_mut(row).carrier = carrier;
        }
    }

    /// Brings a carrier's full rotation up to date, and says whether it has changed.
    #[inline]
    pub(super) fn turn(&mut self, row: Row, rotation: Rotation, tick: Tick) -> bool {
        let former = self.ride(row).full_rotation;
        if former == 0 {
            return false;
        }
        self.start_carrying(row, rotation);
        let ride = self.ride_mut(row);
        ride.turned_at = if ride.full_rotation == former { ride.turned_at } else { tick };
        ride.full_rotation != former
    }

    #[inline]
    fn ride(&self, row: Row) -> &Ride {
        &self.rides[self[row].ride]
    }

    fn ride_mut(&mut self, row: Row) -> &mut Ride {
        self.rides.own(&mut self.rows[row.index()].ride)
    }
}
