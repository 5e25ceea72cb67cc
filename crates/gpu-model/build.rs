//! Tells cargo-software-gpu where this package's source is, so that it can build and carry the library.

fn main() {
    // That package's build script runs again whenever this one does.
    println!("cargo::rerun-if-changed=src");
    let source = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    println!("cargo::metadata=quoted_source={source:?}");
}
