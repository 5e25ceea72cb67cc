//! Holds the crates to the API that they released.
//!
//! `api/` has two records for each crate: the hand-written API, from rustdoc's JSON, and the C API,
//! from the bindings. A recorded fact must stay true. New facts may appear at any time, and
//! `cargo xtask api` records them at a release.

mod generated;
mod hand_written;
mod hip_sets;
mod record;
mod toolchain;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use anyhow::{ensure, Context, Result};
use common::{files, paths};
use generator::generate::api::Api;
use generator::libraries::catalog;
use generator::libraries::modules::Modules;

use record::{Fact, Facts};

/// The bindings of a crate, under the name of each HIP version or library.
type Bindings = BTreeMap<String, Api>;

/// A crate whose API is guarded.
pub struct Package {
    name: &'static str,
    /// Its folder within a checkout.
    dir: &'static str,
    /// The builds whose hand-written API is recorded: `default`, `all`, or one feature.
    builds: &'static [&'static str],
    /// C names that are recorded through rustdoc too, because macros decide their final form.
    samples: &'static [&'static str],
    read_bindings: fn(&Path) -> Result<Bindings>,
}

pub const ROCM_HIP_SYS: Package = Package {
    name: "rocm-hip-sys",
    dir: "",
    builds: &["default", "link", "code-object", "build"],
    samples: &[
        "dim3",
        "hipExtent",
        "hipFree",
        "hipSuccess",
        "hiprtcVersion",
    ],
    read_bindings: hip_sets::read,
};

const ROCM_LIBS_SYS: Package = Package {
    name: "rocm-libs-sys",
    dir: "crates/rocm-libs-sys",
    builds: &["all"],
    samples: &["ncclGetVersion", "ncclResult_t", "ncclSuccess"],
    read_bindings: |dir| {
        let modules = Modules::read(&dir.join("bindings"))?;
        let libraries = catalog::ALL.iter();
        Ok(libraries
            .map(|library| (library.name().to_owned(), modules.public_api(library)))
            .collect())
    },
};

pub const PACKAGES: &[Package] = &[ROCM_HIP_SYS, ROCM_LIBS_SYS];

/// One record, beside what a checkout offers in its place.
pub struct Part {
    /// The record's path in the repository.
    pub file: String,
    recorded: Facts,
    present: Facts,
}

impl Package {
    /// Whether `checkout` is recent enough to have this crate.
    pub fn is_in(&self, checkout: &Path) -> bool {
        checkout.join(self.dir).join("bindings").exists()
    }

    /// The hand-written API and the C API of this crate in `checkout`.
    pub fn parts(&self, checkout: &Path) -> Result<[Part; 2]> {
        let dir = checkout.join(self.dir);
        let bindings = (self.read_bindings)(&dir)?;
        let hand_written = hand_written::facts(self, &dir, &bindings)?;
        Ok([self.part("rust", hand_written)?, self.c_part(&bindings)?])
    }

    /// The C API alone, which needs no toolchain.
    pub fn c_api(&self, checkout: &Path) -> Result<Part> {
        self.c_part(&(self.read_bindings)(&checkout.join(self.dir))?)
    }

    fn c_part(&self, bindings: &Bindings) -> Result<Part> {
        self.part("c", generated::facts(bindings)?)
    }

    fn part(&self, language: &str, present: Facts) -> Result<Part> {
        let file = format!("api/{}.{language}.txt", self.name);
        let text = match fs::read_to_string(paths::repository().join(&file)) {
            // The crate awaits its first release.
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            text => text?,
        };
        let recorded = record::parse(&text).context(file.clone())?;
        Ok(Part {
            file,
            recorded,
            present,
        })
    }
}

impl Part {
    /// Fails if a released fact is gone, or if a new set of HIP lacks one of the set before it.
    pub fn check(&self) -> Result<()> {
        let gone = &self.recorded - &self.present;
        ensure!(
            gone.is_empty(),
            "this part of {} was released, and is now removed or changed. Programs depend on it, \
             so restore it and add what you need beside it.\n{}",
            self.file,
            record::to_text(&gone)
        );
        hip_sets::check_that_new_sets_only_add(&self.recorded, &self.present)
    }

    /// The facts that no release has recorded.
    pub fn additions(&self) -> impl Iterator<Item = &Fact> {
        self.present.difference(&self.recorded)
    }

    /// Adds them to the record.
    pub fn record(&self) -> Result<()> {
        let facts = record::to_text(&(&self.recorded | &self.present));
        let text = format!("# Written by `cargo xtask api`. Do not edit.\n{facts}");
        files::write_file(&paths::repository().join(&self.file), text)
    }
}
