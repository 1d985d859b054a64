//! Holding what the host can read after a tick to the model.

use sightline::{AttributeId, Channel, ClassId, Entity, NearestPlayer, PlayerId, Scope, ViewerRef, World};

use crate::Outcome;
use crate::ledgers::LEDGER;
use crate::model::Model;
use crate::network::Network;
use crate::rules::{Rules, distance};
use crate::script::{ANIMATION, Id, id_of};
use crate::stage::{Animation, find, focus};

/// Fails the script unless each reading is what the model says.
macro_rules! agree {
    ($($reading:expr => $truth:expr,)*) => {$({
        let (reading, truth) = ($reading, $truth);
        ensure!(reading == truth, "{} is {reading:?}, and not {truth:?}", stringify!($reading));
    })*};
}

fn ids(world: &World, entities: impl IntoIterator<Item = Entity>) -> Vec<Id> {
    let mut ids: Vec<Id> = entities.into_iter().map(|entity| id_of(world.net_id(entity).unwrap())).collect();
    ids.sort_unstable();
    ids
}

pub(crate) fn check_entity(model: &Model<'_>, network: &mut Network, id: Id) -> Outcome {
    let entity = find(network.world(), id)?;
    // The first to ask in a tick builds a tree, which the server keeps.
    let nearest = network.server.change(|server| server.world().nearest_player(entity))?;
    let (server, world, thing) = (&network.server, network.world(), &model.things[&id]);
    let passengers = model.things.iter().filter(|(_, other)| other.carrier == Some(id)).map(|(&id, _)| id);
    let sheet =
        (0..).zip(&thing.attributes).map(|(key, &(audience, value))| (AttributeId(key), value, audience));
    let components = thing.components.iter().map(|(&key, (audience, bytes))| (key, *audience, &bytes[..]));
    let holders = model.viewers.iter().filter(|(_, viewer)| viewer.held.contains(&id));
    let holders: Vec<_> = holders.map(|(&seat, _)| network.view(seat)).collect();
    let tick_rate = f64::from(model.setup.config.tick_rate);
    agree! {
        world.pose(entity)? => thing.pose,
        world.class_of(entity)? => ClassId(thing.class),
        world.class(world.class_name(ClassId(thing.class))?)? => ClassId(thing.class),
        world.budget(ClassId(thing.class))?.unwrap_or(0) as u32 => model.class_of(id).budget.unwrap(),
        world.scope(entity)? => Scope(thing.scope),
        world.base_range(entity)? => thing.base_range,
        world.far_radius(entity)? => thing.far_radius,
        world.far_rate(entity)? => tick_rate / (tick_rate / thing.far_rate).round().max(1.0),
        world.audience(entity)? => thing.audience,
        world.owner(entity)? => thing.owner.map(PlayerId),
        (world.party(entity)?, world.guild(entity)?) => (thing.party, thing.guild),
        world.look(entity)? => thing.look,
        world.crowd_radius(ClassId(thing.class))? => model.crowd_radius(id),
        ids(world, world.opponents(entity)?) => Vec::from_iter(thing.opponents.iter().copied()),
        ids(world, world.carrier(entity)?) => thing.carrier.as_slice(),
        ids(world, world.passengers(entity)?) => Vec::from_iter(passengers),
        Vec::from_iter(world.attributes(entity)?) => Vec::from_iter(sheet),
        world.attribute(entity, AttributeId(0)).ok() => thing.attributes.first().map(|&(_, value)| value),
        Vec::from_iter(world.components(entity)?.filter(|(spec, _)| spec.key < LEDGER).map(|(spec, bytes)| (spec.key, spec.audience, bytes))) => Vec::from_iter(components),
        world.component::<Animation>(entity)?.map(|it| it.0[0]) => thing.components.get(&ANIMATION).map(|it| it.1[0]),
        server.observers(entity)?.count() => holders.len(),
        server.limited_observers(entity)? => holders.iter().filter(|view| is_limited(**view, entity)).count(),
    }
    for view in server.viewers() {
        let (holds, is_sent) = (view.holds(entity), view.should_send(entity, Channel::Unreliable));
        agree! {
            holds => holders.iter().any(|holder| holder.id() == view.id()),
            view.should_send(entity, Channel::Reliable) => holds,
            is_sent || is_limited(view, entity) => holds,
        }
    }
    check_nearest(model, world, id, nearest)
}

