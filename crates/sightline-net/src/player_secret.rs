//! How a subject, which is any string, becomes a player's id.

use std::path::Path;

use ring::hmac;
use sightline::PlayerId;

use crate::error::{Error, Result};

const MIN_SIZE: usize = 16;
/// No name under open admission has an id with this bit.
const SUBJECT_BIT: u64 = 1 << 63;

/// Turns subjects into players' ids. Without the secret, nobody can search for a subject that has another's id.
///
/// Give every server of a game the same one, and keep it: another secret gives every player another id.
#[derive(Clone, Debug)]
pub struct PlayerSecret(hmac::Key);

impl PlayerSecret {
    /// From at least 16 random bytes, such as what `openssl rand -hex 32` prints. White space around them is ignored.
    pub fn new(secret: impl AsRef<[u8]>) -> Result<Self> {
        let secret = secret.as_ref().trim_ascii();
        if secret.len() < MIN_SIZE {
            return Err(Error::Invalid(format!("a player secret must have at least {MIN_SIZE} bytes")));
        }
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, secret)))
    }

    /// Like [`new`](Self::new), from a file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let secret = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
        Self::new(secret).map_err(|cause| Error::file(path, cause))
    }

    /// The id of an issuer's subject, which is 2⁶³ or more.
    pub fn player(&self, issuer: &str, subject: &str) -> PlayerId {
        let message = [&(issuer.len() as u64).to_be_bytes(), issuer.as_bytes(), subject.as_bytes()].concat();
        let tag = hmac::sign(&self.0, &message);
        PlayerId(tag.as_ref()[..8].iter().fold(0, |id, &byte| id << 8 | u64::from(byte)) | SUBJECT_BIT)
    }
}
