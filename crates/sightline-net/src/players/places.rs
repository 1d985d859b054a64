//! Each player's place, from its hello until it has left, and the ticket that resumes it.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use sightline::{Entity, PlayerId, ViewerId};

use crate::closed::{CloseReason, Closed};
use crate::handshake::Ticket;
use crate::identity::Identity;
use crate::transport::PeerId;

#[derive(Clone)]
pub(super) struct Place {
    pub(super) identity: Identity,
    pub(super) ticket: Ticket,
    pub(super) state: State,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Joining { peer: PeerId, address: SocketAddr },
    Playing(ViewerId),
    Away { viewer: ViewerId, pawn: Option<Entity>, since: Instant },
}

#[derive(Default)]
pub(super) struct Places {
    by_player: HashMap<PlayerId, Place>,
    tickets: HashMap<Ticket, PlayerId>,
    away: BTreeSet<(Instant, PlayerId)>,
}

impl Places {
    /// Whether the player has a place or can get one, where `reserved` more are promised to others.
    pub(super) fn check_room(&self, player: PlayerId, reserved: usize, limit: usize) -> Result<(), Closed> {
        if self.by_player.len() + reserved >= limit && self.get(player).is_none() {
            let message = format!("the server is at its limit of {limit} players");
            return Err(Closed::new(CloseReason::Full, message));
        }
        Ok(())
    }

    pub(super) fn away(&self) -> usize {
        self.away.len()
    }

    pub(super) fn get(&self, player: PlayerId) -> Option<&Place> {
        self.by_player.get(&player)
    }

    pub(super) fn viewer(&self, player: PlayerId) -> Option<ViewerId> {
        if let State::Playing(viewer) = self.get(player)?.state { Some(viewer) } else { None }
    }

    pub(super) fn holder(&self, ticket: &Ticket) -> Option<Identity> {
        Some(self.get(*self.tickets.get(ticket)?)?.identity.clone())
    }

    /// Those who are playing or away.
    pub(super) fn accepted(&self) -> BTreeSet<PlayerId> {
        let is_accepted = |player: &PlayerId| !matches!(self.by_player[player].state, State::Joining { .. });
        self.by_player.keys().copied().filter(is_accepted).collect()
    }

    pub(super) fn next_expired(&self, now: Instant, grace_time: Duration) -> Option<PlayerId> {
        self.away.first().filter(|&&(since, _)| now - since >= grace_time).map(|&(_, player)| player)
    }

    /// Returns the state of the place that the player had.
    pub(super) fn insert(&mut self, player: PlayerId, place: Place) -> Option<State> {
        let former = self.remove(player).map(|place| place.state);
        self.tickets.insert(place.ticket.clone(), player);
        if let State::Away { since, .. } = place.state {
            self.away.insert((since, player));
        }
        self.by_player.insert(player, place);
        former
    }

    pub(super) fn set_state(&mut self, player: PlayerId, state: State) {
        if let Some(place) = self.remove(player) {
            self.insert(player, Place { state, ..place });
        }
    }

    pub(super) fn remove(&mut self, player: PlayerId) -> Option<Place> {
        let place = self.by_player.remove(&player)?;
        self.tickets.remove(&place.ticket);
        if let State::Away { since, .. } = place.state {
            self.away.remove(&(since, player));
        }
        Some(place)
    }
}
