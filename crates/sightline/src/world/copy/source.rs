//! A world without viewers, whose changes are read and passed on.

use super::event::RecordedEvent;
use crate::config::Config;
use crate::error::Result;
use crate::ids::{Entity, NetId, Scope};
use crate::on::On;
use crate::pose::Pose;
use crate::time::Tick;
use crate::world::{Access, World, Writes};

/// What the game has done to one entity since the last tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// Which.
    pub entity: Entity,
    /// Its net id.
    pub net_id: NetId,
    /// Whether its pose was set.
    pub moved: bool,
    /// Whether it was teleported.
    pub teleported: bool,
    /// Whether anything other than its pose was set, as on a spawn.
    pub changed: bool,
    /// Whether that may have changed who sees it, as a spawn, a teleport, a carrier, a scope or an audience does.
    pub reconsidered: bool,
}

/// An entity that the game has despawned since the last tick, as it stood then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// Its stale handle.
    pub entity: Entity,
    /// Its net id, which may be another's by now.
    pub net_id: NetId,
    /// Who may hear of its end.
    pub access: Access,
    /// What it rode, which may have been despawned after it.
    pub carrier: Option<Entity>,
}

/// A [`World`] without a [`Server`](crate::Server), for a process that runs the game and leaves the viewers
/// to others. Write to the world, read what was written, and call [`tick`](Self::tick).
#[derive(Debug)]
pub struct Source {
    world: World,
}

impl Source {
    /// An empty world.
    pub fn new(config: Config) -> Result<Self> {
        config.validate()?;
        Ok(Self { world: World::new(config) })
    }

    /// Assigns net ids among the 2³⁴ numbers from `first` on, so that those of several sources don't meet.
    pub fn assign_net_ids_from(&mut self, first: NetId) {
        self.world.entities.assign_net_ids_from(first);
    }

    /// From now on, only these may get their first [state](World::set_state) here, and their keepers stand at these
    /// poses. It is for several sources that share a world, so that no two keep the same state.
    pub fn permit_new_state(&mut self, permitted: impl IntoIterator<Item = (On, Pose)>) {
        self.world.keepers.permit(permitted.into_iter().collect());
    }

    /// Like [`World::entities`], with the [keepers](On::keeper) that it leaves out.
    pub fn entities_and_keepers(&self) -> impl Iterator<Item = Entity> {
        self.world.entities.living().map(|row| self.world.handle(row))
    }

    /// What an entity is the keeper of.
    pub fn kept_by(&self, entity: Entity) -> Option<On> {
        self.world.keepers.get(self.world.row(entity).ok()?)
    }

    /// The entities.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The entities, for the game to write.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Each living entity that has been written to, or mentioned in an event, since the last tick.
    pub fn written(&self) -> impl Iterator<Item = Written> {
        self.world.dirty.iter().filter(|&(row, _)| self.world.entities.is_alive(row)).map(|(row, writes)| {
            let state = self.world.states.get(row);
            let restated =
                state.is_some_and(|state| state.attributes.is_written() || state.components.is_written());
            let reconsidered =
                [Writes::CHANGED, Writes::SPAWNED, Writes::TELEPORTED].iter().any(|&it| writes.has(it));
            Written {
                entity: self.world.handle(row),
                reconsidered,
                net_id: self.world.net_id_at(row),
                moved: writes.has(Writes::MOVED),
                teleported: writes.has(Writes::TELEPORTED),
                changed: restated
                    || [Writes::CHANGED, Writes::SPAWNED, Writes::RESTYLED].iter().any(|&it| writes.has(it)),
            }
        })
    }

    /// Those that have been despawned since the last tick, in that order.
    pub fn endings(&self) -> impl DoubleEndedIterator<Item = Ending> {
        self.world.entities.despawned().iter().map(|&row| Ending {
            entity: self.world.handle(row),
            net_id: self.world.net_id_at(row),
            access: self.world.properties[row].access(),
            carrier: self.world.transforms[row].carrier.map(|carrier| self.world.handle(carrier)),
        })
    }

    /// The events emitted since the last tick, in order, each with how many were emitted before it.
    pub fn events(&self) -> impl Iterator<Item = (usize, RecordedEvent<Entity>)> {
        super::event::pending(&self.world)
    }

    /// How many events have been emitted since the last tick.
    pub fn events_emitted(&self) -> usize {
        self.world.events.count()
    }

    /// Says where the players are, for [`World::nearest_player`], since a source has no viewers.
    pub fn set_players(&mut self, players: impl IntoIterator<Item = (Scope, [f64; 3])>) {
        self.world.players.set_elsewhere(players);
    }

    /// Commits the writes, and forgets them and the events. [`World::tick`] becomes `number`, so that
    /// several sources can share a clock, but always grows by at least 1.
    pub fn tick(&mut self, number: u64) {
        self.world.commit(Tick(number).max(self.world.tick + 1));
        self.world.finish();
    }
}
