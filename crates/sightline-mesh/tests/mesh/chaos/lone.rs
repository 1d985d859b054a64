//! What a lone server would show.

use std::collections::BTreeMap;

use sightline::sim::{Conditions, Rig};
use sightline::{Client, Config, Entity, NetId, Spawn, World};

use crate::meadow::{AGE, STEPS};

/// The views that a lone server gives these pawns, with the entities of all these worlds.
pub(super) fn views(config: Config, worlds: &[&World], pawns: &[NetId]) -> Vec<BTreeMap<NetId, String>> {
    let mut rig = Rig::new(config, Conditions::default(), 0).unwrap();
    for world in worlds {
        for root in world.entities().filter(|&entity| world.carrier(entity) == Ok(None)) {
            copy(world, root, rig.world_mut(), None).unwrap();
        }
    }
    let join = |&pawn: &NetId| rig.join(rig.world().find(pawn).expect("its pawn exists")).unwrap();
    let viewers: Vec<_> = pawns.iter().map(join).collect();
    rig.run_for(0.5).unwrap();
    viewers.into_iter().map(|viewer| view(rig.client(viewer))).collect()
}

/// By the game's own calls, so that it shares no code with the mesh.
fn copy(from: &World, entity: Entity, to: &mut World, carrier: Option<Entity>) -> sightline::Result<()> {
    let mut spawn = Spawn::at(from.pose(entity)?).net_id(from.net_id(entity)?).scope(from.scope(entity)?);
    spawn = from.attributes(entity)?.fold(spawn, |spawn, (id, value, to)| spawn.attribute_for(to, id, value));
    let double = to.spawn(carrier.into_iter().fold(spawn, Spawn::aboard).audience(from.audience(entity)?))?;
    to.set_owner(double, from.owner(entity)?)?;
    to.set_look(double, from.look(entity)?)?;
    to.set_far_radius(double, Some(from.far_radius(entity)?))?;
    from.passengers(entity)?.try_for_each(|passenger| copy(from, passenger, to, Some(double)))
}

pub(super) fn view(client: &Client) -> BTreeMap<NetId, String> {
    let replicas = client.replicas().map(|one| {
        let (carrier, sheet) =
            (one.carrier().map(|carrier| carrier.net_id()), [AGE, STEPS].map(|id| one.attribute(id)));
        (one.net_id(), format!("{:?} on {carrier:?} with {sheet:?}", one.latest_local_pose().position))
    });
    let markers =
        client.markers().map(|one| (one.net_id(), format!("marker {:?}", one.latest_pose().position)));
    let figures = client
        .figures()
        .map(|one| (one.net_id(), format!("{} {:?}", one.look(), one.latest_pose().position)));
    replicas.chain(markers).chain(figures).collect()
}
