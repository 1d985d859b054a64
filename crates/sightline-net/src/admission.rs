//! Who may ask to join.

use std::fmt::Debug;
use std::net::SocketAddr;
use std::time::SystemTime;

use sightline::PlayerId;

use crate::closed::Closed;
use crate::crypto::sha256;
use crate::handshake::Credential;
use crate::identity::{Identity, check_name};
use crate::proof::Proof;
use crate::token::jwt::bad;
use crate::token::{Pass, Redeemer, VerifyingKey};

/// How a listener learns who a client is. The game still has the last word on each join.
///
/// [`OpenId`](crate::OpenId), [`Verifier`](crate::Verifier) and [`RemoteVerifier`](crate::RemoteVerifier) make the
/// other kinds.
#[derive(Debug)]
#[must_use]
pub struct Admission(Kind);

#[derive(Debug)]
enum Kind {
    Open,
    Tokens(Redeemer),
    Scheme(Box<dyn Scheme>),
}

/// A way to check tokens that may take its time. It runs on the network's threads, so it never waits.
pub(crate) trait Scheme: Debug + Send + Sync {
    fn check(&self, token: String, address: SocketAddr) -> Result<Check, Closed>;
}

/// A credential on its way to an identity.
pub(crate) enum Check {
    Done(Identity),
    JoinToken(Pass),
    /// It is called until it has an answer.
    Pending(Box<dyn FnMut() -> Result<Option<Identity>, Closed> + Send>),
}

impl Check {
    /// What shows whether another gateway has taken it, if it is a credential that works once.
    pub(crate) fn proof(&self) -> Option<Proof> {
        if let Self::JoinToken(pass) = self { Some(pass.proof()) } else { None }
    }
}

impl Admission {
    /// Admits the bearers of join tokens signed by any of the keys. List two while rotating.
    ///
    /// It takes no token that was issued before this call, since a former server may have taken that.
    pub fn tokens(keys: impl IntoIterator<Item = VerifyingKey>) -> Self {
        Self(Kind::Tokens(Redeemer::new(keys.into_iter().collect(), SystemTime::now())))
    }

    /// Admits anyone as whoever they say they are, for development. The player's id is a 48-bit hash of
    /// the name, so one name is one player, on every server.
    pub fn open() -> Self {
        Self(Kind::Open)
    }

    pub(crate) fn scheme(scheme: impl Scheme + 'static) -> Self {
        Self(Kind::Scheme(Box::new(scheme)))
    }

    /// Takes only join tokens whose `aud` claim names this audience. Each listener remembers spent tokens by
    /// itself, so outside a mesh, one audience per listener makes a token single-use across them all.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        match self.0 {
            Kind::Tokens(redeemer) => Self(Kind::Tokens(redeemer.audience(audience.into()))),
            other => Self(other),
        }
    }

    pub(crate) fn check(&self, credential: Credential, address: SocketAddr) -> Result<Check, Closed> {
        match (&self.0, credential) {
            (Kind::Tokens(redeemer), Credential::Token(token)) => {
                redeemer.verify(&token, SystemTime::now()).map(Check::JoinToken)
            }
            (Kind::Tokens(_), Credential::Name(_)) => Err(bad("this server needs a join token")),
            (Kind::Scheme(scheme), Credential::Token(token)) => scheme.check(token, address),
            (Kind::Scheme(_), Credential::Name(_)) => Err(bad("this server needs a token")),
            (Kind::Open, Credential::Token(_)) => Err(bad("this server takes no tokens; join with a name")),
            (Kind::Open, Credential::Name(name)) => {
                check_name(&name).map_err(Closed::malformed)?;
                let number =
                    sha256(name.as_bytes())[..6].iter().fold(0, |id, &byte| id << 8 | u64::from(byte));
                Ok(Check::Done(Identity { player: PlayerId(number), name, account: None }))
            }
        }
    }

    /// Who the client is, once that is known. That spends a join token.
    pub(crate) fn poll(&self, check: &mut Check) -> Result<Option<Identity>, Closed> {
        match (check, &self.0) {
            (Check::Done(identity), _) => Ok(Some(identity.clone())),
            (Check::Pending(poll), _) => poll(),
            (Check::JoinToken(pass), Kind::Tokens(redeemer)) => redeemer.spend(pass, SystemTime::now()),
            (Check::JoinToken(_), _) => unreachable!("only a redeemer makes a pass"),
        }
    }

    /// Lets a join token that this check has spent be used again.
    pub(crate) fn give_back(&self, check: &Check) {
        if let (Check::JoinToken(pass), Kind::Tokens(redeemer)) = (check, &self.0) {
            redeemer.give_back(pass);
        }
    }
}
