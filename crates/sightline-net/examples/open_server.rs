//! The smallest server that clients can join: anyone may, and every pawn walks in a circle.
//!
//! `cargo run -p sightline-net --example open_server -- [SECONDS]`

use std::collections::HashSet;
use std::error::Error;
use std::time::{Duration, Instant};

use sightline::{Config, Pose, Server, Spawn};
use sightline_net::http::{HttpServer, Response, Routes};
use sightline_net::{Admission, Certificate, Listener, ListenerOptions, PlayerEvent};

fn main() -> Result<(), Box<dyn Error>> {
    let seconds = std::env::args().nth(1).map_or(Ok(u32::MAX), |seconds| seconds.parse())?;
    let mut server = Server::new(Config::default())?;
    let mut listener = Listener::bind(ListenerOptions::new(Certificate::generate()?, Admission::open()))?;

    let (address, hash) = (listener.address(), listener.certificate_hash());
    let directions = format!("sightline bots {address} --pin {hash}\n");
    let routes = Routes::new().monitoring(listener.metrics());
    let http =
        HttpServer::bind(([127, 0, 0, 1], 0), routes.get("/", move |_| Response::text(200, &directions)))?;
    println!("address {address}\nhash {hash}\nmetrics http://{}/metrics", http.address());

    let (start, tick_rate) = (Instant::now(), server.config().tick_rate);
    let mut pawns = HashSet::new();
    for tick in 1..=seconds.saturating_mul(tick_rate) {
        for event in listener.receive(&mut server) {
            match event {
                PlayerEvent::Joining { player, name, .. } => {
                    println!("{name} joins");
                    let pawn = server.world_mut().spawn(Spawn::at([0.0; 3]))?;
                    listener.accept(&mut server, player, pawn)?;
                    pawns.insert(pawn);
                }
                PlayerEvent::Disconnected { closed, .. } => println!("a connection ends: {closed}"),
                PlayerEvent::Left { pawn: Some(pawn), .. } => {
                    server.world_mut().despawn(pawn)?;
                    pawns.remove(&pawn);
                }
                _ => {}
            }
        }
        for &pawn in &pawns {
            let angle = start.elapsed().as_secs_f64() / 10.0 + server.world().net_id(pawn)?.get() as f64;
            server.world_mut().set_pose(pawn, Pose::at([50.0 * angle.cos(), 0.0, 50.0 * angle.sin()]))?;
        }
        listener.tick(&mut server, start.elapsed());
        std::thread::sleep((Duration::from_secs(tick.into()) / tick_rate).saturating_sub(start.elapsed()));
    }
    Ok(())
}
