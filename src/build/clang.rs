//! What a clang says about itself.

use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::text::{printable, shown};
use crate::{files, os_bytes};

pub struct Clang {
    /// As it was found: a wrapper, or a link whose name means something to it, stays in place.
    pub program: PathBuf,
    pub major: Option<u32>,
    /// What `--version` printed. It names the real compiler's folder, behind any wrapper.
    about: String,
}

impl Clang {
    /// Checks that `program` runs on this machine, which a target's own compiler may not.
    pub fn start(program: &Path) -> Result<Self, String> {
        let output = ask(program, &["--version"])?;
        let about = String::from_utf8_lossy(&output.stdout).into_owned();
        let version = about.split_once("clang version ").map(|(_, rest)| rest);
        Ok(Self {
            program: program.to_owned(),
            major: version.and_then(|text| text.split('.').next()?.parse().ok()),
            about,
        })
    }

    /// The program, and the parts that its commands may not name. A tool can start another.
    pub fn parts(&self) -> Vec<PathBuf> {
        let mut parts = Vec::new();
        let lines = self.about.lines();
        for dir in lines.filter_map(|line| line.strip_prefix("InstalledDir: ")) {
            let dir = Path::new(dir);
            let names = ["clang", "lld", "clang-offload-bundler"];
            parts.extend(names.map(|name| dir.join(format!("{name}{EXE_SUFFIX}"))));
            let is_shared_part = |name: &str| {
                name.contains(".so")
                    && (name.starts_with("libllvm") || name.starts_with("libclang-cpp"))
            };
            parts.extend(files::entries(&dir.with_file_name("lib"), &is_shared_part));
        }
        parts.retain(|part| part.is_file());
        parts.insert(0, self.program.clone());
        parts
    }

    /// The program `name` as clang itself would find it.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        which::which(self.path(&[&format!("-print-prog-name={name}")])?).ok()
    }

    /// compiler-rt's archive of builtins for the target that `host_flags` choose, if it is installed.
    pub fn builtins(&self, host_flags: &[String]) -> Option<PathBuf> {
        let mut question = vec!["-rtlib=compiler-rt", "-print-libgcc-file-name"];
        question.extend(host_flags.iter().map(String::as_str));
        self.path(&question).filter(|archive| archive.is_file())
    }

    /// The library `file` that it would link under `flags`, which go with the headers that it uses.
    pub fn library(&self, file: &str, flags: &[OsString]) -> Option<PathBuf> {
        let question = [flags, &[format!("-print-file-name={file}").into()]].concat();
        (self.path(&question)).filter(|path| path.is_absolute() && path.is_file())
    }

    pub fn resource_dir(&self) -> Option<PathBuf> {
        (self.path(&["-print-resource-dir"])).filter(|dir| dir.is_absolute())
    }

    fn path(&self, question: &[impl AsRef<OsStr>]) -> Option<PathBuf> {
        let output = ask(&self.program, question).ok()?;
        Some(os_bytes::to_path(output.stdout.trim_ascii_end()))
    }

    /// The GPUs that it generates code for, or `None` if it does not tell.
    pub fn processors(&self) -> Option<Vec<String>> {
        let question = [
            "--target=amdgcn-amd-amdhsa",
            "-nogpulib",
            "--print-supported-cpus",
        ];
        let output = ask(&self.program, &question).ok()?;
        let text = [output.stdout, output.stderr].concat();
        let text = String::from_utf8_lossy(&text);
        let names = text
            .split_whitespace()
            .filter(|word| word.starts_with("gfx"));
        Some(names.map(str::to_owned).collect()).filter(|names: &Vec<_>| !names.is_empty())
    }
}

fn ask(program: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Output, String> {
    let mut command = Command::new(program);
    let reason = match command.args(arguments).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(output),
        Ok(output) => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            format!("{} ({})", printable(complaint.trim()), output.status)
        }
        Err(error) => error.to_string(),
    };
    Err(format!(
        "{} does not run: {}",
        shown(program),
        reason.trim()
    ))
}
