//! Who gets in.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sightline::{PROTOCOL_VERSION, PlayerId};
use sightline_net::{
    Admission, Certificate, Claims, CloseReason, Credential, Error, Limits, ListenerOptions, PlayerEvent,
    SigningKey, VerifyingKey,
};

use crate::issuer::{sign, unix_now};
use crate::raw::{Raw, framed};
use crate::rig::Rig;

fn guarded(change: impl FnOnce(Admission) -> Admission) -> (Rig, SigningKey) {
    let (retired, key) = (SigningKey::generate().unwrap(), SigningKey::generate().unwrap());
    let keys = [retired.verifying_key(), VerifyingKey::from_pem(&key.to_public_pem()).unwrap()];
    (Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), change(Admission::tokens(keys)))), key)
}

fn token(key: &SigningKey, change: impl FnOnce(&mut Claims)) -> Credential {
    let mut claims = Claims::new(PlayerId(u64::MAX), "Ada");
    claims.expires += Duration::from_secs(600);
    change(&mut claims);
    Credential::Token(key.issue(&claims).unwrap())
}

/// A token as another login service would make it, with one claim or header changed.
fn foreign_token(key: &SigningKey, algorithm: &str, (claim, value): (&str, Value)) -> Credential {
    let mut claims =
        json!({ "sub": "7", "jti": "a", "exp": unix_now() + 600.5, "iss": "login", "name": null });
    claims["iat"] = json!(unix_now() as u64);
    claims[claim] = value;
    Credential::Token(sign(key, json!({ "alg": algorithm, "kid": "1" }), &claims))
}

#[test]
fn a_token_names_its_player_and_works_once() {
    let (mut rig, key) = guarded(|admission| admission);
    let credential = token(&key, |_| {});
    let ada = rig.join_with(&rig.target(), credential.clone());
    assert!(
        matches!(&rig.events[..], [PlayerEvent::Joining { player: PlayerId(u64::MAX), name, .. }] if name == "Ada")
    );
    assert_eq!(rig.server.viewer(rig.viewer(ada)).unwrap().player(), Some(PlayerId(u64::MAX)));

    let closed = rig.refusal(credential);
    rig.assert_closed(&closed, CloseReason::ReusedToken, "used before");
    assert_eq!(rig.history(), ["joining"]);
}

#[test]
fn a_spent_token_is_refused_after_a_restart_however_it_is_dated() {
    let (mut rig, key) = guarded(|admission| admission);
    // The second has a whole number of seconds, from a clock that is ahead.
    let spent = [token(&key, |_| {}), foreign_token(&key, "ES256", ("iat", json!(unix_now() as u64 + 1)))];
    spent.iter().for_each(|credential| _ = rig.join_with(&rig.target(), credential.clone()));

    let admission = Admission::tokens([key.verifying_key()]);
    let mut rig = Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), admission));
    for credential in spent {
        let closed = rig.refusal(credential);
        rig.assert_closed(&closed, CloseReason::ExpiredToken, "before the server started");
    }
    rig.join_with(&rig.target(), token(&key, |_| {}));
}

#[test]
fn a_token_without_a_date_works_only_if_no_former_server_could_have_taken_it() {
    let (mut rig, key) = guarded(|admission| admission);
    let undated = |lifetime: f64| {
        let claims = json!({ "sub": "7", "jti": "a", "exp": unix_now() + lifetime });
        Credential::Token(sign(&key, json!({ "alg": "ES256" }), &claims))
    };
    for lifetime in [60.0, 3600.0] {
        let closed = rig.refusal(undated(lifetime));
        rig.assert_closed(&closed, CloseReason::BadToken, "needs an \"iat\"");
    }
    rig.join_with(&rig.target(), undated(300.0));
}

#[test]
fn a_client_that_is_turned_away_as_full_keeps_its_token() {
    let (key, mut limits) = (SigningKey::generate().unwrap(), Limits::default());
    limits.max_players = 1;
    let admission = Admission::tokens([key.verifying_key()]);
    let mut rig = Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), admission).limits(limits));
    let ada = rig.join_with(&rig.target(), token(&key, |_| {}));
    let bo = token(&key, |claims| claims.player = PlayerId(2));
    assert_eq!(rig.refusal(bo.clone()).reason, CloseReason::Full);

    rig.players[ada].connection.close();
    rig.join_with(&rig.target(), bo.clone());
    assert_eq!(rig.refusal(bo).reason, CloseReason::ReusedToken);
}

#[test]
fn any_login_service_can_issue_a_token() {
    let (mut rig, key) = guarded(|admission| admission.audience("eu-1"));
    let index = rig.join_with(&rig.target(), foreign_token(&key, "ES256", ("aud", json!(["shop", "eu-1"]))));
    assert_eq!(rig.player_id(index), PlayerId(7));
}

