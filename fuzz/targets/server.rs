//! All that one client sends while a world plays. Whatever the server accepts, the game gets inputs in order,
//! and what the server sends still decodes.

#![no_main]

#[path = "../../crates/sightline/tests/golden/play.rs"]
mod play;

use std::time::Duration;

use sightline::Client;
use sightline_fuzz::{assert_drawable, channel, parts, push_part, sow, tag};

use self::play::{Play, TICKS};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    let mut stage = Stage::new();
    for (tag, bytes) in parts(input) {
        (0..(tag >> 1) % 4).for_each(|_| stage.tick());
        _ = stage.play.server.receive(stage.play.viewer, channel(tag), bytes);
    }
    stage.tick();
});

struct Stage {
    play: Play,
    /// It gets every payload, and is not the one that answers.
    client: Client,
    ticks: u64,
    last_input: u64,
}

impl Stage {
    fn new() -> Self {
        Self { play: Play::new().unwrap(), client: Client::new(), ticks: 0, last_input: 0 }
    }

    fn tick(&mut self) {
        if self.ticks == TICKS {
            return;
        }
        let (server, viewer) = (&mut self.play.server, self.play.viewer);
        while let Some(input) = server.viewer_mut(viewer).unwrap().next_input() {
            assert!(input.number() > std::mem::replace(&mut self.last_input, input.number()));
            let held = server.viewer(viewer).unwrap().held();
            held.flat_map(|entity| server.rewind(viewer, entity, input.render_time()))
                .for_each(assert_drawable);
        }
        while server.viewer_mut(viewer).unwrap().next_message().is_some() {}

        let now = Duration::from_millis(50 * self.ticks);
        self.play.step(self.ticks).unwrap();
        self.play.server.tick(now);
        for payload in self.play.server.payloads() {
            self.client.receive(now, payload.channel, payload.bytes).unwrap();
        }
        self.client.update(now);
        self.ticks += 1;
    }
}

/// An honest client's answers, up to every tenth tick.
fn seeds() -> Vec<Vec<u8>> {
    let (mut stage, mut input, mut seeds) = (Stage::new(), Vec::new(), Vec::new());
    for tick in 0..TICKS {
        stage.tick();
        stage.client.send_input_bytes(b"jump").unwrap();
        if tick % 10 == 1 {
            stage.client.send_message_bytes(b"hello").unwrap();
            stage.client.set_camera_hint((tick < 30).then_some([1.5, 2.0, -3.25])).unwrap();
        }
        for (index, (channel, bytes)) in stage.client.flush().enumerate() {
            stage.play.server.receive(stage.play.viewer, channel, bytes).unwrap();
            push_part(&mut input, tag(channel, (index == 0).into()), bytes);
        }
        seeds.extend((tick % 10 == 2).then(|| input.clone()));
    }
    seeds
}
