//! `include_dir!` alone doesn't notice a new file.

fn main() {
    println!("cargo::rerun-if-changed=src");
}
