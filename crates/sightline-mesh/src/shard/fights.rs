//! Fights between this worker's entities and other workers', which a world can't hold.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{NetId, World};

use crate::error::{Error, Result};

/// The most opponents of one entity on other workers.
const MAX_OPPONENTS: usize = 1024;
/// An opponent that no worker has sent as a ghost for this long has been despawned.
const SEARCH_TIME: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(crate) struct Fights {
    /// By this worker's entity and then its opponent, since when that has been missing.
    pairs: BTreeMap<NetId, BTreeMap<NetId, Option<Duration>>>,
    /// What the game has set, for the opponents' workers: the opponent, the entity, and whether they fight.
    pub(crate) untold: Vec<(NetId, NetId, bool)>,
}

impl Fights {
    pub(super) fn len(&self) -> usize {
        self.pairs.len()
    }

    pub(crate) fn opponents(&self, own: NetId) -> impl Iterator<Item = NetId> {
        self.pairs.get(&own).into_iter().flat_map(BTreeMap::keys).copied()
    }

    /// Sets a fight wherever the opponent is, and tells its worker if that is another.
    pub(super) fn set(
        &mut self,
        world: &mut World,
        own: NetId,
        opponent: NetId,
        fighting: bool,
    ) -> Result<()> {
        let count = self.opponents(own).filter(|&other| other != opponent).count();
        Error::check_limit("opponents on other workers", count + usize::from(fighting), MAX_OPPONENTS)?;
        if self.note(world, own, opponent, fighting)? {
            self.untold.push((opponent, own, fighting));
        }
        Ok(())
    }

    /// Sets this worker's side of a fight. Says whether that has changed one with another worker's entity.
    pub(crate) fn note(
        &mut self,
        world: &mut World,
        own: NetId,
        opponent: NetId,
        fighting: bool,
    ) -> Result<bool> {
        if let Some((own, opponent)) = world.find(own).zip(world.find(opponent)) {
            world.set_fighting(own, opponent, fighting)?;
            return Ok(false);
        }
        Ok(if fighting { self.insert(own, opponent) } else { self.remove(own, opponent) })
    }

    /// `opponents` are all those of an entity that has just left.
    pub(crate) fn depart(&mut self, world: &World, net_id: NetId, opponents: &[NetId]) {
        self.pairs.remove(&net_id);
        for &stays in opponents.iter().filter(|&&opponent| world.find(opponent).is_some()) {
            self.insert(stays, net_id);
        }
    }

    /// Resumes the fights of an entity that has arrived, but for those that were ended here meanwhile.
    pub(super) fn arrive(
        &mut self,
        world: &mut World,
        net_id: NetId,
        opponents: &[NetId],
        has_come_along: impl Fn(NetId) -> bool,
    ) -> Result<()> {
        for &opponent in opponents {
            if self.remove(opponent, net_id) || has_come_along(opponent) || world.find(opponent).is_none() {
                self.note(world, net_id, opponent, true)?;
            }
        }
        Ok(())
    }

    /// Ends the fights of those that have been despawned, and gives `watch` each opponent that remains.
    pub(super) fn review(&mut self, now: Duration, [own, ghosts]: [&World; 2], mut watch: impl FnMut(NetId)) {
        self.pairs.retain(|&net_id, opponents| {
            opponents.retain(|&opponent, missing_since| {
                watch(opponent);
                *missing_since = ghosts.find(opponent).is_none().then(|| missing_since.unwrap_or(now));
                missing_since.is_none_or(|since| now < since + SEARCH_TIME)
            });
            !opponents.is_empty() && own.find(net_id).is_some()
        });
    }

    fn insert(&mut self, own: NetId, opponent: NetId) -> bool {
        self.pairs.entry(own).or_default().insert(opponent, None).is_none()
    }

    fn remove(&mut self, own: NetId, opponent: NetId) -> bool {
        self.pairs.get_mut(&own).is_some_and(|opponents| opponents.remove(&opponent).is_some())
    }
}
