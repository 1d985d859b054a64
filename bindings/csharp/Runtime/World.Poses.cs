#nullable enable

using System;

namespace Sightline
{
    public sealed unsafe partial class World
    {
        /// <summary>Moves one entity. To move many, a batch is faster.</summary>
        public void SetPose(Entity entity, NetPose pose) =>
            Native.sightline_world_set_poses(server, &entity, &pose, 1, null).Check();

        /// <summary>Moves a batch of entities. Clients glide to the new poses.</summary>
        public void SetPoses(
            ReadOnlySpan<Entity> entities, ReadOnlySpan<NetPose> poses, Span<Status> statuses = default)
        {
            var count = Lengths.Shared(entities.Length, poses.Length, statuses);
            fixed (Entity* which = entities)
            fixed (NetPose* where = poses)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_world_set_poses(server, which, where, count, outcomes).Check();
            }
        }

        /// <summary>Moves a batch of entities that only turn about the y axis, which is the fastest way.</summary>
        public void SetPoses(
            ReadOnlySpan<Entity> entities, ReadOnlySpan<UprightPose> poses, Span<Status> statuses = default)
        {
            var count = Lengths.Shared(entities.Length, poses.Length, statuses);
            fixed (Entity* which = entities)
            fixed (UprightPose* where = poses)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_world_set_upright_poses(server, which, where, count, outcomes).Check();
            }
        }

        /// <summary>Sets what an entity's figure looks like, in 16 bits of the game's own. Replicas have none.</summary>
        public void SetLook(Entity entity, ushort look) =>
            Native.sightline_world_set_looks(server, &entity, &look, 1, null).Check();

        /// <summary>Like <see cref="SetLook"/>, for a batch.</summary>
        public void SetLooks(ReadOnlySpan<Entity> entities, ReadOnlySpan<ushort> looks, Span<Status> statuses = default)
        {
            var count = Lengths.Shared(entities.Length, looks.Length, statuses);
            fixed (Entity* which = entities)
            fixed (ushort* values = looks)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_world_set_looks(server, which, values, count, outcomes).Check();
            }
        }

        /// <summary>Moves an entity. Clients snap to the new pose.</summary>
        public void Teleport(Entity entity, NetPose pose) =>
            Native.sightline_world_teleport(server, entity, &pose).Check();

        /// <summary>An entity's pose, as it was written. A passenger's is local to its carrier.</summary>
        public NetPose GetPose(Entity entity)
        {
            NetPose pose;
            Native.sightline_world_poses(server, &entity, &pose, 1, null).Check();
            return pose;
        }

        /// <summary>Like <see cref="GetPose"/>, for a batch.</summary>
        public void GetPoses(ReadOnlySpan<Entity> entities, Span<NetPose> poses, Span<Status> statuses = default)
        {
            var count = Lengths.Shared(entities.Length, poses.Length, statuses);
            fixed (Entity* which = entities)
            fixed (NetPose* into = poses)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_world_poses(server, which, into, count, outcomes).Check();
            }
        }

        /// <summary>
        /// How far each entity was from the nearest pawn at the last tick, seen or not. Game AI can sleep on this.
        /// </summary>
        public void GetNearestPlayers(
            ReadOnlySpan<Entity> entities, Span<NearestPlayer> nearest, Span<Status> statuses = default)
        {
            var count = Lengths.Shared(entities.Length, nearest.Length, statuses);
            fixed (Entity* which = entities)
            fixed (NearestPlayer* into = nearest)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_world_nearest_players(server, which, into, count, outcomes).Check();
            }
        }
    }
}
