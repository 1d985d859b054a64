#nullable enable

using System;

namespace Sightline
{
    /// <summary>
    /// The crowd for instanced drawing, which <see cref="Client.DrawFigures"/> fills. Keep one and pass it on every
    /// frame: it grows to fit, and then allocates no more. It is for one thread at a time.
    /// </summary>
    /// <remarks>
    /// A figure has the same index in each array, until they are next filled. Growing replaces them. They are arrays
    /// because <c>GraphicsBuffer.SetData</c> takes no span.
    /// </remarks>
    public sealed unsafe partial class FigureArrays
    {
        /// <summary>How many figures there are. What the arrays have past that means nothing.</summary>
        public int Count { get; private set; }

        /// <summary>Their net ids, which are those that their replicas would have.</summary>
        public ulong[] NetIds { get; private set; } = Array.Empty<ulong>();

        /// <summary>Their classes.</summary>
        public byte[] Classes { get; private set; } = Array.Empty<byte>();

        /// <summary>Where to draw them, relative to the origin that was given. Each is three floats.</summary>
        public Vector[] Positions { get; private set; } = Array.Empty<Vector>();

        /// <summary>Which way they face, in radians from +z towards +x.</summary>
        public float[] Yaws { get; private set; } = Array.Empty<float>();

        /// <summary>What the server says that they look like.</summary>
        public ushort[] Looks { get; private set; } = Array.Empty<ushort>();

        internal FigureArrays Fill(ClientHandle client, Position origin)
        {
            Count = 0;
            nuint count;
            while (!Read(client, &origin, &count).Tolerate(Status.ShortBuffer)) Grow(checked(2 * (int)count));
            Count = (int)count;
            return this;
        }

        private Status Read(ClientHandle client, Position* origin, nuint* count)
        {
            fixed (ulong* netIds = NetIds)
            fixed (byte* classes = Classes)
            fixed (Vector* positions = Positions)
            fixed (float* yaws = Yaws)
            fixed (ushort* looks = Looks)
            {
                return Native.sightline_client_draw_figures(
                    client, origin, netIds, classes, positions, yaws, looks, (nuint)NetIds.Length, count);
            }
        }

        private void Grow(int length) =>
            (NetIds, Classes, Positions, Yaws, Looks) =
                (new ulong[length], new byte[length], new Vector[length], new float[length], new ushort[length]);
    }
}
