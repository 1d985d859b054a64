//! The calls that a node makes to etcd.

use std::time::Duration;

use etcd_client::{Client, Compare, CompareOp, Error, GetOptions, LeaseGrantOptions, PutOptions};
use etcd_client::{Txn, TxnOp, WatchOptions};
use tokio::sync::watch;

use super::keys::{Keys, Stored, encode};
use crate::assignment::{Assignment, Deed, Member};
use crate::control::Request;
use crate::id::{NodeId, Zone};

/// Keys in one answer. The client refuses one of over 4 MiB.
const PAGE: i64 = 1000;
/// Operations in one transaction. etcd allows 128, less those of the largest that is nested in it.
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
    seconds: i64,
    member: Member,
}

impl Store {
    /// All pages are of the first one's revision.
    pub(super) async fn read(&mut self) -> Result<Stored, Error> {
        let (mut stored, mut from) = (Stored::default(), self.keys.prefix.clone().into_bytes());
        loop {
            let (page, revision) =
                (GetOptions::new().with_range(self.keys.end()), &mut stored.assignment.revision);
            let response =
                self.client.get(from, Some(page.with_limit(PAGE).with_revision(*revision as i64))).await?;
            if *revision == 0 {
                *revision = response.header().map_or(0, |header| header.revision()) as u64;
            }
            response.kvs().iter().for_each(|entry| _ = self.keys.apply(entry, &mut stored));
            match response.kvs().last().filter(|_| response.more()) {
                Some(last) => from = [last.key(), &[0]].concat(),
                None => return Ok(stored),
            }
        }
    }

    /// The inner error is the mesh's refusal.
    pub(super) async fn join(
        &mut self,
        member: Member,
        time: Duration,
    ) -> Result<Result<Registration, crate::error::Error>, Error> {
        let seconds = time.as_secs_f64().ceil() as i64;
        let lease = self.client.lease_grant(seconds, None).await?.id();
        loop {
            let mesh = self.read().await?.assignment;
            if let Err(refusal) = mesh.admit(&member) {
                // If this fails, the lease runs out instead.
                let _ = self.client.lease_revoke(lease).await;
                return Ok(Err(refusal));
            }
            let id = NodeId(mesh.newest.0 + 1);
            let writes = [
                TxnOp::put(self.keys.newest(), encode(&id), None),
                TxnOp::put(self.keys.member(id), encode(&member), None),
                self.put_node(id, lease, &member),
            ];
            if self
                .client
                .txn(Txn::new().when([self.nobody_joined(&mesh)]).and_then(writes))
                .await?
                .succeeded()
            {
                return Ok(Ok(Registration { id, lease, seconds, member }));
            }
        }
    }

    /// Gets a node whose lease has run out another, unless it has been put out. Says whether it has one now.
    pub(super) async fn rejoin(&mut self, node: &Registration) -> Result<bool, Error> {
        let mesh = self.read().await?.assignment;
        let Some(member) = mesh.members.get(&node.id) else { return Ok(false) };
        if member.lapsed && mesh.admit(member).is_err() {
            return self.leave(node).await.map(|()| false);
        }
        if self.client.lease_time_to_live(node.lease, None).await?.ttl() < 0 {
            self.client.lease_grant(node.seconds, Some(LeaseGrantOptions::new().with_id(node.lease))).await?;
        }
        let txn = Txn::new().when([exists(self.keys.member(node.id)), self.nobody_joined(&mesh)]);
        Ok(self.client.txn(txn.and_then([self.put_node(node.id, node.lease, member)])).await?.succeeded())
    }

    pub(super) async fn leave(&mut self, node: &Registration) -> Result<(), Error> {
        self.client.delete(self.keys.member(node.id), None).await?;
        self.client.lease_revoke(node.lease).await.map(drop)
    }

    /// Each request holds or fails by itself. No two may be about one key.
    pub(super) async fn request(&mut self, node: &Registration, requests: Vec<TxnOp>) -> Result<(), Error> {
        self.client.txn(Txn::new().when([exists(self.keys.node(node.id))]).and_then(requests)).await.map(drop)
    }

