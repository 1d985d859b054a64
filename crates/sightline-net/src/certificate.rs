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
/// Browsers pin no certificate that lasts over two weeks, and a generated one starts a day early.
const MAX_LIFETIME: Duration = Duration::from_hours(12 * 24);
/// Half a year of renewals. Each makes a native client's handshake about 350 bytes longer.
const MAX_CHAIN_LENGTH: usize = 24;

/// A server's certificate chain and private key.
#[derive(Clone)]
pub struct Certificate {
    pub(crate) key: Arc<CertifiedKey>,
    /// Of the chain and of the key, if it came from files.
    files: Option<Arc<[PathBuf; 2]>>,
    generator: Option<Arc<Generator>>,
    hash: CertificateHash,
    expires: SystemTime,
}

/// What a generated certificate renews itself with.
struct Generator {
    key: rcgen::KeyPair,
    lifetime: Duration,
}

impl Certificate {
    /// A self-signed certificate for development, which clients pin by its [`hash`](Self::hash).
    ///
    /// It is valid for 12 days, and a listener renews it after 8. Native clients accept a renewal of the one that they
    /// pin, and a browser needs [the current hash](crate::Listener::certificate_hash).
    pub fn generate() -> Result<Self> {
        Self::generate_lasting(MAX_LIFETIME)
    }

    /// Like [`generate`](Self::generate), but it lasts for 5 s to 12 days, to try out how your pages take a renewal.
    pub fn generate_lasting(lifetime: Duration) -> Result<Self> {
        if !(Duration::from_secs(5)..=MAX_LIFETIME).contains(&lifetime) {
            return Err(Error::invalid("a generated certificate must last for 5 s to 12 days"));
        }
        Self::generated(Generator { key: crypto::generate_key()?, lifetime }.into(), &[])
    }

    /// The former certificates follow it in its chain, to show whoever pins one that the key is the same.
    fn generated(generator: Arc<Generator>, former: &[CertificateDer<'static>]) -> Result<Self> {
        let mut params = rcgen::CertificateParams::new(["localhost".to_owned()]).map_err(Error::invalid)?;
        let now = SystemTime::now();
        params.not_before = (now - DAY).into();
        params.not_after = (now + generator.lifetime).into();
        // The default comes from the key, and Firefox refuses two certificates with one serial number.
        params.serial_number = Some(u64::from_le_bytes(crate::crypto::random()).max(1).into());
        let mut chain: Vec<CertificateDer<'static>> =
            vec![params.self_signed(&generator.key).map_err(Error::invalid)?.into()];
        chain.extend_from_slice(former);
        if chain.len() > MAX_CHAIN_LENGTH {
            // The first of all stays, since its hash is the one that a server prints when it starts.
            chain.remove(MAX_CHAIN_LENGTH - 1);
        }
        let key = PrivateKeyDer::Pkcs8(generator.key.serialize_der().into());
        Ok(Self { generator: Some(generator), ..Self::new(chain, key)? })
    }

    pub(crate) fn is_generated(&self) -> bool {
        self.generator.is_some()
    }

    /// What should take its place by now: a generated one's successor, or what its files hold if they have changed.
    pub(crate) fn renewal(&self) -> Result<Option<Self>> {
        if let Some(generator) = &self.generator {
            let is_due = SystemTime::now() + generator.lifetime / 3 >= self.expires;
            return is_due.then(|| Self::generated(generator.clone(), &self.key.cert)).transpose();
        }
        let Some([chain, key]) = self.files.as_deref() else { return Ok(None) };
        Ok(Some(Self::from_pem_files(chain, key)?).filter(|found| found.key.cert != self.key.cert))
    }

    /// A browser pins only the current one of a generated chain.
    pub(crate) fn for_browser(&self) -> Arc<CertifiedKey> {
        if self.is_generated() && self.key.cert.len() > 1 {
            return CertifiedKey::new(self.key.cert[..1].to_vec(), self.key.key.clone()).into();
        }
        self.key.clone()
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
        Ok(Self { key: Arc::new(key), files: None, generator: None, hash, expires })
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
