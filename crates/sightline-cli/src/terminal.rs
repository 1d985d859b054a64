//! Results go to stdout, and progress and notes to stderr. Neither panics when its reader has gone.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::failure::Failure;

/// One result, in words.
#[derive(Serialize)]
pub(crate) struct Headline {
    label: &'static str,
    value: String,
    detail: String,
}

pub(crate) fn headline(label: &'static str, value: impl Display, detail: impl Display) -> Headline {
    Headline { label, value: value.to_string(), detail: detail.to_string() }
}

/// One aligned line for each headline.
pub(crate) fn table(headlines: &[Headline]) -> String {
    let line = |it: &Headline| format!("  {:<17}{:>12}   {}\n", it.label, it.value, it.detail);
    headlines.iter().map(line).collect()
}

/// Prints a result as `text` for people, or with `json` as one `object` for scripts.
pub(crate) fn print_as(json: bool, object: &impl Serialize, text: &str) -> Result<(), Failure> {
    if json { print(&serde_json::to_string(object).expect("a result has a JSON form")) } else { print(text) }
}

/// Prints a result and a line break. A closed pipe, as `head` leaves, is no failure.
pub(crate) fn print(result: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{}", result.trim_end()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Run(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Tells the user something that is not part of the result.
pub(crate) fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// A bar over `ticks` steps, drawn only on a terminal and cleared when it is dropped.
pub(crate) fn progress(activity: &'static str, ticks: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} ticks, {eta} left")
        .expect("the template is valid");
    ProgressBar::new(ticks).with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear)
}
