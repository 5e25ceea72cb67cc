//! hip-doctor: says whether HIP works on this machine, and what to do if not.

mod compile;
mod diagnosis;
mod driver;
mod facts;
mod gpu;
mod inspect;
mod json_report;
mod library_fit;
mod library_report;
mod library_trial;
mod outcome;
mod probe;
mod progress;
mod screen;
mod search_result;
mod shell;
mod text_report;
mod variables;
mod wording;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser};

use facts::{Facts, Listing};
use outcome::Outcome;
use shell::Shell;

/// Says whether AMD's HIP works on this machine, and what to do if not.
///
/// With no command, it finds ROCm, lists the GPUs, and runs a kernel and ROCm's libraries on each.
#[derive(Parser)]
#[command(
    name = "hip-doctor",
    version,
    after_help = "Exit status: 0 ready or done, 1 not, 2 wrong usage"
)]
struct Options {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also run the slow jobs: those of hipSOLVER, hipFFT, MIOpen and RCCL
    #[arg(long)]
    full: bool,
    /// Show every place that was searched, and how to install each absent library
    #[arg(short, long)]
    verbose: bool,
    /// How long each use of HIP may take
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the right ROCM_PATH, HIP_PATH and HIP_CLANG_PATH for the shell
    #[cfg_attr(
        not(windows),
        command(after_help = "To set them: eval \"$(hip-doctor env)\"")
    )]
    #[cfg_attr(
        windows,
        command(after_help = "To set them: hip-doctor env | Invoke-Expression")
    )]
    Env,
    /// Compile a HIP source file to a code object
    Compile(compile::Options),
    /// List a code object's architectures, and try to load it on each GPU
    Inspect {
        /// The code object, such as kernel.hsaco
        file: PathBuf,
    },
    #[command(hide = true)]
    Probe { request: String },
}

fn main() -> ExitCode {
    let options = Options::parse();
    if options.command.is_some() && (options.json || options.full || options.verbose) {
        let message =
            "--json, --full and --verbose belong to the report, so they cannot go with a command";
        Options::command()
            .error(clap::error::ErrorKind::ArgumentConflict, message)
            .exit();
    }
    let printed = run(options).and_then(|(text, is_well)| {
        match anstream::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot print: {error}").into())
            }
            _ => Ok(is_well),
        }
    });
    if let Err(error) = &printed {
        let _ = writeln!(anstream::stderr(), "hip-doctor: {error}");
    }
    ExitCode::from(u8::from(!printed.unwrap_or(false)))
}

fn run(options: Options) -> Outcome {
    let limit = Duration::from_secs(options.timeout);
    match options.command {
        None => {
            let facts = Facts::gather(limit, options.full);
            let findings = diagnosis::diagnose(&facts);
            let text = if options.json {
                format!("{:#}\n", json_report::of(&facts, &findings))
            } else {
                text_report::of(&facts, &findings, options.verbose)
            };
            Ok((text, facts.is_ready()))
        }
        Some(Command::Env) => env(limit),
        Some(Command::Compile(options)) => compile::run(options, limit),
        Some(Command::Inspect { file }) => inspect::run(&file, limit),
        Some(Command::Probe { request }) => {
            probe::serve(&serde_json::from_str(&request)?);
            Ok((String::new(), true))
        }
    }
}

fn env(limit: Duration) -> Outcome {
    let hip = Listing::current(limit).search.installation;
    let hip =
        hip.ok_or("no usable HIP runtime was found; run hip-doctor with no command to see why")?;
    if hip.is_from_driver {
        return Err("only the graphics driver's runtime is installed, and it needs no variable; install the HIP SDK to compile kernels".into());
    }
    let line = |name| Some(Shell::of(cfg!(windows)).set(name, hip.value_of(name)?) + "\n");
    let lines = ["ROCM_PATH", "HIP_PATH", "HIP_CLANG_PATH"]
        .into_iter()
        .filter_map(line);
    Ok((lines.collect(), true))
}
