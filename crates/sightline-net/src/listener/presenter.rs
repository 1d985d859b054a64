//! The certificate that a listener presents: following its files, and saying when it is running out.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::{Certificate, CertificateHash, Error, Metrics, Result};

const CHECK_PERIOD: Duration = Duration::from_secs(2);
const NOTICE: Duration = Duration::from_hours(48);
const WARNING_PERIOD: Duration = Duration::from_hours(1);

/// Only the certificate is ever swapped. A whole new QUIC configuration would have a new key for retry tokens,
/// and fail every client that is just proving its address.
#[derive(Debug)]
pub(super) struct Presenter {
    certificate: Mutex<Certificate>,
    metrics: Metrics,
}

/// Reads a presenter's files on a thread of its own, so that a slow disk holds up neither the game nor the network.
pub(super) struct Watcher {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    pub(super) fn start(presenter: Arc<Presenter>) -> io::Result<Self> {
        let ((stop, stopped), thread) =
            (mpsc::channel(), thread::Builder::new().name("sightline-certificate".into()));
        Ok(Self { stop, thread: Some(thread.spawn(move || watch(&presenter, &stopped))?) })
    }
}

/// A thread that outlived its listener would show as a leak in a host that exits straight after.
impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the certificate's thread panicked");
        }
    }
}

impl Presenter {
    pub(super) fn new(certificate: Certificate, metrics: Metrics) -> Arc<Self> {
        metrics.set_certificate_expiry(certificate.expires());
        Arc::new(Self { certificate: certificate.into(), metrics })
    }

    pub(super) fn hash(&self) -> CertificateHash {
        self.current().hash()
    }

    pub(super) fn replace(&self, certificate: Certificate) -> Result<()> {
        self.swap(&mut self.current(), certificate)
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

    fn reload(&self, [chain, key]: &[PathBuf; 2]) -> Result<()> {
        let found = Certificate::from_pem_files(chain, key)?;
        let mut current = self.current();
        // The game may have set another while the files were read.
        if current.files != found.files || current.key.cert == found.key.cert {
            return Ok(());
        }
        self.swap(&mut current, found)
    }

    fn current(&self) -> MutexGuard<'_, Certificate> {
        self.certificate.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ResolvesServerCert for Presenter {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current().key.clone())
    }
}

fn watch(presenter: &Presenter, stopped: &Receiver<()>) {
    let (mut last_fault, mut next_warning) = (None, SystemTime::UNIX_EPOCH);
    while stopped.recv_timeout(CHECK_PERIOD) == Err(RecvTimeoutError::Timeout) {
        let (certificate, now) = (presenter.current().clone(), SystemTime::now());
        let fault = certificate.files.as_deref().and_then(|files| presenter.reload(files).err());
        let fault = fault.map(|error| error.to_string());
        if let Some(fault) = fault.as_ref().filter(|_| fault != last_fault) {
            tracing::warn!(fault, "the certificate's files are unusable, so the one before stays");
        }
        last_fault = fault;

        // A browser gives no cause when it refuses an expired certificate, so the log has to.
        let left = certificate.expires().duration_since(now).unwrap_or_default();
        if left < NOTICE && now >= next_warning {
            next_warning = now + WARNING_PERIOD;
            let hours_left = left.as_secs() / 3600;
            tracing::warn!(hours_left, "the certificate is running out; renew it, or browsers can't connect");
        }
    }
}
