//! Real processes, real QUIC and real etcd, losing one thing after another while bots play.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use sightline::{Change, Client, NetId};
use sightline_mesh::{
    Assignment, ClusterKey, Error, Etcd, EtcdOptions, GatewayHost, LinkOptions, MeshConfig,
};
use sightline_mesh::{NodeId, Result, WorkerHost};
use sightline_net::{
    Admission, Certificate, Connection, Credential, Listener, ListenerOptions, Target, Trust,
};

use crate::etcd::{EtcdServer, Process};
use crate::meadow::{AGE, Meadow, SIDE, STEPS, config};
use crate::patience::{PATIENCE, patient_listener, patiently};

const TEST: &str = "processes::a_mesh_of_processes_survives_the_loss_of_each_part";
/// Makes the test's own program a node. It holds the role, etcd's URL and the file to report to.
const NODE: &str = "SIGHTLINE_TEST_NODE";
const KEY: &str = "the key that the tests' nodes share";
const LEASE: Duration = Duration::from_secs(5);
/// For the nodes that are not meant to lose theirs, however busy the machine is. They renew it every 3 s.
const LONG_LEASE: Duration = Duration::from_secs(24);
const FENCED: i32 = 3;

/// Everyone sees the whole meadow, so no entity has cause to leave.
fn settings() -> MeshConfig {
    let mut config = config();
    config.engine.interest.radius = 400.0;
    (config.grace_time, config.join_time) = (PATIENCE, PATIENCE);
    config
}

fn be_node(role: &str, url: &str, report: &Path) -> Result<()> {
    let (mut options, links) = (EtcdOptions::new(url), LinkOptions::new(ClusterKey::new(KEY)?));
    options.lease = if role == "victim" { LEASE } else { LONG_LEASE };
    let (control, stop) = (patiently(|| Etcd::connect(&options)), Arc::new(AtomicBool::new(false)));
    signal_hook::flag::register(signal_hook::consts::SIGTERM, stop.clone()).unwrap();
    if !role.ends_with("gateway") {
        let host =
            WorkerHost::join(settings(), &links, control, Meadow { drifters: 3, ..Meadow::default() })?;
        std::fs::write(report, format!("{}\n", host.id())).unwrap();
        return host.run(&stop);
    }
    // Clients notice a gateway's death after its idle time.
    let mortal =
        || Listener::bind(ListenerOptions::new(Certificate::generate().unwrap(), Admission::open())).unwrap();
    let listener = if role == "gateway" { patient_listener() } else { mortal() };
    let place = format!("{} {}", listener.address(), listener.certificate_hash());
    let mut host = GatewayHost::join(settings(), &links, control, listener, None)?;
    std::fs::write(report, format!("{} {place}\n", host.id())).unwrap();
    loop {
        host.tick()?;
    }
}

struct Node {
    process: Process,
    id: NodeId,
    target: Option<Target>,
}

struct Bot {
    connection: Connection,
    client: Client,
    leaves: usize,
}

impl Bot {
    fn join(name: &str, gateway: &Node) -> Self {
        let connection = Connection::open(gateway.target.as_ref().unwrap(), Credential::Name(name.into()));
        Self { connection: connection.unwrap(), client: Client::new(), leaves: 0 }
    }

    fn pawn(&self) -> Option<NetId> {
        self.client.pawn().map(|pawn| pawn.net_id())
    }

    fn way_to(&self, [x, z]: [f64; 2]) -> [f64; 2] {
        let position = self.client.pawn().map_or([x, 0.0, z], |pawn| pawn.latest_pose().position);
        [x - position[0], z - position[2]]
    }

    /// The inputs that it has sent, less those that its pawn has counted.
    fn uncounted_inputs(&self) -> i64 {
        let steps = self.client.pawn().and_then(|pawn| pawn.attribute(STEPS)).map_or(0, |steps| steps.value);
        (self.client.applied_input() + self.client.unapplied_inputs().count() as u64) as i64
            - i64::from(steps)
    }
}

struct Mesh {
    etcd: EtcdServer,
    bots: Vec<Bot>,
    walking: bool,
    /// Where the first bot walks to.
    goal: Option<[f64; 2]>,
    start: Instant,
    nodes_started: usize,
}

