//! One release's headers of the libraries, and what bindgen makes of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::Regex;
use tempfile::TempDir;
use testbed::downloads::{self, Origin};
use testbed::files::write_file;
use testbed::paths;
use testbed::version::Version;

use super::catalog::{self, Library, BASE, COMMON_PACKAGES};
use crate::generate::api::Api;
use crate::generate::Subject;
use crate::hip::sources;
use crate::proof::compilers::{self, isolated, Compiler, Language};
use crate::proof::Platform;
use crate::types::Declarations;

/// The libraries' headers include these, but their C declarations need no more than the prelude.
const LEFT_EMPTY: [&str; 11] = [
    "cstddef",
    "float.h",
    "math.h",
    "memory",
    "regex",
    "type_traits",
    "vector",
    "hip/hip_complex.h",
    "hip/hip_fp16.h",
    "hip/hip_runtime.h",
    "hip/hip_vector_types.h",
];

pub struct Headers {
    prefix: PathBuf,
    /// Folders that hold only `hip/`, of the same release.
    hip_dirs: Vec<PathBuf>,
    scratch: TempDir,
}

impl Headers {
    /// Downloads the headers of any patch of `release`, or skips.
    pub fn fetch(release: Version) -> Result<Self> {
        let libraries = catalog::ALL
            .iter()
            .filter(|library| release == BASE || library.older.contains(&release));
        let packages = libraries.flat_map(|library| library.packages);
        let mut packages: Vec<_> = packages
            .map(|package| format!("{package}={release}.*"))
            .collect();
        packages.extend(COMMON_PACKAGES.map(String::from));
        packages.sort();
        packages.dedup();
        // Downloads are cached by name, so the name must change with the list of packages.
        let name = format!(
            "library-headers-{release}-{:08x}",
            crc32fast::hash(packages.concat().as_bytes())
        );
        // `Origin` takes only static data.
        let packages = packages.into_iter().map(|package| &*package.leak());
        let origin = Origin::DebianAlone {
            suites: if release < BASE {
                &["sid", "forky"]
            } else {
                &["experimental", "sid", "forky"]
            },
            packages: Vec::from_iter(packages).leak(),
        };
        let prefix = downloads::fetch_from(&name, origin)?.prefix;

        let scratch = tempfile::tempdir()?;
        let hip = sources::include_dirs(&sources::read()?[&release])?;
        let hip_dirs = isolated(&hip, &["hip"], scratch.path())?;
        for name in LEFT_EMPTY {
            write_file(&scratch.path().join("empty").join(name), "")?;
        }
        Ok(Self {
            prefix,
            hip_dirs,
            scratch,
        })
    }

    /// The number after `.so.` in the library's soname.
    pub fn soname(&self, library: &Library) -> Result<u32> {
        let link = format!("lib/x86_64-linux-gnu/{}", library.linker_name());
        let target = fs::read_link(self.prefix.join(&link)).with_context(|| link.clone())?;
        let number = Regex::new(r"\.so\.(\d+)")?
            .captures(&target.to_string_lossy())
            .map(|found| found[1].parse());
        Ok(number.with_context(|| format!("{link} leads to no soname"))??)
    }

    /// The real headers, for a compiler that has the C++ standard library.
    pub(crate) fn real(&self, library: &Library) -> Result<Input> {
        Ok(Input {
            include_dirs: [&self.hip_dirs[..], &[self.prefix.join("include")]].concat(),
            wrapper: format!("#define __HIP_PLATFORM_AMD__\n{}", wrapper(library)?),
        })
    }

    /// The library's real headers, after `prelude.h`.
    pub(crate) fn self_contained(&self, library: &Library) -> Result<Input> {
        let first = vec![
            self.scratch.path().join("empty"),
            paths::repository().to_owned(),
        ];
        Ok(Input {
            include_dirs: [first, self.real(library)?.include_dirs].concat(),
            wrapper: format!("{}{}", include_str!("prelude.h"), wrapper(library)?),
        })
    }

    /// Those of the functions in `declarations` that the headers mark as deprecated.
    pub(super) fn deprecated(
        &self,
        library: &Library,
        declarations: &Declarations,
    ) -> Result<BTreeSet<String>> {
        let compiler =
            Compiler::all_for(&[Platform::Linux], Language::Cpp, self.scratch.path())?.remove(0);
        let input = self.real(library)?;
        let functions: Vec<_> = declarations.functions.keys().map(String::as_str).collect();
        let deprecated =
            compiler.deprecated(&input.include_options(), &input.wrapper, &functions)?;
        Ok(deprecated.into_iter().map(str::to_owned).collect())
    }

    /// The library's items, and those of HIP's that they need.
    pub(super) fn bindgen(&self, library: &Library) -> Result<Api> {
        let input = self.self_contained(library)?;
        let subject = Subject {
            libraries: &[&library.description],
            wrapper: &input.wrapper,
            configure: |builder| {
                use bindgen::CodegenConfig as Items;
                builder
                    .clang_args(["-xc++", "-std=gnu++17", "-w"])
                    .with_codegen_config(Items::FUNCTIONS | Items::TYPES | Items::VARS)
                    // The functions take flags and directions as `int`.
                    .default_macro_constant_type(bindgen::MacroTypeVariation::Signed)
            },
        };
        let api = crate::downloaded_libclang::bindgen(&subject, &input.include_dirs)?;
        super::tidy::tidy(api, library)
    }
}

/// What a compiler is given.
pub(crate) struct Input {
    pub include_dirs: Vec<PathBuf>,
    pub wrapper: String,
}

impl Input {
    pub fn include_options(&self) -> Vec<String> {
        compilers::include_options(&self.include_dirs)
    }
}

fn wrapper(library: &Library) -> Result<String> {
    let path = super::crate_dir().join(format!("wrappers/{library}.h"));
    fs::read_to_string(&path).with_context(|| format!("cannot read {path:?}"))
}
