//! `sightline gateway`: the stock gateway, which runs no game code.

mod listener;

use std::net::SocketAddr;
use std::sync::atomic::Ordering;

use clap::{ArgGroup, Args};
use sightline::{Config, Scope};
use sightline_mesh::{GatewayHost, MeshConfig};
use sightline_net::http::{Response, Routes};
use sightline_net::inspector::{Inspector, InspectorOptions};

use self::listener::ListenerArgs;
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
    #[command(flatten)]
    listener: ListenerArgs,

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
}

pub(crate) fn run(args: &GatewayArgs) -> Result<(), Failure> {
    let (config, links, listener) = (args.mesh_config()?, args.node.links()?, args.listener.bind()?);
    let (address, pin) = (listener.address(), listener.certificate_hash_reader());
    let routes = Routes::new().get("/pin", move |_| Response::text(200, format!("{}\n", pin())));
    let (hash, (_http, ready)) =
        (listener.certificate_hash(), args.node.serve(routes.monitoring(listener.metrics()))?);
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