impl Mesh {
    fn start_node(&mut self, role: &str) -> Node {
        self.nodes_started += 1;
        let report: PathBuf = self.etcd.directory.path().join(self.nodes_started.to_string());
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([TEST, "--exact"]).stdout(Stdio::null());
        command.env(NODE, format!("{role} {} {}", self.etcd.options.endpoints[0], report.display()));
        let (process, read) =
            (Process(command.spawn().unwrap()), || std::fs::read_to_string(&report).unwrap_or_default());
        self.play_until("a node has joined", |_| read().ends_with('\n'));
        let text = read();
        let words: Vec<_> = text.split_whitespace().collect();
        let target =
            words.get(2).map(|hash| Target::new(words[1], &Trust::pinned(hash.parse().unwrap())).unwrap());
        Node { process, id: NodeId(words[0].parse().unwrap()), target }
    }

    fn assignment(&self) -> Assignment {
        patiently(|| Etcd::connect(&self.etcd.options)?.assignment())
    }

    /// The seconds that each lease has left.
    fn leases(&self) -> BTreeMap<i64, i64> {
        self.etcd.administer(async |client| {
            let mut left = BTreeMap::new();
            for lease in client.leases().await?.leases() {
                left.insert(lease.id(), client.lease_time_to_live(lease.id(), None).await?.ttl());
            }
            Ok(left)
        })
    }

    /// No bot may lose its connection.
    fn play_until(&mut self, what: &str, mut is_done: impl FnMut(&Self) -> bool) {
        let began = Instant::now();
        while !is_done(self) {
            assert!(began.elapsed() < PATIENCE, "it never happened that {what}");
            for (index, bot) in self.bots.iter_mut().enumerate() {
                bot.connection.receive(self.start.elapsed(), &mut bot.client);
                assert_eq!(bot.connection.status().closed(), None);
                bot.leaves +=
                    bot.client.drain_changes().filter(|one| matches!(one, Change::Left { .. })).count();
                if self.walking && bot.pawn().is_some() && bot.client.unapplied_inputs().count() < 20 {
                    let way = if (self.start.elapsed().as_secs() / 2 + index as u64).is_multiple_of(2) {
                        1.0
                    } else {
                        -1.0
                    };
                    let to_goal = self
                        .goal
                        .filter(|_| index == 0)
                        .map(|goal| bot.way_to(goal).map(|way| (way / 20.0).clamp(-1.5, 1.5)));
                    bot.client.send_input(&to_goal.unwrap_or([way * 1.5, way * index as f64 * 0.4])).unwrap();
                }
                bot.connection.send(&mut bot.client);
            }
            std::thread::sleep(Duration::from_millis(33));
        }
    }

    /// Plays until each bot has a pawn, and the game has taken some more of its inputs.
    fn play_on(&mut self, inputs: u64) {
        let before: Vec<_> = self.bots.iter().map(|bot| bot.client.applied_input()).collect();
        let is_playing = |(bot, before): (&Bot, &u64)| {
            bot.pawn().is_some() && bot.client.applied_input() >= before + inputs
        };
        self.play_until("the bots play on", |mesh| mesh.bots.iter().zip(&before).all(is_playing));
    }

    fn drifters(&self) -> BTreeSet<NetId> {
        self.bots[0]
            .client
            .replicas()
            .filter(|one| one.attribute(AGE).is_some())
            .map(|one| one.net_id())
            .collect()
    }

    fn pawns(&self) -> Vec<Option<NetId>> {
        self.bots.iter().map(Bot::pawn).collect()
    }

    /// Starts a worker, and signals it when some bot's pawn is in its zone. Nothing may be lost by that.
    fn lose(&mut self, signal: &str) -> Node {
        let worker = self.start_node("victim");
        self.play_until("it has a zone", |mesh| {
            mesh.assignment().zones.values().any(|one| one.owner == worker.id)
        });
        let (&zone, _) = self.assignment().zones.iter().find(|(_, one)| one.owner == worker.id).unwrap();
        let centre = settings().bounds(zone).unwrap()[0].map(|edge| edge + SIDE / 4.0);
        self.goal = Some(centre);
        self.play_until("a bot is there", |mesh| {
            mesh.bots[0].way_to(centre).iter().all(|way| way.abs() < 20.0)
        });
        let (before, began) = ((self.drifters(), self.pawns()), Instant::now());
        worker.process.signal(signal);
        self.play_until("it is put out", |mesh| mesh.assignment().is_gone(worker.id));
        self.play_on(2);
        println!("recovered from SIG{signal} in {:.2?}, with a lease of {LEASE:?}", began.elapsed());
        self.play_until("all zones have living owners", |mesh| {
            mesh.assignment().zones.values().all(|one| one.owner != worker.id)
        });
        let ages = |mesh: &Self| -> Vec<_> {
            mesh.bots[0]
                .client
                .replicas()
                .filter_map(|one| Some((one.net_id(), one.attribute(AGE)?)))
                .collect()
        };
        let then = ages(self);
        self.play_until("no frozen entity remains", |mesh| ages(mesh).iter().all(|age| !then.contains(age)));
        assert_eq!((self.drifters(), self.pawns()), before);
        assert!(self.bots.iter().all(|bot| bot.leaves == 0));
        worker
    }

