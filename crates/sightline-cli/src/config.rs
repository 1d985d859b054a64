//! The `--config` and `--set` flags that subcommands share, and `sightline config`, which prints their result.

mod assignment;
mod comments;
mod merge;
mod print;

use std::path::PathBuf;

use clap::Args;
use sightline::Config;

pub(crate) use self::print::commented_toml;
use crate::failure::Failure;
use crate::terminal;

/// Flags that change the engine's settings. Flatten them into a subcommand's arguments.
#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(crate) struct ConfigArgs {
    /// Read settings from a TOML file; `sightline config` prints them all
    #[arg(long = "config", value_name = "FILE.toml")]
    pub(crate) file: Option<PathBuf>,

    /// Change one setting, after the file: --set interest.radius=50
    #[arg(long = "set", value_name = "KEY=VALUE")]
    changes: Vec<String>,
}

impl ConfigArgs {
    /// `base` with the file and then each `--set` applied, and checked.
    pub(crate) fn apply_to(&self, base: &Config) -> Result<Config, Failure> {
        let load = || {
            let mut assignments = self.file.as_deref().map_or(Ok(Vec::new()), assignment::in_file)?;
            for change in &self.changes {
                assignments.extend(assignment::in_flag(change)?);
            }
            merge::apply(base, &assignments)
        };
        load().map_err(Failure::Input)
    }
}

#[derive(Args)]
pub(crate) struct PrintArgs {
    /// Print one JSON object instead
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    config: ConfigArgs,
}

pub(crate) fn run(args: &PrintArgs) -> Result<(), Failure> {
    let config = args.config.apply_to(&Config::default())?;
    terminal::print(&if args.json { print::json(&config) } else { commented_toml(&config) })
}

/// The longest crowd radius of any class, which is 0 if the crowd is off.
pub(crate) fn crowd_radius(config: &Config) -> f64 {
    config.classes.values().filter_map(|class| class.crowd_radius).fold(config.crowd.radius, f64::max)
}

fn as_table(config: &Config) -> toml::Table {
    toml::Table::try_from(config).expect("every setting has a TOML form")
}
