//! The working tree as a git repository, for tests of what users take from git.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::build_dir;

use crate::files::copy_tree;
use anyhow::Result;

use crate::paths;
use crate::process::Run;
use crate::skip::require_tool;

/// A git repository with the files of the working tree, committed or not.
pub fn repository_url() -> Result<String> {
    static CURRENT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    // With a fixed place and date, an unchanged tree is the same source to Cargo on the next run.
    let dir = build_dir::current().join("snapshot");
    let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    if !current.contains(&dir) {
        commit_working_tree(&dir)?;
        current.insert(dir.clone());
    }
    Ok(format!("file://{}", dir.display()))
}

fn commit_working_tree(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir)?;
    }
    let list = [
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ];
    for name in git(paths::repository(), &list)?.split_terminator('\0') {
        let file = paths::repository().join(name);
        if file.is_file() {
            copy_tree(&file, &dir.join(name))?;
        }
    }
    git(dir, &["init"])?;
    git(dir, &["add", "--all"])?;
    git(dir, &["commit", "--message", "Working tree"]).map(drop)
}

/// Runs git without the user's hooks and signing, or the variables of a git that started the tests.
fn git(dir: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = std::process::Command::new(require_tool("git")?);
    git.env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        git.env(format!("GIT_{role}_NAME"), "xtask")
            .env(format!("GIT_{role}_EMAIL"), "xtask@example.invalid")
            .env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
    }
    git.current_dir(dir).args(["-c", "safe.directory=*"]);
    Ok(git.args(arguments).succeeds()?.stdout)
}
