//! The inspector, over HTTP on loopback.

use std::cell::Cell;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use sightline::sim::Acknowledger;
use sightline::{
    Audience, Channel, Config, Entity, NetId, PlayerId, Scope, Server, Spawn, ViewerId, ViewerRef,
};
use sightline_net::inspector::{Annotations, Inspector, InspectorOptions, Outline};

const LOCAL: &str = "Host: localhost";
/// Players from here on are bots.
const FIRST_BOT: u64 = 1000;
const TOKEN: &str = "correct-horse-battery";

#[derive(Default)]
struct Labels {
    asked: Cell<usize>,
}

impl Annotations for Labels {
    fn entity_label(&self, _: Entity) -> Option<String> {
        self.asked.set(self.asked.get() + 1);
        Some(format!("<script>{}", "€".repeat(100)))
    }

    fn viewer_label(&self, viewer: ViewerId) -> Option<String> {
        Some(format!("Viewer {}.", viewer.to_bits()))
    }

    fn is_bot(&self, viewer: ViewerRef<'_>) -> bool {
        viewer.player().is_some_and(|player| player.0 >= FIRST_BOT)
    }

    fn outlines(&self, _: Scope) -> Vec<Outline> {
        vec![Outline::new([0.0; 2], [9.0; 2], "here"), Outline::new([900.0; 2], [999.0; 2], "elsewhere")]
    }
}

/// A viewer, and a hidden entity beside its pawn.
struct Game {
    server: Server,
    inspector: Inspector,
    labels: Labels,
}

impl Game {
    fn new(options: InspectorOptions) -> Self {
        let mut server = Server::new(Config::default()).unwrap();
        let pawn = server.world_mut().spawn(Spawn::at([0.0; 3]).net_id(NetId::new(1).unwrap())).unwrap();
        let rogue = Spawn::at([3.0, 0.0, 4.0]).net_id(NetId::new(u64::MAX).unwrap());
        server.world_mut().spawn(rogue.audience(Audience::Cleared(2))).unwrap();
        server.add_viewer(pawn).unwrap();
        server.tick(Duration::ZERO);
        Self { server, inspector: Inspector::bind(options).unwrap(), labels: Labels::default() }
    }

    fn join(&mut self, player: u64) -> ViewerId {
        let viewer = self.server.add_viewer(None).unwrap();
        self.server.viewer_mut(viewer).unwrap().set_player(Some(PlayerId(player)));
        viewer
    }

