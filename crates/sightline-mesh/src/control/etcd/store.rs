//! The calls that a node makes to etcd.

use std::time::Duration;

use etcd_client::{Client, Compare, CompareOp, Error, GetOptions, PutOptions, Txn, TxnOp, WatchOptions};
use tokio::sync::watch;

use super::keys::{Keys, encode};
use crate::assignment::{Assignment, Member, Tenure};
use crate::control::Request;
use crate::id::{NodeId, Zone};

/// Keys in one answer. The client refuses one of over 4 MiB.
const PAGE: i64 = 1000;
/// Requests in one transaction. etcd allows 128 operations, less those of the largest that is nested in it.
pub(super) const MAX_BATCH: usize = 64;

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
    /// All pages are of the first one's revision.
    pub(super) async fn read(&mut self) -> Result<Assignment, Error> {
        let (mut assignment, mut from) = (Assignment::default(), self.keys.prefix.clone().into_bytes());
        loop {
            let page = GetOptions::new().with_range(self.keys.end()).with_limit(PAGE);
            let response =
                self.client.get(from, Some(page.with_revision(assignment.revision as i64))).await?;
            if assignment.revision == 0 {
                assignment.revision = response.header().map_or(0, |header| header.revision()) as u64;
            }
            response.kvs().iter().for_each(|entry| _ = self.keys.apply(entry, &mut assignment));
            match response.kvs().last().filter(|_| response.more()) {
                Some(last) => from = [last.key(), &[0]].concat(),
                None => return Ok(assignment),
            }
        }
    }

    /// The inner error is the mesh's refusal.
    pub(super) async fn join(
        &mut self,
        member: Member,
        time: Duration,
    ) -> Result<Result<Registration, crate::error::Error>, Error> {
        let lease = self.client.lease_grant(time.as_secs_f64().ceil() as i64, None).await?.id();
        loop {
            let assignment = self.read().await?;
            if let Err(refusal) = assignment.admit(&member) {
                // If this fails, the lease runs out instead.
                let _ = self.client.lease_revoke(lease).await;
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

    /// Each request holds or fails by itself. No two may be about one key.
    pub(super) async fn request(&mut self, node: &Registration, requests: &[Request]) -> Result<(), Error> {
        let is_member = Compare::create_revision(self.keys.node(node.id), CompareOp::Greater, 0);
        let write = |request: &Request| match *request {
            Request::Drain => {
                self.put_member(node.id, node.lease, &Member { draining: true, ..node.member.clone() })
            }
            Request::Place { zone, from, to } => TxnOp::txn(self.place(zone, from, to)),
        };
        let writes: Vec<_> = requests.iter().map(write).collect();
        self.client.txn(Txn::new().when([is_member]).and_then(writes)).await.map(drop)
    }

    /// Publishes the assignment and each change to it, until the watch ends. etcd cancels one that has fallen
    /// behind a compaction, and the next call reads everything anew.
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

    fn place(&self, zone: Zone, from: Option<Tenure>, to: Option<Tenure>) -> Txn {
        let key = self.keys.zone(zone);
        let is_unchanged = match from {
            Some(tenure) => Compare::value(&*key, CompareOp::Equal, encode(&tenure)),
            None => Compare::create_revision(&*key, CompareOp::Equal, 0),
        };
        let Some(tenure) = to else {
            return Txn::new().when([is_unchanged]).and_then([TxnOp::delete(key, None)]);
        };
        // A node's key is written a second time only when it drains.
        let is_willing = Compare::version(self.keys.node(tenure.owner), CompareOp::Equal, 1);
        Txn::new().when([is_unchanged, is_willing]).and_then([TxnOp::put(key, encode(&tenure), None)])
    }

    fn put_member(&self, id: NodeId, lease: i64, member: &Member) -> TxnOp {
        TxnOp::put(self.keys.node(id), encode(member), Some(PutOptions::new().with_lease(lease)))
    }
}
