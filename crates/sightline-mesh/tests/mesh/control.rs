//! What every control plane does.

#[cfg(all(unix, feature = "etcd"))]
mod on_etcd;

use std::time::{Duration, Instant};

use sightline::ClassConfig;
use sightline_mesh::{Assignment, ControlPlane, Error, LocalControl, Member, Request, Tenure};

use crate::meadow::{config, tile};

const LEASE: Duration = Duration::from_secs(4);

/// Polls until the assignment is as wanted.
fn wait(control: &mut impl ControlPlane, start: Instant, wanted: impl Fn(&Assignment) -> bool) -> Assignment {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(assignment) = control.poll(start.elapsed()).filter(&wanted) {
            return assignment;
        }
        assert!(Instant::now() < deadline, "the assignment never came");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// `connect` opens a connection to an empty mesh with a lease of [`LEASE`].
fn places_zones_and_drops_silent_members<C: ControlPlane>(mut connect: impl FnMut() -> C) {
    let (start, [mut one, mut other]) = (Instant::now(), [connect(), connect()]);
    let [first, second] =
        [&mut one, &mut other].map(|at| at.join(start.elapsed(), Member::worker(&config())).unwrap());
    assert!(first < second);
    let [zone, spare] = [tile([-1, 2]), sightline_mesh::Zone { tile: None, ..tile([0, 0]) }];
    let [mine, theirs] = [first, second].map(|owner| Some(Tenure { owner, inherited: false, since: 1 }));

    other.request(Request::Place { zone, from: None, to: theirs });
    wait(&mut one, start, |now| now.zones.get(&zone) == theirs.as_ref() && now.members.len() == 2);
    one.request(Request::Place { zone, from: None, to: mine });
    one.request(Request::Drain);
    let now = wait(&mut one, start, |now| now.members[&first].draining);
    assert_eq!(now.zones.get(&zone), theirs.as_ref(), "the second to ask has lost");

    other.request(Request::Place { zone: spare, from: None, to: mine });
    let now = wait(&mut one, start, |now| now.is_gone(second));
    assert_eq!(now.zones.len(), 1, "a draining worker is given no zone");
    wait(&mut other, start, |now| now.is_gone(second));
    one.request(Request::Place { zone: spare, from: None, to: theirs });
    one.request(Request::Place { zone, from: theirs, to: None });
    wait(&mut one, start, |now| now.zones.is_empty());

    let mut third = connect();
    let owner = third.join(start.elapsed(), Member::worker(&config())).unwrap();
    other.request(Request::Place {
        zone: spare,
        from: None,
        to: Some(Tenure { owner, inherited: false, since: 1 }),
    });
    one.leave();
    assert!(
        wait(&mut third, start, |now| now.is_gone(first)).zones.is_empty(),
        "the fenced can place nothing"
    );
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
    newer.terms.insert("version".into(), "2".into());
    let refusal = join(newer).unwrap_err().to_string();
    assert_eq!(refusal, "can't join the mesh: the version is 2 here, but 1 on node 1");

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
fn the_local_control_plane_places_zones_and_drops_silent_members() {
    let control = LocalControl::new(LEASE);
    places_zones_and_drops_silent_members(|| control.connection());
}

#[test]
fn the_local_control_plane_refuses_what_does_not_fit() {
    let control = LocalControl::new(LEASE);
    refuses_what_does_not_fit(|| control.connection());
}
