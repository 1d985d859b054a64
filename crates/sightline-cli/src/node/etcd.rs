//! The flags that say where etcd is.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, value_parser};
use sightline_mesh::Assignment;

use crate::failure::Failure;

/// In seconds.
pub(crate) const DEFAULT_LEASE: &str = "5";
pub(crate) const LEASES: RangeInclusive<u64> = 2..=3600;

#[derive(Args, Default)]
#[command(next_help_heading = "etcd")]
pub(crate) struct EtcdArgs {
    /// etcd's URL, or several with commas between
    #[arg(long, value_name = "URL")]
    etcd: String,

    /// The mesh's name, which tells it from others in the same etcd
    #[arg(long, value_name = "NAME", default_value = "default")]
    mesh: String,

    /// How many seconds a silent node stays a member
    #[arg(long, value_name = "S", default_value = DEFAULT_LEASE, value_parser = value_parser!(u64).range(LEASES))]
    lease: u64,

    /// Log in as this user, whose password is in SIGHTLINE_ETCD_PASSWORD
    #[arg(long, value_name = "NAME")]
    etcd_user: Option<String>,

    /// The authority that signed etcd's certificate
    #[arg(long, value_name = "FILE.pem")]
    etcd_ca: Option<PathBuf>,

    /// A client certificate for etcd
    #[arg(long, value_name = "FILE.pem", requires = "etcd_key")]
    etcd_cert: Option<PathBuf>,

    /// That certificate's key
    #[arg(long, value_name = "FILE.pem", requires = "etcd_cert")]
    etcd_key: Option<PathBuf>,
}

impl EtcdArgs {
    pub(crate) fn new(url: &str, mesh: &str, lease: u64) -> Self {
        Self { etcd: url.into(), mesh: mesh.into(), lease, ..Self::default() }
    }
}

#[cfg(feature = "etcd")]
impl EtcdArgs {
    pub(crate) fn assignment(&self) -> Result<Assignment, Failure> {
        Ok(self.connect()?.assignment()?)
    }

    pub(crate) fn connect(&self) -> Result<sightline_mesh::Etcd, Failure> {
        let read = |path: &PathBuf| {
            std::fs::read_to_string(path)
                .map_err(|error| Failure::Input(format!("cannot read {}: {error}", path.display())))
        };
        let mut options = sightline_mesh::EtcdOptions::new(&self.etcd);
        (options.mesh, options.lease) = (self.mesh.clone(), std::time::Duration::from_secs(self.lease));
        options.authority = self.etcd_ca.as_ref().map(read).transpose()?;
        if let (Some(certificate), Some(key)) = (&self.etcd_cert, &self.etcd_key) {
            options.identity = Some((read(certificate)?, read(key)?));
        }
        if let Some(user) = &self.etcd_user {
            let unset =
                |_| Failure::Input("--etcd-user needs its password in SIGHTLINE_ETCD_PASSWORD".into());
            options.credentials =
                Some((user.clone(), std::env::var("SIGHTLINE_ETCD_PASSWORD").map_err(unset)?));
        }
        Ok(sightline_mesh::Etcd::connect(&options)?)
    }
}

#[cfg(not(feature = "etcd"))]
impl EtcdArgs {
    pub(crate) fn assignment(&self) -> Result<Assignment, Failure> {
        Ok(self.connect()?.assignment())
    }

    pub(crate) fn connect(&self) -> Result<sightline_mesh::LocalControl, Failure> {
        let command = "cargo install --locked --path crates/sightline-cli --features etcd --profile dist";
        Err(Failure::Input(format!("this build has no etcd support; install protoc, then run: {command}")))
    }
}
