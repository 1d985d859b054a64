//! The real transport: a listener, and `sightline bots`.

use sightline::{Entity, Server};
use sightline_net::{Admission, Certificate, Limits, Listener, ListenerOptions, PlayerEvent};

use super::clients::Clients;
use super::results::Counts;
use super::{NetArgs, Transport};
use crate::failure::Failure;

pub(super) struct Quic {
    listener: Listener,
    dropped: u32,
}

impl Transport for Quic {
    fn start(args: &NetArgs, _: u32) -> Result<(Self, Clients), Failure> {
        let (count, mut limits) = (args.clients, Limits::default());
        limits.max_players = count as usize;
        let options = ListenerOptions::new(Certificate::generate()?, Admission::open()).limits(limits);
        let threads = args.net_threads.into_iter().map(usize::from);
        let listener = Listener::bind(threads.fold(options, ListenerOptions::net_threads))?;
        let (address, hash) = (listener.address(), listener.certificate_hash());
        let command = format!(
            "bots {address} --pin {hash} --count {count} --seconds 604800 --no-decode --transport quic"
        );
        Ok((Self { listener, dropped: 0 }, Clients::start(&command)?))
    }

    fn receive(&mut self, server: &mut Server, vacant: &mut Vec<Entity>) -> Result<(), Failure> {
        for event in self.listener.receive(server) {
            match event {
                PlayerEvent::Joining { player, .. } => {
                    _ = self.listener.accept(server, player, vacant.pop())?
                }
                PlayerEvent::Disconnected { .. } => self.dropped += 1,
                _ => {}
            }
        }
        Ok(())
    }

    fn send(&mut self, server: &Server) -> Result<(), Failure> {
        self.listener.send(server);
        Ok(())
    }

    fn counts(&self) -> Counts {
        let metrics = self.listener.metrics();
        Counts {
            packets_sent: metrics.packets_sent(),
            packets_received: metrics.packets_received(),
            shed_datagrams: metrics.shed_datagrams(),
            net_threads: metrics.net_thread_cpu(),
            dropped: self.dropped,
        }
    }
}
