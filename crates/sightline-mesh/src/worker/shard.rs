//! One worker's part of the world, as the game sees it.

use sightline::{AbilityEvent, ClientMessage, Entity, Input, NetId, PlayerId, RecordedEvent, Source, World};

use super::seats::Seats;
use crate::message::Letter;
use crate::{Error, MeshConfig, Result, View};

const MAX_LETTER_SIZE: usize = 64 << 10;
/// The most messages to entities that wait on one worker.
pub(super) const MAX_LETTERS: usize = 16_384;

/// The entities and players that one worker speaks for, and the ghosts around them.
#[derive(Debug)]
pub struct Shard {
    pub(super) source: Source,
    pub(super) ghosts: Source,
    pub(super) seats: Seats,
    pub(super) letters: Vec<Letter>,
    pub(super) border_events: Vec<RecordedEvent>,
    pub(super) kicks: Vec<(PlayerId, String)>,
}

impl Shard {
    pub(super) fn new(config: &MeshConfig) -> Result<Self> {
        Ok(Self {
            source: Source::new(config.engine.clone())?,
            ghosts: Source::new(config.engine.clone())?,
            seats: Seats::default(),
            letters: Vec::new(),
            border_events: Vec::new(),
            kicks: Vec::new(),
        })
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

    /// Gives a player another pawn, or none. Returns whether the player is here.
    pub fn set_pawn(&mut self, player: PlayerId, pawn: Option<Entity>) -> Result<bool> {
        let pawn = pawn.map(|pawn| self.world().net_id(pawn)).transpose()?;
        Ok(self.seats.get_mut(player).map(|seat| seat.pawn = pawn).is_some())
    }

    /// The settings of a player's viewer, if the player is here.
    pub fn view_mut(&mut self, player: PlayerId) -> Option<&mut View> {
        self.seats.get_mut(player).map(|seat| &mut seat.view)
    }

    /// A player's next input. Each comes at most once in the whole mesh, in order. Apply it in this tick.
    pub fn next_input(&mut self, player: PlayerId) -> Option<Input> {
        self.seats.get_mut(player)?.next_input()
    }

    /// A player's next reliable message.
    pub fn next_message(&mut self, player: PlayerId) -> Option<ClientMessage> {
        self.seats.get_mut(player)?.messages.take()
    }

    /// Puts a player out at the end of this tick, and tells it why.
    pub fn kick(&mut self, player: PlayerId, reason: &str) {
        self.kicks.push((player, reason.to_owned()));
    }

    /// Sends up to 64 KiB to whichever worker speaks for an entity, where
    /// [`Game::receive`](crate::Game::receive) gets it once. It is dropped if there is no such entity.
    pub fn send_to(&mut self, to: NetId, message: &[u8]) -> Result<()> {
        let sizes = [
            ("bytes in a message to an entity", message.len(), MAX_LETTER_SIZE),
            ("waiting messages to entities", self.letters.len() + 1, MAX_LETTERS),
        ];
        if let Some((what, size, limit)) = sizes.into_iter().find(|(_, size, limit)| size > limit) {
            return Err(Error::OverLimit { what, size, limit });
        }
        self.letters.push(Letter { to, hops: 0, bytes: message.to_vec() });
        Ok(())
    }

    /// Like [`World::emit_ability`], but the caster or the victim may be a ghost.
    pub fn emit_ability(&mut self, event: &AbilityEvent) {
        self.border_events.push(event.into());
    }
}
