//! The same on a real etcd, and what only etcd can get wrong.

use etcd_client::{GetOptions, Permission, PutOptions, Txn, TxnOp};
use sightline::Scope;
use sightline_mesh::Etcd;
use sightline_mesh::internal::{Axis, Division};

use super::*;
use crate::etcd::{EtcdServer, Front};

#[test]
fn etcd_places_zones_for_the_first_to_ask() {
    let server = EtcdServer::start();
    places_zones_for_the_first_to_ask(|| server.connect());
}

#[test]
fn etcd_drops_and_fences_a_silent_member() {
    let mut server = EtcdServer::start();
    let steady = server.connect();
    server.options.lease = LEASE;
    drops_and_fences_a_silent_member(steady, server.connect());
}

#[test]
fn etcd_takes_back_a_member_that_nobody_has_put_out() {
    let mut server = EtcdServer::start();
    let steady = server.connect();
    server.options.lease = LEASE;
    takes_back_a_member_that_nobody_has_put_out(steady, server.connect());
}

#[test]
fn etcd_refuses_what_does_not_fit() {
    let server = EtcdServer::start();
    refuses_what_does_not_fit(|| server.connect());
}

#[test]
fn etcd_is_reached_over_tls_with_a_client_certificate_and_not_without() {
    let mut server = EtcdServer::start_secure();
    Caller::join(server.connect());
    server.options.identity = None;
    assert!(Etcd::connect(&server.options).is_err());
    server.options.authority = None;
    assert!(Etcd::connect(&server.options).unwrap_err().to_string().contains("--etcd-ca"));
}

#[test]
fn etcd_takes_a_password_also_after_a_restart_and_a_wrong_one_is_named() {
    let mut server = EtcdServer::start();
    server.administer(async |client| {
        for name in ["root", "mesh"] {
            client.role_add(name).await?;
            client.user_add(name, "open sesame", None).await?;
            client.user_grant_role(name, name).await?;
        }
        client.role_grant_permission("mesh", Permission::read_write("/sightline/").with_prefix()).await?;
        client.auth_enable().await
    });
    server.options.credentials = Some(("mesh".into(), "open barley".into()));
    let refusal = Etcd::connect(&server.options).unwrap_err().to_string();
    assert!(refusal.contains("invalid user ID or password"), "{refusal}");

    server.options.credentials = Some(("mesh".into(), "open sesame".into()));
    let (mut node, id) = Caller::join(server.connect());
    server.process = None;
    server.restart();
    let (_, newcomer) = Caller::join(server.connect());
    node.ask(&[], |now| now.newest == newcomer);
    node.ask(&[Request::Drain], |now| now.members[&id].draining);
}

#[test]
fn etcd_holds_what_the_docs_say() {
    let server = EtcdServer::start();
    let (mut node, mut member) = (server.connect(), Member::worker(&config()));
    (member.address, member.terms) = ("host:1".into(), [("version".into(), "1".into())].into());
    let owner = node.join(Duration::ZERO, member).unwrap();
    let part = || Box::new(Division::Part(owner));
    let high = Division::Cut { axis: Axis::Z, at: 9, low: part(), high: part() }.into();
    let divided =
        deed(owner).map(|it| it.divided(Division::Cut { axis: Axis::X, at: 40, low: part(), high }));
    let deeds = [
        (tile([-1, 2]), deed(owner)),
        (tile([0, 0]), divided),
        (Zone { scope: Scope(7), tile: None }, deed(owner)),
    ];
    let requests = deeds.map(|(zone, to)| Request::Place { zone, from: None, to });
    let now = Caller { control: node, now: Duration::ZERO }.ask(&requests, |now| now.zones.len() == 3);
    assert_eq!(now.parts(tile([0, 0]), &config())[2], (owner, Some([[40.0, 9.0], [128.0, 128.0]])));

    let stored =
        server.administer(async |client| client.get("/", Some(GetOptions::new().with_prefix())).await);
    let lines =
        stored.kvs().iter().map(|one| format!("{} {}", one.key_str().unwrap(), one.value_str().unwrap()));
    let expected = [
        r#"/sightline/v1/default/members/1 {"role":"worker","address":"host:1","draining":false,"authorizer":false,"terms":{"version":"1"}}"#,
        "/sightline/v1/default/newest 1",
        r#"/sightline/v1/default/nodes/1 {"role":"worker","address":"host:1","draining":false,"authorizer":false,"terms":{"version":"1"}}"#,
        r#"/sightline/v1/default/zones/0/-1/2 {"owner":1,"inherited":false,"since":2}"#,
        r#"/sightline/v1/default/zones/0/0/0 {"owner":1,"inherited":false,"since":2,"division":{"axis":"x","at":40,"low":1,"high":{"axis":"z","at":9,"low":1,"high":1}}}"#,
        r#"/sightline/v1/default/zones/7 {"owner":1,"inherited":false,"since":2}"#,
    ];
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}

