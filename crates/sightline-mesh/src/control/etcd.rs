//! The control plane on etcd.

mod keys;
mod store;
mod tasks;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use etcd_client::{Certificate, Client, ConnectOptions, Identity, TlsOptions};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::timeout;

use self::keys::{Keys, Stored};
use self::store::{Registration, Store};
use self::tasks::{MAX_REQUESTS, follow, renew, submit};
use super::{ControlPlane, Request};
use crate::assignment::{Assignment, Member};
use crate::error::{Error, Result};
use crate::id::NodeId;
use crate::reactor::Reactor;

const CALL_TIME: Duration = Duration::from_secs(5);
/// With its default settings, etcd grants none shorter.
const LEASE_TIMES: RangeInclusive<Duration> = Duration::from_secs(2)..=Duration::from_secs(3600);

/// Where etcd is, and how to log in. Start from [`new`](Self::new) and change fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct EtcdOptions {
    /// URLs such as `https://etcd:2379`. A node uses the first that answers, and the next when that stops.
    pub endpoints: Vec<String>,
    /// Tells this mesh from others in the same etcd ("default").
    pub mesh: String,
    /// How long a silent node stays a member (5 s), from 2 s to an hour. It is rounded up to whole seconds.
    pub lease: Duration,
    /// A user's name and password.
    pub credentials: Option<(String, String)>,
    /// The PEM of the authority that signed etcd's certificate, which `https` needs.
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

    /// A new connection to one endpoint. The client's own balancing would keep trying those that are down.
    async fn dial(&self, endpoint: usize) -> Result<Store, etcd_client::Error> {
        let endpoint = self.endpoints.iter().cycle().nth(endpoint);
        let client = Client::connect(endpoint.as_slice(), Some(self.for_client())).await?;
        Ok(Store { client, keys: Keys::of_mesh(&self.mesh) })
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

struct Joined {
    registration: Registration,
    latest: watch::Receiver<Stored>,
    requests: mpsc::Sender<Request>,
    polled: Arc<Notify>,
}

/// A connection to etcd. While etcd is away, it keeps the last assignment and tries again.
pub struct Etcd {
    options: EtcdOptions,
    /// The connection that has answered last.
    store: watch::Sender<Store>,
    joined: Option<Joined>,
    reactor: Reactor,
}

impl Etcd {
    /// Connects, and fails within a few seconds if etcd can't be reached or refuses.
    pub fn connect(options: &EtcdOptions) -> Result<Self> {
        if options.mesh.is_empty() || options.mesh.contains('/') {
            let cause = format!("the mesh's name {:?} is empty or has a slash", options.mesh);
            return Err(Error::Control(cause));
        }
        if !LEASE_TIMES.contains(&options.lease) {
            let (value, expected) = (options.lease.as_secs_f64().to_string(), "from 2 to 3,600 seconds");
            return Err(Error::Setting { key: "lease", value, expected });
        }
        if options.authority.is_none() && options.endpoints.iter().any(|url| url.starts_with("https:")) {
            let cause = "https needs the authority that signed etcd's certificate (--etcd-ca)";
            return Err(Error::Control(cause.into()));
        }
        let reactor = Reactor::start("sightline-etcd").map_err(|error| Error::Control(error.to_string()))?;
        let probe = |endpoint| {
            call(&reactor, options, async move {
                let mut store = options.dial(endpoint).await?;
                store.read().await.map(|_| store)
            })
        };
        let store =
            (1..options.endpoints.len()).fold(probe(0), |found, next| found.or_else(|_| probe(next)))?;
        Ok(Self { options: options.clone(), store: watch::Sender::new(store), joined: None, reactor })
    }

    /// Reads how the mesh stands, without joining it.
    pub fn assignment(&mut self) -> Result<Assignment> {
        call(&self.reactor, &self.options, self.store().read()).map(|stored| stored.assignment)
    }

    fn store(&self) -> Store {
        self.store.borrow().clone()
    }
}

impl ControlPlane for Etcd {
    fn join(&mut self, _: Duration, member: Member) -> Result<NodeId> {
        let time = self.options.lease;
        let registration = call(&self.reactor, &self.options, self.store().join(member, time))??;
        let (id, handle, polled) = (registration.id, &self.reactor.handle, Arc::new(Notify::new()));
        let ((publish, latest), (requests, queue)) =
            (watch::channel(Stored::default()), mpsc::channel(MAX_REQUESTS));
        handle.spawn(follow(self.store.subscribe(), publish));
        let (note_lapse, lapsed_at) = watch::channel(None);
        handle.spawn(renew(
            self.store.clone(),
            self.options.clone(),
            registration.clone(),
            polled.clone(),
            note_lapse,
        ));
        handle.spawn(submit(self.store.subscribe(), registration.clone(), queue, latest.clone(), lapsed_at));
        self.joined = Some(Joined { registration, latest, requests, polled });
        Ok(id)
    }

    fn poll(&mut self, _: Duration) -> Option<Assignment> {
        let joined = self.joined.as_mut()?;
        joined.polled.notify_one();
        joined.latest.has_changed().ok()?.then(|| joined.latest.borrow_and_update().assignment.clone())
    }

    fn request(&mut self, request: Request) {
        if let Some(joined) = &self.joined {
            let _ = joined.requests.try_send(request);
        }
    }

    fn leave(&mut self) {
        if let Some(Joined { registration, .. }) = self.joined.take() {
            // If this fails, the lease runs out instead.
            let _ = call(&self.reactor, &self.options, self.store().leave(&registration));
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
