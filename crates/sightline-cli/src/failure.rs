//! How a command fails.

#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad input or usage, which the user can put right.
    Input(String),
    /// The input was good, but the run did not finish.
    Run(String),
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