/// PyJWT 2 issued these, with keys that were then thrown away. Only a good signature gets as far as the expiry.
#[test]
fn another_librarys_signatures_are_checked_in_each_algorithm() {
    let samples: Vec<Value> = serde_json::from_str(include_str!("tokens.json")).unwrap();
    let keys = samples.iter().map(|sample| VerifyingKey::from_pem(sample["key"].as_str().unwrap()).unwrap());
    let mut rig = Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), Admission::tokens(keys)));
    for sample in &samples {
        let [token, critical] = ["token", "critical"].map(|name| sample[name].as_str().unwrap());
        for (token, reason, phrase) in [
            (token.to_owned(), CloseReason::ExpiredToken, "expired"),
            (token.replacen(".ey", ".Ey", 1), CloseReason::BadToken, "not signed by a key"),
            (critical.to_owned(), CloseReason::BadToken, "\"crit\""),
        ] {
            let closed = rig.refusal(Credential::Token(token));
            rig.assert_closed(&closed, reason, phrase);
        }
    }
}

#[test]
fn an_expired_token_is_refused() {
    let (mut rig, key) = guarded(|admission| admission);
    let closed =
        rig.refusal(token(&key, |claims| claims.expires = SystemTime::now() - Duration::from_secs(5)));
    rig.assert_closed(&closed, CloseReason::ExpiredToken, "expired");
}

#[test]
fn a_bad_token_is_refused_with_what_is_wrong_and_the_game_never_hears_of_it() {
    let (mut rig, key) = guarded(|admission| admission);
    let with = |claim, value| foreign_token(&key, "ES256", (claim, value));
    for (credential, phrase) in [
        (Credential::Name("Ada".into()), "needs a join token"),
        (Credential::Token("open sesame".into()), "not a JSON Web Token"),
        (token(&SigningKey::generate().unwrap(), |_| {}), "not signed by a key"),
        (foreign_token(&key, "none", ("name", json!("Ada"))), "ES256"),
        (with("sub", json!("ada")), "\"sub\""),
        (with("sub", json!("007")), "\"sub\""),
        (foreign_token(&key, "RS256", ("name", json!("Ada"))), "not signed by a key"),
        (with("jti", Value::Null), "claims are unusable"),
        (with("exp", json!(unix_now() * 1000.0)), "24 hours"),
        (with("nbf", json!(unix_now() + 500.0)), "not valid yet"),
        (with("aud", json!("shop")), "\"aud\""),
        (with("name", json!("a".repeat(65))), "limit of 64"),
    ] {
        let closed = rig.refusal(credential);
        rig.assert_closed(&closed, CloseReason::BadToken, phrase);
    }
    assert_eq!((rig.listener.metrics().closes(CloseReason::BadToken), rig.events.len()), (12, 0));
}

#[test]
fn a_server_with_an_audience_takes_no_token_for_another_or_for_none() {
    let (mut rig, key) = guarded(|admission| admission.audience("eu-1"));
    for audience in [Some("eu-2".to_owned()), None] {
        let closed = rig.refusal(token(&key, |claims| claims.audience = audience));
        rig.assert_closed(&closed, CloseReason::BadToken, "audience");
    }
}

#[test]
fn open_admission_takes_any_printable_name() {
    let mut rig = Rig::open();
    let index = rig.join("<script> Åsa");
    assert_eq!(rig.listener.session(rig.player_id(index)).unwrap().name(), "<script> Åsa");
    let closed = rig.refusal(Credential::Name("a\nb".into()));
    rig.assert_closed(&closed, CloseReason::Malformed, "control character");
}

#[test]
fn a_wrong_version_is_refused_with_both_numbers() {
    let mut raw = Raw::connect("sightline", |_| {});
    raw.open(&framed(&999_u32.to_le_bytes()));
    raw.assert_closes(7, &format!("version 999, and the server version {PROTOCOL_VERSION}"));
    assert_eq!(raw.rig.listener.metrics().closes(CloseReason::WrongVersion), 1);
}

#[test]
fn the_game_can_refuse_a_join_with_a_reason_and_take_its_time() {
    let mut rig = Rig::open();
    rig.welcoming = false;
    let index = rig.dial(&rig.target(), Credential::Name("Ada".into()));
    rig.until(|rig| !rig.events.is_empty());
    (0..5).for_each(|_| rig.step());

    let PlayerEvent::Joining { player, .. } = rig.events[0] else { panic!() };
    assert!(rig.listener.refuse(player, &format!("banned until Friday{}", "é".repeat(2000))));
    let closed = rig.until_closed(index);
    rig.assert_closed(&closed, CloseReason::Refused, "banned until Friday");
    assert!(matches!(rig.listener.accept(&mut rig.server, player, None), Err(Error::NotJoining(_))));
    assert_eq!((rig.history(), rig.server.viewers().count()), (vec!["joining"], 0));
}
