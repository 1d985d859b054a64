//! Who is in the mesh, and who owns each zone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sightline::MAX_SUBSCRIBERS;

use crate::config::MeshConfig;
use crate::error::{Error, Result};
use crate::id::{NodeId, Role, Zone};

/// A worker's hold on a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenure {
    /// Which worker.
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
    /// What all nodes must agree on, by name.
    #[doc(hidden)]
    pub terms: BTreeMap<String, String>,
}

impl Member {
    /// A worker with these settings, which has no address yet.
    #[doc(hidden)]
    pub fn worker(config: &MeshConfig) -> Self {
        let (authorizer, terms) = (config.needs_authorizer, config.terms());
        Self { role: Role::Worker, address: String::new(), draining: false, authorizer, terms }
    }

    /// A gateway with these settings, which has no address yet.
    #[doc(hidden)]
    pub fn gateway(config: &MeshConfig, has_authorizer: bool) -> Self {
        Self { role: Role::Gateway, authorizer: has_authorizer, ..Self::worker(config) }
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
    /// The nodes whose leases hold.
    pub members: BTreeMap<NodeId, Member>,
    /// The zones that are placed. An owner may have gone, until another worker takes its place.
    pub zones: BTreeMap<Zone, Tenure>,
}

impl Assignment {
    /// Whether the node was a member and is no longer. That is final.
    pub fn is_gone(&self, node: NodeId) -> bool {
        node <= self.newest && !self.members.contains_key(&node)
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
        for (&id, member) in &self.members {
            // Another version may mean something else by the other terms, so it is named first.
            for what in ["version"].into_iter().chain(applicant.terms.keys().map(String::as_str)) {
                let [ours, theirs] =
                    [applicant, member].map(|one| one.terms.get(what).map_or("unset", |v| v));
                if ours != theirs {
                    let [what, ours, theirs] = [what, ours, theirs].map(str::to_owned);
                    return Err(Error::Mismatch { what, ours, theirs, member: id });
                }
            }
            if member.misses_authorizer_on(applicant) || applicant.misses_authorizer_on(member) {
                return Err(Error::MissingAuthorizer);
            }
        }
        if self.nodes(applicant.role).count() >= MAX_SUBSCRIBERS {
            return Err(Error::Full { role: applicant.role, limit: MAX_SUBSCRIBERS });
        }
        Ok(())
    }

    /// The workers that take new zones and players.
    pub(crate) fn willing_workers(&self) -> impl Iterator<Item = NodeId> {
        self.nodes(Role::Worker).filter(|id| !self.members[id].draining)
    }
}
