//! The crate's source, as the generators need it.

use std::fs;
use std::path::Path;

use regex::{Regex, Replacer};

/// The public modules as one file, with the boundary's types spelled as they are laid out. Only `Handle` is
/// left.
pub(crate) fn read() -> String {
    let read = |name: &str| {
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/{name}.rs"))).unwrap()
    };
    let inline = |name: &str| format!("mod {name} {{\n{}}}\n", read(name));
    let root = read("lib");
    let names = root.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let source: String = names.map(inline).collect();
    source
        .rewrite(r"(?m)^use [^;]*;", "")
        .rewrite(r"\bIn<(\w+)>", "*const $1")
        .rewrite(r"\bOut<(\w+|Handle<\w+>)>", "*mut $1")
        .rewrite(r"\bRaw<(\w+)>", "$1")
        .rewrite(r": (Count|Stride)\b", ": usize")
        .rewrite(r": Text\b", ": *const c_char")
        .rewrite(r": (Context|Java)\b", ": *mut c_void")
}

pub(crate) trait Rewrite {
    /// Replaces every match. There must be one, or else a generator's output has changed under us.
    fn rewrite(&self, pattern: &str, with: impl Replacer) -> String;
}

impl Rewrite for str {
    fn rewrite(&self, pattern: &str, with: impl Replacer) -> String {
        let regex = Regex::new(pattern).unwrap();
        assert!(regex.is_match(self), "nothing matches {pattern}");
        regex.replace_all(self, with).into()
    }
}
