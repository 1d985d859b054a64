//! Getting a game's message to the worker that owns an entity.
//!
//! A message is never copied. It goes to a ghost's authority, and is forwarded from there after any handovers.
//! It waits while that worker is silent, and without a next hop while all workers are asked. One that can go no further is returned.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{Entity, NetId};

use super::context::Context;
use crate::error::Result;
use crate::id::NodeId;
use crate::message::{Body, EntityMessage, Mail, Undelivered};
use crate::peers::{Departed, Peers};
use crate::shard::MAX_WAITING;

const SEARCH_TIME: Duration = Duration::from_secs(5);
/// The entity may be between two workers, or its worker out of reach, when they are first asked.
const RETRY_PERIOD: Duration = Duration::from_millis(500);
const MAX_HOPS: u8 = 32;
/// Messages stop at half of this much unacknowledged mail to a worker, which leaves room for returns.
const MAX_BACKLOG: usize = 2 * MAX_WAITING;

#[derive(Debug)]
struct Search {
    deadline: Duration,
    ask_at: Duration,
    found: Option<NodeId>,
}

enum Route {
    Here(Entity),
    Via(NodeId),
    /// A handover's reply or a search will tell.
    Pending,
    NotFound,
}

#[derive(Debug, Default)]
pub(super) struct Router {
    searches: FxHashMap<NetId, Search>,
    /// Those that a worker which has gone never acknowledged.
    unconfirmed: Vec<EntityMessage>,
}

impl Router {
    pub(super) fn footprint(&self) -> usize {
        self.searches.len()
    }

    pub(super) fn end_search(&mut self, owner: NodeId, net_id: NetId) {
        self.searches.entry(net_id).and_modify(|search| search.found = search.found.or(Some(owner)));
    }

    pub(super) fn recall(&mut self, worker: &Departed) {
        for mail in worker.unacknowledged() {
            if let Mail::ToEntity(message) = mail {
                self.unconfirmed.push(message);
            }
        }
    }

    /// Delivers, forwards or returns each waiting message that has a route.
    pub(super) fn deliver(&mut self, cx: &mut Context) -> Result<()> {
        self.unconfirmed
            .drain(..)
            .try_for_each(|message| send_back(cx, message, Undelivered::Unconfirmed))?;
        let (from, mut waiting) = (cx.peers.id(), Vec::new());
        let news = cx.shard.fights.untold.drain(..);
        cx.shard.outbox.extend(news.map(|(to, own, on)| EntityMessage {
            from,
            to,
            hops: 0,
            body: Body::Fighting(own, on),
        }));
        for message in std::mem::take(&mut cx.shard.outbox) {
            match known_route(cx, &message).unwrap_or_else(|| self.search(cx.now, message.to, cx.peers)) {
                Route::Here(entity) => match message.body {
                    Body::Game(bytes) => cx.game.receive(cx.shard, entity, &bytes)?,
                    Body::Fighting(other, on) => {
                        _ = cx.shard.fights.note(cx.shard.own.world_mut(), message.to, other, on)?
                    }
                },
                Route::Via(next) if cx.peers.is_responsive(next) && cx.peers.backlog(next) < MAX_WAITING => {
                    cx.peers.post(next, Mail::ToEntity(message));
                }
                Route::Via(_) | Route::Pending => waiting.push(message),
                Route::NotFound => send_back(cx, message, Undelivered::NotFound)?,
            }
        }
        self.searches.retain(|_, search| search.found.is_none() && cx.now < search.deadline);
        // They go ahead of any that the game has sent meanwhile.
        cx.shard.outbox.splice(..0, waiting);
        Ok(())
    }

    fn search(&mut self, now: Duration, net_id: NetId, peers: &mut Peers) -> Route {
        let new = Search { deadline: now + SEARCH_TIME, ask_at: now, found: None };
        let search = self.searches.entry(net_id).or_insert(new);
        if let Some(owner) = search.found {
            return if peers.takes_mail(owner) { Route::Via(owner) } else { Route::Pending };
        }
        if now >= search.ask_at {
            search.ask_at = now + RETRY_PERIOD;
            let (asked, silent): (Vec<_>, Vec<_>) =
                peers.other_workers().into_iter().partition(|&id| peers.is_responsive(id));
            asked.into_iter().for_each(|worker| _ = peers.post(worker, Mail::Locate(net_id)));
            // It may be on a worker that is silent, or be about to be restored.
            if !silent.is_empty() || !peers.is_settled() {
                search.deadline = search.deadline.max(now + 2 * RETRY_PERIOD);
            }
        }
        if now < search.deadline { Route::Pending } else { Route::NotFound }
    }
}

/// Takes in a message from another worker, to be routed after the game's step.
pub(super) fn relay(cx: &mut Context, message: EntityMessage) -> Result<()> {
    if message.hops >= MAX_HOPS || cx.shard.outbox.len() >= MAX_WAITING {
        return send_back(cx, message, Undelivered::OverLimit);
    }
    cx.shard.outbox.push(EntityMessage { hops: message.hops + 1, ..message });
    Ok(())
}

/// An entity whose handover has no reply yet counts as here, since it may come back.
pub(super) fn answer_locate(cx: &mut Context, from: NodeId, net_id: NetId) {
    let is_in_flight = cx.forwarding.entity(net_id).is_some_and(|forward| !forward.accepted);
    if is_in_flight || cx.shard.world().find(net_id).is_some() {
        cx.peers.post(from, Mail::Located(net_id));
    }
}

fn known_route(cx: &Context, message: &EntityMessage) -> Option<Route> {
    if let Some(entity) = cx.shard.world().find(message.to) {
        return Some(Route::Here(entity));
    }
    let next = match cx.forwarding.entity(message.to) {
        Some(forward) if forward.accepted => forward.new_owner,
        Some(_) => return Some(Route::Pending),
        // Another worker sent it here, so the entity has been despawned since.
        None if message.hops > 0 && cx.peers.is_settled() => return Some(Route::NotFound),
        None => cx.shard.mirror.authority(message.to)?,
    };
    cx.peers.takes_mail(next).then_some(Route::Via(next))
}

pub(super) fn send_back(cx: &mut Context, message: EntityMessage, cause: Undelivered) -> Result<()> {
    let EntityMessage { from, to, .. } = message;
    let Body::Game(bytes) = &message.body else { return Ok(()) };
    if from == cx.peers.id() {
        cx.game.returned(cx.shard, to, bytes, cause)?;
    } else if cx.peers.takes_mail(from) && cx.peers.backlog(from) < MAX_BACKLOG {
        cx.peers.post(from, Mail::Returned(message, cause));
    } else {
        tracing::warn!(%from, %to, ?cause, "a message to an entity can't be delivered or returned");
    }
    Ok(())
}
