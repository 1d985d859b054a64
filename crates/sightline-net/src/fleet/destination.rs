//! A server that a fleet may connect to: its target, or an alternate that a server has named.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::lookup::Lookup;
use crate::alternate::Alternate;
use crate::endpoint::target::Target;
use crate::transport_kind::TransportKind;

pub(super) struct Destination {
    pub(super) target: Target,
    /// `None` for the fleet's own target.
    alternate: Option<Alternate>,
    lookup: Mutex<Lookup>,
}

impl Destination {
    fn new(target: Target, alternate: Option<Alternate>) -> Arc<Self> {
        Arc::new(Self { lookup: Lookup::new(&target).into(), target, alternate })
    }

    pub(super) fn lookup(&self) -> MutexGuard<'_, Lookup> {
        self.lookup.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where it takes this transport at one of its addresses.
    pub(super) fn socket_address(&self, kind: TransportKind, address: IpAddr) -> SocketAddr {
        let Target { port, websocket_port, .. } = self.target;
        (address, if kind == TransportKind::Quic { port } else { websocket_port }).into()
    }
}

/// Members share them, so that a fleet looks each name up once.
pub(super) struct Destinations {
    pub(super) own: Arc<Destination>,
    alternates: Vec<Arc<Destination>>,
}

impl Destinations {
    pub(super) fn new(target: &Target) -> Self {
        Self { own: Destination::new(target.clone(), None), alternates: Vec::new() }
    }

    /// `None` if its address is unusable, which is no reason to leave the server that has named it.
    pub(super) fn get(&mut self, alternate: Alternate) -> Option<Arc<Destination>> {
        if let Some(known) = self.alternates.iter().find(|it| it.alternate.as_ref() == Some(&alternate)) {
            return Some(known.clone());
        }
        let target = self.own.target.moved_to(&alternate);
        let target = target.inspect_err(|error| tracing::debug!(%error, "alternate ignored")).ok()?;
        self.forget_unused();
        self.alternates.push(Destination::new(target, Some(alternate)));
        self.alternates.last().cloned()
    }

    /// Takes up the answers of DNS.
    pub(super) fn poll(&mut self, now: Instant) {
        self.forget_unused();
        self.alternates.iter().chain([&self.own]).for_each(|it| it.lookup().poll(now));
    }

    fn forget_unused(&mut self) {
        self.alternates.retain(|it| Arc::strong_count(it) > 1);
    }
}
