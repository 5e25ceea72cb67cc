//! The manual's links.

use std::fs;
use std::path::PathBuf;

use anyhow::{ensure, Result};
use regex::Regex;
use testbed::paths;

use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![the_readme_lists_every_page, every_link_leads_somewhere]
}

fn pages() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(paths::repository().join("docs"))?;
    Ok(entries.flatten().map(|entry| entry.path()).collect())
}

fn the_readme_lists_every_page() -> Result<()> {
    let readme = fs::read_to_string(paths::repository().join("README.md"))?;
    for page in pages()? {
        let name = page.file_name().unwrap_or_default().to_string_lossy();
        ensure!(
            readme.contains(&format!("(docs/{name})")),
            "the README does not list {name}"
        );
    }
    Ok(())
}

fn every_link_leads_somewhere() -> Result<()> {
    let link = Regex::new(r"\]\(([^):# ]*)(?:#([^)]+))?\)")?;
    let readmes = [
        "",
        "crates/rocm-libs-sys",
        "crates/rocm-hip",
        "examples/smollm",
        "crates/hip-doctor",
        "crates/gpu-model",
        "crates/cargo-software-gpu",
    ]
    .map(|dir| paths::repository().join(dir).join("README.md"));
    let mut broken = Vec::new();
    for page in pages()?.into_iter().chain(readmes) {
        for found in link.captures_iter(&fs::read_to_string(&page)?) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.with_file_name(path),
            };
            let has_heading = |anchor: regex::Match| {
                let text = fs::read_to_string(&target).unwrap_or_default();
                text.lines()
                    .filter_map(anchor_of)
                    .any(|heading| heading == anchor.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    ensure!(
        broken.is_empty(),
        "these links lead nowhere:\n{}",
        broken.join("\n")
    );
    Ok(())
}

/// The anchor that GitHub makes of a heading.
fn anchor_of(line: &str) -> Option<String> {
    let heading = line
        .strip_prefix('#')?
        .trim_start_matches('#')
        .trim()
        .to_lowercase();
    Some(
        heading
            .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "")
            .replace(' ', "-"),
    )
}
