//! A client always verifies its server.

use std::fs;
use std::time::{Duration, SystemTime};

use sightline::Spawn;
use sightline_net::{
    Admission, Certificate, CertificateHash, CloseReason, Credential, ListenerOptions, SigningKey, Target,
    Trust, VerifyingKey,
};

use crate::raw::localhost_pem;
use crate::rig::Rig;

fn fails_tls(rig: &mut Rig, target: &Target) -> bool {
    let index = rig.dial(target, Credential::Name("Ada".into()));
    rig.until_closed(index).reason == CloseReason::Tls
}

#[test]
fn a_certificate_from_files_is_checked_against_its_authority_and_name() {
    let (folder, (chain, key)) = (tempfile::tempdir().unwrap(), localhost_pem());
    let [chain_file, key_file] = ["chain.pem", "key.pem"].map(|name| folder.path().join(name));
    fs::write(&chain_file, chain).unwrap();
    fs::write(&key_file, key).unwrap();
    let certificate = Certificate::from_pem_files(&chain_file, &key_file).unwrap();
    let mut rig = Rig::new(ListenerOptions::new(certificate, Admission::open()));

    let port = rig.listener.address().port();
    let at = |host, trust: &Trust| Target::new(&format!("{host}:{port}"), trust).unwrap();
    let trust = Trust::from_pem_file(&chain_file).unwrap();
    assert!(fails_tls(&mut rig, &at("127.0.0.1", &trust)));
    assert!(fails_tls(&mut rig, &at("localhost", &Trust::from_pem(&localhost_pem().0).unwrap())));
    assert!(rig.events.is_empty());
    rig.join_with(&at("localhost", &trust), Credential::Name("Ada".into()));
}

#[test]
fn a_new_certificate_serves_new_connections_and_leaves_open_ones_alone() {
    let mut rig = Rig::open();
    let (ada, pinned_to_old) = (rig.join("Ada"), rig.target());
    rig.listener.set_certificate(&Certificate::generate().unwrap()).unwrap();
    rig.server.world_mut().spawn(Spawn::at([1.0; 3])).unwrap();
    rig.until_converged(ada);
    rig.join("Bo");
    assert!(fails_tls(&mut rig, &pinned_to_old));
}

#[test]
fn renewed_files_are_taken_up_once_the_chain_and_the_key_agree() {
    let (folder, old, new) = (tempfile::tempdir().unwrap(), localhost_pem(), localhost_pem());
    let [chain_file, key_file] = ["chain.pem", "key.pem"].map(|name| folder.path().join(name));
    fs::write(&chain_file, old.0).unwrap();
    fs::write(&key_file, old.1).unwrap();
    let certificate = Certificate::from_pem_files(&chain_file, &key_file).unwrap();
    let mut rig = Rig::new(ListenerOptions::new(certificate.clone(), Admission::open()));

    fs::write(&chain_file, &new.0).unwrap();
    rig.until(|rig| rig.ticks > 70);
    assert_eq!(rig.listener.certificate_hash(), certificate.hash());
    let ada = rig.join("Ada");

    fs::write(&key_file, &new.1).unwrap();
    let renewed = Certificate::from_pem(&new.0, &new.1).unwrap();
    rig.until(|rig| rig.listener.certificate_hash() == renewed.hash());
    rig.join("Bo");
    rig.until_converged(ada);
}

