using System;
using Sightline;
using static Expect;
using static Stage;

/// <summary>References, and the state of the world and its scopes.</summary>
static class StateTests
{
    public static void AReferenceIsZeroUntilTheClientHasItsTarget()
    {
        using var stage = new Stage();
        var target = new byte[8];
        stage.World.SetComponent(stage.Hero, default, BitConverter.GetBytes(OrcId), references: new uint[] { 0 });
        stage.StepTo(ChangeKind.Component);
        That(stage.Client.TryGetComponent(HeroId, 0, target, out _));
        Equal(BitConverter.ToUInt64(target), 0ul);
        stage.Spawn(10);
        That(stage.Settles() && stage.Client.TryGetComponent(HeroId, 0, target, out _));
        Equal(BitConverter.ToUInt64(target), OrcId);
    }

    public static void AClientGetsTheStateOfItsScopeOrElseOfTheWorld()
    {
        using var stage = new Stage();
        var (spec, score) = (new ComponentSpec { Key = 3 }, new byte[1]);
        int NextScore()
        {
            Equal(stage.StepTo(ChangeKind.State).Key, spec.Key);
            return stage.Client.TryGetState(spec.Key, score, out _) ? score[0] : -1;
        }

        stage.World.SetState(spec, new byte[] { 1 });
        Equal(NextScore(), 1);
        stage.World.SetState(spec, new byte[] { 2 }, scope: 0);
        Equal(NextScore(), 2);
        stage.World.ClearState(scope: 0);
        Equal(NextScore(), 1);
        stage.World.SetStateAudience(spec.Key, Audience.Cleared(1));
        Equal(NextScore(), -1);
        That(stage.World.TryGetState(spec.Key, score, out _));
        stage.World.RemoveState(spec.Key);
        That(!stage.World.TryGetState(spec.Key, score, out _));
    }
}
