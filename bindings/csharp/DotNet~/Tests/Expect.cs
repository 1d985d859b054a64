using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
using Sightline;

static class Expect
{
    /// <summary>Every wait is for a condition, and only a failing test waits this long.</summary>
    public static readonly TimeSpan Patience = TimeSpan.FromMinutes(2);

    public static void That(bool holds)
    {
        if (!holds) throw new Exception("the condition is false");
    }

    public static void Equal<T>(T actual, T expected)
    {
        if (EqualityComparer<T>.Default.Equals(actual, expected)) return;
        throw new Exception($"expected {expected}, but got {actual}");
    }

    public static T Throws<T>(Action call) where T : Exception
    {
        try
        {
            call();
        }
        catch (T error)
        {
            return error;
        }
        throw new Exception($"expected a {typeof(T).Name}");
    }

    public static void Refused(Status status, string words, Action call)
    {
        var error = Throws<SightlineException>(call);
        Equal(error.Status, status);
        if (!error.Message.Contains(words)) throw new Exception($"expected \"{words}\" in \"{error.Message}\"");
    }

    /// <summary>Plays frames at about 30 Hz, with the time in seconds, until the condition holds.</summary>
    public static void Eventually(Action<double> frame, Func<bool> condition)
    {
        for (var waited = Stopwatch.StartNew(); !condition(); Thread.Sleep(33))
        {
            if (waited.Elapsed > Patience) throw new TimeoutException();
            frame(Stopwatch.GetTimestamp() / (double)Stopwatch.Frequency);
        }
    }
}
