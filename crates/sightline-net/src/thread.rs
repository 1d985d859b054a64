//! Threads that end with their owners. One that lived on would show as a leak in a host that exits straight after.

use std::io;
use std::thread::{Builder, JoinHandle};

/// Dropping it waits for the thread, so tell that to stop first.
#[derive(Debug)]
pub(crate) struct OwnedThread(Option<JoinHandle<()>>);

impl OwnedThread {
    pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        Ok(Self(Some(Builder::new().name(name.into()).spawn(run)?)))
    }

    pub(crate) fn is_running(&self) -> bool {
        self.0.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    pub(crate) fn unpark(&self) {
        self.0.iter().for_each(|thread| thread.thread().unpark());
    }
}

impl Drop for OwnedThread {
    fn drop(&mut self) {
        if self.0.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("a thread of the network panicked");
        }
    }
}
