//! What blocks sight, and from whom. docs/walls.md has the rules.

use bytemuck::{AnyBitPattern, CheckedBitPattern};
use sightline::WallMesh;

use crate::boundary::{Count, Failure, Handle, In, Object, Out, Result, SizePrefixed, Text, guard};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Entity, Position, Viewer};
use crate::world_state::on;

/// A level's triangles, made ready to block sight.
pub struct Walls {
    engine: sightline::Walls,
}

impl Object for Walls {
    const KIND: &str = "level";
}

/// A run of a level's triangles that has a name.
#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct WallPart {
    /// What an explanation calls it.
    pub name: Text,
    /// How many triangles it has.
    pub triangles: usize,
}

/// A box around an entity that blocks sight. It moves and turns with the entity.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Barrier {
    /// Set it to the struct's size.
    pub size: u32,
    /// Whether anybody can walk through it, as through smoke and not a door.
    pub is_smoke: bool,
    /// One corner, relative to the entity.
    pub corner: Position,
    /// The opposite one.
    pub opposite: Position,
}

impl SizePrefixed for Barrier {}

/// Makes a level of `vertices`, and of `indices` into those, three for each triangle. `parts` name runs of the triangles,
/// from the first on, and may be none. A million triangles take seconds. Any number of servers and scopes can share a
/// level, and it can be freed as soon as it has been set.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_walls_new(
    vertices: In<Position>,
    vertex_count: Count,
    indices: In<u32>,
    index_count: Count,
    parts: In<WallPart>,
    part_count: Count,
    walls: Out<Handle<Walls>>,
) -> Status {
    guard(|| {
        let (walls, most) = (walls.place("walls")?, 3 * sightline::Walls::MAX_TRIANGLES);
        if vertex_count.0.max(index_count.0).max(part_count.0) > most {
            return Err(Failure::new(
                Status::OverLimit,
                format!("a level has at most {most} vertices and indices"),
            ));
        }
        let vertices: Vec<[f64; 3]> =
            vertices.array("vertices", vertex_count)?.map(|it| it.map(Into::into)).collect::<Result<_>>()?;
        let indices = indices.array("indices", index_count)?.collect::<Result<Vec<_>>>()?;
        let parts = parts.array("parts", part_count)?.collect::<Result<Vec<_>>>()?;
        let (mut rest, []) = indices.as_chunks() else {
            return Err(Failure::bad_argument(format!(
                "{} indices are not three for each triangle",
                indices.len()
            )));
        };
        let mut meshes = Vec::new();
        for part in &parts {
            let excess = || Failure::bad_argument("`parts` count more triangles than there are");
            let triangles = rest.split_off(..part.triangles).ok_or_else(excess)?;
            meshes.push(WallMesh { name: part.name.read("name")?, vertices: &vertices, triangles });
        }
        meshes.push(WallMesh { name: "", vertices: &vertices, triangles: rest });
        Handle::register(Walls { engine: sightline::Walls::new(&meshes)? }).map(|new| walls.set(new))
    })
}

/// Sets the level of a scope, or with a null `scope` of all that have none of their own. From the next tick on, a viewer
/// is sent nothing of an entity that these walls cover.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_walls(
    server: Handle<Server>,
    scope: In<u64>,
    walls: Handle<Walls>,
) -> Status {
    guard(|| set_walls(&server, &scope, Some(walls.with(|walls| Ok(walls.engine.clone()))?)))
}

/// Takes away the level of a scope, or with a null `scope` that of the world.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_remove_walls(server: Handle<Server>, scope: In<u64>) -> Status {
    guard(|| set_walls(&server, &scope, None))
}

fn set_walls(server: &Handle<Server>, scope: &In<u64>, walls: Option<sightline::Walls>) -> Result {
    server.world_mut(|world| {
        world.set_walls(on(scope), walls);
        Ok(())
    })
}

/// Makes an entity block sight, as a door or smoke does, or with null no longer. It is never covered itself.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_barrier(
    server: Handle<Server>,
    entity: Entity,
    barrier: In<Barrier>,
) -> Status {
    guard(|| {
        let barrier = (!barrier.is_null()).then(|| barrier.sized("barrier")).transpose()?.map(|it| {
            let make = if it.is_smoke { sightline::Barrier::smoke } else { sightline::Barrier::door };
            make(it.corner.into(), it.opposite.into())
        });
        server.world_mut(|world| world.set_barrier(entity.into(), barrier))
    })
}

/// Puts an entity in a team, whose members walls never cover from each other. Team 0 is none.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_team(server: Handle<Server>, entity: Entity, team: u16) -> Status {
    guard(|| server.world_mut(|world| world.set_team(entity.into(), team)))
}

/// Lets a viewer see what walls cover, as a referee may.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_set_sees_through_walls(
    server: Handle<Server>,
    viewer: Viewer,
    sees: bool,
) -> Status {
    guard(|| server.viewer_mut(viewer, |viewer| viewer.set_sees_through_walls(sees)))
}
