#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Sightline
{
    /// <summary>The game's own rule for whether a viewer may see an entity, on top of audiences.</summary>
    public delegate bool Authorizer(in Sight sight);

    /// <summary>
    /// A server's authorizer, and the way to it from native code. IL2CPP can call back only static methods.
    /// </summary>
    internal sealed unsafe class Callbacks
    {
        // Static, so that they outlive every native pointer to them.
        private static readonly Native.sightline_server_set_authorizer_allows_delegate AllowsEntry = Allows;
        private static readonly Native.sightline_server_set_authorizer_is_public_delegate IsPublicEntry = IsPublic;

        // Weak, since an authorizer usually captures its server, which could then never be finalized.
        private GCHandle context;
        private volatile Authorizer? allows;
        private volatile Predicate<ulong>? isPublic;

        internal Callbacks() => context = GCHandle.Alloc(this, GCHandleType.WeakTrackResurrection);

        internal Exception? LastException { get; private set; }

        internal void Install(ServerHandle server, Authorizer? newAllows, Predicate<ulong>? newIsPublic)
        {
            // The new rule is in place before the revalidation is asked for.
            var before = (allows, isPublic);
            (allows, isPublic) = (newAllows, newIsPublic);
            var status = Native.sightline_server_set_authorizer(
                server,
                newAllows == null ? null : AllowsEntry,
                newIsPublic == null ? null : IsPublicEntry,
                (void*)GCHandle.ToIntPtr(context));
            if (status != Status.Ok) (allows, isPublic) = before;
            status.Check();
        }

        internal void Release() => context.Free();

        [MonoPInvokeCallback(typeof(Native.sightline_server_set_authorizer_allows_delegate))]
        private static byte Allows(void* context, Sight* sight)
        {
            var callbacks = From(context);
            try
            {
                return callbacks.allows?.Invoke(in *sight) == true ? (byte)1 : (byte)0;
            }
            catch (Exception error)
            {
                return callbacks.Deny(error);
            }
        }

        [MonoPInvokeCallback(typeof(Native.sightline_server_set_authorizer_is_public_delegate))]
        private static byte IsPublic(void* context, ulong netId)
        {
            var callbacks = From(context);
            try
            {
                return callbacks.isPublic?.Invoke(netId) == true ? (byte)1 : (byte)0;
            }
            catch (Exception error)
            {
                return callbacks.Deny(error);
            }
        }

        // The target is alive, because a callback comes only during a call that keeps the server's handle alive.
        private static Callbacks From(void* context) => (Callbacks)GCHandle.FromIntPtr((IntPtr)context).Target!;

        private byte Deny(Exception error)
        {
            LastException = error;
            return 0;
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
