//! The secret by which the nodes of a mesh know each other.
//!
//! Every node derives the same certificate authority from it, and issues itself a certificate. Links are
//! then ordinary mutual TLS that trusts this authority alone.

use std::error::Error as StdError;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, PKCS_ED25519};
use ring::hmac;
use rustls::pki_types::{PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::version::TLS13;

use crate::error::{Error, Result};

pub(super) const SERVER_NAME: &str = "node.sightline.invalid";
const ALPN: &[u8] = b"sightline-mesh";
const MIN_LENGTH: usize = 32;
/// What comes before the seed of an Ed25519 key in PKCS #8 (RFC 8410).
const PKCS8_PREFIX: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

/// The secret that all nodes of one mesh share. Whoever has it is trusted as a node.
#[derive(Clone)]
pub struct ClusterKey(String);

impl ClusterKey {
    /// A random key.
    pub fn generate() -> Result<Self> {
        let random = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
        let bytes =
            random.map_err(|_| Error::Link("the system has no source of randomness".into()))?.expose();
        Ok(Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect()))
    }

    /// From at least 32 characters of random text. Space around it is ignored.
    pub fn new(text: &str) -> Result<Self> {
        let (text, length) = (text.trim(), text.trim().len());
        if length < MIN_LENGTH {
            let cause = format!("the cluster key has {length} characters, but needs {MIN_LENGTH}");
            return Err(Error::Link(cause));
        }
        Ok(Self(text.to_owned()))
    }

    /// From a file that holds such text.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let unreadable = |error| Error::Link(format!("can't read {}: {error}", path.as_ref().display()));
        Self::new(&std::fs::read_to_string(&path).map_err(unreadable)?)
    }

    /// The secret, for a file.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Tells keys apart in public.
    pub(super) fn fingerprint(&self) -> String {
        crate::config::fingerprint(self.derive("fingerprint").as_ref())
    }

    pub(super) fn tls(&self) -> Result<(QuicServerConfig, QuicClientConfig), Box<dyn StdError>> {
        let der = PrivatePkcs8KeyDer::from([&PKCS8_PREFIX, self.derive("authority").as_ref()].concat());
        let authority_key = KeyPair::from_pkcs8_der_and_sign_algo(&der, &PKCS_ED25519)?;
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Sightline mesh");
        let mut roots = rustls::RootCertStore::empty();
        roots.add(authority.self_signed(&authority_key)?.into())?;

        let (key, issuer) = (KeyPair::generate()?, Issuer::new(authority, authority_key));
        let chain = vec![CertificateParams::new([SERVER_NAME.to_owned()])?.signed_by(&key, &issuer)?.into()];
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
        )]
        let (roots, provider) = (Arc::new(roots), Arc::new(rustls::crypto::ring::default_provider()));
        let verifier =
            WebPkiClientVerifier::builder_with_provider(roots.clone(), provider.clone()).build()?;
        let mut server = rustls::ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&TLS13])?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain.clone(), key.clone_key())?;
        let mut client = rustls::ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&TLS13])?
            .with_root_certificates(roots)
            .with_client_auth_cert(chain, key)?;
        (server.alpn_protocols, client.alpn_protocols) = (vec![ALPN.to_vec()], vec![ALPN.to_vec()]);
        Ok((server.try_into()?, client.try_into()?))
    }

    fn derive(&self, purpose: &str) -> hmac::Tag {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes()), purpose.as_bytes())
    }
}

impl fmt::Debug for ClusterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ClusterKey({})", self.fingerprint())
    }
}
