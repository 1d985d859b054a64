//! A clip replays the last seconds of one viewer's view, beside another's live one.

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{
    Audience, Band, Change, Channel, Client, Clip, ComponentSpec, Entity, Error, Spawn, ViewerId,
};

use crate::scene::{GOLD, HEALTH, NAME, Outcome, Scene, assert_near, bad_link, east};

const FRAME: Duration = Duration::from_micros(16_667);

/// A recorded archer with a purse, a kilometre from the hero.
fn archer(scene: &mut Scene, seconds: f64) -> (Entity, ViewerId) {
    let spawn = Spawn::at(east(1000.0)).attribute(HEALTH, 80).attribute_for(Audience::Owner, GOLD, 12);
    let (pawn, viewer) = scene.player(spawn);
    scene.server_mut().record(viewer, seconds).unwrap();
    (pawn, viewer)
}

fn clips(scene: &Scene) -> Vec<&Clip> {
    scene
        .changes()
        .iter()
        .filter_map(|it| if let Change::Clip(clip) = it { Some(clip) } else { None })
        .collect()
}

fn send(scene: &mut Scene, subject: ViewerId, seconds: f64) -> Outcome {
    let viewer = scene.viewer;
    scene.server_mut().send_clip(viewer, subject, seconds)
}

/// Plays a clip at 60 frames a second, and returns the client as it ends, with all its changes.
fn watch(clip: &Clip, mut each_frame: impl FnMut(&Client)) -> (Client, Vec<Change>) {
    let (mut client, mut now) = (Client::playing(clip).unwrap(), Duration::from_secs(777));
    while client.clip_time_left() > Some(Duration::ZERO) {
        client.update(now);
        each_frame(&client);
        assert_eq!(client.flush().count(), 0);
        now += FRAME;
    }
    let changes = client.drain_changes().collect();
    (client, changes)
}

fn events(changes: &[Change]) -> Vec<u16> {
    changes
        .iter()
        .filter_map(|it| if let Change::Event(event) = it { Some(event.kind) } else { None })
        .collect()
}

#[test]
fn a_kill_cam_shows_the_last_seconds_evenly_and_ends_with_the_blow_however_bad_the_links() -> Outcome {
    // The takes overlap, so try every stage of that.
    for ticks in (130..250).step_by(17) {
        let mut scene = Scene::new().over(bad_link());
        let ((pawn, killer), deer) = (archer(&mut scene, 3.0), scene.at(1010.0));
        let place = |tick: u32| 1010.0 + 0.2 * f64::from(tick);
        for tick in 1..=ticks {
            scene.put(deer, place(tick));
            if let Some(kind) = [100, 45, 0].iter().position(|&ago| tick == ticks - ago) {
                scene.raise(deer, kind as u16, Channel::Reliable);
            }
            if tick == ticks {
                send(&mut scene, killer, 3.0)?;
            }
            scene.tick();
        }
        scene.until(60, |scene| !clips(scene).is_empty());

        let mut path = Vec::new();
        let (_, changes) = watch(clips(&scene)[0], |client| {
            assert_eq!(client.followed().map(|it| it.net_id()), Some(scene.id(pawn)));
            path.push(client.replica(scene.id(deer)).unwrap().pose().position[0]);
        });
        assert_eq!(path.len(), 181);
        for (frame, &x) in (0..).zip(&path) {
            assert_near(east(x), east(place(ticks - 90) + 0.1 * f64::from(frame)), 0.02);
        }
        assert_eq!(events(&changes), [1, 2]);
        assert_eq!(changes.iter().filter(|it| matches!(it, Change::Entered { .. })).count(), 2);
        assert!(scene.sees(scene.hero) && !scene.sees(deer), "the live view goes on");
    }
    Ok(())
}

#[test]
fn a_clip_has_each_entity_only_while_its_subject_could_see_it() -> Outcome {
    let mut scene = Scene::new();
    let (_, subject) = archer(&mut scene, 3.0);
    let rogue = scene.spawn(Spawn::at(east(1005.0)).audience(Audience::Cleared(1)));
    scene.settings().set_clearance(1);
    for audience in [Audience::Cleared(1), Audience::Everyone, Audience::Cleared(1)] {
        scene.world_mut().set_audience(rogue, audience)?;
        scene.write(rogue, NAME, if audience == Audience::Everyone { b"a friend" } else { b"assassin" });
        scene.seconds(1);
    }
    let (clip, mut frames) = (scene.server().cut_clip(subject, 3.0)?, 0);
    watch(&clip, |client| frames += u32::from(client.replica(scene.id(rogue)).is_some()));
    assert!((59..=61).contains(&frames), "it is shown on {frames} frames");
    let has = |word: &[u8]| clip.bytes().windows(word.len()).any(|bytes| bytes == word);
    assert!(has(b"a friend") && !has(b"assassin"));
    Ok(())
}

