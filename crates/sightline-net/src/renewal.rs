//! The certificate that a listener presents: renewing it, and warning when it is running out.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::certificate::{Certificate, CertificateHash};
use crate::error::{Error, Result};
use crate::metrics::Metrics;
use crate::thread::OwnedThread;

const CHECK_PERIOD: Duration = Duration::from_secs(2);
const NOTICE: Duration = Duration::from_hours(48);
const WARNING_PERIOD: Duration = Duration::from_hours(1);

/// Reads the files on a thread of its own, so that a slow disk holds up neither the game nor the network.
pub(crate) struct Renewal {
    pub(crate) resolver: Arc<Resolver>,
    /// Dropping it stops the thread, so it comes first.
    _stop: Sender<()>,
    _thread: OwnedThread,
}

impl Renewal {
    pub(crate) fn start(certificate: Certificate, metrics: Metrics) -> io::Result<Self> {
        metrics.set_certificate_expiry(certificate.expires());
        let resolver = Arc::new(Resolver { certificate: certificate.into(), metrics });
        let (watched, (_stop, stopped)) = (resolver.clone(), mpsc::channel());
        let _thread = OwnedThread::spawn("sightline-certificate", move || watched.watch(&stopped))?;
        Ok(Self { resolver, _stop, _thread })
    }
}

/// Only the certificate is ever swapped. A whole new QUIC configuration would have a new key for retry tokens,
/// and fail every client that is just validating its address.
#[derive(Debug)]
pub(crate) struct Resolver {
    certificate: Mutex<Certificate>,
    metrics: Metrics,
}

impl Resolver {
    pub(crate) fn hash(&self) -> CertificateHash {
        self.current().hash()
    }

    /// The hash, if clients can trust the certificate by nothing else.
    pub(crate) fn pin(&self) -> Option<CertificateHash> {
        let current = self.current();
        current.is_generated().then(|| current.hash())
    }

    pub(crate) fn replace(&self, certificate: Certificate) -> Result<()> {
        self.swap(&mut self.current(), certificate)
    }

    fn current(&self) -> MutexGuard<'_, Certificate> {
        self.certificate.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn swap(&self, current: &mut Certificate, next: Certificate) -> Result<()> {
        if next.expires() < SystemTime::now() {
            return Err(Error::invalid("the new certificate has expired"));
        }
        tracing::info!(certificate = %next.hash(), "certificate replaced");
        self.metrics.set_certificate_expiry(next.expires());
        *current = next;
        Ok(())
    }

    fn renew(&self, former: &Certificate) -> Result<()> {
        let Some(next) = former.renewal()? else { return Ok(()) };
        let mut current = self.current();
        // The game may have set another meanwhile.
        if Arc::ptr_eq(&current.key, &former.key) { self.swap(&mut current, next) } else { Ok(()) }
    }

    fn watch(&self, stopped: &Receiver<()>) {
        let (mut last_fault, mut next_warning) = (None, SystemTime::UNIX_EPOCH);
        while stopped.recv_timeout(CHECK_PERIOD) == Err(RecvTimeoutError::Timeout) {
            let (certificate, now) = (self.current().clone(), SystemTime::now());
            let fault = self.renew(&certificate).err().map(|error| error.to_string());
            if let Some(fault) = fault.as_ref().filter(|_| fault != last_fault) {
                tracing::warn!(fault, "the certificate's files are unusable, so the one before stays");
            }
            last_fault = fault;

            // A browser gives no cause when it refuses an expired certificate, so the log has to.
            let left = certificate.expires().duration_since(now).unwrap_or_default();
            if left < NOTICE && !certificate.is_generated() && now >= next_warning {
                next_warning = now + WARNING_PERIOD;
                let hours_left = left.as_secs() / 3600;
                tracing::warn!(
                    hours_left,
                    "the certificate is running out; renew it, or browsers can't connect"
                );
            }
        }
    }
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let is_browser = hello.alpn().is_some_and(|mut offered| offered.any(|name| name == b"h3"));
        Some(if is_browser { self.current().for_browser() } else { self.current().key.clone() })
    }
}
