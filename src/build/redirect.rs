//! Sends a static library's calls to HIP through this crate's loader.
//!
//! Each HIP symbol that the objects need is renamed, so that it cannot meet a linked HIP's, and a
//! thunk of the new name is added. The thunk jumps to the address in its slot, and asks
//! `kernel_host` while the slot is empty. It is written in LLVM's IR, where one function can pass on
//! any arguments, so no prototype is needed and functions newer than this crate work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::clang_commands::Commands;
use super::context::Context;
use super::error::Error;
use super::symbols::HostObject;
use super::target_hip::Headers;
use crate::discover::Version;
use crate::files;
use crate::kernel_host::{bind_symbol, REGISTER_MODULE};
use crate::text::shown;

/// LLVM forwards all argument registers only on these.
const PROCESSORS: [&str; 2] = ["x86_64", "aarch64"];

pub fn check_target(context: &Context) -> Result<(), Error> {
    let triple = &context.environment.target.triple;
    if PROCESSORS.iter().any(|name| triple.starts_with(name)) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "Build::load_at_run_time supports x86_64 and aarch64, and the target is {triple}. \
         Turn it off for this target, or use Build::code_object."
    )))
}

/// Returns the objects to archive in place of `objects`.
pub fn through_loader(
    commands: &Commands,
    objects: &[PathBuf],
    headers: &Headers,
    host_flags: &[String],
    context: &mut Context,
) -> Result<Vec<PathBuf>, Error> {
    if context.is_build_script && env::var_os("DEP_ROCM_HIP_BINDINGS").is_none() {
        context.notes.push(
            "Build::load_at_run_time needs the loader in the program: add rocm-hip-sys under \
             [dependencies] too, and `use rocm_hip_sys as _;` to the crate's code"
                .to_owned(),
        );
    }
    let read = |file: &PathBuf| fs::read(file).map_err(|error| Error::io("read", file, error));
    let contents = objects.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let unreadable = |source: &Path| {
        Error::invalid(format!(
            "Build::load_at_run_time needs machine code, and {} compiled to something else. \
             Remove flags such as -flto and -emit-llvm.",
            shown(source)
        ))
    };
    let parsed = (contents.iter().zip(&commands.sources))
        .map(|(bytes, source)| HostObject::parse(bytes).ok_or_else(|| unreadable(source)))
        .collect::<Result<Vec<_>, _>>()?;

    let functions = hip_functions(&parsed, &headers.dir);
    let archs = Vec::from_iter(commands.archs().iter().map(ToString::to_string)).join(";");
    let library = Library {
        headers: headers.version,
        archs: &archs,
    };
    let new_names = (functions.iter())
        .map(|(&symbol, function)| (symbol, thunk_name(function, library)))
        .collect();
    let work_dir = commands.work_dir();
    let mut redirected = Vec::new();
    for ((object, file), source) in parsed.iter().zip(objects).zip(&commands.sources) {
        let renamed = object.renamed(&new_names);
        let renamed = renamed.ok_or_else(|| unreadable(source))?;
        redirected.push(work_dir.write(&format!("loaded_{}", files::name(file)), renamed)?);
    }

    let functions = functions.into_values().collect();
    let source = work_dir.write("thunks.ll", thunks(&functions, library))?;
    let mut command = commands.tool(&commands.compiler.clang.program, context);
    command.args(["-O2", "-Qunused-arguments", "-Wno-override-module"]);
    command.args(host_flags).arg("-c").arg(&source);
    let step = commands.step("compile HIP's thunks", command, &[source], "thunks.o");
    redirected.push(commands.run_one(step, context)?);
    Ok(redirected)
}

/// The symbols that `objects` need from HIP, each with the name that the loader knows it by.
fn hip_functions<'a>(objects: &[HostObject<'a>], include_dir: &Path) -> BTreeMap<&'a str, &'a str> {
    let defined: BTreeSet<_> = objects.iter().flat_map(HostObject::defined).collect();
    let needed: BTreeSet<_> = objects.iter().flat_map(HostObject::undefined).collect();
    let mut declarations = Declarations::of(include_dir);
    let function_of = |symbol: &'a str| {
        // Older headers declare these two in C++.
        if symbol.starts_with("_Z24hipExtModuleLaunchKernel") {
            return Some((symbol, "hipExtModuleLaunchKernel"));
        }
        let is_hips = symbol.starts_with("_Z24hipHccModuleLaunchKernel")
            || symbol.starts_with("__hipRegister")
            || symbol == "__hipUnregisterFatBinary"
            || has_hips_form(symbol) && declarations.have(symbol);
        is_hips.then_some((symbol, symbol))
    };
    let needed = needed.difference(&defined).copied();
    needed.filter_map(function_of).collect()
}

