#nullable enable

using System;

namespace Sightline
{
    /// <summary>
    /// What a <see cref="Listener"/> is made from. It needs exactly one of a token key, an issuer,
    /// <see cref="VerifiesTokens"/> and <see cref="AdmitAnyone"/>.
    /// </summary>
    public sealed class ListenerOptions
    {
        /// <summary>The address for UDP and TCP as IP:PORT, or null for a free port on loopback.</summary>
        public string? Address { get; set; }

        /// <summary>
        /// The certificate chain as PEM, or null to generate a certificate that clients pin by its hash.
        /// </summary>
        public string? ChainPem { get; set; }

        /// <summary>The certificate's private key as PEM.</summary>
        public string? PrivateKeyPem { get; set; }

        /// <summary>The public key that join tokens are checked with, as PEM.</summary>
        public string? TokenKeyPem { get; set; }

        /// <summary>A second such key, while rotating.</summary>
        public string? OldTokenKeyPem { get; set; }

        /// <summary>What a token's <c>aud</c> claim must name, or null if it must have none.</summary>
        public string? TokenAudience { get; set; }

        /// <summary>
        /// The OpenID Connect issuer whose tokens it takes. It needs <see cref="TokenAudience"/> and
        /// <see cref="PlayerSecret"/>.
        /// </summary>
        public string? OpenIdIssuer { get; set; }

        /// <summary>Where that issuer's keys are, or null to discover that.</summary>
        public string? OpenIdJwksUrl { get; set; }

        /// <summary>
        /// At least 16 random characters, which turn subjects into players' ids. Every server needs the same, for good.
        /// </summary>
        public string? PlayerSecret { get; set; }

        /// <summary>Whether the game checks tokens itself, with <see cref="Listener.Verifier"/>.</summary>
        public bool VerifiesTokens { get; set; }

        /// <summary>How many threads share the connections, or 0 for half the cores and at most 16.</summary>
        public uint NetThreads { get; set; }

        /// <summary>How it takes WebSockets without a proxy.</summary>
        public WebSocketMode WebSocket { get; set; }

        /// <summary>The TCP address as IP:PORT at which to take WebSockets from a proxy that ends TLS.</summary>
        public string? ProxyAddress { get; set; }

        /// <summary>The header in which that proxy gives a client's address.</summary>
        public string? ForwardedHeader { get; set; }

        /// <summary>For development: admits anyone as whoever they say they are.</summary>
        public bool AdmitAnyone { get; set; }

        /// <summary>The limits on its clients.</summary>
        public ListenerLimits Limits { get; set; }
    }

    /// <summary>
    /// Connects one <see cref="Server"/> to its clients, over QUIC, WebTransport and WebSocket, on threads of its own.
    /// </summary>
    /// <remarks>
    /// On each tick: <see cref="Receive"/> and answer the events, run the game, and <see cref="Tick"/>. The listener
    /// adds and removes its players' viewers. Pawns are the game's to spawn and despawn.
    /// </remarks>
    public sealed unsafe class Listener : IDisposable
    {
        private readonly ListenerHandle handle = new ListenerHandle();
        private readonly ServerHandle server;

        /// <summary>Opens the port.</summary>
        public Listener(Server server, ListenerOptions options)
        {
            this.server = server.Handle;
            Verifier = new Verifier(handle);
            var limits = options.Limits;
            limits.Size = (uint)sizeof(ListenerLimits);
            fixed (byte* address = Utf8.Encode(options.Address), audience = Utf8.Encode(options.TokenAudience))
            fixed (byte* chain = Utf8.Encode(options.ChainPem), privateKey = Utf8.Encode(options.PrivateKeyPem))
            fixed (byte* tokenKey = Utf8.Encode(options.TokenKeyPem), oldTokenKey = Utf8.Encode(options.OldTokenKeyPem))
            fixed (byte* issuer = Utf8.Encode(options.OpenIdIssuer), jwksUrl = Utf8.Encode(options.OpenIdJwksUrl))
            fixed (byte* proxy = Utf8.Encode(options.ProxyAddress), header = Utf8.Encode(options.ForwardedHeader))
            fixed (byte* secret = Utf8.Encode(options.PlayerSecret))
            {
                var raw = new RawListenerOptions
                {
                    Size = (uint)sizeof(RawListenerOptions),
                    AdmitAnyone = options.AdmitAnyone,
                    Address = address,
                    ChainPem = chain,
                    PrivateKeyPem = privateKey,
                    TokenKeyPem = tokenKey,
                    OldTokenKeyPem = oldTokenKey,
                    TokenAudience = audience,
                    OpenidIssuer = issuer,
                    OpenidJwksUrl = jwksUrl,
                    PlayerSecret = secret,
                    ProxyAddress = proxy,
                    ForwardedHeader = header,
                    NetThreads = options.NetThreads,
                    Websocket = options.WebSocket,
                    VerifiesTokens = options.VerifiesTokens,
                };
                nint made;
                Native.sightline_listener_bind(&raw, &limits, &made).Check();
                handle.Own(made);
            }
        }

