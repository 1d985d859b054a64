//! The libraries' logs, on stderr.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::terminal;

/// Replaces a command's own level, as in `debug` or `warn,sightline_mesh=info`.
pub(crate) const VARIABLE: &str = "RUST_LOG";

pub(crate) fn start(level: Level) {
    let chosen = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty()).and_then(|text| {
        // It may be meant for another program, so it doesn't stop this one.
        text.parse()
            .inspect_err(|cause| terminal::note(&format!("warning: {VARIABLE} is ignored: {cause}")))
            .ok()
    });
    // Any stranger's packet can make a dependency warn.
    let filter =
        chosen.unwrap_or_else(|| Targets::new().with_default(Level::ERROR).with_target("sightline", level));
    // Its own complaint about a closed stderr would panic.
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
}
