//! A person who is knocked out gets a clip from the caster's point of view. Bots watch none, so only the players
//! around a person are recorded.

use glam::DVec2;
use sightline::{Entity, NetId, PlayerId, Pose, Result, World};

use super::arena::{Knockout, PLAYER, TICK_RATE, name_of, position};
use super::bots::is_bots_name;

pub(super) const SECONDS: f64 = 3.0;
/// In metres. Whoever comes from this far has been recorded for a while when its bolts first reach.
const REACH: f64 = 50.0;

/// Where the people stand.
pub(super) struct People(Vec<DVec2>);

impl People {
    /// `None` but once a second. A worker passes its ghosts too.
    pub(super) fn survey(worlds: &[&World]) -> Result<Option<Self>> {
        if !worlds[0].tick().is_multiple_of(TICK_RATE.into()) {
            return Ok(None);
        }
        let mut places = Vec::new();
        for world in worlds {
            let players = world.class(PLAYER)?;
            for entity in
                world.entities().filter(|&it| world.class_of(it) == Ok(players) && is_person(world, it))
            {
                places.push(position(world.pose(entity)?));
            }
        }
        Ok(Some(Self(places)))
    }

    /// For how many seconds to record a player who stands here.
    pub(super) fn recording_at(&self, pose: Pose) -> f64 {
        if self.0.iter().any(|place| place.distance(position(pose)) <= REACH) { SECONDS } else { 0.0 }
    }
}

/// Who gets a clip of whom, if the victim is a person.
pub(super) fn cast_of(Knockout { victim, caster }: Knockout, worlds: &[&World]) -> Option<[PlayerId; 2]> {
    let find = |net_id: NetId| worlds.iter().find_map(|&world| Some((world, world.find(net_id)?)));
    let player = |(world, pawn): (&World, Entity)| world.owner(pawn).ok()?;
    let victim = find(victim).filter(|&(world, pawn)| is_person(world, pawn))?;
    Some([player(victim)?, player(find(caster)?)?])
}

fn is_person(world: &World, pawn: Entity) -> bool {
    name_of(world, pawn).is_some_and(|name| !is_bots_name(&name))
}
