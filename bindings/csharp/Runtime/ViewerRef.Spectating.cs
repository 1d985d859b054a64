#nullable enable

using System;

namespace Sightline
{
    public readonly unsafe partial struct ViewerRef
    {
        /// <summary>The viewer through whose eyes it looks, or <c>default</c> if they are its own.</summary>
        public Viewer Followed
        {
            get
            {
                Viewer subject;
                Native.sightline_viewer_followed(server, viewer, &subject).Check();
                return subject;
            }
        }

        /// <summary>Has it see what another viewer sees, until that one is removed.</summary>
        /// <param name="subject">Whom to follow, or <c>default</c> for its own view.</param>
        /// <param name="withPrivate">Whether it reads the values that the subject may, in place of its own.</param>
        public void Follow(Viewer subject, bool withPrivate = false) =>
            Native.sightline_viewer_follow(server, viewer, subject, withPrivate).Check();

        /// <summary>Keeps the last of what it sees, to cut clips from.</summary>
        /// <param name="seconds">Up to 30. 0 stops the recording.</param>
        /// <param name="withPrivate">Whether that has more than the values that everyone may read.</param>
        public void Record(double seconds, bool withPrivate = false) =>
            Native.sightline_viewer_record(server, viewer, seconds, withPrivate).Check();

        /// <summary>Sends it the last seconds of another's recording. The clip ends with the next tick.</summary>
        public void SendClip(Viewer subject, double seconds) =>
            Native.sightline_viewer_send_clip(server, viewer, subject, seconds).Check();

        /// <summary>The seconds of its recording up to the last tick, for <see cref="ForwardClip"/>.</summary>
        public byte[] CutClip(double seconds)
        {
            var clip = Array.Empty<byte>();
            while (true)
            {
                fixed (byte* data = clip)
                {
                    var buffer = new RawBuffer(data, clip.Length);
                    var status = Native.sightline_viewer_cut_clip(server, viewer, seconds, &buffer);
                    var fits = status.Tolerate(Status.ShortBuffer);
                    Array.Resize(ref clip, (int)buffer.Length);
                    if (fits) return clip;
                }
            }
        }

        /// <summary>Sends it a clip that has been cut.</summary>
        public void ForwardClip(ReadOnlySpan<byte> clip)
        {
            fixed (byte* data = clip)
            {
                Native.sightline_viewer_forward_clip(server, viewer, data, (nuint)clip.Length).Check();
            }
        }
    }
}
