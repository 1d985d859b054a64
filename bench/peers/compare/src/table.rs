//! The comparison as Markdown tables, aligned so that they read well on a terminal too.

use crate::comparison::{Comparison, Contest, Entry, rounded, whole};

const HEADINGS: [&str; 8] = [
    "ms per tick",
    "updates per tick",
    "ns per update",
    "time ratio",
    "bytes per update",
    "bytes ratio",
    "peak MB",
    "real clients",
];
const NAME_WIDTH: usize = 18;

pub(crate) fn print(comparison: &Comparison) -> String {
    comparison.workloads.iter().map(table).collect()
}

fn table(contest: &Contest) -> String {
    let headings = line("", HEADINGS.map(String::from));
    let rule = line(&"-".repeat(NAME_WIDTH), HEADINGS.map(|heading| "-".repeat(heading.len() - 1) + ":"));
    let rows: String = contest.results.iter().map(row).collect();
    format!("{}\n\n{headings}{rule}{rows}\n", contest.title())
}

fn row(Entry { engine, figures, time_ratio, bytes_ratio }: &Entry) -> String {
    let cells = [
        rounded(figures.server_ms_per_tick),
        whole(figures.updates_per_tick),
        rounded(figures.ns_per_update),
        rounded(*time_ratio) + "×",
        rounded(figures.bytes_per_update),
        rounded(*bytes_ratio) + "×",
        figures.peak_rss_mb.map_or("unknown".to_owned(), whole),
        whole(figures.verified_clients as f64),
    ];
    line(engine, cells)
}

fn line(name: &str, cells: [String; HEADINGS.len()]) -> String {
    let cell = |(cell, heading): (&String, &str)| format!(" {cell:>width$} |", width = heading.len());
    format!("| {name:<NAME_WIDTH$} |{}\n", cells.iter().zip(HEADINGS).map(cell).collect::<String>())
}
