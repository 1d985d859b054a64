//! One bot's client and connection.

use std::time::Duration;

use sightline::{AbilityEvent, Change, Channel, Client, Hit, HitShape, Victim};
use sightline_net::{CloseReason, Closed, Fleet, Result, Status};

use super::BotStats;
use super::tactics::Tactics;
use crate::demo::arena::Island;

pub(super) struct Bot {
    /// Its connection's, in the fleet.
    index: usize,
    client: Client,
    tactics: Tactics,
    /// When it last played, once it has joined.
    played_at: Option<Duration>,
    was_dropped: bool,
}

impl Bot {
    pub(super) fn new(island: Island, index: usize) -> Self {
        let tactics = Tactics::new(island, index as u64);
        Self { index, client: Client::new(), tactics, played_at: None, was_dropped: false }
    }

    pub(super) fn receive(
        &mut self,
        now: Duration,
        channel: Channel,
        bytes: &[u8],
        stats: &mut BotStats,
    ) -> sightline::Result<()> {
        let poses_before = self.client.poses_received();
        let outcome = self.client.receive(now, channel, bytes);
        stats.bytes += bytes.len() as u64;
        stats.updates_received += self.client.poses_received().saturating_sub(poses_before);
        outcome.inspect_err(|_| stats.decode_errors += 1)
    }

    pub(super) fn play(&mut self, now: Duration, fleet: &mut Fleet, stats: &mut BotStats) -> Result<()> {
        match fleet.status(self.index) {
            Status::Joined(_) => {}
            Status::Closed(closed) => return self.recover(closed.clone(), fleet, stats),
            _ => return Ok(()),
        }
        match self.played_at.replace(now) {
            Some(before) => stats.time_connected += now - before,
            None => stats.connected += 1,
        }
        self.client.update(now);
        stats.hits_taken += self.drain_hits();
        while self.client.inputs_due() > 0
            && let Some(intent) = self.tactics.decide(&self.client)?
        {
            self.client.send_input(&intent)?;
        }
        fleet.send(self.index, self.client.flush());
        Ok(())
    }

    /// Empties the client's changes, and counts the hits on its own pawn.
    fn drain_hits(&mut self) -> u64 {
        let own = self.client.pawn().map(|pawn| Victim::Known(pawn.net_id()));
        let is_hit = |change: &Change| match change {
            Change::Ability(AbilityEvent::Hit(Hit { shape: HitShape::Impact { victim, .. }, .. })) => {
                Some(*victim) == own
            }
            _ => false,
        };
        self.client.drain_changes().filter(is_hit).count() as u64
    }

    /// Counts a close that is no request to move, and connects again if that can help, as it does after the machine has slept.
    fn recover(&mut self, closed: Closed, fleet: &mut Fleet, stats: &mut BotStats) -> Result<()> {
        let reason = closed.reason;
        if reason != CloseReason::Reconnect {
            let is_first_drop = self.played_at.is_some() && !self.was_dropped;
            self.was_dropped |= is_first_drop;
            stats.dropped += usize::from(is_first_drop);
            stats.first_close.get_or_insert(closed);
        }
        if reason.is_resumable() || reason == CloseReason::ExpiredTicket {
            self.client.reset();
            fleet.reconnect(self.index)?;
        }
        Ok(())
    }
}
