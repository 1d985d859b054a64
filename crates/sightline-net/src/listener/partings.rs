//! Connections that are over, but whose viewers stay until their last messages have got through.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use sightline::{PlayerId, Server, ViewerId};

use crate::Closed;
use crate::closed::CLOSING_TIME;
use crate::quic::PeerId;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Awaited {
    /// The game has yet to read what the client sent.
    Reading,
    /// The game has put the player out, and this tick has the last events for it.
    Tick(u64),
}

pub(super) struct Parting {
    player: PlayerId,
    pub(super) peer: PeerId,
    pub(super) closed: Closed,
    awaited: Awaited,
    since: Instant,
}

#[derive(Default)]
pub(super) struct Partings {
    by_viewer: HashMap<ViewerId, Parting>,
    /// The last tick whose payloads were handed to the network.
    pub(super) sent_tick: u64,
    /// If the game runs elsewhere, the players whose messages are on their way to it.
    pub(super) relayed: Option<HashSet<PlayerId>>,
}

impl Partings {
    pub(super) fn begin(
        &mut self,
        viewer: ViewerId,
        (player, peer): (PlayerId, PeerId),
        closed: Closed,
        awaited: Awaited,
    ) {
        self.by_viewer.insert(viewer, Parting { player, peer, closed, awaited, since: Instant::now() });
    }

    pub(super) fn end(&mut self, viewer: ViewerId) -> Option<Parting> {
        self.by_viewer.remove(&viewer)
    }

    /// The connection of a viewer that is parting.
    pub(super) fn peer(&self, viewer: ViewerId) -> Option<PeerId> {
        self.by_viewer.get(&viewer).map(|parting| parting.peer)
    }

    /// Whether a login that has waited `since` then must wait on for the player's former viewer.
    pub(super) fn holds_up(
        &self,
        server: &Server,
        player: PlayerId,
        viewer: ViewerId,
        since: Instant,
    ) -> bool {
        self.by_viewer.contains_key(&viewer)
            || (self.has_unread(server, player, viewer) && since.elapsed() < CLOSING_TIME)
    }

    pub(super) fn has_unread(&self, server: &Server, player: PlayerId, viewer: ViewerId) -> bool {
        server.viewer(viewer).is_ok_and(|it| it.has_unread_messages())
            || self.relayed.as_ref().is_some_and(|all| all.contains(&player))
    }

    pub(super) fn is_dismissed(&self, viewer: ViewerId) -> bool {
        self.by_viewer.get(&viewer).is_some_and(|parting| parting.awaited != Awaited::Reading)
    }

    /// Those whom the game has put out, and the last tick that each is owed.
    pub(super) fn dismissed(&self) -> impl Iterator<Item = (&Parting, u64)> {
        self.by_viewer.values().filter_map(|parting| match parting.awaited {
            Awaited::Tick(last) => Some((parting, last)),
            Awaited::Reading => None,
        })
    }

    /// Those that have nothing more to wait for, or no more time, oldest first.
    pub(super) fn due(&self, server: &Server, now: Instant) -> Vec<(PlayerId, Closed)> {
        let is_due = |&(&viewer, parting): &(&ViewerId, &Parting)| {
            now > parting.since + CLOSING_TIME
                || match parting.awaited {
                    Awaited::Reading => !self.has_unread(server, parting.player, viewer),
                    Awaited::Tick(last) => self.sent_tick >= last,
                }
        };
        let mut due: Vec<_> = self.by_viewer.iter().filter(is_due).map(|(_, parting)| parting).collect();
        due.sort_by_key(|parting| parting.since);
        due.into_iter().map(|parting| (parting.player, parting.closed.clone())).collect()
    }
}
