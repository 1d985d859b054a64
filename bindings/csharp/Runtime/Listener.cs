#nullable enable

using System;

namespace Sightline
{
    /// <summary>
    /// What a <see cref="Listener"/> is made from. It needs a token key, unless it admits anyone.
    /// </summary>
    public sealed class ListenerOptions
    {
        /// <summary>The UDP address as IP:PORT, or null for a free port on loopback.</summary>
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

        /// <summary>For development: admits anyone as whoever they say they are.</summary>
        public bool AdmitAnyone { get; set; }

        /// <summary>The limits on its clients.</summary>
        public ListenerLimits Limits { get; set; }
    }

    /// <summary>
    /// Connects one <see cref="Server"/> to its clients, over QUIC and WebTransport, through a thread of its own.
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
            var limits = options.Limits;
            limits.Size = (uint)sizeof(ListenerLimits);
            fixed (byte* address = Utf8.Encode(options.Address), audience = Utf8.Encode(options.TokenAudience))
            fixed (byte* chain = Utf8.Encode(options.ChainPem), privateKey = Utf8.Encode(options.PrivateKeyPem))
            fixed (byte* tokenKey = Utf8.Encode(options.TokenKeyPem), oldTokenKey = Utf8.Encode(options.OldTokenKeyPem))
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
                };
                nint made;
                Native.sightline_listener_bind(&raw, &limits, &made).Check();
                handle.Own(made);
            }
        }

        /// <summary>The address that it listens on, as IP:PORT.</summary>
        public string Address => Utf8.Read(text => Native.sightline_listener_address(handle, text));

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
