//! What a game may do, to Bevy's world and to the model alike.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use fastrand::Rng;
use sightline::{Audience, Component as _, PlayerId, Scope};

use super::model::{GOLD, Model, Thing, chain};
use crate::protocol::{Level, Napping};

fn values(rng: &mut Rng) -> (Audience, PlayerId, u64, Scope) {
    let audiences = [Audience::Everyone, Audience::Cleared(rng.u64(..4)), Audience::Party, Audience::Owner];
    let audience = audiences[rng.choice([0, 1, 1, 1, 2, 3]).unwrap()];
    (audience, PlayerId(rng.choice([1, 1, 6]).unwrap()), rng.u64(..3), Scope(rng.u64(..3)))
}

/// Sets something through the engine. It comes first in a step, since a changed component has the last word.
pub(super) fn overrule(world: &mut World, model: &mut Model, rng: &mut Rng) {
    let Some(entity) = rng.choice(Vec::from_iter(model.live())) else { return };
    let is_root = !world.entity(entity).contains::<ChildOf>();
    let family: Vec<_> = model.live().filter(|&it| chain(world, it).any(|above| above == entity)).collect();
    let mut server = world.resource_mut::<Server>();
    let (it, engine) = (server.handle(entity).unwrap(), server.world_mut());
    let ((audience, player, party, scope), thing) = (values(rng), model.things.get_mut(&entity).unwrap());
    match rng.u8(..9) {
        // To set the audience that it has there is no change.
        0 | 1 if engine.audience(it) != Ok(audience) => {
            engine.set_audience(it, audience).map(|()| thing.audience = audience)
        }
        2 => engine.set_owner(it, Some(player)).map(|()| thing.owner = Some(player)),
        3 => engine.set_party(it, party).map(|()| thing.party = party),
        4 if thing.level.is_some() => engine
            .set_component_audience(it, Level::SPEC.key, audience)
            .map(|()| thing.level = Some(audience)),
        5 if thing.gold.is_some() => {
            engine.set_attribute_audience(it, GOLD, audience).map(|()| thing.gold = Some(audience))
        }
        6 if is_root => {
            family.iter().for_each(|member| model.things.get_mut(member).unwrap().scope = scope);
            engine.set_scope(it, scope)
        }
        7 => {
            thing.look = rng.u16(..3);
            engine.set_look(it, thing.look)
        }
        _ => {
            thing.far_radius += 500.0;
            engine.set_far_radius(it, Some(thing.far_radius))
        }
    }
    .unwrap();
}

pub(super) fn edit(world: &mut World, model: &mut Model, rng: &mut Rng) {
    let (audience, player, party, scope) = values(rng);
    let sheet = Attributes::default().attribute_for(audience, GOLD, rng.i32(..));
    if model.things.len() < 7 {
        let entity = if rng.bool() { world.spawn((sheet, Replicated)) } else { world.spawn(sheet) };
        model.things.insert(entity.id(), Thing { stated_gold: [Some(audience), None], ..Thing::default() });
        return;
    }
    let [one, other] = [(); 2].map(|()| *rng.choice(model.things.keys()).unwrap());
    let is_cycle = chain(world, other).any(|above| above == one);
    let (mut entity, thing) = (world.entity_mut(one), model.things.get_mut(&one).unwrap());
    match rng.u8(..38) {
        0 => _ = entity.remove::<Replicated>(),
        1..3 => _ = entity.insert(Replicated),
        3 => _ = entity.insert(Disabled),
        4 => _ = entity.insert(Napping),
        5..9 => _ = entity.remove::<(Disabled, Napping, Class)>(),
        9..15 if !is_cycle => _ = entity.insert(ChildOf(other)),
        15..17 => _ = entity.remove::<ChildOf>(),
        17..20 => (_, thing.audience) = (entity.insert(ForAudience(audience)), audience),
        20..22 if entity.take::<ForAudience>().is_some() => thing.audience = Audience::Everyone,
        22 => (_, thing.owner) = (entity.insert(Owner(player)), Some(player)),
        23 if entity.take::<Owner>().is_some() => thing.owner = None,
        24 => (_, thing.party) = (entity.insert(Party(party)), party),
        25 if entity.take::<Party>().is_some() => thing.party = 0,
        26 => (_, thing.scope) = (entity.insert(InScope(scope)), scope),
        27..29 if entity.take::<InScope>().is_some() => {
            (thing.scope, thing.has_just_lost_scope) = (Scope::PUBLIC, true)
        }
        29..31 => _ = entity.insert(Level(rng.u32(..))),
        31 => _ = entity.remove::<Level>(),
        32 if entity.contains::<Attributes>() => {
            (_, thing.stated_gold[0]) = (entity.insert(sheet), Some(audience))
        }
        // No such class is declared, so its next spawn is refused.
        33 => _ = entity.insert(Class::new("galeon")),
        34 if rng.u8(..3) == 0 => {
            thing.has_just_lost_scope |= entity.contains::<InScope>();
            thing.audience = undo(thing.audience, entity.get().map(|it: &ForAudience| it.0));
            thing.owner = undo(thing.owner, entity.get().map(|it: &Owner| Some(it.0)));
            thing.party = undo(thing.party, entity.get().map(|it: &Party| it.0));
            thing.look = undo(thing.look, entity.get().map(|it: &Look| it.0));
            thing.scope = undo(thing.scope, entity.get().map(|it: &InScope| it.0));
            (thing.is_live, thing.gold, thing.stated_gold) = (false, None, [None; 2]);
            entity.clear();
        }
        35 => {
            thing.look = rng.u16(..3);
            entity.insert(Look(thing.look));
        }
        36 if entity.take::<Look>().is_some() => thing.look = 0,
        _ => {}
    }
}

/// What was set in the engine outlasts a `clear`.
fn undo<T: PartialEq + Default>(value: T, stated: Option<T>) -> T {
    if stated.as_ref() == Some(&value) { T::default() } else { value }
}
