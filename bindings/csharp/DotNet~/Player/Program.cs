using System;
using System.Linq;
using System.Reflection;
using System.Threading;
using UnityEngine;

Editor.Check();

// Plays the sample as Unity's loop would, until the client draws the walking crowd.
var server = new CrowdServer();
var client = new CrowdClient { server = server };
var teams = new[] { new Material(), new Material() };
var figures = new CrowdFigures { player = client, mesh = new Mesh(), teams = teams };
Call(server, "Awake");
Call(client, "Start");

// The game is paused until the player has joined.
for (var frame = 0; !IsAllDrawn(); frame++)
{
    if (frame == 3600) throw new TimeoutException($"{GameObject.Scene.Count} models, {Graphics.Drawn.Count} instances");
    Time.timeScale = GameObject.Scene.Count == 0 ? 0 : 1;
    Time.realtimeSinceStartupAsDouble += 0.02;
    Call(server, "Update");
    Call(client, "Update");
    Graphics.Drawn.Clear();
    Call(figures, "LateUpdate");
    Thread.Sleep(TimeSpan.FromSeconds(0.02));
}
Call(client, "OnDestroy");
Call(server, "OnDestroy");
Console.WriteLine("ok the sample draws its crowd");

// The range of 80 m takes in 40 orcs, and the pawn. The other 60 are figures.
bool IsAllDrawn() =>
    (GameObject.Scene.Count, GameObject.Scene.Count(WalksItsRing)) == (41, 40)
    && (Graphics.Drawn.Count, Graphics.Drawn.Count(IsAnOrcOfItsTeam)) == (60, 60);

// A figure is coarser. Its ring gives its team, and both of its level axes are turned along that ring.
bool IsAnOrcOfItsTeam((Material Material, Matrix4x4 Matrix) instance)
{
    var m = instance.Matrix;
    var radius = MathF.Sqrt(m.m03 * m.m03 + m.m23 * m.m23);
    var (x, z) = (m.m03 / radius, m.m23 / radius);
    var isTurned = x * m.m00 + z * m.m20 > 0.9f && x * m.m22 - z * m.m02 > 0.9f;
    return instance.Material == teams[(int)(radius / 2) % 2] && isTurned && (m.m11, m.m33) == (1, 1);
}

static void Call(MonoBehaviour script, string message) =>
    script.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(script, null);

// It is an odd number of metres from the middle, and faces along its ring.
static bool WalksItsRing(GameObject model)
{
    var (at, turn) = (model.transform.position, model.transform.rotation);
    var (radius, yaw) = (MathF.Sqrt(at.x * at.x + at.z * at.z), 2 * MathF.Atan2(turn.y, turn.w));
    return MathF.Abs(radius % 2 - 1) < 0.1f && (at.x * MathF.Cos(yaw) - at.z * MathF.Sin(yaw)) / radius > 0.99f;
}
