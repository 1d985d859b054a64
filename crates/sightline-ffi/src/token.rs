//! Join tokens, for a login service.

use std::time::SystemTime;

use bytemuck::CheckedBitPattern;
use sightline::PlayerId;
use sightline_net::{MAX_TOKEN_LIFETIME, SigningKey};

use crate::boundary::{Failure, In, Out, Result, SizePrefixed, Text, duration, guard};
use crate::status::Status;
use crate::values::Buffer;

/// What a join token says.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(C)]
pub struct Claims {
    /// Set it to the struct's size.
    pub size: u32,
    /// Whom it admits.
    pub player: u64,
    /// For how many seconds it works, up to a day, or 0 for a minute.
    pub lifetime: f64,
    /// What the player is called, or null.
    pub name: Text,
    /// The server that it is for, if that server has a token audience, or else null.
    pub audience: Text,
}

impl SizePrefixed for Claims {}

impl Claims {
    fn to_net(self) -> Result<sightline_net::Claims> {
        let name = self.name.optional("name")?.unwrap_or_default();
        let mut claims = sightline_net::Claims::new(PlayerId(self.player), name);
        claims.audience = self.audience.optional("audience")?.map(String::from);
        let lifetime = duration("lifetime", self.lifetime)?;
        if lifetime > MAX_TOKEN_LIFETIME {
            return Err(Failure::bad_argument(format!(
                "`lifetime` is {lifetime:?}, but the most is {MAX_TOKEN_LIFETIME:?}"
            )));
        }
        if !lifetime.is_zero() {
            claims.expires = SystemTime::now() + lifetime;
        }
        Ok(claims)
    }
}

/// Makes the secret with which a login service issues tokens, as PEM.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_token_generate_key(signing_key_pem: Out<Buffer>) -> Status {
    guard(|| signing_key_pem.bytes("signing_key_pem")?.fill_text(&SigningKey::generate()?.to_pem()))
}

/// Copies out that secret's public half as PEM, which is a listener's token key.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_token_public_key(signing_key_pem: Text, token_key_pem: Out<Buffer>) -> Status {
    guard(|| {
        let key = SigningKey::from_pem(signing_key_pem.read("signing_key_pem")?)?;
        token_key_pem.bytes("token_key_pem")?.fill_text(&key.to_public_pem())
    })
}

/// Issues a token that admits its bearer once.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_token_issue(
    signing_key_pem: Text,
    claims: In<Claims>,
    token: Out<Buffer>,
) -> Status {
    guard(|| {
        let key = SigningKey::from_pem(signing_key_pem.read("signing_key_pem")?)?;
        token.bytes("token")?.fill_text(&key.issue(&claims.sized("claims")?.to_net()?)?)
    })
}
