//! Single authority. A lone server's older voice is its late datagram, which never overrides a newer one: what a
//! client has of an entity only ever moves on, through states that its viewer was really shown.

use std::collections::{BTreeMap, VecDeque};

use sightline::{Attribute, AttributeId, Change, Client};

use crate::Outcome;
use crate::rules::Rules;
use crate::script::{ANIMATION, Id, id_of};

/// The parts of an entity's state that travel apart. A sheet always arrives as of one tick.
#[derive(Debug, PartialEq)]
enum Part {
    Sheet(Vec<(AttributeId, Attribute)>),
    Component(u8, Option<Vec<u8>>),
}

#[derive(Default)]
pub(crate) struct Authority {
    pose_ticks: BTreeMap<Id, u64>,
    /// For each part, the version that the client is known to have reached, and all later ones.
    versions: BTreeMap<Id, [VecDeque<Part>; ANIMATION as usize + 2]>,
}

fn parts<'a>(
    sheet: impl Iterator<Item = (AttributeId, Attribute)>,
    component: impl Fn(u8) -> Option<&'a [u8]>,
) -> impl Iterator<Item = Part> {
    let components = (0..=ANIMATION).map(move |key| Part::Component(key, component(key).map(Vec::from)));
    [Part::Sheet(sheet.collect())].into_iter().chain(components)
}

impl Authority {
    /// Notes what the viewer may know of a held entity in this tick.
    pub(crate) fn show(&mut self, rules: &Rules<'_>, id: Id) {
        let component = |key| rules.components(id).find(|&(other, _)| other == key).map(|(_, bytes)| bytes);
        for (versions, part) in
            self.versions.entry(id).or_default().iter_mut().zip(parts(rules.sheet(id), component))
        {
            if versions.back() != Some(&part) {
                versions.push_back(part);
            }
        }
    }

    pub(crate) fn check(&mut self, client: &Client, changes: &[Change]) -> Outcome {
        let replicas = client.replicas().map(|it| (it.net_id(), it.latest_tick()));
        for (net_id, tick) in replicas.chain(client.markers().map(|it| (it.net_id(), it.latest_tick()))) {
            let before = self.pose_ticks.insert(id_of(net_id), tick);
            ensure!(
                before <= Some(tick),
                "{}'s pose goes back from tick {before:?} to {tick}",
                id_of(net_id)
            );
        }
        let restated = changes.iter().filter_map(|change| match *change {
            Change::Entered { net_id, .. }
            | Change::Attribute { net_id, .. }
            | Change::Component { net_id, .. } => client.replica(net_id),
            _ => None,
        });
        for replica in restated {
            let (id, parts) =
                (id_of(replica.net_id()), parts(replica.attributes(), |key| replica.component_bytes(key)));
            for (versions, part) in self.versions.entry(id).or_default().iter_mut().zip(parts) {
                let at = versions.iter().position(|version| *version == part);
                versions
                    .drain(..at.ok_or_else(|| format!("{id} has {part:?}, which is none of {versions:?}"))?);
            }
        }
        Ok(())
    }
}
