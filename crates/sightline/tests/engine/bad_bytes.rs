//! Truncated, oversized and senseless payloads, at both ends.

use std::time::Duration;

use sightline::{
    AbilityEvent, AbilityHead, Audience, Channel, Client, DecodeError, Error, Flight, PROTOCOL_VERSION,
    RotationForm, Spawn,
};

use crate::bad_calls::assert_harmless;
use crate::scene::{ANIMATION, GOLD, HEALTH, NAME, Outcome, Scene, Sent, class, east};

const CHANNELS: [Channel; 2] = [Channel::Reliable, Channel::Unreliable];

/// A short session with every kind of payload, and what its client would answer.
fn session() -> (Vec<Sent>, Vec<(Channel, Vec<u8>)>) {
    let mut scene = Scene::with(|config| {
        config.streaming.full_rate_cap = 3;
        class(config, "bird").rotation = Some(RotationForm::YawPitch);
        class(config, "ship").rotation = Some(RotationForm::Full);
    });
    let mut crowd = scene.row(4, 50.0, 1.0);
    for class in [scene.class("bird"), scene.class("ship")] {
        crowd.push(scene.spawn(Spawn::at(east(9.0)).class(class)));
    }
    let rider = scene.spawn(Spawn::at(east(1.0)).aboard(crowd[5]).attribute(HEALTH, 9).attribute(GOLD, 9));
    let tower = scene.at(500.0);
    scene.world_mut().set_far_radius(tower, Some(900.0)).unwrap();
    scene.world_mut().set_far_rate(tower, Some(10.0)).unwrap();
    scene.write(rider, ANIMATION, b"sit");
    scene.spin(&crowd);
    scene.ticks(4);
    scene.own_client().send_input_bytes(b"jump").unwrap();
    scene.write(rider, ANIMATION, b"ride");
    scene.write(rider, NAME, b"Ann");
    CHANNELS.into_iter().for_each(|channel| scene.raise(rider, 1, channel));
    let head = AbilityHead { caster: Some(scene.id(rider)), ..AbilityHead::default() };
    let world = scene.world_mut();
    world.emit_ability(&AbilityEvent::Destroyed(head)).unwrap();
    world.set_modifier(rider, HEALTH, -3).unwrap();
    world.set_attribute_audience(rider, GOLD, Audience::Owner).unwrap();
    world.despawn(tower).unwrap();
    scene.tick();
    scene.settings().next_input().unwrap();
    scene.world_mut().board(rider, crowd[4]).unwrap();
    scene.world_mut().teleport(crowd[0], east(5.0)).unwrap();
    scene.world_mut().despawn(crowd[1]).unwrap();
    scene.ticks(6);

    let (mut client, mut answers) = (Client::new(), Vec::new());
    for (index, sent) in scene.sent().iter().enumerate() {
        client.receive(Duration::ZERO, sent.channel, &sent.bytes).unwrap();
        client.set_camera_hint((index % 2 == 0).then_some(east(1.0))).unwrap();
        client.send_input_bytes(b"jump").unwrap();
        client.send_message_bytes(b"hello").unwrap();
        answers.extend(client.flush().map(|(channel, bytes)| (channel, bytes.to_vec())));
    }
    (scene.sent().to_vec(), answers)
}

fn client_after(payloads: &[Sent]) -> Client {
    let mut client = Client::new();
    payloads.iter().for_each(|sent| client.receive(Duration::ZERO, sent.channel, &sent.bytes).unwrap());
    client
}

/// Overwrites, inserts or removes a few bytes, or makes them all up.
fn mangle(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len().max(1)).min(bytes.len());
        match random.u8(..8) {
            0 => bytes = (0..random.usize(..40)).map(|_| random.u8(..)).collect(),
            1 => drop(bytes.splice(at..at, vec![0xff; random.usize(1..10)])),
            2 if at < bytes.len() => drop(bytes.remove(at)),
            3 | 4 if at < bytes.len() => bytes[at] ^= 1 << random.u8(..8),
            _ if at < bytes.len() => bytes[at] = random.u8(..),
            _ => bytes.push(random.u8(..)),
        }
    }
    bytes
}

