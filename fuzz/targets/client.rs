//! A whole session from a server, on both channels, or a clip of one. Whatever the client accepts, its changes add up to
//! its view, and every pose can be drawn.

#![no_main]

#[path = "../../crates/sightline/tests/golden/play.rs"]
mod play;

use std::collections::BTreeSet;
use std::time::Duration;

use sightline::{Change, Channel, Client, Clip, FigureArrays, NetId};
use sightline_fuzz::{TICK, assert_drawable, channel, crowd, parts, push_part, sow, tag};

use self::play::{Play, TICKS};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    let (mut client, mut game, mut now) = (Client::new(), Game::default(), Duration::ZERO);
    for (tag, bytes) in parts(input) {
        now += TICK * u32::from(tag >> 1).pow(2);
        let poses = client.poses_received();
        if client.receive(now, channel(tag), bytes).is_err() && channel(tag) == Channel::Unreliable {
            assert_eq!((client.drain_changes().count(), client.poses_received()), (0, poses));
        }
        client.update(now);
        game.follow(&mut client);
        client.send_input_bytes(&[tag]).unwrap();
        client.flush().for_each(drop);
    }
    client.reset();
    game.follow(&mut client);

    if let Ok(mut client) = Clip::from_bytes(input).and_then(|clip| Client::playing(&clip)) {
        for ticks in [0, 1, 7, 30, u32::MAX] {
            client.update(TICK * ticks);
            game.follow(&mut client);
        }
    }
});

/// What a game knows from the changes alone, and the arrays that it draws figures from.
#[derive(Default)]
struct Game {
    held: BTreeSet<NetId>,
    covered: BTreeSet<NetId>,
    marked: BTreeSet<NetId>,
    figures: FigureArrays,
}

impl Game {
    fn follow(&mut self, client: &mut Client) {
        for change in client.drain_changes() {
            let is_in_order = match change {
                Change::Entered { net_id, .. } => {
                    self.held.insert(net_id)
                        && !self.marked.contains(&net_id)
                        && !self.covered.contains(&net_id)
                }
                Change::Left { net_id, .. } => self.held.remove(&net_id) || self.covered.remove(&net_id),
                Change::Covered { net_id } => self.held.remove(&net_id) && self.covered.insert(net_id),
                Change::Uncovered { net_id } => self.covered.remove(&net_id) && self.held.insert(net_id),
                Change::MarkerAdded { net_id, .. } => {
                    self.marked.insert(net_id) && !self.held.contains(&net_id)
                }
                Change::MarkerRemoved { net_id, .. } => self.marked.remove(&net_id),
                Change::Boarded { net_id, .. }
                | Change::Attribute { net_id, .. }
                | Change::Component { net_id, .. } => {
                    self.held.contains(&net_id) || self.covered.contains(&net_id)
                }
                Change::Event(ref event) => event.subject.is_none_or(|subject| self.held.contains(&subject)),
                _ => true,
            };
            assert!(is_in_order, "{change:?}");
        }
        assert_eq!(
            (client.replicas().count(), client.markers().count()),
            (self.held.len(), self.marked.len())
        );
        for replica in client.replicas() {
            assert!(self.held.contains(&replica.net_id()));
            [replica.pose(), replica.latest_pose()].into_iter().for_each(assert_drawable);
        }
        client.covered_replicas().for_each(|replica| assert_drawable(replica.pose()));
        client.markers().for_each(|marker| assert_drawable(marker.pose()));
        crowd::draw(client, &mut self.figures);
    }
}

/// The golden session's world and a crowd, up to every eighth tick, from tick 0 and from near the last 32-bit one.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for start in [Duration::ZERO, TICK * (u32::MAX - 9)] {
        let (welcome, inputs) = crowd::session(start).unwrap();
        for input in inputs {
            let mut seed = Vec::new();
            push_part(&mut seed, tag(Channel::Reliable, 0), &welcome);
            seeds.push([seed, input].concat());
        }
        let (mut play, mut client, mut input) = (Play::new().unwrap(), Client::new(), Vec::new());
        play.server.record(play.viewer, 2.0).unwrap();
        for tick in 0..TICKS {
            let now = start + TICK * tick as u32;
            play.step(tick).unwrap();
            play.server.tick(now);
            for (index, payload) in play.server.payloads().enumerate() {
                client.receive(now, payload.channel, payload.bytes).unwrap();
                push_part(&mut input, tag(payload.channel, (index == 0).into()), payload.bytes);
            }
            client.send_input_bytes(&[1]).unwrap();
            for (channel, bytes) in client.flush() {
                play.server.receive(play.viewer, channel, bytes).unwrap();
            }
            seeds.extend((tick % 8 == 2).then(|| input.clone()));
        }
        seeds.push(play.server.cut_clip(play.viewer, 1.0).unwrap().bytes().to_vec());
    }
    seeds
}
