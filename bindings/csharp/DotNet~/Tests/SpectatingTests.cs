using System;
using Sightline;
using static Expect;
using static Stage;

/// <summary>Following another viewer, and clips.</summary>
static class SpectatingTests
{
    /// <summary>A player far from the hero, whose health is private.</summary>
    static Viewer AddScout(Stage stage)
    {
        var sheet = new[] { new AttributeEntry(Health, 80, 0, Audience.Owner) };
        return stage.Server.AddViewer(stage.World.Spawn(new Spawn { Pose = new(1000, 0, 0), NetId = OrcId }, sheet));
    }

    public static void AFollowerGetsPrivateValuesOnlyIfTheGameSaysSo()
    {
        using var stage = new Stage();
        var scout = AddScout(stage);
        stage.View.Follow(scout);
        That(stage.Settles() && stage.Client.Info.Followed == OrcId && stage.View.Followed == scout);
        That(!stage.Client.TryGetAttribute(OrcId, Health, out _));
        stage.View.Follow(scout, withPrivate: true);
        That(stage.Settles() && stage.Client.TryGetAttribute(OrcId, Health, out _));
        stage.View.Follow(default);
        That(!stage.Settles() && stage.Client.Info.Pawn == HeroId);
    }

    public static void ASecondClientPlaysAClip()
    {
        using var stage = new Stage();
        var scout = AddScout(stage);
        stage.Server[scout].Record(1);
        stage.Step(60);
        stage.View.ForwardClip(stage.Server[scout].CutClip(0.5));
        stage.StepTo(ChangeKind.Clip);
        stage.View.SendClip(scout, 1);
        using var killCam = Client.Playing(stage.Changes.Bytes(stage.StepTo(ChangeKind.Clip).Body));
        killCam.Update(100);
        killCam.Update(100.25);
        That(killCam.Info.Followed == OrcId && Math.Abs(killCam.Info.ClipTimeLeft - 0.75) < 1e-6);
        That(!killCam.TryGetAttribute(OrcId, Health, out _) && !stage.Client.TryGetReplica(OrcId, out _));
    }
}