#[test]
fn a_client_refuses_every_truncation_and_extension_of_a_payload() {
    let (payloads, _) = session();
    for (index, Sent { channel, bytes, .. }) in payloads.iter().enumerate() {
        let extended = [bytes.as_slice(), &[0]].concat();
        for damaged in (0..bytes.len()).map(|len| &bytes[..len]).chain([extended.as_slice()]) {
            let refusal = client_after(&payloads[..index]).receive(Duration::ZERO, *channel, damaged);
            assert!(matches!(refusal, Err(Error::Decode(_))), "{damaged:?} of {bytes:?} gave {refusal:?}");
        }
    }
}

#[test]
fn a_server_refuses_every_truncation_of_a_payload_and_is_unchanged() {
    assert_harmless(|scene, _| {
        let viewer = scene.viewer;
        for (channel, bytes) in session().1 {
            for len in 0..bytes.len() {
                let refusal = scene.server_mut().receive(viewer, channel, &bytes[..len]);
                assert!(matches!(refusal, Err(Error::Decode(_))), "{len} of {bytes:?} gave {refusal:?}");
            }
        }
    });
}

#[test]
fn a_truncated_datagram_has_no_effect_and_the_whole_one_still_applies() {
    let mut scene = Scene::new();
    let (orc, viewer, now) = (scene.at(5.0), scene.viewer, scene.now());
    scene.seconds(1);
    scene.put(scene.hero, 1.0);
    scene.put(orc, 6.0);
    let datagrams = scene.intercept();
    let truncated = datagrams[0].bytes.split_last().unwrap().1;
    assert!(scene.client_mut(viewer).receive(now, Channel::Unreliable, truncated).is_err());
    assert_eq!(scene.latest(scene.hero), east(0.0));
    scene.deliver(&datagrams);
    assert_eq!((scene.latest(scene.hero), scene.latest(orc)), (east(1.0), east(6.0)));
}

#[test]
fn oversized_payloads_are_refused_at_both_ends() {
    let (mut scene, huge) = (Scene::new(), vec![1; 65 << 20]);
    let viewer = scene.viewer;
    for channel in CHANNELS {
        let refusal = Client::new().receive(Duration::ZERO, channel, &huge);
        assert!(matches!(refusal, Err(Error::Decode(DecodeError::Oversized { .. }))));
        assert!(matches!(scene.server_mut().receive(viewer, channel, &huge), Err(Error::Decode(_))));
    }
}

#[test]
fn another_protocol_version_is_refused_with_both_numbers() {
    let mut welcome = session().0.remove(0).bytes;
    welcome[1] = 99;
    let wrong = DecodeError::WrongVersion { server: 99, client: PROTOCOL_VERSION };
    assert_eq!(Client::new().receive(Duration::ZERO, Channel::Reliable, &welcome), Err(wrong.into()));
}

#[test]
fn mangled_payloads_never_panic_a_client_or_give_a_pose_that_is_not_finite() {
    let ((payloads, _), mut random) = (session(), fastrand::Rng::with_seed(1));
    let mut refused = 0;
    for _ in 0..10_000 {
        let mut client = Client::new();
        for (index, sent) in (0..).zip(&payloads) {
            let now = Duration::from_millis(index * 33);
            let bytes =
                if random.u8(..6) == 0 { mangle(&sent.bytes, &mut random) } else { sent.bytes.clone() };
            refused += usize::from(client.receive(now, sent.channel, &bytes).is_err());
            client.update(now);
            let markers = client.markers().map(|marker| marker.pose());
            for pose in client.replicas().map(|replica| replica.pose()).chain(markers) {
                assert!(pose.position.iter().all(|axis| axis.is_finite()), "{pose:?}");
                assert!(pose.rotation.to_quat().iter().all(|part| part.is_finite()), "{pose:?}");
            }
            client.flush().for_each(drop);
        }
    }
    assert!(refused > 1000);
}

