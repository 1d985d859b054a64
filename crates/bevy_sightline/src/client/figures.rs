//! The crowd as arrays, since an entity for each figure would cost more than drawing it.

use bevy_derive::Deref;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use sightline::FigureArrays;

use super::resource::Client;

/// The crowd, for instanced drawing. It dereferences to the engine's [`FigureArrays`], which are refilled in place
/// in [`ClientSystems::Apply`](super::ClientSystems::Apply).
///
/// Positions are in world space, like the `Transform` of a replica without a parent. A figure has no `Entity`: to
/// find one by its net id, call [`figure`](sightline::Client::figure) on the [`Client`].
#[derive(Resource, Debug, Default, Deref)]
pub struct Figures(FigureArrays);

impl Figures {
    /// Where each stands and faces, in the order of the arrays. The scale is 1, and the game's to set.
    pub fn transforms(&self) -> impl ExactSizeIterator<Item = Transform> {
        self.positions.iter().zip(&self.yaws).map(|(&position, &yaw)| {
            let mut transform = Transform::from_translation(position.into());
            transform.rotate_y(yaw);
            transform
        })
    }
}

/// While there is no crowd, the resource stays unchanged, so that a renderer needn't upload it.
pub(super) fn refill(world: &mut World) {
    let mut arrays = std::mem::take(&mut world.resource_mut::<Figures>().bypass_change_detection().0);
    let was_empty = arrays.is_empty();
    world.resource::<Client>().draw_figures([0.0; 3], &mut arrays);
    let mut figures = world.resource_mut::<Figures>();
    if !(was_empty && arrays.is_empty()) {
        figures.set_changed();
    }
    figures.bypass_change_detection().0 = arrays;
}
