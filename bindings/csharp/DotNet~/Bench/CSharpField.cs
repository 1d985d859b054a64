using System;
using System.Linq;
using Sightline;

/// <summary>A server that C# drives through the same ticks as the Rust side's.</summary>
sealed class CSharpField : IDisposable
{
    readonly Server server;
    readonly bool asQuaternions;
    readonly Entity[] entities;
    readonly UprightPose[] uprightPoses;
    readonly NetPose[] poses;
    readonly PayloadBatch acks = new();
    readonly Batch<Payload> payloads = new();

    public CSharpField(RustField rust, bool asQuaternions)
    {
        (server, this.asQuaternions) = (new Server(rust.Settings), asQuaternions);
        var spawns = rust.Crowd.Select(one => new Spawn { Pose = new(new(one.X, one.Y, one.Z), one.Rotation) });
        entities = spawns.Select(spawn => server.World.Spawn(spawn)).ToArray();
        (uprightPoses, poses) = (new UprightPose[entities.Length], new NetPose[entities.Length]);
        foreach (var player in entities.Take(rust.Players)) server.AddViewer(player);
    }

    public ulong Updates => server.Stats.Updates;

    /// <summary>Of the last tick's payloads, as the Rust side works it out.</summary>
    public ulong Checksum { get; private set; }

    /// <summary>
    /// Plays the tick that the Rust side just has, and returns the milliseconds of the server's share.
    /// </summary>
    public double Play(RustField rust)
    {
        var start = ThreadClock.Milliseconds;
        WritePoses(rust);
        ReadAcks(rust);
        server.Tick(rust.Now);
        var sent = 0ul;
        foreach (ref readonly var payload in server.GetPayloads(payloads))
        {
            sent += (ulong)payloads.Bytes(payload.Body).Length;
        }
        var elapsed = ThreadClock.Milliseconds - start;

        Checksum = sent;
        foreach (var payload in payloads)
        {
            foreach (var value in payloads.Bytes(payload.Body)) Checksum = Checksum * 31 + value;
        }
        return elapsed;
    }

    public void Dispose() => server.Dispose();

    void WritePoses(RustField rust)
    {
        var movers = rust.Crowd;
        for (var i = 0; i < movers.Length; i++)
        {
            var position = new Position(movers[i].X, movers[i].Y, movers[i].Z);
            if (asQuaternions) poses[i] = new NetPose(position, movers[i].Rotation);
            else uprightPoses[i] = new UprightPose(position, movers[i].Yaw);
        }
        if (asQuaternions) server.World.SetPoses(entities.AsSpan(0, movers.Length), poses.AsSpan(0, movers.Length));
        else server.World.SetPoses(entities.AsSpan(0, movers.Length), uprightPoses.AsSpan(0, movers.Length));
    }

    void ReadAcks(RustField rust)
    {
        acks.Clear();
        var offset = 0;
        foreach (var (viewer, length) in rust.Acks)
        {
            acks.Add(viewer, Channel.Unreliable, rust.AckBytes.AsSpan(offset, length));
            offset += length;
        }
        server.Receive(acks);
    }
}
