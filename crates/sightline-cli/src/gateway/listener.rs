//! The stock gateway's flags for where it takes clients, and whom it admits.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use sightline_net::{
    Admission, Certificate, Listener, ListenerOptions, OpenId, PlayerSecret, RemoteVerifier, Result,
    VerifyingKey, WebSocketOptions,
};

#[derive(Args)]
pub(super) struct ListenerArgs {
    /// The address for clients, over UDP and TCP
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:4433")]
    listen: SocketAddr,

    /// The certificate chain for clients; without one, a certificate is generated for pinning
    #[arg(long, value_name = "FILE.pem", requires = "key")]
    cert: Option<PathBuf>,

    /// That certificate's key
    #[arg(long, value_name = "FILE.pem", requires = "cert")]
    key: Option<PathBuf>,

    /// Admit the bearers of join tokens that this public key verifies; give it twice while rotating
    #[arg(long, value_name = "FILE", group = "admission")]
    join_key: Vec<PathBuf>,

    /// Admit the bearers of this OpenID Connect issuer's tokens
    #[arg(long, value_name = "URL", group = "admission", requires_all = ["audience", "player_secret"])]
    oidc_issuer: Option<String>,

    /// Where that issuer's keys are, if it has no discovery document
    #[arg(long, value_name = "URL", conflicts_with_all = ["open", "join_key", "verify_url"])]
    oidc_jwks_url: Option<String>,

    /// Have this web service of yours check each token
    #[arg(long, value_name = "URL", group = "admission", requires = "player_secret")]
    verify_url: Option<String>,

    /// A secret that turns subjects into players' ids; every gateway needs the same, for good
    #[arg(long, value_name = "FILE", conflicts_with_all = ["open", "join_key"])]
    player_secret: Option<PathBuf>,

    /// Take only tokens for this audience, which all gateways of a mesh share
    #[arg(long, value_name = "NAME", conflicts_with_all = ["open", "verify_url"])]
    audience: Option<String>,

    /// Admit anyone as whoever they say they are, for development
    #[arg(long, group = "admission")]
    open: bool,

    /// How many threads share the connections [default: half the cores, at most 16]
    #[arg(long, value_name = "N")]
    net_threads: Option<usize>,

    /// Take no WebSockets, and open no TCP port for clients
    #[arg(long, conflicts_with_all = ["behind_proxy", "forwarded_header"])]
    no_websocket: bool,

    /// Take WebSockets without TLS at this TCP address, which only a proxy that ends TLS should reach
    #[arg(long, value_name = "ADDRESS")]
    behind_proxy: Option<SocketAddr>,

    /// The header in which that proxy gives a client's address, such as X-Forwarded-For
    #[arg(long, value_name = "NAME", requires = "behind_proxy")]
    forwarded_header: Option<String>,
}

impl ListenerArgs {
    pub(super) fn bind(&self) -> Result<Listener> {
        let certificate = match (&self.cert, &self.key) {
            (Some(chain), Some(key)) => Certificate::from_pem_files(chain, key)?,
            _ => Certificate::generate()?,
        };
        let websocket = self.behind_proxy.map(WebSocketOptions::behind_proxy).unwrap_or_default();
        let websocket = self.forwarded_header.iter().fold(websocket, WebSocketOptions::forwarded_header);
        let options = ListenerOptions::new(certificate, self.admission()?)
            .address(self.listen)
            .websocket((!self.no_websocket).then_some(websocket));
        Listener::bind(self.net_threads.into_iter().fold(options, ListenerOptions::net_threads))
    }

    fn admission(&self) -> Result<Admission> {
        let secret = self.player_secret.as_ref().map(PlayerSecret::from_file).transpose()?;
        match (&self.oidc_issuer, &self.verify_url, secret) {
            (Some(issuer), _, Some(secret)) => {
                let openid = OpenId::new(issuer, self.audience.clone().unwrap_or_default(), secret);
                self.oidc_jwks_url.iter().fold(openid, OpenId::jwks_url).admission()
            }
            (_, Some(url), Some(secret)) => RemoteVerifier::new(url, secret)?.admission(),
            _ if self.open => Ok(Admission::open()),
            _ => {
                let keys =
                    self.join_key.iter().map(VerifyingKey::from_pem_file).collect::<Result<Vec<_>>>()?;
                Ok(self.audience.iter().fold(Admission::tokens(keys), Admission::audience))
            }
        }
    }
}
