//! Getting a game's message to the worker that speaks for an entity.
//!
//! A letter is never copied. It follows a ghost to its voice, and from there the trail that handovers
//! leave. Where the way ends, it waits while all workers are asked. One that can go no further is returned.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{Entity, NetId};

use super::Worker;
use super::shard::MAX_LETTERS;
use super::trails::Trail;
use crate::message::{Letter, Mail};
use crate::{Game, NodeId, Result, Role, Undelivered};

const SEARCH_TIME: Duration = Duration::from_secs(5);
/// The entity may be between two workers, or its worker out of reach, when they are first asked.
const ASKING_PERIOD: Duration = Duration::from_millis(500);
const MAX_HOPS: u8 = 32;
/// Letters stop at half of this much unacknowledged mail to a worker, which leaves room for returns.
const MAX_BACKLOG: usize = 2 * MAX_LETTERS;

#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    began_at: Duration,
    ask_at: Duration,
    found: Option<NodeId>,
}

pub(super) type Searches = FxHashMap<NetId, Search>;

enum Route {
    Here(Entity),
    Via(NodeId),
    /// A verdict or a search will tell.
    Unknown,
    None,
}

impl<G: Game> Worker<G> {
    pub(super) fn receive_letter(&mut self, letter: Letter) -> Result<()> {
        if letter.hops >= MAX_HOPS || self.shard.letters.len() >= MAX_LETTERS {
            return self.send_back(letter, Undelivered::OverLimit);
        }
        self.shard.letters.push(Letter { hops: letter.hops + 1, ..letter });
        Ok(())
    }

    pub(super) fn answer_search(&mut self, from: NodeId, net_id: NetId) {
        let is_underway = self.trails.entities.get(&net_id).is_some_and(Trail::is_underway);
        if is_underway || self.shard.world().find(net_id).is_some() {
            self.peers.post(from, Mail::Located(net_id));
        }
    }

    pub(super) fn end_search(&mut self, from: NodeId, net_id: NetId) {
        self.searches.entry(net_id).and_modify(|search| search.found = search.found.or(Some(from)));
    }

    pub(super) fn deliver_letters(&mut self, now: Duration) -> Result<()> {
        let mut waiting = Vec::new();
        for letter in std::mem::take(&mut self.shard.letters) {
            match self.route(now, &letter) {
                Route::Here(entity) => self.game.receive(&mut self.shard, entity, &letter.bytes)?,
                Route::Via(next) if self.peers.backlog(next) < MAX_LETTERS => {
                    self.peers.post(next, Mail::Letter(letter));
                }
                Route::Via(_) | Route::Unknown => waiting.push(letter),
                Route::None => self.send_back(letter, Undelivered::NotFound)?,
            }
        }
        self.searches.retain(|_, search| search.found.is_none() && now < search.began_at + SEARCH_TIME);
        self.shard.letters.splice(..0, waiting);
        Ok(())
    }

    fn route(&mut self, now: Duration, letter: &Letter) -> Route {
        if let Some(entity) = self.shard.world().find(letter.to) {
            return Route::Here(entity);
        }
        let lead = match self.trails.entities.get(&letter.to) {
            Some(trail) if trail.is_underway() => return Route::Unknown,
            Some(trail) => Some(trail.heir),
            // It was sent to an entity that has been despawned since.
            None if letter.hops > 0 => return Route::None,
            None => self.mirror.voice(letter.to),
        };
        if let Some(next) = lead.filter(|&worker| self.peers.is_staying(worker)) {
            return Route::Via(next);
        }
        match self.search(now, letter.to) {
            Search { found: Some(next), .. } if self.peers.is_staying(next) => Route::Via(next),
            Search { found: None, began_at, .. } if now >= began_at + SEARCH_TIME => Route::None,
            _ => Route::Unknown,
        }
    }

    fn send_back(&mut self, letter: Letter, cause: Undelivered) -> Result<()> {
        let Letter { from, to, .. } = letter;
        if from == self.peers.id {
            return self.game.returned(&mut self.shard, to, &letter.bytes, cause);
        }
        if self.peers.is_staying(from) && self.peers.backlog(from) < MAX_BACKLOG {
            self.peers.post(from, Mail::Returned(letter, cause));
        } else {
            tracing::warn!(%from, %to, ?cause, "a message to an entity can't be delivered or returned");
        }
        Ok(())
    }

    fn search(&mut self, now: Duration, net_id: NetId) -> Search {
        let search =
            self.searches.entry(net_id).or_insert(Search { began_at: now, ask_at: now, found: None });
        if now >= search.ask_at && search.found.is_none() {
            search.ask_at = now + ASKING_PERIOD;
            for worker in self.peers.assignment.nodes(Role::Worker).collect::<Vec<_>>() {
                if self.peers.is_responsive(worker, now) {
                    self.peers.post(worker, Mail::Locate(net_id));
                }
            }
        }
        *search
    }
}
