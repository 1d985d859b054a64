//! How a command fails, and the exit code that says so.

use std::io::{self, Write};
use std::process::ExitCode;

#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad input or usage, which the user can put right.
    Input(String),
    /// The input was good, but the run did not finish.
    Run(String),
}

impl Failure {
    /// Prints the message and gives the exit code.
    pub(crate) fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::Input(message) => (message, 2),
            Self::Run(message) => (message, 1),
        };
        // With stderr closed, the exit code is all that is left to say it with.
        let _ = writeln!(io::stderr(), "error: {message}");
        ExitCode::from(code)
    }
}

impl From<sightline_net::Error> for Failure {
    fn from(error: sightline_net::Error) -> Self {
        use sightline_net::Error::{Address, AddressInUse, File, Invalid};
        match error {
            Address { .. } | AddressInUse(_) | File { .. } | Invalid(_) => Self::Input(error.to_string()),
            _ => Self::Run(error.to_string()),
        }
    }
}

impl From<sightline_mesh::Error> for Failure {
    fn from(error: sightline_mesh::Error) -> Self {
        use sightline_mesh::Error::{Full, Link, Mismatch, MissingAuthorizer, Net, Setting};
        match error {
            Net(error) => error.into(),
            Setting { .. } | Mismatch { .. } | Full { .. } | MissingAuthorizer | Link(_) => {
                Self::Input(error.to_string())
            }
            _ => Self::Run(error.to_string()),
        }
    }
}
