using System;
using System.Collections.Generic;
using Sightline;

/// <summary>A listener with room for one player, and a connection to it, on loopback.</summary>
sealed class NetworkGame : IDisposable
{
    readonly Batch<PlayerEvent> events = new();

    /// <summary>By default it admits anyone, and the client pins its certificate and joins by name.</summary>
    public NetworkGame(
        ListenerOptions? listen = null, ConnectionOptions? connect = null, Func<string>? token = null)
    {
        listen ??= new ListenerOptions { AdmitAnyone = true };
        var patience = Expect.Patience.TotalSeconds;
        listen.Limits = new() { MaxPlayers = 1, HandshakeTime = patience, IdleTime = patience, GraceTime = patience };
        Listener = new Listener(Server, listen);
        connect ??= token == null ? new ConnectionOptions { Name = "Ada" } : new ConnectionOptions { Token = token() };
        connect.PinnedHash ??= connect.AuthorityPem == null ? Listener.CertificateHash : null;
        Connection = new Connection(Client, Listener.Address, connect);
    }

    public Server Server { get; } = new();
    public Client Client { get; } = new();
    public Listener Listener { get; }
    public Connection Connection { get; }
    public List<PlayerEvent> History { get; } = new();
    public double Now { get; private set; }

    public void Frame(double now)
    {
        foreach (var happened in Listener.Receive(events)) History.Add(happened);
        Listener.Tick(Now = now);
        Connection.Receive(now);
        Client.Update(now);
        Connection.Send();
    }

    public PlayerEvent PlayUntil(PlayerEventKind kind)
    {
        Expect.Eventually(Frame, () => History.Exists(happened => happened.Kind == kind));
        return History.Find(happened => happened.Kind == kind);
    }

    public Entity Join()
    {
        var pawn = Server.World.Spawn(default);
        Listener.Accept(PlayUntil(PlayerEventKind.Joining).Player, pawn);
        Expect.Eventually(Frame, () => Client.Info.Pawn != 0);
        return pawn;
    }

    public (CloseReason, string) PlayUntilClosed()
    {
        Expect.Eventually(Connection.Receive, () => Connection.Info.State == ConnectionState.Closed);
        return (Connection.Info.Reason, Connection.CloseMessage);
    }

    public void Dispose()
    {
        Connection.Dispose();
        Listener.Dispose();
        Client.Dispose();
        Server.Dispose();
    }
}
