//! compiler-rt's builtins, which clang's host code may call and GCC's libgcc may lack.

use super::clang::Clang;
use super::context::Context;
use crate::files;
use crate::text::shown;

/// Links them after the kernels, as HIP's CMake package does.
pub fn link<'a>(
    clang: &Clang,
    host_flags: &[String],
    mut needed: impl Iterator<Item = &'a String>,
    context: &mut Context,
) {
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
    } else if let Some(symbol) = needed.find(|symbol| is_bfloat16_builtin(symbol)) {
        context.notes.push(format!(
            "the host code calls {symbol}, and {} has no compiler-rt for this target. If the link \
             fails, install it (Debian, Ubuntu: libclang-rt-N-dev; Fedora: compiler-rt).",
            shown(&clang.program)
        ));
    }
}

/// Rust's own builtins have the other conversions, and libgcc has these only from GCC 13.
fn is_bfloat16_builtin(symbol: &str) -> bool {
    symbol.starts_with("__trunc") && symbol.ends_with("bf2")
}
