//! WSL2, where the HSA of ROCm 7.2 and later reaches the GPU through the library librocdxg.
//!
//! HSA opens it by a bare name as HIP starts, and crashes if it is missing or lacks a function.

use std::ffi::c_int;
use std::mem::transmute;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use super::dependencies::{Need, Resolver};
use super::slot::Address;
use super::system::{self, Handle};
use crate::discover::{binary, layout, Environment};
use crate::process::fork::output_if_fatal;
use crate::text::shown;
use crate::{files, os_bytes};

const BRIDGE: &str = "librocdxg.so";
const HSA_SIZE_LIMIT: u64 = 64 << 20;

/// Makes the bridge reachable for the runtime at `path`, whose dependencies `needs` are not loaded
/// yet. An error continues the sentence "It ...".
pub fn prepare(path: &Path, needs: &[Need], environment: &Environment) -> Result<(), String> {
    if !Path::new("/dev/dxg").exists() {
        return Ok(());
    }
    let hsa = needs
        .iter()
        .find(|need| layout::is_named(&need.name, "hsa-runtime64"));
    let Some(hsa) = hsa.and_then(|need| need.file.as_ref()) else {
        return Ok(());
    };
    let contents = files::read_start(&hsa.path, HSA_SIZE_LIMIT).unwrap_or_default();
    if system::find_bytes(&contents, b"HSA_ENABLE_DXG_DETECTION").is_none() {
        return Ok(());
    }
    let problem = match find_bridge(path, &hsa.path, environment) {
        None => format!("{BRIDGE} is neither beside it nor on the library path"),
        Some(bridge) => match open_bridge(&bridge, &contents, environment) {
            Ok(()) => return Ok(()),
            Err(reason) => format!("{} {reason}", shown(&bridge)),
        },
    };
    // Whether HSA looks for the bridge, and what it can do without, depends on the release and on a variable.
    if output_if_fatal(&env::temp_dir(), || start_hsa(&hsa.path, needs)).is_none() {
        return Ok(());
    }
    Err(format!(
        "would crash on WSL2, because {problem}; install a current librocdxg (the package \
         rocdxg-roct, or amdrocm-wsl from ROCm 7.13)"
    ))
}

fn find_bridge(runtime: &Path, hsa: &Path, environment: &Environment) -> Option<PathBuf> {
    let linkage = binary::inspect(hsa, &environment.target).unwrap_or_default();
    // Its own package installs it into the second, wherever the runtime is.
    let dirs = vec![runtime.parent()?.to_owned(), PathBuf::from("/opt/rocm/lib")];
    let resolver = Resolver::new(environment).with_dirs(Vec::new(), dirs);
    let file = |name| resolver.file_for(name, hsa, &linkage);
    Some(file(BRIDGE).or_else(|| file("librocdxg.so.1"))?.path)
}

/// An error continues a sentence that begins with the bridge's file.
fn open_bridge(path: &Path, hsa: &[u8], environment: &Environment) -> Result<(), String> {
    binary::inspect(path, &environment.target).map_err(|flaw| flaw.to_string())?;
    let bridge = open_under_bare_name(path, environment.target.machine)
        .map_err(|reason| format!("does not load: {reason}"))?;
    let missing = first_missing_function(&bridge, hsa);
    // HSA must still find it loaded.
    std::mem::forget(bridge);
    missing.map_or(Ok(()), |name| Err(format!("is too old: it lacks {name}")))
}

/// HSA's file holds the name of each function that it looks up, among the names of its own.
fn first_missing_function(bridge: &Handle, mut hsa: &[u8]) -> Option<String> {
    loop {
        hsa = &hsa[system::find_bytes(hsa, b"\0hsaKmt")? + 1..];
        let name = String::from_utf8_lossy(hsa.split(|&byte| byte == 0).next()?);
        let is_looked_up = !name.contains(' ') && !name.ends_with("Ctx");
        if is_looked_up && system::symbol(bridge, &name).is_none() {
            return Some(name.into_owned());
        }
    }
}

/// The system loader knows a loaded library by its path and its soname, which here ends in a
/// number. So an empty library is loaded that has the bare name, and needs the bridge.
fn open_under_bare_name(bridge: &Path, machine: u16) -> Result<Handle, String> {
    let path = env::temp_dir().join(format!("rocm-hip-sys-{}-{BRIDGE}", process::id()));
    let image = alias(&os_bytes::from_os(bridge.as_os_str()), machine);
    let written = fs::File::options().write(true).create_new(true).open(&path);
    let written = written.and_then(|mut file| std::io::Write::write_all(&mut file, &image));
    if written.is_err() {
        // HSA may find it by itself.
        return system::open(bridge);
    }
    let handle = system::open(&path);
    let _ = fs::remove_file(&path);
    handle
}

/// A 64-bit little-endian ELF library with no code, the soname [`BRIDGE`], and one dependency.
fn alias(dependency: &[u8], machine: u16) -> Vec<u8> {
    const DYNAMIC: u64 = 64 + 3 * 56;
    const DYNAMIC_SIZE: u64 = 5 * 16;
    const SYMBOLS: u64 = DYNAMIC + DYNAMIC_SIZE;
    const STRINGS: u64 = SYMBOLS + 24;
    const READ_WRITE: u64 = 6 << 32;

    let strings = [b"\0", BRIDGE.as_bytes(), b"\0", dependency, b"\0"].concat();
    let size = STRINGS + strings.len() as u64;
    #[rustfmt::skip]
    let words: &[u64] = &[
        // The header: a shared object of version 1, with three program headers after it.
        u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0"), 0, 3 | u64::from(machine) << 16 | 1 << 32,
        0, 64, 0, 64 << 32 | 56 << 48, 3,
        // PT_LOAD, PT_DYNAMIC, and PT_GNU_STACK, without which the stack would become executable.
        1 | READ_WRITE, 0, 0, 0, size, size, 1 << 16,
        2 | READ_WRITE, DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC_SIZE, DYNAMIC_SIZE, 8,
        0x6474_e551 | READ_WRITE, 0, 0, 0, 0, 0, 16,
        // DT_SONAME, DT_NEEDED, DT_STRTAB, DT_SYMTAB and the end; then the null symbol.
        14, 1, 1, BRIDGE.len() as u64 + 2, 5, STRINGS, 6, SYMBOLS, 0, 0,
        0, 0, 0,
    ];
    let mut image = Vec::new();
    for word in words {
        image.extend_from_slice(&word.to_le_bytes());
    }
    image.extend_from_slice(&strings);
    image
}

/// Runs in a copy of the process, which ends afterwards.
fn start_hsa(hsa: &Path, needs: &[Need]) {
    for need in needs {
        let Some(file) = &need.file else { continue };
        if file.is_on_loader_path && file.path != hsa {
            continue;
        }
        let Ok(library) = system::open(&file.path) else {
            return;
        };
        if let (true, Some(start)) = (file.path == hsa, system::symbol(&library, "hsa_init")) {
            // SAFETY: the function has had this signature in every HSA.
            unsafe { transmute::<Address, unsafe extern "C" fn() -> c_int>(start)() };
            return std::mem::forget(library);
        }
        std::mem::forget(library);
    }
}
