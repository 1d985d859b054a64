//! The `sightline` command.

mod bench;
mod bots;
mod config;
mod demo;
mod excerpt;
mod failure;
mod file_error;
mod gateway;
mod level;
mod lines;
mod log;
mod mesh;
mod node;
mod output_file;
mod peer;
mod replay;
mod report;
mod signals;
mod terminal;
mod ticker;
mod token;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::Level;

use self::failure::Failure;

/// Replicates a crowded game world to its players: who sees what, how often, in how few bytes.
#[derive(Parser)]
#[command(name = "sightline", version, max_term_width = 110)]
#[command(after_help = "Logs go to stderr. Set RUST_LOG to error, warn, info or debug for fewer or more.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play a small game among bots, in your browser
    Demo(demo::DemoArgs),
    /// Play recorded movement through a server and its clients, and measure the cost and what they see
    Replay(Box<replay::ReplayArgs>),
    /// Measure the server on a standard crowd, and check what its clients see
    Bench(bench::BenchArgs),
    /// Connect many clients to a server of yours, and report how they fare
    Bots(bots::BotsArgs),
    /// Hold clients for a mesh of workers
    Gateway(Box<gateway::GatewayArgs>),
    /// Look at a mesh, or try one out
    #[command(subcommand)]
    Mesh(Box<mesh::Command>),
    /// Make keys and join tokens
    Token(token::TokenArgs),
    /// Print the settings as commented TOML
    Config(config::PrintArgs),
}

impl Command {
    /// A node has only its log to say what it is doing.
    fn log_level(&self) -> Level {
        match self {
            Self::Gateway(_) => Level::INFO,
            Self::Mesh(command) if matches!(**command, mesh::Command::Arena { .. }) => Level::INFO,
            _ => Level::WARN,
        }
    }
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    log::start(command.log_level());
    let outcome = match command {
        Command::Demo(args) => demo::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Bots(args) => bots::run(&args),
        Command::Gateway(args) => gateway::run(&args),
        Command::Mesh(command) => mesh::run(&command),
        Command::Token(args) => token::run(&args),
        Command::Config(args) => config::run(&args),
    };
    let (message, code) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Run(message)) => (message, 1),
        Err(Failure::Input(message)) => (message, 2),
    };
    terminal::note(&format!("error: {message}"));
    ExitCode::from(code)
}
