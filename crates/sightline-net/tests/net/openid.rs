//! Joining with an identity service's token.

use std::collections::HashSet;
use std::time::Instant;

use serde_json::{Value, json};
use sightline_net::{
    Certificate, CloseReason, Credential, Limits, ListenerOptions, OpenId, PlayerEvent, PlayerSecret,
    SigningKey,
};

use crate::issuer::{Issuer, sign, unix_now};
use crate::rig::{Rig, TIMEOUT};

fn openid(issuer: &str) -> OpenId {
    OpenId::new(issuer, "game", PlayerSecret::new("a secret for the tests").unwrap())
}

fn serve(openid: OpenId) -> Rig {
    let mut limits = Limits::default();
    (limits.handshake_time, limits.idle_time) = (TIMEOUT, TIMEOUT);
    Rig::new(
        ListenerOptions::new(Certificate::generate().unwrap(), openid.admission().unwrap()).limits(limits),
    )
}

fn token(issuer: &Issuer, key: &SigningKey, id: &str, (claim, value): (&str, Value)) -> Credential {
    let mut claims =
        json!({ "iss": issuer.url(), "aud": ["shop", "game"], "sub": "ada", "exp": unix_now() + 600.0 });
    claims["roles"] = json!(["admin"]);
    claims[claim] = value;
    Credential::Token(sign(key, json!({ "alg": "ES256", "kid": id }), &claims))
}

fn subject(subject: &str) -> (&'static str, Value) {
    ("sub", json!(subject))
}

#[test]
fn each_subject_is_its_own_player_on_every_server_and_the_game_gets_its_claims() {
    let issuer = Issuer::start();
    let key = issuer.rotate("1");
    let subjects = [
        "auth0|abc",
        "auth0|ABC",
        "f81d4fae-7dec-11d0-a765-00a0c91e6bf6",
        "110169484474386276334",
        "7",
        "07",
    ];
    let given = openid(&issuer.url()).jwks_url(issuer.url() + "keys");
    let [first, second] = [openid(&issuer.url()), given].map(|openid| {
        let mut rig = serve(openid);
        subjects.map(|name| {
            let index = rig.join_with(&rig.target(), token(&issuer, &key, "1", subject(name)));
            let Some(PlayerEvent::Joining { account: Some(account), .. }) = rig.events.last() else {
                panic!()
            };
            assert_eq!((account.subject(), account.claim("roles").unwrap().as_str()), (name, r#"["admin"]"#));
            assert_eq!(rig.listener.session(rig.player_id(index)).unwrap().account(), Some(account));
            rig.player_id(index)
        })
    });
    assert_eq!(first, second);
    assert_eq!(HashSet::from(first).len(), subjects.len());
}

/// Games save by these ids. Python's `hmac` computed this one.
#[test]
fn a_subjects_id_never_changes_and_depends_on_the_secret() {
    let id = |secret| PlayerSecret::new(secret).unwrap().player("https://id.example/", "auth0|abc").0;
    assert_eq!(id("0123456789abcdef\n"), 15_917_421_453_087_407_831);
    assert_ne!(id("0123456789abcdeg"), id("0123456789abcdef"));
}

#[test]
fn a_secrets_file_gives_the_same_ids_however_it_was_saved_or_else_is_refused() {
    let (file, text) = (tempfile::NamedTempFile::new().unwrap(), "\u{feff}0123456789abcdef\r\n");
    let id = |secret: PlayerSecret| secret.player("https://id.example/", "auth0|abc");
    let read = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        PlayerSecret::from_file(&file).map(id).map_err(|error| error.to_string())
    };
    let plain = id(PlayerSecret::new("0123456789abcdef").unwrap());
    assert_eq!(id(PlayerSecret::new(text).unwrap()), plain);
    let [little, big] = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|unit| text.encode_utf16().flat_map(unit).collect::<Vec<_>>());
    for bytes in [text.as_bytes(), &little, &big] {
        assert_eq!(read(bytes), Ok(plain));
    }
    for bytes in [&little[2..], &[0x80; 32], b"0123456789abcdef\r\n0123456789abcdef"] {
        assert!(read(bytes).unwrap_err().contains("one line of text"));
    }
    assert!(read(&vec![b'a'; 2 << 20]).unwrap_err().contains("1 MiB"));
}

/// OpenSSL signed these, with keys that were then thrown away.
#[test]
fn keys_of_each_kind_are_read_from_the_set() {
    let samples: Vec<Value> = serde_json::from_str(include_str!("openid.json")).unwrap();
    let issuer = Issuer::start();
    issuer.state().keys = samples.iter().map(|sample| sample["key"].clone()).collect();
    let mut rig = serve(openid("https://id.example/").jwks_url(issuer.url() + "keys"));
    for sample in samples {
        rig.join_with(&rig.target(), Credential::Token(sample["token"].as_str().unwrap().into()));
    }
    assert_eq!(rig.history(), ["joining"; 2]);
}

