//! compiler-rt's builtins, which clang's host code may call and GCC's libgcc may lack.

use std::fs;
use std::path::PathBuf;

use super::clang::Clang;
use super::context::Context;
use super::symbols::HostObject;
use crate::files;
use crate::text::shown;

/// Links them after the kernels, as HIP's CMake package does.
pub fn link(clang: &Clang, host_flags: &[String], objects: &[PathBuf], context: &mut Context) {
    let found = clang.builtins(host_flags).and_then(|archive| {
        let dir = context.cargo.path_text(archive.parent()?)?;
        let file = files::name(&archive);
        let unix_name = file
            .strip_prefix("lib")
            .and_then(|name| name.strip_suffix(".a"));
        Some((dir, unix_name.or(file.strip_suffix(".lib"))?.to_owned()))
    });
    if let Some((dir, name)) = found {
        (context.cargo).add("rustc-link-search", &format!("native={dir}"));
        (context.cargo).add("rustc-link-lib", &format!("static={name}"));
    } else if let Some(symbol) = objects.iter().find_map(bfloat16_builtin) {
        context.notes.push(format!(
            "the host code calls {symbol}, and {} has no compiler-rt for this target. If the link \
             fails, install it (Debian, Ubuntu: libclang-rt-N-dev; Fedora: compiler-rt).",
            shown(&clang.program)
        ));
    }
}

/// Rust's own builtins have the other conversions, and libgcc has these only from GCC 13.
fn bfloat16_builtin(object: &PathBuf) -> Option<String> {
    let bytes = fs::read(object).ok()?;
    let object = HostObject::parse(&bytes)?;
    let mut needed = object.undefined();
    let symbol = needed.find(|name| name.starts_with("__trunc") && name.ends_with("bf2"));
    symbol.map(str::to_owned)
}
