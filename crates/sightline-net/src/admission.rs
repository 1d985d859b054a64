//! Who may ask to join.

use std::time::SystemTime;

use sightline::PlayerId;

use crate::closed::Closed;
use crate::crypto::sha256;
use crate::handshake::{Credential, Identity, check_name};
use crate::token::{self, Redeemer, VerifyingKey};

/// How a listener learns who a client is. The game still has the last word on each join.
#[derive(Debug)]
#[must_use]
pub struct Admission(Option<Redeemer>);

impl Admission {
    /// Admits the bearers of tokens signed by any of the keys. List two while rotating.
    pub fn tokens(keys: impl IntoIterator<Item = VerifyingKey>) -> Self {
        Self(Some(Redeemer::new(keys.into_iter().collect())))
    }

    /// Admits anyone as whoever they say they are, for development. The player's id is a 48-bit hash of
    /// the name, so one name is one player, on every server.
    pub fn open() -> Self {
        Self(None)
    }

    /// Takes only tokens whose `aud` claim names this audience. Each listener remembers spent tokens by
    /// itself, so one audience per listener makes a token single-use across them all.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self(self.0.map(|redeemer| redeemer.audience(audience.into())))
    }

    pub(crate) fn identify(&mut self, credential: Credential) -> Result<Identity, Closed> {
        match (&mut self.0, credential) {
            (Some(redeemer), Credential::Token(token)) => redeemer.redeem(&token, SystemTime::now()),
            (Some(_), Credential::Name(_)) => Err(token::bad("this server needs a join token")),
            (None, Credential::Token(_)) => Err(token::bad("this server takes no tokens; join with a name")),
            (None, Credential::Name(name)) => {
                check_name(&name).map_err(Closed::malformed)?;
                let number =
                    sha256(name.as_bytes())[..6].iter().fold(0, |id, &byte| id << 8 | u64::from(byte));
                Ok(Identity { player: PlayerId(number), name })
            }
        }
    }
}
