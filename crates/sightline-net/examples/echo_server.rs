//! Echoes each message as an event, and prints what happens. The messages `kick` and `stop` close the connection
//! in the tick of their echo, which still arrives. The browser client's tests play against it.

use std::time::{Duration, Instant};

use sightline::{Channel, Config, Server};
use sightline_net::{Admission, Certificate, Listener, ListenerOptions, PlayerEvent, WebSocketOptions};

const ECHO: u16 = 1;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut server = Server::new(Config::default())?;
    let options = ListenerOptions::new(Certificate::generate()?, Admission::open());
    let mut listener = Listener::bind(options.websocket(WebSocketOptions::development()))?;
    println!("https://{} {}", listener.address(), listener.certificate_hash());

    let (start, mut is_stopping) = (Instant::now(), false);
    while !is_stopping {
        for event in listener.receive(&mut server) {
            match event {
                PlayerEvent::Joining { player, .. } => _ = listener.accept(&mut server, player, None)?,
                PlayerEvent::Disconnected { closed, .. } => println!("{}", closed.reason.label()),
                _ => {}
            }
        }
        let players: Vec<_> = listener.sessions().map(|it| (it.player(), it.viewer())).collect();
        for (player, viewer) in players {
            while let Some(message) = server.viewer_mut(viewer)?.next_message() {
                println!("{} bytes", message.bytes().len());
                server.viewer_mut(viewer)?.emit_bytes(ECHO, Channel::Reliable, message.bytes())?;
                is_stopping |= message.bytes() == b"stop";
                if message.bytes() == b"kick" {
                    listener.kick(&mut server, player, "as you wish");
                    break;
                }
            }
        }
        listener.tick(&mut server, start.elapsed());
        std::thread::sleep(Duration::from_secs(1) / server.config().tick_rate);
    }
    listener.shutdown("as you wish");
    Ok(())
}