    fn play(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.server.tick(Duration::from_secs(self.server.world().tick() + 1) / 30);
            self.inspector.observe(&self.server, Duration::from_millis(2), &self.labels);
        }
    }

    fn get(&mut self, target: &str, headers: &[&str]) -> String {
        let mut stream = TcpStream::connect(self.inspector.address()).unwrap();
        let request = format!("GET {target} HTTP/1.1\r\n{}\r\n\r\n", headers.join("\r\n"));
        stream.write_all(request.as_bytes()).unwrap();
        let page = thread::spawn(move || {
            let mut response = String::new();
            stream.read_to_string(&mut response).map(|_| response)
        });
        while !page.is_finished() {
            self.inspector.observe(&self.server, Duration::from_millis(2), &self.labels);
            thread::sleep(Duration::from_millis(1));
        }
        page.join().unwrap().unwrap()
    }

    fn status(&mut self, target: &str, headers: &[&str]) -> u16 {
        self.get(target, headers).split(' ').nth(1).unwrap().parse().unwrap()
    }

    fn snapshot(&mut self, query: &str) -> Value {
        let response = self.get(&format!("/snapshot?{query}"), &[LOCAL]);
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

#[test]
fn it_maps_and_explains_an_entity_that_the_viewer_may_not_see() {
    let snapshot = Game::new(InspectorOptions::new()).snapshot(&format!("entity={}", u64::MAX));
    let dots = snapshot["map"]["dots"].as_array().unwrap();
    let tiers: Vec<_> = dots.iter().map(|dot| json!([dot["id"], dot["tier"]])).collect();
    assert_eq!(tiers, [json!([u64::MAX.to_string(), "unseen"]), json!(["1", "near"])]);
    assert_eq!(snapshot["selected"]["explanation"]["reason"]["rule"], "not_in_audience");
    assert_eq!(snapshot["selected"]["name"], format!("<script>{}", "€".repeat(24)));
    assert_eq!(snapshot["map"]["zones"], json!([{ "min": [0.0, 0.0], "max": [9.0, 9.0], "owner": "here" }]));
}

#[test]
fn on_loopback_it_refuses_another_host_and_another_site() {
    let mut game = Game::new(InspectorOptions::new());
    assert!(game.inspector.address().ip().is_loopback());
    assert_eq!(game.status("/snapshot", &["Host: game.example"]), 403);
    assert_eq!(game.status("/snapshot", &[LOCAL, "Sec-Fetch-Site: cross-site"]), 403);
    assert_eq!(game.labels.asked.get(), 0);
    assert!(game.get("/", &[LOCAL]).contains("Content-Security-Policy: default-src 'self'"));
}

#[test]
fn it_does_not_leave_loopback_without_a_good_token() {
    let options = InspectorOptions::new().address(([0, 0, 0, 0], 0));
    assert!(Inspector::bind(options.clone()).unwrap_err().to_string().contains("needs a token"));
    assert!(Inspector::bind(options.token("short")).unwrap_err().to_string().contains("at least 16"));
}

#[test]
fn with_a_token_only_its_bearer_gets_a_snapshot() {
    let mut game = Game::new(InspectorOptions::new().token(TOKEN));
    assert_eq!(game.status("/snapshot", &[LOCAL]), 401);
    assert_eq!(game.status("/snapshot", &[LOCAL, "Authorization: Bearer correct-horse"]), 401);
    assert_eq!(game.status("/snapshot", &[LOCAL, &format!("Authorization: Bearer {TOKEN}")]), 200);
    assert!(game.inspector.url().ends_with(TOKEN) && !format!("{:?}", game.inspector).contains(TOKEN));
}

#[test]
fn a_senseless_question_is_refused_and_a_stale_one_is_answered() {
    let mut game = Game::new(InspectorOptions::new());
    assert!(game.get("/snapshot?x=NaN&z=0", &[LOCAL]).contains("\"x\" must be a position"));
    assert_eq!(game.status("/snapshot?reach=0", &[LOCAL]), 400);
    let snapshot = game.snapshot("viewer=77&entity=77");
    assert!(snapshot["selected"].is_null() && snapshot["view"].is_null());
}

#[test]
fn a_player_is_followed_across_connections_and_nobody_stands_in_for_it() {
    let mut game = Game::new(InspectorOptions::new());
    let first = game.join(7);
    let question = format!("viewer={}&player=7", first.to_bits());
    assert_eq!(game.snapshot(&question)["view"]["id"], first.to_bits().to_string());

    game.server.remove_viewer(first).unwrap();
    let stranger = game.join(8);
    assert!(game.snapshot(&question)["view"].is_null());
    assert!(game.snapshot(&format!("viewer={}&player=7", stranger.to_bits()))["view"].is_null());

    let second = game.join(7);
    assert_eq!(game.snapshot(&question)["view"]["id"], second.to_bits().to_string());
}

#[test]
fn it_opens_on_a_person_among_bots_and_finds_any_viewer_by_name() {
    let mut game = Game::new(InspectorOptions::new());
    game.server = Server::new(Config::default()).unwrap();
    let bots: Vec<_> = (FIRST_BOT..FIRST_BOT + 300).map(|player| game.join(player)).collect();
    game.join(7);
    let snapshot = game.snapshot("");
    assert!(snapshot["view"]["player"] == "7" && snapshot["viewers"][0]["player"] == "7");
    assert_eq!(snapshot["has_more_viewers"], true);

    let snapshot = game.snapshot(&format!("name=VIEWER+{}.", bots[299].to_bits()));
    assert_eq!(snapshot["viewers"][0]["player"], (FIRST_BOT + 299).to_string());
    assert_eq!(snapshot["has_more_viewers"], false);
}

#[test]
fn the_rings_stand_wherever_the_viewer_looks_from_and_have_the_entitys_own_range() {
    let mut game = Game::new(InspectorOptions::new());
    let spectator = game.join(7);
    let focus = sightline::Focus::point([500.0, 9.0, -40.0]);
    game.server.viewer_mut(spectator).unwrap().set_foci(&[focus]).unwrap();
    let tower = Spawn::at([0.0; 3]).net_id(NetId::new(5).unwrap()).range(700.0);
    game.server.world_mut().spawn(tower).unwrap();
    game.play(1);
    let snapshot = game.snapshot("player=7&entity=5");
    assert_eq!(snapshot["map"]["centre"], json!([500.0, -40.0]));
    assert_eq!(snapshot["view"]["vantages"][0]["min"], json!([500.0, -40.0]));
    assert_eq!(snapshot["selected"]["range"], 700.0);
}

#[test]
fn the_charts_join_neither_two_visits_nor_two_servers() {
    let mut game = Game::new(InspectorOptions::new());
    let run = game.snapshot("")["run"].take();
    game.play(1000);
    assert_eq!(game.snapshot("")["ticks"], json!([]));
    game.play(3);
    let ticks = game.snapshot("since=1001")["ticks"].take();
    assert_eq!(ticks.as_array().unwrap().len(), 3, "a tick counts once, however often it is observed");

    game.server = Server::new(Config::default()).unwrap();
    let snapshot = game.snapshot("");
    assert!(snapshot["run"] != run && snapshot["ticks"] == json!([]));
}

#[test]
fn nothing_is_gathered_while_nobody_looks() {
    let mut game = Game::new(InspectorOptions::new());
    for tick in 1..50 {
        game.server.tick(Duration::from_millis(33 * tick));
        game.inspector.observe(&game.server, Duration::ZERO, &game.labels);
    }
    assert_eq!(game.labels.asked.get(), 0);
    assert_eq!(game.snapshot("")["ticks"], json!([]));
    assert_eq!(game.snapshot("")["ticks"][0]["milliseconds"], 2.0);
}

#[test]
fn it_counts_maps_and_explains_a_whole_crowd() {
    let (mut game, mut config) = (Game::new(InspectorOptions::new()), Config::default());
    config.crowd.radius = 700.0;
    game.server = Server::new(config).unwrap();
    let world = game.server.world_mut();
    let pawn = world.spawn(Spawn::at([0.0; 3])).unwrap();
    for number in 1..=10_000_u16 {
        let place = [200.0 + f64::from(number % 100), 0.0, f64::from(number / 100)];
        world.spawn(Spawn::at(place).net_id(NetId::new(number.into()).unwrap()).look(number)).unwrap();
    }
    world.spawn(Spawn::at([200.0, 0.0, 0.0]).audience(Audience::Cleared(2))).unwrap();
    let viewer = game.server.add_viewer(pawn).unwrap();
    game.snapshot("");
    let mut client = Acknowledger::default();
    for _ in 0..120 {
        game.play(1);
        game.server.payloads().for_each(|payload| client.receive(payload.channel, payload.bytes).unwrap());
        client
            .flush()
            .into_iter()
            .for_each(|ack| game.server.receive(viewer, Channel::Unreliable, ack).unwrap());
    }

    let snapshot = game.snapshot("reach=400&entity=77");
    let dots = snapshot["map"]["dots"].as_array().unwrap();
    let count = |tier| dots.iter().filter(|dot| dot["tier"] == tier).count();
    assert_eq!(["near", "crowd", "unseen"].map(count), [1, 10_000, 1]);
    assert!(snapshot["view"]["figures"] == 10_000 && snapshot["map"]["sampled"] == false);
    assert!(snapshot["view"]["crowd_period_seconds"].as_f64().unwrap() > 0.0);
    assert!(snapshot["ticks"][0]["crowd_bytes"].as_u64().unwrap() > 0);
    assert_eq!(snapshot["selected"]["look"], 77);
    assert_eq!(snapshot["selected"]["explanation"]["figure"]["status"], "shown");
}

#[test]
fn a_huge_world_is_sampled() {
    let mut game = Game::new(InspectorOptions::new());
    for index in 0..120_000 {
        game.server.world_mut().spawn(Spawn::at([f64::from(index), 0.0, 500.0])).unwrap();
    }
    let map = game.snapshot("reach=1000000")["map"].take();
    assert_eq!(map["sampled"], true);
    assert!((2000..=4001).contains(&map["dots"].as_array().unwrap().len()));
}
