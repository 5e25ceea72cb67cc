//! Chooses a clang and its device libraries.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use super::clang::Clang;
use super::context::{name_in_use, Context};
use super::error::{Error, ErrorKind};
use super::settings::Build;
use super::target_hip::Hip;
use crate::discover::{toolchain, Environment};
use crate::files;
use crate::text::shown;

pub struct Compiler {
    pub clang: Clang,
    /// The folder of `ocml.bc`.
    pub device_libraries: PathBuf,
}

pub fn find(build: &Build, hip: &Hip, context: &mut Context) -> Result<Compiler, Error> {
    let named_libraries = named_device_libraries(context);
    let asked_for = match &build.compiler {
        Some(program) => Some(given(program)?),
        None => named(context),
    };
    let environment = &context.environment;
    let complete = |clang: Clang| {
        let libraries = named_libraries.clone();
        match libraries.or_else(|| device_libraries_of(&clang, hip, environment)) {
            Some(device_libraries) => Ok(Compiler {
                clang,
                device_libraries,
            }),
            None => Err(no_device_libraries(&clang)),
        }
    };
    if let Some(clang) = asked_for {
        return complete(clang);
    }

    // A distribution's plain `clang++` is often not the one that its device libraries came with.
    let (mut first_error, mut broken) = (None, Vec::new());
    for program in unnamed_candidates(hip) {
        if !hip.prefixes().any(|prefix| program.starts_with(prefix)) {
            context.cargo.add("rerun-if-env-changed", "PATH");
        }
        match Clang::start(&program).map(complete) {
            Ok(Ok(compiler)) => return Ok(compiler),
            Ok(Err(error)) => first_error = first_error.or(Some(error)),
            Err(reason) => broken.push(reason),
        }
    }
    context.notes.extend(broken);
    context.cargo.add("rerun-if-env-changed", "PATH");
    Err(first_error.unwrap_or_else(|| no_compiler(hip)))
}

fn given(program: &Path) -> Result<Clang, Error> {
    let found = which::which(program).map_err(|_| format!("{} is not a program", shown(program)));
    found
        .and_then(|path| Clang::start(&path))
        .map_err(|reason| {
            let message = format!("{reason}; give Build::compiler the path of a clang++");
            Error::new(ErrorKind::NoCompiler, message)
        })
}

fn named(context: &mut Context) -> Option<Clang> {
    let variable = name_in_use(&context.environment, "HIP_CLANG_PATH");
    for path in context.environment.paths(&variable) {
        let program = toolchain::compiler_at(&path)
            .or_else(|| numbered_in(&path).into_iter().next())
            .or_else(|| numbered_in(&path.join("bin")).into_iter().next());
        let program = program.ok_or_else(|| format!("{} holds no clang", shown(&path)));
        match program.and_then(|path| Clang::start(&path)) {
            Ok(clang) => return Some(clang),
            Err(reason) => (context.notes).push(format!("{variable} is ignored: {reason}")),
        }
    }
    None
}

/// The installation's compiler, then those on `PATH`.
fn unnamed_candidates(hip: &Hip) -> Vec<PathBuf> {
    let mut programs: Vec<_> = hip.prefixes().filter_map(toolchain::compiler_at).collect();
    for name in ["amdclang++", "clang++", "clang"] {
        programs.extend(which::which_all_global(name).into_iter().flatten());
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let dirs = env::split_paths(&path);
    programs.extend(dirs.flat_map(|dir| numbered_in(&dir)));
    // A relative entry of `PATH` would run a file of the package that is being built.
    programs.retain(|program| program.is_absolute());
    let mut seen = HashSet::new();
    programs.retain(|program| seen.insert(files::real_path(program).ok()));
    programs
}

/// Programs like `clang++-19` and `clang-19`, newest first.
fn numbered_in(dir: &Path) -> Vec<PathBuf> {
    let mut programs = files::entries_starting_with(dir, "clang");
    programs.retain(|program| {
        let name = files::name(program);
        let parts = name.trim_end_matches(".exe").split_once('-');
        matches!(parts, Some(("clang" | "clang++", number)) if number.parse::<u32>().is_ok())
    });
    programs
}

fn named_device_libraries(context: &mut Context) -> Option<PathBuf> {
    let environment = &context.environment;
    let variable = name_in_use(environment, "HIP_DEVICE_LIB_PATH");
    for path in environment.paths(&variable) {
        match toolchain::device_libraries_at(environment, &path) {
            Some(dir) => return Some(dir),
            None => context.notes.push(format!(
                "{variable} is ignored: {} holds no ocml.bc",
                shown(&path)
            )),
        }
    }
    None
}

fn device_libraries_of(clang: &Clang, hip: &Hip, environment: &Environment) -> Option<PathBuf> {
    // Only clang itself can tell where it lives when a script wraps it: LLVM/lib/clang/NUMBER.
    let resource_dir = clang.resource_dir();
    let llvm = resource_dir
        .as_deref()
        .and_then(|dir| dir.ancestors().nth(3));
    let mut own = resource_dir.as_deref().into_iter().chain(llvm);
    let beside = |prefix| toolchain::device_libraries(environment, Some(&clang.program), prefix);
    own.find_map(|dir| toolchain::device_libraries_at(environment, dir))
        .or_else(|| hip.prefixes().find_map(beside))
}

fn no_device_libraries(clang: &Clang) -> Error {
    let message = format!(
        "the ROCm device libraries (ocml.bc) were not found for {}. Install the package \
         rocm-device-libs that goes with this compiler, or set HIP_DEVICE_LIB_PATH to the folder \
         that holds ocml.bc.",
        shown(&clang.program)
    );
    Error::new(ErrorKind::NoDeviceLibraries, message)
}

fn no_compiler(hip: &Hip) -> Error {
    let prefix = hip.prefixes().next();
    let prefix = prefix.map_or(String::new(), |dir| format!("in {} or ", shown(dir)));
    let packages = if cfg!(windows) {
        "AMD's HIP SDK"
    } else {
        "one (AMD: rocm-llvm; Debian, Ubuntu, Fedora: hipcc)"
    };
    let clang = format!("clang++{}", env::consts::EXE_SUFFIX);
    let message = format!(
        "no HIP compiler ({clang}) was found {prefix}on PATH. Install {packages}, or set \
         HIP_CLANG_PATH to the folder that holds {clang}."
    );
    Error::new(ErrorKind::NoCompiler, message)
}
