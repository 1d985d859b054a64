//! The second process, whose CPU time is not the server's.

use std::process::{Child, Command, Stdio};

use crate::failure::Failure;

/// Another run of this program, which ends when this is dropped, or soon after its server has gone.
pub(super) struct Clients(Child);

impl Clients {
    /// `arguments` are split at spaces.
    pub(super) fn start(arguments: &str) -> Result<Self, Failure> {
        let child = std::env::current_exe().and_then(|program| {
            let mut command = Command::new(program);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            command.args(arguments.split(' ')).spawn()
        });
        child.map(Self).map_err(|error| Failure::Run(format!("cannot start the clients' process: {error}")))
    }

    pub(super) fn ensure_running(&mut self) -> Result<(), Failure> {
        match self.0.try_wait() {
            Ok(Some(status)) => Err(Failure::Run(format!("the clients' process ended early, with {status}"))),
            _ => Ok(()),
        }
    }
}

impl Drop for Clients {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