#[test]
fn a_certificates_end_shows_in_the_metrics_and_an_expired_one_replaces_none() {
    let until_year = |year| {
        let (key, mut params) = (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        Certificate::from_pem(&params.self_signed(&key).unwrap().pem(), &key.serialize_pem()).unwrap()
    };
    let days = Certificate::generate().unwrap().expires().duration_since(SystemTime::now()).unwrap() / 86_400;
    assert_eq!(days.as_secs_f64().round(), 12.0);
    assert_eq!(until_year(2001).expires(), SystemTime::UNIX_EPOCH + Duration::from_secs(978_307_200));

    let mut rig = Rig::open();
    rig.listener.set_certificate(&until_year(2100)).unwrap();
    assert!(rig.listener.set_certificate(&until_year(2001)).unwrap_err().to_string().contains("expired"));
    assert!(rig.listener.metrics().render().contains("sightline_certificate_expiry_seconds 4102444800\n"));
    rig.join("Ada");
}

#[test]
fn a_key_file_past_the_size_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(2 << 20).unwrap();
    assert!(VerifyingKey::from_pem_file(file.path()).unwrap_err().to_string().contains("limit of 1 MiB"));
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
    let p384 = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
    // A sequence whose one field claims to be 2^64 - 1 bytes long.
    let endless = |label| format!("-----BEGIN {label}-----\nMAowiP//////////\n-----END {label}-----\n");
    for (error, phrase) in [
        (Certificate::from_pem(&chain, &other_key).unwrap_err(), "does not belong"),
        (Certificate::from_pem(&key, &chain).unwrap_err(), "BEGIN CERTIFICATE"),
        (Certificate::from_pem(&chain[..200], &key).unwrap_err(), "cut short"),
        (Certificate::from_pem(&endless("CERTIFICATE"), &key).unwrap_err(), "damaged"),
        (VerifyingKey::from_pem(&endless("PUBLIC KEY")).unwrap_err(), "damaged"),
        (Certificate::from_pem_files("missing.pem", "missing.key").unwrap_err(), "missing.pem: "),
        (VerifyingKey::from_pem(&key).unwrap_err(), "BEGIN PUBLIC KEY\" section; `openssl pkey -pubout`"),
        (
            Certificate::from_pem(&chain, &key.replace("PRIVATE", "ENCRYPTED PRIVATE")).unwrap_err(),
            "password",
        ),
        (VerifyingKey::from_pem(&p384.public_key_pem()).unwrap_err(), "P-256"),
        (SigningKey::from_pem(&edwards.serialize_pem()).unwrap_err(), "P-256"),
    ] {
        assert!(error.to_string().contains(phrase), "{phrase:?} is not in: {error}");
    }
}

#[test]
fn a_key_file_is_read_as_windows_saves_it() {
    let (folder, key) = (tempfile::tempdir().unwrap(), SigningKey::generate().unwrap());
    let text = format!("\u{feff}{}", key.to_public_pem().replace('\n', "\r\n"));
    assert_eq!(VerifyingKey::from_pem(&text).unwrap(), key.verifying_key());
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        fs::write(folder.path().join("join.pub"), bytes).unwrap();
        assert_eq!(VerifyingKey::from_pem_file(folder.path().join("join.pub")).unwrap(), key.verifying_key());
    }
}

#[test]
fn a_generated_certificate_renews_itself_and_every_pin_of_it_still_works() {
    let certificate = Certificate::generate_lasting(std::time::Duration::from_secs(5)).unwrap();
    let mut rig = Rig::new(ListenerOptions::new(certificate.clone(), Admission::open()));
    let (pinned_before, hash) = (rig.target(), rig.listener.certificate_hash_reader());
    rig.until(|_| hash() != certificate.hash());

    let over_tcp = pinned_before.clone().transport(sightline_net::TransportKind::WebSocket);
    for (target, name) in [(pinned_before, "Ada"), (over_tcp, "Bo"), (rig.target(), "Cy")] {
        rig.join_with(&target, Credential::Name(name.into()));
    }
}

#[test]
fn a_pinned_certificate_vouches_for_no_other_key_in_its_chain() {
    let [pinned, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap());
    let hash = Certificate::from_pem(&pinned.cert.pem(), &pinned.signing_key.serialize_pem()).unwrap().hash();
    let chain = other.cert.pem() + &pinned.cert.pem();
    let certificate = Certificate::from_pem(&chain, &other.signing_key.serialize_pem()).unwrap();
    let mut rig = Rig::new(ListenerOptions::new(certificate, Admission::open()));
    let target = Target::new(&rig.listener.address().to_string(), &Trust::pinned(hash)).unwrap();
    let ada = rig.dial(&target, Credential::Name("Ada".into()));
    assert_eq!(rig.until_closed(ada).reason, CloseReason::Tls);
}
