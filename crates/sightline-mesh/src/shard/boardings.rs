//! Boarding a carrier that another worker owns. The passenger is handed over, and boards there.

use std::collections::BTreeMap;

use sightline::{Entity, NetId, World};

use crate::error::Result;
use crate::message::Boarding;

/// For how many seconds a passenger follows its carrier from worker to worker.
const BOARDING_TIME: u32 = 2;

#[derive(Debug)]
pub(crate) struct Boardings {
    by_passenger: BTreeMap<NetId, Boarding>,
    time_limit: u32,
}

impl Boardings {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self { by_passenger: BTreeMap::new(), time_limit: BOARDING_TIME * tick_rate }
    }

    pub(super) fn len(&self) -> usize {
        self.by_passenger.len()
    }

    pub(crate) fn carrier(&self, passenger: NetId) -> Option<NetId> {
        self.by_passenger.get(&passenger).map(|boarding| boarding.carrier)
    }

    pub(super) fn insert(&mut self, passenger: NetId, boarding: Boarding) {
        self.by_passenger.insert(passenger, boarding);
    }

    pub(crate) fn remove(&mut self, passenger: NetId) -> Option<Boarding> {
        self.by_passenger.remove(&passenger)
    }

    pub(super) fn board(
        &mut self,
        own: &mut World,
        ghosts: &World,
        passenger: Entity,
        carrier: NetId,
    ) -> Result<()> {
        let net_id = own.net_id(passenger)?;
        if let Some(carrier) = own.find(carrier) {
            self.remove(net_id);
            return Ok(own.board(passenger, carrier)?);
        }
        ghosts.find(carrier).ok_or(sightline::Error::UnknownNetId(carrier))?;
        own.alight(passenger)?;
        self.insert(net_id, Boarding { carrier, ticks_left: self.time_limit });
        Ok(())
    }

    /// Boards those who have reached their carrier's worker.
    pub(super) fn complete(&mut self, world: &mut World) {
        self.by_passenger.retain(|&passenger, boarding| {
            boarding.ticks_left = boarding.ticks_left.saturating_sub(1);
            let Some(passenger) = world.find(passenger) else { return false };
            let Some(carrier) = world.find(boarding.carrier) else { return boarding.ticks_left > 0 };
            if let Err(error) = world.board(passenger, carrier) {
                tracing::debug!(%error, "a passenger stays on foot");
            }
            false
        });
    }
}
