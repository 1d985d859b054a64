//! The server's decisions: who holds what, and how often it is sent. They are all that a game with its own
//! netcode needs.

use bytemuck::CheckedBitPattern;
use sightline::{Error, NetId, ViewerRef, World};

use crate::boundary::{Count, Handle, Out, Raw, SizePrefixed, Stride, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Channel, Entity, Viewer};

/// An entity that entered or left a view in the last tick.
#[repr(C)]
pub struct ViewChange {
    /// Whose view.
    pub viewer: Viewer,
    /// The entity, which is stale if it has been despawned.
    pub entity: Entity,
    /// Its net id. For an enter, it is 0 if the game has despawned the entity since the tick.
    pub net_id: u64,
    /// Whether it entered. Otherwise it left.
    pub entered: bool,
    /// Whether it left because it no longer exists.
    pub despawned: bool,
}

/// Why an entity has a cap interval.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum Origin {
    /// It has none.
    None = 0,
    /// It is not among the viewer's most relevant. Being engaged escapes this.
    RelevanceCap = 1,
    /// It is engaged, but so are too many more relevant ones.
    EngagedOverflow = 2,
}

/// How often one viewer is sent one entity's pose, and why. Intervals are in ticks.
#[repr(C)]
pub struct Pace {
    /// Set it to the struct's size.
    pub size: u32,
    /// Why it has a cap interval.
    pub origin: Origin,
    /// Whether the entity is inside the viewer's engagement radius.
    pub engaged: bool,
    /// The interval that its rank, or the game, gives it.
    pub cap_interval: u8,
    /// The interval of its distance band.
    pub distance_interval: u8,
    /// What those come to.
    pub effective_interval: u8,
}

impl SizePrefixed for Pace {}

impl From<Origin> for sightline::Origin {
    fn from(origin: Origin) -> Self {
        match origin {
            Origin::None => Self::None,
            Origin::RelevanceCap => Self::RelevanceCap,
            Origin::EngagedOverflow => Self::EngagedOverflow,
        }
    }
}

impl From<sightline::Pace> for Pace {
    fn from(pace: sightline::Pace) -> Self {
        let sightline::Pace { engaged, cap_interval, distance_interval, .. } = pace;
        let origin = match pace.origin {
            sightline::Origin::RelevanceCap => Origin::RelevanceCap,
            sightline::Origin::EngagedOverflow => Origin::EngagedOverflow,
            _ => Origin::None,
        };
        let effective_interval = pace.effective_interval();
        Self { size: 0, origin, engaged, cap_interval, distance_interval, effective_interval }
    }
}

fn view_changes<'a>(world: &'a World, view: ViewerRef<'a>) -> impl Iterator<Item = ViewChange> + 'a {
    let viewer = view.id().into();
    let leaves = view.left().iter().map(move |leave| ViewChange {
        viewer,
        entity: leave.entity.into(),
        net_id: leave.net_id.get(),
        entered: false,
        despawned: leave.reason == sightline::LeaveReason::Despawned,
    });
    leaves.chain(view.entered().iter().map(move |&entity| ViewChange {
        viewer,
        entity: entity.into(),
        net_id: world.net_id(entity).map_or(0, NetId::get),
        entered: true,
        despawned: false,
    }))
}

/// Lists the last tick's leaves and then enters, viewer by viewer. Carriers enter before their passengers,
/// and leave after them.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_view_changes(
    server: Handle<Server>,
    changes: Out<ViewChange>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let list = changes.records(stride, capacity, count)?;
        server
            .engine(|server| list.fill(server.viewers().flat_map(|view| view_changes(server.world(), view))))
    })
}

/// Lists the viewers that hold an entity.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_observers(
    server: Handle<Server>,
    entity: Entity,
    viewers: Out<Viewer>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let list = viewers.list(capacity, count)?;
        server.engine(|server| list.fill(server.observers(entity.into())?.map(|viewer| viewer.id().into())))
    })
}

/// Counts an entity's observers that are not sent it on every tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_limited_observers(
    server: Handle<Server>,
    entity: Entity,
    count: Out<usize>,
) -> Status {
    guard(|| server.engine(|server| count.set("count", server.limited_observers(entity.into())?)))
}

/// Lists the entities that a viewer holds.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_held(
    server: Handle<Server>,
    viewer: Viewer,
    entities: Out<Entity>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        server.viewer(viewer, |viewer| entities.list(capacity, count)?.fill(viewer.held().map(Entity::from)))
    })
}

/// Lists the held entities whose unreliable updates should go to a viewer in this tick.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_due(
    server: Handle<Server>,
    viewer: Viewer,
    entities: Out<Entity>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        server.viewer(viewer, |viewer| {
            let due =
                viewer.held().filter(|&entity| viewer.should_send(entity, sightline::Channel::Unreliable));
            entities.list(capacity, count)?.fill(due.map(Entity::from))
        })
    })
}

/// Lists the entities that a viewer gets markers of.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_markers(
    server: Handle<Server>,
    viewer: Viewer,
    entities: Out<Entity>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        server
            .viewer(viewer, |viewer| entities.list(capacity, count)?.fill(viewer.markers().map(Entity::from)))
    })
}

/// Lists the entities that a viewer gets figures of.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_figures(
    server: Handle<Server>,
    viewer: Viewer,
    entities: Out<Entity>,
    capacity: Count,
    count: Out<usize>,
) -> Status {
    guard(|| {
        server
            .viewer(viewer, |viewer| entities.list(capacity, count)?.fill(viewer.figures().map(Entity::from)))
    })
}

/// Says whether an update of an entity should go to a viewer in this tick. A reliable one does if the entity is
/// held.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_should_send(
    server: Handle<Server>,
    viewer: Viewer,
    entity: Entity,
    channel: Raw<Channel>,
    answer: Out<bool>,
) -> Status {
    guard(|| {
        let channel = channel.read("channel")?.into();
        server.viewer(viewer, |viewer| answer.set("answer", viewer.should_send(entity.into(), channel)))
    })
}

/// Reads how often a viewer is sent an entity that it holds.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_pace(
    server: Handle<Server>,
    viewer: Viewer,
    entity: Entity,
    pace: Out<Pace>,
) -> Status {
    guard(|| {
        let not_held = Error::NotHeld { viewer: viewer.into(), entity: entity.into() };
        server.viewer(viewer, |viewer| pace.fill("pace", viewer.pace(entity.into()).ok_or(not_held)?.into()))
    })
}

/// Gives an entity a cap interval for one viewer, in place of the one that its rank gives it. It stands until
/// it is removed, by an interval of 1 or the origin "none".
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_interval(
    server: Handle<Server>,
    viewer: Viewer,
    entity: Entity,
    interval: u8,
    origin: Raw<Origin>,
) -> Status {
    guard(|| {
        let origin = origin.read("origin")?.into();
        Ok(server.viewer_mut(viewer, |viewer| {
            viewer.set_interval_with_origin(entity.into(), interval, origin)
        })??)
    })
}

/// Removes every interval that the game has set for an entity.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_clear_intervals(server: Handle<Server>, entity: Entity) -> Status {
    guard(|| server.engine(|server| Ok(server.clear_intervals(entity.into())?)))
}
