//! The public keys that check tokens.

use std::path::Path;

use der::Decode;
use der::asn1::{AnyRef, BitStringRef, UintRef};
use ring::signature::{self, UnparsedPublicKey, VerificationAlgorithm};
use rustls::pki_types::{SubjectPublicKeyInfoDer, alg_id};

use crate::error::{Error, Result};
use crate::pem;

/// The sizes of an RSA key's modulus that ring verifies with.
const RSA_BYTES: std::ops::RangeInclusive<usize> = 2048 / 8..=8192 / 8;
const UNKNOWN_KIND: &str = "the key is not an uncompressed P-256, an RSA or an Ed25519 key";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Algorithm {
    Es256,
    Rs256,
    EdDsa,
}

impl Algorithm {
    /// What a token's `alg` stands for.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "ES256" => Some(Self::Es256),
            "RS256" => Some(Self::Rs256),
            "EdDSA" | "Ed25519" => Some(Self::EdDsa),
            _ => None,
        }
    }
}

/// The public key with which a server checks join tokens. It can't issue any.
///
/// A P-256 key checks ES256, an RSA key RS256, and an Ed25519 key EdDSA.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyingKey {
    pub(super) algorithm: Algorithm,
    pub(super) bytes: Vec<u8>,
}

impl VerifyingKey {
    /// Reads a `PUBLIC KEY` section.
    pub fn from_pem(text: &str) -> Result<Self> {
        let der: SubjectPublicKeyInfoDer<'_> = pem::section(text, "PUBLIC KEY")?;
        let (kind, bytes) = split(&der).map_err(|_| Error::invalid("the public key is damaged"))?;
        let kinds = [
            (alg_id::ECDSA_P256, Algorithm::Es256),
            (alg_id::ED25519, Algorithm::EdDsa),
            (alg_id::RSA_ENCRYPTION, Algorithm::Rs256),
        ];
        let known = kinds.into_iter().find(|(id, _)| **id == *kind);
        Self::new(known.ok_or_else(|| Error::invalid(UNKNOWN_KIND))?.1, bytes.to_vec())
    }

    /// `bytes` are in the form that ring takes.
    pub(crate) fn new(algorithm: Algorithm, bytes: Vec<u8>) -> Result<Self> {
        match (algorithm, bytes.len()) {
            (Algorithm::Es256, 65) | (Algorithm::EdDsa, 32) => Ok(Self { algorithm, bytes }),
            (Algorithm::Rs256, _) => match modulus_size(&bytes) {
                Ok(size) if RSA_BYTES.contains(&size) => Ok(Self { algorithm, bytes }),
                _ => Err(Error::invalid("an RSA key must have from 2,048 to 8,192 bits")),
            },
            _ => Err(Error::invalid(UNKNOWN_KIND)),
        }
    }

    /// Like [`from_pem`](Self::from_pem), from a file.
    pub fn from_pem_file(path: impl AsRef<Path>) -> Result<Self> {
        pem::load(path.as_ref(), Self::from_pem)
    }

    pub(super) fn verifies(&self, algorithm: Algorithm, message: &[u8], signature: &[u8]) -> bool {
        let verifier: &dyn VerificationAlgorithm = match self.algorithm {
            Algorithm::Es256 => &signature::ECDSA_P256_SHA256_FIXED,
            Algorithm::Rs256 => &signature::RSA_PKCS1_2048_8192_SHA256,
            Algorithm::EdDsa => &signature::ED25519,
        };
        let key = UnparsedPublicKey::new(verifier, &self.bytes);
        algorithm == self.algorithm && key.verify(message, signature).is_ok()
    }
}

/// A key's algorithm identifier, and the key itself.
fn split(info: &[u8]) -> der::Result<(&[u8], &[u8])> {
    AnyRef::from_der(info)?
        .sequence(|fields| Ok((AnyRef::decode(fields)?.value(), BitStringRef::decode(fields)?.raw_bytes())))
}

fn modulus_size(rsa_key: &[u8]) -> der::Result<usize> {
    Ok(Vec::<UintRef<'_>>::from_der(rsa_key)?.first().map_or(0, |modulus| modulus.as_bytes().len()))
}
