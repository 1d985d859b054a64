//! `sightline mesh`.

use clap::Subcommand;
use serde_json::{Value, json};
use sightline_mesh::{Assignment, NodeId, Zone};

use crate::failure::Failure;
use crate::node::{EtcdArgs, NodeArgs};
use crate::{demo, terminal};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List a mesh's workers and gateways, and who owns each zone
    Status {
        /// Print one JSON object instead
        #[arg(long)]
        json: bool,

        #[command(flatten)]
        etcd: EtcdArgs,
    },
    /// Run the demo's game as a worker, to try a deployment with
    Arena {
        #[command(flatten)]
        crowd: demo::CrowdArgs,

        #[command(flatten)]
        node: NodeArgs,
    },
}

pub(crate) fn run(command: &Command) -> Result<(), Failure> {
    match command {
        Command::Status { json, etcd } => {
            let assignment = etcd.assignment()?;
            terminal::print_as(*json, &object(&assignment), &table(&assignment))
        }
        Command::Arena { crowd, node } => demo::run_worker(node, crowd),
    }
}

fn zone_count(assignment: &Assignment, node: NodeId) -> usize {
    assignment.zones.values().filter(|tenure| tenure.owner == node).count()
}

fn object(assignment: &Assignment) -> Value {
    let nodes = assignment.members.iter().map(|(&id, member)| {
        let zones = zone_count(assignment, id);
        json!({ "id": id, "role": member.role, "address": member.address, "draining": member.draining, "zones": zones })
    });
    let zones = assignment.zones.iter().map(|(zone, tenure)| {
        let owner = Some(tenure.owner).filter(|&owner| !assignment.is_gone(owner));
        json!({ "scope": zone.scope, "tile": zone.tile, "owner": owner })
    });
    json!({ "nodes": nodes.collect::<Vec<_>>(), "zones": zones.collect::<Vec<_>>() })
}

fn table(assignment: &Assignment) -> String {
    let mut text = format!("{:<6}{:<9}{:<7}{:<10}Address\n", "Node", "Role", "Zones", "State");
    for (&id, member) in &assignment.members {
        let (role, state) = (member.role.to_string(), if member.draining { "draining" } else { "up" });
        let (zones, address) = (zone_count(assignment, id), member.address.escape_debug());
        text += &format!("{id:<6}{role:<9}{zones:<7}{state:<10}{address}\n");
    }
    text += &format!("\n{:<8}{:<14}Owner\n", "Scope", "Tile");
    for (Zone { scope, tile }, tenure) in &assignment.zones {
        let tile = tile.map_or("whole".into(), |[x, z]| format!("{x}, {z}"));
        let gone = if assignment.is_gone(tenure.owner) { " (gone)" } else { "" };
        text += &format!("{:<8}{tile:<14}{}{gone}\n", scope.0, tenure.owner);
    }
    text
}
