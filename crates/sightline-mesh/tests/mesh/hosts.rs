//! Workers and gateways on real links, in one process.

use std::time::{Duration, Instant};

use sightline::{Authorizer, Change, Client, PlayerId};
use sightline_mesh::{ClusterKey, GatewayHost, LinkOptions, LocalControl, WorkerHost};
use sightline_net::{
    Account, Admission, Claims, CloseReason, Connection, Credential, SigningKey, Target, Trust, Verifier,
};

use crate::meadow::{Meadow, config};
use crate::patience::{PATIENCE, patient_listener, patient_listener_with};

const LEASE: Duration = Duration::from_secs(600);

struct Mesh {
    worker: WorkerHost<Meadow>,
    gateways: Vec<GatewayHost>,
    players: Vec<(Connection, Client)>,
    start: Instant,
}

impl Mesh {
    /// Its first gateway shows a player nothing but its pawn.
    fn new() -> Self {
        let (control, links) = (LocalControl::new(LEASE), LinkOptions::new(ClusterKey::generate().unwrap()));
        let mut config = config();
        (config.engine.interest.radius, config.join_time) = (400.0, PATIENCE);
        let game = Meadow { drifters: 1, ..Meadow::default() };
        let worker = WorkerHost::join(config.clone(), &links, control.connection(), game).unwrap();
        let gateways =
            [Some(Authorizer::new(|sight| Ok(sight.pawn == Some(sight.entity)))), None].map(|rule| {
                GatewayHost::join(config.clone(), &links, control.connection(), patient_listener(), rule)
                    .unwrap()
            });
        Self { worker, gateways: gateways.into(), players: Vec::new(), start: Instant::now() }
    }

    fn log_in(&mut self, gateway: usize) {
        self.log_in_with(gateway, Credential::Name("Ada".into()));
    }

    fn log_in_with(&mut self, gateway: usize, credential: Credential) {
        let listener = self.gateways[gateway].listener();
        let target =
            Target::new(&listener.address().to_string(), &Trust::pinned(listener.certificate_hash()));
        self.players.push((Connection::open(&target.unwrap(), credential).unwrap(), Client::new()));
    }

    /// Gives each gateway a listener that wants join tokens, and returns a good one.
    fn require_tokens(&mut self) -> Credential {
        let key = SigningKey::generate().unwrap();
        for gateway in &mut self.gateways {
            *gateway.listener_mut() = patient_listener_with(Admission::tokens([key.verifying_key()]));
        }
        self.play_until(|mesh| {
            let is_known = |it: &GatewayHost| {
                let known = mesh.gateways[0].gateway().assignment().members.get(&it.id());
                known.is_some_and(|known| known.public == Some(it.listener().address().to_string()))
            };
            mesh.gateways.iter().all(is_known)
        });
        Credential::Token(key.issue(&Claims::new(PlayerId(1), "Ada")).unwrap())
    }

    fn play_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            assert!(self.start.elapsed() < PATIENCE, "it never happened");
            self.worker.tick().unwrap();
            self.serve_players();
        }
    }

    fn serve_players(&mut self) {
        self.gateways.iter_mut().for_each(|gateway| _ = gateway.tick().unwrap());
        for (connection, client) in &mut self.players {
            connection.receive(self.start.elapsed(), client);
            connection.send(client);
        }
    }
}

#[test]
fn each_gateway_applies_its_own_callback_and_a_second_login_replaces_the_first() {
    let mut mesh = Mesh::new();
    mesh.log_in(0);
    mesh.play_until(|mesh| mesh.players[0].1.pawn().is_some());
    mesh.play_until(|mesh| mesh.gateways[0].gateway().server().world().len() == 5);
    let shown_by = mesh.gateways[0].gateway().server().world().tick() + 10;
    mesh.play_until(|mesh| mesh.gateways[0].gateway().server().world().tick() > shown_by);
    assert_eq!(mesh.players[0].1.replica_count(), 1);
    let pawn = mesh.players[0].1.pawn().unwrap().net_id();

    mesh.log_in(1);
    mesh.play_until(|mesh| {
        mesh.players[0].0.status().closed().is_some() && mesh.players[1].1.replica_count() == 5
    });
    assert_eq!(mesh.players[0].0.status().closed().unwrap().reason, CloseReason::Replaced);
    assert_eq!(mesh.players[1].1.pawn().unwrap().net_id(), pawn);
}

