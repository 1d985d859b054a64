using Sightline;
using static Expect;
using static Stage;

/// <summary>Walls and barriers.</summary>
static class WallsTests
{
    public static void AWallCoversAnEnemyUntilItIsTakenAway()
    {
        using var stage = new Stage();
        var orc = stage.Spawn(20);
        stage.StepTo(ChangeKind.Entered);
        var corners = new Position[] { new(10, -2, -30), new(10, -2, 30), new(10, 8, 30), new(10, 8, -30) };
        using (var walls = new Walls(corners, new[] { 0, 1, 2, 0, 2, 3 }, new[] { ("rampart", 2) }))
        {
            stage.World.SetWalls(walls);
        }
        stage.StepTo(ChangeKind.Covered);
        That(stage.Client.TryGetReplica(OrcId, out var replica) && replica.IsCovered);
        Equal(stage.Client.GetCoveredReplicas(new()).Items[0].NetId, OrcId);
        That(stage.View.ExplainInWords(orc).Contains("rampart"));
        stage.World.SetWalls(null);
        stage.StepTo(ChangeKind.Uncovered);
    }

    public static void SmokeCoversFromAllButAReferee()
    {
        using var stage = new Stage();
        var smoke = new SightBarrier { IsSmoke = true, Corner = new(-1, -20, -20), Opposite = new(1, 20, 20) };
        stage.World.SetBarrier(stage.Spawn(15, netId: 9), smoke);
        stage.Spawn(30);
        That(!stage.Settles());
        stage.View.SetSeesThroughWalls(true);
        That(stage.Settles());
    }
}
