//! Reads the merged set back from `bindings/`, so that old releases need no headers.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use testbed::paths;
use testbed::version::Version;

use super::merged::{self, Views};
use super::sources;
use crate::generate;
use crate::generate::api::Api;

/// What each shipped release sees of the committed set.
pub fn committed_views() -> Result<Views> {
    views_in(&committed_dir(), sources::read()?.into_keys())
}

/// What one shipped release sees of the committed set.
pub fn committed_view(version: Version) -> Result<Api> {
    merged::view(&parse_files(&committed_dir())?, version)
}

pub fn committed_dir() -> PathBuf {
    paths::repository().join("bindings")
}

/// What each of `versions` sees of the merged set in `dir`.
pub fn views_in(dir: &Path, versions: impl Iterator<Item = Version>) -> Result<Views> {
    let files = parse_files(dir)?;
    versions
        .map(|version| Ok((version, merged::view(&files, version)?)))
        .collect()
}

fn parse_files(dir: &Path) -> Result<Vec<syn::File>> {
    let mut files = Vec::new();
    for (name, _) in generate::render::files([]) {
        let text = fs::read_to_string(dir.join(name))?;
        files.push(syn::parse_file(&text).with_context(|| format!("bindings/{name}"))?);
    }
    Ok(files)
}
