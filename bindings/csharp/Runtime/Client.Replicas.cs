#nullable enable

using System;

namespace Sightline
{
    public sealed unsafe partial class Client
    {
        /// <summary>Lists every replica that walls don't cover, with where to draw it.</summary>
        public Batch<Replica> GetReplicas(Batch<Replica> into) =>
            into.Fill(Handle, static (client, dest) =>
                Native.sightline_client_replicas(client, dest.Items, dest.Stride, dest.Capacity, dest.Count));

        /// <summary>Lists the replicas that walls cover, each where it was last seen.</summary>
        public Batch<Replica> GetCoveredReplicas(Batch<Replica> into) =>
            into.Fill(Handle, static (client, dest) =>
                Native.sightline_client_covered_replicas(client, dest.Items, dest.Stride, dest.Capacity, dest.Count));

        /// <summary>Lists every marker, in order of net id.</summary>
        public Batch<Marker> GetMarkers(Batch<Marker> into) =>
            into.Fill(Handle, static (client, dest) =>
                Native.sightline_client_markers(client, dest.Items, dest.Stride, dest.Capacity, dest.Count));

        /// <summary>Shows an entity at once that the server is expected to spawn for the input that has just been sent.</summary>
        /// <returns>The id by which a change later confirms or withdraws it.</returns>
        public ulong PredictSpawn(ulong input, Flight flight)
        {
            ulong id;
            flight.Size = (uint)sizeof(Flight);
            Native.sightline_client_predict_spawn(Handle, input, &flight, &id).Check();
            return id;
        }

        /// <summary>Lists the predicted spawns that the server has yet to confirm or withdraw, with where to draw each.</summary>
        public Batch<PredictedSpawn> GetPredictedSpawns(Batch<PredictedSpawn> into) =>
            into.Fill(Handle, static (client, dest) =>
                Native.sightline_client_predicted_spawns(client, dest.Items, dest.Stride, dest.Capacity, dest.Count));

        /// <summary>Lists every figure of the crowd, with where to draw it.</summary>
        /// <param name="into">The arrays to refill.</param>
        /// <param name="origin">What positions are relative to, so that they stay precise in a large world.</param>
        public FigureArrays DrawFigures(FigureArrays into, Position origin = default) => into.Fill(Handle, origin);

        /// <summary>Reads the figure with a net id, if there is one. A replica or a marker is none.</summary>
        public bool TryGetFigure(ulong netId, out FigureInfo figure)
        {
            figure = new FigureInfo { Size = (uint)sizeof(FigureInfo) };
            fixed (FigureInfo* into = &figure)
            {
                return Native.sightline_client_figure(Handle, netId, into).Tolerate(Status.NotFound);
            }
        }

        /// <summary>Reads the replica with a net id, if there is one.</summary>
        public bool TryGetReplica(ulong netId, out ReplicaInfo replica)
        {
            replica = new ReplicaInfo { Size = (uint)sizeof(ReplicaInfo) };
            fixed (ReplicaInfo* into = &replica)
            {
                return Native.sightline_client_replica(Handle, netId, into).Tolerate(Status.NotFound);
            }
        }

        /// <summary>
        /// A replica's smooth pose at any time in ticks, back to a quarter of a second before its render time.
        /// </summary>
        public NetPose GetPoseAt(ulong netId, double ticks)
        {
            NetPose pose;
            Native.sightline_client_pose_at(Handle, netId, ticks, &pose).Check();
            return pose;
        }

        /// <summary>Reads a replica's attribute, if it has it and this client may know it.</summary>
        public bool TryGetAttribute(ulong netId, uint id, out AttributeEntry attribute)
        {
            attribute = default;
            fixed (AttributeEntry* into = &attribute)
            {
                return Native.sightline_client_attribute(Handle, netId, id, into).Tolerate(Status.NotFound);
            }
        }

        /// <summary>Lists a replica's attribute sheet, in order of id.</summary>
        public Batch<AttributeEntry> GetAttributes(ulong netId, Batch<AttributeEntry> into) =>
            into.Fill((Handle, netId), static (of, dest) =>
                Native.sightline_client_attributes(of.Handle, of.netId, dest.Items, dest.Capacity, dest.Count));

        /// <summary>
        /// Copies out a replica's component, if it has it and this client may know it. Too short a destination throws.
        /// </summary>
        public bool TryGetComponent(ulong netId, byte key, Span<byte> destination, out int length)
        {
            fixed (byte* data = destination)
            {
                var buffer = new RawBuffer(data, destination.Length);
                var isFound = Native.sightline_client_component(Handle, netId, key, &buffer).Tolerate(Status.NotFound);
                length = (int)buffer.Length;
                return isFound;
            }
        }

        /// <summary>The name that a class has in the server's settings. That of class 0 is empty.</summary>
        public string GetClassName(byte classId) =>
            Utf8.Read(name => Native.sightline_client_class_name(Handle, classId, name));
    }
}
