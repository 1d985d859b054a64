//! Other servers at which a client can resume, and their layout in `docs/network.md`.

use crate::certificate::CertificateHash;
use crate::closed::Closed;

/// How many one client is told.
pub(crate) const MAX_ALTERNATES: usize = 3;
/// Its length on the wire is one byte.
pub(crate) const MAX_ADDRESS_SIZE: usize = u8::MAX as usize;

/// Another gateway of the same mesh, at which a client can resume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alternate {
    /// `HOST:PORT` as clients reach it, over UDP and over TCP, in at most 255 bytes.
    pub address: String,
    /// The certificate to expect. Without one, a client verifies it as it does its own target, under this host's name.
    pub pin: Option<CertificateHash>,
}

/// The list and its addresses must be within their limits.
pub(crate) fn encode_list(alternates: &[Alternate]) -> Vec<u8> {
    let mut bytes = vec![alternates.len() as u8];
    for Alternate { address, pin } in alternates {
        let pin = pin.as_ref().map_or(&[][..], |pin| &pin.0);
        for field in [address.as_bytes(), pin] {
            bytes.push(field.len() as u8);
            bytes.extend(field);
        }
    }
    bytes
}

/// Takes a list off the front of `bytes`.
pub(crate) fn decode_list(bytes: &mut &[u8]) -> Result<Vec<Alternate>, Closed> {
    let count = usize::from(*bytes.split_off_first().ok_or_else(truncated)?);
    if count > MAX_ALTERNATES {
        return Err(Closed::malformed(format!("{count} alternates are over the limit of {MAX_ALTERNATES}")));
    }
    (0..count).map(|_| decode(bytes)).collect()
}

fn decode(bytes: &mut &[u8]) -> Result<Alternate, Closed> {
    let address = str::from_utf8(field(bytes)?);
    let address = address.map_err(|_| Closed::malformed("an alternate's address is not UTF-8"))?.into();
    let pin = Some(field(bytes)?).filter(|pin| !pin.is_empty()).map(<[u8; 32]>::try_from).transpose();
    let pin = pin.map_err(|_| Closed::malformed("an alternate's pin is not of 32 bytes"))?;
    Ok(Alternate { address, pin: pin.map(CertificateHash) })
}

fn field<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Closed> {
    let size = usize::from(*bytes.split_off_first().ok_or_else(truncated)?);
    bytes.split_off(..size).ok_or_else(truncated)
}

fn truncated() -> Closed {
    Closed::malformed("the list of alternates is truncated")
}
