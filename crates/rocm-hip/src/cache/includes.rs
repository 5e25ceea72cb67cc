//! Every file that a compilation could read.
//!
//! It follows each `#include` to every folder in which that could be found, whatever `#if` is around
//! it. That is more than the compiler reads, and has the files that are absent too: a new header
//! earlier in the search changes a program as much as an edit does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rocm_hip_sys::rtc::Inputs;

use super::directives;
use super::witness::{self, Witness};

/// `None` if the program may read a file that cannot be named.
pub(super) fn witnesses(inputs: &Inputs) -> Option<Vec<Witness>> {
    let mut search = Search::default();
    search.take_options(&inputs.options)?;
    for variable in ["CPATH", "CPLUS_INCLUDE_PATH"]
        .into_iter()
        .filter_map(env::var_os)
    {
        search.dirs.extend(env::split_paths(&variable));
    }
    search.system_dirs = system_dirs();
    search.dirs.extend(search.system_dirs.clone());

    search.in_memory = inputs.headers.clone();
    search.take_text(&inputs.source, None, false)?;
    for name in std::mem::take(&mut search.forced) {
        search.take_name(&name, Some(Path::new("")), false)?;
    }
    let mut witnesses = Vec::new();
    while let Some((path, is_system)) = search.pending.pop() {
        let witness = Witness::of(path, is_system);
        if witness.state != 0 {
            let bytes = witness::content(&witness.path).unwrap_or_default();
            search.take_text(
                &String::from_utf8_lossy(&bytes),
                witness.path.parent(),
                is_system,
            )?;
        }
        witnesses.push(witness);
    }
    Some(witnesses)
}

#[derive(Default)]
struct Search {
    dirs: BTreeSet<PathBuf>,
    system_dirs: Vec<PathBuf>,
    /// The names after `-include`.
    forced: Vec<String>,
    /// The name and text of each header in memory that nothing has included yet.
    in_memory: Vec<(String, String)>,
    seen: BTreeSet<PathBuf>,
    pending: Vec<(PathBuf, bool)>,
}

impl Search {
    fn take_options(&mut self, options: &[String]) -> Option<()> {
        let mut words = options.iter();
        while let Some(word) = words.next() {
            let names = [
                "-I",
                "-isystem",
                "-iquote",
                "-idirafter",
                "-include",
                "-imacros",
                "-D",
                "-U",
            ];
            let Some(name) = names.into_iter().find(|name| word.starts_with(name)) else {
                (!may_name_a_file(word)).then_some(())?;
                continue;
            };
            let value = match &word[name.len()..] {
                "" => words.next()?,
                value => value,
            };
            match name {
                "-D" | "-U" => drop(directives::included(value, true)?),
                // Another option that begins alike, a folder under the sysroot, or a name that is not UTF-8.
                _ if value.starts_with(['-', '=']) || value.contains('\u{fffd}') => return None,
                "-include" | "-imacros" => self.forced.push(value.to_owned()),
                _ => drop(self.dirs.insert(value.into())),
            }
        }
        Some(())
    }

    fn take_text(&mut self, text: &str, own_dir: Option<&Path>, is_system: bool) -> Option<()> {
        for include in directives::included(text, !is_system)? {
            let own_dir = own_dir.filter(|_| include.is_quoted);
            self.take_name(&include.name, own_dir, is_system)?;
        }
        Some(())
    }

    fn take_name(&mut self, name: &str, own_dir: Option<&Path>, is_system: bool) -> Option<()> {
        // One in memory may be named from its own folder, so only the last part is compared.
        let is_meant = |(other, _): &(String, String)| {
            Path::new(other).file_name() == Path::new(name).file_name()
        };
        while let Some(index) = self.in_memory.iter().position(is_meant) {
            let (_, text) = self.in_memory.swap_remove(index);
            self.take_text(&text, None, false)?;
        }
        let is_system_dir = |dir: &Path| self.system_dirs.iter().any(|system| system == dir);
        let dirs = self
            .dirs
            .iter()
            .map(|dir| (dir.as_path(), is_system_dir(dir)));
        for (dir, is_system) in dirs.chain(own_dir.map(|dir| (dir, is_system))) {
            let path = dir.join(name);
            // Headers that include each other through `..` would otherwise have ever longer names.
            let real = name
                .contains("..")
                .then(|| fs::canonicalize(&path).ok())
                .flatten();
            if self.seen.insert(real.unwrap_or_else(|| path.clone())) {
                self.pending
                    .push((path, is_system && !Path::new(name).is_absolute()));
            }
        }
        Some(())
    }
}

/// Whether an option that is not known here could make the compiler read or write a file.
fn may_name_a_file(word: &str) -> bool {
    let is_about_files = [
        "@",
        "-i",
        "--include",
        "-Wp,",
        "-M",
        "-save-temps",
        "--save-temps",
    ];
    let value = word.rsplit(['=', ',']).next().unwrap_or(word);
    is_about_files.iter().any(|start| word.starts_with(start)) && !word.starts_with("-inline")
        || word.contains(['/', '\\'])
        || Path::new(value).exists()
}

/// HIP's headers, and where clang looks for those of the host's C and C++ libraries.
fn system_dirs() -> Vec<PathBuf> {
    let triple = format!("{}-linux-gnu", env::consts::ARCH);
    let mut dirs = vec![PathBuf::from("/usr/local/include")];
    for root in [
        Path::new("/usr/include"),
        &Path::new("/usr/include").join(triple),
    ] {
        dirs.push(root.to_owned());
        dirs.extend(
            fs::read_dir(root.join("c++"))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path()),
        );
    }
    let hip = rocm_hip_sys::load()
        .ok()
        .and_then(|runtime| runtime.installation().include_dir());
    dirs.extend(hip.map(Path::to_owned));
    dirs
}
