#nullable enable

using System;

namespace Sightline
{
    public sealed unsafe partial class World
    {
        /// <summary>Sets an attribute's value, and leaves its modifier alone.</summary>
        public void SetAttribute(Entity entity, uint id, int value) =>
            SetAttributes(stackalloc[] { new AttributeWrite(entity, id, value) });

        /// <summary>Sets an attribute's external modifier.</summary>
        public void SetModifier(Entity entity, uint id, int modifier) =>
            SetModifiers(stackalloc[] { new AttributeWrite(entity, id, modifier) });

        /// <summary>Like <see cref="SetAttribute"/>, for a batch.</summary>
        public void SetAttributes(ReadOnlySpan<AttributeWrite> writes, Span<Status> statuses = default)
        {
            var count = Lengths.Shared(writes.Length, writes.Length, statuses);
            fixed (AttributeWrite* first = writes)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_world_set_attributes(server, first, count, outcomes).Check();
            }
        }

        /// <summary>Like <see cref="SetModifier"/>, for a batch.</summary>
        public void SetModifiers(ReadOnlySpan<AttributeWrite> writes, Span<Status> statuses = default)
        {
            var count = Lengths.Shared(writes.Length, writes.Length, statuses);
            fixed (AttributeWrite* first = writes)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_world_set_modifiers(server, first, count, outcomes).Check();
            }
        }

        /// <summary>
        /// Replaces values and modifiers in bulk, as after a respec or a load. Observers are sent the whole sheet.
        /// An entry's audience can narrow the attribute's, and never widens it. It is refused if neither of the two
        /// audiences contains the other.
        /// </summary>
        public void ReplaceAttributes(Entity entity, ReadOnlySpan<AttributeEntry> attributes)
        {
            fixed (AttributeEntry* first = attributes)
            {
                Native.sightline_world_replace_attributes(server, entity, first, (nuint)attributes.Length).Check();
            }
        }

        /// <summary>
        /// Sets which observers get an attribute. Those who gain get its value, and those who lose drop it.
        /// </summary>
        public void SetAttributeAudience(Entity entity, uint id, Audience audience) =>
            Native.sightline_world_set_attribute_audience(server, entity, id, &audience).Check();

        /// <summary>One entry of an entity's attribute sheet.</summary>
        public AttributeEntry GetAttribute(Entity entity, uint id)
        {
            AttributeEntry attribute;
            Native.sightline_world_attribute(server, entity, id, &attribute).Check();
            return attribute;
        }

        /// <summary>Lists an entity's attribute sheet, in order of id.</summary>
        public Batch<AttributeEntry> GetAttributes(Entity entity, Batch<AttributeEntry> into) =>
            into.Fill((server, entity), static (of, dest) =>
                Native.sightline_world_attributes(of.server, of.entity, dest.Items, dest.Capacity, dest.Count));

        /// <summary>
        /// Adds or changes a component of up to 16 KiB. An entity's latest-only ones share 400 bytes.
        /// A write can hide a component, but only <see cref="SetComponentAudience"/> widens its audience. So the
        /// narrower of its current audience and the spec's applies. If neither contains the other, the spec's
        /// applies only if it differs from that of the last write's spec.
        /// <para>
        /// Each ascending offset in <paramref name="references"/> is that of a little-endian <c>ulong</c> net id. A
        /// client reads it as 0 while it has no replica of that entity, and learns nothing of it.
        /// </para>
        /// </summary>
        public void SetComponent(
            Entity entity, ComponentSpec spec, ReadOnlySpan<byte> bytes, ReadOnlySpan<uint> references = default)
        {
            spec.Size = (uint)sizeof(ComponentSpec);
            fixed (byte* data = bytes)
            fixed (uint* offsets = references)
            {
                Native.sightline_world_set_component_with_references(
                    server, entity, &spec, data, (nuint)bytes.Length, offsets, (nuint)references.Length).Check();
            }
        }

        /// <summary>
        /// Sets which observers get a component. Those who gain get its value, and those who lose drop it.
        /// </summary>
        public void SetComponentAudience(Entity entity, byte key, Audience audience) =>
            Native.sightline_world_set_component_audience(server, entity, key, &audience).Check();

        /// <summary>Removes an entity's component, if it has one under this key.</summary>
        public void RemoveComponent(Entity entity, byte key) =>
            Native.sightline_world_remove_component(server, entity, key).Check();

        /// <summary>Copies out an entity's component, if it has one. Too short a destination throws.</summary>
        public bool TryGetComponent(Entity entity, byte key, Span<byte> destination, out int length)
        {
            fixed (byte* data = destination)
            {
                var buffer = new RawBuffer(data, destination.Length);
                var isFound = Native.sightline_world_component(server, entity, key, &buffer).Tolerate(Status.NotFound);
                length = (int)buffer.Length;
                return isFound;
            }
        }
    }
}
