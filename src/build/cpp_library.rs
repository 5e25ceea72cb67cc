//! Links the C++ library whose headers the host code was compiled against.
//!
//! Rust's linker would take the system's, which may be older. An rpath to the compiler's own does
//! not reach the programs that depend on the package, and once a `libstdc++.so.6` is loaded, a HIP
//! that needs a newer one no longer loads. A static copy with hidden symbols has neither problem.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;

use super::clang::Clang;
use super::context::{name_in_use, Context};
use super::error::{Error, ErrorKind};
use super::settings::Build;
use super::symbols;
use super::watch;
use crate::directives::link;
use crate::discover::Environment;
use crate::files;
use crate::text::shown;

/// `needed` is what the host code leaves undefined, if that is known.
pub fn link(
    build: &Build,
    clang: &Clang,
    host_flags: &[String],
    needed: Option<&BTreeSet<String>>,
    context: &mut Context,
) -> Result<(), Error> {
    let environment = &context.environment;
    if let Some(named) = environment.text(&name_in_use(environment, "CXXSTDLIB")) {
        context.cargo.add("rustc-link-lib", &named);
        return Ok(());
    }
    let mut symbols = needed.into_iter().flatten();
    let uses_libcxx = build.flags.iter().any(|flag| flag == "-stdlib=libc++")
        || symbols.any(|symbol| symbol.contains("St3__1"));
    let Some(name) = name_for(environment, uses_libcxx) else {
        return Ok(());
    };
    if environment.target.is_windows() {
        context.cargo.add("rustc-link-lib", name);
        return Ok(());
    }

    let mut flags = Vec::from_iter(host_flags.iter().map(OsString::from));
    flags.extend(build.flags.iter().cloned());
    let find = |file: &str| clang.library(file, &flags);
    let shared = find(&format!("lib{name}.so"));
    let private = shared.as_ref().filter(|file| !is_the_systems(file));
    // A program that is linked to HIP has the system's library anyway, if that is the right one.
    let is_there = !build.load_at_run_time && shared.is_some() && private.is_none();

    match (find(&format!("lib{name}.a")).filter(|_| !is_there), private) {
        (Some(archive), _) => {
            let abi = uses_libcxx.then(|| find("libc++abi.a")).flatten();
            let archives = [archive].into_iter().chain(abi);
            let archives = archives.map(Archive::read).collect::<Result<Vec<_>, _>>()?;
            let is_used = |archive: &Archive| needed.map_or(true, |all| archive.has_any(all));
            if archives.iter().any(is_used) {
                return archives
                    .into_iter()
                    .try_for_each(|archive| archive.link(context));
            }
        }
        (None, Some(private)) => {
            // A program that finds an older one then says so as it starts, and does not crash.
            let (cargo, dir) = (&mut context.cargo, private.parent().unwrap_or(private));
            let linked = link::write_linker_scripts(cargo, [("compilers_cpp", &**private)])
                .and_then(|scripts| link::with_rpath(cargo, scripts, dir, &context.environment));
            return linked.map_err(|message| Error::new(ErrorKind::Io, message));
        }
        (None, None) => {}
    }
    context.cargo.add("rustc-link-lib", name);
    Ok(())
}

/// Objects for MSVC name their library themselves.
fn name_for(environment: &Environment, uses_libcxx: bool) -> Option<&'static str> {
    match &environment.target.triple {
        triple if triple.ends_with("-msvc") => None,
        triple if uses_libcxx || triple.ends_with("-gnullvm") => Some("c++"),
        _ => Some("stdc++"),
    }
}

fn is_the_systems(library: &Path) -> bool {
    let dirs = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
    files::real_path(library).is_ok_and(|real| dirs.iter().any(|dir| real.starts_with(dir)))
}

struct Archive {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Archive {
    fn read(path: PathBuf) -> Result<Self, Error> {
        let bytes = fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
        Ok(Self { path, bytes })
    }

    fn has_any(&self, symbols: &BTreeSet<String>) -> bool {
        let index = ArchiveFile::parse(&*self.bytes).and_then(|archive| archive.symbols());
        let Ok(Some(index)) = index else { return true };
        (index.flatten()).any(|symbol| symbols.contains(&*String::from_utf8_lossy(symbol.name())))
    }

    /// Hidden symbols cannot take the place of those of HIP's own C++ library.
    fn link(mut self, context: &mut Context) -> Result<(), Error> {
        symbols::hide_definitions(&mut self.bytes).ok_or_else(|| {
            let message = format!(
                "{} is not an archive of ELF objects. Set CXXSTDLIB to the name of the C++ \
                 library to link, such as stdc++.",
                shown(&self.path)
            );
            Error::new(ErrorKind::Archive, message)
        })?;
        let file = files::name(&self.path);
        let name = file.trim_start_matches("lib").trim_end_matches(".a");
        let name = format!("hidden_{name}");
        let written = (context.cargo).write_file(&format!("lib{name}.a"), &self.bytes);
        written.map_err(|message| Error::new(ErrorKind::Io, message))?;
        (context.cargo).add("rustc-link-lib", &format!("static={name}"));
        watch::files([self.path], context);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_gets_its_library() {
        for (triple, library) in [
            ("x86_64-unknown-linux-gnu", Some("stdc++")),
            ("x86_64-pc-windows-msvc", None),
            ("x86_64-pc-windows-gnu", Some("stdc++")),
            ("x86_64-pc-windows-gnullvm", Some("c++")),
        ] {
            assert_eq!(name_for(&Environment::for_target(triple), false), library);
        }
    }
}
