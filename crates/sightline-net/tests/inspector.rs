//! The inspector, over HTTP on loopback.

use std::cell::Cell;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use sightline::{Audience, Config, Entity, NetId, Scope, Server, Spawn};
use sightline_net::inspector::{Annotations, Inspector, InspectorOptions, Outline};

const LOCAL: &str = "Host: localhost";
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
        let pawn = server.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
        let rogue = Spawn::at([3.0, 0.0, 4.0]).net_id(NetId::new(u64::MAX).unwrap());
        server.world_mut().spawn(rogue.audience(Audience::Cleared(2))).unwrap();
        server.add_viewer(pawn).unwrap();
        server.tick(Duration::ZERO);
        Self { server, inspector: Inspector::bind(options).unwrap(), labels: Labels::default() }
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
    assert!(snapshot["selected"].is_null() && snapshot["view"]["held"] == 1);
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
fn a_huge_world_is_sampled() {
    let mut game = Game::new(InspectorOptions::new());
    for index in 0..120_000 {
        game.server.world_mut().spawn(Spawn::at([f64::from(index), 0.0, 500.0])).unwrap();
    }
    let map = game.snapshot("reach=1000000")["map"].take();
    assert_eq!(map["sampled"], true);
    assert!((2000..=4001).contains(&map["dots"].as_array().unwrap().len()));
}
