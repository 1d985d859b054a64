#nullable enable

using System;

namespace Sightline
{
    /// <summary>
    /// A server's entities. Reads give what was last written, and viewers get the end state at the next tick.
    /// </summary>
    /// <remarks>
    /// A call that takes <c>statuses</c> applies every item that it can. Each one's outcome goes to that span, or
    /// without it the first refusal is thrown afterwards.
    /// </remarks>
    public sealed unsafe partial class World
    {
        private readonly ServerHandle server;

        internal World(ServerHandle server) => this.server = server;

        /// <summary>Adds an entity, with its whole attribute sheet. Viewers in range get it on the next tick.</summary>
        public Entity Spawn(Spawn spawn, ReadOnlySpan<AttributeEntry> attributes = default)
        {
            Entity entity;
            spawn.Size = (uint)sizeof(Spawn);
            fixed (AttributeEntry* first = attributes)
            {
                Native.sightline_world_spawn(server, &spawn, first, (nuint)attributes.Length, &entity).Check();
            }
            return entity;
        }

        /// <summary>
        /// Removes an entity. Every viewer loses it on the next tick, and its passengers are set down.
        /// </summary>
        public void Despawn(Entity entity) => Native.sightline_world_despawn(server, entity).Check();

        /// <summary>Whether the entity exists.</summary>
        public bool Contains(Entity entity)
        {
            NetPose pose;
            return Native.sightline_world_poses(server, &entity, &pose, 1, null).Tolerate(Status.StaleEntity);
        }

        /// <summary>Reads an entity's properties.</summary>
        public EntityInfo GetInfo(Entity entity)
        {
            var info = new EntityInfo { Size = (uint)sizeof(EntityInfo) };
            Native.sightline_world_entity(server, entity, &info).Check();
            return info;
        }

        /// <summary>Lists every entity.</summary>
        public Batch<Entity> GetEntities(Batch<Entity> into) =>
            into.Fill(server, static (server, dest) =>
                Native.sightline_world_entities(server, dest.Items, dest.Capacity, dest.Count));

        /// <summary>Finds the entity with a net id.</summary>
        public bool TryFind(ulong netId, out Entity entity)
        {
            entity = default;
            fixed (Entity* into = &entity)
            {
                return Native.sightline_world_find(server, netId, into).Tolerate(Status.NotFound);
            }
        }

        /// <summary>The id of the class that the settings declare under a name.</summary>
        public byte GetClass(string name)
        {
            byte classId;
            fixed (byte* text = Utf8.Encode(name)) Native.sightline_world_class(server, text, &classId).Check();
            return classId;
        }

        /// <summary>Moves an entity to another scope, which is a teleport. It takes its passengers along.</summary>
        public void SetScope(Entity entity, ulong scope) =>
            Native.sightline_world_set_scope(server, entity, scope).Check();

        /// <summary>Gives an entity a range of its own, which may be infinite, or with null its class's.</summary>
        public void SetRange(Entity entity, double? metres) =>
            Native.sightline_world_set_range(server, entity, metres is { } value ? &value : null).Check();

        /// <summary>Sets within what distance an entity shows as a marker, or with null takes its class's.</summary>
        public void SetFarRadius(Entity entity, double? metres) =>
            Native.sightline_world_set_far_radius(server, entity, metres is { } value ? &value : null).Check();

        /// <summary>
        /// Sets how often an entity's markers are refreshed, from 0.1 to 30, or with null takes its class's.
        /// </summary>
        public void SetFarRate(Entity entity, double? perSecond) =>
            Native.sightline_world_set_far_rate(server, entity, perSecond is { } value ? &value : null).Check();

        /// <summary>Sets who may see an entity. Viewers that it excludes lose the entity on the next tick.</summary>
        public void SetAudience(Entity entity, Audience audience) =>
            Native.sightline_world_set_audience(server, entity, &audience).Check();

        /// <summary>Sets who owns an entity. A player's viewer holds what the player owns at any distance.</summary>
        public void SetOwner(Entity entity, ulong? player) =>
            Native.sightline_world_set_owner(server, entity, player is { } id ? &id : null).Check();

        /// <summary>Puts an entity in a party. Party 0 is none.</summary>
        public void SetParty(Entity entity, ulong party) =>
            Native.sightline_world_set_party(server, entity, party).Check();

        /// <summary>Puts an entity in a guild. Guild 0 is none.</summary>
        public void SetGuild(Entity entity, ulong guild) =>
            Native.sightline_world_set_guild(server, entity, guild).Check();

        /// <summary>Records whether two entities are fighting each other, until the game says otherwise.</summary>
        public void SetFighting(Entity one, Entity other, bool fighting) =>
            Native.sightline_world_set_fighting(server, one, other, fighting).Check();

        /// <summary>Lists the entities that one is fighting.</summary>
        public Batch<Entity> GetOpponents(Entity entity, Batch<Entity> into) =>
            into.Fill((server, entity), static (of, dest) =>
                Native.sightline_world_opponents(of.server, of.entity, dest.Items, dest.Capacity, dest.Count));

        /// <summary>
        /// Puts a passenger on a carrier, where it stands. From now on its pose is local to the carrier.
        /// </summary>
        public void Board(Entity passenger, Entity carrier) =>
            Native.sightline_world_board(server, passenger, carrier).Check();

        /// <summary>Sets an entity down where it is, off all carriers.</summary>
        public void Alight(Entity entity) => Native.sightline_world_alight(server, entity).Check();

        /// <summary>Lists those that ride an entity directly.</summary>
        public Batch<Entity> GetPassengers(Entity carrier, Batch<Entity> into) =>
            into.Fill((server, carrier), static (of, dest) =>
                Native.sightline_world_passengers(of.server, of.carrier, dest.Items, dest.Capacity, dest.Count));
    }
}
