#nullable enable

namespace Sightline
{
    /// <summary>What goes wrong outside any call, such as an identity service that doesn't answer.</summary>
    public static unsafe class Warnings
    {
        /// <summary>Takes the oldest warning of any listener, or null. The latest 64 are kept.</summary>
        public static string? Take()
        {
            const int Room = 1024;
            var data = stackalloc byte[Room];
            var text = new RawBuffer(data, Room);
            Native.sightline_take_warning(&text).Check();
            return text.Length > 1 ? System.Text.Encoding.UTF8.GetString(data, (int)text.Length - 1) : null;
        }
    }
}
