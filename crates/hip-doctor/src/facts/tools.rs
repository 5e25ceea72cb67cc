//! ROCm's tools on `PATH`, and whether they belong to the installation in use.

use std::fs;
use std::path::{Path, PathBuf};

const NAMES: [&str; 4] = ["hipcc", "hipconfig", "amdclang++", "rocminfo"];
/// pip's launchers for Windows are programs of about 100 kB.
const MAX_LAUNCHER_BYTES: u64 = 1 << 20;
/// How the folders and modules of AMD's wheels are named.
const WHEEL: &str = "rocm_sdk";

#[derive(Clone)]
pub struct Tool {
    pub name: &'static str,
    /// The one that `PATH` leads to.
    pub path: PathBuf,
    /// The installation's own, if that is another.
    pub shadowed: Option<PathBuf>,
}

pub fn on_path(prefix: Option<&Path>) -> Vec<Tool> {
    let tool = |name| {
        let path = which::which_global(name).ok()?;
        let shadowed = prefix.and_then(|prefix| {
            let own = which::which_in_global(name, Some(prefix.join("bin")))
                .ok()?
                .next()?;
            (!leads_to(&path, &own, prefix)).then_some(own)
        });
        Some(Tool {
            name,
            path,
            shadowed,
        })
    };
    NAMES.into_iter().filter_map(tool).collect()
}

/// Whether running `tool` amounts to running `own`, the tool of the installation in `prefix`.
fn leads_to(tool: &Path, own: &Path, prefix: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (real_tool, prefix) = (real(tool), real(prefix));
    if real_tool == real(own) {
        return true;
    }
    let is_small = fs::metadata(tool).is_ok_and(|file| file.len() <= MAX_LAUNCHER_BYTES);
    let bytes = is_small.then(|| fs::read(tool).ok()).flatten();
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    let mut words = text.split(|letter: char| letter.is_whitespace() || "\"'=".contains(letter));
    let is_wrapper = text.starts_with("#!") && words.any(|word| Path::new(word) == own);
    is_wrapper || is_of_same_wheels(&real_tool, &text, &prefix)
}

/// AMD's wheels lie side by side in `site-packages`, and pip puts launchers for their tools in the
/// environment's `bin` or `Scripts`.
fn is_of_same_wheels(tool: &Path, text: &str, prefix: &Path) -> bool {
    let is_wheel = |dir: &Path| {
        dir.file_name()
            .is_some_and(|name| name.to_string_lossy().contains(WHEEL))
    };
    let Some(site_packages) = prefix.parent().filter(|_| is_wheel(prefix)) else {
        return false;
    };
    let is_in_wheel = |dir: &Path| is_wheel(dir) && dir.parent() == Some(site_packages);
    // The environment is at most three folders up, as from `lib/python3.12/site-packages`.
    let mut environments = site_packages.ancestors().skip(1).take(3);
    tool.ancestors().any(is_in_wheel)
        || text.contains(WHEEL) && environments.any(|dir| tool.ancestors().nth(2) == Some(dir))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_starts_the_installations_tool_counts_as_it() {
        let dir = tempfile::tempdir().unwrap();
        let prefix = dir
            .path()
            .join("venv/lib/python3.12/site-packages/_rocm_sdk_core");
        let own = prefix.join("bin/hipcc");
        let leads = |path: &str, text: &str| {
            let tool = dir.path().join(path);
            fs::create_dir_all(tool.parent().unwrap()).unwrap();
            fs::write(&tool, text).unwrap();
            leads_to(&tool, &own, &prefix)
        };
        fs::create_dir_all(&prefix).unwrap();
        let launcher = "#!/usr/bin/python3\nfrom rocm_sdk_core._cli import hipcc\n";
        let wrapper = format!("#!/bin/sh\nexec \"{}\" \"$@\"\n", own.display());
        assert!(leads("venv/bin/hipcc", launcher));
        assert!(leads(
            "venv/lib/python3.12/site-packages/_rocm_sdk_devel/bin/hipcc",
            ""
        ));
        assert!(leads("wrappers/hipcc", &wrapper));
        assert!(!leads("other-venv/bin/hipcc", launcher));
        assert!(!leads("venv/bin/hipcc", "conda's own hipcc"));
        assert!(!leads(
            "wrappers/hipcc",
            &wrapper.replace("hipcc", "hipcc-5.7")
        ));
    }
}
