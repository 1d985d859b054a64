//! Sends a tick's events to the gateways whose players may hear them.

use rustc_hash::FxHashMap;
use sightline::copy::{ChainAccess, Recipients};
use sightline::{Scope, World};

use super::Feed;
use super::subscribers::{GATEWAYS, Mask, Subscribers};
use crate::error::Result;
use crate::message::EntityKey;
use crate::shard::{Shard, Subject, with_passengers};
use crate::topic::Topic;

pub(super) fn write(tick: u64, shard: &mut Shard, feed: &mut Feed) -> Result<()> {
    let mut by_scope = None;
    for event in shard.take_events() {
        let key = |subject| match subject {
            Subject::Own(entity) => feed.key(entity, shard.world()),
            Subject::Ghost(net_id) => shard.mirror.key(net_id),
        };
        let Some(event) = event.rename(key) else { continue };
        let (subscribers, mut mask, mut access) = (&feed.subscribers, 0, Vec::new());
        for recipients in event.recipients() {
            mask |= match recipients {
                Recipients::Player(player) => subscribers.of(Topic::Player(player)),
                Recipients::Scope(scope) => {
                    let by_scope = by_scope.get_or_insert_with(|| gateways_by_scope(shard, subscribers));
                    subscribers.of(Topic::Announcements(scope)) | by_scope.get(&scope).unwrap_or(&0)
                }
                Recipients::Observers(key) => {
                    if let Some((world, entity)) = shard.locate(key.net_id) {
                        access.push((key.net_id, ChainAccess::of(world, entity)?));
                    }
                    feed.holders(key).map_or_else(|| wanting_ghost(shard.ghosts(), key, subscribers), Ok)?
                }
            };
        }
        feed.events.publish(tick, event, access, mask & GATEWAYS, &mut feed.subscribers);
    }
    Ok(())
}

/// The gateways of this worker's players, which take a round trip to subscribe to a scope that one has entered.
fn gateways_by_scope(shard: &Shard, subscribers: &Subscribers) -> FxHashMap<Scope, Mask> {
    let mut gateways = FxHashMap::default();
    for player in shard.players.iter() {
        *gateways.entry(player.scope(shard.world())).or_default() |= subscribers.bit(player.gateway);
    }
    gateways
}

/// Every worker hears of every subscription, so this one can tell to whom a ghost's owner sends it.
fn wanting_ghost(ghosts: &World, key: EntityKey, subscribers: &Subscribers) -> Result<Mask> {
    let carriers = std::iter::successors(ghosts.find(key.net_id), |&ghost| ghosts.carrier(ghost).ok()?);
    let Some(root) = carriers.last() else { return Ok(0) };
    with_passengers(ghosts, root)?.into_iter().try_fold(0, |mask, ghost| {
        Ok(mask | subscribers.wanting(ghosts, ghosts.net_id(ghost)?, ghost, root)?)
    })
}
