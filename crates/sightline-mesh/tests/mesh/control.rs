//! What every control plane does.

#[cfg(all(unix, feature = "etcd"))]
mod on_etcd;

use std::time::{Duration, Instant};

use sightline::{ClassConfig, Config};
use sightline_mesh::internal::{Deed, Request};
use sightline_mesh::{Assignment, ControlPlane, Error, LocalControl, Member, NodeId, Tenure, Zone};

use crate::meadow::{config, tile};
use crate::patience::{PATIENCE, patiently};

const LEASE: Duration = Duration::from_secs(2);

/// A connection, and the clock that it polls by. etcd goes by its own.
struct Caller<C> {
    control: C,
    now: Duration,
}

impl<C: ControlPlane> Caller<C> {
    fn join(mut control: C) -> (Self, NodeId) {
        let id = patiently(|| control.join(Duration::ZERO, Member::worker(&config())));
        (Self { control, now: Duration::ZERO }, id)
    }

    /// Polls until the assignment is as wanted. A request may be lost, so like a node it asks again meanwhile.
    fn ask(&mut self, requests: &[Request], wanted: impl Fn(&Assignment) -> bool) -> Assignment {
        let (start, mut ask_at) = (Instant::now(), Duration::ZERO);
        loop {
            if start.elapsed() >= ask_at {
                ask_at += Duration::from_secs(1);
                requests.iter().for_each(|request| self.control.request(request.clone()));
            }
            if let Some(assignment) = self.control.poll(self.now).filter(&wanted) {
                return assignment;
            }
            assert!(start.elapsed() < PATIENCE, "the assignment never came");
            std::thread::sleep(Duration::from_millis(10));
            self.now += LEASE / 10;
        }
    }
}

fn tenure(owner: NodeId) -> Option<Tenure> {
    Some(Tenure::new(owner, 2))
}

fn deed(owner: NodeId) -> Option<Deed> {
    tenure(owner).map(Deed::from)
}

/// `connect` opens a connection to an empty mesh with a long lease.
fn places_zones_for_the_first_to_ask<C: ControlPlane>(mut connect: impl FnMut() -> C) {
    let [(mut one, first), (mut other, second)] = [0; 2].map(|_| Caller::join(connect()));
    assert!(first < second);
    let [zone, spare] = [tile([-1, 2]), Zone { tile: None, ..tile([0, 0]) }];
    let (mine, theirs) = (deed(first), tenure(second));

    other.ask(&[Request::Place { zone, from: None, to: deed(second) }], |now| now.zones.len() == 1);
    let requests = [Request::Place { zone, from: None, to: mine.clone() }, Request::Drain];
    let now = one.ask(&requests, |now| now.members[&first].draining);
    assert_eq!(now.zones.get(&zone), theirs.as_ref(), "the second to ask has lost");

    let requests = [Request::Place { zone: spare, from: None, to: mine }, Request::Drain];
    let now = other.ask(&requests, |now| now.members[&second].draining);
    assert_eq!(now.zones.len(), 1, "a draining worker is given no zone");

    other.control.leave();
    one.ask(&[], |now| now.is_gone(second));
    one.ask(&[Request::Place { zone, from: theirs, to: None }], |now| now.zones.is_empty());
}

/// Both are connected to an empty mesh. `silent` has a lease of [`LEASE`], and `steady` keeps its own by polling.
fn drops_and_fences_a_silent_member<C: ControlPlane>(steady: C, silent: C) {
    let [(mut steady, stays), (mut silent, goes)] = [steady, silent].map(Caller::join);
    assert!(
        !steady.ask(&[Request::Evict(stays), Request::Evict(goes)], |now| now.is_gone(goes)).is_gone(stays)
    );
    silent.ask(&[], |now| now.is_gone(goes));

    let place = |x, owner| Request::Place { zone: tile([x, 0]), from: None, to: deed(owner) };
    silent.control.request(place(0, stays));
    let now = steady.ask(&[place(1, goes), place(2, stays)], |now| !now.zones.is_empty());
    assert!(now.zones.keys().eq([&tile([2, 0])]), "the fenced place nothing, and are given nothing");
}

