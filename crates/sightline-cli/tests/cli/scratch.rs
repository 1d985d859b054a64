//! A folder in which to run the command, and readers for what it writes.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde::Deserialize;
use serde_json::Value;

pub(crate) const SAMPLE: &str = include_str!("../../../../samples/market-town.csv");

pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A folder that holds `trace.csv`.
    pub(crate) fn with_trace(trace: impl AsRef<[u8]>) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::write(scratch.path("trace.csv"), trace).unwrap();
        scratch
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command with `arguments`, which are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sightline"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace()).env_remove("RUST_LOG");
        command
    }

    /// The stdout of a run that must succeed.
    pub(crate) fn succeed(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Checks that a run is refused as bad input, with a short message that has all of `phrases`.
    #[track_caller]
    pub(crate) fn assert_refused(&self, arguments: &str, phrases: &[&str]) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert_eq!((status.code(), &stdout[..]), (Some(2), &b""[..]), "{arguments}: {message}");
        assert!(message.len() < 800, "a message of {} bytes", message.len());
        for phrase in phrases {
            assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
        }
    }
}

/// All of a replay's result that is the same on every run.
#[derive(Debug, PartialEq)]
pub(crate) struct Replay {
    pub(crate) results: Value,
    pub(crate) seen: Vec<Seen>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Seen {
    pub(crate) t: f64,
    pub(crate) viewer: String,
    pub(crate) id: String,
    pub(crate) tier: String,
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) z: f64,
}

pub(crate) fn replay(trace: impl AsRef<[u8]>, flags: &str) -> Replay {
    let scratch = Scratch::with_trace(trace);
    let stdout = scratch.succeed(&format!("replay trace.csv --json --seen seen.csv {flags}"));
    let mut results: Value = serde_json::from_str(&stdout).unwrap();
    results.as_object_mut().unwrap().shift_remove("server_ms_per_tick").unwrap();
    let seen =
        csv::Reader::from_path(scratch.path("seen.csv")).unwrap().deserialize().collect::<Result<_, _>>();
    Replay { results, seen: seen.unwrap() }
}

impl Replay {
    pub(crate) fn number(&self, key: &str) -> f64 {
        self.results[key].as_f64().unwrap_or_else(|| panic!("{key} is not a number"))
    }

    /// The rows about `id` in the view of `viewer`.
    pub(crate) fn sightings(&self, viewer: &str, id: &str) -> impl Iterator<Item = &Seen> {
        self.seen.iter().filter(move |row| row.viewer == viewer && row.id == id)
    }

    pub(crate) fn times(&self, viewer: &str, id: &str) -> Vec<f64> {
        self.sightings(viewer, id).map(|row| row.t).collect()
    }
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
