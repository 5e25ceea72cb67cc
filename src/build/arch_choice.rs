//! Which GPUs to build for.

use std::fmt::Display;

use super::compiler::Compiler;
use super::context::{name_in_use, Context};
use super::error::{Error, ErrorKind};
use super::formats::Formats;
use super::settings::Build;
use crate::arch::{self, Arch, Request};
use crate::discover::Environment;
use crate::files;
use crate::gfx::PROCESSORS;
use crate::text::shown;

const VARIABLES: [&str; 4] = [
    "GPU_ARCHS",
    "GPU_TARGETS",
    "AMDGPU_TARGETS",
    "HCC_AMDGPU_TARGET",
];

/// The GPUs of the default list that get code of their own. HIP 7.2 refuses a bundle's
/// `gfx9-generic`, so the older families, which have the feature xnack, are named one by one.
const DEFAULTS: &str = "gfx900 gfx906 gfx908 gfx90a gfx90c gfx942 gfx950 gfx1010 gfx1011 gfx1012 \
                        gfx1030 gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201";

/// The other common Radeons, by the generic target that covers them where one can be used.
const FAMILIES: [&str; 2] = ["gfx10-3-generic", "gfx11-generic"];

const IN_CODE: &str = "Build::archs";

pub struct Selection {
    /// Never empty.
    pub archs: Vec<Arch>,
    /// Where they come from, for a message.
    pub origin: String,
}

/// The architectures that the code or a variable asks for.
pub fn requested(build: &Build, environment: &Environment) -> Result<Option<Selection>, Error> {
    let in_code = (IN_CODE.to_owned(), build.archs.clone());
    let in_variables = VARIABLES.iter().map(|name| {
        let name = name_in_use(environment, name);
        let lists = Vec::from_iter(environment.text(&name));
        (name, lists)
    });
    for (origin, lists) in [in_code].into_iter().chain(in_variables) {
        let invalid = |error: &dyn Display| Error::invalid(format!("{origin}: {error}"));
        let Request {
            mut named,
            has_native,
        } = Request::parse(&lists).map_err(|error| invalid(&error))?;
        match (named.is_empty(), has_native) {
            (true, false) => continue,
            // `detected` also asks the compiler.
            (true, true) => break,
            (false, true) => {
                named.extend(arch::native(environment).map_err(|error| invalid(&error))?)
            }
            (false, false) => {}
        }
        return Ok(Some(Selection::of(named, origin)));
    }
    Ok(None)
}

/// This machine's GPUs, else the default list.
pub fn detected(
    compiler: &Compiler,
    formats: Formats,
    context: &mut Context,
) -> Result<Selection, Error> {
    let is_known = known_to(compiler);
    let gpus = arch::native(&context.environment).unwrap_or_else(|error| {
        context.notes.push(error.to_string());
        Vec::new()
    });
    if !gpus.is_empty() {
        let (known, unknown): (Vec<_>, Vec<_>) = gpus.into_iter().partition(&is_known);
        if known.is_empty() {
            // Code for other GPUs would be of no use here, so let the compiler report the error.
            return Ok(Selection::of(unknown, "this machine's GPUs"));
        }
        for arch in unknown {
            context.notes.push(format!(
                "this machine's {arch} is left out: {} or its device libraries do not know it",
                shown(&compiler.clang.program)
            ));
        }
        return Ok(Selection::of(known, "this machine's GPUs"));
    }

    let known = default_list(
        formats.allows_generic_targets(Some(&compiler.clang)),
        is_known,
    );
    if known.is_empty() {
        let message = format!(
            "{} and the device libraries in {} know none of {DEFAULTS}. Set HIP_CLANG_PATH to \
             ROCm's clang, or GPU_ARCHS to what this one knows.",
            shown(&compiler.clang.program),
            shown(&compiler.device_libraries)
        );
        return Err(Error::new(ErrorKind::NoCompiler, message));
    }
    context.notes.push(format!(
        "no GPU was detected, so the kernels are compiled for the default list of {} \
         architectures. For a shorter build, name yours, as in GPU_ARCHS=gfx1100; hip-doctor \
         shows the names.",
        known.len()
    ));
    Ok(Selection::of(known, "the default list"))
}

/// Those architectures of the default list that pass `is_known`.
pub fn default_list(may_be_generic: bool, is_known: impl Fn(&Arch) -> bool) -> Vec<Arch> {
    let known_of = |names: &str| {
        let archs = names.split(' ').filter_map(|name| name.parse().ok());
        archs.filter(&is_known).collect::<Vec<_>>()
    };
    let mut archs = known_of(DEFAULTS);
    for family in FAMILIES {
        let generic = known_of(family);
        if may_be_generic && !generic.is_empty() {
            archs.extend(generic);
            continue;
        }
        for member in PROCESSORS
            .iter()
            .filter(|known| known.family == Some(family))
        {
            if !DEFAULTS.split(' ').any(|name| name == member.name) {
                archs.extend(known_of(member.name));
            }
        }
    }
    archs
}

impl Selection {
    fn of(all: Vec<Arch>, origin: impl Into<String>) -> Self {
        let mut archs = Vec::new();
        for arch in all {
            if !archs.contains(&arch) {
                archs.push(arch);
            }
        }
        let origin = origin.into();
        Self { archs, origin }
    }

    /// What to do about those that `compiler` does not know, if there are any.
    pub fn advice(&self, compiler: &Compiler) -> Option<String> {
        let is_known = known_to(compiler);
        let unknown = self.archs.iter().filter(|arch| !is_known(arch));
        let unknown: Vec<_> = unknown.map(Arch::to_string).collect();
        // A program such as hip-doctor passes on names that its own user gave.
        let origin = (self.origin != IN_CODE).then(|| format!(" (from {})", self.origin));
        (!unknown.is_empty()).then(|| {
            format!(
                "This compiler or its device libraries do not know {}{}. Set HIP_CLANG_PATH to \
                 a newer ROCm's clang, or ask for other architectures.",
                unknown.join(", "),
                origin.unwrap_or_default()
            )
        })
    }
}

/// Whether both clang and its device libraries know a GPU, as far as each of them tells.
fn known_to(compiler: &Compiler) -> impl Fn(&Arch) -> bool {
    const BITCODE: &str = "oclc_isa_version_";
    let processors = compiler.clang.processors();
    let bitcode = files::entries_starting_with(&compiler.device_libraries, BITCODE);
    move |arch| {
        let name = arch.processor();
        let file = format!("{BITCODE}{}.bc", name.trim_start_matches("gfx"));
        let has_bitcode = bitcode.is_empty() || bitcode.iter().any(|path| path.ends_with(&file));
        let has_backend =
            (processors.as_ref()).map_or(true, |all| all.iter().any(|known| known == name));
        arch.is_spirv() || has_bitcode && has_backend
    }
}
