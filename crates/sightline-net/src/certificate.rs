//! What a server proves itself with.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use der::asn1::{AnyRef, GeneralizedTime, UtcTime};
use der::{Decode, Tag, Tagged};
use rustls::Error::InconsistentKeys;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use crate::crypto::{self, sha256};
use crate::error::{Error, Result};
use crate::pem;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A server's certificate chain and private key.
#[derive(Clone)]
pub struct Certificate {
    pub(crate) key: Arc<CertifiedKey>,
    /// Of the chain and of the key, if it came from files.
    pub(crate) files: Option<Arc<[PathBuf; 2]>>,
    hash: CertificateHash,
    expires: SystemTime,
}

impl Certificate {
    /// A self-signed certificate for development, which clients pin by its [`hash`](Self::hash).
    ///
    /// It is valid for 12 more days, because browsers pin none that lasts over two weeks.
    pub fn generate() -> Result<Self> {
        let key = crypto::generate_key()?;
        let mut params = rcgen::CertificateParams::new(["localhost".to_owned()]).map_err(Error::invalid)?;
        let now = SystemTime::now();
        params.not_before = (now - DAY).into();
        params.not_after = (now + 12 * DAY).into();
        let certificate = params.self_signed(&key).map_err(Error::invalid)?;
        Self::new(vec![certificate.into()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))
    }

    /// Loads a chain, with the server's own certificate first, and its key.
    ///
    /// A listener that presents it reads the files again every two seconds, and takes up a renewal by itself.
    pub fn from_pem_files(chain: impl AsRef<Path>, key: impl AsRef<Path>) -> Result<Self> {
        let files = [chain.as_ref(), key.as_ref()].map(Path::to_path_buf);
        let chain = pem::load(&files[0], pem::certificates)?;
        let loaded = pem::load(&files[1], |key| Self::new(chain, pem::section(key, "PRIVATE KEY")?))?;
        // A pipe can't be read again.
        Ok(Self { files: files.iter().all(|file| file.is_file()).then(|| files.into()), ..loaded })
    }

    /// Like [`from_pem_files`](Self::from_pem_files), from text.
    pub fn from_pem(chain: &str, key: &str) -> Result<Self> {
        Self::new(pem::certificates(chain)?, pem::section(key, "PRIVATE KEY")?)
    }

    /// What a client passes to [`Trust::pinned`](crate::Trust::pinned), and a browser to
    /// `serverCertificateHashes`.
    pub fn hash(&self) -> CertificateHash {
        self.hash
    }

    /// When browsers, and clients that don't pin it, start to refuse it.
    pub fn expires(&self) -> SystemTime {
        self.expires
    }

    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self> {
        let hash = CertificateHash(sha256(&chain[0]));
        let expires = not_after(&chain[0])
            .ok_or_else(|| Error::invalid("the certificate is damaged, or not of X.509 version 3"))?;
        let key = CertifiedKey::from_der(chain, key, &crypto::provider()).map_err(|error| match error {
            InconsistentKeys(_) => Error::invalid("the key does not belong to the certificate"),
            error => Error::Invalid(format!("the key or its certificate is unusable: {error}")),
        })?;
        Ok(Self { key: Arc::new(key), files: None, hash, expires })
    }
}

/// The end of a certificate's validity, which rustls doesn't tell.
fn not_after(certificate: &[u8]) -> Option<SystemTime> {
    fn field(sequence: AnyRef<'_>, index: usize) -> Option<AnyRef<'_>> {
        sequence.decode_as::<Vec<AnyRef<'_>>>().ok()?.get(index).copied()
    }
    let signed = field(AnyRef::from_der(certificate).ok()?, 0)?;
    // A version, a serial number, an algorithm and an issuer come before the validity.
    let end = field(field(signed, 4)?, 1)?;
    match end.tag() {
        Tag::UtcTime => end.decode_as().as_ref().map(UtcTime::to_system_time).ok(),
        _ => end.decode_as().as_ref().map(GeneralizedTime::to_system_time).ok(),
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificate").field("hash", &self.hash).finish_non_exhaustive()
    }
}

/// The SHA-256 hash of a certificate. It prints and parses as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CertificateHash(pub [u8; 32]);

impl fmt::Display for CertificateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for CertificateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CertificateHash({self})")
    }
}

impl FromStr for CertificateHash {
    type Err = Error;

    /// Colons between the digits, as OpenSSL prints them, are skipped.
    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim().chars().filter(|&c| c != ':').map(|digit| digit.to_digit(16));
        let digits = digits.collect::<Option<Vec<_>>>().filter(|digits| digits.len() == 64);
        let digits = digits.ok_or_else(|| Error::invalid("a certificate hash is 64 hexadecimal digits"))?;
        Ok(Self(std::array::from_fn(|i| (digits[2 * i] << 4 | digits[2 * i + 1]) as u8)))
    }
}
