#nullable enable

using System;

namespace Sightline
{
    public partial struct Audience
    {
        /// <summary>Every viewer.</summary>
        public static Audience Everyone => default;

        /// <summary>The entity's owner, and viewers whose pawn is in its party.</summary>
        public static Audience Party => new Audience { Kind = AudienceKind.Party };

        /// <summary>The player who owns the entity, and the viewer whose pawn it is.</summary>
        public static Audience Owner => new Audience { Kind = AudienceKind.Owner };

        /// <summary>Viewers whose clearance shares a bit with the mask.</summary>
        public static Audience Cleared(ulong mask) => new Audience { Kind = AudienceKind.Cleared, Mask = mask };
    }

    public partial struct Focus
    {
        /// <summary>Follows the viewer's pawn.</summary>
        public static Focus Pawn(double scale = 1) => new Focus { Scale = scale };

        /// <summary>A fixed point.</summary>
        public static Focus Point(Position position, double scale = 1) =>
            new Focus { Kind = FocusKind.Point, Position = position, Scale = scale };

        /// <summary>An axis-aligned box.</summary>
        public static Focus Cuboid(Position corner, Position opposite, double scale = 1) =>
            new Focus { Kind = FocusKind.Cuboid, Position = corner, Opposite = opposite, Scale = scale };
    }

    public partial struct AttributeEntry
    {
        /// <summary>An entry, which by default is for all of the entity's observers.</summary>
        public AttributeEntry(uint id, int value, int modifier = 0, Audience audience = default) =>
            (Id, Value, Modifier, Audience) = (id, value, modifier, audience);
    }

    public partial struct AttributeWrite
    {
        /// <summary>A new value for one entity's attribute.</summary>
        public AttributeWrite(Entity entity, uint id, int value) => (Entity, Id, Value) = (entity, id, value);
    }

    public unsafe partial struct AbilityEvent
    {
        /// <summary>Decodes exactly one event of the given kind.</summary>
        public static AbilityEvent Decode(AbilityKind kind, ReadOnlySpan<byte> bytes)
        {
            AbilityEvent decoded;
            fixed (byte* data = bytes)
            {
                Native.sightline_ability_decode(kind, data, (nuint)bytes.Length, &decoded).Check();
            }
            return decoded;
        }

        /// <summary>Encodes it, for a game with its own netcode. The bytes don't say its kind.</summary>
        /// <returns>How many bytes were written. 64 always suffice.</returns>
        public readonly int Encode(Span<byte> destination)
        {
            var ability = this;
            fixed (byte* data = destination)
            {
                var buffer = new RawBuffer(data, destination.Length);
                Native.sightline_ability_encode(&ability, &buffer).Check();
                return (int)buffer.Length;
            }
        }
    }
}
