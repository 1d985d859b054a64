using System;
using System.Diagnostics;
using System.IO;
using Sightline;

/// <summary>
/// The Rust side, in a process of its own. crates/sightline-ffi/examples/field.rs says what it writes.
/// </summary>
sealed class RustField : IDisposable
{
    readonly Process process;
    readonly BinaryReader reader;

    public RustField(string program, bool asQuaternions)
    {
        var start = new ProcessStartInfo(program, asQuaternions ? "--quaternions" : "")
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
        };
        process = Process.Start(start)!;
        reader = new BinaryReader(new BufferedStream(process.StandardOutput.BaseStream, 1 << 16));
        Settings = System.Text.Encoding.UTF8.GetString(reader.ReadBytes(reader.ReadInt32()));
        Players = reader.ReadInt32();
        ReadCrowd();
    }

    public string Settings { get; }
    public int Players { get; }

    /// <summary>Everyone at first, and after a tick the movers.</summary>
    public (double X, double Y, double Z, float Yaw, Rotation Rotation)[] Crowd { get; private set; } = { };

    /// <summary>The acks that arrived in the last tick, each with its length in <see cref="AckBytes"/>.</summary>
    public (Viewer Viewer, int Length)[] Acks { get; private set; } = { };

    public byte[] AckBytes { get; private set; } = { };
    public double Now { get; private set; }
    public double Milliseconds { get; private set; }
    public ulong Updates { get; private set; }
    public ulong Checksum { get; private set; }

    /// <summary>Has it play one tick. It is idle again when this returns.</summary>
    public void Play()
    {
        process.StandardInput.WriteLine();
        ReadCrowd();
        Acks = new (Viewer, int)[reader.ReadInt32()];
        for (var i = 0; i < Acks.Length; i++) Acks[i] = (new Viewer { Bits = reader.ReadUInt64() }, reader.ReadInt32());
        AckBytes = reader.ReadBytes(reader.ReadInt32());
        (Now, Milliseconds) = (reader.ReadDouble(), reader.ReadDouble());
        (Updates, Checksum) = (reader.ReadUInt64(), reader.ReadUInt64());
    }

    public void Dispose()
    {
        process.StandardInput.Close();
        process.WaitForExit();
    }

    void ReadCrowd()
    {
        var count = reader.ReadInt32();
        if (count != Crowd.Length) Crowd = new (double, double, double, float, Rotation)[count];
        for (var i = 0; i < count; i++)
        {
            var (x, y, z, yaw) = (reader.ReadDouble(), reader.ReadDouble(), reader.ReadDouble(), reader.ReadSingle());
            Rotation rotation = new(reader.ReadSingle(), reader.ReadSingle(), reader.ReadSingle(), reader.ReadSingle());
            Crowd[i] = (x, y, z, yaw, rotation);
        }
    }
}
