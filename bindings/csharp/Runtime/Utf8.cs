#nullable enable

using System.Text;

namespace Sightline
{
    /// <summary>Text, to and from the native library.</summary>
    internal static unsafe class Utf8
    {
        private static readonly UTF8Encoding Strict = new UTF8Encoding(false, throwOnInvalidBytes: true);

        internal delegate Status Reader(RawBuffer* text);

        /// <summary>Throws for a NUL or an unpaired surrogate, which would cut or alter the text.</summary>
        internal static byte[]? Encode(string? text)
        {
            if (text == null) return null;
            if (text.Contains('\0')) throw new SightlineException(Status.BadArgument, "the text contains a NUL");
            try
            {
                return Strict.GetBytes(text + '\0');
            }
            catch (EncoderFallbackException error)
            {
                throw new SightlineException(Status.InvalidUtf8, error.Message);
            }
        }

        internal static string Read(Reader read)
        {
            for (var bytes = new byte[1024]; ;)
            {
                fixed (byte* data = bytes)
                {
                    var text = new RawBuffer(data, bytes.Length);
                    if (read(&text).Tolerate(Status.ShortBuffer)) return Strict.GetString(data, (int)text.Length - 1);
                    bytes = new byte[2 * (int)text.Length];
                }
            }
        }
    }

    internal unsafe partial struct RawBuffer
    {
        internal RawBuffer(byte* data, int capacity)
        {
            Data = data;
            Capacity = (nuint)capacity;
            Length = 0;
        }
    }
}
