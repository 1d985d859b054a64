//! Letting players in and out: the worker's side of a gateway's search. No player may get a second pawn.

use std::time::Duration;

use sightline::PlayerId;

use super::authority::Authority;
use super::feed::Feed;
use crate::assignment::Assignment;
use crate::error::Result;
use crate::game::Game;
use crate::id::{NodeId, Role};
use crate::message::{Dismissal, Forward, Mail, PlayerState, SessionId};
use crate::peers::Peers;
use crate::topic::Topic;

/// Keeps track of lost gateways, whose players stay on their workers for the grace time.
#[derive(Debug)]
pub(super) struct Admission {
    grace_time: Duration,
    /// An assignment comes without the time, so the next tick dates the loss.
    has_undated_loss: bool,
    gateway_lost_at: Option<Duration>,
}

impl Admission {
    pub(super) fn new(grace_time: Duration) -> Self {
        Self { grace_time, has_undated_loss: false, gateway_lost_at: None }
    }

    pub(super) fn note_change(&mut self, from: &Assignment, to: &Assignment) {
        // A node that joined and left between the two may have been a gateway.
        let seen = to.members.keys().filter(|&&node| node > from.newest).count() as u64;
        self.has_undated_loss |= to.newest.0.saturating_sub(from.newest.0) > seen;
        self.has_undated_loss |= from.nodes(Role::Gateway).any(|gateway| to.is_gone(gateway));
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        if std::mem::take(&mut self.has_undated_loss) {
            self.gateway_lost_at = Some(now);
        }
    }

    /// Whether no worker can have the player from another gateway. A gateway subscribes to each of its players
    /// on all workers, so this one can tell without asking a worker that is silent.
    pub(super) fn is_newcomer(
        &self,
        now: Duration,
        from: NodeId,
        player: PlayerId,
        feed: &Feed,
        peers: &Peers,
    ) -> bool {
        let lacks_player =
            |gateway| peers.is_linked(gateway) && feed.wants(gateway, Topic::Player(player)) == Some(false);
        // A worker that was slow to notice a loss keeps that gateway's players for longer than this one would.
        self.gateway_lost_at.is_none_or(|at| now >= at + 2 * self.grace_time)
            && peers.assignment().nodes(Role::Gateway).filter(|&gateway| gateway != from).all(lacks_player)
    }

    /// Removes those whom the game has kicked, and those who have not come back in time. Returns the mail for
    /// their gateways.
    pub(super) fn remove_leavers(
        &self,
        now: Duration,
        authority: &mut Authority<impl Game>,
        peers: &Peers,
    ) -> Result<Vec<(NodeId, Mail)>> {
        let mut dismissals = Vec::new();
        for (player, reason) in authority.shard_mut().player_states_mut().take_kicks() {
            if let Some(state) = authority.shard().player_states().get(player) {
                dismissals.push((state.gateway, Mail::Dismissed(state.session, Dismissal::Kicked(reason))));
            }
            authority.leave(player)?;
        }
        let players = authority.shard_mut().player_states_mut();
        let timed_out = players.timed_out(now, self.grace_time, peers.assignment());
        timed_out.into_iter().try_for_each(|player| authority.leave(player))?;
        Ok(dismissals)
    }
}

/// Binds the player to a session unless a later login has it, or tells the gateway where to ask next.
pub(super) fn claim(from: NodeId, new: SessionId, authority: &mut Authority<impl Game>, peers: &mut Peers) {
    let Some(&PlayerState { gateway, session, pawn, .. }) = authority.shard().player_states().get(new.player)
    else {
        // A handover without a reply may yet come back here.
        let next = |forward: Forward| if forward.accepted { forward.new_owner } else { peers.id() };
        let hint = authority.forwarding().player(new.player).map(next);
        peers.post(from, Mail::NotHere { session: new, hint });
        return;
    };
    if (new.login, from, new.number) < (session.login, gateway, session.number) {
        peers.post(from, Mail::Dismissed(new, Dismissal::Replaced));
    } else if (gateway, session) != (from, new) {
        peers.post(gateway, Mail::Dismissed(session, Dismissal::Replaced));
        authority.shard_mut().player_states_mut().bind(from, new, pawn);
    }
}

/// Like a claim, but the game is asked to let in a player who is not here.
pub(super) fn join(
    from: NodeId,
    session: SessionId,
    name: &str,
    authority: &mut Authority<impl Game>,
    peers: &mut Peers,
) -> Result<()> {
    // The gateway's search has followed every handover, except one that has only just begun.
    let is_in_flight = authority.forwarding().player(session.player).is_some_and(|forward| !forward.accepted);
    if is_in_flight || authority.shard().player_states().get(session.player).is_some() {
        claim(from, session, authority, peers);
    } else if let Some(reason) = authority.join(from, session, name)? {
        peers.post(from, Mail::Dismissed(session, Dismissal::Refused(reason)));
    }
    Ok(())
}

/// Frames tell a gateway of a player who has arrived, or has moved on since. Any other died with its sender.
pub(super) fn expect(
    from: NodeId,
    session: SessionId,
    epoch: u64,
    authority: &Authority<impl Game>,
    peers: &mut Peers,
) {
    let is_here = authority.shard().player_states().is_bound(from, session);
    if !is_here && !authority.forwarding().has_passed_on(session, epoch) {
        peers.post(from, Mail::NeverArrived { session, epoch });
    }
}
