//! Moving entities, setting their looks, and asking where they are.

use bytemuck::CheckedBitPattern;

use crate::boundary::{Count, Handle, In, Out, Result, guard, server_time};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Entity, Pose, Position, Rotation, Viewer};

/// The pose of something that only turns about the y axis. It is cheaper to write than a quaternion.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct UprightPose {
    /// Where it is.
    pub position: Position,
    /// In radians, from +z towards +x.
    pub yaw: f32,
}

impl From<UprightPose> for sightline::Pose {
    fn from(pose: UprightPose) -> Self {
        Self::at(pose.position.into()).with_yaw(pose.yaw)
    }
}

/// What is known of the nearest player.
#[repr(u32)]
pub enum NearestPlayerKind {
    /// No tick has run since the entity was spawned.
    Unmeasured = 0,
    /// The scope has no player.
    Nobody = 1,
    /// There is one, at the distance.
    At = 2,
}

/// The distance from an entity to the nearest player in its scope.
#[repr(C)]
pub struct NearestPlayer {
    /// What is known.
    pub kind: NearestPlayerKind,
    /// In metres. It is 0 while unmeasured and infinite for nobody, so sleeping beyond a distance needs no
    /// look at the kind.
    pub distance: f64,
}

impl From<sightline::NearestPlayer> for NearestPlayer {
    fn from(nearest: sightline::NearestPlayer) -> Self {
        let (kind, distance) = match nearest {
            sightline::NearestPlayer::Unmeasured => (NearestPlayerKind::Unmeasured, 0.0),
            sightline::NearestPlayer::Nobody => (NearestPlayerKind::Nobody, f64::INFINITY),
            sightline::NearestPlayer::At(distance) => (NearestPlayerKind::At, distance),
        };
        Self { kind, distance }
    }
}

/// Moves a batch of entities. Clients glide to the new poses.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_poses(
    server: Handle<Server>,
    entities: In<Entity>,
    poses: In<Pose>,
    count: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| set_poses(&server, &entities, &poses, count, statuses))
}

/// Like `sightline_world_set_poses`, from yaws.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_upright_poses(
    server: Handle<Server>,
    entities: In<Entity>,
    poses: In<UprightPose>,
    count: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| set_poses(&server, &entities, &poses, count, statuses))
}

fn set_poses<P: CheckedBitPattern + Into<sightline::Pose>>(
    server: &Handle<Server>,
    entities: &In<Entity>,
    poses: &In<P>,
    count: Count,
    statuses: Out<Status>,
) -> Result {
    let moves = entities.array("entities", count)?.zip(poses.array("poses", count)?);
    server.engine(|server| {
        let world = server.world_mut();
        statuses.report(count, moves.map(|(entity, pose)| Ok(world.set_pose(entity?.into(), pose?)?)))
    })
}

/// Sets what the figures of a batch of entities look like. The 16 bits mean what the game likes, such as a team
/// and an animation. Replicas don't get them.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_set_looks(
    server: Handle<Server>,
    entities: In<Entity>,
    looks: In<u16>,
    count: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| {
        let writes = entities.array("entities", count)?.zip(looks.array("looks", count)?);
        server.engine(|server| {
            let world = server.world_mut();
            statuses.report(count, writes.map(|(entity, look)| Ok(world.set_look(entity?.into(), look?)?)))
        })
    })
}

/// Moves an entity. Clients snap to the new pose.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_teleport(server: Handle<Server>, entity: Entity, pose: In<Pose>) -> Status {
    guard(|| pose.read("pose").and_then(|pose| server.world_mut(|world| world.teleport(entity.into(), pose))))
}

/// Reads a batch of poses, as they were written. A passenger's is local to its carrier.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_poses(
    server: Handle<Server>,
    entities: In<Entity>,
    poses: Out<Pose>,
    count: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| read_each(&server, &entities, poses, count, statuses, sightline::World::pose))
}

/// Reads how far each of a batch of entities was from the nearest viewer's pawn at the last tick, whatever
/// the ranges, budgets and audiences. Game AI can sleep on this.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_world_nearest_players(
    server: Handle<Server>,
    entities: In<Entity>,
    nearest: Out<NearestPlayer>,
    count: Count,
    statuses: Out<Status>,
) -> Status {
    guard(|| read_each(&server, &entities, nearest, count, statuses, sightline::World::nearest_player))
}

fn read_each<T: From<V>, V>(
    server: &Handle<Server>,
    entities: &In<Entity>,
    results: Out<T>,
    count: Count,
    statuses: Out<Status>,
    read: impl Fn(&sightline::World, sightline::Entity) -> sightline::Result<V>,
) -> Result {
    let requests = entities.array("entities", count)?.zip(results.places("the results", count)?);
    server.world(|world| {
        let outcomes = requests.map(|(entity, place)| {
            place.set(read(world, entity?.into())?.into());
            Ok(())
        });
        statuses.report(count, outcomes)
    })
}

/// Reads the pose at which a viewer's client drew an entity, at the `render_time` of one of its inputs.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_rewind(
    server: Handle<Server>,
    viewer: Viewer,
    entity: Entity,
    render_time: f64,
    pose: Out<Pose>,
) -> Status {
    guard(|| {
        let time = server_time(render_time)?;
        server.engine(|server| pose.set("pose", server.rewind(viewer.into(), entity.into(), time)?.into()))
    })
}

/// Makes a rotation from radians. Yaw turns +z towards +x, and pitch towards +y.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_rotation_from_angles(yaw: f32, pitch: f32, rotation: Out<Rotation>) -> Status {
    let turned = sightline::Rotation::from_yaw_pitch(yaw, pitch);
    guard(|| rotation.set("rotation", turned.into()))
}

/// The reverse of `sightline_rotation_from_angles`.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_rotation_to_angles(
    rotation: In<Rotation>,
    yaw: Out<f32>,
    pitch: Out<f32>,
) -> Status {
    guard(|| {
        let rotation = sightline::Rotation::from(rotation.read("rotation")?);
        yaw.set("yaw", rotation.yaw())?;
        pitch.set("pitch", rotation.pitch())
    })
}
