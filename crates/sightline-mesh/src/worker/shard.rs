//! One worker's part of the world, as the game sees it.

use std::collections::BTreeMap;

use sightline::internal::{RecordedEvent, Source};
use sightline::{Entity, NetId, PlayerId, World};

use super::boarding::Boarding;
use super::events::Party;
use super::history::History;
use super::seats::Seats;
use super::viewer::{Proof, ViewerMut};
use crate::message::Letter;
use crate::{Error, MeshConfig, NodeId, Result};

const MAX_LETTER_SIZE: usize = 64 << 10;
/// The most messages to entities that wait on one worker.
pub(super) const MAX_LETTERS: usize = 16_384;

/// The entities and players that one worker speaks for, and the ghosts around them.
#[derive(Debug)]
pub struct Shard {
    worker: NodeId,
    pub(super) source: Source,
    pub(super) ghosts: Source,
    pub(super) seats: Seats,
    pub(super) letters: Vec<Letter>,
    /// Each with how many events the world had been given before it.
    pub(super) border_events: Vec<(usize, RecordedEvent<Party>)>,
    pub(super) kicks: Vec<(PlayerId, String)>,
    /// By passenger.
    pub(super) boardings: BTreeMap<NetId, Boarding>,
    pub(super) history: History,
    pub(super) tick_rate: u32,
    pub(super) proof: Proof,
}

impl Shard {
    pub(super) fn new(worker: NodeId, config: &MeshConfig) -> Result<Self> {
        Ok(Self {
            worker,
            source: Source::new(config.engine.clone())?,
            ghosts: Source::new(config.engine.clone())?,
            seats: Seats::default(),
            letters: Vec::new(),
            border_events: Vec::new(),
            kicks: Vec::new(),
            boardings: BTreeMap::new(),
            history: History::new(&config.engine),
            tick_rate: config.engine.tick_rate,
            proof: Proof::new()?,
        })
    }

    pub(super) fn footprint(&self) -> usize {
        let entities = self.world().len() + self.ghosts().len() + self.history.len();
        entities + self.seats.len() + self.letters.len() + self.boardings.len()
    }

    /// The entities that this worker speaks for. Its [`tick`](World::tick) is the same on every worker.
    pub fn world(&self) -> &World {
        self.source.world()
    }

    /// The same, to write. A handle goes stale when its entity is handed over, so keep net ids.
    pub fn world_mut(&mut self) -> &mut World {
        self.source.world_mut()
    }

    /// Other workers' entities in and near this one's zones, as last heard of.
    pub fn ghosts(&self) -> &World {
        self.ghosts.world()
    }

    /// The players whose pawns are here, and some spectators, in order of id.
    pub fn players(&self) -> Vec<PlayerId> {
        self.seats.players().collect()
    }

    /// The entity that a player plays.
    pub fn pawn(&self, player: PlayerId) -> Option<Entity> {
        self.world().find(self.seats.get(player)?.pawn?)
    }

    /// A player's inputs and settings, if it is one of the [`players`](Self::players).
    pub fn viewer_mut(&mut self, player: PlayerId) -> Result<ViewerMut<'_>> {
        let seat = self.seats.get_mut(player).ok_or(Error::NotSeated(player))?;
        Ok(ViewerMut { world: self.source.world_mut(), seat, proof: &mut self.proof })
    }

    /// Puts one of the [`players`](Self::players) out at the end of this tick, and tells it why. For any other,
    /// [send](Self::send_to) its pawn a message.
    pub fn kick(&mut self, player: PlayerId, reason: &str) -> Result<()> {
        self.seats.get(player).ok_or(Error::NotSeated(player))?;
        self.kicks.push((player, reason.to_owned()));
        Ok(())
    }

    /// Sends up to 64 KiB to whichever worker speaks for an entity, where
    /// [`Game::receive`](crate::Game::receive) gets it once. One that can't be delivered comes back to
    /// [`Game::returned`](crate::Game::returned) on this worker.
    pub fn send_to(&mut self, to: NetId, message: &[u8]) -> Result<()> {
        Error::check_limit("bytes in a message to an entity", message.len(), MAX_LETTER_SIZE)?;
        Error::check_limit("waiting messages to entities", self.letters.len() + 1, MAX_LETTERS)?;
        self.letters.push(Letter { from: self.worker, to, hops: 0, bytes: message.to_vec() });
        Ok(())
    }

    /// An entity or a ghost, and the world that it is in.
    pub(super) fn locate(&self, net_id: NetId) -> sightline::Result<(&World, Entity)> {
        let found =
            [self.world(), self.ghosts()].into_iter().find_map(|world| Some((world, world.find(net_id)?)));
        found.ok_or(sightline::Error::UnknownNetId(net_id))
    }
}

/// The entity and all that ride it, carriers first.
pub(super) fn family_of(world: &World, root: Entity) -> Result<Vec<Entity>> {
    let (mut family, mut visited) = (vec![root], 0);
    while let Some(&carrier) = family.get(visited) {
        family.extend(world.passengers(carrier)?);
        visited += 1;
    }
    Ok(family)
}
