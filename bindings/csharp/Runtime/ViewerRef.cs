#nullable enable

using System;

namespace Sightline
{
    /// <summary>
    /// One of a server's viewers. Its view is that of the last tick, and its settings take effect on the next.
    /// </summary>
    public readonly unsafe partial struct ViewerRef
    {
        private readonly ServerHandle server;
        private readonly Viewer viewer;

        internal ViewerRef(ServerHandle server, Viewer viewer) => (this.server, this.viewer) = (server, viewer);

        /// <summary>Its settings and state.</summary>
        public ViewerInfo Info
        {
            get
            {
                var info = new ViewerInfo { Size = (uint)sizeof(ViewerInfo) };
                Native.sightline_viewer_info(server, viewer, &info).Check();
                return info;
            }
        }

        /// <summary>
        /// Sets the entity that it plays. With <c>default</c> it is a spectator, in the scope where it was.
        /// </summary>
        public void SetPawn(Entity pawn) => Native.sightline_viewer_set_pawn(server, viewer, pawn).Check();

        /// <summary>Sets whose viewer it is. It always holds what that player owns.</summary>
        public void SetPlayer(ulong? player) =>
            Native.sightline_viewer_set_player(server, viewer, player is { } id ? &id : null).Check();

        /// <summary>Sets the scope that a spectator looks into. A viewer with a pawn is in its pawn's.</summary>
        public void SetScope(ulong scope) => Native.sightline_viewer_set_scope(server, viewer, scope).Check();

        /// <summary>Sets the mask that <see cref="Audience.Cleared"/> is tested against. It starts as 0.</summary>
        public void SetClearance(ulong clearance) =>
            Native.sightline_viewer_set_clearance(server, viewer, clearance).Check();

        /// <summary>Lets it see what walls cover, as a referee may.</summary>
        public void SetSeesThroughWalls(bool sees) =>
            Native.sightline_viewer_set_sees_through_walls(server, viewer, sees).Check();

        /// <summary>Like <see cref="Server.Revalidate"/>, for this viewer alone.</summary>
        public void Revalidate() => Native.sightline_viewer_revalidate(server, viewer).Check();

        /// <summary>Replaces its foci with up to 8. Include <see cref="Focus.Pawn"/> to keep that one.</summary>
        public void SetFoci(ReadOnlySpan<Focus> foci)
        {
            fixed (Focus* first = foci)
            {
                Native.sightline_viewer_set_foci(
                    server, viewer, first, (nuint)sizeof(Focus), (nuint)foci.Length).Check();
            }
        }

        /// <summary>Adds a focus where its client says that its camera is, clamped to near the pawn.</summary>
        public void SetCameraHint(Position? position) =>
            Native.sightline_viewer_set_camera_hint(server, viewer, position is { } point ? &point : null).Check();

        /// <summary>Sets its current target, which is pinned, or with <c>default</c> none.</summary>
        public void SetTarget(Entity target) => Native.sightline_viewer_set_target(server, viewer, target).Check();

        /// <summary>Sets the range of its longest ability, which widens its engagement radius.</summary>
        public void SetAbilityRange(double metres) =>
            Native.sightline_viewer_set_ability_range(server, viewer, metres).Check();

        /// <summary>
        /// Replaces the game's additions to its always set, which it holds at any distance within its scope.
        /// </summary>
        public void SetAlways(ReadOnlySpan<Entity> entities)
        {
            fixed (Entity* first = entities)
            {
                Native.sightline_viewer_set_always(server, viewer, first, (nuint)entities.Length).Check();
            }
        }

        /// <summary>Adds an entity to its always set.</summary>
        public void AddAlways(Entity entity) => Native.sightline_viewer_add_always(server, viewer, entity).Check();

        /// <summary>Takes an entity out of the game's additions to its always set.</summary>
        public void RemoveAlways(Entity entity) =>
            Native.sightline_viewer_remove_always(server, viewer, entity).Check();

        /// <summary>
        /// Gives an entity a cap interval, until an interval of 1 or <see cref="Origin.None"/> removes it.
        /// </summary>
        public void SetInterval(Entity entity, byte interval, Origin origin = Origin.RelevanceCap) =>
            Native.sightline_viewer_set_interval(server, viewer, entity, interval, origin).Check();

        /// <summary>Sets how many bytes it may be sent in any one second: at least 100, or 0 for unlimited.</summary>
        public void SetByteBudget(uint perSecond) =>
            Native.sightline_viewer_set_byte_budget(server, viewer, perSecond).Check();

        /// <summary>Sets the size of its largest datagram, from 512 to 65,000 bytes.</summary>
        public void SetMaxDatagramSize(uint bytes) =>
            Native.sightline_viewer_set_max_datagram_size(server, viewer, bytes).Check();

        /// <summary>
        /// Sets the newest input that the pawn's pose includes, for a game that queues inputs.
        /// </summary>
        public void SetAppliedInput(ulong number) =>
            Native.sightline_viewer_set_applied_input(server, viewer, number).Check();

        /// <summary>Runs the step with one input on its pawn and vehicle, and writes the outcome to the world.</summary>
        public void Simulate(PredictionStep step, ReadOnlySpan<byte> input) => Steps.Run(server, viewer, step, input);

        /// <summary>Sends one of the game's own events to this viewer alone, with the next tick.</summary>
        public void Emit(ushort kind, ReadOnlySpan<byte> bytes, Channel channel = Channel.Reliable)
        {
            fixed (byte* data = bytes)
            {
                Native.sightline_viewer_emit(server, viewer, kind, channel, data, (nuint)bytes.Length).Check();
            }
        }

        /// <summary>Lists the entities that it holds.</summary>
        public Batch<Entity> GetHeld(Batch<Entity> into) =>
            into.Fill(this, static (of, dest) =>
                Native.sightline_viewer_held(of.server, of.viewer, dest.Items, dest.Capacity, dest.Count));

        /// <summary>Lists the held entities that are due an unreliable update in this tick.</summary>
        public Batch<Entity> GetDue(Batch<Entity> into) =>
            into.Fill(this, static (of, dest) =>
                Native.sightline_viewer_due(of.server, of.viewer, dest.Items, dest.Capacity, dest.Count));

        /// <summary>Lists the entities that it gets markers of.</summary>
        public Batch<Entity> GetMarkers(Batch<Entity> into) =>
            into.Fill(this, static (of, dest) =>
                Native.sightline_viewer_markers(of.server, of.viewer, dest.Items, dest.Capacity, dest.Count));

        /// <summary>Lists the entities that it gets figures of.</summary>
        public Batch<Entity> GetFigures(Batch<Entity> into) =>
            into.Fill(this, static (of, dest) =>
                Native.sightline_viewer_figures(of.server, of.viewer, dest.Items, dest.Capacity, dest.Count));

        /// <summary>Whether it holds the entity.</summary>
        public bool Holds(Entity entity) => ShouldSend(entity, Channel.Reliable);

        /// <summary>For a game with its own netcode: whether to send it an update of the entity in this tick.</summary>
        public bool ShouldSend(Entity entity, Channel channel)
        {
            byte answer;
            Native.sightline_viewer_should_send(server, viewer, entity, channel, &answer).Check();
            return answer != 0;
        }

        /// <summary>Reads how often it is sent an entity, if it holds it.</summary>
        public bool TryGetPace(Entity entity, out Pace pace)
        {
            pace = new Pace { Size = (uint)sizeof(Pace) };
            fixed (Pace* into = &pace)
            {
                return Native.sightline_viewer_pace(server, viewer, entity, into).Tolerate(Status.NotHeld);
            }
        }

        /// <summary>
        /// Reads the pose at which its client drew an entity, at an input's <see cref="ClientInput.RenderTime"/>.
        /// </summary>
        /// <returns>False if it doesn't hold the entity, or the time is outside the history.</returns>
        public bool TryRewind(Entity entity, double renderTime, out NetPose pose)
        {
            pose = default;
            fixed (NetPose* into = &pose)
            {
                var status = Native.sightline_server_rewind(server, viewer, entity, renderTime, into);
                return status != Status.NotHeld && status.Tolerate(Status.OutsideHistory);
            }
        }

        /// <summary>
        /// Why it sees an entity or doesn't, and at what rate. This reveals hidden state, so keep it from players.
        /// </summary>
        public Explanation Explain(Entity entity)
        {
            var why = new Explanation { Size = (uint)sizeof(Explanation) };
            Native.sightline_server_explain(server, viewer, entity, &why, null).Check();
            return why;
        }

        /// <summary>Like <see cref="Explain"/>, as a sentence.</summary>
        public string ExplainInWords(Entity entity)
        {
            var of = this;
            return Utf8.Read(sentence => Native.sightline_server_explain(of.server, of.viewer, entity, null, sentence));
        }
    }
}
