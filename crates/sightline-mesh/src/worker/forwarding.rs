//! Where the entities and players went that this worker has handed over, for nodes that still look for them here.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{NetId, PlayerId};

use crate::id::NodeId;
use crate::message::{Entry, Forward, Handover, Item, PlayerState, PlayerUpdate, SessionId, Stamp};

/// How long an address is kept once its handover is accepted.
const FORWARDING_TIME: Duration = Duration::from_secs(10);

#[derive(Debug)]
struct Address<T> {
    new_owner: NodeId,
    accepted_at: Option<Duration>,
    /// How it stood when it left.
    last: T,
}

impl<T> Address<T> {
    fn forward(&self) -> Forward {
        Forward { new_owner: self.new_owner, accepted: self.accepted_at.is_some() }
    }
}

/// A player as it left: its gateway, its session and its stamp.
type LastPlayer = (NodeId, SessionId, Stamp);

impl Address<LastPlayer> {
    fn entry(&self) -> Entry {
        let (_, session, stamp) = self.last;
        Entry::Player(
            session,
            PlayerUpdate::Moving { epoch: stamp.epoch.saturating_add(1), to: self.new_owner },
        )
    }
}

#[derive(Debug, Default)]
pub(super) struct Forwarding {
    entities: FxHashMap<NetId, Address<Stamp>>,
    players: FxHashMap<PlayerId, Address<LastPlayer>>,
}

impl Forwarding {
    pub(super) fn len(&self) -> usize {
        self.entities.len() + self.players.len()
    }

    pub(super) fn entity(&self, net_id: NetId) -> Option<Forward> {
        self.entities.get(&net_id).map(Address::forward)
    }

    pub(super) fn player(&self, player: PlayerId) -> Option<Forward> {
        self.players.get(&player).map(Address::forward)
    }

    /// The stamp under which something has left.
    pub(super) fn stamp(&self, item: Item) -> Option<Stamp> {
        match item {
            Item::Entity(net_id) => self.entities.get(&net_id).map(|address| address.last),
            Item::Player(player) => self.players.get(&player).map(|address| address.last.2),
        }
    }

    /// What to tell a subscriber about an entity that is not here.
    pub(super) fn entry(&self, net_id: NetId) -> Entry {
        let handed_over = |address: &Address<_>| Entry::HandedOver(net_id, address.last, address.forward());
        self.entities.get(&net_id).map_or(Entry::Unknown(net_id), handed_over)
    }

    /// What belongs in a node's full frame, or it would take all that has left for despawned.
    pub(super) fn entries_for(&self, node: NodeId) -> impl Iterator<Item = Entry> {
        let players = self.players.values().filter(move |address| address.last.0 == node);
        self.entities.keys().map(|&net_id| self.entry(net_id)).chain(players.map(Address::entry))
    }

    /// Notes a handover that is about to be sent, and gives `tell` the entry for each player's gateway.
    pub(super) fn insert(&mut self, handover: &Handover, to: NodeId, mut tell: impl FnMut(NodeId, Entry)) {
        for packed in &handover.entities {
            let address = Address { new_owner: to, accepted_at: None, last: packed.feed.stamp };
            self.entities.insert(packed.snapshot.net_id(), address);
        }
        for &PlayerState { gateway, session, stamp, .. } in
            handover.players.iter().map(|packed| &packed.state)
        {
            let address = Address { new_owner: to, accepted_at: None, last: (gateway, session, stamp) };
            tell(gateway, address.entry());
            self.players.insert(session.player, address);
        }
    }

    pub(super) fn confirm(&mut self, now: Duration, handover: &Handover) {
        for net_id in handover.entities.iter().map(|packed| packed.snapshot.net_id()) {
            self.entities.get_mut(&net_id).into_iter().for_each(|address| address.accepted_at = Some(now));
        }
        for player in handover.players.iter().map(|packed| packed.state.session.player) {
            self.players.get_mut(&player).into_iter().for_each(|address| address.accepted_at = Some(now));
        }
    }

    /// Its entities and players are here again.
    pub(super) fn remove(&mut self, handover: &Handover) {
        handover.entities.iter().for_each(|packed| _ = self.entities.remove(&packed.snapshot.net_id()));
        handover.players.iter().for_each(|packed| self.remove_player(packed.state.session.player));
    }

    pub(super) fn remove_player(&mut self, player: PlayerId) {
        self.players.remove(&player);
    }

    pub(super) fn expire(&mut self, now: Duration) {
        let is_live = |accepted_at: Option<Duration>| accepted_at.is_none_or(|at| now < at + FORWARDING_TIME);
        self.entities.retain(|_, address| is_live(address.accepted_at));
        self.players.retain(|_, address| is_live(address.accepted_at));
    }
}
