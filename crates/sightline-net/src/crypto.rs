//! The cryptography that the rest of the crate calls, all of it from ring.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256};
use ring::digest::{SHA256, digest};
use ring::rand::{self, SystemRandom};
use rustls::crypto::CryptoProvider;

use crate::error::{Error, Result};

/// Passed explicitly, so that it doesn't matter which provider the game has installed for itself.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// A key on P-256, which is the curve of ES256, and the one that browsers must accept in a pinned certificate.
pub(crate) fn generate_key() -> Result<KeyPair> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(Error::invalid)
}

pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// 128 unguessable bits.
pub(crate) fn random_text() -> String {
    let bits =
        rand::generate::<[u8; 16]>(&SystemRandom::new()).expect("the system has a source of randomness");
    BASE64_URL_SAFE_NO_PAD.encode(bits.expose())
}
