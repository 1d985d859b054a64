//! What all JSON Web Tokens have in common.
//!
//! A key has one algorithm, and the header only has to agree, which leaves a forger nothing to choose.

use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::verifying_key::{Algorithm, VerifyingKey};
use crate::closed::{CloseReason, Closed};

/// Seconds by which the issuer's clock may be ahead of the server's.
pub(crate) const CLOCK_SKEW: f64 = 60.0;

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<serde_json::Value>,
    crit: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Audiences {
    One(String),
    Many(Vec<String>),
}

impl Audiences {
    pub(crate) fn contains(&self, audience: &str) -> bool {
        match self {
            Self::One(one) => one == audience,
            Self::Many(many) => many.iter().any(|one| one == audience),
        }
    }
}

/// A well-formed token, which may still be forged.
pub(crate) struct Jwt {
    algorithm: Algorithm,
    key_id: Option<String>,
    signed: String,
    payload: Vec<u8>,
    signature: Vec<u8>,
}

impl Jwt {
    pub(crate) fn parse(token: &str) -> Result<Self, Closed> {
        let not_a_jwt = || bad("the token is not a JSON Web Token");
        let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).map_err(|_| not_a_jwt());
        let (signed, signature) = token.trim().rsplit_once('.').ok_or_else(not_a_jwt)?;
        let (header, payload) = signed.split_once('.').ok_or_else(not_a_jwt)?;
        let header: Header = serde_json::from_slice(&decode(header)?).map_err(|_| not_a_jwt())?;
        let algorithm = Algorithm::named(&header.alg);
        let algorithm = algorithm.ok_or_else(|| bad("the token is not signed with ES256, RS256 or EdDSA"))?;
        if header.crit.is_some() {
            return Err(bad("the token has a \"crit\" header, and this server knows no extensions"));
        }
        let key_id = header.kid.and_then(|id| id.as_str().map(str::to_owned));
        let (payload, signature) = (decode(payload)?, decode(signature)?);
        Ok(Self { algorithm, key_id, signed: signed.into(), payload, signature })
    }

    pub(crate) fn key_id(&self) -> Option<&str> {
        self.key_id.as_deref()
    }

    pub(crate) fn verify<'a>(&self, keys: impl IntoIterator<Item = &'a VerifyingKey>) -> Result<(), Closed> {
        if keys.into_iter().any(|key| key.verifies(self.algorithm, self.signed.as_bytes(), &self.signature)) {
            return Ok(());
        }
        Err(bad("the token is not signed by a key that this server trusts"))
    }

    pub(crate) fn claims<T: DeserializeOwned>(&self) -> Result<T, Closed> {
        serde_json::from_slice(&self.payload)
            .map_err(|cause| bad(format!("the token's claims are unusable: {cause}")))
    }
}

/// Checks `exp` and `nbf`. Times are Unix seconds.
pub(crate) fn check_validity(expires: f64, not_before: Option<f64>, now: f64) -> Result<(), Closed> {
    if expires <= now {
        let message = format!("the token expired {:.0} s ago", (now - expires).ceil());
        return Err(Closed::new(CloseReason::ExpiredToken, message));
    }
    if not_before.is_some_and(|start| start > now + CLOCK_SKEW) {
        return Err(bad("the token is not valid yet"));
    }
    Ok(())
}

pub(crate) fn bad(message: impl ToString) -> Closed {
    Closed::new(CloseReason::BadToken, message)
}

pub(crate) fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
