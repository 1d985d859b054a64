//! How each engine is built and run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use harness::{Case, Figures};
use serde_json::Value;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Engine {
    #[value(skip)]
    Sightline,
    Replicon,
    Lightyear,
    Naia,
}

impl Engine {
    /// A peer's version is pinned in its manifest.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sightline => "Sightline",
            Self::Replicon => "bevy_replicon 0.44",
            Self::Lightyear => "lightyear 0.30",
            Self::Naia => "naia 0.25",
        }
    }

    /// Builds it alone, since a build of several would merge their Bevy features.
    pub(crate) fn build(self) -> Result<Program> {
        let (workspace, package) = match self {
            Self::Sightline => ("../../..", "sightline-cli"),
            Self::Replicon => ("..", "peer-replicon"),
            Self::Lightyear => ("..", "peer-lightyear"),
            Self::Naia => ("..", "peer-naia"),
        };
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join(workspace).join("Cargo.toml");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--message-format=json-render-diagnostics", "--package", package]);
        cargo.arg("--manifest-path").arg(manifest);
        let messages = output_of(&mut cargo).with_context(|| format!("cannot build {}", self.name()))?;
        let executable =
            |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
        let path = messages.lines().find_map(executable).context("cargo named no executable")?;
        Ok(Program { engine: self, path })
    }
}

/// An engine's benchmark, ready to run.
pub(crate) struct Program {
    pub(crate) engine: Engine,
    pub(crate) path: PathBuf,
}

impl Program {
    pub(crate) fn measure(&self, case: Case) -> Result<Figures> {
        let (workload, scale, ticks) =
            (case.workload.name(), &case.scale.to_string(), &case.ticks.to_string());
        let mut command = Command::new(&self.path);
        match self.engine {
            Engine::Sightline => command.args([
                "bench",
                workload,
                "--scale",
                scale,
                "--ticks",
                ticks,
                "--threads",
                "1",
                "--json",
            ]),
            _ => command.args([workload, scale, ticks]),
        };
        let task = format!("{} on {workload}", self.engine.name());
        eprintln!("Measuring {task}");
        let figures = output_of(&mut command).and_then(|json| Ok(serde_json::from_str(&json)?));
        figures.with_context(|| format!("cannot measure {task}"))
    }
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "it ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
