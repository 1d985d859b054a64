using System.IO;
using System.Linq;
using static Expect;

static class PackageTests
{
    /// <summary>In a package from git, Unity ignores whatever lacks a .meta file, and can't write one.</summary>
    public static void EverythingThatUnityImportsHasAMetaFileWithItsOwnGuid()
    {
        var paths = new[] { "bindings/csharp", "bindings/csharp/Runtime" }.SelectMany(Directory.GetFileSystemEntries);
        var imported = paths.Where(path => !path.EndsWith('~') && !Path.GetFileName(path).StartsWith('.')).ToList();
        var metas = imported.Where(path => path.EndsWith(".meta")).ToHashSet();
        var guids = metas.Select(meta => File.ReadLines(meta).Single(line => line.StartsWith("guid: "))).Distinct();
        Equal(guids.Count(), metas.Count);

        metas.SymmetricExceptWith(imported.Where(path => !path.EndsWith(".meta")).Select(path => path + ".meta"));
        Equal(string.Join(", ", metas), "");
    }
}
