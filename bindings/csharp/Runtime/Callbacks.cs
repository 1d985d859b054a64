#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Sightline
{
    /// <summary>The game's own rule for whether a viewer may see an entity, on top of audiences.</summary>
    public delegate bool Authorizer(in Sight sight);

    /// <summary>
    /// A server's authorizer, and its entry points for native code. They are static, as IL2CPP requires.
    /// </summary>
    internal sealed unsafe class Callbacks
    {
        // Static, so that they outlive every native pointer to them.
        private static readonly Native.sightline_server_set_authorizer_allows_delegate AllowsEntry = Allows;
        private static readonly Native.sightline_server_set_authorizer_is_public_delegate IsPublicEntry = IsPublic;

        private readonly object installing = new object();
        private Rule? installed;

        internal Exception? LastException { get; private set; }

        /// <summary>Each rule has its own context, so a tick keeps the one that it began with.</summary>
        internal void Install(ServerHandle server, Authorizer? allows, Predicate<ulong>? isPublic)
        {
            // Throws if called from the authorizer, which could deadlock below: the lock's holder waits for the tick.
            Native.sightline_server_revalidate(server).Check();
            var isPinned = false;
            try
            {
                // Stops Release from running while the rule is replaced.
                server.DangerousAddRef(ref isPinned);
                lock (installing) Replace(server, new Rule(this, allows, isPublic));
            }
            finally
            {
                if (isPinned) server.DangerousRelease();
            }
        }

        internal void Release() => installed?.Context.Free();

        private void Replace(ServerHandle server, Rule rule)
        {
            Rule? spare = rule;
            try
            {
                Native.sightline_server_set_authorizer(
                    server,
                    rule.Allows == null ? null : AllowsEntry,
                    rule.IsPublic == null ? null : IsPublicEntry,
                    (void*)GCHandle.ToIntPtr(rule.Context)).Check();
                (installed, spare) = (rule, installed);
            }
            finally
            {
                spare?.Context.Free();
            }
        }

        [MonoPInvokeCallback(typeof(Native.sightline_server_set_authorizer_allows_delegate))]
        private static byte Allows(void* context, Sight* sight)
        {
            var rule = From(context);
            try
            {
                return rule.Allows!(in *sight) ? (byte)1 : (byte)0;
            }
            catch (Exception error)
            {
                return rule.Owner.Deny(error);
            }
        }

        [MonoPInvokeCallback(typeof(Native.sightline_server_set_authorizer_is_public_delegate))]
        private static byte IsPublic(void* context, ulong netId)
        {
            var rule = From(context);
            try
            {
                return rule.IsPublic!(netId) ? (byte)1 : (byte)0;
            }
            catch (Exception error)
            {
                return rule.Owner.Deny(error);
            }
        }

        // The target is alive, because a callback comes only during a call that keeps the server's handle alive.
        private static Rule From(void* context) => (Rule)GCHandle.FromIntPtr((IntPtr)context).Target!;

        private byte Deny(Exception error)
        {
            LastException = error;
            return 0;
        }

        private sealed class Rule
        {
            internal readonly Callbacks Owner;
            internal readonly Authorizer? Allows;
            internal readonly Predicate<ulong>? IsPublic;

            // Weak, since an authorizer usually captures its server, which could then never be finalized.
            internal GCHandle Context;

            internal Rule(Callbacks owner, Authorizer? allows, Predicate<ulong>? isPublic)
            {
                (Owner, Allows, IsPublic) = (owner, allows, isPublic);
                Context = GCHandle.Alloc(this, GCHandleType.WeakTrackResurrection);
            }
        }
    }

    /// <summary>Ahead-of-time compilers know this attribute by its name, so it needs no reference to Unity's.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type signature) => Signature = signature;

        public Type Signature { get; }
    }
}
