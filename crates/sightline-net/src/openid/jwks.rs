//! Reads a JSON Web Key Set.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use der::Encode;
use der::asn1::UintRef;
use serde_json::Value;

use crate::token::VerifyingKey;
use crate::token::verifying_key::Algorithm;

#[derive(Debug)]
pub(super) struct NamedKey {
    pub(super) id: Option<String>,
    pub(super) key: VerifyingKey,
}

/// Keys of other kinds, or for other uses, are left out.
pub(super) fn read(set: &Value) -> Result<Vec<NamedKey>, String> {
    let listed = set["keys"].as_array().ok_or("the key set has no list of \"keys\"")?;
    let named = |jwk: &Value| Some(NamedKey { id: jwk["kid"].as_str().map(str::to_owned), key: key(jwk)? });
    Ok(listed.iter().filter_map(named).collect())
}

fn key(jwk: &Value) -> Option<VerifyingKey> {
    let bytes = |name: &str| BASE64_URL_SAFE_NO_PAD.decode(jwk[name].as_str()?.trim_end_matches('=')).ok();
    let (algorithm, bytes) = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
        ("EC", Some("P-256")) => (Algorithm::Es256, [vec![4], bytes("x")?, bytes("y")?].concat()),
        ("OKP", Some("Ed25519")) => (Algorithm::EdDsa, bytes("x")?),
        ("RSA", _) => {
            let (modulus, exponent) = (bytes("n")?, bytes("e")?);
            let numbers = vec![UintRef::new(&modulus).ok()?, UintRef::new(&exponent).ok()?];
            (Algorithm::Rs256, numbers.to_der().ok()?)
        }
        _ => return None,
    };
    let is_for_signing = jwk["use"].as_str().is_none_or(|purpose| purpose == "sig");
    let agrees = jwk["alg"].as_str().is_none_or(|name| Algorithm::named(name) == Some(algorithm));
    VerifyingKey::new(algorithm, bytes).ok().filter(|_| is_for_signing && agrees)
}