/// `hipMalloc` and `hiprtcVersion` have it. `hipblasCreate` and `hip_helper` do not.
fn has_hips_form(symbol: &str) -> bool {
    let rests = ["hip", "hiprtc", "__hip"].map(|prefix| symbol.strip_prefix(prefix));
    let is_word = symbol.bytes().all(is_in_name);
    is_word && (rests.iter().flatten()).any(|rest| rest.starts_with(char::is_uppercase))
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The names in HIP's headers, which tell HIP's functions from a user's `hipMyHelper`.
struct Declarations {
    /// The headers yet to be read, with the likeliest last.
    unread: Vec<PathBuf>,
    names: BTreeSet<String>,
}

impl Declarations {
    fn of(include_dir: &Path) -> Self {
        let dirs = ["hip/amd_detail", "hip"].map(|dir| files::below(include_dir, dir));
        let entries = dirs.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut unread: Vec<_> = entries.map(|entry| entry.path()).collect();
        unread.push(files::below(include_dir, "hip/hip_runtime_api.h"));
        let names = BTreeSet::new();
        Self { unread, names }
    }

    fn have(&mut self, symbol: &str) -> bool {
        let symbol = symbol.trim_start_matches('_');
        while !self.names.contains(symbol) {
            let Some(header) = self.unread.pop() else {
                return false;
            };
            let bytes = fs::read(header).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            self.names.extend(text.match_indices("hip").map(|(at, _)| {
                let length = text[at..]
                    .bytes()
                    .take_while(|&byte| is_in_name(byte))
                    .count();
                text[at..at + length].to_owned()
            }));
        }
        true
    }
}

/// What the loader must know about the static library.
#[derive(Clone, Copy)]
struct Library<'a> {
    headers: Version,
    archs: &'a str,
}

/// Libraries that were compiled against the same headers share their thunks, except for the one
/// that tells the loader of their architectures.
fn thunk_name(function: &str, Library { headers, archs }: Library) -> String {
    let (major, minor) = (headers.major(), headers.minor().unwrap_or(0));
    let mut name = format!("rocm_hip_sys_{major}_{minor}_{function}");
    if function == REGISTER_MODULE {
        name.extend(archs.bytes().map(|byte| format!("{byte:02x}")));
    }
    name
}

fn thunks(functions: &BTreeSet<&str>, library: Library) -> String {
    let (bind, archs, length) = (bind_symbol!(), library.archs, library.archs.len() + 1);
    let declaration = format!(
        "declare hidden ptr @{bind}(ptr)\n@archs = private constant [{length} x i8] c\"{archs}\\00\"\n"
    );
    let thunks = functions.iter().map(|function| thunk(function, library));
    [declaration].into_iter().chain(thunks).collect()
}

/// The slot is `kernel_host`'s `Import`.
fn thunk(function: &str, library: Library) -> String {
    let (name, bind, headers) = (
        thunk_name(function, library),
        bind_symbol!(),
        library.headers,
    );
    let (major, minor) = (headers.major(), headers.minor().unwrap_or(0));
    let length = function.len() + 1;
    // On Windows `...` keeps no floating-point register, and only these functions use one.
    let (parameters, arguments) = if function.starts_with("hipTexRefSetMipmapLevel") {
        ("ptr, float, float", "ptr %first, float %a, float %b")
    } else {
        ("ptr, ...", "ptr %first, ...")
    };
    format!(
        r#"
${name} = comdat any
@{name}.name = private constant [{length} x i8] c"{function}\00"
@{name}.slot = private global {{ ptr, ptr, ptr, ptr, i32, i32 }} {{ ptr null, ptr null, ptr @{name}.name, ptr @archs, i32 {major}, i32 {minor} }}, align 8
define weak_odr hidden void @{name}({arguments}) uwtable "thunk" comdat {{
  %known = load atomic ptr, ptr @{name}.slot acquire, align 8
  %is_empty = icmp eq ptr %known, null
  br i1 %is_empty, label %bind, label %jump
bind:
  %found = call ptr @{bind}(ptr @{name}.slot)
  musttail call void ({parameters}) %found({arguments})
  ret void
jump:
  musttail call void ({parameters}) %known({arguments})
  ret void
}}
"#
    )
}
