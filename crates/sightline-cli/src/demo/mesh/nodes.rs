//! Starting and stopping the demo's other nodes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sightline_mesh::{ClusterKey, GatewayHost, LinkOptions, LocalControl, WorkerHost};
use sightline_net::{Listener, Target};

use super::game::ArenaShard;
use super::mesh_config;
use super::process::Process;
use crate::demo::{DemoArgs, listen, target_of};
use crate::failure::Failure;
use crate::node::EtcdArgs;
use crate::terminal;

/// A thread doesn't fail apart from its process, so the lease can be long enough to outlast a busy machine.
const LOCAL_LEASE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(in crate::demo) struct Nodes {
    targets: Vec<Target>,
    stop: Arc<AtomicBool>,
    /// Each ends with its count of handovers.
    threads: Vec<JoinHandle<sightline_mesh::Result<u64>>>,
    processes: Vec<Process>,
}

impl Nodes {
    /// Starts the other nodes, and then the gateway for `listener`.
    pub(crate) fn start(&mut self, args: &DemoArgs, listener: Listener) -> Result<GatewayHost, Failure> {
        let key = ClusterKey::generate()?;
        let links = LinkOptions::new(key.clone());
        if let Some(url) = &args.etcd {
            let (name, lease) = (format!("demo-{:08x}", fastrand::u32(..)), args.lease.to_string());
            let control = EtcdArgs::new(url, &name, args.lease).connect()?;
            self.start_processes(args, &["--etcd", url, "--mesh", &name, "--lease", &lease], &key)?;
            terminal::note(&format!("Status         sightline mesh status --etcd {url} --mesh {name}"));
            Ok(GatewayHost::join(mesh_config(), &links, control, listener, None)?)
        } else {
            let control = LocalControl::new(LOCAL_LEASE);
            self.start_threads(args, &control, &links)?;
            Ok(GatewayHost::join(mesh_config(), &links, control, listener, None)?)
        }
    }

    /// Where the other gateways take clients.
    pub(crate) fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Stops them all, and returns how many entities were handed over.
    pub(crate) fn finish(self) -> Result<u64, Failure> {
        self.stop.store(true, Ordering::Relaxed);
        let failed = |_| Failure::Run("a node's thread failed".into());
        let threads = self.threads.into_iter().map(|thread| Ok(thread.join().map_err(failed)??));
        threads.chain(self.processes.into_iter().map(Process::finish)).sum()
    }

    fn start_threads(
        &mut self,
        args: &DemoArgs,
        control: &LocalControl,
        links: &LinkOptions,
    ) -> Result<(), Failure> {
        for _ in 0..args.workers.unwrap_or(1) {
            let mut host =
                WorkerHost::join(mesh_config(), links, control.connection(), ArenaShard::default())?;
            self.repeat(move || host.tick().map(|_| host.worker().stats().handovers));
        }
        for _ in 1..args.gateways.unwrap_or(1) {
            let listener = listen(0)?;
            self.targets.push(target_of(&listener)?);
            let mut host = GatewayHost::join(mesh_config(), links, control.connection(), listener, None)?;
            self.repeat(move || host.tick().map(|_| 0));
        }
        Ok(())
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
