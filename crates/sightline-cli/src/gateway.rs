//! `sightline gateway`: the stock gateway, which runs no game code.

mod listener;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use clap::{ArgGroup, Args};
use sightline::{Config, On, Scope};
use sightline_mesh::{GatewayHost, LinkOptions, MeshConfig};
use sightline_net::http::{Response, Routes};
use sightline_net::inspector::{Inspector, InspectorOptions};

use self::listener::ListenerArgs;
use crate::config::ConfigArgs;
use crate::failure::Failure;
use crate::node::{NodeArgs, Overlay};
use crate::{demo, level, terminal};

#[derive(Args)]
#[command(group(ArgGroup::new("admission").required(true)))]
#[command(mut_arg("crowd", |crowd| crowd.requires("arena")))]
#[command(after_help = "Example:
  sightline gateway --etcd http://127.0.0.1:2379 --cluster-key cluster.key --join-key join.pub --config game.toml")]
pub(crate) struct GatewayArgs {
    #[command(flatten)]
    listener: ListenerArgs,

    /// Where other gateways send their clients when they stop or die [default: --listen, unless that is every address]
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_public)]
    public: Option<String>,

    /// The side of a zone in metres, as on the workers [default: 512]
    #[arg(long, value_name = "M")]
    zone_size: Option<f64>,

    /// The scopes that are cut into zones, as on the workers
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "0")]
    tiled_scopes: Vec<u64>,

    /// The level of every scope, as OBJ or glTF in metres with y up. All gateways must have the same
    #[arg(long, value_name = "FILE")]
    walls: Option<PathBuf>,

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
        let mut config = if self.arena {
            demo::mesh_config(&self.crowd, self.node.zone_origin)
        } else {
            MeshConfig::new(Config::default())
        };
        config.engine = self.config.apply_to(&config.engine)?;
        config.zone_size = self.zone_size.unwrap_or(config.zone_size);
        config.zone_origin = self.node.zone_origin.unwrap_or(config.zone_origin);
        config.tiled_scopes = self.tiled_scopes.iter().copied().map(Scope).collect();
        if let Some(path) = &self.walls {
            config.walls.insert(On::World, level::read(path, glam::DMat3::IDENTITY)?);
        }
        config.validate()?;
        Ok(config)
    }
}

fn parse_public(text: &str) -> Result<String, &'static str> {
    let is_everywhere = text.parse().is_ok_and(|address: SocketAddr| address.ip().is_unspecified());
    let is_valid = |(host, port): (&str, &str)| {
        let is_host = !host.is_empty() && !host.contains(|it: char| it == '/' || it.is_whitespace());
        is_host && port.parse().is_ok_and(|port: u16| port > 0)
    };
    match text.rsplit_once(':').is_some_and(is_valid) && !is_everywhere {
        true => Ok(text.into()),
        false => Err("expected a host and a port that clients can reach, such as eu1.example.com:4433"),
    }
}

pub(crate) fn run(args: &GatewayArgs) -> Result<(), Failure> {
    let (config, links, listener) = (args.mesh_config()?, args.node.links()?, args.listener.bind()?);
    let links = args.public.iter().fold(links, LinkOptions::public);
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
    // A balancer that asks must not send back the clients whom the host now moves to other gateways.
    ready.store(false, Ordering::Relaxed);
    drop(host);
    Ok(())
}
