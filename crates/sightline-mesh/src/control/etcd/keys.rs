//! How an assignment is laid out in etcd. It is a stored format, which `docs/mesh.md` describes.

use etcd_client::KeyValue;
use serde::de::DeserializeOwned;
use sightline::Scope;

use crate::assignment::Assignment;
use crate::id::{NodeId, Zone};

#[derive(Clone, Debug)]
pub(super) struct Keys {
    pub(super) prefix: String,
}

impl Keys {
    pub(super) fn of_mesh(name: &str) -> Self {
        Self { prefix: format!("/sightline/v1/{name}/") }
    }

    /// The first key after all that have the prefix, since "0" follows "/".
    pub(super) fn end(&self) -> String {
        format!("{}0", self.prefix.trim_end_matches('/'))
    }

    pub(super) fn newest(&self) -> String {
        format!("{}newest", self.prefix)
    }

    pub(super) fn node(&self, id: NodeId) -> String {
        format!("{}nodes/{id}", self.prefix)
    }

    pub(super) fn zone(&self, Zone { scope, tile }: Zone) -> String {
        let tile = tile.map_or(String::new(), |[x, z]| format!("/{x}/{z}"));
        format!("{}zones/{}{tile}", self.prefix, scope.0)
    }

    /// Applies a put or a deletion, whose value is empty. What this version doesn't know is skipped.
    pub(super) fn apply(&self, entry: &KeyValue, assignment: &mut Assignment) -> Option<()> {
        let path: Vec<_> = entry.key_str().ok()?.strip_prefix(&self.prefix)?.split('/').collect();
        match path[..] {
            ["newest"] => assignment.newest = decode(entry)?,
            ["nodes", id] => match (NodeId(id.parse().ok()?), decode(entry)) {
                (id, Some(member)) => _ = assignment.members.insert(id, member),
                (id, None) => _ = assignment.members.remove(&id),
            },
            ["zones", scope, ref tile @ ..] => {
                let tile = if let [x, z] = tile { Some([x.parse().ok()?, z.parse().ok()?]) } else { None };
                match (Zone { scope: Scope(scope.parse().ok()?), tile }, decode(entry)) {
                    (zone, Some(tenure)) => _ = assignment.zones.insert(zone, tenure),
                    (zone, None) => _ = assignment.zones.remove(&zone),
                }
            }
            _ => {}
        }
        Some(())
    }
}

pub(super) fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("values have only plain data")
}

fn decode<T: DeserializeOwned>(entry: &KeyValue) -> Option<T> {
    serde_json::from_slice(entry.value()).ok()
}
