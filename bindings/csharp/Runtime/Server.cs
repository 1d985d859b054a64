#nullable enable

using System;

namespace Sightline
{
    /// <summary>
    /// A world and its viewers. Write to the <see cref="World"/>, call <see cref="Tick"/>, and send the payloads.
    /// </summary>
    /// <remarks>
    /// Any thread may call it, and calls take turns. A refused call throws <see cref="SightlineException"/>.
    /// </remarks>
    public sealed unsafe class Server : IDisposable
    {
        /// <summary>A server with an empty world and no viewers.</summary>
        /// <param name="settings">TOML with the keys of docs/settings.md, or null for the defaults.</param>
        public Server(string? settings = null)
        {
            nint made;
#if UNITY_EDITOR
            // The engine's threads never exit, and one that had called the authorizer would hang the next domain reload.
            fixed (byte* text = Utf8.Encode(settings)) Native.sightline_server_new_serial(text, &made).Check();
#else
            fixed (byte* text = Utf8.Encode(settings)) Native.sightline_server_new(text, &made).Check();
#endif
            Handle.Own(made);
            World = new World(Handle);
        }

        /// <summary>The entities.</summary>
        public World World { get; }

        /// <summary>What the last tick did, over all viewers.</summary>
        public TickStats Stats
        {
            get
            {
                var stats = new TickStats { Size = (uint)sizeof(TickStats) };
                Native.sightline_server_stats(Handle, &stats).Check();
                return stats;
            }
        }

        /// <summary>The last exception that the authorizer threw, which counted as a denial.</summary>
        public Exception? LastAuthorizerException => Handle.Callbacks.LastException;

        internal ServerHandle Handle { get; } = new ServerHandle();

        /// <summary>A viewer's settings and view.</summary>
        public ViewerRef this[Viewer viewer] => new ViewerRef(Handle, viewer);

        /// <summary>Adds a viewer that plays <paramref name="pawn"/>, or by default a spectator.</summary>
        public Viewer AddViewer(Entity pawn = default)
        {
            Viewer viewer;
            Native.sightline_server_add_viewer(Handle, pawn, &viewer).Check();
            return viewer;
        }

        /// <summary>Forgets a viewer and its unsent payloads. Its pawn stays in the world.</summary>
        public void RemoveViewer(Viewer viewer) => Native.sightline_server_remove_viewer(Handle, viewer).Check();

        /// <summary>Lists every viewer.</summary>
        public Batch<Viewer> GetViewers(Batch<Viewer> into) =>
            into.Fill(Handle, static (server, dest) =>
                Native.sightline_server_viewers(server, dest.Items, dest.Capacity, dest.Count));

        /// <summary>Commits the game's writes, decides what each viewer holds, and replaces the payloads.</summary>
        /// <param name="now">Seconds since any fixed start. Call it <c>tick_rate</c> times a second.</param>
        public void Tick(double now) => Native.sightline_server_tick(Handle, now).Check();

        /// <summary>Copies out the last tick's payloads, for the transport to send in this order.</summary>
        public Batch<Payload> GetPayloads(Batch<Payload> into) =>
            into.Fill(Handle, static (server, dest) =>
                Native.sightline_server_payloads(
                    server, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>
        /// Takes in payloads from clients. One that is refused has no effect, and doesn't stop the rest.
        /// </summary>
        /// <param name="payloads">What the transport has collected.</param>
        /// <param name="statuses">Room for each one's outcome. Without it the first refusal is thrown.</param>
        public void Receive(PayloadBatch payloads, Span<Status> statuses = default)
        {
            var items = payloads.Items;
            var bodies = payloads.Bodies;
            var count = Lengths.Shared(items.Length, items.Length, statuses);
            fixed (Payload* first = items)
            fixed (byte* data = bodies)
            fixed (Status* outcomes = statuses)
            {
                Native.sightline_server_receive(
                    Handle, first, (nuint)sizeof(Payload), count, data, (nuint)bodies.Length, outcomes).Check();
            }
        }

        /// <summary>
        /// Takes every viewer's new inputs. Each comes at most once, in order. Apply them before the next tick.
        /// </summary>
        public Batch<ClientInput> TakeInputs(Batch<ClientInput> into) =>
            into.Fill(Handle, static (server, dest) =>
                Native.sightline_server_take_inputs(
                    server, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>Takes every viewer's new messages. Once 4 MiB of a client's are unread, more are refused.</summary>
        public Batch<ClientMessage> TakeMessages(Batch<ClientMessage> into) =>
            into.Fill(Handle, static (server, dest) =>
                Native.sightline_server_take_messages(
                    server, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>Lists the last tick's leaves and then enters, viewer by viewer.</summary>
        public Batch<ViewChange> GetViewChanges(Batch<ViewChange> into) =>
            into.Fill(Handle, static (server, dest) =>
                Native.sightline_server_view_changes(server, dest.Items, dest.Stride, dest.Capacity, dest.Count));

        /// <summary>Lists the viewers that hold an entity.</summary>
        public Batch<Viewer> GetObservers(Entity entity, Batch<Viewer> into) =>
            into.Fill((Handle, entity), static (of, dest) =>
                Native.sightline_server_observers(of.Handle, of.entity, dest.Items, dest.Capacity, dest.Count));

        /// <summary>Counts an entity's observers that are not sent it on every tick.</summary>
        public int CountLimitedObservers(Entity entity)
        {
            nuint count;
            Native.sightline_server_limited_observers(Handle, entity, &count).Check();
            return (int)count;
        }

        /// <summary>Removes every interval that the game has set for an entity.</summary>
        public void ClearIntervals(Entity entity) => Native.sightline_server_clear_intervals(Handle, entity).Check();

        /// <summary>Installs, replaces or with null removes the authorizer, and revalidates.</summary>
        /// <param name="allows">
        /// It is called from several threads at once, unless the settings say <c>parallel = false</c>. It may read the
        /// <see cref="World"/>, but any other call on this server is refused. An exception in it denies.
        /// </param>
        /// <param name="isPublic">
        /// Whether the authorizer hides a net id from nobody. Only those entities are in the crowd, and count for
        /// density scaling.
        /// </param>
        public void SetAuthorizer(Authorizer? allows, Predicate<ulong>? isPublic = null) =>
            Handle.Callbacks.Install(Handle, allows, isPublic);

        /// <summary>Checks every held entity again. Call it when the authorizer's answers have changed.</summary>
        public void Revalidate() => Native.sightline_server_revalidate(Handle).Check();

        /// <summary>Frees the server, once calls that are under way have returned.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
