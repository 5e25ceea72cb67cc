//! Paths and versions of the installation. They come from rocm-hip-sys's search, which needs no
//! `hipconfig` and loads nothing.

use std::io::{Error, ErrorKind, Result};
use std::path::Path;
use std::{env, fs};

use rocm_hip_sys::discover::{Environment, Installation};

pub use rocm_hip_sys::get_hip_include_path;

/// The name of AMD's configuration program.
pub const HIPCONFIG: &str = "hipconfig";

/// The variable that selects the bindings whatever is installed.
pub const HIP_VERSION_OVERRIDE_ENV: &str = "CUBECL_HIP_SYS_HIP_VERSION_OVERRIDE";

/// The variable that selects the bindings when the build finds no installation.
pub const HIP_VERSION_DEFAULT_ENV: &str = "CUBECL_HIP_SYS_HIP_VERSION_DEFAULT";

/// The installation's prefix.
pub fn get_rocm_path() -> Result<String> {
    text_of(installation()?.prefix())
}

/// The folder that holds HIP's `include`. Without headers, the installation's prefix.
pub fn get_hip_path() -> Result<String> {
    let installation = installation()?;
    let above_headers = installation.include_dir().and_then(Path::parent);
    text_of(above_headers.unwrap_or(installation.prefix()))
}

/// The folder of the runtime library, which may be `lib64` or `lib/x86_64-linux-gnu`.
pub fn get_hip_ld_library_path() -> Result<String> {
    text_of(installation()?.library_dir())
}

/// The installation's patch number, such as `43484`.
pub fn get_hip_patch_version() -> Result<String> {
    let installation = installation()?;
    let (version, prefix) = (installation.version(), installation.prefix());
    version
        .patch()
        .map(|patch| patch.to_string())
        .ok_or_else(|| {
            let message = format!(
                "no file of HIP {version} in {prefix:?} has its patch number; install its headers"
            );
            Error::new(ErrorKind::NotFound, message)
        })
}

/// The patch number in the variable `name`, or `None` if that is unset or blank.
///
/// It is an error unless the manifest at `path` has the feature `hip_<number>`.
pub fn get_hip_patch_version_from_env<P: AsRef<Path>>(
    name: &str,
    path: P,
) -> Result<Option<String>> {
    let value = env::var_os(name).unwrap_or_default();
    let patch = value.to_string_lossy().trim().to_owned();
    if patch.is_empty() {
        return Ok(None);
    }
    let listed = patches_in_manifest(path.as_ref())?;
    if !listed.contains(&patch) {
        let message = format!("{name} is {patch:?}; set it to one of {listed:?}");
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    Ok(Some(patch))
}

/// Of the features `hip_<number>` in the manifest at `path`, the one with the highest number.
pub fn extract_latest_hip_feature_from_path<P: AsRef<Path>>(path: P) -> Result<String> {
    let path = path.as_ref();
    let patches = patches_in_manifest(path)?.into_iter();
    let highest = patches.max_by_key(|patch| patch.parse::<u32>().ok());
    highest.map(|patch| format!("hip_{patch}")).ok_or_else(|| {
        let message = format!("{path:?} has no feature such as `hip_43484`; add one");
        Error::new(ErrorKind::InvalidData, message)
    })
}

fn patches_in_manifest(path: &Path) -> Result<Vec<String>> {
    let manifest = fs::read_to_string(path)
        .map_err(|error| Error::new(error.kind(), format!("cannot read {path:?}: {error}")))?;
    let patch_of = |line: &str| {
        let (key, value) = line.split_once('=')?;
        let patch = key.trim().strip_prefix("hip_")?;
        (patch.parse::<u32>().is_ok() && value.trim().starts_with('[')).then(|| patch.to_owned())
    };
    Ok(manifest.lines().filter_map(patch_of).collect())
}

fn installation() -> Result<Installation> {
    let trace = Environment::current().search();
    let found = trace.installation().cloned();
    found.map_err(|error| Error::new(ErrorKind::NotFound, error))
}

fn text_of(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| {
        let message = format!("HIP is in {path:?}, whose name is not UTF-8; rename it");
        Error::new(ErrorKind::InvalidData, message)
    })
}
