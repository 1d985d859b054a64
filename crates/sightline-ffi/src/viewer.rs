//! Viewers and their settings, which take effect on the next tick.

use bytemuck::CheckedBitPattern;
use sightline::{PlayerId, Scope};

use crate::boundary::{Count, Handle, In, Out, Result, SizePrefixed, Stride, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Entity, Position, Viewer};

/// What shape a focus has.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum FocusKind {
    /// It follows the viewer's pawn.
    Pawn = 0,
    /// A fixed point.
    Point = 1,
    /// An axis-aligned box. Distances are to its nearest point.
    Cuboid = 2,
}

/// A place that a viewer looks from. All zero is the one that a new viewer has.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Focus {
    /// Its shape.
    pub kind: FocusKind,
    /// The point, or a corner of the box.
    pub position: Position,
    /// The box's opposite corner.
    pub opposite: Position,
    /// What every range seen from here is multiplied by. 0 is taken as 1.
    pub scale: f64,
}

/// A viewer, as of the last tick.
#[repr(C)]
pub struct ViewerInfo {
    /// Set it to the struct's size.
    pub size: u32,
    /// Its byte budget per second, where 0 is unlimited.
    pub byte_budget: u32,
    /// The entity that it plays, or zero.
    pub pawn: Entity,
    /// Its player.
    pub player: u64,
    /// The scope that it looks into.
    pub scope: u64,
    /// Its clearance mask.
    pub clearance: u64,
    /// How many entities it holds.
    pub held: u64,
    /// The radius within which entities are engaged for it.
    pub engagement_radius: f64,
    /// For how many seconds its client has left a reliable message unacknowledged. After 5 it is sent no more
    /// enters, and a transport should drop it before long.
    pub stalled_for: f64,
    /// The size of its largest datagram.
    pub max_datagram_size: u32,
    /// Whether it has a player.
    pub has_player: bool,
    /// How many seconds its last round of refreshing the crowd took, or 0 if there has been none.
    pub crowd_period: f64,
}

impl SizePrefixed for ViewerInfo {}

impl From<Focus> for sightline::Focus {
    fn from(focus: Focus) -> Self {
        let shape = match focus.kind {
            FocusKind::Pawn => Self::PAWN,
            FocusKind::Point => Self::point(focus.position.into()),
            FocusKind::Cuboid => Self::cuboid(focus.position.into(), focus.opposite.into()),
        };
        if focus.scale == 0.0 { shape } else { shape.scaled(focus.scale) }
    }
}

impl From<sightline::ViewerRef<'_>> for ViewerInfo {
    fn from(viewer: sightline::ViewerRef<'_>) -> Self {
        Self {
            size: 0,
            byte_budget: viewer.byte_budget(),
            pawn: viewer.pawn().into(),
            player: viewer.player().map_or(0, |player| player.0),
            scope: viewer.scope().0,
            clearance: viewer.clearance(),
            held: viewer.held_count() as u64,
            engagement_radius: viewer.engagement_radius(),
            stalled_for: viewer.stalled_for().as_secs_f64(),
            max_datagram_size: viewer.max_datagram_size(),
            has_player: viewer.player().is_some(),
            crowd_period: viewer.crowd_period().map_or(0.0, |period| period.as_secs_f64()),
        }
    }
}

/// Adds a viewer that plays `pawn`, or with a zero entity a spectator.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_add_viewer(
    server: Handle<Server>,
    pawn: Entity,
    viewer: Out<Viewer>,
) -> Status {
    guard(|| {
        let viewer = viewer.place("viewer")?;
        server.engine(|server| Ok(server.add_viewer(pawn.optional())?)).map(|added| viewer.set(added.into()))
    })
}

/// Forgets a viewer and its unsent payloads. Its pawn stays in the world.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_remove_viewer(server: Handle<Server>, viewer: Viewer) -> Status {
    guard(|| server.engine(|server| Ok(server.remove_viewer(viewer.into())?)))
}

/// Lists every viewer.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_viewers(
    server: Handle<Server>,
    viewers: Out<Viewer>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let list = viewers.list(capacity, count)?;
        server.engine(|server| list.fill(server.viewers().map(|viewer| viewer.id().into())))
    })
}

/// Reads a viewer's settings and state.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_info(
    server: Handle<Server>,
    viewer: Viewer,
    info: Out<ViewerInfo>,
) -> Status {
    guard(|| server.viewer(viewer, |viewer| info.fill("info", viewer.into())))
}

/// Sets the entity that a viewer plays. With a zero entity it is a spectator, in the scope where it was.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_pawn(server: Handle<Server>, viewer: Viewer, pawn: Entity) -> Status {
    guard(|| Ok(server.viewer_mut(viewer, |viewer| viewer.set_pawn(pawn.optional()))??))
}

