//! `cargo xtask bindings`.

use clap::Parser;

/// Generate bindings/ from the headers of each HIP release
#[derive(Parser)]
#[command(bin_name = "cargo xtask bindings")]
struct Arguments {
    /// Generate the bindings of rocm-libs-sys instead
    #[arg(long, exclusive = true)]
    libraries: bool,
    #[command(flatten)]
    hip: generator::hip::Options,
}

fn main() -> anyhow::Result<()> {
    generator::downloaded_libclang::prefer_the_download();
    let arguments = Arguments::parse();
    if arguments.libraries {
        generator::libraries::update_modules::run()
    } else {
        generator::hip::run(&arguments.hip)
    }
}
