//! Boarding a carrier that another worker speaks for. The passenger is handed over, and boards there.

use serde::{Deserialize, Serialize};
use sightline::{Entity, NetId};

use super::Shard;
use crate::Result;

/// How many seconds a passenger goes after its carrier.
const BOARDING_TIME: u32 = 2;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Boarding {
    pub(super) carrier: NetId,
    ticks_left: u32,
}

impl Shard {
    /// Like [`World::board`](sightline::World::board), but the carrier may be a ghost. The passenger is then
    /// set down and handed to the carrier's worker, where it boards a few ticks later. It stays on foot if it
    /// doesn't find the carrier in its scope within 2 s.
    pub fn board(&mut self, passenger: Entity, carrier: NetId) -> Result<()> {
        let net_id = self.world().net_id(passenger)?;
        if let Some(carrier) = self.world().find(carrier) {
            self.boardings.remove(&net_id);
            return Ok(self.world_mut().board(passenger, carrier)?);
        }
        self.ghosts().find(carrier).ok_or(sightline::Error::UnknownNetId(carrier))?;
        self.world_mut().alight(passenger)?;
        self.boardings.insert(net_id, Boarding { carrier, ticks_left: BOARDING_TIME * self.tick_rate });
        Ok(())
    }

    pub(super) fn complete_boardings(&mut self) {
        let world = self.source.world_mut();
        self.boardings.retain(|&passenger, boarding| {
            boarding.ticks_left = boarding.ticks_left.saturating_sub(1);
            match (world.find(passenger), world.find(boarding.carrier)) {
                (Some(passenger), Some(carrier)) => {
                    if let Err(error) = world.board(passenger, carrier) {
                        tracing::debug!(%error, "a passenger stays on foot");
                    }
                    false
                }
                (passenger, _) => passenger.is_some() && boarding.ticks_left > 0,
            }
        });
    }
}
