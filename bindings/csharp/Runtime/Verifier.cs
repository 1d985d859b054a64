#nullable enable

namespace Sightline
{
    /// <summary>The game's own check of tokens. Answer each from any thread, within the handshake time.</summary>
    public sealed unsafe class Verifier
    {
        private readonly ListenerHandle handle;

        internal Verifier(ListenerHandle handle) => this.handle = handle;

        /// <summary>The id that an issuer's subject has under a <see cref="ListenerOptions.PlayerSecret"/>.</summary>
        public static ulong GetPlayer(string secret, string issuer, string subject)
        {
            ulong player;
            fixed (byte* key = Utf8.Encode(secret), by = Utf8.Encode(issuer), of = Utf8.Encode(subject))
            {
                Native.sightline_subject_player(key, by, of, &player).Check();
            }
            return player;
        }

        /// <summary>Takes the tokens that have come since the last call.</summary>
        public Batch<Verification> Take(Batch<Verification> into) =>
            into.Fill(handle, static (listener, dest) =>
                Native.sightline_listener_take_verifications(
                    listener, dest.Items, dest.Stride, dest.Capacity, dest.Count, dest.Bodies));

        /// <summary>
        /// Says whose token it is, and that player is then joining. The claims are a JSON object. Returns false if the
        /// client has gone.
        /// </summary>
        public bool Admit(ulong id, ulong player, string name, string? subject = null, string? claims = null)
        {
            fixed (byte* text = Utf8.Encode(name), of = Utf8.Encode(subject), json = Utf8.Encode(claims))
            {
                var status = Native.sightline_listener_admit_token(handle, id, player, text, of, json);
                return status.Tolerate(Status.NotFound);
            }
        }

        /// <summary>Tells a client why its token is bad. Returns false if it has gone.</summary>
        public bool Refuse(ulong id, string message)
        {
            fixed (byte* text = Utf8.Encode(message))
            {
                return Native.sightline_listener_refuse_token(handle, id, text).Tolerate(Status.NotFound);
            }
        }
    }
}