#[test]
fn a_clip_has_private_values_only_if_the_game_says_so_and_never_its_subjects_mail() -> Outcome {
    let mut scene = Scene::new();
    let (pawn, subject) = archer(&mut scene, 2.0);
    let mut shown = |start: fn(&mut sightline::Server, ViewerId, f64) -> Outcome| {
        start(scene.server_mut(), subject, 2.0).unwrap();
        scene.ticks(5);
        scene.server_mut().viewer_mut(subject).unwrap().emit_bytes(9, Channel::Reliable, &[]).unwrap();
        scene.ticks(5);
        let mut gold = None;
        let (_, changes) = watch(&scene.server().cut_clip(subject, 2.0).unwrap(), |client| {
            let replica = client.replica(scene.id(pawn)).unwrap();
            assert!(replica.attribute(HEALTH).is_some());
            gold = gold.or(replica.attribute(GOLD));
        });
        assert_eq!(events(&changes), []);
        gold
    };
    assert_eq!(shown(sightline::Server::record), None);
    assert_eq!(shown(sightline::Server::record_with_private), Some(12.into()));
    assert_eq!(shown(sightline::Server::record), None);
    Ok(())
}

#[test]
fn a_clip_ends_with_the_blow_also_if_the_victim_is_sent_seldom() -> Outcome {
    let mut scene = Scene::with(|config| config.streaming.bands = vec![Band { beyond: 40.0, interval: 8 }]);
    let ((_, subject), deer) = (archer(&mut scene, 1.0), scene.at(1050.0));
    scene.spin(&[deer]);
    scene.seconds(2);
    scene.raise(deer, 1, Channel::Reliable);
    scene.tick();
    let (client, changes) = watch(&scene.server().cut_clip(subject, 1.0)?, |_| ());
    assert_eq!((client.replica(scene.id(deer)).unwrap().interval(), events(&changes)), (8, vec![1]));
    Ok(())
}

#[test]
fn a_clip_has_the_crowd_and_the_markers() -> Outcome {
    let mut scene = Scene::with(|config| config.crowd.radius = 500.0);
    let ((_, subject), army, tower) =
        (archer(&mut scene, 2.0), scene.row(200, 1200.0, 1.0), scene.at(3000.0));
    scene.world_mut().set_far_radius(tower, Some(5000.0))?;
    scene.seconds(7);
    let (_, changes) = watch(&scene.server().cut_clip(subject, 2.0)?, |client| {
        assert_eq!((client.figures().count(), client.markers().count()), (army.len(), 1));
    });
    assert!(matches!(changes[..], [Change::Entered { .. }, Change::MarkerAdded { .. }]));
    Ok(())
}

#[test]
fn a_clip_keeps_to_the_byte_budget_and_the_live_view_goes_on_meanwhile() -> Outcome {
    let mut scene = Scene::new().over(Conditions::default().latency_ms(50));
    let (_, subject) = archer(&mut scene, 2.0);
    let (theirs, ours) = (scene.row(100, 1001.0, 1.0), scene.row(20, 1.0, 1.0));
    scene.spin(&[theirs, ours.clone()].concat());
    scene.settings().set_byte_budget(10_000)?;
    scene.seconds(4);
    send(&mut scene, subject, 2.0)?;

    let mut bytes = Vec::new();
    while clips(&scene).is_empty() {
        bytes.extend(scene.bytes_per_tick(1));
        let oldest = ours.iter().map(|&it| scene.world().tick() - scene.seen(it).latest_tick()).max();
        assert!(oldest < Some(10) && bytes.len() < 300, "a pose is {oldest:?} ticks old");
    }
    let seconds = Vec::from_iter(bytes.windows(30).map(|second| second.iter().sum::<usize>()));
    assert!(seconds.len() > 30 && seconds.iter().all(|&it| it <= 10_000), "{seconds:?}");
    // In the last ticks the clip has left the server.
    assert!(seconds.iter().rev().skip(6).all(|&it| it >= 9500), "{seconds:?}");
    Ok(())
}

