using System;
using System.Linq;
using System.Reflection;

// Every public method of a class whose name ends in "Tests" is a test. scripts/test-csharp runs them.
var tests = Assembly.GetExecutingAssembly().GetTypes()
    .Where(type => type.Name.EndsWith("Tests"))
    .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
    .ToList();
var failures = 0;
foreach (var test in tests)
{
    try
    {
        test.CreateDelegate<Action>()();
        Console.WriteLine($"ok {test.Name}");
    }
    catch (Exception error)
    {
        Console.WriteLine($"FAILED {test.Name}: {error}");
        failures++;
    }
}
return tests.Count > 0 && failures == 0 ? 0 : 1;
