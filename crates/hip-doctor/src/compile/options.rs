//! The command's arguments.

use std::path::PathBuf;

use rocm_hip_sys::arch::Request;
use rocm_hip_sys::build::Build;

use crate::outcome::Fallible;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The source, such as kernel.hip
    pub file: PathBuf,
    /// The GPUs to build for, such as gfx1030,gfx1100, or native for this machine's [default: GPU_ARCHS, else native]
    #[arg(long, value_name = "LIST", value_parser = parse_archs)]
    arch: Vec<String>,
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

/// Checks one list, so that a mistake in it is wrong usage.
fn parse_archs(list: &str) -> Result<String, String> {
    let request = Request::parse(&[list.to_owned()]).map_err(|error| error.to_string())?;
    if request.named.is_empty() && !request.has_native {
        return Err("give a name such as gfx1100, or native".into());
    }
    Ok(list.to_owned())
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

    /// What `--arch` asks for, or else a variable, or else `native`.
    pub fn request(&self) -> Fallible<Request> {
        if !self.arch.is_empty() {
            return Ok(Request::parse(&self.arch)?);
        }
        let named = Build::new().get_requested_archs()?;
        Ok(Request {
            has_native: named.is_none(),
            named: named.unwrap_or_default(),
        })
    }
}
