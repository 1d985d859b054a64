using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Reflection;
using Sightline;
using UnityEngine;

/// <summary>Starts the package as Unity's Editor would, and checks what the Editor needs of it.</summary>
static class Editor
{
    static void Start()
    {
        var methods = typeof(Server).Assembly.GetTypes()
            .SelectMany(type => type.GetMethods(BindingFlags.Static | BindingFlags.NonPublic));
        foreach (var method in methods.Where(it => it.IsDefined(typeof(RuntimeInitializeOnLoadMethodAttribute))))
        {
            method.Invoke(null, null);
        }
    }

    internal static void Check()
    {
        Start();
        if (!Application.runInBackground) throw new Exception("an unfocused window would stop the game");

        using var server = new Server("parallel = true");
        var (pawn, threads) = (server.World.Spawn(default), new ConcurrentBag<int>());
        server.World.Spawn(default);
        // Enough viewers to be served in parallel.
        for (var viewer = 0; viewer < 300; viewer++) server.AddViewer(pawn);
        server.SetAuthorizer((in Sight sight) =>
        {
            threads.Add(Environment.CurrentManagedThreadId);
            return true;
        });
        for (var tick = 1; tick < 30; tick++) server.Tick(tick / 30.0);
        if (threads.Distinct().Single() != Environment.CurrentManagedThreadId) throw new Exception("another thread");
        Console.WriteLine("ok the Editor runs without focus, and its authorizer on its own thread");
    }
}