#[test]
fn a_confirmed_spawn_that_leaves_in_the_message_of_its_enter_does_not_panic_a_client() -> Outcome {
    let mut scene = Scene::new();
    scene.seconds(1);
    let input = scene.own_client().send_input(&())?;
    scene.own_client().predict_spawn(input, Flight::at(east(1.0)))?;
    scene.tick();
    let key = scene.settings().next_input().unwrap().key();
    let arrow = scene.spawn(Spawn::at(east(1.0)).key(key));
    scene.intercept();
    let mut message = scene.just_sent().find(|sent| sent.channel == Channel::Reliable).unwrap().clone();
    let (leave, slot, end) = (2, 1, message.bytes.pop().unwrap());
    message.bytes.extend([leave, slot, end]);
    scene.deliver(&[message]);
    assert!(!scene.sees(arrow) && scene.own_client().predicted_spawns().count() == 0);
    Ok(())
}

#[test]
fn mangled_payloads_from_one_client_never_panic_the_server_or_touch_another() -> Outcome {
    let (answers, mut random) = (session().1, fastrand::Rng::with_seed(1));
    let mut traffic = |payloads_per_tick| {
        let mut scene = Scene::new();
        let (hero, crowd) = (scene.hero, scene.row(70, 1.0, 2.0));
        let vandal = scene.server_mut().add_viewer(hero).unwrap();
        scene.spin(&crowd);
        for tick in 0..300 {
            scene.put(hero, f64::from(tick % 150));
            for _ in 0..payloads_per_tick {
                let (channel, bytes) = &answers[random.usize(..answers.len())];
                _ = scene.server_mut().receive(vandal, *channel, &mangle(bytes, &mut random));
            }
            while let Some(input) = scene.server_mut().viewer_mut(vandal).unwrap().next_input() {
                _ = scene.server().rewind(vandal, hero, input.render_time());
            }
            scene.tick();
        }
        scene.sent().to_vec()
    };
    assert!(traffic(100) == traffic(0));
    Ok(())
}

#[test]
fn no_number_in_a_payload_makes_a_client_allocate_much() {
    let (payloads, _) = session();
    // Each byte in turn becomes a varint that is about the largest slot, or far larger than any count.
    for large in [&[0x80, 0xfe, 0x03][..], &[0xff, 0xff, 0xff, 0x7f]] {
        for (index, Sent { channel, bytes, .. }) in payloads.iter().enumerate() {
            for at in 0..bytes.len() {
                let (mut client, damaged) =
                    (client_after(&payloads[..index]), [&bytes[..at], large, &bytes[at + 1..]].concat());
                let peak =
                    allocation_counter::measure(|| _ = client.receive(Duration::ZERO, *channel, &damaged))
                        .bytes_max;
                assert!(peak < 64 << 10, "{peak} bytes for {damaged:?}");
            }
        }
    }
}

#[test]
fn a_run_of_tiny_records_about_one_large_value_does_not_make_a_client_allocate_much() -> Outcome {
    // About the world's state under key 7: a value of 16 KiB, a patch that copies all of it, and no targets.
    let value = [&[1, 0x98, 7, 0x80, 0x80, 1][..], &[0; 16 << 10], &[0]].concat();
    for record in [&[0xa8, 7, 5, 0, 0, 0x80, 0x80, 1][..], &[0xb8, 7, 0]] {
        let mut client = client_after(&session().0[..1]);
        client.receive(Duration::ZERO, Channel::Reliable, &value)?;
        client.receive(Duration::ZERO, Channel::Reliable, &[&[1], record, &[0]].concat())?;
        let run = [&[1], &record.repeat(2000)[..], &[0]].concat();
        let peak =
            allocation_counter::measure(|| _ = client.receive(Duration::ZERO, Channel::Reliable, &run));
        assert!(peak.bytes_max < 256 << 10, "{} bytes for {}", peak.bytes_max, run.len());
    }
    Ok(())
}
