using Sightline;
using UnityEngine;

// Walks 100 orcs of two teams in rings, and gives each player who joins a pawn in the middle.
public class CrowdServer : MonoBehaviour
{
    readonly Entity[] orcs = new Entity[100];
    readonly UprightPose[] poses = new UprightPose[100];
    readonly Batch<PlayerEvent> events = new();
    Server server;
    double period, nextTick, gameTime;

    public Listener Listener { get; private set; }

    void Awake()
    {
        server = new Server("[interest]\nradius = 80\n[crowd]\nradius = 300");
        Listener = new Listener(server, new ListenerOptions { AdmitAnyone = true });
        period = 1.0 / server.Stats.TickRate;
        for (var i = 0; i < orcs.Length; i++)
        {
            orcs[i] = server.World.Spawn(new Spawn { Pose = new(2 * i, 0, 0), Look = (ushort)(i % 2) });
        }
    }

    // Ticks keep to real time. FixedUpdate would follow Time.timeScale, and stop in a pause.
    void Update()
    {
        var now = Time.realtimeSinceStartupAsDouble;
        if (nextTick < now - 0.25) nextTick = now; // A long frame is not made up.
        for (; nextTick <= now; nextTick += period) Tick();
    }

    void Tick()
    {
        gameTime += period * Time.timeScale;
        foreach (var e in Listener.Receive(events))
        {
            if (e.Kind == PlayerEventKind.Joining) Listener.Accept(e.Player, server.World.Spawn(new Spawn()));
            if (e.Kind == PlayerEventKind.Left && server.World.Contains(e.Pawn)) server.World.Despawn(e.Pawn);
        }
        for (var i = 0; i < orcs.Length; i++)
        {
            float radius = 2 * i + 1, angle = i + 3 * (float)gameTime / radius;
            var position = new Vector3(radius * Mathf.Cos(angle), 0, radius * Mathf.Sin(angle));
            poses[i] = new UprightPose(position, -angle);
        }
        server.World.SetPoses(orcs, poses);
        Listener.Tick(nextTick);
    }

    void OnDestroy()
    {
        Listener.Dispose();
        server.Dispose();
    }
}
