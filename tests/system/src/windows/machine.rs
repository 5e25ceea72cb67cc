//! A Windows machine under Wine, onto which mocks for AMD's SDK and driver are installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use testbed::downloads;
use testbed::files::{copy_tree, write_file};

use crate::support::mock;
use testbed::cross::{Wine, MINGW_GCC};
use testbed::version::Version;

pub const SDK: &str = r"C:\Program Files\AMD\ROCm\6.2";
pub const SYSTEM32: &str = r"C:\windows\system32";
/// For everything that has no usual place.
pub const OTHER: &str = r"C:\My Files";

pub struct Machine {
    pub wine: Wine,
}

impl Machine {
    /// One with nothing of AMD's on it.
    pub fn new() -> Result<Self> {
        let this = Self {
            wine: Wine::start()?,
        };
        for dir in [r"C:\Program Files\AMD", OTHER].map(|dir| this.path(dir)) {
            if dir.exists() {
                fs::remove_dir_all(dir)?;
            }
        }
        for entry in fs::read_dir(this.path(SYSTEM32))? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with("amdhip64") {
                fs::remove_file(entry.path())?;
            }
        }
        fs::create_dir(this.path(OTHER))?;
        Ok(this)
    }

    /// Where a path such as `C:\windows` lies on this side of Wine.
    pub fn path(&self, path: &str) -> PathBuf {
        self.wine
            .drive_c()
            .join(path.trim_start_matches(r"C:\").replace('\\', "/"))
    }

    /// A runtime DLL that reports HIP `major.minor`, with the structs of that major.
    pub fn runtime(
        &self,
        path: &str,
        Version(major, minor): Version,
        options: &[&str],
    ) -> Result<()> {
        let headers = if major == 5 {
            Version(5, 7)
        } else {
            Version(6, 2)
        };
        let version = format!("-DVERSION={}", major * 10_000_000 + minor * 100_000 + 1);
        let options = [&["-DRUNTIME", &version], options].concat();
        mock::build(MINGW_GCC, headers, &options, &self.path(path))
    }

    /// A HIP SDK 6.2, whose runtime needs another DLL of its folder.
    pub fn sdk(&self, prefix: &str) -> Result<()> {
        self.sdk_with(prefix, &[])
    }

    /// Likewise, with further C files in the runtime and in hiprtc.
    pub fn sdk_with(&self, prefix: &str, sources: &[&str]) -> Result<()> {
        let at = |relative: &str| self.path(&format!(r"{prefix}\{relative}"));
        let import_library = |name| {
            format!(
                "-Wl,--out-implib,{}",
                at(&format!(r"lib\{name}.lib")).display()
            )
        };
        copy_tree(
            &downloads::fetch("headers-6.2")?.include_dir(),
            &at("include"),
        )?;
        write_file(&at(r"amdgcn\bitcode\ocml.bc"), "")?;
        write_file(&at(r"bin\hiprtc-builtins0602.dll"), "not to be loaded")?;
        fs::create_dir_all(at("lib"))?;

        let helper = at(r"bin\amd_helper.dll");
        mock::compile(MINGW_GCC, "helper.c", &["-shared"], &helper)?;
        mock::compile(MINGW_GCC, "clang.c", &[], &at(r"bin\clang++.exe"))?;
        let options = [
            "-DNEEDS_HELPER",
            &helper.to_string_lossy(),
            &import_library("amdhip64"),
        ];
        self.runtime(
            &format!(r"{prefix}\bin\amdhip64_6.dll"),
            Version(6, 2),
            &[&options, sources].concat(),
        )?;
        let options = ["-DHIPRTC", &import_library("hiprtc")];
        mock::build(
            MINGW_GCC,
            Version(6, 2),
            &[&options, sources].concat(),
            &at(r"bin\hiprtc0602.dll"),
        )
    }

    /// Runs `program` in the folder [`OTHER`].
    pub fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = self.wine.command(program);
        command.args(arguments).current_dir(self.path(OTHER));
        command
    }
}
