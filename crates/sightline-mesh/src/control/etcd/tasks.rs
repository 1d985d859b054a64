//! What a member does in the background: following the assignment, renewing its lease, and asking for changes.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use etcd_client::Error;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::error::Elapsed;
use tokio::time::{sleep, timeout};

use super::keys::Stored;
use super::store::{MAX_BATCH, Registration, Store};
use super::{CALL_TIME, EtcdOptions};
use crate::control::{REJOIN_TIME, Request};

const RETRY_PERIOD: Duration = Duration::from_millis(200);
/// Requests past this many are dropped, and asked for again.
pub(super) const MAX_REQUESTS: usize = 1024;

pub(super) async fn follow(mut current: watch::Receiver<Store>, latest: watch::Sender<Stored>) {
    let mut warned_at = None;
    loop {
        let mut store = current.borrow_and_update().clone();
        tokio::select! {
            Ok(()) = current.changed() => continue,
            outcome = store.follow(&latest) => if let Err(error) = outcome {
                let revision = Some(latest.borrow().assignment.revision);
                if std::mem::replace(&mut warned_at, revision) != revision {
                    tracing::warn!(%error, "etcd is away; play goes on under the last assignment");
                }
            }
        }
        sleep(RETRY_PERIOD).await;
    }
}

/// Only while the node polls, so that one whose loop hangs loses its lease. Pings take longer than a lease to show
/// that a connection is dead, so a slow renewal is followed by one over a new connection, to the next endpoint.
pub(super) async fn renew(
    current: watch::Sender<Store>,
    options: EtcdOptions,
    node: Registration,
    polled: Arc<Notify>,
    lapsed_at: watch::Sender<Option<Instant>>,
) {
    let (time, mut failures) = (options.lease, 0_usize);
    let has_lapsed = Arc::new(AtomicBool::new(false));
    loop {
        polled.notified().await;
        let (known, options) = (current.borrow().clone(), options.clone());
        let (node, has_lapsed, lapsed_at) = (node.clone(), has_lapsed.clone(), lapsed_at.clone());
        // It goes on when it is no longer waited for, in case etcd is only slow.
        let renewal = tokio::spawn(timeout(time, async move {
            let mut store = if failures == 0 { known } else { options.dial(failures).await? };
            match store.client.lease_keep_alive(node.lease).await {
                Err(Error::LeaseKeepAliveError(_)) => has_lapsed.store(true, Ordering::Relaxed),
                outcome => drop(outcome?),
            }
            if has_lapsed.load(Ordering::Relaxed) {
                lapsed_at.send_replace(Some(Instant::now()));
                has_lapsed.fetch_and(!store.rejoin(&node).await?, Ordering::Relaxed);
            }
            Ok(store)
        }));
        match timeout(time / 5, renewal).await {
            Ok(Ok(Ok(Ok(store)))) => {
                if std::mem::take(&mut failures) > 0 {
                    current.send_replace(store);
                }
                sleep(time / 8).await;
            }
            outcome => {
                if failures == 0 {
                    let error = outcome.ok().and_then(|ended| failure(ended.ok()?));
                    let error = error.as_deref().unwrap_or("no answer");
                    tracing::warn!(error, "the lease is not renewed; trying a new connection to etcd");
                }
                failures += 1;
                sleep(RETRY_PERIOD).await;
            }
        }
    }
}

/// A node asks again and again until it sees the change, and even a transaction that fails is a write to etcd's
/// log. So what is out of date or asked twice is left out.
pub(super) async fn submit(
    current: watch::Receiver<Store>,
    node: Registration,
    mut queue: mpsc::Receiver<Request>,
    latest: watch::Receiver<Stored>,
    lapsed_at: watch::Receiver<Option<Instant>>,
) {
    let (mut requests, mut is_failing) = (Vec::new(), false);
    while queue.recv_many(&mut requests, MAX_REQUESTS).await > 0 {
        let is_patient = lapsed_at.borrow().is_some_and(|at| at.elapsed() < REJOIN_TIME);
        let (mut nodes, mut zones, mut store) = (BTreeSet::new(), BTreeSet::new(), current.borrow().clone());
        let operations: Vec<_> = {
            let known = latest.borrow();
            requests.retain(|request| match *request {
                Request::Drain | Request::Advertise(..) => nodes.insert(node.id),
                Request::Evict(id) => !is_patient && nodes.insert(id),
                Request::Place { zone, from, .. } => {
                    known.assignment.zones.get(&zone) == from.as_ref() && zones.insert(zone)
                }
            });
            requests.drain(..).map(|request| store.operation(&node, &request, &known)).collect()
        };
        for batch in operations.chunks(MAX_BATCH) {
            let error = failure(timeout(CALL_TIME, store.request(&node, batch.to_vec())).await);
            let was_failing = std::mem::replace(&mut is_failing, error.is_some());
            if let Some(error) = error {
                if !was_failing {
                    tracing::warn!(%error, "etcd takes no writes, so no zone is placed and no drain begins");
                }
                break;
            }
        }
    }
}

fn failure<T>(outcome: Result<Result<T, Error>, Elapsed>) -> Option<String> {
    outcome.map_or(Some("no answer".into()), |answer| answer.err().map(|error| error.to_string()))
}
