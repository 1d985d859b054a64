#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Sightline
{
    /// <summary>
    /// Owns a native object. The runtime keeps it alive through a call, and refuses it once disposed.
    /// </summary>
    internal abstract unsafe class NativeHandle : SafeHandle
    {
        protected NativeHandle() : base(IntPtr.Zero, ownsHandle: true)
        {
            var version = Native.sightline_abi_version();
            if (version < Native.SIGHTLINE_ABI_VERSION)
            {
                throw new SightlineException(
                    Status.Unsupported,
                    $"the native library has version {version}, but this package needs {Native.SIGHTLINE_ABI_VERSION}");
            }
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        internal void Own(nint made) => SetHandle(made);

        protected override bool ReleaseHandle() => Native.sightline_free((void*)handle) == Status.Ok;
    }

    internal sealed class ServerHandle : NativeHandle
    {
        internal Callbacks Callbacks { get; } = new Callbacks();

        protected override bool ReleaseHandle()
        {
            var isFreed = base.ReleaseHandle();
            Callbacks.Release();
            return isFreed;
        }
    }

    internal sealed class ClientHandle : NativeHandle { }

    internal sealed class WallsHandle : NativeHandle { }

    internal sealed class ListenerHandle : NativeHandle { }

    internal sealed class ConnectionHandle : NativeHandle { }
}
