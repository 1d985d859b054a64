using System;
using System.Linq;
using Sightline;
using static Expect;
using static Stage;

static class CrowdTests
{
    const string Settings = "[crowd]\nradius = 700\n[classes.orc]\ncrowd_radius = 500";

    public static void TheArraysGrowAndShrinkWithTheCrowd()
    {
        using var stage = new Stage(Settings);
        var (figures, orc) = (new FigureArrays(), stage.World.GetClass("orc"));
        Equal(stage.Client.DrawFigures(figures).Count, 0);
        foreach (var (from, to) in new[] { (0, 3), (3, 200) })
        {
            for (var i = from; i < to; i++)
            {
                var pose = new NetPose(new Position(200 + i, 2, -i), Rotation.FromAngles(1.5f));
                stage.World.Spawn(new Spawn { Pose = pose, ClassId = orc, NetId = 100 + (ulong)i, Look = (ushort)i });
            }
            stage.Step(60);
            stage.Client.DrawFigures(figures, new Position(200, 1, 0));
            Equal((figures.Count, figures.NetIds.Take(to).Distinct().Count()), (to, to));
            for (var i = 0; i < figures.Count; i++)
            {
                var (look, at) = (figures.Looks[i], figures.Positions[i]);
                Equal((figures.NetIds[i], figures.Classes[i]), (100ul + look, orc));
                That(new[] { at.X - look, at.Y - 1, at.Z + look, figures.Yaws[i] - 1.5f }.Max(MathF.Abs) < 0.5f);
            }
        }
        stage.Client.Reset();
        Equal(stage.Client.DrawFigures(figures).Count, 0);
    }

    public static void ANewLookReachesTheFigure()
    {
        using var stage = new Stage(Settings);
        var orcs = new[] { stage.Spawn(200), stage.Spawn(210, 8), stage.Spawn(220, 9) };
        stage.Step(60);
        stage.World.SetLooks(orcs, new ushort[] { 1, 2, 3 });
        stage.World.SetLook(orcs[2], ushort.MaxValue);
        stage.Step(60);

        That(stage.Client.TryGetFigure(8, out var second));
        That(stage.Client.TryGetFigure(9, out var third));
        Equal((second.Look, third.Look, stage.World.GetInfo(orcs[0]).Look), ((ushort)2, ushort.MaxValue, 1ul));
        That(Math.Abs(second.Pose.Position.X - 210) < 0.5 && !stage.Client.TryGetFigure(HeroId, out _));
        Throws<ArgumentException>(() => stage.World.SetLooks(orcs, new ushort[2]));
    }

    public static void UnderAnAuthorizerOnlyThePublicAreFigures()
    {
        using var stage = new Stage(Settings);
        var (orc, spy) = (stage.Spawn(200), stage.Spawn(210, 8));
        stage.Server.SetAuthorizer((in Sight _) => true, isPublic: netId => netId == OrcId);
        stage.Step(60);

        var figures = stage.Client.DrawFigures(new FigureArrays());
        Equal((figures.Count, figures.NetIds[0]), (1, OrcId));
        Equal(stage.View.GetFigures(new Batch<Entity>()).Items.ToArray().Single(), orc);
        var (shown, hidden) = (stage.View.Explain(orc), stage.View.Explain(spy));
        Equal((shown.Tier, shown.Figure, shown.CrowdRadius), (Tier.Crowd, FigureStatus.Shown, 700.0));
        Equal((hidden.Tier, hidden.Figure), (Tier.Unseen, FigureStatus.NotShared));
    }
}
