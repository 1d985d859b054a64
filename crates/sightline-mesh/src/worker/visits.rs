//! Players' comings and goings, as a worker answers its gateways.

use std::time::Duration;

use sightline::PlayerId;

use super::Worker;
use super::seats::Seat;
use super::trails::Trail;
use crate::message::{Mail, Visit};
use crate::topic::Topic;
use crate::{Assignment, Dismissal, Game, NodeId, Reception, Result, Role};

/// When a gateway was last lost. Its players keep their seats for a while, and no gateway vouches for them.
#[derive(Debug, Default)]
pub(super) struct Absences {
    is_news: bool,
    latest: Option<Duration>,
}

impl Absences {
    pub(super) fn note_change(&mut self, from: &Assignment, to: &Assignment) {
        // Whoever came and went unseen may have been a gateway.
        let seen = to.members.keys().filter(|&&node| node > from.newest).count() as u64;
        self.is_news |= to.newest.0.saturating_sub(from.newest.0) > seen;
        self.is_news |= from.nodes(Role::Gateway).any(|gateway| to.is_gone(gateway));
    }

    pub(super) fn note_time(&mut self, now: Duration) {
        if std::mem::take(&mut self.is_news) {
            self.latest = Some(now);
        }
    }
}

impl<G: Game> Worker<G> {
    /// Gives a visit the player's seat, or says where to ask next.
    pub(super) fn claim(&mut self, gateway: NodeId, visit: Visit) {
        let Some(seat) = self.shard.seats.get_mut(visit.player) else {
            let trail = self.trails.seats.get(&visit.player);
            let lead = trail.map(|trail| if trail.is_underway() { self.peers.id } else { trail.heir });
            self.peers.post(gateway, Mail::NoSeat(visit, lead));
            return;
        };
        if (visit.login, gateway, visit.number) < (seat.visit.login, seat.gateway, seat.visit.number) {
            self.peers.post(gateway, Mail::Dismissed(visit, Dismissal::Replaced));
        } else if (seat.gateway, seat.visit) != (gateway, visit) {
            self.peers.post(seat.gateway, Mail::Dismissed(seat.visit, Dismissal::Replaced));
            seat.rebind(gateway, visit);
        }
    }

    /// Like a claim, but the game is asked to make a seat if there is none.
    pub(super) fn join(&mut self, gateway: NodeId, visit: Visit, name: &str) -> Result<()> {
        // A join follows a search, which has been down every trail but one that has only just begun.
        let is_underway = self.trails.seats.get(&visit.player).is_some_and(Trail::is_underway);
        if is_underway || self.shard.seats.get(visit.player).is_some() {
            self.claim(gateway, visit);
            return Ok(());
        }
        let world = self.shard.source.world_mut();
        let pawn = match self.game.join(world, visit.player, name)? {
            Reception::Pawn(pawn) => Some(world.net_id(pawn)?),
            Reception::Spectator => None,
            Reception::Refused(reason) => {
                self.peers.post(gateway, Mail::Dismissed(visit, Dismissal::Refused(reason)));
                return Ok(());
            }
        };
        self.trails.seats.remove(&visit.player);
        self.shard.seats.insert(Seat::new(gateway, visit, pawn));
        self.game.joined(&mut self.shard, visit.player)
    }

    /// A gateway hears by itself of a seat that has come, or has gone on since. Any other died with its sender.
    pub(super) fn expect(&mut self, gateway: NodeId, visit: Visit, epoch: u64) {
        let last = self.trails.seats.get(&visit.player).map(|trail| trail.last);
        let has_gone_on = last.is_some_and(|last| last.visit == visit && last.epoch >= epoch);
        if !has_gone_on && self.shard.seats.of_visit(gateway, visit).is_none() {
            self.peers.post(gateway, Mail::SeatLost(visit, epoch));
        }
    }

    /// Whether no other gateway can have a seat for the player, on any worker. A gateway subscribes to each of
    /// its players on all workers, so this one can tell without the word of one that is silent.
    pub(super) fn is_newcomer(&self, now: Duration, gateway: NodeId, player: PlayerId) -> bool {
        let subscribers = &self.feed.subscribers;
        let is_without = |other| {
            let bit = subscribers.bit(other);
            self.peers.is_linked(other) && bit != 0 && subscribers.of(Topic::Player(player)) & bit == 0
        };
        // A worker that was slow to notice the loss keeps the seats for longer than this one would.
        let doubt = 2 * self.config.grace_time;
        self.absences.latest.is_none_or(|at| now >= at + doubt)
            && self.peers.assignment.nodes(Role::Gateway).filter(|&one| one != gateway).all(is_without)
    }

    pub(super) fn unseat(&mut self, player: PlayerId) -> Result<()> {
        let pawn = self.shard.pawn(player);
        match self.shard.seats.remove(player) {
            Some(_) => self.game.leave(self.shard.world_mut(), player, pawn),
            None => Ok(()),
        }
    }

    /// Sees off those whom the game has kicked, and those who have not come back in time.
    /// Returns the mail for their gateways, which is to follow the frame with their last events.
    pub(super) fn see_off(&mut self, now: Duration) -> Result<Vec<(NodeId, Mail)>> {
        let mut dismissals = Vec::new();
        for (player, reason) in std::mem::take(&mut self.shard.kicks) {
            if let Some(seat) = self.shard.seats.get(player) {
                dismissals.push((seat.gateway, Mail::Dismissed(seat.visit, Dismissal::Kicked(reason))));
            }
            self.unseat(player)?;
        }
        let overdue = self.shard.seats.overdue(now, self.config.grace_time, &self.peers.assignment);
        overdue.into_iter().try_for_each(|player| self.unseat(player))?;
        Ok(dismissals)
    }
}