#[test]
fn what_the_first_release_stored_opens_whole_and_is_taken_over_once_its_nodes_are_gone() {
    const NODE: &str = r#"{"role":"worker","address":"host:1","draining":false,"authorizer":false,"terms":{"class table":"[dragon] (622a5c4a56a7)","exit margin":"16","linger time":"1","list of tiled scopes":"[Scope(0)]","pin radius":"60","tick rate":"30","version":"1","zone size":"128"}}"#;
    const ZONE: &str = r#"{"owner":1,"inherited":false,"since":2}"#;
    let (server, mut settings) = (EtcdServer::start(), config());
    settings.engine.classes.entry("dragon".into()).or_default().radius = Some(300.0);
    for (key, value) in [("newest", "1"), ("nodes/1", NODE), ("zones/0/-1/2", ZONE)] {
        server
            .administer(async |client| client.put(format!("/sightline/v1/default/{key}"), value, None).await);
    }
    let (stored, member) = (server.connect().assignment().unwrap(), Member::worker(&settings));
    let terms = stored.members[&NodeId(1)].terms.iter();
    let changed = terms.filter(|&(what, value)| member.terms[what] != *value);
    assert!(changed.map(|(what, _)| what).eq(["version"]));
    let refusal = server.connect().join(Duration::ZERO, member).unwrap_err().to_string();
    assert_eq!(refusal, "can't join the mesh: the version is 2 here, but 1 on node 1");

    server.administer(async |client| client.delete("/sightline/v1/default/nodes/1", None).await);
    let ((mut node, id), zone) = (Caller::join(server.connect()), tile([-1, 2]));
    assert_eq!((id, stored.zones.get(&zone).copied()), (NodeId(2), tenure(NodeId(1))));
    let request = Request::Place { zone, from: tenure(NodeId(1)), to: deed(id) };
    node.ask(&[request], |now| now.zones[&zone].owner == id);
}

#[test]
fn etcd_places_and_reads_more_than_fits_one_call_also_after_a_compaction() {
    let server = EtcdServer::start();
    let (mut node, owner) = Caller::join(server.connect());
    let place = |x| Request::Place { zone: tile([x, 0]), from: None, to: deed(owner) };
    let revision =
        node.ask(&(0..1000).map(place).collect::<Vec<_>>(), |now| now.zones.len() == 1000).revision;
    // With these keys of some later version, it comes to over 4 MiB.
    server.administer(async |client| {
        for batch in 0..30 {
            let put =
                |n| TxnOp::put(format!("/sightline/v1/default/x/{batch}/{n}"), [0; 1500], None::<PutOptions>);
            client.txn(Txn::new().and_then((0..100).map(put).collect::<Vec<_>>())).await?;
        }
        client.compact(revision as i64 + 30, None).await
    });
    let (mut newcomer, id) = Caller::join(server.connect());
    for node in [&mut node, &mut newcomer] {
        assert_eq!(node.ask(&[], |now| now.newest == id).zones.len(), 1000);
    }
}

#[test]
fn the_nodes_write_again_what_etcd_has_lost() {
    let mut server = EtcdServer::start();
    server.options.lease = Duration::from_secs(8);
    let (mut node, id) = Caller::join(server.connect());
    let place = |x| Request::Place { zone: tile([x, 0]), from: None, to: deed(id) };
    node.ask(&[place(0)], |now| now.zones.len() == 1);
    server.process = None;
    std::fs::remove_dir_all(server.directory.path().join("data")).unwrap();
    server.restart();

    node.ask(&[place(1)], |now| {
        assert!(now.members.contains_key(&id), "it would be fenced off");
        now.zones.len() == 2
    });
    assert!(Caller::join(server.connect()).1 > id);
}

#[test]
fn a_zone_key_of_another_form_is_skipped() {
    let server = EtcdServer::start();
    for key in ["0/1", "0/1/2/3", "0/", "0/01/2", "0/+1/2", "00", "0/a/b", "0/1/2/part", "5/3/4"] {
        let (key, value) = (
            format!("/sightline/v1/default/zones/{key}"),
            r#"{"owner":1,"inherited":false,"since":2,"new":0}"#,
        );
        server.administer(async |client| client.put(key, value, None).await);
    }
    let zones = server.connect().assignment().unwrap().zones;
    assert!(zones.keys().eq([&Zone { scope: Scope(5), tile: Some([3, 4]) }]), "{zones:?}");
}

#[test]
fn a_lease_that_etcd_would_not_grant_is_refused() {
    let mut options = EtcdServer::prepare("http").options;
    options.lease = Duration::ZERO;
    let refusal = Etcd::connect(&options).unwrap_err().to_string();
    assert_eq!(refusal, "\"lease\" is 0, but must be from 2 to 3,600 seconds");
}

#[test]
fn an_unreachable_etcd_is_named() {
    let server = EtcdServer::prepare("http");
    let refusal = Etcd::connect(&server.options).unwrap_err().to_string();
    assert!(
        refusal.starts_with(&format!("can't use etcd at {}: ", server.options.endpoints[0])),
        "{refusal}"
    );
}

#[test]
fn a_node_starts_although_some_of_etcds_members_are_down() {
    let (mut server, down) = (EtcdServer::start(), [(); 2].map(|()| EtcdServer::prepare("http")));
    server.options.endpoints.insert(0, down[0].options.endpoints[0].clone());
    server.options.endpoints.push(down[1].options.endpoints[0].clone());
    for _ in 0..10 {
        Etcd::connect(&server.options).unwrap().join(Duration::ZERO, Member::worker(&config())).unwrap();
    }
}

#[test]
fn a_node_keeps_its_lease_and_hears_news_when_its_connection_silently_dies() {
    let mut server = EtcdServer::start();
    let (mut witness, front) = (server.connect(), Front::of(&server));
    (server.options.endpoints, server.options.lease) = (vec![front.url.clone()], Duration::from_secs(6));
    let (mut node, id) = Caller::join(server.connect());
    node.ask(&[], |now| now.newest == id);
    front.silence();
    let silenced_at = Instant::now();
    while silenced_at.elapsed() < Duration::from_secs(8) {
        node.control.poll(Duration::ZERO);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(!witness.assignment().unwrap().is_gone(id));
    node.ask(&[Request::Drain], |now| now.members[&id].draining);
}