#[test]
fn a_token_for_another_issuer_audience_or_algorithm_is_refused() {
    let issuer = Issuer::start();
    let (key, mut rig) = (issuer.rotate("1"), serve(openid(&issuer.url())));
    let with = |claim, value| token(&issuer, &key, "1", (claim, value));
    let claims = json!({ "iss": issuer.url(), "aud": "game", "sub": "ada", "exp": unix_now() + 600.0 });
    let signed_as =
        |algorithm: &str| Credential::Token(sign(&key, json!({ "alg": algorithm, "kid": "1" }), &claims));
    for (credential, phrase) in [
        (with("iss", json!("https://other.example/")), "\"iss\""),
        (with("aud", json!("shop")), "\"aud\""),
        (with("aud", Value::Null), "claims are unusable"),
        (with("sub", json!("")), "subject is empty"),
        (with("nbf", json!(unix_now() + 500.0)), "not valid yet"),
        (signed_as("none"), "ES256"),
        (signed_as("HS256"), "ES256"),
        (signed_as("RS256"), "not signed by a key"),
        (token(&issuer, &SigningKey::generate().unwrap(), "1", subject("ada")), "not signed by a key"),
        (Credential::Name("Ada".into()), "needs a token"),
    ] {
        let closed = rig.refusal(credential);
        rig.assert_closed(&closed, CloseReason::BadToken, phrase);
    }
    assert_eq!(rig.refusal(with("exp", json!(1))).reason, CloseReason::ExpiredToken);
    assert!(rig.events.is_empty());
}

#[test]
fn keys_rotate_without_a_restart_and_unknown_ones_cause_few_fetches() {
    let (issuer, start) = (Issuer::start(), Instant::now());
    let (old, mut rig) = (issuer.rotate("old"), serve(openid(&issuer.url())));
    rig.join_with(&rig.target(), token(&issuer, &old, "old", ("name", json!("å\n".repeat(99)))));
    let new = issuer.rotate("new");
    rig.join_with(&rig.target(), token(&issuer, &new, "new", subject("bo")));

    let ids = (0..12).map(|id| id.to_string()).chain(["old".into()]);
    let strangers =
        Vec::from_iter(ids.map(|id| rig.dial(&rig.target(), token(&issuer, &old, &id, subject("cy")))));
    for stranger in strangers {
        let closed = rig.until_closed(stranger);
        rig.assert_closed(&closed, CloseReason::BadToken, "\"kid\"");
    }
    let fetches = issuer.state().fetches;
    assert!(fetches as u64 <= 1 + start.elapsed().as_secs() / 3, "{fetches}");
}

#[test]
fn clients_get_in_once_a_slow_issuer_answers() {
    let issuer = Issuer::start();
    issuer.state().is_stalled = true;
    let (key, mut rig) = (issuer.rotate("1"), serve(openid(&issuer.url())));
    let ada = token(&issuer, &key, "1", subject("ada"));
    let closed = rig.refusal(ada.clone());
    issuer.resume();
    rig.assert_closed(&closed, CloseReason::Full, "can't get the identity service's keys");
    rig.join_with(&rig.target(), ada);
}

#[test]
fn known_keys_outlast_an_issuer_that_fails_sends_too_much_or_is_gone() {
    let issuer = Issuer::start();
    let (key, mut rig) = (issuer.rotate("1"), serve(openid(&issuer.url())));
    let [known, unknown] = ["1", "2"].map(|id| token(&issuer, &key, id, subject("ada")));
    rig.join_with(&rig.target(), known.clone());

    issuer.state().is_down = true;
    assert_eq!(rig.refusal(unknown.clone()).reason, CloseReason::Full);
    issuer.state().is_down = false;
    issuer.state().keys.push(json!("a".repeat(300_000)));
    assert_eq!(rig.refusal(unknown.clone()).reason, CloseReason::Full);
    drop(issuer);
    assert_eq!(rig.refusal(unknown).reason, CloseReason::Full);
    rig.join_with(&rig.target(), known);
}

#[test]
fn unsafe_settings_are_refused() {
    let secret = || PlayerSecret::new([7; 16]).unwrap();
    for (openid, phrase) in [
        (openid("http://id.invalid"), "not an https URL"),
        (openid("id.invalid"), "not an https URL"),
        (openid("login").jwks_url("http://localhost.invalid/keys"), "not an https URL"),
        (OpenId::new("http://127.0.0.1:1", "", secret()), "audience"),
    ] {
        assert!(openid.admission().unwrap_err().to_string().contains(phrase));
    }
    assert!(PlayerSecret::new("short").unwrap_err().to_string().contains("16 bytes"));
}
