//! How an assignment is laid out in etcd. It is a stored format, which `docs/mesh.md` describes.

use std::collections::BTreeMap;

use etcd_client::KeyValue;
use serde::de::DeserializeOwned;
use sightline::Scope;

use crate::assignment::{Assignment, Member};
use crate::id::{NodeId, Zone};

/// An assignment, with what else is known of its keys.
#[derive(Clone, Debug, Default)]
pub(super) struct Stored {
    pub(super) assignment: Assignment,
    /// The revision at which each zone was last written. Its bytes may hold fields of a later version.
    pub(super) written_at: BTreeMap<Zone, i64>,
    leased: BTreeMap<NodeId, Member>,
    listed: BTreeMap<NodeId, Member>,
}

impl Stored {
    fn update_member(&mut self, id: NodeId) {
        let lapsed = || self.listed.get(&id).map(|member| Member { lapsed: true, ..member.clone() });
        set(&mut self.assignment.members, id, self.leased.get(&id).cloned().or_else(lapsed));
    }
}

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

    /// Under the node's lease.
    pub(super) fn node(&self, id: NodeId) -> String {
        format!("{}nodes/{id}", self.prefix)
    }

    /// Without a lease, so it stays until the node leaves or is put out.
    pub(super) fn member(&self, id: NodeId) -> String {
        format!("{}members/{id}", self.prefix)
    }

    pub(super) fn zone(&self, Zone { scope, tile }: Zone) -> String {
        let tile = tile.map_or(String::new(), |[x, z]| format!("/{x}/{z}"));
        format!("{}zones/{}{tile}", self.prefix, scope.0)
    }

    /// Applies a put or a deletion, whose value is empty. A key that this version would not write is skipped.
    pub(super) fn apply(&self, entry: &KeyValue, stored: &mut Stored) -> Option<()> {
        let key = entry.key_str().ok()?;
        let path: Vec<_> = key.strip_prefix(&self.prefix)?.split('/').collect();
        match path[..] {
            ["newest"] => stored.assignment.newest = decode(entry)?,
            [kind @ ("nodes" | "members"), id] => {
                let id = id.parse().ok().filter(|number: &u64| number.to_string() == id).map(NodeId)?;
                set(if kind == "nodes" { &mut stored.leased } else { &mut stored.listed }, id, decode(entry));
                stored.update_member(id);
            }
            ["zones", scope, ref tile @ ..] => {
                let tile = if let [x, z] = tile { Some([x.parse().ok()?, z.parse().ok()?]) } else { None };
                let zone = Some(Zone { scope: Scope(scope.parse().ok()?), tile })
                    .filter(|&it| self.zone(it) == key)?;
                let deed = decode(entry);
                set(&mut stored.written_at, zone, deed.as_ref().map(|_| entry.mod_revision()));
                stored.assignment.set_zone(zone, deed);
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

fn set<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}
