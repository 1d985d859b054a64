using Sightline;
using UnityEngine;

// Walks 100 orcs in rings, and gives each player who joins a pawn in the middle.
public class CrowdServer : MonoBehaviour
{
    readonly Entity[] orcs = new Entity[100];
    readonly UprightPose[] poses = new UprightPose[100];
    readonly Batch<PlayerEvent> events = new();
    Server server;

    public Listener Listener { get; private set; }

    void Awake()
    {
        server = new Server("[interest]\nradius = 80");
        Listener = new Listener(server, new ListenerOptions { AdmitAnyone = true });
        Time.fixedDeltaTime = 1f / server.Stats.TickRate;
        for (var i = 0; i < orcs.Length; i++) orcs[i] = server.World.Spawn(new Spawn { Pose = new(2 * i, 0, 0) });
    }

    void FixedUpdate()
    {
        foreach (var e in Listener.Receive(events))
        {
            if (e.Kind == PlayerEventKind.Joining) Listener.Accept(e.Player, server.World.Spawn(new Spawn()));
            if (e.Kind == PlayerEventKind.Left && server.World.Contains(e.Pawn)) server.World.Despawn(e.Pawn);
        }
        for (var i = 0; i < orcs.Length; i++)
        {
            float radius = 2 * i + 1, angle = i + 3 * (float)Time.fixedTimeAsDouble / radius;
            var position = new Vector3(radius * Mathf.Cos(angle), 0, radius * Mathf.Sin(angle));
            poses[i] = new UprightPose(position, -angle);
        }
        server.World.SetPoses(orcs, poses);
        Listener.Tick(Time.fixedTimeAsDouble);
    }

    void OnDestroy()
    {
        Listener.Dispose();
        server.Dispose();
    }
}
