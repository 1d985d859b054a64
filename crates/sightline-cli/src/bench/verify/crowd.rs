//! Checks the figures that a client draws.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::f32::consts::{PI, TAU};

use glam::DVec3;
use sightline::{ClassId, Client, FigureArrays, NetId, Pose};

use super::{Mismatch, TOLERANCE, View};

/// A figure's facing is coarse.
const YAW_TOLERANCE_DEGREES: f32 = 23.0;

/// A figure, as it would reach the screen.
#[derive(Clone, Copy)]
pub(super) struct Drawn {
    pub(super) net_id: NetId,
    pub(super) class: ClassId,
    pub(super) look: u16,
    pub(super) pose: Pose,
}

pub(super) fn drawn_by(client: &Client) -> Vec<Drawn> {
    let origin = DVec3::from(client.pawn().map_or([0.0; 3], |pawn| pawn.pose().position));
    let mut arrays = FigureArrays::default();
    client.draw_figures(origin.into(), &mut arrays);
    let drawn = |index: usize| {
        let position = origin + DVec3::from(arrays.positions[index].map(f64::from));
        let pose = Pose::at(position.into()).with_yaw(arrays.yaws[index]);
        Drawn { net_id: arrays.net_ids[index], class: arrays.classes[index], look: arrays.looks[index], pose }
    };
    (0..arrays.len()).map(drawn).collect()
}

pub(super) fn check(view: &View, figures: &[Drawn]) -> Result<(), Mismatch> {
    let (world, client) = (view.server.world(), view.client);
    let mut drawn: HashSet<NetId> = client.replicas().map(|replica| replica.net_id()).collect();
    for figure in figures {
        if !drawn.insert(figure.net_id) || client.marker(figure.net_id).is_some() {
            return Err(Mismatch::Doubled(figure.net_id));
        }
        check_figure(view, figure)?;
    }
    for entity in world.entities() {
        let (net_id, radius) = (world.net_id(entity)?, world.crowd_radius(world.class_of(entity)?)?);
        if view.distance(entity)? <= radius - TOLERANCE && view.may_see(entity)? && !drawn.contains(&net_id) {
            return Err(Mismatch::Missing(net_id));
        }
    }
    Ok(())
}

/// The radius is rounded out to whole regions, so no distance makes a figure wrong.
fn check_figure(view: &View, &Drawn { net_id, class, look, pose: seen }: &Drawn) -> Result<(), Mismatch> {
    let world = view.server.world();
    let entity = world.find(net_id).ok_or(Mismatch::Extra(net_id))?;
    let (true_class, truth) = (world.class_of(entity)?, world.pose(entity)?);
    if world.crowd_radius(true_class)? == 0.0 || !view.may_see(entity)? {
        return Err(Mismatch::Extra(net_id));
    }
    if (class, look) != (true_class, world.look(entity)?) {
        return Err(Mismatch::Appearance(net_id));
    }
    let turn = (seen.rotation.yaw() - truth.rotation.yaw() + PI).rem_euclid(TAU) - PI;
    let is_placed =
        DVec3::from(seen.position).abs_diff_eq(truth.position.into(), view.server.config().crowd.precision);
    if is_placed && turn.abs().to_degrees() <= YAW_TOLERANCE_DEGREES {
        return Ok(());
    }
    Err(Mismatch::Misplaced { net_id, seen, truth })
}
