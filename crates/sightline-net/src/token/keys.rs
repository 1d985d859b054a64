//! The P-256 key pair behind join tokens.

use std::fmt;
use std::path::Path;

use rcgen::PublicKeyData;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Signature, UnparsedPublicKey,
};
use rustls::pki_types::{PrivatePkcs8KeyDer, SubjectPublicKeyInfoDer};

use crate::{Error, Result, crypto, pem};

/// What stands before the point in the DER form of every uncompressed P-256 public key.
const P256_PREFIX: &[u8] = b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
const NOT_P256: &str = "the key is not a P-256 key, which ES256 needs";

/// The secret with which a login service issues join tokens.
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
        VerifyingKey { point: self.exportable.der_bytes().to_vec() }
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

/// The public key with which a server checks join tokens. It can't issue any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyingKey {
    point: Vec<u8>,
}

impl VerifyingKey {
    /// Reads a `PUBLIC KEY` section.
    pub fn from_pem(text: &str) -> Result<Self> {
        let der: SubjectPublicKeyInfoDer<'_> = pem::section(text, "PUBLIC KEY")?;
        let point = der.strip_prefix(P256_PREFIX).filter(|point| point.len() == 65);
        Ok(Self { point: point.ok_or_else(|| Error::invalid(NOT_P256))?.to_vec() })
    }

    /// Like [`from_pem`](Self::from_pem), from a file.
    pub fn from_pem_file(path: impl AsRef<Path>) -> Result<Self> {
        pem::load(path.as_ref(), Self::from_pem)
    }

    pub(super) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, &self.point).verify(message, signature).is_ok()
    }
}
