//! Checks what one client is told, as it comes.

use std::collections::{BTreeMap, BTreeSet};

use sightline::{Change, Client, NetId};

use super::run::Weather;
use crate::meadow::AGE;

#[derive(Default)]
pub(super) struct Witness {
    held: BTreeSet<NetId>,
    ages: BTreeMap<NetId, i32>,
    /// How many it has sent.
    pub(super) inputs: u64,
}

impl Witness {
    pub(super) fn check(&mut self, client: &mut Client, hidden: &BTreeSet<NetId>, weather: Weather) {
        for change in client.drain_changes() {
            match change {
                Change::Entered { net_id, .. } => assert!(self.held.insert(net_id)),
                Change::Left { net_id, .. } => {
                    assert!(self.held.remove(&net_id) && weather != Weather::Draining, "{change:?}");
                }
                Change::Attribute { net_id, .. }
                | Change::FullSet { net_id }
                | Change::Boarded { net_id, .. } => {
                    assert!(self.held.contains(&net_id));
                }
                Change::Component { .. } | Change::Event(_) => panic!("{change:?} is a secret"),
                _ => {}
            }
        }
        assert!(client.markers().all(|marker| !hidden.contains(&marker.net_id())));
        for replica in client.replicas() {
            let net_id = replica.net_id();
            assert!(!hidden.contains(&net_id) && client.marker(net_id).is_none());
            // Only a handover that is taken back from a dead worker turns an entity's clock back.
            if let Some(age) = replica.attribute(AGE).filter(|_| weather != Weather::Deadly) {
                let before = self.ages.insert(net_id, age.value);
                assert!(before <= Some(age.value), "an older authority has published {net_id}");
            }
        }
    }
}
