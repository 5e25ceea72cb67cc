//! The command line of `cargo xtask software-gpu`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{bail, ensure, Context, Result};
use testbed::downloads;

pub const USAGE: &str = "\
Usage: cargo xtask software-gpu [OPTION...] -- COMMAND [ARGUMENT...]

Runs a command, such as `cargo test`, on a downloaded HIP runtime and the software GPU.

  --hip RELEASE     5.2, 5.7, 6.3, 6.4 or 7.2 (the default); 6.4-libs adds hipBLAS and rocBLAS,
                    and 7.2-libs all libraries of rocm-libs-sys
  --devices LIST    A number of gfx908 devices, or their architectures, such as gfx90c,gfx908
  --compiler        Also download a HIP compiler, for kernels that a build script compiles
  --dir FOLDER      Run the command in that folder";

const WITH_LIBRARIES: [&str; 2] = ["6.4-libs", "7.2-libs"];

/// As many as the software GPU has room for.
const MAX_DEVICES: usize = 8;

pub struct Options {
    pub release: &'static str,
    pub devices: Option<String>,
    pub wants_compiler: bool,
    pub dir: Option<PathBuf>,
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

impl Options {
    /// `None` asks for the usage. The options end at `--` or at the first other word.
    pub fn parse(arguments: &[OsString]) -> Result<Option<Self>> {
        let (mut release, mut devices, mut wants_compiler, mut dir) = ("7.2", None, false, None);
        let mut words = arguments.iter().cloned().peekable();
        while let Some(word) = words.next_if(|word| word.as_encoded_bytes().starts_with(b"-")) {
            let word = word.to_string_lossy();
            let (option, attached) = match word.split_once('=') {
                Some((option, value)) => (option, Some(OsString::from(value))),
                None => (&*word, None),
            };
            let value = || {
                let value = attached.or_else(|| words.next_if(|word| word != "--"));
                value.with_context(|| format!("{option} needs a value\n\n{USAGE}"))
            };
            match option {
                "--" => break,
                "--help" | "-h" => return Ok(None),
                "--hip" => release = release_named(&value()?.to_string_lossy())?,
                "--devices" => devices = Some(device_list(&value()?.to_string_lossy())?),
                "--compiler" if word == option => wants_compiler = true,
                "--dir" => dir = Some(PathBuf::from(value()?)),
                _ => bail!("there is no option {word}\n\n{USAGE}"),
            }
        }
        if let Some(dir) = &dir {
            ensure!(dir.is_dir(), "--dir is {dir:?}, which is not a folder");
        }
        let program = words.next();
        Ok(Some(Self {
            release,
            devices,
            wants_compiler,
            dir,
            program: program.with_context(|| format!("name a command to run\n\n{USAGE}"))?,
            arguments: words.collect(),
        }))
    }
}

fn release_named(text: &str) -> Result<&'static str> {
    let releases = [&downloads::RUNTIMES[..], &WITH_LIBRARIES].concat();
    let name = text.trim().trim_start_matches(['v', 'V']);
    let release = releases
        .iter()
        .find(|known| known.eq_ignore_ascii_case(name));
    release
        .copied()
        .with_context(|| format!("--hip is {text:?}; use one of {}", releases.join(", ")))
}

/// The value for `GPU_MODEL_DEVICES`. The software GPU checks the architectures.
fn device_list(text: &str) -> Result<String> {
    match text.trim().parse() {
        Ok(count @ 1..=MAX_DEVICES) => Ok(vec!["gfx908"; count].join(",")),
        Err(_) if text.to_ascii_lowercase().contains("gfx") => Ok(text.to_owned()),
        _ => bail!(
            "--devices is {text:?}; use a number from 1 to {MAX_DEVICES}, or a list such as \
             gfx90c,gfx908"
        ),
    }
}
