//! Three listeners that pass their players on as a mesh's gateways do, and print where each one joins. Any message
//! drains its sender's gateway, and after the message `full` the next ticket is turned away. The browser client's
//! tests play against it.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::time::{Duration, Instant};

use sightline::{Config, Server};
use sightline_net::{
    Admission, Certificate, CloseReason, Listener, ListenerOptions, PlayerEvent, Proof, Ruling,
    WebSocketOptions,
};

fn open_gateway() -> Result<(Server, Listener), Box<dyn Error>> {
    let options = ListenerOptions::new(Certificate::generate()?, Admission::open());
    Ok((Server::new(Config::default())?, Listener::bind(options.websocket(WebSocketOptions::development()))?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut gateways = vec![open_gateway()?, open_gateway()?, open_gateway()?];
    println!("https://{} {}", gateways[0].1.address(), gateways[0].1.certificate_hash());

    let (start, mut holders, mut is_full) = (Instant::now(), HashMap::new(), false);
    while !gateways.is_empty() {
        let all: Vec<_> = gateways.iter().filter_map(|(_, listener)| listener.as_alternate(None)).collect();
        let mut draining = None;
        for (index, (server, listener)) in gateways.iter_mut().enumerate() {
            listener.set_alternates([&all[..index], &all[index + 1..]].concat());
            for event in listener.receive_relayed(server, HashSet::new()) {
                if let PlayerEvent::Joining { player, name, .. } = event {
                    println!("{name} at {}", listener.address());
                    holders.insert(player, (listener.ticket_digest(player), name));
                    listener.accept(server, player, None)?;
                }
            }
            for (id, proof) in listener.take_proofs() {
                // Open admission has no tokens.
                let Proof::Ticket { player, digest } = proof else { continue };
                let ruling = match holders.get(&player).filter(|(known, _)| *known == Some(digest)) {
                    _ if std::mem::take(&mut is_full) => {
                        Ruling::Refused(CloseReason::Full, "as you wish".into())
                    }
                    Some((_, name)) => Ruling::Holder { name: name.clone(), account: None },
                    None => Ruling::Refused(CloseReason::ExpiredTicket, "join anew".into()),
                };
                listener.rule(id, ruling);
            }
            for session in listener.sessions() {
                if let Some(message) = server.viewer_mut(session.viewer())?.next_message() {
                    (draining, is_full) = (Some(index), message.bytes() == b"full");
                }
            }
            listener.tick(server, start.elapsed());
        }
        if let Some(index) = draining {
            gateways.remove(index).1.drain("as you wish");
        }
        std::thread::sleep(Duration::from_secs(1) / Config::default().tick_rate);
    }
    Ok(())
}
