//! `bindings/sources.json`: the releases in the merged set, and the headers that each came from.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use common::paths;
use common::skip::Skip;
use common::version::{self, Version};

pub const PATH: &str = "bindings/sources.json";

/// One folder on the include path. A release has several if its own headers lack a file.
#[derive(Clone, Deserialize, Serialize)]
pub struct Headers {
    /// The major.minor.patch of these headers.
    pub hip: String,
    /// Their name for `cargo xtask fetch`, if they can be downloaded.
    pub download: Option<String>,
}

pub type Sources = BTreeMap<Version, Vec<Headers>>;

pub fn newest() -> Result<Version> {
    read()?.into_keys().next_back().context("a set exists")
}

pub fn read() -> Result<Sources> {
    let text = fs::read_to_string(paths::repository().join(PATH))?;
    let record: BTreeMap<String, Vec<Headers>> = serde_json::from_str(&text).context(PATH)?;
    let sources = record.into_iter();
    sources
        .map(|(version, headers)| Ok((version.parse()?, headers)))
        .collect()
}

pub fn to_text(sources: &Sources) -> Result<String> {
    let record = sources
        .iter()
        .map(|(version, headers)| (version.to_string(), headers));
    Ok(serde_json::to_string_pretty(&record.collect::<BTreeMap<_, _>>())? + "\n")
}

/// Downloads the headers that a release was generated from, or another patch of them, or skips.
pub fn include_dirs(sources: &[Headers]) -> Result<Vec<PathBuf>> {
    let fetch = |Headers { hip, download }: &Headers| {
        let Some(download) = download else {
            return Err(Skip::gone(format!(
                "no download has the headers of HIP {hip}"
            )));
        };
        let dir = downloads::fetch(download)?.include_dir();
        match version::of_headers(&dir)? {
            found if found.parse::<Version>()? == hip.parse()? => Ok(dir),
            found => Err(Skip::gone(format!(
                "download {download} now holds HIP {found}, not {hip}"
            ))),
        }
    };
    sources.iter().map(fetch).collect()
}
