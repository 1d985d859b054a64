#nullable enable

using System;
using System.Runtime.ExceptionServices;

namespace Sightline
{
    /// <summary>What one input does. The server and the client's prediction both run it.</summary>
    public delegate void PredictionStep(Prediction state, ReadOnlySpan<byte> input);

    /// <summary>What a player's inputs act on, for the length of one <see cref="PredictionStep"/>.</summary>
    public readonly unsafe ref struct Prediction
    {
        private readonly PredictionHandle handle;

        internal Prediction(PredictionHandle handle) => this.handle = handle;

        /// <summary>The entity that the player plays.</summary>
        public Body Pawn => new Body(handle, BodyKind.Pawn);

        /// <summary>The pawn's carrier, if the player owns it and it has a predicted component.</summary>
        public bool TryGetVehicle(out Body vehicle)
        {
            NetPose pose;
            vehicle = new Body(handle, BodyKind.Vehicle);
            return Native.sightline_prediction_pose(handle, BodyKind.Vehicle, &pose).Tolerate(Status.NotFound);
        }
    }

    /// <summary>One entity's pose and predicted components.</summary>
    public readonly unsafe ref struct Body
    {
        private readonly PredictionHandle state;
        private readonly BodyKind kind;

        internal Body(PredictionHandle state, BodyKind kind) => (this.state, this.kind) = (state, kind);

        /// <summary>Unrounded, and relative to its carrier.</summary>
        public NetPose Pose
        {
            get
            {
                NetPose pose;
                Native.sightline_prediction_pose(state, kind, &pose).Check();
                return pose;
            }
        }

        /// <summary>Moves it, relative to its carrier.</summary>
        public void SetPose(NetPose pose) => Native.sightline_prediction_set_pose(state, kind, &pose).Check();

        /// <summary>Copies out a predicted component, if it has it. Too short a destination throws.</summary>
        public bool TryGetComponent(byte key, Span<byte> destination, out int length)
        {
            fixed (byte* data = destination)
            {
                var buffer = new RawBuffer(data, destination.Length);
                var isFound = Native.sightline_prediction_component(state, kind, key, &buffer).Tolerate(Status.NotFound);
                length = (int)buffer.Length;
                return isFound;
            }
        }

        /// <summary>Changes a predicted component that it has.</summary>
        public void SetComponent(byte key, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* data = bytes)
            {
                Native.sightline_prediction_set_component(state, kind, key, data, (nuint)bytes.Length).Check();
            }
        }
    }

    /// <summary>The library owns it, and lends it to a step.</summary>
    internal readonly struct PredictionHandle
    {
        private readonly nint id;

        internal PredictionHandle(nint id) => this.id = id;
    }

    /// <summary>The entry points through which native code runs a step. They are static, as IL2CPP requires.</summary>
    internal static unsafe class Steps
    {
        private static readonly Native.sightline_client_simulate_step_delegate OnClient = Enter;
        private static readonly Native.sightline_viewer_simulate_step_delegate OnServer = Enter;

        // A step runs on its caller's thread, and within its call.
        [ThreadStatic] private static Call current;

        internal static void Run(ClientHandle client, PredictionStep step)
        {
            using var scope = new Scope(step);
            Check(Native.sightline_client_simulate(client, OnClient, null));
        }

        internal static void Run(ServerHandle server, Viewer viewer, PredictionStep step, ReadOnlySpan<byte> input)
        {
            using var scope = new Scope(step);
            fixed (byte* data = input)
            {
                Check(Native.sightline_viewer_simulate(server, viewer, OnServer, null, data, (nuint)input.Length));
            }
        }

        private static void Check(Status status)
        {
            current.Error?.Throw();
            status.Check();
        }

        [MonoPInvokeCallback(typeof(Native.sightline_client_simulate_step_delegate))]
        private static byte Enter(void* context, PredictionHandle state, byte* input, nuint length)
        {
            try
            {
                current.Step(new Prediction(state), new ReadOnlySpan<byte>(input, (int)length));
                return 1;
            }
            catch (Exception error)
            {
                current.Error = ExceptionDispatchInfo.Capture(error);
                return 0;
            }
        }

        private struct Call
        {
            internal PredictionStep Step;
            internal ExceptionDispatchInfo? Error;
        }

        /// <summary>A step may simulate for another client or server.</summary>
        private readonly ref struct Scope
        {
            private readonly Call outer;

            internal Scope(PredictionStep step) => (outer, current) = (current, new Call { Step = step });

            internal void Dispose() => current = outer;
        }
    }
}
