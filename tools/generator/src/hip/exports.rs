//! The functions that the libraries of a real release export.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSymbol, SymbolKind};
use testbed::downloads;
use testbed::skip::Skip;
use testbed::version::Version;

/// HIP's own C functions in the runtime and in hiprtc. Skips if the download holds another version.
pub fn c_functions(version: Version) -> Result<BTreeSet<String>> {
    let mut names = symbols(version)?;
    names.retain(|name| name.trim_start_matches('_').starts_with("hip"));
    Ok(names)
}

/// The symbols that a call through the crate can reach, under their C names.
pub(super) fn callable(version: Version) -> Result<BTreeSet<String>> {
    const CALLED_BY_ITS_CPP_NAME: &str = "hipExtModuleLaunchKernel";
    let c_name = |symbol: String| {
        if symbol.contains(CALLED_BY_ITS_CPP_NAME) {
            CALLED_BY_ITS_CPP_NAME.to_owned()
        } else {
            symbol
        }
    };
    Ok(symbols(version)?.into_iter().map(c_name).collect())
}

fn symbols(version: Version) -> Result<BTreeSet<String>> {
    let release = downloads::fetch(&version.to_string())?;
    let found = release.version()?;
    if found != version {
        return Err(Skip::gone(format!(
            "download {version} now holds HIP {found}"
        )));
    }
    let hiprtc = Some(release.library_dir().join("libhiprtc.so")).filter(|file| file.exists());
    let mut names = BTreeSet::new();
    for library in hiprtc.into_iter().chain([release.runtime_library()?]) {
        let bytes = fs::read(library)?;
        let file: ElfFile64 = ElfFile64::parse(&*bytes)?;
        let symbols = file.dynamic_symbols();
        for symbol in
            symbols.filter(|symbol| symbol.is_definition() && symbol.kind() == SymbolKind::Text)
        {
            names.insert(symbol.name()?.to_owned());
        }
    }
    Ok(names)
}
