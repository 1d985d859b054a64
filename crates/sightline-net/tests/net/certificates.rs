//! A client always verifies its server.

use std::fs;

use sightline::Spawn;
use sightline_net::{
    Admission, Certificate, CertificateHash, CloseReason, Credential, ListenerOptions, SigningKey, Target,
    Trust, VerifyingKey,
};

use crate::raw::localhost_pem;
use crate::stage::Stage;

fn fails_tls(stage: &mut Stage, target: &Target) -> bool {
    let index = stage.dial(target, Credential::Name("Ada".into()));
    stage.until_closed(index).reason == CloseReason::Tls
}

#[test]
fn a_certificate_from_files_is_checked_against_its_authority_and_name() {
    let (folder, (chain, key)) = (tempfile::tempdir().unwrap(), localhost_pem());
    let [chain_file, key_file] = ["chain.pem", "key.pem"].map(|name| folder.path().join(name));
    fs::write(&chain_file, chain).unwrap();
    fs::write(&key_file, key).unwrap();
    let certificate = Certificate::from_pem_files(&chain_file, &key_file).unwrap();
    let mut stage = Stage::new(ListenerOptions::new(certificate, Admission::open()));

    let port = stage.listener.address().port();
    let at = |host, trust: &Trust| Target::new(&format!("{host}:{port}"), trust).unwrap();
    let trust = Trust::from_pem_file(&chain_file).unwrap();
    assert!(fails_tls(&mut stage, &at("127.0.0.1", &trust)));
    assert!(fails_tls(&mut stage, &at("localhost", &Trust::from_pem(&localhost_pem().0).unwrap())));
    assert!(stage.events.is_empty());
    stage.join_with(&at("localhost", &trust), Credential::Name("Ada".into()));
}

#[test]
fn a_new_certificate_serves_new_connections_and_leaves_open_ones_alone() {
    let mut stage = Stage::open();
    let (ada, pinned_to_old) = (stage.join("Ada"), stage.target());
    stage.listener.set_certificate(&Certificate::generate().unwrap()).unwrap();
    stage.server.world_mut().spawn(Spawn::at([1.0; 3])).unwrap();
    stage.until_converged(ada);
    stage.join("Bo");
    assert!(fails_tls(&mut stage, &pinned_to_old));
}

#[test]
fn a_hash_reads_back_from_its_own_text_and_from_openssls() {
    let hash = Certificate::generate().unwrap().hash();
    let openssl = hash.0.map(|byte| format!("{byte:02X}")).join(":");
    assert_eq!([hash.to_string(), openssl].map(|text| text.parse().ok()), [Some(hash); 2]);
    assert!("abc".parse::<CertificateHash>().is_err());
}

#[test]
fn an_unusable_key_or_certificate_is_refused_with_the_cause() {
    let ((chain, key), (_, other_key)) = (localhost_pem(), localhost_pem());
    let edwards = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap();
    for (error, phrase) in [
        (Certificate::from_pem(&chain, &other_key).unwrap_err(), "does not belong"),
        (Certificate::from_pem(&key, &chain).unwrap_err(), "BEGIN CERTIFICATE"),
        (Certificate::from_pem(&chain[..200], &key).unwrap_err(), "cut short"),
        (Certificate::from_pem_files("missing.pem", "missing.key").unwrap_err(), "missing.pem: "),
        (VerifyingKey::from_pem(&key).unwrap_err(), "BEGIN PUBLIC KEY"),
        (VerifyingKey::from_pem(&edwards.public_key_pem()).unwrap_err(), "P-256"),
        (SigningKey::from_pem(&edwards.serialize_pem()).unwrap_err(), "P-256"),
    ] {
        assert!(error.to_string().contains(phrase), "{phrase:?} is not in: {error}");
    }
}

#[test]
fn a_key_file_is_read_as_windows_saves_it() {
    let (folder, key) = (tempfile::tempdir().unwrap(), SigningKey::generate().unwrap());
    let text = format!("\u{feff}{}", key.to_public_pem().replace('\n', "\r\n"));
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        fs::write(folder.path().join("join.pub"), bytes).unwrap();
        assert_eq!(VerifyingKey::from_pem_file(folder.path().join("join.pub")).unwrap(), key.verifying_key());
    }
}
