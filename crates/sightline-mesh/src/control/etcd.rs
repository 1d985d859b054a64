//! The control plane on etcd.

mod keys;
mod store;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use etcd_client::{Certificate, Client, ConnectOptions, Identity, TlsOptions};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{sleep, timeout};

use self::keys::Keys;
use self::store::{MAX_BATCH, Registration, Store};
use super::{ControlPlane, Request};
use crate::reactor::Reactor;
use crate::{Assignment, Error, Member, NodeId, Result};

const CALL_TIME: Duration = Duration::from_secs(5);
const RETRY_PERIOD: Duration = Duration::from_millis(200);
/// With its default settings, etcd grants none shorter.
const LEASE_TIMES: RangeInclusive<Duration> = Duration::from_secs(2)..=Duration::from_secs(3600);
/// Requests past this many are dropped, and asked for again.
const MAX_REQUESTS: usize = 1024;

/// Where etcd is, and how to log in. Start from [`new`](Self::new) and change fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct EtcdOptions {
    /// URLs such as `https://etcd:2379`.
    pub endpoints: Vec<String>,
    /// Tells this mesh from others in the same etcd ("default").
    pub mesh: String,
    /// How long a silent node stays a member (5 s), from 2 s to an hour. It is rounded up to whole seconds.
    pub lease: Duration,
    /// A user's name and password.
    pub credentials: Option<(String, String)>,
    /// The PEM of the authority that signed etcd's certificate, for `https`.
    pub authority: Option<String>,
    /// The PEM of a client certificate, and of its key.
    pub identity: Option<(String, String)>,
}

impl EtcdOptions {
    /// The defaults, for one URL or several with commas between.
    pub fn new(endpoints: &str) -> Self {
        let endpoints = endpoints.split(',').map(|url| url.trim().to_owned()).collect();
        let (mesh, lease) = ("default".into(), Duration::from_secs(5));
        Self { endpoints, mesh, lease, credentials: None, authority: None, identity: None }
    }

    fn for_client(&self) -> ConnectOptions {
        let mut options = ConnectOptions::new().with_connect_timeout(CALL_TIME).with_require_leader(true);
        // Watches last for good, so only pings can tell that etcd has silently gone.
        options = options.with_keep_alive(2 * CALL_TIME, CALL_TIME);
        if let Some((name, password)) = &self.credentials {
            options = options.with_user(name, password).with_auto_token_refresh(true);
        }
        if self.authority.is_none() && self.identity.is_none() {
            return options;
        }
        let tls = TlsOptions::new().ca_certificates(self.authority.iter().map(Certificate::from_pem));
        let identity = self.identity.iter().map(|(certificate, key)| Identity::from_pem(certificate, key));
        options.with_tls(identity.fold(tls, TlsOptions::identity))
    }
}

impl fmt::Debug for EtcdOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EtcdOptions").field("endpoints", &self.endpoints).finish_non_exhaustive()
    }
}

struct Session {
    registration: Registration,
    latest: watch::Receiver<Assignment>,
    requests: mpsc::Sender<Request>,
    polled: Arc<Notify>,
}

/// A connection to etcd. While etcd is away, it keeps the last assignment and tries again.
pub struct Etcd {
    options: EtcdOptions,
    store: Store,
    session: Option<Session>,
    reactor: Reactor,
}

impl Etcd {
    /// Connects, and fails within a few seconds if etcd can't be reached or refuses.
    pub fn connect(options: &EtcdOptions) -> Result<Self> {
        if options.mesh.is_empty() || options.mesh.contains('/') {
            return Err(Error::Control(format!(
                "the mesh's name {:?} is empty or has a slash",
                options.mesh
            )));
        }
        if !LEASE_TIMES.contains(&options.lease) {
            let (value, expected) = (options.lease.as_secs_f64().to_string(), "from 2 to 3,600 seconds");
            return Err(Error::Setting { key: "lease", value, expected });
        }
        let reactor = Reactor::start("sightline-etcd").map_err(|error| Error::Control(error.to_string()))?;
        let client =
            call(&reactor, options, Client::connect(&options.endpoints, Some(options.for_client())))?;
        let store = Store { client, keys: Keys::of_mesh(&options.mesh) };
        let mut etcd = Self { options: options.clone(), store, session: None, reactor };
        etcd.assignment().map(|_| etcd)
    }

