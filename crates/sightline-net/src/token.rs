//! Join tokens: JSON Web Tokens that work once.
//!
//! A server remembers the tokens that it has taken, but not those that it took before a restart. So no server takes a
//! token before its *start*, and none takes one whose start came before its own.

pub(crate) mod jwt;
mod signing_key;
mod spent;
pub(crate) mod verifying_key;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sightline::PlayerId;

use self::jwt::{Audiences, CLOCK_SKEW, Jwt, bad, check_validity, unix_seconds};
pub use self::signing_key::SigningKey;
use self::spent::Spent;
pub use self::verifying_key::VerifyingKey;
use crate::closed::{CloseReason, Closed};
use crate::crypto::sha256;
use crate::identity::{Identity, check_name};
use crate::proof::Proof;

/// How far ahead a token may expire. A server has to remember a spent one for that long.
pub const MAX_TOKEN_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// A token without `iat` starts this many seconds before it expires.
const UNDATED_LIFETIME: f64 = 300.0;
/// Seconds for which a client is kept waiting for its token's start.
const MAX_WAIT: f64 = 5.0;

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

#[derive(Serialize, Deserialize)]
struct Payload {
    /// Text, because JSON numbers lose precision in many languages.
    sub: String,
    name: Option<String>,
    jti: String,
    exp: serde_json::Number,
    iat: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nbf: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aud: Option<Audiences>,
}

/// A good token, which may have been spent. Times are Unix seconds.
pub(crate) struct Pass {
    identity: Identity,
    id: String,
    starts: f64,
    expires: f64,
}

impl Pass {
    pub(crate) fn proof(&self) -> Proof {
        let time = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
        Proof::Token {
            id: sha256(self.id.as_bytes()),
            starts: time(self.starts),
            expires: time(self.expires),
        }
    }
}

/// Takes each good token once.
#[derive(Debug)]
pub(crate) struct Redeemer {
    keys: Vec<VerifyingKey>,
    audience: Option<String>,
    started: f64,
    spent: Mutex<Spent>,
}

impl Redeemer {
    pub(crate) fn new(keys: Vec<VerifyingKey>, now: SystemTime) -> Self {
        Self { keys, audience: None, started: unix_seconds(now), spent: Mutex::default() }
    }

    pub(crate) fn audience(self, audience: String) -> Self {
        Self { audience: Some(audience), ..self }
    }

    pub(crate) fn verify(&self, token: &str, now: SystemTime) -> Result<Pass, Closed> {
        let jwt = Jwt::parse(token)?;
        jwt.verify(&self.keys)?;
        let payload: Payload = jwt.claims()?;
        let (now, expires) = (unix_seconds(now), payload.exp.as_f64().unwrap_or_default());
        check_validity(expires, payload.nbf, now)?;
        if expires > now + MAX_TOKEN_LIFETIME.as_secs_f64() + CLOCK_SKEW {
            return Err(bad("the token expires more than 24 hours from now, which is the limit"));
        }
        let is_addressed = match (&self.audience, &payload.aud) {
            (Some(own), Some(claimed)) => claimed.contains(own),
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
        let starts = self.start(payload.iat, expires, now)?;
        let identity = Identity { player: PlayerId(player), name, account: None };
        Ok(Pass { identity, id: payload.jti, starts, expires })
    }

    /// Returns `None` before the token's start.
    pub(crate) fn spend(&self, pass: &Pass, now: SystemTime) -> Result<Option<Identity>, Closed> {
        let now = unix_seconds(now);
        if now < pass.starts {
            return Ok(None);
        }
        self.spent().spend(&pass.id, pass.expires.ceil() as u64, now as u64)?;
        Ok(Some(pass.identity.clone()))
    }

    pub(crate) fn give_back(&self, pass: &Pass) {
        self.spent().give_back(&pass.id);
    }

    fn start(&self, issued: Option<f64>, expires: f64, now: f64) -> Result<f64, Closed> {
        let Some(issued) = issued else {
            let starts = expires - UNDATED_LIFETIME;
            let message = "the token needs an \"iat\" claim, to show that it wasn't used before a restart";
            return if (self.started..=now).contains(&starts) { Ok(starts) } else { Err(bad(message)) };
        };
        // A whole number stands for any moment of that second, which may be the one in which the server started.
        let starts = if issued.fract() == 0.0 { issued + 1.0 } else { issued };
        if starts < self.started {
            let message = "the token was issued before the server started, so it may have been used";
            return Err(Closed::new(CloseReason::ExpiredToken, message));
        }
        if starts > now + MAX_WAIT {
            // A client that is turned away as full tries again.
            let reason = if issued > now + CLOCK_SKEW { CloseReason::BadToken } else { CloseReason::Full };
            let message = format!("the token's \"iat\" is {:.0} s ahead of the server's clock", issued - now);
            return Err(Closed::new(reason, message));
        }
        Ok(starts)
    }

    fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
