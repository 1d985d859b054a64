using System;
using System.Runtime.InteropServices;

/// <summary>This thread's CPU time, on Linux and macOS. It leaves out other programs' turns on the core.</summary>
static unsafe class ThreadClock
{
    static readonly int ThreadCpuTime = OperatingSystem.IsMacOS() ? 16 : 3;

    public static double Milliseconds
    {
        get
        {
            var time = stackalloc nint[2];
            if (clock_gettime(ThreadCpuTime, time) != 0) throw new PlatformNotSupportedException();
            return time[0] * 1e3 + time[1] / 1e6;
        }
    }

    [DllImport("libc")]
    static extern int clock_gettime(int clock, nint* secondsAndNanoseconds);
}
