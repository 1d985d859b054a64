//! What the commands that join a mesh share: their flags, their probes, and how they are stopped.

mod etcd;
mod overlay;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use sightline_mesh::{ClusterKey, LinkOptions};
use sightline_net::http::{HttpServer, Response, Routes};

pub(crate) use self::etcd::{DEFAULT_LEASE, EtcdArgs, LEASES};
pub(crate) use self::overlay::Overlay;
use crate::failure::Failure;
use crate::signals;

#[derive(Args)]
#[command(next_help_heading = "Mesh")]
pub(crate) struct NodeArgs {
    /// A file with the secret that all nodes share, such as from `openssl rand -hex 32`
    #[arg(long, value_name = "FILE")]
    cluster_key: PathBuf,

    /// The UDP address on which other nodes reach this one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    link: SocketAddr,

    /// What to tell other nodes in place of that address
    #[arg(long, value_name = "HOST:PORT")]
    advertise: Option<String>,

    /// Where four zones meet, as on every other node [default: 0,0, or for the arena as its island needs]
    #[arg(long, value_name = "X,Z", value_parser = parse_origin, allow_hyphen_values = true)]
    pub(crate) zone_origin: Option<[f64; 2]>,

    /// Serve /health and /ready, and on a gateway /metrics, on this TCP address
    #[arg(long, value_name = "ADDRESS")]
    http: Option<SocketAddr>,

    /// Stop at once when standard input closes, so as not to outlive the program that started it
    #[arg(long, hide = true)]
    pub(crate) attended: bool,

    #[command(flatten)]
    pub(crate) etcd: EtcdArgs,
}

fn parse_origin(text: &str) -> Result<[f64; 2], &'static str> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.abs() <= 1e7);
    let origin = text.split_once(',').and_then(|(x, z)| Some([number(x)?, number(z)?]));
    origin.ok_or("expected two numbers within 10,000,000 of 0, such as -256,-256")
}

impl NodeArgs {
    pub(crate) fn links(&self) -> Result<LinkOptions, Failure> {
        let options = LinkOptions::new(ClusterKey::from_file(&self.cluster_key)?).address(self.link);
        Ok(self.advertise.iter().fold(options, LinkOptions::advertised))
    }

    /// A flag that is set when the process is asked to stop, or with `--attended` when its standard input closes.
    pub(crate) fn stop_flag(&self) -> Result<Arc<AtomicBool>, Failure> {
        let stop = signals::stop_flag()?;
        if self.attended {
            let stop = stop.clone();
            std::thread::spawn(move || {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                stop.store(true, Ordering::Relaxed);
            });
        }
        Ok(stop)
    }

    /// Serves `routes`, if there is an address to serve them on, and `/ready` by the flag that it returns.
    pub(crate) fn serve(&self, routes: Routes) -> Result<(Option<HttpServer>, Arc<AtomicBool>), Failure> {
        let ready = Arc::new(AtomicBool::new(false));
        let is_ready = ready.clone();
        let routes = routes.get("/ready", move |_| match is_ready.load(Ordering::Relaxed) {
            true => Response::text(200, "ok\n"),
            false => Response::text(503, "not linked to every worker yet, or stopping\n"),
        });
        Ok((self.http.map(|address| HttpServer::bind(address, routes)).transpose()?, ready))
    }
}
