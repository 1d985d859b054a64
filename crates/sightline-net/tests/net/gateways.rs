//! A few gateways and their clients, with the test's thread as the mesh between them.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::thread::JoinHandle;
use std::time::Instant;

use sightline::{Change, Client, Config, PlayerId, Server};
use sightline_net::{
    Account, Admission, Alternate, Certificate, Claims, CloseReason, Closed, Connection, Credential, Limits,
    Listener, ListenerOptions, PlayerEvent, Proof, ProofId, Ruling, SigningKey, Target, TransportKind, Trust,
};

use crate::rig::{TICK, TIMEOUT};

pub(crate) const ADA: PlayerId = PlayerId(7);

pub(crate) struct Gateway {
    pub(crate) server: Server,
    pub(crate) listener: Listener,
    pub(crate) events: Vec<PlayerEvent>,
    /// All that it has taken.
    pub(crate) proofs: Vec<(ProofId, Proof)>,
}

pub(crate) struct Mesh {
    /// `None` for one that has been drained.
    gateways: Vec<Option<Gateway>>,
    pub(crate) players: Vec<(Connection, Client)>,
    /// How many events the clients have had in all.
    pub(crate) heard: usize,
    /// Whether it answers proofs by itself.
    pub(crate) rules: bool,
    key: SigningKey,
    spent: HashSet<[u8; 32]>,
    tickets: HashMap<PlayerId, [u8; 32]>,
    drains: Vec<JoinHandle<()>>,
    start: Instant,
}

impl Mesh {
    /// Each gateway has all the others as its alternates.
    pub(crate) fn of(count: usize, change: impl Fn(&mut Limits)) -> Self {
        let (key, mut limits) = (SigningKey::generate().unwrap(), Limits::default());
        (limits.handshake_time, limits.idle_time, limits.grace_time) = (TIMEOUT, TIMEOUT, TIMEOUT);
        change(&mut limits);
        let gateway = |_| {
            let admission = Admission::tokens([key.verifying_key()]);
            let options = ListenerOptions::new(Certificate::generate().unwrap(), admission);
            let listener = Listener::bind(options.limits(limits.clone()).net_threads(2)).unwrap();
            let server = Server::new(Config::default()).unwrap();
            Some(Gateway { server, listener, events: Vec::new(), proofs: Vec::new() })
        };
        let mut mesh = Self {
            gateways: (0..count).map(gateway).collect(),
            players: Vec::new(),
            heard: 0,
            rules: true,
            key,
            spent: HashSet::new(),
            tickets: HashMap::new(),
            drains: Vec::new(),
            start: Instant::now(),
        };
        (0..count).for_each(|at| mesh.name(at, &Vec::from_iter((0..count).filter(|&other| other != at))));
        mesh
    }

    pub(crate) fn at(&mut self, gateway: usize) -> &mut Gateway {
        self.gateways[gateway].as_mut().unwrap()
    }

    pub(crate) fn alternate(&mut self, gateway: usize) -> Alternate {
        self.at(gateway).listener.as_alternate(None).unwrap()
    }

    pub(crate) fn name(&mut self, gateway: usize, others: &[usize]) {
        let alternates = others.iter().map(|&other| self.alternate(other)).collect();
        self.at(gateway).listener.set_alternates(alternates);
    }

    pub(crate) fn target_via(&mut self, gateway: usize, address: SocketAddr) -> Target {
        let trust = Trust::pinned(self.at(gateway).listener.certificate_hash());
        Target::new(&address.to_string(), &trust).unwrap().transport(TransportKind::Quic)
    }

    pub(crate) fn target(&mut self, gateway: usize) -> Target {
        let address = self.at(gateway).listener.address();
        self.target_via(gateway, address)
    }

    pub(crate) fn token(&self, player: PlayerId) -> Credential {
        Credential::Token(self.key.issue(&Claims::new(player, "Ada")).unwrap())
    }

    /// Starts a connection, and returns its index.
    pub(crate) fn dial(&mut self, target: &Target, credential: Credential) -> usize {
        self.players.push((Connection::open(target, credential).unwrap(), Client::new()));
        self.players.len() - 1
    }

    pub(crate) fn join(&mut self, target: &Target, player: PlayerId) -> usize {
        let index = self.dial(target, self.token(player));
        self.until(|mesh| mesh.players[index].1.tick_rate().is_some());
        index
    }

    /// A drain waits for its clients, so it has a thread.
    pub(crate) fn drain(&mut self, gateway: usize) {
        let Gateway { listener, .. } = self.gateways[gateway].take().unwrap();
        self.drains.push(std::thread::spawn(|| listener.drain("this gateway is draining")));
    }

    pub(crate) fn step(&mut self) {
        let now = self.start.elapsed();
        for Gateway { server, listener, events, proofs } in self.gateways.iter_mut().flatten() {
            for event in listener.receive_relayed(server, HashSet::new()) {
                if let PlayerEvent::Joining { player, .. } = event {
                    self.tickets.insert(player, listener.ticket_digest(player).unwrap());
                    listener.accept(server, player, None).unwrap();
                }
                events.push(event);
            }
            for (id, proof) in listener.take_proofs() {
                proofs.push((id, proof));
                if self.rules {
                    listener.rule(id, judge(proof, &mut self.spent, &self.tickets));
                }
            }
            listener.tick(server, now);
        }
        std::thread::sleep(TICK);
        for (connection, client) in &mut self.players {
            connection.receive(now, client);
            self.heard += client.drain_changes().filter(|it| matches!(it, Change::Event { .. })).count();
            connection.send(client);
        }
    }

    #[track_caller]
    pub(crate) fn until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < TIMEOUT, "it never happened");
            self.step();
        }
    }

    /// Waits until the first client plays as Ada at this gateway.
    #[track_caller]
    pub(crate) fn until_at(&mut self, gateway: usize) {
        self.until(|mesh| {
            let (connection, client) = &mesh.players[0];
            assert_eq!(connection.status().closed(), None);
            client.tick_rate().is_some() && mesh.at(gateway).listener.session(ADA).is_some()
        });
    }

    #[track_caller]
    pub(crate) fn until_closed(&mut self, index: usize) -> Closed {
        self.until(|mesh| mesh.players[index].0.status().closed().is_some());
        self.players[index].0.status().closed().unwrap().clone()
    }

    /// Waits until a gateway has taken this many proofs, and returns the last.
    #[track_caller]
    pub(crate) fn until_proof(&mut self, gateway: usize, count: usize) -> (ProofId, Proof) {
        self.until(|mesh| mesh.at(gateway).proofs.len() >= count);
        self.at(gateway).proofs[count - 1]
    }
}

impl Drop for Mesh {
    fn drop(&mut self) {
        self.players.clear();
        self.drains.drain(..).for_each(|drain| drain.join().unwrap());
    }
}

pub(crate) fn holder() -> Ruling {
    Ruling::Holder { name: "Ada".into(), account: Some(Account::new("ada@example", "{}").unwrap()) }
}

fn judge(proof: Proof, spent: &mut HashSet<[u8; 32]>, tickets: &HashMap<PlayerId, [u8; 32]>) -> Ruling {
    match proof {
        Proof::Token { id, .. } if spent.insert(id) => Ruling::Unspent,
        Proof::Token { .. } => Ruling::Refused(CloseReason::ReusedToken, "it was used elsewhere".into()),
        Proof::Ticket { player, digest } if tickets.get(&player) == Some(&digest) => holder(),
        Proof::Ticket { .. } => Ruling::Refused(CloseReason::ExpiredTicket, "nobody has that ticket".into()),
    }
}
