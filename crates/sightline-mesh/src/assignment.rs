//! Who is in the mesh, and who owns each zone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sightline::MAX_SUBSCRIBERS;

use crate::config::MeshConfig;
use crate::division::Division;
use crate::error::{Error, Result};
use crate::id::{NodeId, Role, Zone};

/// A worker's hold on a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenure {
    /// Which worker. If the zone is divided, it is the first of [several](Assignment::parts).
    pub owner: NodeId,
    /// Whether the last owner hands its entities over. Otherwise the zone is to be populated.
    pub(crate) inherited: bool,
    /// The revision that it was decided on, which tells it from an earlier hold by the same worker.
    pub(crate) since: u64,
}

impl Tenure {
    /// A hold on a zone that is to be populated.
    #[doc(hidden)]
    pub fn new(owner: NodeId, since: u64) -> Self {
        Self { owner, inherited: false, since }
    }
}

/// All that the control plane has of a zone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deed {
    #[serde(flatten)]
    pub(crate) tenure: Tenure,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) division: Option<Division>,
}

impl Deed {
    /// The same for a zone of several parts.
    #[must_use]
    pub fn divided(self, division: Division) -> Self {
        Self { division: Some(division).filter(|it| it.len() > 1), ..self }
    }
}

impl From<Tenure> for Deed {
    fn from(tenure: Tenure) -> Self {
        Self { tenure, division: None }
    }
}

/// What the control plane knows of a node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// What it does.
    pub role: Role,
    /// Where other nodes reach it.
    pub address: String,
    /// Whether it is handing everything over, to exit.
    pub draining: bool,
    /// Whether a worker needs an authorization callback, or a gateway has one.
    pub(crate) authorizer: bool,
    /// Where a gateway's clients can be sent from another, as `HOST:PORT`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public: Option<String>,
    /// The hash of its certificate, if that is a generated one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) pin: Option<String>,
    /// Its walls, unless it is a worker without any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) level: Option<String>,
    /// Whether its lease has run out. It stays a member until another puts it out, and may get a new lease first.
    #[serde(skip)]
    pub lapsed: bool,
    /// What all nodes must agree on, by name.
    #[doc(hidden)]
    pub terms: BTreeMap<String, String>,
}

impl Member {
    /// A worker with these settings, which has no address yet.
    #[doc(hidden)]
    pub fn worker(config: &MeshConfig) -> Self {
        let (authorizer, terms) = (config.needs_authorizer, config.terms());
        let (address, draining, public, pin, lapsed) = Default::default();
        let level = (!config.walls.is_empty()).then(|| config.walls_term());
        Self { role: Role::Worker, address, draining, authorizer, public, pin, level, lapsed, terms }
    }

    /// A gateway with these settings, which has no address yet.
    #[doc(hidden)]
    pub fn gateway(config: &MeshConfig, has_authorizer: bool) -> Self {
        Self {
            role: Role::Gateway,
            authorizer: has_authorizer,
            level: Some(config.walls_term()),
            ..Self::worker(config)
        }
    }

    fn misses_authorizer_on(&self, other: &Self) -> bool {
        (self.role, self.authorizer, other.role, other.authorizer)
            == (Role::Worker, true, Role::Gateway, false)
    }
}

/// The control plane's state at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assignment {
    /// Grows with every change.
    pub revision: u64,
    /// The id of the node that joined last.
    #[doc(hidden)]
    pub newest: NodeId,
    /// The nodes that have neither left nor been put out.
    pub members: BTreeMap<NodeId, Member>,
    /// The zones that are placed. An owner may have gone, until another worker takes its place.
    pub zones: BTreeMap<Zone, Tenure>,
    /// Of those zones that have several parts.
    pub(crate) divisions: BTreeMap<Zone, Division>,
}

impl Assignment {
    /// Whether the node was a member and is no longer. That is final.
    pub fn is_gone(&self, node: NodeId) -> bool {
        node <= self.newest && !self.members.contains_key(&node)
    }

