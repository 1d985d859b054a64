//! A real etcd on loopback, for one test. It has to be on the `PATH`.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use etcd_client::Client;
use sightline_mesh::{Etcd, EtcdOptions};
use tempfile::TempDir;

/// A process that is killed when it is dropped.
pub(crate) struct Process(pub(crate) Child);

impl Process {
    pub(crate) fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -{name} {}", self.0.id()))
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(crate) struct EtcdServer {
    pub(crate) process: Option<Process>,
    pub(crate) options: EtcdOptions,
    arguments: Vec<String>,
    pub(crate) directory: TempDir,
}

impl EtcdServer {
    pub(crate) fn start(lease: Duration) -> Self {
        let mut server = Self::prepare("http");
        server.options.lease = lease;
        server.restart();
        server
    }

    /// One that speaks TLS, and wants a client certificate.
    pub(crate) fn start_secure() -> Self {
        let mut server = Self::prepare("https");
        let (signing_key, key) = (rcgen::KeyPair::generate().unwrap(), rcgen::KeyPair::generate().unwrap());
        let mut authority = rcgen::CertificateParams::default();
        authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
        let root = authority.self_signed(&signing_key).unwrap().pem();
        let leaf = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let leaf = leaf.signed_by(&key, &rcgen::Issuer::new(authority, signing_key)).unwrap().pem();
        for (flag, pem) in
            [("trusted-ca-file", &root), ("cert-file", &leaf), ("key-file", &key.serialize_pem())]
        {
            let path = server.directory.path().join(flag);
            std::fs::write(&path, pem).unwrap();
            server.arguments.push(format!("--{flag}={}", path.display()));
        }
        server.arguments.push("--client-cert-auth".into());
        (server.options.authority, server.options.identity) = (Some(root), Some((leaf, key.serialize_pem())));
        server.restart();
        server
    }

    /// Starts it on the data that it had, and waits until it answers.
    pub(crate) fn restart(&mut self) {
        let process =
            Command::new("etcd").args(&self.arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        self.process = Some(Process(process.expect("etcd is installed")));
        let start = Instant::now();
        while let Err(error) = Etcd::connect(&self.options) {
            assert!(start.elapsed() < Duration::from_secs(60), "{error}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub(crate) fn connect(&self) -> Etcd {
        Etcd::connect(&self.options).unwrap()
    }

    /// Does something as etcd's operator would.
    pub(crate) fn administer<T>(
        &self,
        task: impl AsyncFnOnce(&mut Client) -> Result<T, etcd_client::Error>,
    ) -> T {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime
            .block_on(async { task(&mut Client::connect(&self.options.endpoints, None).await?).await })
            .unwrap()
    }

    fn prepare(scheme: &str) -> Self {
        let ports = [0; 2].map(|_| TcpListener::bind("127.0.0.1:0").unwrap());
        let [clients, peers] = ports.map(|port| port.local_addr().unwrap());
        let (url, directory) = (format!("{scheme}://{clients}"), TempDir::new().unwrap());
        let arguments = vec![
            format!("--data-dir={}", directory.path().join("data").display()),
            format!("--listen-client-urls={url}"),
            format!("--advertise-client-urls={url}"),
            format!("--listen-peer-urls=http://{peers}"),
            format!("--initial-advertise-peer-urls=http://{peers}"),
            format!("--initial-cluster=default=http://{peers}"),
        ];
        Self { process: None, options: EtcdOptions::new(&url), arguments, directory }
    }
}
