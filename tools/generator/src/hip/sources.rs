//! `bindings/sources.json`: the releases in the merged set, and the headers that each came from.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use testbed::downloads;
use testbed::skip::Skip;
use testbed::version::{self, Version};
use testbed::{files, paths};

pub(super) const PATH: &str = "bindings/sources.json";

/// What AMD's hip_version.h has besides the three numbers.
const REST_OF_VERSION_HEADER: &str = "\
#define HIP_VERSION_GITHASH \"\"
#define HIP_VERSION_BUILD_ID 0
#define HIP_VERSION_BUILD_NAME \"\"
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
#define __HIP_HAS_GET_PCH 1
";

/// One folder on the include path. A release has several if its own headers lack a file.
#[derive(Clone, Deserialize, Serialize)]
pub struct Headers {
    /// The major.minor.patch of these headers.
    pub hip: String,
    /// Their name for `cargo xtask fetch`, if they can be downloaded.
    pub download: Option<String>,
    /// In place of a download: a file in `bindings/` that adds to the folder after this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub additions: Option<String>,
}

pub type Sources = BTreeMap<Version, Vec<Headers>>;

pub fn newest() -> Result<Version> {
    read()?
        .into_keys()
        .next_back()
        .with_context(|| format!("{PATH} lists no release"))
}

pub fn read() -> Result<Sources> {
    let text = fs::read_to_string(paths::repository().join(PATH))?;
    let record: BTreeMap<String, Vec<Headers>> = serde_json::from_str(&text).context(PATH)?;
    let sources = record.into_iter();
    sources
        .map(|(version, headers)| Ok((version.parse()?, headers)))
        .collect()
}

pub(super) fn to_text(sources: &Sources) -> Result<String> {
    let record = sources
        .iter()
        .map(|(version, headers)| (version.to_string(), headers));
    Ok(serde_json::to_string_pretty(&record.collect::<BTreeMap<_, _>>())? + "\n")
}

/// Downloads the headers that a release was generated from, or another patch of them, or skips.
pub fn include_dirs(sources: &[Headers]) -> Result<Vec<PathBuf>> {
    let fetch = |headers: &Headers| {
        let hip = &headers.hip;
        if let Some(file) = &headers.additions {
            return overlay(hip, file);
        }
        let Some(download) = &headers.download else {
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

/// Makes the folder that turns older headers into those of version `hip`.
fn overlay(hip: &str, additions: &str) -> Result<PathBuf> {
    let parts = ["MAJOR", "MINOR", "PATCH"].into_iter().zip(hip.split('.'));
    let definitions = parts.map(|(name, number)| format!("#define HIP_VERSION_{name} {number}\n"));
    let version_header = format!(
        "#ifndef HIP_VERSION_H\n#define HIP_VERSION_H\n{}{REST_OF_VERSION_HEADER}#endif\n",
        definitions.collect::<String>()
    );
    let additions = fs::read_to_string(paths::repository().join("bindings").join(additions))?;

    let dir = paths::target().join("headers").join(hip);
    // Tests call this concurrently, so a file that is current must not be rewritten.
    let _lock = files::lock(&dir.join("lock"))?;
    for (name, text) in [
        ("hip_version.h", version_header),
        ("hip_runtime_api.h", additions),
    ] {
        let path = dir.join("hip").join(name);
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            files::write_file(&path, text)?;
        }
    }
    Ok(dir)
}
