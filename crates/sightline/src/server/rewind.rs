//! Lag compensation.

use super::Server;
use crate::slots::Slot;
use crate::time::lag_for;
use crate::{Entity, Error, Pose, Result, ServerTime, ViewerId};

impl Server {
    /// The pose in its scope at which a viewer's client drew an entity, when its render time was `time`.
    /// Each [`Input`](crate::Input) comes with such a time.
    ///
    /// It is exact for an entity at full rate whose poses arrived, and otherwise it is the true path,
    /// which the client approximated. The viewer must hold the entity, and `time` must be within the
    /// last `rewind_history` seconds.
    pub fn rewind(&self, viewer: ViewerId, entity: Entity, time: ServerTime) -> Result<Pose> {
        let (record, row) = (self.viewers.get(viewer)?, self.world.row(entity)?);
        let Some(courier) = &record.courier else {
            let [key, value, expected] = ["payloads", "false", "true for a rewind"].map(String::from);
            return Err(Error::Setting { key, value, expected });
        };
        let slot = record.interest.held.slot_of(row).ok_or(Error::NotHeld { viewer, entity })?;
        let (newest, time) = (self.world.tick, time.ticks());
        let oldest = newest.saturating_sub(self.world.history.ticks);
        if !(oldest as f64..=newest as f64).contains(&time) {
            return Err(Error::OutsideHistory { time, oldest, newest });
        }
        // A client draws a slow entity later than the rest, and a new one where it entered.
        let drawn_at = |slot: Slot| {
            let lag = lag_for(record.schedule.pace(slot).effective_interval().into());
            (time - lag).max(oldest.max(courier.entered_at[slot.index()]) as f64)
        };
        Ok(self
            .world
            .pose_at(row, drawn_at(slot), &|carrier| record.interest.held.slot_of(carrier).map(drawn_at)))
    }
}
