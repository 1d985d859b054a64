//! `sightline token`: makes the keys that sign join tokens, and tokens.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::{Args, Subcommand, value_parser};
use serde_json::json;
use sightline::PlayerId;
use sightline_net::{Claims, MAX_TOKEN_LIFETIME, SigningKey};

use crate::failure::Failure;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  sightline token keys
  sightline token issue --player 7 --name Ada")]
pub(crate) struct TokenArgs {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write a new key pair: the secret for the login service, and the public key for servers
    Keys(KeysArgs),
    /// Print a token that admits one player once, to a server that is already running
    Issue(IssueArgs),
}

#[derive(Args)]
struct KeysArgs {
    /// Where to write the secret key
    #[arg(long, value_name = "FILE", default_value = "join.key")]
    key: PathBuf,

    /// Where to write the public key [default: beside the secret, ending in .pub]
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
}

#[derive(Args)]
struct IssueArgs {
    /// The secret key to sign with
    #[arg(long, value_name = "FILE", default_value = "join.key")]
    key: PathBuf,

    /// The player's number
    #[arg(long, value_name = "N")]
    player: u64,

    /// The player's name
    #[arg(long, default_value = "")]
    name: String,

    /// The server that the token is for, if that has an audience
    #[arg(long)]
    audience: Option<String>,

    /// How long the token lasts
    #[arg(long, value_name = "S", default_value = "60")]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_TOKEN_LIFETIME.as_secs()))]
    seconds: u64,
}

pub(crate) fn run(args: &TokenArgs) -> Result<(), Failure> {
    match &args.command {
        Command::Keys(keys) => write_keys(keys, args.json),
        Command::Issue(issue) => print_token(issue, args.json),
    }
}

fn write_keys(args: &KeysArgs, json: bool) -> Result<(), Failure> {
    let public = args.public.clone().unwrap_or_else(|| args.key.with_extension("pub"));
    if public == args.key {
        return Err(Failure::Input("--key and --public must be different files".into()));
    }
    let key = SigningKey::generate()?;
    create(&args.key, &key.to_pem(), true)?;
    create(&public, &key.to_public_pem(), false).inspect_err(|_| drop(fs::remove_file(&args.key)))?;

    let (secret, public) = (args.key.display().to_string(), public.display().to_string());
    let text = format!("{secret}: the secret, for the login service\n{public}: the public key, for servers");
    terminal::print_as(json, &json!({ "key": secret, "public": public }), &text)
}

fn print_token(args: &IssueArgs, json: bool) -> Result<(), Failure> {
    let mut claims = Claims::new(PlayerId(args.player), &args.name);
    claims.audience.clone_from(&args.audience);
    claims.expires = SystemTime::now() + Duration::from_secs(args.seconds);
    let token = SigningKey::from_pem_file(&args.key)?.issue(&claims)?;
    terminal::print_as(json, &json!({ "token": token }), &token)
}

/// Never replaces a file, since a lost key can't be made again. A secret is readable by its owner alone.
fn create(path: &Path, text: &str, secret: bool) -> Result<(), Failure> {
    let write = || {
        let (folder, draft) = (path.parent().unwrap_or(path), tempfile::Builder::new());
        let mut file = if secret {
            draft.tempfile_in(folder)?
        } else {
            draft.make_in(folder, |path| fs::File::create_new(path))?
        };
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        Ok(())
    };
    write().map_err(|error: io::Error| {
        Failure::Input(match error.kind() {
            io::ErrorKind::AlreadyExists => {
                format!("{} exists, and a key is never overwritten", path.display())
            }
            kind => format!("cannot write {}: {kind}", path.display()),
        })
    })
}
