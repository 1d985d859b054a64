#nullable enable

using System;

namespace Sightline
{
    public partial struct Entity : IEquatable<Entity>
    {
        /// <summary>Whether both are the same entity.</summary>
        public static bool operator ==(Entity left, Entity right) => left.Bits == right.Bits;

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Entity left, Entity right) => left.Bits != right.Bits;

        /// <inheritdoc/>
        public readonly bool Equals(Entity other) => Bits == other.Bits;

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Entity other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => Bits.GetHashCode();

        /// <inheritdoc/>
        public override readonly string ToString() => $"Entity({Bits:x})";
    }

    public partial struct Viewer : IEquatable<Viewer>
    {
        /// <summary>Whether both are the same viewer.</summary>
        public static bool operator ==(Viewer left, Viewer right) => left.Bits == right.Bits;

        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Viewer left, Viewer right) => left.Bits != right.Bits;

        /// <inheritdoc/>
        public readonly bool Equals(Viewer other) => Bits == other.Bits;

        /// <inheritdoc/>
        public override readonly bool Equals(object? obj) => obj is Viewer other && Equals(other);

        /// <inheritdoc/>
        public override readonly int GetHashCode() => Bits.GetHashCode();

        /// <inheritdoc/>
        public override readonly string ToString() => $"Viewer({Bits:x})";
    }
}
