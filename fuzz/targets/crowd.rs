//! What follows the welcome of a server with a crowd. Whatever the client accepts, it can draw every figure, and all
//! that fades in from one. A datagram that it refuses, or gets twice, changes no figure.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use sightline::{Channel, Client, FigureArrays};
use sightline_fuzz::{TICK, assert_drawable, channel, crowd, parts, sow};

static SESSION: LazyLock<(Vec<u8>, Vec<Vec<u8>>)> = LazyLock::new(|| crowd::session(Duration::ZERO).unwrap());

libfuzzer_sys::fuzz_target!(init: sow(|| SESSION.1.clone()), |input: &[u8]| {
    let (mut client, mut now) = (Client::new(), Duration::ZERO);
    let (mut before, mut after) = (FigureArrays::default(), FigureArrays::default());
    client.receive(now, Channel::Reliable, &SESSION.0).unwrap();
    for (tag, bytes) in parts(input) {
        now += TICK * u32::from(tag >> 1).pow(2);
        client.update(now);
        crowd::draw(&client, &mut before);
        client.replicas().flat_map(|it| [it.pose(), it.local_pose()]).for_each(assert_drawable);
        client.markers().for_each(|marker| assert_drawable(marker.pose()));

        let is_accepted = client.receive(now, channel(tag), bytes).is_ok();
        if channel(tag) == Channel::Unreliable {
            if is_accepted {
                client.draw_figures([0.0; 3], &mut before);
                client.receive(now, Channel::Unreliable, bytes).unwrap();
            }
            client.draw_figures([0.0; 3], &mut after);
            assert_eq!(before, after);
        }
        client.drain_changes().for_each(drop);
    }
    client.update(now + TICK);
    crowd::draw(&client, &mut after);
});
