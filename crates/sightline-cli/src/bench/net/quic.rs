//! The real transport: a listener, and `sightline bots`.

use sightline::{Entity, Server};
use sightline_net::{Admission, Certificate, Limits, Listener, ListenerOptions, PlayerEvent};

use super::Transport;
use super::clients::Clients;
use crate::failure::Failure;

pub(super) struct Quic {
    listener: Listener,
    clients: Clients,
}

impl Quic {
    pub(super) fn start(count: u32) -> Result<Self, Failure> {
        let mut limits = Limits::default();
        limits.max_players = count as usize;
        let listener =
            Listener::bind(ListenerOptions::new(Certificate::generate()?, Admission::open()).limits(limits))?;
        let (address, hash) = (listener.address(), listener.certificate_hash());
        let clients = Clients::start(&format!(
            "bots {address} --pin {hash} --count {count} --seconds 86400 --no-decode"
        ))?;
        Ok(Self { listener, clients })
    }
}

impl Transport for Quic {
    fn receive(&mut self, server: &mut Server, vacant: &mut Vec<Entity>) -> Result<(), Failure> {
        for event in self.listener.receive(server) {
            match event {
                PlayerEvent::Joining { player, .. } => {
                    _ = self.listener.accept(server, player, vacant.pop())?
                }
                PlayerEvent::Disconnected { closed, .. } => {
                    return Err(Failure::Run(format!("a bot was dropped: {closed}")));
                }
                _ => {}
            }
        }
        self.clients.ensure_running()
    }

    fn send(&mut self, server: &Server) -> Result<(), Failure> {
        self.listener.send(server);
        Ok(())
    }

    fn packets_sent(&self) -> u64 {
        self.listener.metrics().packets_sent()
    }
}