    /// Each part of a zone, with its worker and its lowest and highest x and z. A whole scope has no bounds.
    pub fn parts(&self, zone: Zone, config: &MeshConfig) -> Vec<(NodeId, Option<[[f64; 2]; 2]>)> {
        let (Some(division), bounds) = (self.division(zone), config.bounds(zone)) else { return Vec::new() };
        let parts = division.parts(bounds.unwrap_or_default()).into_iter();
        parts.map(|(owner, part)| (owner, bounds.and(Some(part)))).collect()
    }

    /// The worker of each part of a zone.
    pub fn owners(&self, zone: Zone) -> Vec<NodeId> {
        self.division(zone).map_or_else(Vec::new, |division| division.owners())
    }

    pub(crate) fn division(&self, zone: Zone) -> Option<Division> {
        self.divisions.get(&zone).cloned().or_else(|| Some(Division::Part(self.zones.get(&zone)?.owner)))
    }

    /// The worker that an entity of this zone belongs with.
    pub(crate) fn owner_at(&self, zone: Zone, point: [f64; 2]) -> Option<NodeId> {
        match self.divisions.get(&zone) {
            Some(division) => Some(division.owner_at(point)),
            None => self.zones.get(&zone).map(|tenure| tenure.owner),
        }
    }

    pub(crate) fn set_zone(&mut self, zone: Zone, deed: Option<Deed>) {
        self.zones.remove(&zone);
        self.divisions.remove(&zone);
        if let Some(Deed { tenure, division }) = deed {
            self.zones.insert(zone, tenure);
            self.divisions.extend(division.map(|division| (zone, division)));
        }
    }

    /// The workers to which a deed would give a part of a zone, and that have none now.
    pub(crate) fn newcomers(&self, zone: Zone, deed: &Deed) -> Vec<NodeId> {
        let mut owners = deed.division.as_ref().map_or_else(|| vec![deed.tenure.owner], Division::owners);
        let former = self.owners(zone);
        owners.retain(|owner| !former.contains(owner));
        owners
    }

    /// Whether a node in this role may have gone since an earlier state. One that came and went may have had any.
    pub(crate) fn may_have_lost(&self, role: Role, earlier: &Self) -> bool {
        let stayed = self.members.keys().filter(|&&node| node > earlier.newest).count() as u64;
        self.newest.0.saturating_sub(earlier.newest.0) > stayed
            || earlier.nodes(role).any(|id| self.is_gone(id))
    }

    pub(crate) fn role(&self, node: NodeId) -> Option<Role> {
        self.members.get(&node).map(|member| member.role)
    }

    /// The members in a role.
    pub fn nodes(&self, role: Role) -> impl Iterator<Item = NodeId> {
        self.members.iter().filter(move |(_, member)| member.role == role).map(|(&id, _)| id)
    }

    /// Refuses a node that can't work with the members, and says why.
    #[doc(hidden)]
    pub fn admit(&self, applicant: &Member) -> Result<()> {
        // Those without a lease are probably dead, and if all are, nobody would put them out.
        let members = || self.members.iter().filter(|(_, member)| !member.lapsed);
        for (&id, member) in members() {
            // Another version may mean something else by the other terms, so it is named first.
            for what in ["version"].into_iter().chain(applicant.terms.keys().map(String::as_str)) {
                let [ours, theirs] =
                    [applicant, member].map(|one| one.terms.get(what).map_or("unset", |v| v));
                if ours != theirs {
                    let [what, ours, theirs] = [what, ours, theirs].map(str::to_owned);
                    return Err(Error::Mismatch { what, ours, theirs, member: id });
                }
            }
            if let Some((ours, theirs)) =
                applicant.level.clone().zip(member.level.clone()).filter(|(a, b)| a != b)
            {
                return Err(Error::Mismatch { what: "level".into(), ours, theirs, member: id });
            }
            if member.misses_authorizer_on(applicant) || applicant.misses_authorizer_on(member) {
                return Err(Error::MissingAuthorizer);
            }
        }
        if members().filter(|(_, member)| member.role == applicant.role).count() >= MAX_SUBSCRIBERS {
            return Err(Error::Full { role: applicant.role, limit: MAX_SUBSCRIBERS });
        }
        Ok(())
    }

    /// The workers that take new zones and players.
    pub(crate) fn willing_workers(&self) -> impl Iterator<Item = NodeId> {
        self.nodes(Role::Worker).filter(|id| !self.members[id].draining && !self.members[id].lapsed)
    }
}
