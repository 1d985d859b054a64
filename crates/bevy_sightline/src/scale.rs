//! Poses as transforms. The engine keeps a passenger's offset in metres, while Bevy scales it by all that are above it.

use bevy_transform::components::Transform;

/// Stretches an offset by an ancestor's scale. `by` has that, and the rotation from the offset's axes to the
/// ancestor's, along which it acts.
pub(crate) fn stretch(offset: &mut Transform, by: &Transform) {
    // An even scale needs no turning, whose rounding would move a passenger that is at rest.
    offset.translation = if by.scale.min_element() == by.scale.max_element() {
        offset.translation * by.scale
    } else {
        by.rotation.inverse() * (by.scale * (by.rotation * offset.translation))
    };
}

pub(crate) fn from_pose(pose: sightline::Pose) -> Transform {
    let mut transform = Transform::from_translation(pose.position.map(|axis| axis as f32).into());
    let rotation = &mut transform.rotation;
    [rotation.x, rotation.y, rotation.z, rotation.w] = pose.rotation.to_quat();
    transform
}
