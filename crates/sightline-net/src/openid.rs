//! Tokens from an identity service, by OpenID Connect.

mod fetch;
mod jwks;
mod key_cache;

use std::net::SocketAddr;
use std::time::{Instant, SystemTime};

use serde::Deserialize;
use serde_json::Value;

use self::fetch::KeySource;
use self::key_cache::KeyCache;
use crate::admission::{Admission, Check, Scheme};
use crate::closed::Closed;
use crate::error::{Error, Result};
use crate::identity::{Account, Identity};
use crate::player_secret::PlayerSecret;
use crate::token::jwt::{Audiences, Jwt, bad, check_validity, unix_seconds};

/// Admits the bearers of an identity service's tokens. Unlike a join token, one works until it expires.
#[derive(Clone, Debug)]
#[must_use]
pub struct OpenId {
    issuer: String,
    audience: String,
    secret: PlayerSecret,
    jwks_url: Option<String>,
}

#[derive(Deserialize)]
struct Payload {
    iss: String,
    sub: String,
    aud: Audiences,
    exp: f64,
    nbf: Option<f64>,
}

impl OpenId {
    /// `issuer` is exactly what the tokens have as `iss`, and `audience` is your game's id at the service, which they have
    /// in `aud`.
    pub fn new(issuer: impl Into<String>, audience: impl Into<String>, secret: PlayerSecret) -> Self {
        Self { issuer: issuer.into(), audience: audience.into(), secret, jwks_url: None }
    }

    /// Sets where the keys are, for a service that has no discovery document.
    pub fn jwks_url(self, url: impl Into<String>) -> Self {
        Self { jwks_url: Some(url.into()), ..self }
    }

    /// Starts to fetch the keys on a thread of its own, and returns without waiting for them.
    pub fn admission(self) -> Result<Admission> {
        if self.issuer.is_empty() || self.audience.is_empty() {
            return Err(Error::invalid("OpenID Connect needs both an issuer and an audience"));
        }
        let source = KeySource::new(&self.issuer, self.jwks_url.as_deref()).map_err(Error::Invalid)?;
        Ok(Admission::scheme(Service { keys: KeyCache::start(source)?, options: self }))
    }

    /// Who the token claims to be, if it is meant for this game.
    fn claimed(&self, jwt: &Jwt) -> Result<Identity, Closed> {
        let payload: Payload = jwt.claims()?;
        if payload.iss != self.issuer {
            return Err(bad(format!("the token's \"iss\" is not this server's issuer, {}", self.issuer)));
        }
        if !payload.aud.contains(&self.audience) {
            return Err(bad("the token's \"aud\" is not this server's audience"));
        }
        check_validity(payload.exp, payload.nbf, unix_seconds(SystemTime::now()))?;
        let claims: Value = jwt.claims()?;
        let name = ["preferred_username", "nickname", "name"].iter().find_map(|key| claims[key].as_str());
        let account = Account::new(&payload.sub, &claims.to_string()).map_err(bad)?;
        let player = self.secret.player(&self.issuer, &payload.sub);
        Ok(Identity::fitted(player, name.unwrap_or_default(), Some(account)))
    }
}

#[derive(Debug)]
struct Service {
    options: OpenId,
    keys: KeyCache,
}

impl Scheme for Service {
    fn check(&self, token: String, _: SocketAddr) -> Result<Check, Closed> {
        let jwt = Jwt::parse(&token)?;
        // The claims come first, so that a token for another game causes no fetch.
        let identity = self.options.claimed(&jwt)?;
        let (cache, asked) = (self.keys.reader(), Instant::now());
        Ok(Check::Pending(Box::new(move || {
            let Some(keys) = cache.find(jwt.key_id(), asked)? else { return Ok(None) };
            jwt.verify(&keys).map(|()| Some(identity.clone()))
        })))
    }
}
