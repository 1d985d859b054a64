#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Sightline
{
    /// <summary>
    /// A level's triangles, made ready to block sight. Any number of worlds and scopes can share it, and it can be
    /// disposed as soon as it has been set.
    /// </summary>
    public sealed unsafe class Walls : IDisposable
    {
        /// <summary>A million triangles take seconds, so make it while loading or on another thread.</summary>
        /// <param name="vertices">In the scope's coordinates.</param>
        /// <param name="indices">Three for each triangle, as in a Unity mesh's <c>triangles</c>.</param>
        /// <param name="parts">What explanations call runs of the triangles, from the first on.</param>
        public Walls(
            ReadOnlySpan<Position> vertices, ReadOnlySpan<int> indices,
            IReadOnlyList<(string Name, int Triangles)>? parts = null)
        {
            var raw = new RawWallPart[parts?.Count ?? 0];
            try
            {
                for (var at = 0; at < raw.Length; at++)
                {
                    raw[at].Name = (byte*)Marshal.StringToCoTaskMemUTF8(parts![at].Name);
                    raw[at].Triangles = (nuint)parts[at].Triangles;
                }
                nint made;
                fixed (Position* first = vertices)
                fixed (int* corners = indices)
                fixed (RawWallPart* runs = raw)
                {
                    Native.sightline_walls_new(
                        first, (nuint)vertices.Length, (uint*)corners, (nuint)indices.Length,
                        runs, (nuint)raw.Length, &made).Check();
                }
                Handle.Own(made);
            }
            finally
            {
                foreach (var part in raw) Marshal.FreeCoTaskMem((IntPtr)part.Name);
            }
        }

        internal WallsHandle Handle { get; } = new WallsHandle();

        /// <inheritdoc/>
        public void Dispose() => Handle.Dispose();
    }

    public sealed unsafe partial class World
    {
        /// <summary>
        /// Sets the level of one scope, or of all that have none of their own. From the next tick on, a viewer is sent
        /// nothing of an entity that these walls cover.
        /// </summary>
        public void SetWalls(Walls? walls, ulong? scope = null)
        {
            var number = scope.GetValueOrDefault();
            var on = scope.HasValue ? &number : null;
            if (walls is null) Native.sightline_world_remove_walls(server, on).Check();
            else Native.sightline_world_set_walls(server, on, walls.Handle).Check();
        }

        /// <summary>Makes an entity block sight, as a door or smoke does, or with null no longer.</summary>
        public void SetBarrier(Entity entity, SightBarrier? barrier)
        {
            var box = barrier.GetValueOrDefault();
            box.Size = (uint)sizeof(SightBarrier);
            Native.sightline_world_set_barrier(server, entity, barrier.HasValue ? &box : null).Check();
        }

        /// <summary>Puts an entity in a team, whose members walls never cover from each other. Team 0 is none.</summary>
        public void SetTeam(Entity entity, ushort team) =>
            Native.sightline_world_set_team(server, entity, team).Check();
    }
}
