using System;
using Sightline;
using static Expect;
using static Stage;

static class InterestTests
{
    public static void EachWayOfReachingADistantEntityShowsItUntilItIsUndone()
    {
        var far = new Position(160, 0, 0);
        var ways = new Action<Stage, Entity, bool>[]
        {
            (stage, orc, on) => stage.World.SetRange(orc, on ? 500 : null),
            (stage, orc, on) => stage.World.SetOwner(orc, on ? 0 : null),
            (stage, orc, on) => stage.View.SetAlways(on ? new[] { orc } : null),
            (stage, orc, on) => (on ? new Action<Entity>(stage.View.AddAlways) : stage.View.RemoveAlways)(orc),
            (stage, orc, on) => stage.View.SetPawn(on ? orc : stage.Hero),
            (stage, _, on) => stage.View.SetFoci(new[] { Focus.Pawn(on ? 2 : 1) }),
            (stage, _, on) => stage.View.SetFoci(new[] { Focus.Point(on ? far : default) }),
            (stage, _, on) => stage.View.SetFoci(new[] { Focus.Cuboid(default, on ? far : default) }),
            (stage, _, on) => stage.View.SetCameraHint(on ? far : null),
            (stage, _, on) => stage.Client.SetCameraHint(on ? far : null),
        };
        for (var way = 0; way < ways.Length; way++)
        {
            using var stage = new Stage();
            var orc = stage.Spawn(far.X);
            stage.View.SetPlayer(0);
            ways[way](stage, orc, true);
            Equal((way, stage.Settles()), (way, true));
            ways[way](stage, orc, false);
            Equal((way, stage.Settles()), (way, false));
        }
    }

    public static void EachTieWinsTheOnePlaceFromANearerStranger()
    {
        var ties = new Action<Stage, Entity>[]
        {
            (stage, orc) => stage.World.SetFighting(stage.Hero, orc, true),
            (stage, orc) => Array.ForEach(new[] { stage.Hero, orc }, member => stage.World.SetParty(member, 4)),
            (stage, orc) => Array.ForEach(new[] { stage.Hero, orc }, member => stage.World.SetGuild(member, 4)),
            (stage, orc) => stage.View.SetTarget(orc),
        };
        for (var tie = 0; tie < ties.Length; tie++)
        {
            using var stage = new Stage("interest.budget = 1");
            stage.Spawn(5, 2);
            var orc = stage.Spawn(30);
            That(!stage.Settles() && stage.View.Explain(orc).Reason == Reason.OverBudget);
            ties[tie](stage, orc);
            Equal((tie, stage.Settles()), (tie, true));
            Equal(stage.World.GetOpponents(orc, new()).Count, tie == 0 ? 1 : 0);
        }
    }

    public static void MasksAndScopesHideAndASpectatorFollows()
    {
        using var stage = new Stage();
        var orc = stage.Spawn(10);
        stage.World.SetAudience(orc, Audience.Cleared(2));
        That(!stage.Settles());
        stage.View.SetClearance(2);
        That(stage.Settles());

        stage.World.SetScope(orc, 5);
        That(!stage.Settles());
        stage.View.SetPawn(default);
        stage.View.SetScope(5);
        stage.View.SetFoci(new[] { Focus.Point(default) });
        That(stage.Settles());
    }

    public static void AFarEntityShowsAsAMarker()
    {
        using var stage = new Stage();
        var titan = stage.Spawn(2000);
        stage.World.SetFarRadius(titan, 5000);
        stage.World.SetFarRate(titan, 2);
        That(!stage.Settles());

        var marker = stage.Client.GetMarkers(new())[0];
        Equal((marker.NetId, Math.Round(marker.Pose.Position.X)), (OrcId, 2000.0));
        Equal((stage.View.GetMarkers(new())[0], stage.View.Explain(titan).Marker), (titan, MarkerStatus.Shown));
        Equal(stage.World.GetInfo(titan).FarRate, 2);
    }

    public static void AGameWithItsOwnNetcodeIsToldWhatToSendAndWhen()
    {
        using var stage = new Stage("payloads = false");
        var orc = stage.Spawn(90);
        stage.Step();
        var entered = stage.Server.GetViewChanges(new())[0];
        Equal((entered.Viewer, entered.Entity, entered.Entered), (stage.Viewer, orc, true));
        That(stage.View.Holds(orc) && stage.View.GetHeld(new()).Count == 2);
        Equal(stage.Server.GetObservers(orc, new())[0], stage.Viewer);

        stage.View.SetInterval(orc, 4);
        var sent = 0;
        for (var tick = 0; tick < 12; tick++)
        {
            stage.Step();
            sent += stage.View.GetDue(new()).Count - 1;
        }
        That(stage.View.TryGetPace(orc, out var pace));
        Equal((sent, pace.Origin, pace.EffectiveInterval), (3, Origin.RelevanceCap, (byte)4));
        Equal((stage.Server.CountLimitedObservers(orc), stage.Server.Stats.LimitedPairs), (1, 1ul));

        stage.Server.ClearIntervals(orc);
        stage.Step();
        Equal(stage.Server.CountLimitedObservers(orc), 0);
    }

    public static void AViewerReadsBackItsSettingsUntilItIsRemoved()
    {
        using var stage = new Stage();
        stage.View.SetByteBudget(5000);
        stage.View.SetAbilityRange(60);
        stage.View.SetMaxDatagramSize(600);
        stage.Step();
        var info = stage.View.Info;
        Equal((info.Pawn, info.Held, info.HasPlayer), (stage.Hero, 1ul, false));
        Equal((info.ByteBudget, info.EngagementRadius, info.MaxDatagramSize), (5000u, 70.0, 600u));

        stage.Server.RemoveViewer(stage.Viewer);
        Equal(stage.Server.GetViewers(new()).Count, 0);
    }

    public static void TheNearestPlayerIsMeasuredBeyondAnyRange()
    {
        using var stage = new Stage();
        var entities = new[] { stage.Spawn(900), stage.World.Spawn(new Spawn { Scope = 3 }), default };
        stage.Step();
        entities[2] = stage.Spawn(1, 99);

        var nearest = new NearestPlayer[3];
        stage.World.GetNearestPlayers(entities, nearest);
        Equal((nearest[0].Kind, nearest[0].Distance), (NearestPlayerKind.At, 900.0));
        Equal((nearest[1].Kind, nearest[2].Kind), (NearestPlayerKind.Nobody, NearestPlayerKind.Unmeasured));
    }
}
