//! A world without viewers, whose changes are read and passed on.

use super::{RecordedEvent, Touch, World};
use crate::{Config, Entity, NetId, Result, Scope};

/// What the game has done to one entity since the last tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// Which. The handle is stale if it was despawned.
    pub entity: Entity,
    /// Its net id.
    pub net_id: NetId,
    /// Whether its pose was set.
    pub moved: bool,
    /// Whether it was teleported.
    pub teleported: bool,
    /// Whether anything other than its pose was set, as on a spawn or a despawn.
    pub changed: bool,
}

/// A [`World`] without a [`Server`](crate::Server), for a process that runs the game and leaves the viewers
/// to others. Write to the world, read what was written, and call [`tick`](Self::tick).
#[derive(Debug)]
pub struct Source {
    world: World,
}

impl Source {
    /// An empty world.
    pub fn new(mut config: Config) -> Result<Self> {
        config.validate()?;
        config.payloads = false;
        Ok(Self { world: World::new(config) })
    }

    /// Makes assigned net ids count from `first`, so that those of several sources don't meet.
    pub fn assign_net_ids_from(&mut self, first: NetId) {
        self.world.next_net_id = first;
    }

    /// The entities.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The entities, for the game to write.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Each entity that has been written to, or mentioned in an event, since the last tick.
    pub fn written(&self) -> impl Iterator<Item = Written> {
        self.world.touched.iter().map(|&row| {
            let touch = self.world.bodies[row.index()].touch;
            let state = self.world.state_at(row);
            let restated =
                state.is_some_and(|state| state.attributes.is_written() || state.components.is_written());
            Written {
                entity: self.world.handle(row),
                net_id: self.world.net_ids[row.index()],
                moved: touch.has(Touch::MOVED),
                teleported: touch.has(Touch::TELEPORTED),
                changed: touch.has(Touch::CHANGED) || touch.has(Touch::SPAWNED) || restated,
            }
        })
    }

    /// The events emitted since the last tick, in order.
    pub fn events(&self) -> impl Iterator<Item = RecordedEvent> {
        self.world.recorded_events()
    }

    /// Says where the players are, for [`World::nearest_player`], since a source has no viewers.
    pub fn set_players(&mut self, players: impl IntoIterator<Item = (Scope, [f64; 3])>) {
        self.world.players.elsewhere.clear();
        self.world.players.elsewhere.extend(players);
        self.world.players.invalidate();
    }

    /// Commits the writes, and forgets them and the events. [`World::tick`] becomes `number`, so that
    /// several sources can share a clock, but always grows by at least 1.
    pub fn tick(&mut self, number: u64) {
        self.world.commit(number.max(self.world.tick + 1));
        self.world.finish();
    }
}