#[test]
fn a_view_too_busy_to_keep_gives_shorter_clips_in_bounded_memory() -> Outcome {
    let mut scene = Scene::new();
    let (pawn, mut rng) = (scene.at(1000.0), fastrand::Rng::with_seed(1));
    let server = scene.server_mut();
    let subject = server.add_viewer(pawn)?;
    server.record(subject, 30.0)?;
    let (mut noise, mut ticks) = ([0; 16_000], 0);
    let mut run = |server: &mut sightline::Server, seconds: u32| {
        for _ in 0..30 * seconds {
            rng.fill(&mut noise);
            server.world_mut().set_component_bytes(pawn, ComponentSpec::new(0), &noise).unwrap();
            ticks += 1;
            server.tick(Duration::from_secs(ticks) / 30);
        }
    };
    let heap = allocation_counter::measure(|| run(server, 40));
    assert!(heap.bytes_max < 10 << 20, "{} bytes of 19 MB are kept", heap.bytes_max);
    let clip = server.cut_clip(subject, 30.0)?;
    let length = Client::playing(&clip)?.clip_time_left().unwrap().as_secs_f64();
    assert!((2.0..4.5).contains(&length) && clip.bytes().len() <= 2 << 20, "{length} s");
    Ok(())
}

#[test]
fn a_recording_outlasts_a_dropped_connection_and_a_clip_outlasts_its_subject() -> Outcome {
    let mut scene = Scene::new();
    let pawn = scene.at(1000.0);
    let server = scene.server_mut();
    let subject = server.add_viewer(pawn)?;
    server.record(subject, 2.0)?;
    server.suspend_viewer(subject)?;
    scene.tick();
    let subject = scene.server_mut().resume_viewer(subject, Some(pawn))?;
    scene.seconds(1);
    send(&mut scene, subject, 2.0)?;
    scene.server_mut().remove_viewer(subject)?;
    scene.ticks(5);
    let (client, _) = watch(clips(&scene)[0], |_| ());
    assert!(client.replica(scene.id(pawn)).is_some());
    Ok(())
}

#[test]
fn what_cannot_be_a_clip_is_refused_with_the_cause() -> Outcome {
    let mut scene = Scene::new();
    let ((_, subject), viewer) = (archer(&mut scene, 1.0), scene.viewer);
    assert_eq!(send(&mut scene, viewer, 1.0), Err(Error::NotRecorded(viewer)));
    for seconds in [-1.0, 31.0, f64::NAN] {
        assert!(matches!(scene.server_mut().record(viewer, seconds), Err(Error::BadValue { .. })));
        assert!(matches!(send(&mut scene, subject, seconds), Err(Error::BadValue { .. })));
    }
    (0..4).try_for_each(|_| send(&mut scene, subject, 1.0))?;
    assert!(matches!(send(&mut scene, subject, 1.0), Err(Error::OverLimit { limit: 4, .. })));
    scene.seconds(1);
    assert_eq!(clips(&scene).len(), 4);
    scene.server_mut().record(subject, 0.0)?;
    assert_eq!(scene.server().cut_clip(subject, 1.0), Err(Error::NotRecorded(subject)));
    Ok(())
}

#[test]
fn a_damaged_clip_is_refused_or_plays_to_its_end() -> Outcome {
    let mut scene = Scene::new();
    let ((_, subject), row) = (archer(&mut scene, 1.0), scene.row(3, 1001.0, 1.0));
    scene.spin(&row);
    scene.ticks(40);
    let (clip, mut rng, mut refused) =
        (scene.server().cut_clip(subject, 0.5)?, fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut bytes = clip.bytes().to_vec();
        bytes[rng.usize(..clip.bytes().len())] = rng.u8(..);
        let Ok(mut client) = Clip::from_bytes(&bytes).and_then(|clip| Client::playing(&clip)) else {
            refused += 1;
            continue;
        };
        [Duration::ZERO, FRAME, Duration::MAX].into_iter().for_each(|now| client.update(now));
        assert_eq!(client.clip_time_left(), Some(Duration::ZERO));
    }
    assert!(refused > 30);
    Ok(())
}
