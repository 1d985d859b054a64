//! Players' comings and goings, as a worker answers its gateways.

use std::time::Duration;

use sightline::PlayerId;

use super::Worker;
use super::handover::{Cargo, Trail};
use super::seats::Seat;
use crate::message::{Mail, Visit};
use crate::{Dismissal, Game, NodeId, Result, Welcome};

impl<G: Game> Worker<G> {
    /// Gives a visit the player's seat, or says where to ask next. With a `name` it may make a seat.
    pub(super) fn claim(&mut self, gateway: NodeId, visit: Visit, name: Option<&str>) -> Result<()> {
        if let Some(seat) = self.shard.seats.get_mut(visit.player) {
            if (seat.gateway, seat.visit) != (gateway, visit) {
                self.peers.post(seat.gateway, Mail::Dismissed(seat.visit, Dismissal::Replaced));
                seat.rebind(gateway, visit);
            }
            return Ok(());
        }
        let lead = self.handovers.trails.get(&Cargo::Seat(visit.player)).map(|trail| match *trail {
            Trail::Underway => (self.peers.id, true),
            Trail::Arrived(heir, _) => (heir, false),
        });
        // A join follows a search, which has been down every trail but one that has only just begun.
        let Some(name) = name.filter(|_| !lead.is_some_and(|(_, is_underway)| is_underway)) else {
            self.peers.post(gateway, Mail::NoSeat(visit, lead.map(|(worker, _)| worker)));
            return Ok(());
        };
        let world = self.shard.source.world_mut();
        let pawn = match self.game.join(world, visit.player, name)? {
            Welcome::Pawn(pawn) => Some(world.net_id(pawn)?),
            Welcome::Spectator => None,
            Welcome::Refused(reason) => {
                self.peers.post(gateway, Mail::Dismissed(visit, Dismissal::Refused(reason)));
                return Ok(());
            }
        };
        self.handovers.trails.remove(&Cargo::Seat(visit.player));
        self.shard.seats.insert(Seat::new(gateway, visit, pawn));
        Ok(())
    }

    pub(super) fn unseat(&mut self, player: PlayerId) -> Result<()> {
        let pawn = self.shard.pawn(player);
        match self.shard.seats.remove(player) {
            Some(_) => self.game.leave(self.shard.world_mut(), player, pawn),
            None => Ok(()),
        }
    }

    /// Sees off those whom the game has kicked, and those who have not come back in time.
    pub(super) fn see_off(&mut self, now: Duration) -> Result<()> {
        for (player, reason) in std::mem::take(&mut self.shard.kicks) {
            if let Some(seat) = self.shard.seats.get(player) {
                self.peers.post(seat.gateway, Mail::Dismissed(seat.visit, Dismissal::Kicked(reason)));
            }
            self.unseat(player)?;
        }
        let grace = Duration::from_secs_f64(self.config.grace_time);
        let overdue = self.shard.seats.overdue(now, grace, &self.peers.assignment);
        overdue.into_iter().try_for_each(|player| self.unseat(player))
    }
}