/// Both are connected to an empty mesh, as above.
fn takes_back_a_member_that_nobody_has_put_out<C: ControlPlane>(steady: C, silent: C) {
    let [(mut steady, _), (mut silent, id)] = [steady, silent].map(Caller::join);
    let place = |x| Request::Place { zone: tile([x, 0]), from: None, to: deed(id) };
    steady.ask(&[place(0)], |now| now.zones.len() == 1);
    steady.ask(&[], |now| now.members[&id].lapsed);
    silent.now = steady.now;
    silent.ask(&[place(1)], |now| !now.members[&id].lapsed && now.zones.len() == 2);
}

/// `connect` opens a connection to an empty mesh with a long lease.
fn refuses_what_does_not_fit<C: ControlPlane>(mut connect: impl FnMut() -> C) {
    let mut members = Vec::new();
    let mut join = |member| {
        members.push(connect());
        members.last_mut().unwrap().join(Duration::ZERO, member)
    };
    let mut settings = config();
    settings.needs_authorizer = true;
    join(Member::worker(&settings)).unwrap();
    assert!(matches!(join(Member::gateway(&settings, false)), Err(Error::MissingAuthorizer)));

    let mut newer = Member::worker(&settings);
    newer.terms.insert("version".into(), "3".into());
    let refusal = join(newer).unwrap_err().to_string();
    assert_eq!(refusal, "can't join the mesh: the version is 3 here, but 2 on node 1");

    let mut other = settings.clone();
    other.engine.classes.insert("dragon".into(), ClassConfig::default());
    assert!(join(Member::worker(&other)).unwrap_err().to_string().contains("the class table is [dragon]"));

    (0..64).for_each(|_| _ = join(Member::gateway(&settings, true)).unwrap());
    let refusal = join(Member::gateway(&settings, true)).unwrap_err().to_string();
    assert_eq!(refusal, "can't join the mesh: it has 64 gateways, which is the limit");
    (1..64).for_each(|_| _ = join(Member::worker(&settings)).unwrap());
    let refusal = join(Member::worker(&settings)).unwrap_err().to_string();
    assert_eq!(refusal, "can't join the mesh: it has 64 workers, which is the limit");
}

#[test]
fn the_local_control_plane_places_zones_for_the_first_to_ask() {
    let control = LocalControl::new(LEASE);
    places_zones_for_the_first_to_ask(|| control.connection());
}

#[test]
fn the_local_control_plane_drops_and_fences_a_silent_member() {
    let control = LocalControl::new(LEASE);
    drops_and_fences_a_silent_member(control.connection(), control);
}

#[test]
fn the_local_control_plane_takes_back_a_member_that_nobody_has_put_out() {
    let control = LocalControl::new(LEASE);
    takes_back_a_member_that_nobody_has_put_out(control.connection(), control);
}

#[test]
fn a_node_whose_crowd_differs_is_refused_with_the_setting() {
    let mut settings = config();
    settings.engine.crowd.radius = 700.0;
    settings.engine.classes.entry("dragon".into()).or_default().far_radius = Some(900.0);
    let control = LocalControl::new(LEASE);
    control.connection().join(Duration::ZERO, Member::worker(&settings)).unwrap();
    let refusal = |change: fn(&mut Config)| {
        let mut other = settings.clone();
        change(&mut other.engine);
        control.connection().join(Duration::ZERO, Member::gateway(&other, false)).unwrap_err().to_string()
    };
    let off = refusal(|engine| engine.crowd.radius = 0.0);
    assert_eq!(off, "can't join the mesh: the crowd radius is 0 here, but 700 on node 1");
    assert!(refusal(|engine| engine.crowd.rate = 0.7).contains("the crowd rate is 0.7 here"));
    assert!(refusal(|engine| engine.crowd.precision = 0.7).contains("the crowd precision is 0.7 here"));
    let mistaken = refusal(|engine| {
        let dragon = engine.classes.get_mut("dragon").unwrap();
        dragon.crowd_radius = dragon.far_radius.take();
    });
    assert!(mistaken.contains("the crowd radius is 700 (dragon: 900) here, but 700 on"), "{mistaken}");
}

#[test]
fn the_local_control_plane_refuses_what_does_not_fit() {
    let control = LocalControl::new(LEASE);
    refuses_what_does_not_fit(|| control.connection());
}
