using System;
using System.Linq;
using Sightline;

/// <summary>A server whose hero stands at the origin, joined to its client by a perfect link.</summary>
sealed class Stage : IDisposable
{
    public const uint Health = 1;
    public const ulong HeroId = 1, OrcId = 7;

    readonly Batch<Payload> payloads = new();
    readonly PayloadBatch answers = new();

    public Stage(string? settings = null)
    {
        Server = new Server(settings);
        Hero = Spawn(0, HeroId);
        Viewer = Server.AddViewer(Hero);
        Step();
    }

    public Server Server { get; }
    public Client Client { get; } = new();
    public Entity Hero { get; }
    public Viewer Viewer { get; }
    public double Now { get; private set; }

    /// <summary>What the client learned in the last tick.</summary>
    public Batch<Change> Changes { get; } = new();

    public World World => Server.World;
    public ViewerRef View => Server[Viewer];

    /// <summary>An entity with 80 health.</summary>
    public Entity Spawn(double x, ulong netId = OrcId) =>
        World.Spawn(new Spawn { Pose = new(x, 0, 0), NetId = netId }, new[] { new AttributeEntry(Health, 80) });

    public void Step(int ticks = 1)
    {
        for (var tick = 0; tick < ticks; tick++)
        {
            Server.Tick(Now += 1.0 / 30);
            foreach (var payload in Server.GetPayloads(payloads))
            {
                if (payload.Viewer == Viewer) Client.Receive(Now, payload.Channel, payloads.Bytes(payload.Body));
            }
            Client.Update(Now);
            Client.CatchUp();
            Client.TakeChanges(Changes);

            answers.Clear();
            foreach (var payload in Client.Flush(payloads))
            {
                answers.Add(Viewer, payload.Channel, payloads.Bytes(payload.Body));
            }
            Server.Receive(answers);
        }
    }

    /// <summary>Plays a tick, which must bring the client exactly one change, of this kind.</summary>
    public Change StepTo(ChangeKind kind)
    {
        Step();
        Expect.Equal(string.Join(", ", Changes.Items.ToArray().Select(change => change.Kind)), kind.ToString());
        return Changes[0];
    }

    /// <summary>Whether the client has the replica, once lingering and passes have had their time.</summary>
    public bool Settles(ulong netId = OrcId)
    {
        Step(60);
        return Client.TryGetReplica(netId, out _);
    }

    public void Dispose()
    {
        Server.Dispose();
        Client.Dispose();
    }
}
