//! What workers tell each other beyond their ghosts: where their players are, so that `nearest_player` knows of all.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::Scope;

use super::context::Context;
use super::zones::GHOST_LINGER;
use crate::id::NodeId;
use crate::message::Mail;
use crate::subscriptions::Subscriptions;
use crate::topic::Topic;

const PERIOD: Duration = Duration::from_secs(1);

type Pawns = Vec<(Scope, [f32; 3])>;

#[derive(Debug, Default)]
pub(super) struct Neighbours {
    /// What each was last sent, and what each last sent.
    told: BTreeMap<NodeId, Pawns>,
    heard: BTreeMap<NodeId, Pawns>,
    next_review: Duration,
}

impl Neighbours {
    pub(super) fn receive(&mut self, from: NodeId, pawns: Pawns) {
        self.heard.insert(from, pawns);
    }

    pub(super) fn forget(&mut self, worker: NodeId) {
        self.told.remove(&worker);
        self.heard.remove(&worker);
    }

    /// Now and then, exchanges players' places, and asks for the ghosts of opponents wherever they are.
    pub(super) fn review(&mut self, cx: &mut Context, ghosts: &mut Subscriptions) {
        if cx.now < self.next_review {
            return;
        }
        self.next_review = cx.now + PERIOD;
        cx.shard
            .review_fights(cx.now, |opponent| ghosts.want(Topic::Entity(opponent), cx.now + GHOST_LINGER));

        // Where there are ghosts, they say it better.
        let heard = self.heard.values().flatten().map(|&(scope, at)| (scope, at.map(f64::from)));
        cx.shard.far_pawns =
            heard.filter(|&(scope, at)| !ghosts.contains(Topic::region_at(scope, at))).collect();

        let shared = cx.shard.pawns().filter(|(scope, _)| cx.config.tiled_scopes.contains(scope));
        let by_region =
            shared.map(|(scope, at)| (Topic::region_at(scope, at), (scope, at.map(|axis| axis as f32))));
        let pawns: Pawns = BTreeMap::from_iter(by_region).into_values().collect();
        for worker in cx.peers.other_workers() {
            if cx.peers.is_responsive(worker) && *self.told.entry(worker).or_default() != pawns {
                self.told.insert(worker, pawns.clone());
                cx.peers.post(worker, Mail::Pawns(pawns.clone()));
            }
        }
    }
}
