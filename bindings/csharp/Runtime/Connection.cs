#nullable enable

using System;

namespace Sightline
{
    /// <summary>
    /// Whom a <see cref="Connection"/> trusts, and as whom it joins. By default it trusts the system's authorities.
    /// </summary>
    public sealed class ConnectionOptions
    {
        /// <summary>The hash of the one certificate to trust, from <see cref="Listener.CertificateHash"/>.</summary>
        public string? PinnedHash { get; set; }

        /// <summary>The authorities to trust, as PEM.</summary>
        public string? AuthorityPem { get; set; }

        /// <summary>A join token, or one for the server's identity service or verifier.</summary>
        public string? Token { get; set; }

        /// <summary>In place of a token, a name for a server that admits anyone.</summary>
        public string? Name { get; set; }

        /// <summary>For how long it tries again when it is unanswered or the server is full. Zero is one try.</summary>
        public TimeSpan RetryTime { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>Whether it resumes by itself when it is lost.</summary>
        public bool Reconnects { get; set; } = true;

        /// <summary>The only transport to use. By default it falls back from QUIC to WebSocket.</summary>
        public Transport Transport { get; set; }

        /// <summary>The TCP port of a proxy for WebSockets, or 0 for the server's own.</summary>
        public ushort WebSocketPort { get; set; }
    }

    /// <summary>Connects one <see cref="Client"/> to a server, over QUIC or WebSocket.</summary>
    /// <remarks>
    /// It has no thread. On every frame, also during a long load: <see cref="Receive"/>, use the client, and
    /// <see cref="Send"/>.
    /// </remarks>
    public sealed unsafe class Connection : IDisposable
    {
        private readonly ConnectionHandle handle = new ConnectionHandle();
        private readonly ClientHandle client;

        /// <summary>
        /// Starts to connect to HOST:PORT, and returns at once. Watch <see cref="Info"/> for the outcome.
        /// </summary>
        public Connection(Client client, string address, ConnectionOptions options)
        {
            this.client = client.Handle;
            fixed (byte* target = Utf8.Encode(address))
            fixed (byte* token = Utf8.Encode(options.Token), name = Utf8.Encode(options.Name))
            fixed (byte* pin = Utf8.Encode(options.PinnedHash), authority = Utf8.Encode(options.AuthorityPem))
            {
                var raw = new RawConnectionOptions
                {
                    Size = (uint)sizeof(RawConnectionOptions),
                    Address = target,
                    PinnedHash = pin,
                    AuthorityPem = authority,
                    Token = token,
                    Name = name,
                    RetryTime = options.RetryTime > TimeSpan.Zero ? options.RetryTime.TotalSeconds : -1,
                    Transport = options.Transport,
                    WebsocketPort = options.WebSocketPort,
                    ManualReconnect = !options.Reconnects,
                };
                nint made;
                Native.sightline_connection_open(&raw, &made).Check();
                handle.Own(made);
            }
        }

        /// <summary>Its state as of the last <see cref="Receive"/>.</summary>
        public ConnectionInfo Info
        {
            get
            {
                ReadInfo(out var info, null).Check();
                return info;
            }
        }

        /// <summary>Why it closed, for a person to read, or else empty.</summary>
        public string CloseMessage => Utf8.Read(message => ReadInfo(out _, message));

        /// <summary>Gives the client what has arrived, and resets it if the connection has ended.</summary>
        public void Receive(double now) => Native.sightline_connection_receive(handle, client, now).Check();

        /// <summary>Sends what the client has for the server, once it is joined.</summary>
        public void Send() => Native.sightline_connection_send(handle, client).Check();

        /// <summary>
        /// Starts over, to get the pawn back. A lost connection does that by itself, unless
        /// <see cref="ConnectionOptions.Reconnects"/> is off. Call it when the device changes its network, to save
        /// the wait.
        /// </summary>
        public void Reconnect() => Native.sightline_connection_reconnect(handle).Check();

        /// <summary>Says goodbye after the client's messages, and waits up to 2 s for that to arrive.</summary>
        public void Dispose() => handle.Dispose();

        private Status ReadInfo(out ConnectionInfo info, RawBuffer* message)
        {
            info = new ConnectionInfo { Size = (uint)sizeof(ConnectionInfo) };
            fixed (ConnectionInfo* into = &info) return Native.sightline_connection_info(handle, into, message);
        }
    }
}
