//! Tells the gateways of a player's followers how that player looks at the world.

use std::collections::BTreeMap;

use sightline::PlayerId;

use super::subscribers::Subscribers;
use crate::message::{Entry, Outlook, Stamp};
use crate::shard::Shard;
use crate::topic::Topic;

#[derive(Debug, Default)]
pub(super) struct Outlooks {
    /// For each player that is followed, what all who follow it have been told from here.
    told: BTreeMap<PlayerId, Option<(Stamp, Outlook)>>,
}

impl Outlooks {
    pub(super) fn len(&self) -> usize {
        self.told.len()
    }

    /// A node has subscribed to these topics.
    pub(super) fn note(&mut self, topics: &[Topic], subscribers: &mut Subscribers) {
        for topic in topics {
            if let Topic::Outlook(player) = *topic {
                self.told.insert(player, None);
                subscribers.has_followers = true;
            }
        }
    }

    /// Call it once the players have been reported to their own gateways.
    pub(super) fn write(&mut self, shard: &mut Shard, subscribers: &mut Subscribers) {
        for (player, stamp) in shard.players.take_leavers() {
            subscribers.write(subscribers.followers_of(player), || Entry::Outlook(player, stamp, None));
        }
        self.told.retain(|&player, told| {
            let (followers, now) = (subscribers.followers_of(player), shard.players.outlook(player));
            if let Some((stamp, outlook)) = now.as_ref().filter(|_| now != *told) {
                subscribers.write(followers, || Entry::Outlook(player, *stamp, Some(outlook.clone().into())));
            }
            *told = now;
            followers != 0
        });
        subscribers.has_followers = !self.told.is_empty();
    }
}
