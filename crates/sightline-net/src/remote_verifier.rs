//! A verifier that is a web service of the game's, for a gateway that runs no game code.

use std::net::SocketAddr;
use std::sync::Arc;

use http::Uri;
use serde_json::json;
use ureq::Agent;

use crate::admission::{Admission, Check, Scheme};
use crate::closed::{CloseReason, Closed};
use crate::error::{Error, Result};
use crate::handshake::Credential;
use crate::identity::{Account, Identity};
use crate::player_secret::PlayerSecret;
use crate::thread::OwnedThread;
use crate::token::jwt::bad;
use crate::verifier::{Verification, Verifier};
use crate::web_client::{self, ANSWER_TIME};

/// How many requests may be under way at once.
const THREADS: usize = 16;

/// Has a web service of yours check each token.
///
/// It posts `{"token": …, "address": …}`. The service answers 200 with the claims as JSON, among them `sub` and perhaps
/// `name`, or refuses the token with 401 or 403.
#[derive(Debug)]
#[must_use]
pub struct RemoteVerifier {
    url: Uri,
    secret: PlayerSecret,
    agent: Agent,
}

impl RemoteVerifier {
    /// The URL must be https, unless it is on loopback.
    pub fn new(url: &str, secret: PlayerSecret) -> Result<Self> {
        let url = web_client::secure_url(url, true).map_err(Error::Invalid)?;
        Ok(Self { agent: web_client::agent(&url, ANSWER_TIME), url, secret })
    }

    /// Starts the threads that ask the service.
    pub fn admission(self) -> Result<Admission> {
        let (verifier, admission) = Verifier::with_admission();
        let (shared, mut pool) = (Arc::new((self, verifier)), Pool { admission, threads: Vec::new() });
        for _ in 0..THREADS {
            let shared = shared.clone();
            let thread = OwnedThread::spawn("sightline-verifier", move || {
                while let Some(verification) = shared.1.wait() {
                    verification.settle(shared.0.ask(&verification));
                }
            });
            pool.threads
                .push(thread.map_err(|cause| Error::Invalid(format!("can't start a thread: {cause}")))?);
        }
        Ok(Admission::scheme(pool))
    }

    fn ask(&self, verification: &Verification) -> Result<Identity, Closed> {
        let body = json!({ "token": verification.token(), "address": verification.address() }).to_string();
        let response = self.agent.post(self.url.clone()).content_type("application/json").send(body);
        if let Err(ureq::Error::StatusCode(401 | 403)) = response {
            return Err(bad("the game's verifier refused the token"));
        }
        let identity = web_client::read_json(&self.url, response).and_then(|claims| {
            let subject = claims["sub"].as_str().ok_or("the answer has no \"sub\"")?;
            let account = Account::new(subject, &claims.to_string()).map_err(|cause| cause.to_string())?;
            // With no issuer, so that the service can move and its players keep their ids.
            let player = self.secret.player("", subject);
            Ok(Identity::fitted(player, claims["name"].as_str().unwrap_or_default(), Some(account)))
        });
        identity.map_err(|fault| {
            tracing::warn!(fault, "the game's verifier failed");
            Closed::new(CloseReason::Full, "the server can't verify tokens at the moment")
        })
    }
}

#[derive(Debug)]
struct Pool {
    /// Dropping it stops the threads, so it comes first.
    admission: Admission,
    threads: Vec<OwnedThread>,
}

impl Scheme for Pool {
    fn check(&self, token: String, address: SocketAddr) -> Result<Check, Closed> {
        self.admission.check(Credential::Token(token), address)
    }
}
