//! What `war` writes into the world beside poses.

use glam::DVec3;
use sightline::{
    AbilityEvent, AbilityHead, Attribute, AttributeId, Audience, ClassConfig, Config, Direction, Entity,
    HitShape, Pose, Result, Spawn, Victim, World,
};
use sightline_workloads::war::{self, FAR_RADIUS, HEALTH, Hit, MONSTER_BUDGET, Role, Turn};

const MONSTER_CLASS: &str = "monster";
const STEALTH: u64 = 1;

pub(super) fn configure(config: &mut Config) {
    let mut monster = ClassConfig::default();
    monster.budget = Some(MONSTER_BUDGET);
    config.classes.insert(MONSTER_CLASS.to_owned(), monster);
}

pub(super) fn spawn(world: &mut World, index: usize, role: Role, pose: Pose) -> Result<Entity> {
    let spawn = (0..).zip(war::sheet(index)).fold(Spawn::at(pose), |spawn, (id, entry)| {
        spawn.attribute(AttributeId(id), Attribute { value: entry.value, modifier: entry.modifier })
    });
    match role {
        Role::Player { party, guild, stealthed } => {
            let audience = if stealthed { Audience::Cleared(STEALTH) } else { Audience::Everyone };
            world.spawn(spawn.party(party).guild(guild).audience(audience))
        }
        Role::Monster => world.spawn(spawn.class(world.class(MONSTER_CLASS)?)),
        Role::Far => {
            let entity = world.spawn(spawn)?;
            world.set_far_radius(entity, Some(FAR_RADIUS))?;
            Ok(entity)
        }
    }
}

pub(super) fn clearance(role: Role) -> u64 {
    if matches!(role, Role::Player { stealthed: true, .. }) { STEALTH } else { 0 }
}

pub(super) fn write(world: &mut World, entities: &[Entity], turn: &Turn) -> Result<()> {
    for (pairs, fighting) in [(&turn.ended, false), (&turn.begun, true)] {
        for &[one, other] in pairs {
            world.set_fighting(entities[one], entities[other], fighting)?;
        }
    }
    turn.hits.iter().try_for_each(|hit| strike(world, entities, hit))
}

fn strike(world: &mut World, entities: &[Entity], hit: &Hit) -> Result<()> {
    let (caster, victim) = (entities[hit.caster], entities[hit.victim]);
    let [from, to] =
        [world.pose(caster)?, world.pose(victim)?].map(|pose| DVec3::from(pose.position).as_vec3());
    let head = AbilityHead {
        caster: Some(world.net_id(caster)?),
        ability: hit.ability,
        container: hit.cast,
        object: 0,
    };
    let shape = HitShape::Impact {
        point: to.into(),
        normal: Direction::new((from - to).into()),
        direct: true,
        victim: Victim::Known(world.net_id(victim)?),
    };
    world.emit_ability(&AbilityEvent::Hit(sightline::Hit { head, shape, blocked: false, ended: true }))?;
    world.set_attribute(victim, AttributeId(HEALTH as u32), hit.health)
}
