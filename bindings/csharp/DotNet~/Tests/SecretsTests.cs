using Sightline;
using static Expect;
using static Sightline.Audience;
using static Stage;

/// <summary>No write shows a client what the game has hidden.</summary>
static class SecretsTests
{
    static readonly Audience Red = Cleared(1), Blue = Cleared(2);

    /// <summary>Whether the red team gets the second of two writes, between which an audience may be set.</summary>
    static bool RedLearns(Audience first, Audience? set, Audience second)
    {
        using var stage = new Stage();
        stage.View.SetClearance(Red.Mask);
        var (orc, plan) = (stage.Spawn(10), new byte[1]);
        stage.World.SetComponent(orc, new ComponentSpec { Audience = first }, new byte[] { 1 });
        stage.Step();
        if (set is { } audience) stage.World.SetComponentAudience(orc, 0, audience);
        stage.World.SetComponent(orc, new ComponentSpec { Audience = second }, new byte[] { 2 });
        stage.Step();
        var learns = stage.Client.TryGetComponent(OrcId, 0, plan, out _);
        That(stage.Client.TryGetReplica(OrcId, out _) && (!learns || plan[0] == 2));
        return learns;
    }

    public static void AWriteCanHideAComponentAndNeverWidensItsAudience()
    {
        That(!RedLearns(Everyone, null, Owner));
        That(!RedLearns(Owner, null, Everyone));
        That(!RedLearns(Red, null, Blue));
        That(RedLearns(Blue, null, Red));
        That(!RedLearns(Everyone, Owner, Everyone));
        That(!RedLearns(Red, Blue, Red));
        That(!RedLearns(Owner, Everyone, Owner));
        That(RedLearns(Owner, Everyone, Everyone));
    }

    public static void ReplacingAnAttributeCanHideItAndNeverRevealsIt()
    {
        using var stage = new Stage();
        var orc = stage.Spawn(10);
        foreach (var audience in new[] { Owner, Everyone })
        {
            stage.World.ReplaceAttributes(orc, new[] { new AttributeEntry(Health, 9, 0, audience) });
            That(stage.Settles() && !stage.Client.TryGetAttribute(OrcId, Health, out _));
        }
    }
}
