//! What a clang says about itself.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::os_bytes;
use crate::text::{printable, shown};

pub struct Clang {
    /// As it was found: a wrapper, or a link whose name means something to it, stays in place.
    pub program: PathBuf,
    pub major: Option<u32>,
}

impl Clang {
    /// Checks that `program` runs on this machine, which a target's own compiler may not.
    pub fn start(program: &Path) -> Result<Self, String> {
        let output = ask(program, &["--version"])?;
        let text = String::from_utf8_lossy(&output.stdout);
        let version = text.split_once("clang version ").map(|it| it.1);
        Ok(Self {
            program: program.to_owned(),
            major: version.and_then(|it| it.split('.').next()?.parse().ok()),
        })
    }

    pub fn resource_dir(&self) -> Option<PathBuf> {
        let output = ask(&self.program, &["-print-resource-dir"]).ok()?;
        Some(os_bytes::to_path(output.stdout.trim_ascii_end())).filter(|dir| dir.is_absolute())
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
        let names = text.split_whitespace().filter(|it| it.starts_with("gfx"));
        Some(names.map(str::to_owned).collect()).filter(|names: &Vec<_>| !names.is_empty())
    }
}

fn ask(program: &Path, arguments: &[&str]) -> Result<Output, String> {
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
