//! Several network threads on one port.

use std::net::{Ipv6Addr, SocketAddr, UdpSocket};

use sightline::PlayerId;
use sightline_net::{
    Admission, Certificate, Claims, CloseReason, Credential, Error, Listener, ListenerOptions, SigningKey,
};

use crate::rig::{Rig, options};

/// Gives its one client another address whenever it is told to.
struct Nat {
    inside: UdpSocket,
    outside: UdpSocket,
    client: Option<SocketAddr>,
}

impl Nat {
    fn new() -> Self {
        Self { inside: socket(), outside: socket(), client: None }
    }

    fn forward(&mut self, server: SocketAddr) {
        let mut packet = [0; 2048];
        while let Ok((size, client)) = self.inside.recv_from(&mut packet) {
            self.client = Some(client);
            self.outside.send_to(&packet[..size], server).unwrap();
        }
        while let Ok(size) = self.outside.recv(&mut packet) {
            self.inside.send_to(&packet[..size], self.client.unwrap()).unwrap();
        }
    }
}

fn socket() -> UdpSocket {
    UdpSocket::bind("127.0.0.1:0").inspect(|socket| socket.set_nonblocking(true).unwrap()).unwrap()
}

#[test]
fn clients_of_every_thread_keep_playing_when_their_addresses_change() {
    play_while_moving(options());
}

#[test]
fn they_do_so_too_where_the_threads_have_to_share_one_socket() {
    play_while_moving(options().one_socket());
}

fn play_while_moving(options: ListenerOptions) {
    let (mut rig, mut nats) = (Rig::new(options), Vec::from_iter((0..16).map(|_| Nat::new())));
    for (index, nat) in nats.iter().enumerate() {
        rig.dial(&rig.target_via(nat.inside.local_addr().unwrap()), Credential::Name(index.to_string()));
    }
    for _ in 0..3 {
        // Each round's newcomers reach a client only through its present address.
        rig.spawn_walkers(2);
        rig.until(|rig| {
            nats.iter_mut().for_each(|nat| nat.forward(rig.listener.address()));
            nats.iter().enumerate().all(|(index, nat)| {
                let address = || rig.listener.session(rig.player_id(index)).unwrap().address();
                rig.players[index].client.replica_count() == nats.len() + rig.walkers.len()
                    && address() == nat.outside.local_addr().unwrap()
            })
        });
        nats.iter_mut().for_each(|nat| nat.outside = socket());
    }
    assert_eq!(rig.history(), ["joining"; 16]);
}

#[test]
fn a_second_listener_cannot_share_the_port() {
    for (first, second) in [(1, 3), (3, 1), (3, 3)] {
        let first = Listener::bind(options().net_threads(first)).unwrap();
        let second = Listener::bind(options().net_threads(second).address(first.address()));
        assert!(matches!(second, Err(Error::AddressInUse(_))), "{second:?}");
        assert!(UdpSocket::bind(first.address()).is_err());
    }
}

#[test]
fn a_senseless_number_of_threads_is_refused_by_name() {
    for threads in [0, 257] {
        let error = Listener::bind(options().net_threads(threads)).unwrap_err().to_string();
        assert!(error.contains("net_threads") && error.contains("1 to 256"), "{error}");
    }
}

#[test]
fn a_token_that_one_thread_has_taken_is_refused_by_all() {
    let key = SigningKey::generate().unwrap();
    let admission = Admission::tokens([key.verifying_key()]);
    let mut rig = Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), admission).net_threads(3));
    let token = Credential::Token(key.issue(&Claims::new(PlayerId(7), "Ada")).unwrap());
    for _ in 0..12 {
        rig.dial(&rig.target(), token.clone());
    }
    rig.until(|rig| rig.listener.metrics().closes(CloseReason::ReusedToken) == 11 && rig.pawns.len() == 1);
    assert_eq!(rig.history(), ["joining"]);
}

#[test]
fn a_listener_on_every_address_answers_ipv4_and_ipv6_from_the_one_that_was_called() {
    let mut rig = Rig::new(options().net_threads(1).address((Ipv6Addr::UNSPECIFIED, 0)));
    let port = rig.listener.address().port();
    // Only Linux has all of 127.0.0.0/8 on loopback. Two in a row from one address are sent in one call.
    let other = if cfg!(target_os = "linux") { "127.0.0.2" } else { "127.0.0.1" };
    for (index, host) in ["127.0.0.1", other, other, "[::1]", "[::1]"].into_iter().enumerate() {
        let address: SocketAddr = format!("{host}:{port}").parse().unwrap();
        rig.join_with(&rig.target_via(address), Credential::Name(index.to_string()));
        let seen = rig.listener.session(rig.player_id(index)).unwrap().address();
        assert_eq!((seen.is_ipv4(), seen.ip().is_loopback()), (address.is_ipv4(), true));
    }
    rig.spawn_walkers(3);
    (0..5).for_each(|index| rig.until_converged(index));
}
