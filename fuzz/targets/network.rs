//! What the network reads before the engine does: framing and the handshake, a browser's CONNECT stream, tokens,
//! keys, and HTTP requests. An input's first byte picks one. A stream means the same however it is cut.

#![no_main]

#[path = "../../crates/sightline-net/src"]
#[allow(dead_code, unused_imports, reason = "the rest of the crate uses them")]
mod net {
    pub(crate) mod admission;
    pub(crate) mod alternate;
    pub(crate) mod certificate;
    pub(crate) mod closed;
    pub(crate) mod crypto;
    pub(crate) mod error;
    pub(crate) mod framing;
    pub(crate) mod handshake;
    pub(crate) mod identity;
    pub(crate) mod pem;
    pub(crate) mod proof;
    pub(crate) mod token;
    pub(crate) mod http {
        pub(crate) mod request;
        mod response;
        use self::response::Response;
    }
    pub(crate) mod webtransport {
        pub(crate) mod connect;
    }
}

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::Ed25519KeyPair;
use sightline_fuzz::sow;
use web_transport_proto::{Capsule, ConnectRequest};

use self::net::admission::Admission;
use self::net::certificate::{self, Certificate};
use self::net::closed::{self, CloseReason, Closed};
use self::net::framing::MessageStream;
use self::net::handshake::{self, Acceptance, Credential, Hello, MAX_HELLO_SIZE};
use self::net::http::request::Request;
use self::net::token::{Redeemer, SigningKey, VerifyingKey};
use self::net::webtransport::connect::ConnectStream;
use self::net::{alternate, crypto, error, identity, pem, proof, token};

const READERS: [fn(&[u8]); 6] = [greeting, session, foreign_token, signed_claims, keys, http];

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    if let Some((&choice, bytes)) = input.split_first() {
        READERS[usize::from(choice) % READERS.len()](bytes);
    }
});

fn greeting(bytes: &[u8]) {
    let mut stream = MessageStream::default();
    stream.inbound().extend(bytes);
    while let Ok(Some(message)) = stream.next(MAX_HELLO_SIZE) {
        if let Ok(acceptance) = Acceptance::decode(message) {
            assert_eq!(acceptance.encode(), message);
        }
        let Ok(hello) = Hello::decode(message) else { continue };
        assert_eq!(hello.encode(), message);
        if let Hello::Join(credential) = hello {
            _ = Admission::open().check(credential, ([127, 0, 0, 1], 1).into()).map_err(assert_printable);
        }
    }
}

fn session(bytes: &[u8]) {
    let outcome = |size| {
        let mut stream = ConnectStream::default();
        (bytes.chunks(size).try_for_each(|chunk| stream.read(chunk)), stream.is_requested())
    };
    let (whole, trickled) = (outcome(usize::MAX), outcome(3));
    // A request may have several faults, of which any may be named.
    let gist = |(end, is_requested): &(Result<(), Closed>, bool)| {
        (end.as_ref().map_err(|closed| closed.reason).copied(), *is_requested)
    };
    assert_eq!(gist(&whole), gist(&trickled));
    _ = whole.0.map_err(assert_printable);
}

/// Keys of each kind, with tokens that expire a minute after `NOW`.
static SAMPLES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let samples = include_str!("../../crates/sightline-net/tests/net/tokens.json");
    let samples: Vec<serde_json::Value> = serde_json::from_str(samples).unwrap();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    samples.iter().map(|sample| (text(&sample["key"]), text(&sample["token"]))).collect()
});
const NOW: Duration = Duration::from_secs(1_000_000_000);

fn foreign_token(bytes: &[u8]) {
    static KEYS: LazyLock<Vec<VerifyingKey>> =
        LazyLock::new(|| SAMPLES.iter().map(|(key, _)| VerifyingKey::from_pem(key).unwrap()).collect());
    let token = String::from_utf8_lossy(bytes);
    let is_genuine = SAMPLES.iter().any(|(_, genuine)| genuine == token.trim());
    let outcome =
        Redeemer::new(KEYS.clone(), SystemTime::UNIX_EPOCH).verify(&token, SystemTime::UNIX_EPOCH + NOW);
    assert_eq!(outcome.map_err(assert_printable).is_ok(), is_genuine);
}

