//! Who a credential says that a client is.

use std::sync::Arc;

use serde_json::{Map, Value};
use sightline::PlayerId;

use crate::error::{Error, Result};

/// The most bytes in a player's name.
pub const MAX_NAME_SIZE: usize = 64;
/// The most bytes in an account's subject and claims together.
pub const MAX_ACCOUNT_SIZE: usize = 16 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) player: PlayerId,
    pub(crate) name: String,
    pub(crate) account: Option<Account>,
}

impl Identity {
    /// A person can't always change what a service calls them, so the name is cut to fit and not refused.
    pub(crate) fn fitted(player: PlayerId, name: &str, account: Option<Account>) -> Self {
        let mut name = name.replace(char::is_control, " ");
        name.truncate(name.floor_char_boundary(MAX_NAME_SIZE));
        Self { player, name, account }
    }

    pub(crate) fn subject(&self) -> Option<&str> {
        self.account.as_ref().map(Account::subject)
    }
}

/// What an identity service, or the game's own verifier, says of a player.
#[derive(Clone, PartialEq, Eq)]
pub struct Account {
    subject: Arc<str>,
    claims: Arc<str>,
}

impl Account {
    /// `claims` is a JSON object, such as `{}`.
    pub fn new(subject: &str, claims: &str) -> Result<Self> {
        if subject.is_empty() {
            return Err(Error::invalid("the subject is empty"));
        }
        if subject.len() + claims.len() > MAX_ACCOUNT_SIZE {
            let cause = format!("the subject and the claims are over the limit of {MAX_ACCOUNT_SIZE} bytes");
            return Err(Error::Invalid(cause));
        }
        serde_json::from_str::<Map<String, Value>>(claims)
            .map_err(|cause| Error::Invalid(format!("the claims are not a JSON object: {cause}")))?;
        Ok(Self { subject: subject.into(), claims: claims.into() })
    }

    /// The service's own id for the player, which is a token's `sub`.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// All of the claims, as a JSON object.
    pub fn claims(&self) -> &str {
        &self.claims
    }

    /// One claim: a string as it is, and any other value as JSON.
    pub fn claim(&self, name: &str) -> Option<String> {
        match serde_json::from_str::<Map<String, Value>>(&self.claims).ok()?.remove(name)? {
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        }
    }
}

/// Claims hold personal data, which doesn't belong in a log.
impl std::fmt::Debug for Account {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Account").field("subject", &self.subject).finish_non_exhaustive()
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), String> {
    if name.len() > MAX_NAME_SIZE {
        return Err(format!("the name has {} bytes, which is over the limit of {MAX_NAME_SIZE}", name.len()));
    }
    if name.contains(char::is_control) {
        return Err("the name holds a control character".into());
    }
    Ok(())
}
