using System;
using System.Linq;
using System.Reflection;
using System.Threading;
using UnityEngine;

// Plays the sample as Unity's loop would, until the client draws the walking crowd.
var server = new CrowdServer();
var client = new CrowdClient { server = server };
Call(server, "Awake");
Call(client, "Start");

// The range of 80 m takes in 40 orcs, and the pawn. The game is paused until the player has joined.
for (var frame = 0; GameObject.Scene.Count != 41 || GameObject.Scene.Count(WalksItsRing) != 40; frame++)
{
    if (frame == 3600) throw new TimeoutException($"the scene has {GameObject.Scene.Count} models");
    Time.timeScale = GameObject.Scene.Count == 0 ? 0 : 1;
    Time.realtimeSinceStartupAsDouble += 0.02;
    Call(server, "Update");
    Call(client, "Update");
    Thread.Sleep(TimeSpan.FromSeconds(0.02));
}
Call(client, "OnDestroy");
Call(server, "OnDestroy");
Console.WriteLine("ok the sample draws its crowd");

static void Call(MonoBehaviour script, string message) =>
    script.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(script, null);

// It is an odd number of metres from the middle, and faces along its ring.
static bool WalksItsRing(GameObject model)
{
    var (at, turn) = (model.transform.position, model.transform.rotation);
    var (radius, yaw) = (MathF.Sqrt(at.x * at.x + at.z * at.z), 2 * MathF.Atan2(turn.y, turn.w));
    return MathF.Abs(radius % 2 - 1) < 0.1f && (at.x * MathF.Cos(yaw) - at.z * MathF.Sin(yaw)) / radius > 0.99f;
}
