//! Gets an issuer's keys, by discovery or from a given URL.

use std::time::Instant;

use http::Uri;
use serde_json::Value;

use super::jwks::{self, NamedKey};
use crate::web_client::{self, ANSWER_TIME, is_loopback, secure_url};

pub(super) enum KeySource {
    Discovery { issuer: String, url: Uri },
    Given(Uri),
}

impl KeySource {
    pub(super) fn new(issuer: &str, jwks_url: Option<&str>) -> Result<Self, String> {
        if let Some(url) = jwks_url {
            return secure_url(url, true).map(Self::Given);
        }
        secure_url(issuer, true)?;
        let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        Ok(Self::Discovery { issuer: issuer.into(), url: secure_url(&url, true)? })
    }

    pub(super) fn fetch(&self) -> Result<Vec<NamedKey>, String> {
        let deadline = Instant::now() + ANSWER_TIME;
        let url = match self {
            Self::Given(url) => url.clone(),
            Self::Discovery { issuer, url } => {
                let document = get(url, deadline)?;
                if document["issuer"].as_str() != Some(issuer.as_str()) {
                    return Err(format!("{url} is for the issuer {}, not \"{issuer}\"", document["issuer"]));
                }
                let found =
                    document["jwks_uri"].as_str().ok_or_else(|| format!("{url} has no \"jwks_uri\""))?;
                secure_url(found, is_loopback(url))?
            }
        };
        jwks::read(&get(&url, deadline)?)
    }
}

fn get(url: &Uri, deadline: Instant) -> Result<Value, String> {
    let agent = web_client::agent(url, deadline.saturating_duration_since(Instant::now()));
    web_client::read_json(url, agent.get(url.clone()).call())
}
