//! Checks what one client is told, as it comes.

use std::collections::{BTreeMap, BTreeSet};

use sightline::{Change, Client, NetId};

use super::run::Weather;
use crate::meadow::AGE;

#[derive(Default)]
pub(super) struct Witness {
    held: BTreeSet<NetId>,
    drawn: BTreeSet<NetId>,
    ages: BTreeMap<NetId, i32>,
    /// How many it has sent.
    pub(super) inputs: u64,
}

impl Witness {
    pub(super) fn check(&mut self, client: &mut Client, hidden: &BTreeSet<NetId>, weather: Weather) {
        for change in Vec::from_iter(client.drain_changes()) {
            match change {
                Change::Entered { net_id, .. } => assert!(self.held.insert(net_id)),
                Change::Left { net_id, .. } => {
                    assert!(self.held.remove(&net_id), "{change:?}");
                    assert!(weather != Weather::Draining || client.figure(net_id).is_some(), "{change:?}");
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
        let (figures, markers) =
            (client.figures().map(|it| it.net_id()), client.markers().map(|it| it.net_id()));
        let before = std::mem::take(&mut self.drawn);
        for net_id in client.replicas().map(|it| it.net_id()).chain(figures).chain(markers) {
            assert!(!hidden.contains(&net_id) && self.drawn.insert(net_id), "{net_id} is hidden or doubled");
        }
        let gone = Vec::from_iter(before.difference(&self.drawn));
        assert!(weather != Weather::Draining || gone.is_empty(), "{gone:?} have blinked");
        for replica in client.replicas() {
            let net_id = replica.net_id();
            // Only a handover that is taken back from a dead worker turns an entity's clock back.
            if let Some(age) = replica.attribute(AGE).filter(|_| weather != Weather::Deadly) {
                let before = self.ages.insert(net_id, age.value);
                assert!(before <= Some(age.value), "an older authority has published {net_id}");
            }
        }
    }
}
