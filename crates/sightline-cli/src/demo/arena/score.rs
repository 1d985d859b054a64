//! The table of the best players. It belongs to no entity, so it is set on the world.

use serde::{Deserialize, Serialize};
use sightline::{Component, ComponentSpec, Entity, On, Reference, Result, World};

use super::TICK_RATE;
use super::protocol::{KNOCKOUTS, name_of};

const PLACES: usize = 3;

/// Best first. A player who leaves keeps its place.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::demo) struct Score(pub(in crate::demo) Vec<Standing>);

impl Component for Score {
    const SPEC: ComponentSpec = ComponentSpec::new(10);
}

#[derive(Serialize, Deserialize)]
pub(in crate::demo) struct Standing {
    /// A client can follow it only while that player is in its view.
    pub(in crate::demo) pawn: Reference,
    pub(in crate::demo) name: String,
    pub(in crate::demo) knockouts: i32,
}

impl Score {
    /// Twice a second, the best of these pawns.
    pub(super) fn take(world: &World, pawns: impl Iterator<Item = Entity>) -> Result<Option<Self>> {
        let mut standings = Vec::new();
        for pawn in pawns.take_while(|_| world.tick().is_multiple_of(u64::from(TICK_RATE) / 2)) {
            if let knockouts @ 1.. = world.attribute(pawn, KNOCKOUTS)?.value {
                let (name, pawn) = (name_of(world, pawn).unwrap_or_default(), world.net_id(pawn)?.into());
                standings.push(Standing { pawn, name, knockouts });
            }
        }
        Ok((!standings.is_empty()).then(|| Self::best_of(standings)))
    }

    /// Merges it into the world's table.
    pub(super) fn enter(self, world: &mut World) -> Result<()> {
        let Self(mut standings) = world.state(On::World)?.unwrap_or_default();
        for new in self.0 {
            match standings.iter_mut().find(|old| old.pawn == new.pawn) {
                Some(old) => old.knockouts = old.knockouts.max(new.knockouts),
                None => standings.push(new),
            }
        }
        world.set_state(On::World, &Self::best_of(standings))
    }

    fn best_of(mut standings: Vec<Standing>) -> Self {
        standings.sort_by_key(|standing| -standing.knockouts);
        standings.truncate(PLACES);
        Self(standings)
    }
}