#[test]
fn the_workers_game_gets_a_players_subject_and_claims() {
    let (mut mesh, (verifier, admission)) = (Mesh::new(), Verifier::with_admission());
    *mesh.gateways[1].listener_mut() = patient_listener_with(admission);
    mesh.log_in_with(1, Credential::Token("ticket".into()));
    let account = Account::new("auth0|abc", r#"{"vip":true}"#).unwrap();
    mesh.play_until(|mesh| {
        verifier.poll().into_iter().for_each(|it| it.admit(PlayerId(1 << 63), "Ada", account.clone()));
        mesh.players[0].1.pawn().is_some()
    });
    assert_eq!(mesh.worker.worker().game().log.lock().unwrap().accounts, [account]);
}

#[test]
fn a_player_who_resumes_does_not_get_back_a_pawn_that_the_game_has_taken() {
    let mut mesh = Mesh::new();
    mesh.log_in(1);
    mesh.play_until(|mesh| mesh.players[0].1.pawn().is_some());
    mesh.worker.worker().game().log.lock().unwrap().unseats = true;
    // The second login overtakes the worker's answer.
    mesh.log_in(1);
    while mesh.players[0].0.status().closed().is_none() {
        assert!(mesh.start.elapsed() < PATIENCE, "it never happened");
        mesh.serve_players();
    }
    mesh.play_until(|mesh| mesh.players[1].1.replica_count() > 0);
    assert!(mesh.players[1].1.pawn().is_none());
}

#[test]
fn the_game_reads_every_message_before_a_goodbye() {
    let mut mesh = Mesh::new();
    mesh.log_in(1);
    mesh.play_until(|mesh| mesh.players[0].1.pawn().is_some());
    let (mut connection, mut client) = mesh.players.remove(0);
    // More than a gateway forwards at once.
    (0..150_u32).for_each(|number| client.send_message(&number).unwrap());
    connection.send(&mut client);
    drop(connection);
    let log = mesh.worker.worker().game().log.clone();
    mesh.play_until(|_| !log.lock().unwrap().left.is_empty());
    assert_eq!(log.lock().unwrap().messages, Vec::from_iter(0..150));
}

#[test]
fn a_kicked_player_gets_the_events_of_its_last_tick() {
    let mut mesh = Mesh::new();
    mesh.log_in(1);
    mesh.play_until(|mesh| mesh.players[0].1.pawn().is_some());
    mesh.worker.worker().game().log.lock().unwrap().kicks = true;
    mesh.play_until(|mesh| mesh.players[0].0.status().closed().is_some());
    let (connection, client) = &mut mesh.players[0];
    assert_eq!(connection.status().closed().unwrap().reason, CloseReason::Kicked);
    assert_eq!(client.drain_changes().filter(|change| matches!(change, Change::Event { .. })).count(), 1);
}

#[test]
fn a_player_who_resumes_has_the_clearance_that_the_game_last_gave_it() {
    for last in [5, 0] {
        let mut mesh = Mesh::new();
        let log = mesh.worker.worker().game().log.clone();
        let clearance = |mesh: &Mesh| Some(mesh.gateways[1].gateway().server().viewers().next()?.clearance());
        log.lock().unwrap().clearance = Some(5);
        mesh.log_in(1);
        mesh.play_until(|mesh| mesh.players[0].1.pawn().is_some() && clearance(mesh) == Some(5));

        mesh.players[0].0.reconnect().unwrap();
        let away = mesh.players.remove(0);
        mesh.play_until(|mesh| clearance(mesh).is_none());
        log.lock().unwrap().clearance = Some(last);
        mesh.players.push(away);
        mesh.play_until(|mesh| mesh.players[0].0.status().is_joined() && mesh.players[0].1.pawn().is_some());
        assert_eq!(clearance(&mesh), Some(last));
    }
}

#[test]
fn a_node_with_another_cluster_key_or_no_address_to_call_is_refused_with_the_cause() {
    let (control, links) = (LocalControl::new(LEASE), || LinkOptions::new(ClusterKey::generate().unwrap()));
    let join = |links| WorkerHost::join(config(), &links, control.connection(), Meadow::default());
    let _first = join(links()).unwrap();
    let refusal = join(links()).unwrap_err().to_string();
    assert!(refusal.starts_with("can't join the mesh: the cluster key is "), "{refusal}");
    let refusal = join(links().address(([0, 0, 0, 0], 0))).unwrap_err().to_string();
    assert_eq!(refusal, "other nodes can't call 0.0.0.0:0; advertise another address");
}

#[test]
fn a_token_that_was_spent_at_one_gateway_is_refused_at_another() {
    let mut mesh = Mesh::new();
    let token = mesh.require_tokens();
    mesh.log_in_with(0, token.clone());
    mesh.play_until(|mesh| mesh.players[0].1.pawn().is_some());
    mesh.log_in_with(1, token);
    mesh.play_until(|mesh| mesh.players[1].0.status().closed().is_some());
    assert_eq!(mesh.players[1].0.status().closed().unwrap().reason, CloseReason::ReusedToken);
    assert!(mesh.players[0].0.status().is_joined());
}

#[test]
fn a_stopping_gateways_client_moves_to_another_by_itself_with_its_pawn() {
    let mut mesh = Mesh::new();
    let token = mesh.require_tokens();
    mesh.log_in_with(0, token);
    mesh.play_until(|mesh| mesh.players[0].1.pawn().is_some());
    let pawn = mesh.players[0].1.pawn().unwrap().net_id();
    mesh.gateways.remove(0);
    mesh.play_until(|mesh| mesh.players[0].1.replica_count() == 5);
    assert_eq!(mesh.players[0].1.pawn().unwrap().net_id(), pawn);
    assert_eq!(
        mesh.worker.worker().game().log.lock().unwrap().connections,
        [(PlayerId(1), false), (PlayerId(1), true)]
    );

    mesh.gateways.clear();
    mesh.play_until(|mesh| mesh.players[0].0.status().closed().is_some());
    assert_eq!(mesh.players[0].0.status().closed().unwrap().reason, CloseReason::Shutdown);
}
