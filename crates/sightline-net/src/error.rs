//! What can go wrong in a call. What goes wrong with one connection is a [`Closed`](crate::Closed).

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use sightline::PlayerId;

/// A failed call.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another socket has the address.
    #[error("{0} is already in use; stop the program that has it, or choose another port")]
    AddressInUse(SocketAddr),
    /// The system gives no socket, or no thread to serve it.
    #[error("can't open a socket on {address}: {cause}")]
    #[non_exhaustive]
    Socket {
        /// The local address.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// A server's address is malformed, or its name is unknown.
    #[error("can't use the address \"{address}\", which must be HOST:PORT: {cause}")]
    #[non_exhaustive]
    Address {
        /// The address as given.
        address: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A file can't be read, or doesn't hold what it should.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A key, certificate, hash, claim or limit is unusable.
    #[error("{0}")]
    Invalid(String),
    /// The player isn't asking to join: it has been answered, or has given up.
    #[error("player {} is not waiting to join", .0.0)]
    NotJoining(PlayerId),
    /// The engine refused the call.
    #[error(transparent)]
    Engine(#[from] sightline::Error),
}

impl Error {
    pub(crate) fn socket(address: SocketAddr, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::AddrInUse => Self::AddressInUse(address),
            _ => Self::Socket { address, cause },
        }
    }

    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }
}

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;
