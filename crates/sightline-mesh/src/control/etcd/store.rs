//! The calls that a node makes to etcd.

use std::time::Duration;

use etcd_client::{Client, Compare, CompareOp, Error, GetOptions, PutOptions, Txn, TxnOp, WatchOptions};
use tokio::sync::watch;

use super::keys::{Keys, encode};
use crate::{Assignment, Member, NodeId, Request};

#[derive(Clone)]
pub(super) struct Store {
    pub(super) client: Client,
    pub(super) keys: Keys,
}

/// A node's entry, and the lease that it is under.
#[derive(Clone, Debug)]
pub(super) struct Registration {
    pub(super) id: NodeId,
    pub(super) lease: i64,
    member: Member,
}

impl Store {
    pub(super) async fn read(&mut self) -> Result<Assignment, Error> {
        let response = self.client.get(&*self.keys.prefix, Some(GetOptions::new().with_prefix())).await?;
        let revision = response.header().map_or(0, |header| header.revision()) as u64;
        let mut assignment = Assignment { revision, ..Assignment::default() };
        response.kvs().iter().for_each(|entry| _ = self.keys.apply(entry, &mut assignment));
        Ok(assignment)
    }

    /// The inner error is the mesh's refusal.
    pub(super) async fn join(
        &mut self,
        member: Member,
        time: Duration,
    ) -> Result<crate::Result<Registration>, Error> {
        let lease = self.client.lease_grant(time.as_secs_f64().ceil() as i64, None).await?.id();
        loop {
            let assignment = self.read().await?;
            if let Err(refusal) = assignment.admit(&member) {
                return Ok(Err(refusal));
            }
            // It holds only if nobody has joined since the read, so the admission stands.
            let id = NodeId(assignment.newest.0 + 1);
            let unchanged =
                Compare::mod_revision(self.keys.newest(), CompareOp::Less, assignment.revision as i64 + 1);
            let writes =
                [TxnOp::put(self.keys.newest(), encode(&id), None), self.put_member(id, lease, &member)];
            if self.client.txn(Txn::new().when([unchanged]).and_then(writes)).await?.succeeded() {
                return Ok(Ok(Registration { id, lease, member }));
            }
        }
    }

    pub(super) async fn request(&mut self, node: &Registration, request: Request) -> Result<(), Error> {
        let mut conditions = vec![Compare::create_revision(self.keys.node(node.id), CompareOp::Greater, 0)];
        let write = match request {
            Request::Drain => {
                self.put_member(node.id, node.lease, &Member { draining: true, ..node.member.clone() })
            }
            Request::Place { zone, from, to } => {
                let key = self.keys.zone(zone);
                conditions.push(match from {
                    Some(tenure) => Compare::value(&*key, CompareOp::Equal, encode(&tenure)),
                    None => Compare::create_revision(&*key, CompareOp::Equal, 0),
                });
                match to {
                    Some(tenure) => TxnOp::put(key, encode(&tenure), None),
                    None => TxnOp::delete(key, None),
                }
            }
        };
        self.client.txn(Txn::new().when(conditions).and_then([write])).await.map(drop)
    }

    /// Publishes the assignment and each change to it, until the watch ends.
    pub(super) async fn follow(&mut self, latest: &watch::Sender<Assignment>) -> Result<(), Error> {
        let assignment = self.read().await?;
        let options = WatchOptions::new().with_prefix().with_start_revision(assignment.revision as i64 + 1);
        latest.send_replace(assignment);
        let mut stream = self.client.watch(&*self.keys.prefix, Some(options)).await?;
        while let Some(response) = stream.message().await?.filter(|response| !response.canceled()) {
            latest.send_modify(|assignment| {
                for entry in response.events().iter().filter_map(|event| event.kv()) {
                    assignment.revision = entry.mod_revision() as u64;
                    self.keys.apply(entry, assignment);
                }
            });
        }
        Ok(())
    }

    fn put_member(&self, id: NodeId, lease: i64, member: &Member) -> TxnOp {
        TxnOp::put(self.keys.node(id), encode(member), Some(PutOptions::new().with_lease(lease)))
    }
}
