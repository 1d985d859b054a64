//! The game's own check of tokens.

use std::io::{Read, Write};
use std::net::TcpListener;

use sightline::PlayerId;
use sightline_net::{
    Account, Certificate, CloseReason, Credential, ListenerOptions, PlayerSecret, RemoteVerifier, Verifier,
};

use crate::rig::Rig;

fn verified() -> (Rig, Verifier) {
    let (verifier, admission) = Verifier::with_admission();
    (Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), admission)), verifier)
}

#[test]
fn the_game_answers_in_its_own_time_and_order() {
    let (mut rig, verifier) = verified();
    let [(slow, first), (quick, second), (bad, third), (forgotten, fourth)] =
        ["a", "b", "c", "d"].map(|token| {
            let index = rig.dial(&rig.target(), Credential::Token(token.into()));
            let verification = rig.until_some(|_| verifier.poll());
            assert_eq!(verification.token(), token);
            (index, verification)
        });
    second.admit(PlayerId(2), "Bo", None);
    rig.until_playing(quick);
    third.refuse("the ticket is for another game");
    drop(fourth);
    for (index, phrase) in [(bad, "another game"), (forgotten, "did not verify")] {
        let closed = rig.until_closed(index);
        rig.assert_closed(&closed, CloseReason::BadToken, phrase);
    }
    first.admit(PlayerId(1), "Ada", Account::new("steam:1", r#"{"vip":true}"#).unwrap());
    rig.until_playing(slow);
    let account = rig.listener.session(PlayerId(1)).unwrap().account().unwrap();
    assert_eq!((account.subject(), account.claim("vip")), ("steam:1", Some("true".into())));
}

#[test]
fn a_second_subject_never_takes_a_players_place() {
    let (mut rig, verifier) = verified();
    let thread = std::thread::spawn(move || {
        while let Some(verification) = verifier.wait() {
            let account = Account::new(verification.token(), "{}").ok();
            verification.admit(PlayerId(1), "", account);
        }
    });
    rig.join_with(&rig.target(), Credential::Token("ada".into()));
    // The empty one has no account, like a join token.
    for other in ["bo", ""] {
        let closed = rig.refusal(Credential::Token(other.into()));
        rig.assert_closed(&closed, CloseReason::Refused, "another account");
    }
    assert_eq!(rig.history(), ["joining"]);
    drop(rig);
    thread.join().unwrap();
}

#[test]
fn a_web_service_can_be_the_verifier() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/verify", service.local_addr().unwrap());
    let answers = [(200, r#"{"sub":"psn|9","name":"Ada"}"#), (403, ""), (500, ""), (200, "{}")];
    let thread = std::thread::spawn(move || {
        answers.map(|(status, body)| {
            let (mut stream, _) = service.accept().unwrap();
            let (mut request, mut byte) = (String::new(), [0]);
            while !request.ends_with('}') {
                stream.read_exact(&mut byte).unwrap();
                request.push(byte[0].into());
            }
            let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}", body.len());
            write!(stream, "{head}\r\n\r\n{body}").unwrap();
            request
        })
    });
    let secret = PlayerSecret::new([7; 16]).unwrap();
    let admission = RemoteVerifier::new(&url, secret.clone()).unwrap().admission().unwrap();
    let mut rig = Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), admission));
    let ticket = || Credential::Token("ticket".into());
    rig.join_with(&rig.target(), ticket());
    assert_eq!(rig.listener.session(secret.player("", "psn|9")).unwrap().name(), "Ada");
    for reason in [CloseReason::BadToken, CloseReason::Full, CloseReason::Full] {
        assert_eq!(rig.refusal(ticket()).reason, reason);
    }
    let [request, ..] = thread.join().unwrap();
    assert!(request.starts_with("POST /verify") && request.contains(r#""token":"ticket""#), "{request}");
}
