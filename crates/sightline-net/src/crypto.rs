//! The cryptography that the rest of the crate calls, all of it from ring.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256};
use ring::digest::{SHA256, digest};
use ring::rand::{self, SystemRandom};
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group::{SECP256R1, X25519};
use rustls::server::ResolvesServerCert;
use rustls::version::TLS13;
use rustls::{CipherSuite, ClientConfig, ServerConfig};

use crate::error::{Error, Result};

/// Passed explicitly, so that it doesn't matter which provider the game has installed for itself.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// For players' connections: 128 bits of strength, as in a certificate on P-256, and what browsers offer first.
///
/// rustls takes P-384 wherever both ends have it. That costs a browser a round trip, and each join several times the CPU.
fn players_provider() -> Arc<CryptoProvider> {
    let mut provider = Arc::unwrap_or_clone(provider());
    provider.kx_groups = vec![X25519, SECP256R1];
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != CipherSuite::TLS13_AES_128_GCM_SHA256);
    provider.into()
}

/// For every transport. It has no ALPN yet.
pub(crate) fn server_tls(certificate: Arc<dyn ResolvesServerCert>) -> Result<ServerConfig> {
    let builder = ServerConfig::builder_with_provider(players_provider()).with_protocol_versions(&[&TLS13]);
    let mut tls = builder.map_err(Error::invalid)?.with_no_client_auth().with_cert_resolver(certificate);
    tls.send_tls13_tickets = 0;
    Ok(tls)
}

/// For every transport. It has no ALPN yet.
pub(crate) fn client_tls(verifier: Arc<dyn ServerCertVerifier>) -> Result<ClientConfig> {
    let builder = ClientConfig::builder_with_provider(players_provider()).with_protocol_versions(&[&TLS13]);
    Ok(builder
        .map_err(Error::invalid)?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth())
}

/// A key on P-256, which is the curve of ES256, and the one that browsers must accept in a pinned certificate.
pub(crate) fn generate_key() -> Result<KeyPair> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(Error::invalid)
}

pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// Unguessable bytes. Unlike a generator of the thread's own, it leaves nothing behind on a thread of the C library's caller.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    rand::generate::<[u8; N]>(&SystemRandom::new()).expect("the system has a source of randomness").expose()
}

/// 128 unguessable bits.
pub(crate) fn random_text() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(random::<16>())
}
