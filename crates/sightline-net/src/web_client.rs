//! Requests to a service that vouches for players, within bounds of time and size.

use std::net::IpAddr;
use std::time::Duration;

use http::{Response, Uri};
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::{crypto, trust};

/// What a service has to answer in, which leaves a client half of the default handshake time.
pub(crate) const ANSWER_TIME: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_SIZE: u64 = 256 << 10;
const MAX_REDIRECTS: u32 = 3;

pub(crate) fn secure_url(text: &str, may_be_plain: bool) -> Result<Uri, String> {
    let is_secure = |url: &Uri| match url.scheme_str() {
        Some("https") => true,
        Some("http") => may_be_plain && is_loopback(url),
        _ => false,
    };
    let url = text.parse().ok().filter(is_secure);
    if url.as_ref().and_then(Uri::scheme_str) == Some("https") {
        trust::check_system().map_err(|cause| cause.to_string())?;
    }
    url.ok_or_else(|| format!("\"{text}\" is not an https URL, and only a service on loopback may use http"))
}

pub(crate) fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// For requests to this URL, each of which may take `time`.
pub(crate) fn agent(url: &Uri, time: Duration) -> Agent {
    let is_https = url.scheme_str() == Some("https");
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder()
        .tls_config(tls.unversioned_rustls_crypto_provider(crypto::provider()).build())
        .timeout_global(Some(time))
        // No redirect may lead to plain HTTP on another machine.
        .https_only(is_https)
        .max_redirects(if is_https { MAX_REDIRECTS } else { 0 });
    let config = if is_loopback(url) { config.proxy(None) } else { config };
    config.build().new_agent()
}

pub(crate) fn read_json(url: &Uri, response: Result<Response<Body>, ureq::Error>) -> Result<Value, String> {
    let body =
        response.and_then(|it| it.into_body().into_with_config().limit(MAX_DOCUMENT_SIZE).read_to_vec());
    let body = body.map_err(|cause| format!("{url}: {cause}"))?;
    serde_json::from_slice(&body).map_err(|cause| format!("{url} gave no JSON: {cause}"))
}
