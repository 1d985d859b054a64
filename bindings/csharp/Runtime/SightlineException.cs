#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Sightline
{
    /// <summary>A refused call. It has changed nothing, except that the rest of a batch has been applied.</summary>
    public sealed class SightlineException : Exception
    {
        internal SightlineException(Status status, string message) : base(message) => Status = status;

        /// <summary>What kind of refusal it is.</summary>
        public Status Status { get; }
    }

    internal static unsafe class StatusChecks
    {
        internal static void Check(this Status status)
        {
            if (status != Status.Ok)
            {
                throw new SightlineException(status, Marshal.PtrToStringUTF8((IntPtr)Native.sightline_last_error())!);
            }
        }

        /// <summary>Returns whether the call succeeded. Any failure but the expected one throws.</summary>
        internal static bool Tolerate(this Status status, Status expected)
        {
            if (status == expected) return false;
            status.Check();
            return true;
        }
    }
}
