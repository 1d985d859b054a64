//! The flags of `sightline bots`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use sightline::PlayerId;
use sightline_net::{
    CertificateHash, Claims, Credential, MAX_NAME_SIZE, SigningKey, Target, TransportKind, Trust,
};

use crate::failure::Failure;

const MAX_COUNT: i64 = 50_000;
const MAX_SECONDS: i64 = 7 * 24 * 60 * 60;

#[derive(Args)]
#[command(after_help = "Examples:
  sightline bots 127.0.0.1:4433 --count 500 --pin HASH
  sightline bots staging.example.com:4433 --count 2000 --key join.key --no-decode")]
pub(crate) struct BotsArgs {
    /// Your server, as HOST:PORT
    address: String,

    /// How many bots
    #[arg(long, value_name = "N", default_value = "100", value_parser = value_parser!(u32).range(1..=MAX_COUNT))]
    pub(super) count: u32,

    /// How long to stay, unless the server closes first
    #[arg(long, value_name = "S", default_value = "60", value_parser = value_parser!(u32).range(1..=MAX_SECONDS))]
    pub(super) seconds: u32,

    /// Trust only the certificate with this SHA-256 hash, as a development server prints it
    #[arg(long, value_name = "HASH", conflicts_with = "ca")]
    pin: Option<CertificateHash>,

    /// Trust the authorities in this PEM file, and not the system's
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,

    /// Connect only over this, and don't fall back from QUIC to WebSocket
    #[arg(long, value_name = "quic|websocket")]
    transport: Option<TransportKind>,

    /// Join with tokens signed by this secret key, and not by name
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// The audience of the tokens
    #[arg(long, requires = "key")]
    audience: Option<String>,

    /// The first bot's number, which is its player id in a token; give each process its own range
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u64).range(..=u64::MAX / 2))]
    first: u64,

    /// What the bots' names start with
    #[arg(long, default_value = "bot")]
    name: String,

    /// Acknowledge payloads without decoding them, so that one process can run more bots
    #[arg(long)]
    pub(super) no_decode: bool,

    /// Print the results as one JSON object
    #[arg(long)]
    pub(super) json: bool,
}

impl BotsArgs {
    pub(super) fn target(&self) -> Result<Target, Failure> {
        let trust = match (self.pin, &self.ca) {
            (Some(hash), _) => Trust::pinned(hash),
            (None, Some(path)) => Trust::from_pem_file(path)?,
            (None, None) => Trust::system()
                .map_err(|error| Failure::Input(format!("{error} on this system; pass --pin or --ca")))?,
        };
        Ok(Target::new(&self.address, &trust)?.transport(self.transport))
    }

    pub(super) fn key(&self) -> Result<Option<SigningKey>, Failure> {
        Ok(self.key.as_ref().map(SigningKey::from_pem_file).transpose()?)
    }

    pub(super) fn credential(&self, key: Option<&SigningKey>, index: u64) -> Result<Credential, Failure> {
        let number = self.first + index;
        let name = format!("{} {number}", self.name);
        if name.len() > MAX_NAME_SIZE {
            return Err(Failure::Input(format!(
                "--name and a bot's number are over the limit of {MAX_NAME_SIZE} bytes"
            )));
        }
        let Some(key) = key else { return Ok(Credential::Name(name)) };
        let mut claims = Claims::new(PlayerId(number), name);
        claims.audience.clone_from(&self.audience);
        Ok(Credential::Token(key.issue(&claims)?))
    }
}
