using System;
using System.Collections.Generic;
using System.Linq;

// Plays `field` from Rust and from C#, a tick of each in turn. scripts/bench-csharp runs it.
const int WarmUpTicks = 60, CountedTicks = 600;

Console.WriteLine("poses          Rust ms   C# ms   ratio   updates per tick");
foreach (var asQuaternions in new[] { false, true })
{
    using var rust = new RustField(args[0], asQuaternions);
    using var csharp = new CSharpField(rust, asQuaternions);
    var ticks = new List<(double Rust, double CSharp, double Updates)>();
    for (var tick = 0; tick < WarmUpTicks + CountedTicks; tick++)
    {
        rust.Play();
        var milliseconds = csharp.Play(rust);
        if ((csharp.Updates, csharp.Checksum) != (rust.Updates, rust.Checksum))
        {
            Console.Error.WriteLine($"error: the two servers' payloads differ in tick {tick}");
            return 1;
        }
        if (tick >= WarmUpTicks) ticks.Add((rust.Milliseconds, milliseconds, rust.Updates));
    }
    var (fromRust, fromCSharp) = (Median(ticks.Select(tick => tick.Rust)), Median(ticks.Select(tick => tick.CSharp)));
    var (poses, updates) = (asQuaternions ? "quaternions" : "yaws", ticks.Average(tick => tick.Updates));
    Console.WriteLine($"{poses,-12} {fromRust,9:F2} {fromCSharp,7:F2} {fromCSharp / fromRust,7:F2} {updates,18:N0}");
}
return 0;

static double Median(IEnumerable<double> times) => times.OrderBy(time => time).ElementAt(CountedTicks / 2);
