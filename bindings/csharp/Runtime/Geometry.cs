#nullable enable

using System;

namespace Sightline
{
    public partial struct Position
    {
        /// <summary>A point, in metres.</summary>
        public Position(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        /// <inheritdoc/>
        public override readonly string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    public unsafe partial struct Rotation
    {
        /// <summary>A quaternion.</summary>
        public Rotation(float x, float y, float z, float w) => (X, Y, Z, W) = (x, y, z, w);

        /// <summary>From radians. Yaw turns +z towards +x, and pitch towards +y.</summary>
        public static Rotation FromAngles(float yaw, float pitch = 0)
        {
            Rotation rotation;
            Native.sightline_rotation_from_angles(yaw, pitch, &rotation).Check();
            return rotation;
        }

        /// <summary>The reverse of <see cref="FromAngles"/>.</summary>
        public readonly (float Yaw, float Pitch) ToAngles()
        {
            var rotation = this;
            float yaw, pitch;
            Native.sightline_rotation_to_angles(&rotation, &yaw, &pitch).Check();
            return (yaw, pitch);
        }
    }

    public partial struct NetPose
    {
        /// <summary>A pose, which is unrotated by default.</summary>
        public NetPose(Position position, Rotation rotation = default) => (Position, Rotation) = (position, rotation);

        /// <summary>An unrotated pose.</summary>
        public NetPose(double x, double y, double z) : this(new Position(x, y, z)) { }
    }

    public partial struct UprightPose
    {
        /// <summary>A pose that is turned by <paramref name="yaw"/> radians.</summary>
        public UprightPose(Position position, float yaw) => (Position, Yaw) = (position, yaw);
    }

    public unsafe partial struct Vector
    {
        /// <summary>A point or a direction.</summary>
        public Vector(float x, float y, float z) => (X, Y, Z) = (x, y, z);

        /// <summary>Unpacks any 32 bits into a unit vector.</summary>
        public static Vector UnpackDirection(uint bits)
        {
            Vector direction;
            Native.sightline_direction_unpack(bits, &direction).Check();
            return direction;
        }

        /// <summary>Packs its direction into 32 bits, good to 0.01 degrees. The zero vector reads back as +z.</summary>
        public readonly uint PackDirection()
        {
            var direction = this;
            uint bits;
            Native.sightline_direction_pack(&direction, &bits).Check();
            return bits;
        }
    }
}