    /// Reads how the mesh stands, without joining it.
    pub fn assignment(&mut self) -> Result<Assignment> {
        call(&self.reactor, &self.options, self.store.read())
    }
}

impl ControlPlane for Etcd {
    fn join(&mut self, _: Duration, member: Member) -> Result<NodeId> {
        let time = self.options.lease;
        let registration = call(&self.reactor, &self.options, self.store.join(member, time))??;
        let (id, handle, polled) = (registration.id, &self.reactor.handle, Arc::new(Notify::new()));
        let ((publish, latest), (requests, queue)) =
            (watch::channel(Assignment::default()), mpsc::channel(MAX_REQUESTS));
        handle.spawn(follow(self.store.clone(), publish));
        handle.spawn(renew(self.store.clone(), registration.lease, time, polled.clone()));
        handle.spawn(submit(self.store.clone(), registration.clone(), queue, latest.clone()));
        self.session = Some(Session { registration, latest, requests, polled });
        Ok(id)
    }

    fn poll(&mut self, _: Duration) -> Option<Assignment> {
        let session = self.session.as_mut()?;
        session.polled.notify_one();
        session.latest.has_changed().ok()?.then(|| session.latest.borrow_and_update().clone())
    }

    fn request(&mut self, request: Request) {
        self.session.iter().for_each(|session| _ = session.requests.try_send(request));
    }

    fn leave(&mut self) {
        if let Some(Session { registration, .. }) = self.session.take() {
            // If this fails, the lease runs out instead.
            let _ = call(&self.reactor, &self.options, self.store.client.lease_revoke(registration.lease));
        }
    }
}

impl fmt::Debug for Etcd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Etcd").field("options", &self.options).finish_non_exhaustive()
    }
}

fn call<T>(
    reactor: &Reactor,
    options: &EtcdOptions,
    call: impl Future<Output = Result<T, etcd_client::Error>>,
) -> Result<T> {
    let cause = match reactor.handle.block_on(async { timeout(CALL_TIME, call).await }) {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(etcd_client::Error::GRpcStatus(status))) => {
            let causes = std::iter::successors(std::error::Error::source(&status), |cause| cause.source());
            causes.last().map_or(status.message().to_owned(), ToString::to_string)
        }
        Ok(Err(error)) => error.to_string(),
        Err(_) => format!("no answer in {} s", CALL_TIME.as_secs()),
    };
    Err(Error::Control(format!("can't use etcd at {}: {cause}", options.endpoints.join(","))))
}

async fn follow(mut store: Store, latest: watch::Sender<Assignment>) {
    let mut warned_at = None;
    loop {
        if let Err(error) = store.follow(&latest).await {
            let revision = Some(latest.borrow().revision);
            if std::mem::replace(&mut warned_at, revision) != revision {
                tracing::warn!(%error, "etcd is away; play goes on under the last assignment");
            }
        }
        sleep(RETRY_PERIOD).await;
    }
}

/// Only while the node polls, so that one whose loop hangs loses its lease. No renewal waits for the one before,
/// which may have gone to a member of etcd that doesn't answer.
async fn renew(store: Store, lease: i64, time: Duration, polled: Arc<Notify>) {
    loop {
        polled.notified().await;
        let mut client = store.client.clone();
        tokio::spawn(async move { timeout(time, client.lease_keep_alive(lease)).await.is_ok() });
        sleep(time / 8).await;
    }
}

/// A node asks again and again until it sees the change, and even a transaction that fails is a write to etcd's
/// log. So what is out of date or asked twice is left out.
async fn submit(
    mut store: Store,
    node: Registration,
    mut queue: mpsc::Receiver<Request>,
    latest: watch::Receiver<Assignment>,
) {
    let mut requests = Vec::new();
    while queue.recv_many(&mut requests, MAX_REQUESTS).await > 0 {
        let mut subjects = BTreeSet::new();
        requests.retain(|request| match *request {
            Request::Drain => subjects.insert(None),
            Request::Place { zone, from, .. } => {
                latest.borrow().zones.get(&zone) == from.as_ref() && subjects.insert(Some(zone))
            }
        });
        for batch in requests.chunks(MAX_BATCH) {
            if !matches!(timeout(CALL_TIME, store.request(&node, batch)).await, Ok(Ok(()))) {
                break;
            }
        }
        requests.clear();
    }
}
