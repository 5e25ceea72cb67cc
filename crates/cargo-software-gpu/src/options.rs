//! The command line.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use anyhow::{bail, ensure, Context, Result};

use crate::downloads::catalog::{self, Origin, RELEASES};
use crate::{gpus, layout};

const SEE_HELP: &str = "--help lists the options";

pub fn help(name: &str) -> String {
    let row = |(architecture, products)| format!("  {architecture:<18}{products}");
    format!(
        "\
Usage: {name} [OPTION...] -- COMMAND [ARGUMENT...]

Runs a command, such as `cargo test`, on a real HIP runtime and the software GPU.

  --devices LIST    The GPUs, by architecture or by name, such as gfx1100 or \"MI300X,RX 9070\";
                    or a number of gfx908. The default is one gfx908
  --hip RELEASE     The download to run on: 5.2, 5.7, 6.3, 6.4 or 7.2 (the default). 6.4-libs and
                    7.2-blas add hipBLAS and rocBLAS, and 7.2-libs all libraries of rocm-libs-sys
  --rocm FOLDER     Run on the ROCm that is installed there, such as /opt/rocm, with no download
  --checks LIST     The faults to find: some of bounds, freed, uninitialised and races, or none.
                    The default is all four
  --compiler        Also download a HIP compiler, for kernels that a build script compiles
  --dir FOLDER      Run the command in that folder
  --help, --version

GPUs:
{}",
        gpus::PRODUCTS.map(row).join("\n")
    )
}

pub enum Request {
    Help,
    Version,
    Run(Options),
}

pub struct Options {
    pub runtime: Runtime,
    pub devices: Option<Vec<String>>,
    pub checks: Option<String>,
    pub wants_compiler: bool,
    pub dir: Option<PathBuf>,
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

pub enum Runtime {
    Download(&'static str, Origin),
    Installed(PathBuf),
}

impl Request {
    /// The options end at `--` or at the first other word.
    pub fn parse(arguments: &[OsString]) -> Result<Self> {
        let (mut release, mut rocm, mut devices, mut dir) = (None, None, None, None);
        let (mut checks, mut wants_compiler) = (None, false);
        let mut words = arguments.iter().cloned().peekable();
        while let Some(word) = words.next_if(|word| word.as_encoded_bytes().starts_with(b"-")) {
            let word = word.to_string_lossy();
            let (option, attached) = match word.split_once('=') {
                Some((option, value)) => (option, Some(OsString::from(value))),
                None => (&*word, None),
            };
            let value = || {
                let value = attached.or_else(|| words.next_if(|word| word != "--"));
                value.with_context(|| format!("{option} needs a value; {SEE_HELP}"))
            };
            match option {
                "--" => break,
                "--help" | "-h" => return Ok(Self::Help),
                "--version" | "-V" => return Ok(Self::Version),
                "--hip" => release = Some(download_named(&value()?.to_string_lossy())?),
                "--rocm" => rocm = Some(installed_in(value()?.as_ref())?),
                "--devices" => {
                    let list = gpus::parse_list(&value()?.to_string_lossy());
                    devices = Some(list.context("--devices")?);
                }
                "--checks" => checks = Some(checks_in(&value()?.to_string_lossy())?),
                "--compiler" if word == option => wants_compiler = true,
                "--dir" => dir = Some(PathBuf::from(value()?)),
                _ => bail!("there is no option {word}; {SEE_HELP}"),
            }
        }
        if let Some(dir) = &dir {
            ensure!(dir.is_dir(), "--dir is {dir:?}, which is not a folder");
        }
        let runtime = match (release, rocm) {
            (Some(_), Some(_)) => {
                bail!("--hip and --rocm both choose the runtime; give one of them")
            }
            (Some(runtime), None) | (None, Some(runtime)) => runtime,
            (None, None) => download_named(catalog::DEFAULT)?,
        };
        let program = words
            .next()
            .with_context(|| format!("name a command to run, as in `-- cargo test`; {SEE_HELP}"))?;
        Ok(Self::Run(Options {
            runtime,
            devices,
            checks,
            wants_compiler,
            dir,
            program,
            arguments: words.collect(),
        }))
    }
}

fn download_named(text: &str) -> Result<Runtime> {
    let name = text.trim().trim_start_matches(['v', 'V']);
    let mut releases = RELEASES.into_iter();
    let (name, origin) = releases
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .with_context(|| {
            let names = RELEASES.map(|(name, _)| name).join(", ");
            format!("--hip is {text:?}; use one of {names}")
        })?;
    Ok(Runtime::Download(name, origin))
}

/// The software GPU reads the list. A misspelt name is refused here, before a download or a build.
fn checks_in(list: &str) -> Result<String> {
    const NAMES: [&str; 6] = [
        "bounds",
        "freed",
        "uninitialised",
        "uninitialized",
        "races",
        "none",
    ];
    let list = list.to_ascii_lowercase().replace(',', " ");
    let names = Vec::from_iter(list.split_whitespace());
    let is_clear = names.len() == 1 || !(names.is_empty() || names.contains(&"none"));
    ensure!(
        is_clear && names.iter().all(|name| NAMES.contains(name)),
        "--checks is {:?}; list some of bounds, freed, uninitialised and races, or give none alone",
        names.join(",")
    );
    Ok(names.join(","))
}

fn installed_in(prefix: &Path) -> Result<Runtime> {
    layout::runtime_library(prefix)
        .context("--rocm must name the folder of an installed ROCm, such as /opt/rocm or /usr")?;
    Ok(Runtime::Installed(path::absolute(prefix)?))
}