/// Sets whose viewer it is, or with null nobody's. It always holds what that player owns.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_player(
    server: Handle<Server>,
    viewer: Viewer,
    player: In<u64>,
) -> Status {
    guard(|| server.viewer_mut(viewer, |viewer| viewer.set_player(player.optional().map(PlayerId))))
}

/// Sets the scope that a spectator looks into. A viewer with a pawn is in its pawn's.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_scope(server: Handle<Server>, viewer: Viewer, scope: u64) -> Status {
    guard(|| server.viewer_mut(viewer, |viewer| viewer.set_scope(Scope(scope))))
}

/// Sets the mask that audiences are tested against. It starts as 0.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_clearance(
    server: Handle<Server>,
    viewer: Viewer,
    clearance: u64,
) -> Status {
    guard(|| server.viewer_mut(viewer, |viewer| viewer.set_clearance(clearance)))
}

/// Replaces a viewer's foci with up to 8. Include one on its pawn to keep that.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_foci(
    server: Handle<Server>,
    viewer: Viewer,
    foci: In<Focus>,
    stride: Stride,
    count: Count,
) -> Status {
    guard(|| {
        let foci = foci.records("foci", stride, count)?.map(|focus| focus.map(Into::into));
        let foci = foci.collect::<Result<Vec<_>>>()?;
        Ok(server.viewer_mut(viewer, |viewer| viewer.set_foci(&foci))??)
    })
}

/// Adds a focus where a client says that its camera is, clamped to near the pawn, or with null removes it.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_camera_hint(
    server: Handle<Server>,
    viewer: Viewer,
    position: In<Position>,
) -> Status {
    let position = position.optional().map(Into::into);
    guard(|| Ok(server.viewer_mut(viewer, |viewer| viewer.set_camera_hint(position))??))
}

/// Sets a viewer's current target, which is pinned, or with a zero entity none.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_target(
    server: Handle<Server>,
    viewer: Viewer,
    target: Entity,
) -> Status {
    guard(|| Ok(server.viewer_mut(viewer, |viewer| viewer.set_target(target.optional()))??))
}

/// Sets the range of a viewer's longest ability, which widens its engagement radius.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_ability_range(
    server: Handle<Server>,
    viewer: Viewer,
    metres: f64,
) -> Status {
    guard(|| Ok(server.viewer_mut(viewer, |viewer| viewer.set_ability_range(metres))??))
}

/// Replaces the game's additions to a viewer's always set, which it holds at any distance within its scope.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_always(
    server: Handle<Server>,
    viewer: Viewer,
    entities: In<Entity>,
    count: Count,
) -> Status {
    guard(|| {
        let entities = entities.array("entities", count)?.map(|entity| entity.map(Into::into));
        let entities = entities.collect::<Result<Vec<_>>>()?;
        Ok(server.viewer_mut(viewer, |viewer| viewer.set_always(&entities))??)
    })
}

/// Adds an entity to a viewer's always set.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_add_always(
    server: Handle<Server>,
    viewer: Viewer,
    entity: Entity,
) -> Status {
    guard(|| Ok(server.viewer_mut(viewer, |viewer| viewer.add_always(entity.into()))??))
}

/// Takes an entity out of the game's additions to a viewer's always set.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_remove_always(
    server: Handle<Server>,
    viewer: Viewer,
    entity: Entity,
) -> Status {
    guard(|| server.viewer_mut(viewer, |viewer| viewer.remove_always(entity.into())))
}

/// Sets how many bytes a viewer may be sent in any one second: at least 100, or 0 for unlimited.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_byte_budget(
    server: Handle<Server>,
    viewer: Viewer,
    per_second: u32,
) -> Status {
    guard(|| Ok(server.viewer_mut(viewer, |viewer| viewer.set_byte_budget(per_second))??))
}

/// Sets the size of a viewer's largest datagram, from 512 to 65,000 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_max_datagram_size(
    server: Handle<Server>,
    viewer: Viewer,
    bytes: u32,
) -> Status {
    guard(|| Ok(server.viewer_mut(viewer, |viewer| viewer.set_max_datagram_size(bytes))??))
}

/// For a game that takes inputs before it applies them: the number of the newest that the pawn's pose
/// includes. Call it after `sightline_server_take_inputs`, which assumes the last that it returns.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_applied_input(
    server: Handle<Server>,
    viewer: Viewer,
    number: u64,
) -> Status {
    guard(|| server.viewer_mut(viewer, |viewer| viewer.set_applied_input(number)))
}
