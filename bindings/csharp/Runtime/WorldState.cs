#nullable enable

using System;

namespace Sightline
{
    public sealed unsafe partial class World
    {
        /// <summary>
        /// Sets a value that belongs to no entity, such as the score. Viewers get it when they join, and its changes
        /// reliably.
        /// </summary>
        /// <param name="spec">Its key, and its audience: everyone, or those cleared.</param>
        /// <param name="bytes">Up to 16 KiB.</param>
        /// <param name="scope">Limits it to one scope, where it stands in for the world's value under the same key.</param>
        /// <param name="references">As in <see cref="SetComponent"/>.</param>
        public void SetState(
            ComponentSpec spec, ReadOnlySpan<byte> bytes, ulong? scope = null, ReadOnlySpan<uint> references = default)
        {
            spec.Size = (uint)sizeof(ComponentSpec);
            var number = scope.GetValueOrDefault();
            fixed (byte* data = bytes)
            fixed (uint* offsets = references)
            {
                Native.sightline_world_set_state(
                    server, scope.HasValue ? &number : null, &spec, data, (nuint)bytes.Length,
                    offsets, (nuint)references.Length).Check();
            }
        }

        /// <summary>Sets which viewers get a value of the world, or of a scope.</summary>
        public void SetStateAudience(byte key, Audience audience, ulong? scope = null)
        {
            var number = scope.GetValueOrDefault();
            Native.sightline_world_set_state_audience(server, scope.HasValue ? &number : null, key, &audience).Check();
        }

        /// <summary>Removes a value from the world or a scope, if there is one under this key.</summary>
        public void RemoveState(byte key, ulong? scope = null)
        {
            var number = scope.GetValueOrDefault();
            Native.sightline_world_remove_state(server, scope.HasValue ? &number : null, key).Check();
        }

        /// <summary>Removes every value from the world, or from a scope.</summary>
        public void ClearState(ulong? scope = null)
        {
            var number = scope.GetValueOrDefault();
            Native.sightline_world_clear_state(server, scope.HasValue ? &number : null).Check();
        }

        /// <summary>Copies out a value of the world or a scope, if there is one. Too short a destination throws.</summary>
        public bool TryGetState(byte key, Span<byte> destination, out int length, ulong? scope = null)
        {
            var number = scope.GetValueOrDefault();
            fixed (byte* data = destination)
            {
                var buffer = new RawBuffer(data, destination.Length);
                var isFound = Native.sightline_world_state(server, scope.HasValue ? &number : null, key, &buffer)
                    .Tolerate(Status.NotFound);
                length = (int)buffer.Length;
                return isFound;
            }
        }
    }

    public sealed unsafe partial class Client
    {
        /// <summary>
        /// Copies out the value that is set on its scope, or else on the world, if it may know one. Too short a
        /// destination throws.
        /// </summary>
        public bool TryGetState(byte key, Span<byte> destination, out int length)
        {
            fixed (byte* data = destination)
            {
                var buffer = new RawBuffer(data, destination.Length);
                var isFound = Native.sightline_client_state(Handle, key, &buffer).Tolerate(Status.NotFound);
                length = (int)buffer.Length;
                return isFound;
            }
        }
    }
}
