//! Getting a game's message to the worker that owns an entity.
//!
//! A message is never copied. It goes to a ghost's authority, and is forwarded from there after any handovers.
//! Without a next hop it waits while all workers are asked. One that can go no further is returned.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{Entity, NetId};

use super::authority::Authority;
use crate::error::Result;
use crate::game::Game;
use crate::id::NodeId;
use crate::message::{EntityMessage, Mail, Undelivered};
use crate::peers::Peers;
use crate::shard::MAX_WAITING;

const SEARCH_TIME: Duration = Duration::from_secs(5);
/// The entity may be between two workers, or its worker out of reach, when they are first asked.
const RETRY_PERIOD: Duration = Duration::from_millis(500);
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
}

impl Router {
    pub(super) fn footprint(&self) -> usize {
        self.searches.len()
    }

    pub(super) fn end_search(&mut self, owner: NodeId, net_id: NetId) {
        self.searches.entry(net_id).and_modify(|search| search.found = search.found.or(Some(owner)));
    }

    /// Delivers, forwards or returns each waiting message that has a route.
    pub(super) fn deliver(
        &mut self,
        now: Duration,
        authority: &mut Authority<impl Game>,
        peers: &mut Peers,
    ) -> Result<()> {
        let mut waiting = Vec::new();
        for message in authority.shard_mut().outbox_mut().take() {
            let route = known_route(&message, authority, peers);
            match route.unwrap_or_else(|| self.search(now, message.to, peers)) {
                Route::Here(entity) => authority.deliver_message(entity, &message)?,
                Route::Via(next) if peers.backlog(next) < MAX_WAITING => {
                    peers.post(next, Mail::ToEntity(message));
                }
                Route::Via(_) | Route::Pending => waiting.push(message),
                Route::NotFound => send_back(message, Undelivered::NotFound, authority, peers)?,
            }
        }
        self.searches.retain(|_, search| search.found.is_none() && now < search.deadline);
        authority.shard_mut().outbox_mut().put_back(waiting);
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
            for worker in peers.other_workers() {
                if peers.is_responsive(worker, now) {
                    peers.post(worker, Mail::Locate(net_id));
                }
            }
        }
        if now < search.deadline { Route::Pending } else { Route::NotFound }
    }
}

/// Takes in a message from another worker, to be routed after the game's step.
pub(super) fn relay(
    message: EntityMessage,
    authority: &mut Authority<impl Game>,
    peers: &mut Peers,
) -> Result<()> {
    let outcome = authority.shard_mut().outbox_mut().relay(message);
    outcome.or_else(|message| send_back(message, Undelivered::OverLimit, authority, peers))
}

/// An entity whose handover has no reply yet counts as here, since it may come back.
pub(super) fn answer_locate(
    from: NodeId,
    net_id: NetId,
    authority: &Authority<impl Game>,
    peers: &mut Peers,
) {
    let is_in_flight = authority.forwarding().entity(net_id).is_some_and(|forward| !forward.accepted);
    if is_in_flight || authority.shard().world().find(net_id).is_some() {
        peers.post(from, Mail::Located(net_id));
    }
}

fn known_route(message: &EntityMessage, authority: &Authority<impl Game>, peers: &Peers) -> Option<Route> {
    if let Some(entity) = authority.shard().world().find(message.to) {
        return Some(Route::Here(entity));
    }
    let next = match authority.forwarding().entity(message.to) {
        Some(forward) if forward.accepted => forward.new_owner,
        Some(_) => return Some(Route::Pending),
        // Another worker sent it here, so the entity has been despawned since.
        None if message.hops > 0 => return Some(Route::NotFound),
        None => authority.shard().mirror().authority(message.to)?,
    };
    peers.takes_mail(next).then_some(Route::Via(next))
}

fn send_back(
    message: EntityMessage,
    cause: Undelivered,
    authority: &mut Authority<impl Game>,
    peers: &mut Peers,
) -> Result<()> {
    let EntityMessage { from, to, .. } = message;
    if from == peers.id() {
        authority.return_message(&message, cause)?;
    } else if peers.takes_mail(from) && peers.backlog(from) < MAX_BACKLOG {
        peers.post(from, Mail::Returned(message, cause));
    } else {
        tracing::warn!(%from, %to, ?cause, "a message to an entity can't be delivered or returned");
    }
    Ok(())
}
