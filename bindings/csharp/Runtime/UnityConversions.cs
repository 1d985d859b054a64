#if UNITY_5_3_OR_NEWER
using System;
using UnityEngine;

namespace Sightline
{
    public partial struct Position
    {
        /// <summary>The same point. Unity's axes are Sightline's.</summary>
        public static implicit operator Position(Vector3 point) => new Position(point.x, point.y, point.z);

        /// <summary>The nearest point in single precision.</summary>
        public static explicit operator Vector3(Position point) =>
            new Vector3((float)point.X, (float)point.Y, (float)point.Z);
    }

    public partial struct Vector
    {
        /// <summary>The same vector.</summary>
        public static implicit operator Vector(Vector3 vector) => new Vector(vector.x, vector.y, vector.z);

        /// <summary>The same vector.</summary>
        public static implicit operator Vector3(Vector vector) => new Vector3(vector.X, vector.Y, vector.Z);
    }

    public partial struct Rotation
    {
        /// <summary>The same rotation.</summary>
        public static implicit operator Rotation(Quaternion turn) => new Rotation(turn.x, turn.y, turn.z, turn.w);

        /// <summary>The same rotation.</summary>
        public static implicit operator Quaternion(Rotation turn) => new Quaternion(turn.X, turn.Y, turn.Z, turn.W);
    }

    public sealed partial class FigureArrays
    {
        /// <summary>One figure's position and facing, as <c>Graphics.RenderMeshInstanced</c> takes them.</summary>
        public Matrix4x4 GetMatrix(int index)
        {
            if (index >= Count) throw new ArgumentOutOfRangeException(nameof(index), $"there are {Count} figures");
            var (at, sin, cos) = (Positions[index], Mathf.Sin(Yaws[index]), Mathf.Cos(Yaws[index]));
            return new Matrix4x4
            {
                m00 = cos,
                m02 = sin,
                m03 = at.X,
                m11 = 1,
                m13 = at.Y,
                m20 = -sin,
                m22 = cos,
                m23 = at.Z,
                m33 = 1,
            };
        }
    }
}
#endif