    fn await_exit(&mut self, node: &mut Node) -> Option<i32> {
        self.play_until("it has exited", |_| node.process.0.try_wait().unwrap().is_some());
        node.process.0.wait().unwrap().code()
    }
}

#[test]
fn a_mesh_of_processes_survives_the_loss_of_each_part() {
    if let Ok(node) = std::env::var(NODE) {
        let [role, url, report] = node.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{node}") };
        return match be_node(role, url, report.as_ref()) {
            Err(Error::Fenced(_)) => std::process::exit(FENCED),
            outcome => outcome.unwrap(),
        };
    }
    let etcd = EtcdServer::start();
    let mut mesh =
        Mesh { etcd, bots: Vec::new(), walking: true, goal: None, start: Instant::now(), nodes_started: 0 };
    let [mut drained, _survivor, _another] = [0; 3].map(|_| mesh.start_node("worker"));
    let gateways = ["gateway", "mortal-gateway"].map(|role| mesh.start_node(role));
    mesh.bots = (0..6).map(|index| Bot::join(&format!("bot {index}"), &gateways[index % 2])).collect();
    mesh.play_on(30);
    mesh.play_until("all drifters are seen", |mesh| mesh.drifters().len() == 12);

    let (pawns, drifters) = (mesh.pawns(), mesh.drifters());
    // One gateway sleeps through it, for longer than its links last.
    gateways[1].process.signal("STOP");
    drained.process.signal("TERM");
    let began = Instant::now();
    mesh.play_until("the links have timed out", |_| began.elapsed() > Duration::from_millis(3500));
    gateways[1].process.signal("CONT");
    assert_eq!(mesh.await_exit(&mut drained), Some(0));
    mesh.play_on(10);
    mesh.walking = false;
    mesh.play_until("every input is counted once", |mesh| {
        mesh.bots.iter().all(|bot| bot.uncounted_inputs() == 0)
    });
    mesh.walking = true;
    assert_eq!((mesh.pawns(), mesh.drifters()), (pawns.clone(), drifters));
    assert!(mesh.bots.iter().all(|bot| bot.leaves == 0));

    let began = Instant::now();
    gateways[1].process.signal("KILL");
    let mut moved = BTreeSet::new();
    mesh.play_until("its bots have moved", |mesh| {
        moved.extend((0..6).filter(|&at| mesh.bots[at].pawn().is_none()));
        moved.len() == 3 && mesh.pawns() == pawns
    });
    mesh.play_on(2);
    mesh.bots.iter_mut().for_each(|bot| bot.leaves = 0);
    println!("back on another gateway in {:.2?}", began.elapsed());
    assert_eq!(mesh.pawns(), pawns);

    mesh.lose("KILL");
    let mut paused = mesh.lose("STOP");
    paused.process.signal("CONT");
    assert_eq!(mesh.await_exit(&mut paused), Some(FENCED));

    mesh.play_until("the dead gateway is gone", |mesh| mesh.assignment().is_gone(gateways[1].id));
    mesh.play_on(2);
    let (members, pawns) = (mesh.assignment().members, mesh.pawns());
    mesh.etcd.process = None;
    mesh.play_on(30 * (LEASE.as_secs() + 1));
    std::thread::scope(|scope| {
        // The bots have to go on answering while etcd starts.
        let restart = scope.spawn(|| mesh.etcd.restart());
        while !restart.is_finished() {
            for bot in &mut mesh.bots {
                bot.connection.receive(mesh.start.elapsed(), &mut bot.client);
                bot.connection.send(&mut bot.client);
            }
            std::thread::sleep(Duration::from_millis(33));
        }
    });
    // etcd starts every lease anew, so only one that grows has been renewed.
    let mut unrenewed = mesh.leases();
    assert_eq!(unrenewed.len(), members.len());
    mesh.play_until("every node renews its lease", |mesh| {
        let now = mesh.leases();
        unrenewed.retain(|lease, left| now[lease] <= std::mem::replace(left, now[lease]));
        unrenewed.is_empty()
    });
    mesh.play_on(2);
    assert_eq!((mesh.assignment().members, mesh.pawns()), (members, pawns));
    let newcomer = mesh.start_node("worker");
    mesh.play_until("the newcomer has a zone", |mesh| {
        mesh.assignment().zones.values().any(|one| one.owner == newcomer.id)
    });
}
