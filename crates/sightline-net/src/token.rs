//! Join tokens: JSON Web Tokens signed with ES256, RS256 or EdDSA.
//!
//! A key has one algorithm, and the header only has to agree, which leaves a forger nothing to choose.

mod signing_key;
mod spent;
mod verifying_key;

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use sightline::PlayerId;

pub use self::signing_key::SigningKey;
use self::spent::Spent;
use self::verifying_key::Algorithm;
pub use self::verifying_key::VerifyingKey;
use crate::closed::{CloseReason, Closed};
use crate::handshake::{Identity, check_name};

/// How far ahead a token may expire. A server has to remember a spent one for that long.
pub const MAX_TOKEN_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// Seconds by which the issuer's clock may be ahead of the server's.
const CLOCK_SKEW: f64 = 60.0;

/// What a join token says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claims {
    /// Whom it admits.
    pub player: PlayerId,
    /// What the player is called.
    pub name: String,
    /// The server that it is for, if that server [has an audience](crate::Admission::audience).
    pub audience: Option<String>,
    /// When it stops working.
    pub expires: SystemTime,
}

impl Claims {
    /// Claims that expire in a minute.
    pub fn new(player: PlayerId, name: impl Into<String>) -> Self {
        let expires = SystemTime::now() + Duration::from_secs(60);
        Self { player, name: name.into(), audience: None, expires }
    }
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    crit: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    /// Text, because JSON numbers lose precision in many languages.
    sub: String,
    name: Option<String>,
    jti: String,
    exp: serde_json::Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    nbf: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aud: Option<Audiences>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Audiences {
    One(String),
    Many(Vec<String>),
}

/// Takes each good token once.
#[derive(Debug)]
pub(crate) struct Redeemer {
    keys: Vec<VerifyingKey>,
    audience: Option<String>,
    spent: Spent,
}

impl Redeemer {
    pub(crate) fn new(keys: Vec<VerifyingKey>) -> Self {
        Self { keys, audience: None, spent: Spent::default() }
    }

    pub(crate) fn audience(self, audience: String) -> Self {
        Self { audience: Some(audience), ..self }
    }

    pub(crate) fn redeem(&mut self, token: &str, now: SystemTime) -> Result<Identity, Closed> {
        let payload = self.verify(token.trim())?;
        let (now, expires) = (unix_seconds(now), payload.exp.as_f64().unwrap_or_default());
        if expires <= now {
            let message = format!("the token expired {:.0} s ago", (now - expires).ceil());
            return Err(Closed::new(CloseReason::ExpiredToken, message));
        }
        if expires > now + MAX_TOKEN_LIFETIME.as_secs_f64() + CLOCK_SKEW {
            return Err(bad("the token expires more than 24 hours from now, which is the limit"));
        }
        if payload.nbf.is_some_and(|start| start > now + CLOCK_SKEW) {
            return Err(bad("the token is not valid yet"));
        }
        let is_addressed = match (&self.audience, &payload.aud) {
            (Some(own), Some(Audiences::One(one))) => one == own,
            (Some(own), Some(Audiences::Many(many))) => many.contains(own),
            (own, claimed) => own.is_none() && claimed.is_none(),
        };
        if !is_addressed {
            return Err(bad("the token's \"aud\" is not this server's audience"));
        }
        // To its issuer, "007" is another subject than "7".
        let player = payload.sub.parse().ok().filter(|player: &u64| player.to_string() == payload.sub);
        let player =
            player.ok_or_else(|| bad("the token's \"sub\" is not a player's number, in plain decimal"))?;
        let name = payload.name.unwrap_or_default();
        check_name(&name).map_err(bad)?;
        self.spent.spend(&payload.jti, expires.ceil() as u64, now as u64)?;
        Ok(Identity { player: PlayerId(player), name })
    }

    fn verify(&self, token: &str) -> Result<Payload, Closed> {
        let not_a_jwt = || bad("the token is not a JSON Web Token");
        let (signed, signature) = token.rsplit_once('.').ok_or_else(not_a_jwt)?;
        let (header, payload) = signed.split_once('.').ok_or_else(not_a_jwt)?;
        let header: Header = parse(header).map_err(|_| not_a_jwt())?;
        let algorithm = Algorithm::named(&header.alg);
        let algorithm = algorithm.ok_or_else(|| bad("the token is not signed with ES256, RS256 or EdDSA"))?;
        if header.crit.is_some() {
            return Err(bad("the token has a \"crit\" header, and this server knows no extensions"));
        }
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).map_err(|_| not_a_jwt())?;
        if !self.keys.iter().any(|key| key.verifies(algorithm, signed.as_bytes(), &signature)) {
            return Err(bad("the token is not signed by a key that this server trusts"));
        }
        parse(payload).map_err(|cause| bad(format!("the token's claims are unusable: {cause}")))
    }
}

fn parse<T: DeserializeOwned>(part: &str) -> Result<T, String> {
    let json = BASE64_URL_SAFE_NO_PAD.decode(part).map_err(|error| error.to_string())?;
    serde_json::from_slice(&json).map_err(|error| error.to_string())
}

pub(crate) fn bad(message: impl ToString) -> Closed {
    Closed::new(CloseReason::BadToken, message)
}

fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
