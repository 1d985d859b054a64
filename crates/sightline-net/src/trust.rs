//! How a client verifies its server. There is no way not to.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::certificate::CertificateHash;
use crate::error::{Error, Result};
use crate::{crypto, pem};

const NO_AUTHORITY: &str = "found no usable certificate authority";
const NOT_SET_UP: &str = "on Android, the system's authorities need `sightline_android_init` first, or \
    `Trust::init_android` in Rust; or trust an authority of your own";

/// Android's verifier panics until it has the app's context, and can't be asked whether it has.
static IS_SYSTEM_READY: AtomicBool = AtomicBool::new(cfg!(not(target_os = "android")));

/// Fails if the platform's verifier can't be used yet.
pub(crate) fn check_system() -> Result<()> {
    if IS_SYSTEM_READY.load(Ordering::Acquire) { Ok(()) } else { Err(Error::invalid(NOT_SET_UP)) }
}

/// Which certificates a client accepts from a server.
#[derive(Clone, Debug)]
pub struct Trust(pub(crate) Arc<dyn ServerCertVerifier>);

impl Trust {
    /// Those for the server's name, that the platform's own verifier accepts.
    ///
    /// On Android it fails until `Trust::init_android` has been called.
    pub fn system() -> Result<Self> {
        check_system()?;
        let verifier = rustls_platform_verifier::Verifier::new(crypto::provider());
        Ok(Self(Arc::new(verifier.map_err(|_| Error::invalid(NO_AUTHORITY))?)))
    }

    /// Gives Android's verifier the app's `Context`. The app must also have the Kotlin component of
    /// `rustls-platform-verifier`.
    #[cfg(target_os = "android")]
    pub fn init_android(
        env: &mut jni::Env<'_>,
        context: jni::objects::JObject<'_>,
    ) -> jni::errors::Result<()> {
        rustls_platform_verifier::android::init_with_env(env, context)?;
        IS_SYSTEM_READY.store(true, Ordering::Release);
        Ok(())
    }

    /// Those for the server's name, from one of the authorities in a PEM file.
    pub fn from_pem_file(path: impl AsRef<Path>) -> Result<Self> {
        pem::load(path.as_ref(), Self::from_pem)
    }

    /// Like [`from_pem_file`](Self::from_pem_file), from text.
    pub fn from_pem(text: &str) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(pem::certificates(text)?);
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), crypto::provider());
        Ok(Self(verifier.build().map_err(|_| Error::invalid(NO_AUTHORITY))?))
    }

    /// The one with this hash, whatever its names and dates, and its renewals if it was generated.
    pub fn pinned(hash: CertificateHash) -> Self {
        Self(Arc::new(Pin { hash, algorithms: crypto::provider().signature_verification_algorithms }))
    }
}

#[derive(Debug)]
struct Pin {
    hash: CertificateHash,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let key = |certificate: &CertificateDer<'_>| {
            ParsedCertificate::try_from(certificate).map(|parsed| parsed.subject_public_key_info())
        };
        // The handshake proves that the server has the first one's key, so the pinned one must have the same.
        let mut chain = std::iter::once(certificate).chain(intermediates);
        if let Some(pinned) = chain.find(|link| crypto::sha256(link) == self.hash.0)
            && key(pinned)? == key(certificate)?
        {
            return Ok(ServerCertVerified::assertion());
        }
        Err(rustls::Error::General("the server's certificate is not the pinned one".into()))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
