//! Letting players in and out: the worker's side of a gateway's search. No player may get a second pawn.

use std::time::Duration;

use sightline::PlayerId;
use sightline_net::Account;

use super::context::Context;
use crate::assignment::Assignment;
use crate::error::Result;
use crate::game::Reception;
use crate::id::{NodeId, Role};
use crate::message::{Dismissal, Forward, Mail, PlayerState, SessionId};
use crate::topic::Topic;

/// Keeps track of lost gateways, whose players stay on their workers for the grace time.
#[derive(Debug, Default)]
pub(super) struct Admission {
    /// An assignment comes without the time, so the next tick dates the loss.
    has_undated_loss: bool,
    gateway_lost_at: Option<Duration>,
}

impl Admission {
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
    pub(super) fn is_newcomer(&self, cx: &Context, from: NodeId, player: PlayerId) -> bool {
        let lacks_player =
            |id| cx.peers.is_linked(id) && cx.feed.subscribers.lacks(id, Topic::Player(player));
        // A worker that was slow to notice a loss keeps that gateway's players for longer than this one would.
        self.gateway_lost_at.is_none_or(|at| cx.now >= at + 2 * cx.config.grace_time)
            && cx.peers.assignment().nodes(Role::Gateway).filter(|&id| id != from).all(lacks_player)
    }
}

/// Binds the player to a session unless a later login has it, or tells the gateway where to ask next.
pub(super) fn claim(cx: &mut Context, from: NodeId, new: SessionId) {
    let Some(&PlayerState { gateway, session, pawn, .. }) = cx.shard.players.get(new.player) else {
        // A handover without a reply may yet come back here.
        let next = |forward: Forward| if forward.accepted { forward.new_owner } else { cx.peers.id() };
        let hint = cx.forwarding.player(new.player).map(next);
        cx.peers.post(from, Mail::NotHere { session: new, hint });
        return;
    };
    if (new.login, from, new.number) < (session.login, gateway, session.number) {
        cx.peers.post(from, Mail::Dismissed(new, Dismissal::Replaced));
    } else if (gateway, session) != (from, new) {
        cx.peers.post(gateway, Mail::Dismissed(session, Dismissal::Replaced));
        cx.shard.players.bind(from, new, pawn);
    }
}

/// Like a claim, but the game is asked to let in a player who is not here.
pub(super) fn join(
    cx: &mut Context,
    from: NodeId,
    session: SessionId,
    name: &str,
    account: Option<(String, String)>,
) -> Result<()> {
    // The gateway's search has followed every handover, except one that has only just begun.
    let is_in_flight = cx.forwarding.player(session.player).is_some_and(|forward| !forward.accepted);
    if is_in_flight || cx.shard.players.get(session.player).is_some() {
        claim(cx, from, session);
        return Ok(());
    }
    let world = cx.shard.world_mut();
    let reception = match account.map(|(subject, claims)| Account::new(&subject, &claims)) {
        None => cx.game.join(world, session.player, name)?,
        Some(Ok(account)) => cx.game.join_with_account(world, session.player, name, &account)?,
        Some(Err(cause)) => Reception::Refused(cause.to_string()),
    };
    let pawn = match reception {
        Reception::Pawn(pawn) => Some(cx.shard.world().net_id(pawn)?),
        Reception::Spectator => None,
        Reception::Refused(reason) => {
            cx.peers.post(from, Mail::Dismissed(session, Dismissal::Refused(reason)));
            return Ok(());
        }
    };
    cx.forwarding.remove_player(session.player);
    cx.shard.players.bind(from, session, pawn);
    cx.game.joined(cx.shard, session.player)
}

/// Frames tell a gateway of a player who has arrived, or has moved on since. Any other died with its sender.
pub(super) fn expect(cx: &mut Context, from: NodeId, session: SessionId, epoch: u64) {
    if !cx.shard.players.is_bound(from, session) && !cx.forwarding.has_passed_on(session, epoch) {
        cx.peers.post(from, Mail::NeverArrived { session, epoch });
    }
}

pub(super) fn leave(cx: &mut Context, player: PlayerId) -> Result<()> {
    let Some(state) = cx.shard.players.remove(player) else { return Ok(()) };
    let pawn = state.pawn_in(cx.shard.world());
    cx.game.leave(cx.shard.world_mut(), player, pawn)
}

/// Removes those whom the game has kicked, and those who have not come back in time. Returns the mail for
/// their gateways.
pub(super) fn remove_leavers(cx: &mut Context) -> Result<Vec<(NodeId, Mail)>> {
    let mut dismissals = Vec::new();
    for (player, reason) in std::mem::take(&mut cx.shard.kicks) {
        if let Some(state) = cx.shard.players.get(player) {
            dismissals.push((state.gateway, Mail::Dismissed(state.session, Dismissal::Kicked(reason))));
        }
        leave(cx, player)?;
    }
    let timed_out = cx.shard.players.timed_out(cx.now, cx.config.grace_time, cx.peers.assignment());
    timed_out.into_iter().try_for_each(|player| leave(cx, player))?;
    Ok(dismissals)
}
