#nullable enable

using System;

namespace Sightline
{
    public sealed unsafe partial class World
    {
        /// <summary>
        /// Sends one of the game's own events, of up to 16 KiB, to the viewers that hold its subject on the next tick.
        /// </summary>
        public void EmitToObservers(
            Entity subject, ushort kind, ReadOnlySpan<byte> bytes, Channel channel = Channel.Reliable)
        {
            fixed (byte* data = bytes)
            {
                Native.sightline_world_emit_to_observers(
                    server, subject, kind, channel, data, (nuint)bytes.Length).Check();
            }
        }

        /// <summary>Sends an event to a player's viewer, if there is one.</summary>
        public void EmitToPlayer(
            ulong player, ushort kind, ReadOnlySpan<byte> bytes, Channel channel = Channel.Reliable)
        {
            fixed (byte* data = bytes)
            {
                Native.sightline_world_emit_to_player(server, player, kind, channel, data, (nuint)bytes.Length).Check();
            }
        }

        /// <summary>Sends an event to every viewer in a scope.</summary>
        public void EmitToScope(ulong scope, ushort kind, ReadOnlySpan<byte> bytes, Channel channel = Channel.Reliable)
        {
            fixed (byte* data = bytes)
            {
                Native.sightline_world_emit_to_scope(server, scope, kind, channel, data, (nuint)bytes.Length).Check();
            }
        }

        /// <summary>
        /// Sends an ability event, reliably, to the observers of its caster and of its victim. Each learns nothing of
        /// whichever of the two it doesn't hold. Emit a fatal hit before the despawn.
        /// </summary>
        public void EmitAbility(AbilityEvent ability) => Native.sightline_world_emit_ability(server, &ability).Check();

        /// <summary>
        /// Like <see cref="EmitAbility"/>, for a hit that was turned aside. The deflector's observers get it too.
        /// </summary>
        public void EmitDeflection(AbilityEvent hit, Entity deflector) =>
            Native.sightline_world_emit_deflection(server, &hit, deflector).Check();
    }
}
