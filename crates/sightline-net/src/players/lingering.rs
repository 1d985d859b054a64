//! Viewers that outlive their connections, until the last messages have got through in either direction.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use sightline::{PlayerId, Server, ViewerId};

use crate::closed::{CLOSING_TIME, Closed};
use crate::mailbox::{Commands, PeerCommand};
use crate::transport::PeerId;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Until {
    /// The game has read what the client sent.
    Read,
    /// This tick has been sent, which has the last events for a player who was kicked or asked to reconnect.
    Sent(u64),
}

pub(super) struct Linger {
    pub(super) player: PlayerId,
    pub(super) peer: PeerId,
    pub(super) closed: Closed,
    pub(super) until: Until,
    pub(super) since: Instant,
}

#[derive(Default)]
pub(super) struct Lingering {
    pub(super) by_viewer: HashMap<ViewerId, Linger>,
    /// The last tick whose payloads were handed to the network.
    pub(super) sent_tick: u64,
    /// If the game runs elsewhere, the players whose messages are on their way to it.
    pub(super) relayed: Option<HashSet<PlayerId>>,
}

impl Lingering {
    pub(super) fn has_unread(&self, server: &Server, player: PlayerId, viewer: ViewerId) -> bool {
        server.viewer(viewer).is_ok_and(|it| it.has_unread_messages())
            || self.relayed.as_ref().is_some_and(|all| all.contains(&player))
    }

    /// Notes that a tick has been sent, and closes the connections that have waited for it.
    pub(super) fn mark_sent(&mut self, tick: u64, commands: &mut Commands) {
        self.sent_tick = tick;
        let is_sent = |linger: &&Linger| matches!(linger.until, Until::Sent(last) if last <= tick);
        for linger in self.by_viewer.values().filter(is_sent) {
            commands.push(linger.peer, PeerCommand::Close(linger.closed.clone()));
        }
    }

    /// Those that have nothing more to wait for, or no more time, oldest first.
    pub(super) fn due(&self, server: &Server, now: Instant) -> Vec<(PlayerId, Closed)> {
        let is_due = |&(&viewer, linger): &(&ViewerId, &Linger)| match linger.until {
            _ if now > linger.since + CLOSING_TIME => true,
            Until::Read => !self.has_unread(server, linger.player, viewer),
            // A player who was asked to reconnect is still heard.
            Until::Sent(last) if linger.closed.reason.is_resumable() => {
                last <= self.sent_tick && !self.has_unread(server, linger.player, viewer)
            }
            Until::Sent(last) => last <= self.sent_tick,
        };
        let mut due: Vec<_> = self.by_viewer.iter().filter(is_due).map(|(_, linger)| linger).collect();
        due.sort_by_key(|linger| (linger.since, linger.player));
        due.into_iter().map(|linger| (linger.player, linger.closed.clone())).collect()
    }
}
