//! Tells cargo-software-gpu where this package's source is, so that it can build and carry the library.
//!
//! It prints no `rerun-if-changed`, with which `cargo install --git` would take a new commit for the
//! old one in a target folder that it has used before.

fn main() {
    let source = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    println!("cargo::metadata=quoted_source={source:?}");
}
