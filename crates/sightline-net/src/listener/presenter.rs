//! The certificate that a listener presents, and when to say that it is running out.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::{Certificate, Metrics};

const NOTICE: Duration = Duration::from_hours(48);
const WARNING_PERIOD: Duration = Duration::from_hours(1);

/// Only the certificate is swapped. A whole new QUIC configuration would have a new key for retry tokens, and
/// fail every client that is just proving its address.
#[derive(Debug)]
struct Current(RwLock<Arc<CertifiedKey>>);

impl ResolvesServerCert for Current {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.read().unwrap_or_else(PoisonError::into_inner).clone())
    }
}

pub(super) struct Presenter {
    pub(super) certificate: Certificate,
    current: Arc<Current>,
    warned_at: Option<SystemTime>,
}

impl Presenter {
    pub(super) fn new(certificate: Certificate, metrics: &Metrics) -> Self {
        metrics.set_certificate_expiry(certificate.expires());
        Self { current: Arc::new(Current(certificate.key.clone().into())), certificate, warned_at: None }
    }

    pub(super) fn resolver(&self) -> Arc<dyn ResolvesServerCert> {
        self.current.clone()
    }

    pub(super) fn replace(&mut self, certificate: Certificate, metrics: &Metrics) {
        metrics.set_certificate_expiry(certificate.expires());
        *self.current.0.write().unwrap_or_else(PoisonError::into_inner) = certificate.key.clone();
        (self.certificate, self.warned_at) = (certificate, None);
    }

    /// A browser gives no cause when it refuses an expired certificate, so the log has to.
    pub(super) fn warn_of_expiry(&mut self, now: SystemTime) {
        let left = self.certificate.expires().duration_since(now).unwrap_or_default();
        if left < NOTICE && self.warned_at.is_none_or(|at| now >= at + WARNING_PERIOD) {
            self.warned_at = Some(now);
            let hours_left = left.as_secs() / 3600;
            tracing::warn!(hours_left, "the certificate is running out; renew it, or browsers can't connect");
        }
    }
}
