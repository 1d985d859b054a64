//! The P-256 key that signs join tokens.

use std::fmt;
use std::path::Path;

use rcgen::PublicKeyData;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Signature};
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::{Algorithm, VerifyingKey};
use crate::{Error, Result, crypto, pem};

const NOT_P256: &str = "the key is not a P-256 key, which ES256 needs";

/// The secret with which a login service issues join tokens, signed with ES256.
pub struct SigningKey {
    signer: EcdsaKeyPair,
    /// The same key, in the form that can be written out.
    exportable: rcgen::KeyPair,
}

impl SigningKey {
    /// A new key.
    pub fn generate() -> Result<Self> {
        Self::from_pem(&crypto::generate_key()?.serialize_pem())
    }

    /// Reads a PKCS #8 key.
    pub fn from_pem(text: &str) -> Result<Self> {
        let der: PrivatePkcs8KeyDer<'_> = pem::section(text, "PRIVATE KEY")?;
        let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
        let signer = EcdsaKeyPair::from_pkcs8(algorithm, der.secret_pkcs8_der(), &random);
        let signer = signer.map_err(|_| Error::invalid(NOT_P256))?;
        Ok(Self { signer, exportable: (&der).try_into().map_err(Error::invalid)? })
    }

    /// Like [`from_pem`](Self::from_pem), from a file.
    pub fn from_pem_file(path: impl AsRef<Path>) -> Result<Self> {
        pem::load(path.as_ref(), Self::from_pem)
    }

    /// The secret, for the login service alone.
    pub fn to_pem(&self) -> String {
        self.exportable.serialize_pem()
    }

    /// The public half, for [`VerifyingKey::from_pem`].
    pub fn to_public_pem(&self) -> String {
        self.exportable.public_key_pem()
    }

    /// The public half.
    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey { algorithm: Algorithm::Es256, bytes: self.exportable.der_bytes().to_vec() }
    }

    pub(super) fn sign(&self, message: &[u8]) -> Result<Signature> {
        self.signer.sign(&SystemRandom::new(), message).map_err(Error::invalid)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").finish_non_exhaustive()
    }
}
