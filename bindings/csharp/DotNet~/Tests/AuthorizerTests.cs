using System;
using System.Runtime.CompilerServices;
using System.Threading;
using Sightline;
using static Expect;
using static Stage;

static class AuthorizerTests
{
    public static void ItReadsTheWorldFromTheEnginesThreadsAndOutlivesACollection()
    {
        using var stage = new Stage();
        var (west, east) = (stage.Spawn(-5, 2), stage.Spawn(5, 3));
        // Enough viewers to be served in parallel.
        for (var more = 0; more < 299; more++) stage.Server.AddViewer(stage.Hero);
        stage.Server.SetAuthorizer((in Sight sight) => stage.World.GetPose(sight.Entity).Position.X >= 0);
        GC.Collect();
        stage.Step();

        Equal((stage.Server.GetObservers(west, new()).Count, stage.Server.GetObservers(east, new()).Count), (0, 300));
        Equal(stage.Server.LastAuthorizerException, null);
    }

    public static void AChangedAnswerTakesEffectOnTheTickAfterARevalidation()
    {
        using var stage = new Stage("interest.pass_rate = 1");
        var hidden = false;
        stage.Spawn(5);
        stage.Server.SetAuthorizer((in Sight sight) => !hidden || sight.NetId != OrcId);
        foreach (var revalidate in new Action[] { stage.Server.Revalidate, stage.View.Revalidate })
        {
            hidden = false;
            That(stage.Settles());
            hidden = true;
            revalidate();
            That(!stage.StepTo(ChangeKind.Left).Despawned);
        }
        stage.Server.SetAuthorizer(null);
        That(stage.Settles());
    }

    public static void AnExceptionDeniesAndIsKept()
    {
        using var stage = new Stage();
        var orc = stage.Spawn(5);
        stage.Server.SetAuthorizer((in Sight sight) => sight.Entity == sight.Pawn ? true : throw new Exception("oops"));
        That(!stage.Settles() && stage.Settles(HeroId));
        Equal(stage.View.Explain(orc).Reason, Reason.DeniedByCallback);
        Equal(stage.Server.LastAuthorizerException?.Message, "oops");
    }

    public static void ItCannotReplaceItselfInTheMiddleOfATick()
    {
        using var stage = new Stage();
        stage.Spawn(5);
        stage.Server.SetAuthorizer((in Sight _) =>
        {
            stage.Server.SetAuthorizer((in Sight _) => true);
            return true;
        });
        That(!stage.Settles());
        Equal((stage.Server.LastAuthorizerException as SightlineException)?.Status, Status.Busy);
    }

    public static void AnotherThreadsReplacementWaitsForTheTickToEnd()
    {
        using var stage = new Stage();
        var orcs = new[] { stage.Spawn(5, 2), stage.Spawn(6, 3) };
        var other = new Thread(() => stage.Server.SetAuthorizer((in Sight _) => false));
        var calls = 0;
        stage.Server.SetAuthorizer((in Sight _) =>
        {
            if (Interlocked.Increment(ref calls) > 1) return true;
            other.Start();
            // It can't finish. The wait only gives it the chance to do harm.
            return !other.Join(200);
        });
        stage.Server.Tick(1);
        other.Join();
        foreach (var orc in orcs) Equal(stage.Server.GetObservers(orc, new()).Count, 1);
        stage.Server.Tick(2);
        foreach (var orc in orcs) Equal(stage.Server.GetObservers(orc, new()).Count, 0);
    }

    public static void DisposingTheServerFromInsideItWaitsForTheTick()
    {
        var server = new Server();
        server.AddViewer(server.World.Spawn(default));
        server.SetAuthorizer((in Sight _) =>
        {
            server.Dispose();
            return true;
        });
        server.Tick(0);
        Throws<ObjectDisposedException>(() => server.Tick(1));
    }

    public static void OnlyWhatItCallsPublicShrinksARange()
    {
        foreach (var isPublic in new[] { false, true })
        {
            using var stage = new Stage("density.enabled = true");
            for (var neighbour = 0; neighbour < 50; neighbour++) stage.Spawn(1, 0);
            stage.Server.SetAuthorizer((in Sight _) => true, _ => isPublic);
            stage.Step(60);
            Equal(stage.World.GetInfo(stage.Hero).AppliedRange, isPublic ? 60 : 120);
        }
    }

    public static void AForgottenServerIsFinalizedThoughItsAuthorizerCapturesIt()
    {
        var forgotten = Forget();
        for (var round = 0; round < 3; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        That(!forgotten.IsAlive);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Forget()
    {
        var server = new Server();
        server.SetAuthorizer((in Sight sight) => server.World.Contains(sight.Entity));
        return new WeakReference(server, trackResurrection: true);
    }
}
