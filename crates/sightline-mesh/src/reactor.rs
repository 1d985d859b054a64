//! A thread for asynchronous work, so that a node's loop can stay synchronous.

use std::thread::JoinHandle;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// Its tasks end when it is dropped.
#[derive(Debug)]
pub(crate) struct Reactor {
    pub(crate) handle: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Reactor {
    pub(crate) fn start(name: &str) -> std::io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (handle, (stop, stopped)) = (runtime.handle().clone(), oneshot::channel());
        let thread =
            std::thread::Builder::new().name(name.into()).spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { handle, running: Some((stop, thread)) })
    }
}

impl Drop for Reactor {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
