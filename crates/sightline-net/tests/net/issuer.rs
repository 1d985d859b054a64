//! An identity service on loopback.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rcgen::PublicKeyData;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use serde_json::{Value, json};
use sightline_net::SigningKey;
use sightline_net::http::{HttpServer, Response, Routes};

use crate::rig::TIMEOUT;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) url: String,
    pub(crate) keys: Vec<Value>,
    pub(crate) fetches: usize,
    pub(crate) is_down: bool,
    pub(crate) is_stalled: bool,
}

pub(crate) struct Issuer {
    shared: Arc<(Mutex<State>, Condvar)>,
    _server: HttpServer,
}

impl Issuer {
    pub(crate) fn start() -> Self {
        let shared = Arc::new((Mutex::new(State::default()), Condvar::new()));
        let (discovered, fetched) = (shared.clone(), shared.clone());
        let answer = |status, body: Value| Response::new(status, "application/json", body.to_string());
        let routes = Routes::new()
            .get("/.well-known/openid-configuration", move |_| {
                let url = discovered.0.lock().unwrap().url.clone();
                answer(200, json!({ "issuer": url, "jwks_uri": format!("{url}keys") }))
            })
            .get("/keys", move |_| {
                let state = fetched.0.lock().unwrap();
                let mut state = fetched.1.wait_timeout_while(state, TIMEOUT, |it| it.is_stalled).unwrap().0;
                state.fetches += 1;
                answer(if state.is_down { 503 } else { 200 }, json!({ "keys": state.keys }))
            });
        let server = HttpServer::bind(([127, 0, 0, 1], 0), routes).unwrap();
        shared.0.lock().unwrap().url = format!("http://{}/", server.address());
        Self { shared, _server: server }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    pub(crate) fn url(&self) -> String {
        self.state().url.clone()
    }

    /// Publishes a new key in place of all others.
    pub(crate) fn rotate(&self, id: &str) -> SigningKey {
        let key = SigningKey::generate().unwrap();
        let pair = rcgen::KeyPair::from_pem(&key.to_pem()).unwrap();
        let [x, y] = [1..33, 33..65].map(|part| BASE64_URL_SAFE_NO_PAD.encode(&pair.der_bytes()[part]));
        let jwk = json!({ "kty": "EC", "crv": "P-256", "kid": id, "x": x, "y": y });
        self.state().keys = vec![json!({ "kty": "oct", "kid": id, "k": "c2VjcmV0" }), jwk];
        key
    }

    /// Lets the requests that are stalled go on.
    pub(crate) fn resume(&self) {
        self.state().is_stalled = false;
        self.shared.1.notify_all();
    }
}

pub(crate) fn sign(key: &SigningKey, header: Value, claims: &Value) -> String {
    let signed = signed_part(&header, claims);
    let (der, random) =
        (rcgen::KeyPair::from_pem(&key.to_pem()).unwrap().serialize_der(), SystemRandom::new());
    let signer = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &der, &random).unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signer.sign(&random, signed.as_bytes()).unwrap()))
}

fn signed_part(header: &Value, claims: &Value) -> String {
    [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".")
}

pub(crate) fn unix_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}
