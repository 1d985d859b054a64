//! Reading keys and certificates from PEM files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};

use crate::error::{Error, Result};

/// Several times a system's whole bundle of roots.
const MAX_FILE_SIZE: u64 = 1 << 20;
/// The section that is wanted, one that is often given for it, and OpenSSL's way from that to this.
const CONVERSIONS: [(&str, &str, &str); 4] = [
    ("PRIVATE KEY", "BEGIN EC PRIVATE KEY", "pkey"),
    ("PUBLIC KEY", "PRIVATE KEY-", "pkey -pubout"),
    ("PUBLIC KEY", "BEGIN RSA PUBLIC KEY", "rsa -RSAPublicKey_in -pubout"),
    ("PUBLIC KEY", "BEGIN CERTIFICATE", "x509 -pubkey -noout"),
];

/// Parses a file's text, and names the file in any error.
pub(crate) fn load<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::file(path, error))?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(Error::file(path, "it is over the limit of 1 MiB for keys, certificates and secrets"));
    }
    parse(&decode(&bytes)).map_err(|error| Error::file(path, error))
}

/// The first section of the wanted type. `label` is how its first line goes on after `BEGIN`.
pub(crate) fn section<T: PemObject>(text: &str, label: &str) -> Result<T> {
    T::from_pem_slice(unmarked(text)).map_err(|error| describe(&error, text, label))
}

/// Every certificate, of which there is at least one.
pub(crate) fn certificates(text: &str) -> Result<Vec<CertificateDer<'static>>> {
    section::<CertificateDer<'_>>(text, "CERTIFICATE")?;
    let sections = CertificateDer::pem_slice_iter(unmarked(text));
    sections.collect::<Result<_, _>>().map_err(|error| describe(&error, text, "CERTIFICATE"))
}

/// Windows tools add a byte order mark.
fn unmarked(text: &str) -> &[u8] {
    text.trim_start_matches('\u{feff}').as_bytes()
}

/// Some of them write UTF-16.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => utf16(units, u16::from_be_bytes),
        text => String::from_utf8_lossy(text).into_owned(),
    }
}

/// Never quotes the text, which may be a secret.
fn describe(error: &pem::Error, text: &str, label: &str) -> Error {
    Error::Invalid(match error {
        _ if label == "PRIVATE KEY" && text.contains("ENCRYPTED") => {
            "the key has a password; remove it with `openssl pkey`".into()
        }
        pem::Error::NoItemsFound => {
            let conversion =
                CONVERSIONS.iter().find(|(wanted, found, _)| *wanted == label && text.contains(found));
            let hint = conversion.map(|(.., command)| format!("; `openssl {command}` makes one from this"));
            format!("there is no \"BEGIN {label}\" section{}", hint.unwrap_or_default())
        }
        pem::Error::MissingSectionEnd { .. } => "a PEM section has no END line; was it cut short?".into(),
        _ => "a PEM section is damaged".into(),
    })
}
