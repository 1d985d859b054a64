#nullable enable

using System;

namespace Sightline
{
    /// <summary>What one input does to a pawn's pose. The server and the client's prediction both run it.</summary>
    public delegate NetPose InputStep(NetPose pose, ReadOnlySpan<byte> input);

    /// <summary>
    /// One player's view of the world. It needs no settings. Times are seconds since any fixed start.
    /// </summary>
    /// <remarks>
    /// On each frame: <see cref="Receive"/> what has arrived, <see cref="Update"/>, read <see cref="TakeChanges"/> and
    /// <see cref="GetReplicas"/>, and send what <see cref="Flush"/> gives. A <see cref="Connection"/> does the first
    /// and last.
    /// </remarks>
    public sealed unsafe partial class Client : IDisposable
    {
        private readonly Batch<Extent> unapplied = new Batch<Extent>();

        /// <summary>A client that waits for a server's first message.</summary>
        public Client()
        {
            nint made;
            Native.sightline_client_new(&made).Check();
            Handle.Own(made);
        }

        private Client(nint made) => Handle.Own(made);

        /// <summary>
        /// A client that plays the body of a <see cref="ChangeKind.Clip"/>, beside the live one. Update and read it like
        /// any other. The first update shows the clip's start, and the times after that set its speed.
        /// </summary>
        public static Client Playing(ReadOnlySpan<byte> clip)
        {
            nint made;
            fixed (byte* data = clip) Native.sightline_client_playing(data, (nuint)clip.Length, &made).Check();
            return new Client(made);
        }

        /// <summary>Its state, which is all zero before the server's first message.</summary>
        public ClientInfo Info
        {
            get
            {
                var info = new ClientInfo { Size = (uint)sizeof(ClientInfo) };
                Native.sightline_client_info(Handle, &info).Check();
                return info;
            }
        }

        /// <summary>How many inputs to send in this frame, so that the server has one for each tick.</summary>
        public int InputsDue
        {
            get
            {
                uint count;
                Native.sightline_client_inputs_due(Handle, &count).Check();
                return (int)count;
            }
        }

        internal ClientHandle Handle { get; } = new ClientHandle();

        /// <summary>
        /// Takes in one payload from the server. A bad one throws. If it was reliable the client is also reset, and the
        /// connection should be closed.
        /// </summary>
        public void Receive(double now, Channel channel, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* data = bytes)
            {
                Native.sightline_client_receive(Handle, now, channel, data, (nuint)bytes.Length).Check();
            }
        }

        /// <summary>Advances the render time.</summary>
        public void Update(double now) => Native.sightline_client_update(Handle, now).Check();

        /// <summary>Shows every change that has arrived, without waiting for the render time. It is for a test or a bot.</summary>
        public void CatchUp() => Native.sightline_client_catch_up(Handle).Check();

        /// <summary>Takes what has happened since the last call, in order. The replicas reflect it already.</summary>
        public Batch<Change> TakeChanges(Batch<Change> into) =>
            into.Fill(Handle, static (client, dest) =>
                Native.sightline_client_take_changes(
                    client, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>Takes the payloads for the server since the last call. Call it about once a tick.</summary>
        public Batch<Payload> Flush(Batch<Payload> into) =>
            into.Fill(Handle, static (client, dest) =>
                Native.sightline_client_flush(client, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>
        /// Forgets the server, so that every replica leaves. Call it when your own transport loses the connection.
        /// </summary>
        public void Reset() => Native.sightline_client_reset(Handle).Check();

        /// <summary>The tick whose payloads would be arriving now, or 0 before the server's first message.</summary>
        public double GetServerTime(double now)
        {
            double ticks;
            Native.sightline_client_server_time(Handle, now, &ticks).Check();
            return ticks;
        }

        /// <summary>
        /// Sends an input of up to 255 bytes, which is repeated until the server has it, and returns its number.
        /// </summary>
        public ulong SendInput(ReadOnlySpan<byte> bytes)
        {
            ulong number;
            fixed (byte* data = bytes)
            {
                Native.sightline_client_send_input(Handle, data, (nuint)bytes.Length, &number).Check();
            }
            return number;
        }

        /// <summary>
        /// Replays the unapplied inputs through the step, from the server's newest state. Call it on each frame, after
        /// sending inputs. The replicas of the pawn and of its vehicle then have the predicted components, and a pose
        /// that moves through the newest input and eases corrections away.
        /// </summary>
        public void Simulate(PredictionStep step) => Steps.Run(Handle, step);

        /// <summary>
        /// Where the pawn's pose will be once the server has applied every input, relative to its carrier. It changes
        /// nothing that is drawn: for that, <see cref="Simulate"/>.
        /// </summary>
        /// <returns>False without a pawn.</returns>
        public bool TryPredict(InputStep step, out NetPose pose)
        {
            var hasPawn = TryGetReplica(Info.Pawn, out var pawn);
            pose = pawn.LatestLocalPose;
            if (!hasPawn) return false;
            lock (unapplied)
            {
                unapplied.Fill(Handle, static (client, dest) =>
                    Native.sightline_client_unapplied_inputs(
                        client, dest.Items, dest.Capacity, dest.Count, dest.Bodies));
                foreach (var input in unapplied) pose = step(pose, unapplied.Bytes(input));
            }
            return true;
        }

        /// <summary>Sends a message of up to 16 KiB to the game, reliably and in order.</summary>
        public void SendMessage(ReadOnlySpan<byte> bytes)
        {
            fixed (byte* data = bytes) Native.sightline_client_send_message(Handle, data, (nuint)bytes.Length).Check();
        }

        /// <summary>
        /// Has the server also look from the camera. Send it when that has moved some metres, not on every frame.
        /// </summary>
        public void SetCameraHint(Position? position) =>
            Native.sightline_client_set_camera_hint(Handle, position is { } point ? &point : null).Check();

        /// <summary>Frees the client.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
