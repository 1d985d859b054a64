//! The demo as a mesh. The first gateway runs here, with the page and the inspector. The other nodes are
//! threads, or with etcd processes.

mod game;
mod heat;
mod process;
#[cfg(test)]
mod tests;
mod zones;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sightline_mesh::{ClusterKey, GatewayHost, LinkOptions, LocalControl, MeshConfig, WorkerHost};
use sightline_net::{Listener, Target};

use self::game::ArenaShard;
use self::process::Process;
pub(crate) use self::process::run_worker;
use super::{CrowdArgs, DemoArgs, listen, target_of};
use crate::failure::Failure;
use crate::node::EtcdArgs;
use crate::terminal;

/// A thread doesn't fail apart from its process, so the lease can be long enough to outlast a busy machine.
const LOCAL_LEASE: Duration = Duration::from_secs(60);

pub(crate) fn mesh_config(crowd: &CrowdArgs, zone_origin: Option<[f64; 2]>) -> MeshConfig {
    zones::island_config(crowd.island(), zone_origin)
}

/// The other nodes.
#[derive(Default)]
pub(super) struct Nodes {
    /// Where the other gateways take clients.
    pub(super) targets: Vec<Target>,
    stop: Arc<AtomicBool>,
    /// Each ends with its count of handovers.
    threads: Vec<JoinHandle<sightline_mesh::Result<u64>>>,
    processes: Vec<Process>,
}

impl Nodes {
    /// Starts the other nodes, and then the gateway for `listener`.
    pub(super) fn start(&mut self, args: &DemoArgs, listener: Listener) -> Result<GatewayHost, Failure> {
        let key = ClusterKey::generate()?;
        let links = LinkOptions::new(key.clone());
        let Some(url) = &args.etcd else { return self.start_threads(args, &links, listener) };
        let (name, lease) = (format!("demo-{:08x}", fastrand::u32(..)), args.lease.to_string());
        let control = EtcdArgs::new(url, &name, args.lease).connect()?;
        let crowd = args.crowd.flag();
        let mut flags = vec!["--etcd", url, "--mesh", &name, "--lease", &lease];
        flags.extend(crowd.as_deref());
        self.start_processes(args, &flags, &key)?;
        terminal::note(&format!("Status         sightline mesh status --etcd {url} --mesh {name}"));
        Ok(GatewayHost::join(mesh_config(&args.crowd, None), &links, control, listener, None)?)
    }

    /// Stops them all, and returns how many entities were handed over.
    pub(super) fn finish(self) -> Result<u64, Failure> {
        self.stop.store(true, Ordering::Relaxed);
        let failed = |_| Failure::Run("a node's thread failed".into());
        let threads = self.threads.into_iter().map(|thread| Ok(thread.join().map_err(failed)??));
        threads.chain(self.processes.into_iter().map(Process::finish)).sum()
    }

    fn start_threads(
        &mut self,
        args: &DemoArgs,
        links: &LinkOptions,
        listener: Listener,
    ) -> Result<GatewayHost, Failure> {
        let (control, mut config) = (LocalControl::new(LOCAL_LEASE), mesh_config(&args.crowd, None));
        heat::tune(&mut config, args.crowd.island())?;
        for _ in 0..args.workers.unwrap_or(1) {
            let game = ArenaShard::new(args.crowd.island(), &config);
            let mut host = WorkerHost::join(config.clone(), links, control.connection(), game)?;
            self.repeat(move || host.tick().map(|_| host.worker().stats().handovers));
        }
        for _ in 1..args.gateways.unwrap_or(1) {
            let listener = listen(0)?;
            self.targets.push(target_of(&listener)?);
            let mut host = GatewayHost::join(config.clone(), links, control.connection(), listener, None)?;
            self.repeat(move || host.tick().map(|_| 0));
        }
        Ok(GatewayHost::join(config, links, control, listener, None)?)
    }

    fn repeat(&mut self, mut tick: impl FnMut() -> sightline_mesh::Result<u64> + Send + 'static) {
        let stop = self.stop.clone();
        self.threads.push(thread::spawn(move || {
            loop {
                let handovers = tick()?;
                if stop.load(Ordering::Relaxed) {
                    return Ok(handovers);
                }
            }
        }));
    }

    fn start_processes(&mut self, args: &DemoArgs, flags: &[&str], key: &ClusterKey) -> Result<(), Failure> {
        let unwritable = |error| Failure::Run(format!("cannot write the cluster key: {error}"));
        let file = tempfile::NamedTempFile::new().map_err(unwritable)?;
        std::fs::write(&file, key.as_str()).map_err(unwritable)?;
        for _ in 0..args.workers.unwrap_or(1) {
            self.processes.push(Process::worker(flags, file.path())?);
        }
        for _ in 1..args.gateways.unwrap_or(1) {
            let (process, target) = Process::gateway(flags, file.path())?;
            self.processes.push(process);
            self.targets.push(target);
        }
        Ok(())
    }
}
