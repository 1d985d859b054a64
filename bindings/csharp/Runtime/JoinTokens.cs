#nullable enable

using System;

namespace Sightline
{
    /// <summary>Join tokens, for a login service. Any library that signs a JWT with ES256 will do as well.</summary>
    public static unsafe class JoinTokens
    {
        /// <summary>Makes the secret with which tokens are issued, as PEM.</summary>
        public static string GenerateKey() => Utf8.Read(Native.sightline_token_generate_key);

        /// <summary>That secret's public half, for <see cref="ListenerOptions.TokenKeyPem"/>.</summary>
        public static string GetPublicKey(string signingKeyPem) => Utf8.Read(publicKey =>
        {
            fixed (byte* key = Utf8.Encode(signingKeyPem)) return Native.sightline_token_public_key(key, publicKey);
        });

        /// <summary>
        /// Issues a token that admits its bearer once. It works for a minute by default, and for a day at most.
        /// </summary>
        public static string Issue(
            string signingKeyPem,
            ulong player,
            string? name = null,
            string? audience = null,
            TimeSpan lifetime = default) => Utf8.Read(token =>
            {
                fixed (byte* key = Utf8.Encode(signingKeyPem))
                fixed (byte* nameText = Utf8.Encode(name), audienceText = Utf8.Encode(audience))
                {
                    var claims = new RawClaims
                    {
                        Size = (uint)sizeof(RawClaims),
                        Player = player,
                        Lifetime = lifetime.TotalSeconds,
                        Name = nameText,
                        Audience = audienceText,
                    };
                    return Native.sightline_token_issue(key, &claims, token);
                }
            });
    }
}
