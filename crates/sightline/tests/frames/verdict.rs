//! Counts of what was judged and what was wrong.

use std::collections::BTreeMap;
use std::fmt;

/// How often each thing has happened.
pub(crate) type Tally = BTreeMap<&'static str, u64>;

#[derive(Default)]
pub(crate) struct Verdict {
    pub(crate) tally: Tally,
    faults: BTreeMap<&'static str, Fault>,
}

struct Fault {
    count: u64,
    first: String,
    worst: (f64, String),
}

impl Verdict {
    pub(crate) fn count(&mut self, what: &'static str, happened: bool) {
        if happened {
            *self.tally.entry(what).or_default() += 1;
        }
    }

    pub(crate) fn fault(&mut self, kind: &'static str, size: f64, describe: impl Fn() -> String) {
        let new = || Fault { count: 0, first: describe(), worst: (size, String::new()) };
        let fault = self.faults.entry(kind).or_insert_with(new);
        fault.count += 1;
        if size > fault.worst.0 {
            fault.worst = (size, describe());
        }
    }

    pub(crate) fn is_clean(&self) -> bool {
        self.faults.is_empty()
    }

    /// Fails on any fault, or if `what` was never judged.
    #[track_caller]
    pub(crate) fn assert_clean(&self, what: &str, case: &str) {
        assert!(self.is_clean() && self.tally.contains_key(what), "{case}\n{self}");
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (kind, Fault { count, first, worst: (_, worst) }) in &self.faults {
            writeln!(f, "{count} {kind}\n  first: {first}")?;
            if !worst.is_empty() {
                writeln!(f, "  worst: {worst}")?;
            }
        }
        writeln!(f, "among {:?}", self.tally)
    }
}
