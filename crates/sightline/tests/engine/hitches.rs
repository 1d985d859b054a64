//! A client or a server that loses time.

use std::time::Duration;

use sightline::{Channel, Client, Config, Entity, NetId, Server, Spawn, ViewerId};

use crate::scene::east;

const STRIDE: f64 = 0.125;

/// A pawn that walks east with whatever `walkers` there are, and a client whose frames are one tick long.
struct Pair {
    server: Server,
    client: Client,
    viewer: ViewerId,
    pawn: Entity,
    /// Each with its distance from the pawn.
    walkers: Vec<(Entity, f64)>,
    frames: u32,
    unread: Vec<(Channel, Vec<u8>)>,
}

impl Pair {
    fn new() -> Self {
        let mut server = Server::new(Config::default()).unwrap();
        let pawn = server.world_mut().spawn(Spawn::at(east(0.0))).unwrap();
        let viewer = server.add_viewer(pawn).unwrap();
        let mut pair = Self {
            server,
            client: Client::new(),
            viewer,
            pawn,
            walkers: Vec::new(),
            frames: 0,
            unread: Vec::new(),
        };
        (0..150).for_each(|_| pair.frame(true, true));
        pair
    }

    fn frame(&mut self, server_runs: bool, client_runs: bool) {
        self.frames += 1;
        let now = Duration::from_secs(1) * self.frames / 30;
        if server_runs {
            let world = self.server.world_mut();
            world.set_pose(self.pawn, east(world.tick() as f64 * STRIDE)).unwrap();
            for &(walker, ahead) in &self.walkers {
                world.set_pose(walker, east(ahead + world.tick() as f64 * STRIDE)).unwrap();
            }
            self.server.tick(now);
            self.unread.extend(self.server.payloads().map(|sent| (sent.channel, sent.bytes.to_vec())));
        }
        if client_runs {
            self.unread
                .drain(..)
                .for_each(|(channel, bytes)| self.client.receive(now, channel, &bytes).unwrap());
            self.client.update(now);
            self.client
                .flush()
                .for_each(|(channel, bytes)| self.server.receive(self.viewer, channel, bytes).unwrap());
        }
    }

    fn add_walker(&mut self, spawn: Spawn, ahead: f64) -> (Entity, NetId) {
        let walker = self.server.world_mut().spawn(spawn).unwrap();
        self.walkers.push((walker, ahead));
        (walker, self.server.world().net_id(walker).unwrap())
    }

    fn drawn(&self) -> f64 {
        self.client.pawn().unwrap().pose().position[0]
    }

    /// How many ticks behind the server the client draws.
    fn delay(&self) -> f64 {
        self.server.world().tick() as f64 - self.client.render_time().unwrap().ticks()
    }
}

#[test]
fn after_a_long_frame_a_client_is_current_at_once() {
    for hitch in [5, 15, 24, 30, 45, 90] {
        let mut pair = Pair::new();
        (0..hitch).for_each(|_| pair.frame(true, false));
        for _ in 0..150 {
            pair.frame(true, true);
            assert!((1.9..3.0).contains(&pair.delay()), "{} behind after {hitch}", pair.delay());
        }
    }
}

#[test]
fn after_the_server_has_lost_time_nothing_is_drawn_going_back_and_rewind_soon_works() {
    for hitch in [5, 9, 15, 30, 300] {
        let mut pair = Pair::new();
        (0..hitch).for_each(|_| pair.frame(false, true));
        for tick in 1..150 {
            let before = pair.drawn();
            pair.frame(true, true);
            assert!(pair.drawn() >= before, "on tick {tick} after {hitch}");
            assert!(
                tick < 3 || (0.0..4.0).contains(&pair.delay()),
                "{} on tick {tick} after {hitch}",
                pair.delay()
            );
        }
    }
}

#[test]
fn a_server_that_keeps_a_fifth_behind_is_drawn_without_going_back() {
    let mut pair = Pair::new();
    for frame in 0..900 {
        let before = pair.drawn();
        pair.frame(frame % 5 != 0, true);
        assert!(pair.drawn() >= before, "on frame {frame}");
        assert!(frame < 90 || (0.0..15.0).contains(&pair.delay()), "{} on frame {frame}", pair.delay());
    }
}

#[test]
fn markers_and_thinned_entities_do_not_go_back_after_the_server_has_lost_time() {
    for hitch in [5, 15, 40] {
        let mut pair = Pair::new();
        let (entity, tower) = pair.add_walker(Spawn::at(east(900.0)), 900.0);
        pair.server.world_mut().set_far_radius(entity, Some(5000.0)).unwrap();
        let (orc, orc_id) = pair.add_walker(Spawn::at(east(80.0)), 60.0);
        pair.server.viewer_mut(pair.viewer).unwrap().set_interval(orc, 12).unwrap();
        (0..150).for_each(|_| pair.frame(true, true));
        let drawn = |client: &Client| {
            [client.marker(tower).unwrap().pose(), client.replica(orc_id).unwrap().pose()]
                .map(|it| it.position[0])
        };
        for frame in 0..150 {
            let before = drawn(&pair.client);
            pair.frame(frame >= hitch, true);
            let after = drawn(&pair.client);
            assert!(after[0] >= before[0] && after[1] >= before[1], "{before:?} to {after:?} after {hitch}");
        }
    }
}

#[test]
fn one_that_boards_just_after_a_long_pause_of_the_server_goes_on_moving() {
    let mut pair = Pair::new();
    let (orc, orc_id) = pair.add_walker(Spawn::at(east(20.0)), 0.0);
    let barge = pair.server.world_mut().spawn(Spawn::at(east(0.0))).unwrap();
    (0..30).for_each(|_| pair.frame(true, true));
    (0..300).for_each(|_| pair.frame(false, true));
    pair.server.world_mut().board(orc, barge).unwrap();
    (0..30).for_each(|_| pair.frame(true, true));
    assert_eq!(pair.client.replica(orc_id).unwrap().pose().position[0], pair.drawn());
}
