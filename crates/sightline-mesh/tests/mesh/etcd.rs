//! A real etcd on loopback, for one test. It has to be on the `PATH`.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use etcd_client::Client;
use sightline_mesh::{Etcd, EtcdOptions};
use tempfile::TempDir;

use crate::patience::patiently;
use crate::port::Port;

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
    port: Port,
}

impl EtcdServer {
    pub(crate) fn start() -> Self {
        let mut server = Self::prepare("http");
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
        self.connect();
    }

    /// A connection whose lease lasts, whether or not it polls.
    pub(crate) fn connect(&self) -> Etcd {
        patiently(|| Etcd::connect(&self.options))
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

    /// One that has yet to be started.
    pub(crate) fn prepare(scheme: &str) -> Self {
        let (port, directory) = (Port::claim(), TempDir::new().unwrap());
        let url = format!("{scheme}://{}", port.address());
        let arguments = vec![
            format!("--data-dir={}", directory.path().join("data").display()),
            format!("--listen-client-urls={url}"),
            format!("--advertise-client-urls={url}"),
            "--listen-peer-urls=http://127.0.0.1:0".into(),
        ];
        let mut options = EtcdOptions::new(&url);
        options.lease = Duration::from_secs(3600);
        Self { process: None, options, arguments, directory, port }
    }
}

/// One URL in front of etcd, like a cluster's service address.
pub(crate) struct Front {
    pub(crate) url: String,
    /// How many times its connections have been silenced.
    era: Arc<Mutex<u32>>,
}

impl Front {
    pub(crate) fn of(server: &EtcdServer) -> Self {
        let (listener, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.port.address());
        let front = Self { url: format!("http://{}", listener.local_addr().unwrap()), era: Arc::default() };
        let era = Arc::clone(&front.era);
        thread::spawn(move || {
            for near in listener.incoming().map_while(Result::ok) {
                let Ok(far) = TcpStream::connect(behind) else { return };
                let opened_in = *era.lock().unwrap();
                for ends in [[&near, &far], [&far, &near]] {
                    let ([mut from, mut to], era) =
                        (ends.map(|end| end.try_clone().unwrap()), Arc::clone(&era));
                    thread::spawn(move || {
                        let mut bytes = [0; 4096];
                        while let Ok(size @ 1..) = from.read(&mut bytes) {
                            if *era.lock().unwrap() == opened_in && to.write_all(&bytes[..size]).is_err() {
                                break;
                            }
                        }
                    });
                }
            }
        });
        front
    }

    /// The open connections stay open and carry nothing more, as if a machine had lost power. New ones work.
    pub(crate) fn silence(&self) {
        *self.era.lock().unwrap() += 1;
    }
}
