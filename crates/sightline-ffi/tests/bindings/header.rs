//! The C header, by cbindgen.

use std::fs;
use std::path::Path;

use crate::source::{self, Rewrite};

pub(crate) fn generate() -> String {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("lib.rs");
    let source =
        source::read().rewrite(r"impl Handle<\w+>", "impl Handle").rewrite(r"\bHandle<(\w+)>", "*mut $1");
    fs::write(&input, source).unwrap();

    let config =
        cbindgen::Config::from_file(Path::new(env!("CARGO_MANIFEST_DIR")).join("cbindgen.toml")).unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(input).generate().unwrap().write(&mut header);
    String::from_utf8(header).unwrap()
}
