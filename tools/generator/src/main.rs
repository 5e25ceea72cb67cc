//! `cargo xtask bindings`.

use clap::Parser;

/// Generate bindings/ from the headers of each HIP release
#[derive(Parser)]
#[command(bin_name = "cargo xtask bindings")]
struct Arguments {
    #[command(flatten)]
    hip: generator::hip::Options,
}

fn main() -> anyhow::Result<()> {
    generator::libclang::prefer_the_download();
    generator::hip::run(&Arguments::parse().hip)
}
