//! Holds the C header and the C# declarations to the source. To write them afresh:
//! `UPDATE_BINDINGS=1 cargo test -p sightline-ffi --test bindings`.

mod csharp;
mod header;
mod source;

use std::path::Path;
use std::{env, fs};

#[test]
fn the_c_header_is_up_to_date() {
    check("include/sightline.h", &header::generate());
}

#[test]
fn the_csharp_declarations_are_up_to_date() {
    check("../../bindings/csharp/Runtime/Native.g.cs", &csharp::generate());
}

/// The generators skip what they can't translate, with no more than a warning.
#[test]
fn both_declare_every_exported_function() {
    let (source, header, csharp) = (source::read(), header::generate(), csharp::generate());
    for rest in source.split("pub extern \"C\" fn ").skip(1) {
        let call = &rest[..=rest.find('(').unwrap()];
        assert!(header.contains(call) && csharp.contains(call), "{call} is missing");
    }
}

fn check(path: &str, generated: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("UPDATE_BINDINGS").is_some() {
        fs::write(&file, generated).unwrap();
    }
    assert!(
        fs::read_to_string(&file).unwrap().lines().eq(generated.lines()),
        "{path} is stale; run `UPDATE_BINDINGS=1 cargo test -p sightline-ffi --test bindings`"
    );
}
