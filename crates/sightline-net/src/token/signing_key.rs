//! The P-256 key that signs join tokens.

use std::fmt;
use std::path::Path;
use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rcgen::PublicKeyData;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::jwt::{Audiences, unix_seconds};
use super::verifying_key::{Algorithm, VerifyingKey};
use super::{Claims, Payload};
use crate::error::{Error, Result};
use crate::identity::check_name;
use crate::{crypto, pem};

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
        let signer = signer.map_err(|_| Error::invalid("the key is not a P-256 key, which ES256 needs"))?;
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

    /// A token that admits its bearer once, to a server that is already running.
    pub fn issue(&self, claims: &Claims) -> Result<String> {
        check_name(&claims.name).map_err(Error::Invalid)?;
        let payload = Payload {
            sub: claims.player.0.to_string(),
            name: Some(claims.name.clone()),
            jti: crypto::random_text(),
            exp: (unix_seconds(claims.expires).ceil() as u64).into(),
            iat: Some(unix_seconds(SystemTime::now())),
            nbf: None,
            aud: claims.audience.clone().map(Audiences::One),
        };
        let header = BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"ES256","typ":"JWT"}"#);
        let payload = BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(&payload).map_err(Error::invalid)?);
        let signed = format!("{header}.{payload}");
        let signature = self.signer.sign(&SystemRandom::new(), signed.as_bytes()).map_err(Error::invalid)?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").finish_non_exhaustive()
    }
}
