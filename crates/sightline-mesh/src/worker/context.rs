//! What a worker lends to the stages of one tick.

use std::time::Duration;

use super::checkpointer::Checkpointer;
use super::feed::Feed;
use super::forwarding::Forwarding;
use super::receipts::Receipts;
use crate::config::MeshConfig;
use crate::error::Result;
use crate::game::Game;
use crate::id::NodeId;
use crate::peers::Peers;
use crate::shard::Shard;

/// What most stages need.
#[derive(Debug)]
pub(super) struct Core<G> {
    pub(super) config: MeshConfig,
    pub(super) game: G,
    pub(super) shard: Shard,
    pub(super) feed: Feed,
    forwarding: Forwarding,
    pub(super) peers: Peers,
    pub(super) checkpointer: Checkpointer,
    pub(super) receipts: Receipts,
}

impl<G: Game> Core<G> {
    pub(super) fn new(id: NodeId, config: MeshConfig, game: G) -> Result<Self> {
        let (shard, feed, checkpointer) =
            (Shard::new(id, &config)?, Feed::new(id, &config)?, Checkpointer::new(&config));
        let (forwarding, receipts) = Default::default();
        Ok(Self { config, game, shard, feed, forwarding, peers: Peers::new(id), checkpointer, receipts })
    }

    pub(super) fn lend(&mut self, now: Duration, tick: u64) -> Context<'_> {
        let Self { config, game, shard, feed, forwarding, peers, checkpointer, receipts } = self;
        Context { now, tick, config, game, shard, feed, forwarding, peers, checkpointer, receipts }
    }

    pub(super) fn footprint(&self) -> usize {
        let kept = self.forwarding.len() + self.receipts.len() + self.checkpointer.footprint();
        self.shard.footprint() + self.feed.footprint() + kept + self.peers.total_backlog()
    }
}

pub(super) struct Context<'a> {
    pub(super) now: Duration,
    pub(super) tick: u64,
    pub(super) config: &'a MeshConfig,
    pub(super) game: &'a mut dyn Game,
    pub(super) shard: &'a mut Shard,
    pub(super) feed: &'a mut Feed,
    pub(super) forwarding: &'a mut Forwarding,
    pub(super) peers: &'a mut Peers,
    pub(super) checkpointer: &'a mut Checkpointer,
    pub(super) receipts: &'a mut Receipts,
}
