using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.Json;
using System.Threading.Tasks;
using Sightline;
using static Expect;

static class IdentityTests
{
    const string Secret = "a secret for the tests", Issuer = "https://id.example/";

    public static void AnIdentityServicesTokenJoinsWithItsSubjectAndClaims()
    {
        var sample = JsonDocument.Parse(File.ReadAllText("crates/sightline-net/tests/net/openid.json")).RootElement[0];
        using var service = new TcpListener(IPAddress.Loopback, 0);
        service.Start();
        Task.Run(() =>
        {
            using var stream = service.AcceptTcpClient().GetStream();
            for (var reader = new StreamReader(stream); !string.IsNullOrEmpty(reader.ReadLine());) { }
            var keys = $"{{\"keys\":[{sample.GetProperty("key")}]}}";
            stream.Write(Encoding.UTF8.GetBytes($"HTTP/1.1 200 OK\r\nContent-Length: {keys.Length}\r\n\r\n{keys}"));
        });
        var listen = new ListenerOptions
        {
            OpenIdIssuer = Issuer,
            OpenIdJwksUrl = $"http://{service.LocalEndpoint}/",
            TokenAudience = "game",
            PlayerSecret = Secret,
        };
        using var game = new NetworkGame(listen, token: () => sample.GetProperty("token").GetString()!);
        game.Join();
        var sessions = game.Listener.GetSessions(new());
        Equal(sessions.Text(sessions[0].Subject), "RS256");
        Equal(sessions[0].Player, Verifier.GetPlayer(Secret, Issuer, "RS256"));
        That(sessions.Text(sessions[0].Claims).Contains("\"aud\":\"game\""));
    }

    public static void AnIssuerThatGivesNoKeysIsNamedInAWarning()
    {
        using var service = new TcpListener(IPAddress.Loopback, 0);
        service.Start();
        Task.Run(() => service.AcceptTcpClient().Dispose());
        var issuer = $"http://{service.LocalEndpoint}";
        using var server = new Server();
        using var listener = new Listener(
            server, new ListenerOptions { OpenIdIssuer = issuer, TokenAudience = "game", PlayerSecret = Secret });
        Eventually(_ => { }, () => Warnings.Take()?.Contains(issuer) == true);
        Eventually(_ => { }, () => Warnings.Take() == null);
    }

    public static void TheGameVerifiesATokenThatCameOverAWebSocket()
    {
        var listen = new ListenerOptions { VerifiesTokens = true, NetThreads = 2 };
        var connect = new ConnectionOptions { Token = "ticket", Transport = Transport.WebSocket };
        using var game = new NetworkGame(listen, connect);
        var (verifier, tokens) = (game.Listener.Verifier, new Batch<Verification>());
        Eventually(game.Frame, () => tokens.Count > 0 || verifier.Take(tokens).Count > 0);
        var id = tokens[0].Id;
        Equal(tokens.Text(tokens[0].Token), "ticket");
        Refused(Status.BadArgument, "JSON object", () => verifier.Admit(id, 9, "Ada", "steam:9", "[]"));
        That(Task.Run(() => verifier.Admit(id, 9, "Ada", "steam:9")).Result && !verifier.Refuse(id, "too late"));
        game.Join();
        Equal((game.Connection.Info.Player, game.Connection.Info.Transport), (9ul, Transport.WebSocket));
    }

    public static void WebSocketsCanBeOffOrBehindAProxy()
    {
        using var off = new NetworkGame(new() { AdmitAnyone = true, WebSocket = WebSocketMode.Off });
        Equal(off.Listener.WebSocketAddress, "");
        using var proxied = new NetworkGame(new() { AdmitAnyone = true, ProxyAddress = "127.0.0.1:0" });
        That(proxied.Listener.WebSocketAddress.StartsWith("127.0.0.1:"));
        var stray = new ListenerOptions { AdmitAnyone = true, ForwardedHeader = "X-Forwarded-For" };
        Refused(Status.BadArgument, "needs a proxy", () => new Listener(off.Server, stray));
    }
}
