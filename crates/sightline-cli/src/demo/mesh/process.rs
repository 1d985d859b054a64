//! The demo's nodes as child processes: the worker that a child runs, and the parent's handle to it.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sightline_mesh::WorkerHost;
use sightline_net::http::{Response, Routes};
use sightline_net::{Target, Trust};

use super::game::ArenaShard;
use super::{heat, mesh_config};
use crate::demo::CrowdArgs;
use crate::failure::Failure;
use crate::node::NodeArgs;
use crate::terminal;

const HANDOVERS: &str = "Handovers ";
const LONGEST_TICK: Duration = Duration::from_secs(5);

/// `sightline mesh arena`.
pub(crate) fn run_worker(args: &NodeArgs, crowd: &CrowdArgs) -> Result<(), Failure> {
    let (mut config, links) = (mesh_config(crowd, args.zone_origin), args.links()?);
    heat::tune(&mut config, crowd.island())?;
    let ticked_at = Arc::new(Mutex::new(None::<Instant>));
    let note_tick = |at| *ticked_at.lock().unwrap_or_else(PoisonError::into_inner) = at;
    let routes = Routes::new().get("/health", {
        let ticked_at = Arc::clone(&ticked_at);
        move |_| match *ticked_at.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(at) if at.elapsed() > LONGEST_TICK => Response::text(503, "the game's loop hangs\n"),
            _ => Response::text(200, "ok\n"),
        }
    });
    let (_http, ready) = args.serve(routes)?;
    let game = ArenaShard::new(crowd.island(), &config);
    let mut host = WorkerHost::join(config, &links, args.etcd.connect()?, game)?;
    let stop = args.stop_flag()?;
    terminal::print(&format!("Worker {} has joined", host.id()))?;
    while !stop.load(Ordering::Relaxed) {
        note_tick(Some(Instant::now()));
        host.tick()?;
        ready.fetch_or(host.is_linked(), Ordering::Relaxed);
    }
    note_tick(None);
    terminal::print(&format!("{HANDOVERS}{}", host.worker().stats().handovers))?;
    if args.attended { Ok(()) } else { Ok(host.drain()?) }
}

/// A node that runs until this is dropped, which closes its standard input.
pub(super) struct Process {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    pub(super) fn worker(flags: &[&str], key: &Path) -> Result<Self, Failure> {
        Self::start(&["mesh", "arena"], flags, key).map(|(process, _)| process)
    }

    pub(super) fn gateway(flags: &[&str], key: &Path) -> Result<(Self, Target), Failure> {
        let command = ["gateway", "--arena", "--open", "--json", "--listen", "127.0.0.1:0"];
        let (process, greeting) = Self::start(&command, flags, key)?;
        let greeting: serde_json::Value = serde_json::from_str(&greeting).unwrap_or_default();
        let [address, pin] = ["address", "pin"].map(|key| greeting[key].as_str().unwrap_or_default());
        let pin = pin.parse().map_err(|_| Failure::Run("a gateway did not say where it listens".into()))?;
        Ok((process, Target::new(address, &Trust::pinned(pin))?))
    }

    /// Stops it, and returns its count of handovers. One that has been killed meanwhile has none.
    pub(super) fn finish(mut self) -> Result<u64, Failure> {
        drop(self.child.stdin.take());
        let count = |line: String| line.strip_prefix(HANDOVERS)?.parse::<u64>().ok();
        let handovers = self.lines.map_while(Result::ok).filter_map(count).sum();
        self.child.wait().map(|_| handovers).map_err(|error| Failure::Run(format!("lost a node: {error}")))
    }

    /// Waits until it has joined, and returns what it said then.
    fn start(command: &[&str], flags: &[&str], key: &Path) -> Result<(Self, String), Failure> {
        let spawn = |program| {
            let mut program = Command::new(program);
            program.args(command).args(flags).arg("--attended").arg("--cluster-key").arg(key);
            // A node shares the demo's stderr, where it would list every bot that joins.
            if std::env::var_os(crate::log::VARIABLE).is_none() {
                program.env(crate::log::VARIABLE, "error,sightline=warn");
            }
            // A terminal's Ctrl-C is for the demo alone, which stops its nodes after its bots.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut program, 0);
            program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
        };
        let failed =
            |cause: String| Failure::Run(format!("cannot start `sightline {}`: {cause}", command.join(" ")));
        let mut child = std::env::current_exe().and_then(spawn).map_err(|error| failed(error.to_string()))?;
        let mut lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let greeting = lines.next().and_then(Result::ok).ok_or_else(|| failed("it has exited".into()))?;
        Ok((Self { child, lines }, greeting))
    }
}
