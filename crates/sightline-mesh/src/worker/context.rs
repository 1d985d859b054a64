//! What a worker lends to the stages of one tick.

use std::time::Duration;

use super::feed::Feed;
use super::forwarding::Forwarding;
use crate::config::MeshConfig;
use crate::game::Game;
use crate::peers::Peers;
use crate::shard::Shard;

pub(super) struct Context<'a> {
    pub(super) now: Duration,
    pub(super) config: &'a MeshConfig,
    pub(super) game: &'a mut dyn Game,
    pub(super) shard: &'a mut Shard,
    pub(super) feed: &'a mut Feed,
    pub(super) forwarding: &'a mut Forwarding,
    pub(super) peers: &'a mut Peers,
}