fn is_limited(view: ViewerRef<'_>, entity: Entity) -> bool {
    view.pace(entity).is_some_and(|pace| pace.effective_interval() > 1)
}

fn check_nearest(model: &Model<'_>, world: &World, id: Id, nearest: NearestPlayer) -> Outcome {
    let position = |id| world.world_pose(find(world, id).unwrap()).unwrap().position;
    let pawns = model.viewers.values().filter_map(|viewer| viewer.pawn);
    let near = pawns.filter(|pawn| model.things[pawn].scope == model.things[&id].scope);
    let least = near.map(|pawn| distance(position(pawn), position(id))).min_by(f64::total_cmp);
    let is_right = match (nearest, least) {
        (NearestPlayer::At(metres), Some(least)) => (metres - least).abs() < 1e-6,
        (nearest, least) => nearest == NearestPlayer::Nobody && least.is_none(),
    };
    ensure!(is_right, "{id}'s nearest player is {nearest:?}, and not {least:?}");
    Ok(())
}

pub(crate) fn check_viewer(rules: &Rules<'_>, world: &World, view: ViewerRef<'_>) -> Outcome {
    let viewer = rules.viewer;
    agree! {
        ids(world, view.pawn()) => viewer.pawn.as_slice(),
        view.player() => viewer.player.map(PlayerId),
        (view.scope(), view.clearance()) => (Scope(viewer.scope), viewer.clearance),
        view.foci() => Vec::from_iter(viewer.foci.iter().map(focus)),
        Vec::from_iter(view.vantages().map(|it| (it.min, it.max, it.scale))) => &rules.foci[..],
        view.engagement_radius() => rules.engagement_radius(),
        view.byte_budget() => viewer.byte_budget,
        view.held_count() => viewer.held.len(),
    }
    Ok(())
}

/// `dead` are the handles of entities that have despawned lately.
pub(crate) fn check_server(model: &Model<'_>, network: &Network, dead: &[Entity]) -> Outcome {
    let (server, world, stats) = (&network.server, network.world(), network.server.stats());
    let total = |count: fn(ViewerRef<'_>) -> usize| server.viewers().map(count).sum::<usize>() as u64;
    let bytes =
        |channel| server.payloads().filter(|it| it.channel == channel).map(|it| it.bytes.len() as u64).sum();
    agree! {
        (world.len(), world.entities().count(), world.is_empty()) => (model.things.len(), model.things.len(), model.things.is_empty()),
        (stats.viewers, stats.held) => (model.viewers.len() as u64, total(|view| view.held_count())),
        (stats.enters, stats.leaves) => (total(|view| view.entered().len()), total(|view| view.left().len())),
        (stats.reliable_bytes, stats.unreliable_bytes) => (bytes(Channel::Reliable), bytes(Channel::Unreliable)),
        server.limited_pairs() as u64 => total(|view| view.held().filter(|&it| is_limited(view, it)).count()),
    }
    let of_classes: u64 = server.class_bytes().map(|(_, bytes)| bytes).sum();
    let of_crowd = stats.crowd_bytes;
    ensure!(
        of_classes + of_crowd <= stats.reliable_bytes + stats.unreliable_bytes
            && (of_crowd == 0 || model.has_crowd()),
        "classes account for {of_classes} bytes, and the crowd for {of_crowd}"
    );
    for &entity in dead {
        let is_reached = world.contains(entity) || server.viewers().any(|view| view.holds(entity));
        ensure!(!is_reached && world.pose(entity).is_err(), "the stale {entity:?} reaches something");
    }
    Ok(())
}
