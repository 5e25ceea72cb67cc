//! `cargo xtask api`.

use std::path::PathBuf;

use clap::Parser;
use common::paths;

/// Add the crates' present API to the record in api/. Run it for a release: what it records is kept
/// for good. It refuses to run if anything that was recorded is gone.
#[derive(Parser)]
#[command(bin_name = "cargo xtask api")]
struct Arguments {
    /// Write nothing, and only check that the recorded API is intact
    #[arg(long)]
    check: bool,
    /// Read the crates in another checkout
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let Arguments { check, from } = Arguments::parse();
    let checkout = from.as_deref().unwrap_or(paths::repository());
    let checkout = checkout.canonicalize()?;
    let mut parts = Vec::new();
    let packages = api_guard::PACKAGES.iter();
    for package in packages.filter(|package| from.is_none() || package.is_in(&checkout)) {
        parts.extend(package.parts(&checkout)?);
    }
    parts.iter().try_for_each(api_guard::Part::check)?;
    for part in &parts {
        let added = part.additions().count();
        if check {
            println!("{}: intact; {added} facts are not recorded yet", part.file);
        } else {
            part.record()?;
            println!("{}: {added} facts added", part.file);
        }
    }
    Ok(())
}
