using System;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using Sightline;
using static Expect;

static class NetworkTests
{
    public static void APlayerJoinsWithATokenResumesAndIsKicked()
    {
        var key = JoinTokens.GenerateKey();
        var listen = new ListenerOptions
        {
            TokenKeyPem = JoinTokens.GetPublicKey(JoinTokens.GenerateKey()),
            OldTokenKeyPem = JoinTokens.GetPublicKey(key),
            TokenAudience = "eu-1",
        };
        using var game = new NetworkGame(listen, token: () => JoinTokens.Issue(key, 77, "Zoë", "eu-1", Patience));
        var pawn = game.Join();
        var sessions = game.Listener.GetSessions(new());
        Equal((game.Connection.Info.Player, sessions[0].Player, sessions.Text(sessions[0].Name)), (77ul, 77ul, "Zoë"));
        That(game.Listener.RenderMetrics().Contains("sightline_players"));

        game.Connection.Reconnect();
        Equal(game.PlayUntil(PlayerEventKind.Resumed).Pawn, pawn);
        Eventually(game.Frame, () => game.Client.Info.Pawn != 0);

        That(game.Listener.Kick(77, "bedtime") && !game.Listener.Kick(78, "who?"));
        Equal(game.PlayUntil(PlayerEventKind.Left).Pawn, pawn);
        Equal(game.PlayUntilClosed(), (CloseReason.Kicked, "bedtime"));
    }

    public static void ARefusalAndAShutdownReachTheClientWithTheirReasons()
    {
        using var refusing = new NetworkGame();
        var player = refusing.PlayUntil(PlayerEventKind.Joining).Player;
        That(refusing.Listener.Refuse(player, "banned"));
        Refused(Status.NotFound, "not waiting", () => refusing.Listener.Accept(player));
        refusing.Listener.Tick(refusing.Now);
        Equal(refusing.PlayUntilClosed(), (CloseReason.Refused, "banned"));

        using var stopping = new NetworkGame();
        stopping.Join();
        stopping.Listener.Shutdown("patch day");
        Equal(stopping.PlayUntilClosed(), (CloseReason.Shutdown, "patch day"));
        Throws<ObjectDisposedException>(() => stopping.Listener.Tick(0));
    }

    public static void APlayerPastTheLimitIsToldThatTheServerIsFull()
    {
        using var game = new NetworkGame();
        game.Join();
        using var client = new Client();
        var options = new ConnectionOptions { Name = "Bob", PinnedHash = game.Listener.CertificateHash };
        options.RetryTime = TimeSpan.Zero;
        using var late = new Connection(client, game.Listener.Address, options);
        Eventually(now => { game.Frame(now); late.Receive(now); }, () => late.Info.State == ConnectionState.Closed);
        Equal(late.Info.Reason, CloseReason.Full);
    }

    public static void AClientTrustsItsOwnAuthorityAndNoOtherCertificate()
    {
        var (chain, key) = MakeCertificate();
        var listen = new ListenerOptions { AdmitAnyone = true, ChainPem = chain, PrivateKeyPem = key };
        using var trusting = new NetworkGame(listen, new ConnectionOptions { Name = "Ada", AuthorityPem = chain });
        trusting.Join();

        var (hash, renewed) = (trusting.Listener.CertificateHash, MakeCertificate());
        trusting.Listener.SetCertificate(renewed.Chain, renewed.Key);
        That(trusting.Listener.CertificateHash != hash);

        using var wary = new NetworkGame(connect: new ConnectionOptions { Name = "Ada", PinnedHash = hash });
        Equal(wary.PlayUntilClosed().Item1, CloseReason.Tls);
    }

    public static void TheClientJoinsTheDemoSeesItsCrowdAndWalks()
    {
        var command = Environment.GetEnvironmentVariable("SIGHTLINE") ?? "target/debug/sightline";
        var launch = new ProcessStartInfo(command, "demo --bots 5 --seconds 300") { RedirectStandardOutput = true };
        using var demo = Process.Start(launch)!;
        try
        {
            var lines = Enumerable.Range(0, 8).Select(_ => demo.StandardOutput.ReadLine()!.Split(' '));
            var words = lines.First(line => line[0] == "Native");
            using var client = new Client();
            using var connection = new Connection(client, words[2], new() { Name = "Ada", PinnedHash = words[4] });

            // The demo's input: walking along x and z, casting, shielding, and an aim.
            var walkEast = new byte[] { 127, 0, 0, 0, 0 };
            var changes = new Batch<Change>();
            void Frame(double now)
            {
                connection.Receive(now);
                client.Update(now);
                client.TakeChanges(changes);
                if (client.Info.Pawn != 0) client.SendInput(walkEast);
                connection.Send();
            }
            double PawnX() =>
                client.TryGetReplica(client.Info.Pawn, out var pawn) ? pawn.LatestPose.Position.X : double.NaN;

            Eventually(Frame, () => client.Info.Pawn != 0 && client.Info.Replicas > 1);
            var (start, name) = (PawnX(), new byte[16]);
            That(client.TryGetComponent(client.Info.Pawn, 1, name, out var length));
            Equal(Convert.ToHexString(name, 0, length), "03416461");
            Eventually(Frame, () => client.Info.AppliedInput > 0 && Math.Abs(PawnX() - start) > 0.1);
            Eventually(Frame, () => client.GetMarkers(new()).Count > 0);
        }
        finally
        {
            demo.Kill();
        }
    }

    static (string Chain, string Key) MakeCertificate()
    {
        using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        var request = new CertificateRequest("CN=test", key, HashAlgorithmName.SHA256);
        var names = new SubjectAlternativeNameBuilder();
        names.AddIpAddress(IPAddress.Loopback);
        request.CertificateExtensions.Add(names.Build());
        using var certificate = request.CreateSelfSigned(DateTimeOffset.Now.AddDays(-1), DateTimeOffset.Now.AddDays(1));
        return (certificate.ExportCertificatePem(), key.ExportPkcs8PrivateKeyPem());
    }
}
