//! The comparison as an SVG: a row of bar charts for each workload. Every scale is linear and starts at 0.

use crate::comparison::{Comparison, Contest, Entry, rounded, whole};

const WIDTH: usize = 860;
const MARGIN: usize = 24;
/// The height of a line of text or a bar, with its spacing.
const LINE: usize = 26;
/// The lines of a workload that are not bars: its title, the panels' headings, and a gap.
const EXTRA_LINES: usize = 3;

/// It brings its own background, so that it reads on a light page and on a dark one.
const STYLE: &str = "text { font: 14px system-ui, sans-serif; fill: #1f2328; dominant-baseline: central }
.title { font-size: 16px; font-weight: 600 } .note { font-size: 13px; fill: #59636e }
.peer rect { fill: #aab2bd } .ours rect { fill: #0b6bcb } .ours text { font-weight: 600 }";

struct Panel {
    heading: &'static str,
    left: usize,
    longest_bar: f64,
    value: fn(&Entry) -> f64,
}

const PANELS: [Panel; 2] = [
    Panel {
        heading: "Server time per tick (ms)",
        left: 180,
        longest_bar: 340.0,
        value: |entry| entry.figures.server_ms_per_tick,
    },
    Panel {
        heading: "Bytes per update",
        left: 610,
        longest_bar: 180.0,
        value: |entry| entry.figures.bytes_per_update,
    },
];

pub(crate) fn draw(comparison: &Comparison) -> String {
    let (mut body, mut y) = (String::new(), MARGIN + LINE / 2);
    for contest in &comparison.workloads {
        body += &section(contest, y);
        y += (contest.results.len() + EXTRA_LINES) * LINE;
    }
    let note = format!(
        "Less is better. One thread, median of {} ticks, no transport. \
         The peers send quantised poses, and are told who sees what.",
        whole(comparison.ticks.into())
    );
    let (note, height) = (text(MARGIN, y - LINE / 2, "note", &note), y + MARGIN);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">
<title>Server time and bytes of Sightline and its peers</title>
<style>{STYLE}</style>
<rect width="100%" height="100%" rx="8" fill="#fff"/>
{body}{note}</svg>
"##
    )
}

fn section(contest: &Contest, top: usize) -> String {
    let mut svg = text(MARGIN, top, "title", &contest.title());
    svg.extend(PANELS.iter().map(|panel| text(panel.left, top + LINE, "note", panel.heading)));
    for (index, entry) in contest.results.iter().enumerate() {
        let (y, class) = (top + (index + 2) * LINE, if index == 0 { "ours" } else { "peer" });
        let bars: String = PANELS.iter().map(|panel| panel.bar(contest, entry, y)).collect();
        svg += &format!("<g class=\"{class}\">\n{}{bars}</g>\n", text(MARGIN, y, "name", &entry.engine));
    }
    svg
}

impl Panel {
    fn bar(&self, contest: &Contest, entry: &Entry, y: usize) -> String {
        let (value, greatest) =
            ((self.value)(entry), contest.results.iter().map(self.value).fold(0.0, f64::max));
        // A bar of under a pixel would vanish.
        let length = (value / greatest * self.longest_bar).max(1.0);
        let label = text(self.left + length as usize + 8, y, "value", &rounded(value));
        format!("<rect x=\"{}\" y=\"{}\" width=\"{length:.1}\" height=\"16\"/>\n{label}", self.left, y - 8)
    }
}

fn text(x: usize, y: usize, class: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text x=\"{x}\" y=\"{y}\" class=\"{class}\">{words}</text>\n")
}
