//! A server's addresses, kept up to date without waiting for DNS. A phone that changes its network may need others.

use std::io;
use std::net::IpAddr;
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use crate::endpoint::target::{Target, look_up};

/// Addresses that were found this recently are not looked up again.
const FRESH_TIME: Duration = Duration::from_secs(2);

pub(super) struct Lookup {
    /// `None` if the host is an IP address.
    name: Option<String>,
    addresses: Vec<IpAddr>,
    found_at: Instant,
    /// Nothing can interrupt the system's resolver, so dropping this doesn't wait for it.
    pending: Option<JoinHandle<io::Result<Vec<IpAddr>>>>,
    fault: Option<String>,
}

impl Lookup {
    pub(super) fn new(target: &Target) -> Self {
        Self {
            name: target.name.parse::<IpAddr>().is_err().then(|| target.name.clone()),
            addresses: target.addresses.clone(),
            found_at: Instant::now(),
            pending: None,
            fault: None,
        }
    }

    pub(super) fn addresses(&self) -> &[IpAddr] {
        &self.addresses
    }

    pub(super) fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// Why the last lookup found nothing.
    pub(super) fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    pub(super) fn refresh(&mut self, now: Instant) {
        let is_due = !self.is_pending() && (self.addresses.is_empty() || now - self.found_at > FRESH_TIME);
        let Some(name) = self.name.clone().filter(|_| is_due) else { return };
        match Builder::new().name("sightline-dns".into()).spawn(move || look_up(&name)) {
            Ok(thread) => self.pending = Some(thread),
            Err(error) => self.fault = Some(error.to_string()),
        }
    }

    /// Takes up the answer, if it has come. After a failure the former addresses stay.
    pub(super) fn poll(&mut self, now: Instant) {
        let Some(Ok(found)) = self.pending.take_if(|it| it.is_finished()).map(JoinHandle::join) else {
            return;
        };
        self.found_at = now;
        self.fault = found.map(|addresses| self.addresses = addresses).err().map(|error| error.to_string());
    }
}
