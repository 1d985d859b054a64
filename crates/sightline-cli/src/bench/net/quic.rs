//! The real transport: a listener, and `sightline bots`.

use sightline::{Entity, Server};
use sightline_net::{Admission, Certificate, Limits, Listener, ListenerOptions, PlayerEvent};

use super::Transport;
use super::clients::Clients;
use crate::failure::Failure;

impl Transport for Listener {
    fn start(count: u32) -> Result<(Self, Clients), Failure> {
        let mut limits = Limits::default();
        limits.max_players = count as usize;
        let listener =
            Listener::bind(ListenerOptions::new(Certificate::generate()?, Admission::open()).limits(limits))?;
        let (address, hash) = (listener.address(), listener.certificate_hash());
        let command = format!("bots {address} --pin {hash} --count {count} --seconds 86400 --no-decode");
        Ok((listener, Clients::start(&command)?))
    }

    fn receive(&mut self, server: &mut Server, vacant: &mut Vec<Entity>) -> Result<(), Failure> {
        for event in Listener::receive(self, server) {
            match event {
                PlayerEvent::Joining { player, .. } => _ = self.accept(server, player, vacant.pop())?,
                PlayerEvent::Disconnected { closed, .. } => {
                    return Err(Failure::Run(format!("a bot was dropped: {closed}")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn send(&mut self, server: &Server) -> Result<(), Failure> {
        Listener::send(self, server);
        Ok(())
    }

    fn packets_sent(&self) -> u64 {
        self.metrics().packets_sent()
    }
}
