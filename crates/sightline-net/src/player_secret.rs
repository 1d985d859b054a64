//! How a subject, which is any string, becomes a player's id.

use std::path::Path;

use ring::hmac;
use sightline::PlayerId;

use crate::error::{Error, Result};
use crate::pem;

const MIN_SIZE: usize = 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// No name under open admission has an id with this bit.
const SUBJECT_BIT: u64 = 1 << 63;

/// Turns subjects into players' ids. Without the secret, nobody can search for a subject that has another's id.
///
/// Give every server of a game the same one, and keep it: another secret gives every player another id.
#[derive(Clone, Debug)]
pub struct PlayerSecret(hmac::Key);

impl PlayerSecret {
    /// From at least 16 random bytes, such as what `openssl rand -hex 32` prints. White space around them is ignored,
    /// and so is a byte order mark before them.
    pub fn new(secret: impl AsRef<[u8]>) -> Result<Self> {
        let mut secret = secret.as_ref().trim_ascii();
        while let Some(rest) = secret.strip_prefix(BYTE_ORDER_MARK) {
            secret = rest.trim_ascii();
        }
        if secret.len() < MIN_SIZE {
            return Err(Error::Invalid(format!("a player secret must have at least {MIN_SIZE} bytes")));
        }
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, secret)))
    }

    /// Like [`new`](Self::new), from a file with one line of text, in UTF-8 or in UTF-16 with a byte order mark.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        pem::load(path.as_ref(), |text| {
            let line = text.trim_matches(|c: char| c.is_ascii_whitespace() || c == '\u{feff}');
            // Decoding loses bytes that aren't text, and a line break within would differ between systems.
            if line.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
                return Err(Error::invalid(
                    "a player secret must be one line of text, as `openssl rand -hex 32` prints",
                ));
            }
            Self::new(line)
        })
    }

    /// The id of an issuer's subject, which is 2⁶³ or more.
    pub fn player(&self, issuer: &str, subject: &str) -> PlayerId {
        let message = [&(issuer.len() as u64).to_be_bytes(), issuer.as_bytes(), subject.as_bytes()].concat();
        let tag = hmac::sign(&self.0, &message);
        PlayerId(tag.as_ref()[..8].iter().fold(0, |id, &byte| id << 8 | u64::from(byte)) | SUBJECT_BIT)
    }
}
