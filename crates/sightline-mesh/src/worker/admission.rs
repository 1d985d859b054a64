//! Letting players in and out: the worker's side of a gateway's search. No player may get a second pawn.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::PlayerId;
use sightline_net::{Account, Proof};

use super::context::Context;
use crate::assignment::Assignment;
use crate::error::Result;
use crate::game::Reception;
use crate::id::{NodeId, Role};
use crate::message::{Dismissal, Finding, Forward, Login, Mail, PlayerState, SessionId};
use crate::topic::Topic;

/// The most spent tokens that are remembered. Past that, the worker vouches for no new one.
const MAX_TOKENS: usize = 1 << 20;
/// By how much a gateway's clock may be behind, and still take a token.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

/// Keeps track of spent tokens, and of lost gateways, whose players stay on their workers for the grace time.
#[derive(Debug, Default)]
pub(super) struct Admission {
    /// An assignment comes without the time, so the next tick dates the loss.
    has_undated_loss: bool,
    gateway_lost_at: Option<Duration>,
    started_at: Option<Duration>,
    /// By expiry and id, the gateway that each was spent at.
    tokens: BTreeMap<(Duration, [u8; 32]), NodeId>,
}

impl Admission {
    pub(super) fn note_change(&mut self, from: &Assignment, to: &Assignment) {
        self.has_undated_loss |= to.may_have_lost(Role::Gateway, from);
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        if std::mem::take(&mut self.has_undated_loss) {
            self.gateway_lost_at = Some(now);
        }
        self.started_at.get_or_insert(now);
        while self.tokens.first_key_value().is_some_and(|(&(expires, _), _)| expires + CLOCK_SKEW < now) {
            self.tokens.pop_first();
        }
    }

    /// Tells a gateway what it knows of a proof, unless the ticket's player is between two workers.
    pub(super) fn vet(&mut self, cx: &mut Context, from: NodeId, number: u64, proof: Proof) {
        let finding = match proof {
            Proof::Token { id, expires, .. }
                if self.tokens.get(&(expires, id)).is_some_and(|&at| at != from) =>
            {
                Finding::Spent
            }
            Proof::Token { .. } if self.tokens.len() >= MAX_TOKENS => return,
            Proof::Token { id, starts, expires } => {
                self.tokens.insert((expires, id), from);
                if self.started_at <= Some(starts) { Finding::Unspent } else { Finding::Nothing }
            }
            Proof::Ticket { player, .. } if is_in_flight(cx, player) => return,
            Proof::Ticket { player, digest } => {
                let login = cx.shard.players.login(player).filter(|login| login.ticket == Some(digest));
                login.cloned().map_or(Finding::Nothing, Finding::Holder)
            }
        };
        cx.peers.post(from, Mail::Vetted(number, finding));
    }

    /// Whether no worker can have the player from another gateway. A gateway subscribes to each of its players
    /// on all workers, so this one can tell without asking a worker that is silent.
    pub(super) fn is_newcomer(&self, cx: &Context, from: NodeId, player: PlayerId) -> bool {
        let lacks_player =
            |id| cx.peers.is_responsive(id) && cx.feed.subscribers.lacks(id, Topic::Player(player));
        // A worker that was slow to notice a loss keeps that gateway's players for longer than this one would.
        self.gateway_lost_at.is_none_or(|at| cx.now >= at + 2 * cx.config.grace_time)
            && cx.peers.assignment().nodes(Role::Gateway).filter(|&id| id != from).all(lacks_player)
    }
}

/// Binds the player to a session unless a later login has it, or tells the gateway where to ask next.
pub(super) fn claim(cx: &mut Context, from: NodeId, new: SessionId, login: Login) -> Result<()> {
    let (player, players) = (new.player, &mut cx.shard.players);
    let Some(&PlayerState { gateway, session, pawn, is_away, .. }) = players.get(player) else {
        // A handover without a reply may yet come back here.
        let next = |forward: Forward| if forward.accepted { forward.new_owner } else { cx.peers.id() };
        let hint = cx.forwarding.player(player).map(next);
        cx.peers.post(from, Mail::NotHere { session: new, hint });
        return Ok(());
    };
    if players.login(player).is_some_and(|known| known.subject() != login.subject()) {
        let refusal = Dismissal::Refused("another account has the same player id".into());
        cx.peers.post(from, Mail::Dismissed(new, refusal));
    } else if (new.login, from, new.number) < (session.login, gateway, session.number) {
        cx.peers.post(from, Mail::Dismissed(new, Dismissal::Replaced));
    } else if (gateway, session) != (from, new) {
        cx.peers.post(gateway, Mail::Dismissed(session, Dismissal::Replaced));
        players.bind(cx.now, from, new, login, pawn);
        // A gateway that has lost track of a player claims it again for the same connection.
        if is_away || (gateway, session.login) != (from, new.login) {
            (!is_away).then(|| cx.game.disconnected(cx.shard, player)).transpose()?;
            cx.game.resumed(cx.shard, player)?;
        }
    }
    Ok(())
}

/// Like a claim, but the game is asked to let in a player who is not here.
pub(super) fn join(cx: &mut Context, from: NodeId, session: SessionId, login: Login) -> Result<()> {
    // The gateway's search has followed every handover, except one that has only just begun.
    let player = session.player;
    if is_in_flight(cx, player) || cx.shard.players.get(player).is_some() || cx.peers.is_recovering() {
        return claim(cx, from, session, login);
    }
    let world = cx.shard.world_mut();
    let reception = match login.account.as_ref().map(|(subject, claims)| Account::new(subject, claims)) {
        None => cx.game.join(world, player, &login.name)?,
        Some(Ok(account)) => cx.game.join_with_account(world, player, &login.name, &account)?,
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
    cx.forwarding.remove_player(player);
    cx.shard.players.bind(cx.now, from, session, login, pawn);
    cx.game.joined(cx.shard, player)
}

fn is_in_flight(cx: &Context, player: PlayerId) -> bool {
    cx.forwarding.player(player).is_some_and(|forward| !forward.accepted)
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
    let [dropped, timed_out] = cx.shard.players.stranded(cx.now, cx.config.grace_time, cx.peers.assignment());
    dropped.into_iter().try_for_each(|player| cx.game.disconnected(cx.shard, player))?;
    timed_out.into_iter().try_for_each(|player| leave(cx, player))?;
    Ok(dismissals)
}
