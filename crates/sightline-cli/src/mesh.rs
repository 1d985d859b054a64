//! `sightline mesh`.

use clap::Subcommand;
use serde_json::{Value, json};
use sightline_mesh::{Assignment, Member, NodeId, Zone};

use crate::failure::Failure;
use crate::node::{EtcdArgs, NodeArgs};
use crate::{demo, terminal};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List a mesh's workers and gateways, and who owns each zone or its parts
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

/// Of how many zones it has the whole or a part.
fn zone_count(assignment: &Assignment, node: NodeId) -> usize {
    assignment.zones.keys().filter(|&&zone| assignment.owners(zone).contains(&node)).count()
}

fn object(assignment: &Assignment) -> Value {
    let nodes = assignment.members.iter().map(|(&id, member)| {
        let zones = zone_count(assignment, id);
        json!({
            "id": id, "role": member.role, "address": member.address, "draining": member.draining,
            "lapsed": member.lapsed, "public": member.public, "zones": zones,
        })
    });
    let zones = assignment.zones.iter().map(|(zone, tenure)| {
        let living = |owner| Some(owner).filter(|&owner| !assignment.is_gone(owner));
        let parts = Vec::from_iter(assignment.owners(*zone).into_iter().map(living));
        json!({ "scope": zone.scope, "tile": zone.tile, "owner": living(tenure.owner), "parts": parts })
    });
    json!({ "nodes": nodes.collect::<Vec<_>>(), "zones": zones.collect::<Vec<_>>() })
}

fn state(member: &Member) -> &'static str {
    match member {
        Member { lapsed: true, .. } => "lapsed",
        Member { draining: true, .. } => "draining",
        _ => "up",
    }
}

fn table(assignment: &Assignment) -> String {
    let mut text = format!("{:<6}{:<9}{:<7}{:<10}Address\n", "Node", "Role", "Zones", "State");
    for (&id, member) in &assignment.members {
        let (role, state) = (member.role.to_string(), state(member));
        let (zones, address) = (zone_count(assignment, id), member.address.escape_debug());
        text += &format!("{id:<6}{role:<9}{zones:<7}{state:<10}{address}\n");
    }
    text += &format!("\n{:<8}{:<14}Owners\n", "Scope", "Tile");
    for &zone @ Zone { scope, tile } in assignment.zones.keys() {
        let tile = tile.map_or("whole".into(), |[x, z]| format!("{x}, {z}"));
        let name = |owner| format!("{owner}{}", if assignment.is_gone(owner) { " (gone)" } else { "" });
        let owners = Vec::from_iter(assignment.owners(zone).into_iter().map(name)).join(", ");
        text += &format!("{:<8}{tile:<14}{owners}\n", scope.0);
    }
    text
}
