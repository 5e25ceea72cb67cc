//! Has Cargo rerun the build script when a file that the compiler read changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::context::Context;
use crate::files;
use crate::os_bytes;

/// Variables that clang reads by itself.
const CLANG_VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "NIX_CFLAGS_COMPILE"];

/// Has clang append each header to `list`.
///
/// `-MD` will not do: clang reads a source once for the host and once for each GPU, and each pass
/// overwrites that file, so it lacks headers that only some passes include.
pub fn list_headers(command: &mut Command, list: &Path) {
    command.env("CC_PRINT_HEADERS", "1");
    command.env("CC_PRINT_HEADERS_FILE", list);
}

/// Watches `files`, the headers in `lists` and clang's variables.
pub fn all(mut files: BTreeSet<PathBuf>, lists: &[PathBuf], context: &mut Context) {
    let lists: Result<Vec<_>, _> = lists.iter().map(fs::read).collect();
    match lists {
        Ok(lists) => files.extend(lists.iter().flat_map(|list| headers_in(list))),
        Err(_) => context.notes.push(
            "the compiler listed no headers, so a change to one will not rerun the build; \
             set HIP_CLANG_PATH to a clang with no cache in front of it"
                .to_owned(),
        ),
    }
    let written = written_dirs(context);
    for file in files {
        let Ok(real) = files::real_path(&file) else {
            continue;
        };
        // What the build script writes is newer than its start, so Cargo would rerun it for ever.
        if !written.iter().any(|dir| real.starts_with(dir)) {
            // HIP's headers are read through a link that each build makes anew.
            let is_linked = file.starts_with(context.out_dir());
            (context.cargo).rerun_if_changed(if is_linked { &real } else { &file });
        }
    }
    for name in CLANG_VARIABLES {
        context.cargo.add("rerun-if-env-changed", name);
    }
}

fn written_dirs(context: &Context) -> Vec<PathBuf> {
    let cargos = env::var_os("OUT_DIR").map(PathBuf::from);
    let dirs = cargos.as_deref().into_iter().chain([context.out_dir()]);
    let dirs = dirs.flat_map(files::real_path);
    // A folder given to `out_dir` may be the package itself, sources and all.
    let package = files::real_path(Path::new(".")).unwrap_or_default();
    dirs.filter(|dir| !package.starts_with(dir)).collect()
}

/// The list has a path on each line, with a backslash before each backslash and double quote.
fn headers_in(list: &[u8]) -> impl Iterator<Item = PathBuf> + '_ {
    let lines = list.split(|byte| b"\r\n".contains(byte));
    lines.filter(|line| !line.is_empty()).map(|line| {
        let (mut bytes, mut path) = (line.iter(), Vec::new());
        while let Some(byte) = bytes.next() {
            path.extend(if *byte == b'\\' {
                bytes.next()
            } else {
                Some(byte)
            });
        }
        os_bytes::to_path(&path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_headers_is_unescaped() {
        let list = b"C:\\\\Program Files\\\\a.h\r\n./say \\\"b\\\".h\n";
        let expected = [r"C:\Program Files\a.h", "./say \"b\".h"].map(PathBuf::from);
        assert_eq!(headers_in(list).collect::<Vec<_>>(), expected);
    }
}
