using System;
using Sightline;
using static Expect;
using static Stage;

static class GarbageTests
{
    public static void ASteadyTickAllocatesNothingOnTheServerOrTheClient()
    {
        using var stage = new Stage();
        var (orcs, poses, body) = (new Entity[100], new UprightPose[100], new byte[8]);
        var (inputs, messages, held) = (new Batch<ClientInput>(), new Batch<ClientMessage>(), new Batch<Entity>());
        var (replicas, markers, viewChanges) = (new Batch<Replica>(), new Batch<Marker>(), new Batch<ViewChange>());
        InputStep stand = (pose, _) => pose;
        for (var i = 0; i < orcs.Length; i++) orcs[i] = stage.Spawn(i, 100 + (ulong)i);
        stage.Server.SetAuthorizer((in Sight sight) => stage.World.GetPose(sight.Entity).Position.Y >= 0);

        void Tick(int tick)
        {
            for (var i = 0; i < orcs.Length; i++) poses[i] = new UprightPose(new Position(i, 0, tick % 20), tick);
            stage.World.SetPoses(orcs, poses);
            stage.World.SetAttribute(orcs[0], Health, tick);
            stage.World.EmitToObservers(orcs[1], 1, body);
            stage.World.EmitAbility(new AbilityEvent { Kind = AbilityKind.Hit, Caster = HeroId });
            stage.Client.SendInput(body);
            stage.Client.SendMessage(body);
            stage.Step();
            foreach (var input in stage.Server.TakeInputs(inputs))
            {
                stage.View.TryRewind(orcs[2], input.RenderTime, out _);
            }
            stage.Server.TakeMessages(messages);
            stage.Server.GetViewChanges(viewChanges);
            stage.View.GetHeld(held);
            stage.Client.GetMarkers(markers);
            stage.Client.TryPredict(stand, out _);
            foreach (var replica in stage.Client.GetReplicas(replicas))
            {
                stage.Client.TryGetAttribute(replica.NetId, 9, out _);
            }
        }

        Equal(AllocatedBy(Tick), 0);
        Equal((inputs.Count, messages.Count, held.Count, replicas.Count, stage.Changes.Count), (1, 1, 101, 101, 3));
    }

    public static void NorDoesOneOverTheNetwork()
    {
        using var game = new NetworkGame();
        game.Join();
        Equal(AllocatedBy(_ => game.Frame(game.Now + 1.0 / 30)), 0);
        Equal(game.Connection.Info.State, ConnectionState.Joined);
    }

    public static void NorDoesDrawingTheCrowd()
    {
        using var stage = new Stage("[crowd]\nradius = 700");
        var (orcs, poses, looks) = (new Entity[300], new UprightPose[300], new ushort[300]);
        var (figures, found, crowdBytes) = (new FigureArrays(), false, 0ul);
        for (var i = 0; i < orcs.Length; i++) orcs[i] = stage.Spawn(200 + i, 100 + (ulong)i);

        void Tick(int tick)
        {
            for (var i = 0; i < orcs.Length; i++) poses[i] = new UprightPose(new Position(200 + i, 0, 0.1 * tick), 0);
            looks[tick] = 1;
            stage.World.SetPoses(orcs, poses);
            stage.World.SetLooks(orcs, looks);
            stage.Step();
            crowdBytes += stage.Server.Stats.CrowdBytes;
            stage.Client.DrawFigures(figures);
            found = stage.Client.TryGetFigure(100, out _) && !stage.Client.TryGetFigure(HeroId, out _);
        }

        Equal(AllocatedBy(Tick), 0);
        That(figures.Count == 300 && found && crowdBytes > 0 && stage.View.Info.CrowdPeriod > 0);
    }

    /// <summary>Bytes on this thread in 200 ticks, after 100 in which the batches grow.</summary>
    static long AllocatedBy(Action<int> tick)
    {
        for (var number = 0; number < 100; number++) tick(number);
        var before = GC.GetAllocatedBytesForCurrentThread();
        for (var number = 100; number < 300; number++) tick(number);
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }
}
