//! `sightline gateway`: the stock gateway, which runs no game code.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use clap::{ArgGroup, Args};
use sightline::{Config, Scope};
use sightline_mesh::{GatewayHost, MeshConfig};
use sightline_net::http::Routes;
use sightline_net::inspector::{Inspector, InspectorOptions};
use sightline_net::{Admission, Certificate, Listener, ListenerOptions, VerifyingKey};

use crate::config::ConfigArgs;
use crate::failure::Failure;
use crate::node::{NodeArgs, Overlay};
use crate::{demo, terminal};

#[derive(Args)]
#[command(group(ArgGroup::new("admission").required(true)))]
#[command(mut_arg("crowd", |crowd| crowd.requires("arena")))]
#[command(after_help = "Example:
  sightline gateway --etcd http://127.0.0.1:2379 --cluster-key cluster.key --join-key join.pub --config game.toml")]
pub(crate) struct GatewayArgs {
    /// The UDP address for clients
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:4433")]
    listen: SocketAddr,

    /// The certificate chain for clients; without one, a certificate is generated for pinning
    #[arg(long, value_name = "FILE.pem", requires = "key")]
    cert: Option<PathBuf>,

    /// That certificate's key
    #[arg(long, value_name = "FILE.pem", requires = "cert")]
    key: Option<PathBuf>,

    /// Admit the bearers of tokens that this public key verifies; give it twice while rotating
    #[arg(long, value_name = "FILE", group = "admission")]
    join_key: Vec<PathBuf>,

    /// Take only tokens for this audience, which makes them single-use if no other gateway has it
    #[arg(long, value_name = "NAME", conflicts_with = "open")]
    audience: Option<String>,

    /// Admit anyone as whoever they say they are, for development
    #[arg(long, group = "admission")]
    open: bool,

    /// The side of a zone in metres, as on the workers [default: 512]
    #[arg(long, value_name = "M")]
    zone_size: Option<f64>,

    /// The scopes that are cut into zones, as on the workers
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "0")]
    tiled_scopes: Vec<u64>,

    /// Start from the settings of `sightline mesh arena`
    #[arg(long)]
    arena: bool,

    #[command(flatten)]
    crowd: demo::CrowdArgs,

    /// Serve the inspector on this loopback TCP address; it explains what each player sees
    #[arg(long, value_name = "ADDRESS")]
    inspect: Option<SocketAddr>,

    /// Print the node's id, address and certificate hash as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    node: NodeArgs,

    #[command(flatten)]
    config: ConfigArgs,
}

impl GatewayArgs {
    fn mesh_config(&self) -> Result<MeshConfig, Failure> {
        let mut config =
            if self.arena { demo::mesh_config(&self.crowd) } else { MeshConfig::new(Config::default()) };
        config.engine = self.config.apply_to(&config.engine)?;
        config.zone_size = self.zone_size.unwrap_or(config.zone_size);
        config.tiled_scopes = self.tiled_scopes.iter().copied().map(Scope).collect();
        config.validate()?;
        Ok(config)
    }

    fn listener(&self) -> sightline_net::Result<Listener> {
        let certificate = match (&self.cert, &self.key) {
            (Some(chain), Some(key)) => Certificate::from_pem_files(chain, key)?,
            _ => Certificate::generate()?,
        };
        let keys = self.join_key.iter().map(VerifyingKey::from_pem_file).collect::<Result<Vec<_>, _>>()?;
        let admission = if self.open { Admission::open() } else { Admission::tokens(keys) };
        let admission = self.audience.iter().fold(admission, Admission::audience);
        Listener::bind(ListenerOptions::new(certificate, admission).address(self.listen))
    }
}

pub(crate) fn run(args: &GatewayArgs) -> Result<(), Failure> {
    let (config, links, listener) = (args.mesh_config()?, args.node.links()?, args.listener()?);
    let (address, hash) = (listener.address(), listener.certificate_hash());
    let (_http, ready) = args.node.serve(Routes::new().monitoring(listener.metrics()))?;
    let inspect = |address| Inspector::bind(InspectorOptions::new().address(address));
    let mut inspector = args.inspect.map(inspect).transpose()?;
    let mut host = GatewayHost::join(config.clone(), &links, args.node.etcd.connect()?, listener, None)?;
    let (id, stop) = (host.id(), args.node.stop_flag()?);
    let object = serde_json::json!({ "id": id, "address": address, "pin": hash.to_string() });
    terminal::print_as(args.json, &object, &format!("Gateway {id} takes clients at {address} --pin {hash}"))?;
    inspector.iter().for_each(|inspector| terminal::note(&format!("Inspect {}", inspector.url())));
    while !stop.load(Ordering::Relaxed) {
        let time = host.tick()?;
        if let Some(inspector) = &mut inspector {
            let gateway = host.gateway();
            let overlay = Overlay { gateway, config: &config, label: |_, _| None, is_bot: |_, _| false };
            inspector.observe(gateway.server(), time, &overlay);
        }
        ready.fetch_or(host.is_linked(), Ordering::Relaxed);
    }
    Ok(())
}
