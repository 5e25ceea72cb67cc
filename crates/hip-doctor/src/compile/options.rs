//! The command's arguments.

use std::path::PathBuf;
use std::time::Duration;

use rocm_hip_sys::arch::{self, Arch};
use rocm_hip_sys::build::Build;

use crate::facts::Listing;
use crate::outcome::Fallible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The source, such as kernel.hip
    pub file: PathBuf,
    /// The GPUs to build for, such as gfx1030,gfx1100, or native for this machine's [default: GPU_ARCHS, else native]
    #[arg(long, value_name = "LIST", value_parser = parse_archs)]
    arch: Vec<ArchList>,
    /// A folder to search for headers
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// A macro to define
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = parse_define)]
    defines: Vec<String>,
    /// The code object to write, such as kernel.hsaco
    #[arg(short, long = "output", value_name = "OUT")]
    pub out: PathBuf,
}

#[derive(Clone)]
struct ArchList {
    named: Vec<Arch>,
    has_native: bool,
}

fn parse_archs(list: &str) -> Result<ArchList, String> {
    let is_native = |word: &&str| {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        bare.eq_ignore_ascii_case("native")
    };
    let words = list.split(|c: char| c.is_whitespace() || c == ',' || c == ';');
    let (native, names): (Vec<_>, Vec<_>) = words.partition(is_native);
    let named = arch::parse_list(&names.join(",")).map_err(|error| error.to_string())?;
    let has_native = !native.is_empty();
    if named.is_empty() && !has_native {
        return Err("give a name such as gfx1100, or native".into());
    }
    Ok(ArchList { named, has_native })
}

fn parse_define(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return Err("begin with the macro's name, as in -D BLOCK=256");
    }
    // clang would drop the rest, and not say so.
    if text.contains(['\n', '\r']) {
        return Err("put the macro on one line");
    }
    Ok(text.to_owned())
}

impl Options {
    pub fn define_flags(&self) -> impl Iterator<Item = String> + '_ {
        self.defines.iter().map(|define| format!("-D{define}"))
    }

    /// The architectures to build for, each once.
    pub fn archs(&self, limit: Duration) -> Fallible<Vec<Arch>> {
        if self.arch.is_empty() {
            let in_variables = Build::new().get_requested_archs()?;
            return in_variables.map_or_else(|| native_archs(limit), Ok);
        }
        let mut archs: Vec<_> = (self.arch.iter().flat_map(|list| list.named.clone())).collect();
        if self.arch.iter().any(|list| list.has_native) {
            archs.extend(native_archs(limit)?);
        }
        each_once(archs.iter().map(Arch::to_string).collect())
    }
}

fn native_archs(limit: Duration) -> Fallible<Vec<Arch>> {
    let listed = Listing::current(limit).gpus;
    let mut names: Vec<_> = listed.into_iter().map(|gpu| gpu.arch).collect();
    if names.is_empty() {
        names.extend((arch::driver_gpus()?.iter()).map(|gpu| gpu.arch().to_string()));
    }
    if names.is_empty() {
        return Err("no GPU was found to compile for; name one, as in --arch gfx1100".into());
    }
    each_once(names)
}

fn each_once(names: Vec<String>) -> Fallible<Vec<Arch>> {
    Ok(arch::parse_list(&names.join(","))?)
}