        /// <summary>The address that it listens on, as IP:PORT.</summary>
        public string Address => Utf8.Read(text => Native.sightline_listener_address(handle, text));

        /// <summary>The TCP address at which it takes WebSockets, as IP:PORT, or empty if it takes none.</summary>
        public string WebSocketAddress => Utf8.Read(text => Native.sightline_listener_websocket_address(handle, text));

        /// <summary>The tokens that it has for the game, with <see cref="ListenerOptions.VerifiesTokens"/>.</summary>
        public Verifier Verifier { get; }

        /// <summary>
        /// The hash of the certificate that it presents, for <see cref="ConnectionOptions.PinnedHash"/>.
        /// </summary>
        public string CertificateHash => Utf8.Read(text => Native.sightline_listener_certificate_hash(handle, text));

        /// <summary>Its metrics, in Prometheus's text format.</summary>
        public string RenderMetrics() => Utf8.Read(text => Native.sightline_listener_metrics(handle, text));

        /// <summary>Presents another certificate to new connections. Those that are open go on undisturbed.</summary>
        public void SetCertificate(string chainPem, string privateKeyPem)
        {
            fixed (byte* chain = Utf8.Encode(chainPem), key = Utf8.Encode(privateKeyPem))
            {
                Native.sightline_listener_set_certificate(handle, chain, key).Check();
            }
        }

        /// <summary>
        /// Feeds the server what its clients have sent, and takes what has happened to players, in order.
        /// </summary>
        public Batch<PlayerEvent> Receive(Batch<PlayerEvent> into) =>
            into.Fill(this, static (of, dest) =>
                Native.sightline_listener_receive(
                    of.handle, of.server, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>
        /// Lets in a player who is joining, with a pawn or by default as a spectator, and adds its viewer.
        /// </summary>
        /// <remarks>
        /// After a later <see cref="Receive"/> the client may have gone, which throws <see cref="Status.NotFound"/>.
        /// </remarks>
        public Viewer Accept(ulong player, Entity pawn = default)
        {
            Viewer viewer;
            Native.sightline_listener_accept(handle, server, player, pawn, &viewer).Check();
            return viewer;
        }

        /// <summary>
        /// Refuses a joining player, and tells it why with the next tick. Returns false if it wasn't joining.
        /// </summary>
        public bool Refuse(ulong player, string message)
        {
            fixed (byte* text = Utf8.Encode(message))
            {
                return Native.sightline_listener_refuse(handle, player, text).Tolerate(Status.NotFound);
            }
        }

        /// <summary>
        /// Removes a player with no grace time, and tells it why with the next tick. Returns false if it is unknown.
        /// </summary>
        public bool Kick(ulong player, string message)
        {
            fixed (byte* text = Utf8.Encode(message))
            {
                return Native.sightline_listener_kick(handle, server, player, text).Tolerate(Status.NotFound);
            }
        }

        /// <summary>Lists every connected player, in no particular order.</summary>
        public Batch<Session> GetSessions(Batch<Session> into) =>
            into.Fill(handle, static (listener, dest) =>
                Native.sightline_listener_sessions(
                    listener, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>Ticks the server, in place of <see cref="Server.Tick"/>, and sends its payloads.</summary>
        public void Tick(double now) => Native.sightline_listener_tick(handle, server, now).Check();

        /// <summary>Like <see cref="Dispose"/>, and tells every client this message.</summary>
        public void Shutdown(string message)
        {
            fixed (byte* text = Utf8.Encode(message)) Native.sightline_listener_shutdown(handle, text).Check();
            handle.SetHandleAsInvalid();
        }

        /// <summary>
        /// Tells every client that the server is stopping, and waits up to 3 s for that to arrive.
        /// </summary>
        public void Dispose() => handle.Dispose();
    }
}
