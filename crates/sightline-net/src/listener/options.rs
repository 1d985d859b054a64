//! What a listener is made from.

use std::net::{Ipv4Addr, SocketAddr};

use crate::{Admission, Certificate, Limits};

/// Where a [`Listener`](crate::Listener) listens, what it proves itself with, and whom it admits.
#[derive(Debug)]
#[must_use]
pub struct ListenerOptions {
    pub(super) address: SocketAddr,
    pub(super) certificate: Certificate,
    pub(super) admission: Admission,
    pub(super) limits: Limits,
}

impl ListenerOptions {
    /// Options for a free port on loopback, with the default limits.
    pub fn new(certificate: Certificate, admission: Admission) -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, 0).into(), certificate, admission, limits: Limits::default() }
    }

    /// Sets the UDP address. Port 0 is any free port.
    pub fn address(self, address: impl Into<SocketAddr>) -> Self {
        Self { address: address.into(), ..self }
    }

    /// Sets the limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
}