    /// What carries out a request, which was made of a mesh that stands as `known`.
    pub(super) fn operation(&self, node: &Registration, request: &Request, known: &Stored) -> TxnOp {
        TxnOp::txn(match *request {
            Request::Drain => {
                let member = Member { draining: true, ..node.member.clone() };
                let listing = TxnOp::put(self.keys.member(node.id), encode(&member), None);
                Txn::new().and_then([listing, self.put_node(node.id, node.lease, &member)])
            }
            Request::Advertise(ref public, ref pin) => {
                let member = Member { public: public.clone(), pin: pin.clone(), ..node.member.clone() };
                Txn::new().and_then([self.put_node(node.id, node.lease, &member)])
            }
            Request::Evict(id) => Txn::new()
                .when([lacks(self.keys.node(id))])
                .and_then([TxnOp::delete(self.keys.member(id), None)]),
            Request::Place { zone, ref to, .. } => self.place(zone, to.as_ref(), known),
        })
    }

    /// Publishes the assignment and each change to it, until the watch ends. etcd cancels one that has fallen
    /// behind a compaction, and the next call reads everything anew.
    pub(super) async fn follow(&mut self, latest: &watch::Sender<Stored>) -> Result<(), Error> {
        let (stored, known) = (self.read().await?, latest.borrow().assignment.clone());
        if stored.assignment.newest == NodeId::default() && known.newest > NodeId::default() {
            tracing::warn!("etcd has lost its data, which is written again as this node knows it");
            return self.write_again(&known).await;
        }
        let options =
            WatchOptions::new().with_prefix().with_start_revision(stored.assignment.revision as i64 + 1);
        latest.send_replace(stored);
        let mut stream = self.client.watch(&*self.keys.prefix, Some(options)).await?;
        while let Some(response) = stream.message().await?.filter(|response| !response.canceled()) {
            latest.send_modify(|stored| {
                for entry in response.events().iter().filter_map(|event| event.kv()) {
                    stored.assignment.revision = entry.mod_revision() as u64;
                    self.keys.apply(entry, stored);
                }
            });
        }
        Ok(())
    }

    /// All nodes do this at once. `newest` goes last, so none takes the keys for complete before one has finished.
    async fn write_again(&mut self, known: &Assignment) -> Result<(), Error> {
        let deed = |zone, tenure| Deed { tenure, division: known.divisions.get(&zone).cloned() };
        let zones =
            known.zones.iter().map(|(&zone, &tenure)| (self.keys.zone(zone), encode(&deed(zone, tenure))));
        let members = known.members.iter().map(|(&id, member)| (self.keys.member(id), encode(member)));
        let entries = zones.chain(members).chain([(self.keys.newest(), encode(&known.newest))]);
        let put = |(key, value): (String, _)| {
            Txn::new().when([lacks(key.clone())]).and_then([TxnOp::put(key, value, None)])
        };
        for batch in Vec::from_iter(entries.map(put).map(TxnOp::txn)).chunks(MAX_BATCH) {
            self.client.txn(Txn::new().when([lacks(self.keys.newest())]).and_then(batch)).await?;
        }
        Ok(())
    }

    fn place(&self, zone: Zone, to: Option<&Deed>, known: &Stored) -> Txn {
        let (key, written_at) = (self.keys.zone(zone), known.written_at.get(&zone).copied().unwrap_or(0));
        let mut conditions = vec![Compare::mod_revision(&*key, CompareOp::Equal, written_at)];
        for owner in to.iter().flat_map(|deed| known.assignment.newcomers(zone, deed)) {
            // A member's key is written a second time only when it drains.
            let is_willing = Compare::version(self.keys.member(owner), CompareOp::Equal, 1);
            conditions.extend([is_willing, exists(self.keys.node(owner))]);
        }
        let write =
            to.map_or_else(|| TxnOp::delete(&*key, None), |deed| TxnOp::put(&*key, encode(deed), None));
        Txn::new().when(conditions).and_then([write])
    }

    /// An admission stands only if nobody has joined since the mesh was read.
    fn nobody_joined(&self, since: &Assignment) -> Compare {
        Compare::mod_revision(self.keys.newest(), CompareOp::Less, since.revision as i64 + 1)
    }

    fn put_node(&self, id: NodeId, lease: i64, member: &Member) -> TxnOp {
        TxnOp::put(self.keys.node(id), encode(member), Some(PutOptions::new().with_lease(lease)))
    }
}

fn exists(key: String) -> Compare {
    Compare::create_revision(key, CompareOp::Greater, 0)
}

fn lacks(key: String) -> Compare {
    Compare::create_revision(key, CompareOp::Equal, 0)
}
