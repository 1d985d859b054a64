using System.Collections.Generic;
using Sightline;
using UnityEngine;

// Joins, and draws a capsule for each replica.
public class CrowdClient : MonoBehaviour
{
    public CrowdServer server; // A real game gets the address, and a token, from its login service.

    readonly Dictionary<ulong, GameObject> models = new();
    readonly Batch<Change> changes = new();
    readonly Batch<Replica> replicas = new();
    Client client;
    Connection connection;

    public Client Client => client;

    void Start()
    {
        var options = new ConnectionOptions { Name = "Ada", PinnedHash = server.Listener.CertificateHash };
        client = new Client();
        connection = new Connection(client, server.Listener.Address, options);
    }

    void Update()
    {
        connection.Receive(Time.realtimeSinceStartupAsDouble);
        client.Update(Time.realtimeSinceStartupAsDouble);
        foreach (var change in client.TakeChanges(changes))
        {
            var id = change.NetId;
            if (change.Kind == ChangeKind.Entered) models[id] = GameObject.CreatePrimitive(PrimitiveType.Capsule);
            if (change.Kind == ChangeKind.Left && models.Remove(id, out var model)) Destroy(model);
        }
        foreach (var replica in client.GetReplicas(replicas))
        {
            var pose = replica.Pose;
            models[replica.NetId].transform.SetPositionAndRotation((Vector3)pose.Position, pose.Rotation);
        }
        connection.Send();
    }

    void OnDestroy()
    {
        connection.Dispose();
        client.Dispose();
    }
}