/// Claims are read only under a good signature, so they get one.
fn signed_claims(claims: &[u8]) {
    static KEY: LazyLock<(Ed25519KeyPair, VerifyingKey)> = LazyLock::new(|| {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap();
        let signer = Ed25519KeyPair::from_pkcs8(&key.serialize_der()).unwrap();
        (signer, VerifyingKey::from_pem(&key.public_key_pem()).unwrap())
    });
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let signed = format!("{}.{}", encode(br#"{"alg":"EdDSA"}"#), encode(claims));
    let token = format!("{signed}.{}", encode(KEY.0.sign(signed.as_bytes()).as_ref()));
    let redeemer = Redeemer::new(vec![KEY.1.clone()], SystemTime::UNIX_EPOCH).audience("eu".into());
    let now = SystemTime::UNIX_EPOCH + NOW;
    let redeem = || redeemer.spend(&redeemer.verify(&token, now)?, now);
    if let Ok(Some(_)) = redeem().map_err(assert_printable) {
        assert_eq!(redeem().err().map(|closed| closed.reason), Some(CloseReason::ReusedToken));
    }
}

fn keys(der: &[u8]) {
    static KEY: LazyLock<String> = LazyLock::new(|| crypto::generate_key().unwrap().serialize_pem());
    let body = BASE64_STANDARD.encode(der);
    let section = |label| format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n");
    _ = VerifyingKey::from_pem(&section("PUBLIC KEY"));
    _ = SigningKey::from_pem(&section("PRIVATE KEY"));
    _ = Certificate::from_pem(&section("CERTIFICATE"), &KEY);
}

fn http(head: &[u8]) {
    if let Some(Ok(request)) = Request::parse(head) {
        _ = (request.is_for_loopback(), request.query("viewer"));
    }
}

fn assert_printable(closed: Closed) {
    assert!(closed.message.len() <= 512 && !closed.message.contains(char::is_control), "{closed:?}");
}

fn seeds() -> Vec<Vec<u8>> {
    let hello = Hello::Join(Credential::Name("Ada".into())).encode();
    let framed = [&(hello.len() as u32).to_le_bytes()[..], &hello].concat();

    let (mut request, mut capsule) = (Vec::new(), Vec::new());
    let url: url::Url = "https://localhost:4433/play?a=1".parse().unwrap();
    ConnectRequest::new(url).with_protocol("sightline").encode(&mut request).unwrap();
    Capsule::CloseWebTransportSession { code: 1, reason: "bye".into() }.encode(&mut capsule);
    request.extend([&[0x21, 1, 0, 0, capsule.len() as u8], &capsule[..]].concat());

    let claims = r#"{"sub":"7","jti":"a","exp":1000000060.5,"nbf":1e9,"aud":["eu"],"name":"\u00c5sa"}"#;
    let key = crypto::generate_key().unwrap();
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap();
    let head = "GET /snapshot?viewer=1&x=%2D5 HTTP/1.1\r\nHost: [::1]:80\r\nAuthorization: Bearer a\r\n\r\n";

    let mut seeds = vec![(0, framed), (1, request), (3, claims.into()), (5, head.into())];
    seeds.extend([(4, key.serialize_der()), (4, certificate.der().to_vec())]);
    for (key, token) in SAMPLES.iter() {
        let der: rustls::pki_types::SubjectPublicKeyInfoDer<'_> = pem::section(key, "PUBLIC KEY").unwrap();
        seeds.extend([(2, token.clone().into()), (4, der.to_vec())]);
    }
    seeds.into_iter().map(|(choice, bytes)| [vec![choice], bytes].concat()).collect()
}
