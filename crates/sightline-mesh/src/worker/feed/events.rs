//! Sends a tick's events to the gateways whose players may hear them.

use rustc_hash::FxHashMap;
use sightline::internal::Recipients;
use sightline::{NetId, Scope, World};

use super::Feed;
use crate::Result;
use crate::message::{Entry, Subject};
use crate::mirror::Mirror;
use crate::topic::Topic;
use crate::worker::Shard;
use crate::worker::events::Party;
use crate::worker::shard::family_of;
use crate::worker::subscribers::{GATEWAYS, Mask};

impl Feed {
    pub(super) fn write_events(&mut self, shard: &mut Shard, ghosts: &Mirror) -> Result<()> {
        let mut seated = None;
        for event in shard.take_events() {
            let subject = |party| match party {
                Party::Own(entity) => self.subject(entity, shard.world()),
                Party::Ghost(net_id) => ghosts.subject(net_id),
            };
            let Some(event) = event.rename(subject) else { continue };
            let (mut mask, mut veils) = (0, Vec::new());
            for recipients in event.recipients() {
                mask |= match recipients {
                    Recipients::Player(player) => self.subscribers.of(Topic::Player(player)),
                    Recipients::Scope(scope) => {
                        let seated = seated.get_or_insert_with(|| self.gateways_by_scope(shard));
                        self.subscribers.of(Topic::Announcements(scope)) | seated.get(&scope).unwrap_or(&0)
                    }
                    Recipients::Observers(subject) => {
                        if let Ok((world, entity)) = shard.locate(subject.net_id) {
                            veils.push((subject.net_id, world.veil(entity)?));
                        }
                        match self.holders(subject) {
                            Some(holders) => holders,
                            None => self.wanting_ghost(shard.ghosts(), subject.net_id)?,
                        }
                    }
                };
            }
            self.subscribers.write(mask & GATEWAYS, || Entry::Event(event, veils));
        }
        Ok(())
    }

    /// A gateway takes a round trip to subscribe to the scope that one of this worker's players has come to.
    fn gateways_by_scope(&self, shard: &Shard) -> FxHashMap<Scope, Mask> {
        let (world, mut gateways) = (shard.world(), FxHashMap::default());
        for seat in shard.seats.iter() {
            let of_pawn = seat.pawn.and_then(|pawn| world.scope(world.find(pawn)?).ok());
            let scope = of_pawn.or(seat.view.scope).unwrap_or(Scope::PUBLIC);
            *gateways.entry(scope).or_default() |= self.subscribers.bit(seat.gateway);
        }
        gateways
    }

    /// `None` for a ghost.
    fn holders(&self, Subject { net_id, life }: Subject) -> Option<Mask> {
        let ended = self.ended.get(&net_id).filter(|ended| ended.life == life).map(|ended| ended.holders);
        ended.or_else(|| self.records.get(&net_id).map(|record| record.holders))
    }

    /// Every worker hears of every subscription, so this one can tell whom the ghost's own sends it to.
    fn wanting_ghost(&self, ghosts: &World, net_id: NetId) -> Result<Mask> {
        let chain = std::iter::successors(ghosts.find(net_id), |&ghost| ghosts.carrier(ghost).ok()?);
        let Some(root) = chain.last() else { return Ok(0) };
        family_of(ghosts, root)?.into_iter().try_fold(0, |mask, member| {
            Ok(mask | self.subscribers.wanting(ghosts, ghosts.net_id(member)?, member, root)?)
        })
    }
}
