#nullable enable

using System;
using System.Text;

namespace Sightline
{
    /// <summary>
    /// A reusable list of items and their bytes, which a call fills. Keep one and pass it on every tick: it grows to
    /// fit, and then allocates no more. It is for one thread at a time.
    /// </summary>
    /// <typeparam name="T">The kind of item.</typeparam>
    public unsafe class Batch<T> where T : unmanaged
    {
        private T[] items = Array.Empty<T>();
        private byte[] bodies = Array.Empty<byte>();
        private int bodiesLength;

        internal delegate Status Reader<TState>(TState state, Destination dest);

        /// <summary>How many items it has.</summary>
        public int Count { get; private set; }

        /// <summary>The items, until it is next filled.</summary>
        public ReadOnlySpan<T> Items => items.AsSpan(0, Count);

        internal ReadOnlySpan<byte> Bodies => bodies.AsSpan(0, bodiesLength);

        /// <summary>One item.</summary>
        public ref readonly T this[int index] => ref Items[index];

        /// <summary>Visits the items in order.</summary>
        public ReadOnlySpan<T>.Enumerator GetEnumerator() => Items.GetEnumerator();

        /// <summary>The bytes of one of its items, until it is next filled.</summary>
        public ReadOnlySpan<byte> Bytes(Extent extent) =>
            Bodies.Slice(checked((int)extent.Offset), checked((int)extent.Length));

        /// <summary>The same bytes as UTF-8 text, in a new string.</summary>
        public string Text(Extent extent) => Encoding.UTF8.GetString(Bytes(extent));

        /// <summary>Empties it, and keeps its capacity.</summary>
        public void Clear() => Count = bodiesLength = 0;

        /// <summary>Fills it from a native call. The state is an argument because a closure would allocate.</summary>
        internal Batch<T> Fill<TState>(TState state, Reader<TState> read)
        {
            Clear();
            while (true)
            {
                fixed (T* first = items)
                fixed (byte* data = bodies)
                {
                    nuint count = 0;
                    var buffer = new RawBuffer(data, bodies.Length);
                    var dest = new Destination
                    {
                        Items = first,
                        Capacity = (nuint)items.Length,
                        Count = &count,
                        Bodies = &buffer,
                    };
                    if (read(state, dest).Tolerate(Status.ShortBuffer))
                    {
                        (Count, bodiesLength) = ((int)count, (int)buffer.Length);
                        return this;
                    }
                    Reserve(checked((int)count), checked((int)buffer.Length));
                }
            }
        }

        private protected void Add(in T item, ReadOnlySpan<byte> body)
        {
            Reserve(Count + 1, checked(bodiesLength + body.Length));
            items[Count++] = item;
            body.CopyTo(bodies.AsSpan(bodiesLength));
            bodiesLength += body.Length;
        }

        private void Reserve(int count, int length)
        {
            if (count > items.Length) Array.Resize(ref items, Math.Max(count, 2 * count));
            if (length > bodies.Length) Array.Resize(ref bodies, Math.Max(length, 2 * length));
        }

        /// <summary>The output arguments of a native call that returns a list.</summary>
        internal struct Destination
        {
            internal T* Items;
            internal nuint Capacity;
            internal nuint* Count;
            internal RawBuffer* Bodies;

            internal readonly nuint Stride => (nuint)sizeof(T);
        }
    }

    /// <summary>Payloads that a transport collects from clients, for <see cref="Server.Receive"/>.</summary>
    public sealed class PayloadBatch : Batch<Payload>
    {
        /// <summary>Appends a copy of one whole message or datagram.</summary>
        public void Add(Viewer viewer, Channel channel, ReadOnlySpan<byte> bytes)
        {
            var body = new Extent { Offset = (nuint)Bodies.Length, Length = (nuint)bytes.Length };
            Add(new Payload { Viewer = viewer, Channel = channel, Body = body }, bytes);
        }
    }

    internal static class Lengths
    {
        /// <summary>The length of a batch call's spans. The native library would run past a shorter one.</summary>
        internal static nuint Shared(int items, int values, Span<Status> statuses)
        {
            if (items != values) throw new ArgumentException($"the spans have {items} and {values} items");
            if (!statuses.IsEmpty && statuses.Length < items)
            {
                throw new ArgumentException($"it has room for {statuses.Length} of {items}", nameof(statuses));
            }
            return (nuint)items;
        }
    }
}
