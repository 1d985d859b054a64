using System;
using Sightline;
using static Expect;
using static Stage;

static class BadInputTests
{
    public static void WhatIsDisposedOrStaleThrows()
    {
        var stage = new Stage();
        var orc = stage.Spawn(1);
        stage.World.Despawn(orc);
        Refused(Status.StaleEntity, "despawned", () => stage.World.SetPose(orc, default));
        Refused(Status.StaleViewer, "removed", () => stage.Server[default].SetClearance(1));

        stage.Dispose();
        stage.Dispose();
        Throws<ObjectDisposedException>(() => stage.World.Spawn(default));
        Throws<ObjectDisposedException>(() => stage.View.SetClearance(1));
        Throws<ObjectDisposedException>(() => stage.Client.Update(0));
        Throws<ArgumentNullException>(() => default(ViewerRef).SetClearance(1));
    }

    public static void TextThatIsNullOrWouldArriveAlteredThrows()
    {
        using var stage = new Stage();
        Refused(Status.NullPointer, "`name` is null", () => stage.World.GetClass(null!));
        Refused(Status.InvalidUtf8, "D800", () => stage.World.GetClass("\ud800"));
        Refused(Status.BadArgument, "NUL", () => new Server("\0tick_rate = 0"));
        Refused(Status.BadConfig, "radious", () => new Server("interest.radious = 5"));
        Refused(Status.NotFound, "drægon", () => stage.World.GetClass("drægon"));
    }

    public static void AShortSpanThrowsAndIsNotOverrun()
    {
        using var stage = new Stage();
        var two = new[] { stage.Hero, stage.Hero };
        stage.World.SetComponent(stage.Hero, default, new byte[5]);

        Refused(Status.ShortBuffer, "needs 5", () => stage.World.TryGetComponent(stage.Hero, 0, new byte[4], out _));
        Throws<ArgumentException>(() => stage.World.GetPoses(two, new NetPose[1]));
        Throws<ArgumentException>(() => stage.World.SetPoses(two, new NetPose[2], new Status[1]));
        Throws<ArgumentOutOfRangeException>(() => stage.Changes.Bytes(new Extent { Length = 1 }));
    }

    public static void ABadPayloadOrEnumThrowsUnlessItsStatusIsAskedFor()
    {
        using var stage = new Stage();
        var (batch, statuses) = (new PayloadBatch(), new Status[2]);
        batch.Add(stage.Viewer, Channel.Reliable, new byte[] { 0xff });
        batch.Add(stage.Viewer, (Channel)7, default);

        Refused(Status.BadPayload, "item 0", () => stage.Server.Receive(batch));
        stage.Server.Receive(batch, statuses);
        Equal((statuses[0], statuses[1]), (Status.BadPayload, Status.BadArgument));
        Refused(Status.BadArgument, "`channel` is 7", () => stage.Client.Receive(0, (Channel)7, default));
        That(stage.Settles(HeroId));
    }
}
