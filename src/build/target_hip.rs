//! The HIP to compile against: the target's, which need not be the one that this code runs beside.

use std::env;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::error::{Error, ErrorKind};
use crate::discover::{headers, Installation, NotFound, Source, Version};
use crate::files;
use crate::text::shown;

pub struct Hip {
    pub installation: Result<Installation, NotFound>,
    /// The installation's own, else the first that the search order leads to.
    headers: Option<Headers>,
}

#[derive(Clone)]
pub struct Headers {
    /// The folder that holds `hip/`.
    pub dir: PathBuf,
    pub version: Version,
}

impl Headers {
    pub fn prefix(&self) -> &Path {
        self.dir.parent().unwrap_or(&self.dir)
    }

    fn in_dir(dir: &Path) -> Option<Self> {
        let version = headers::version_in(dir)?;
        let dir = dir.to_owned();
        Some(Self { dir, version })
    }
}

impl Hip {
    pub fn find(context: &mut Context) -> Self {
        let installation = of_dependency(context).map_or_else(|| search(context), Ok);
        let own = installation
            .as_ref()
            .ok()
            .and_then(Installation::include_dir);
        let headers = own.and_then(Headers::in_dir);
        Self {
            headers: headers.or_else(|| first_headers(context)),
            installation,
        }
    }

    /// The prefixes that may hold a compiler or device libraries.
    pub fn prefixes(&self) -> impl Iterator<Item = &Path> {
        let installation = self
            .installation
            .iter()
            .flat_map(|found| found.tool_prefixes.iter().map(PathBuf::as_path));
        installation.chain(self.headers.iter().map(Headers::prefix))
    }

    /// The versions of the runtime and of the headers, as far as they were found.
    pub fn versions(&self) -> impl Iterator<Item = Version> + '_ {
        let runtime = self.installation.iter().map(Installation::version);
        runtime.chain(self.headers.iter().map(|headers| headers.version))
    }

    /// Headers for code that is tied to no runtime.
    pub fn any_headers(&self, context: &mut Context) -> Result<&Headers, Error> {
        let headers = self.headers.as_ref();
        let headers = headers.ok_or_else(|| self.no_headers(context))?;
        if let Some(runtime) = self.installation_without_headers() {
            context.notes.push(format!(
                "HIP {} in {} has no headers, so those of HIP {} in {} are used",
                runtime.version(),
                shown(runtime.prefix()),
                headers.version,
                shown(&headers.dir),
            ));
        }
        Ok(headers)
    }

    /// Headers for host code, which must be those of the runtime that it is linked to.
    pub fn matching_headers(&self, context: &Context) -> Result<&Headers, Error> {
        match (&self.headers, self.installation_without_headers()) {
            (Some(headers), None) => Ok(headers),
            _ => Err(self.no_headers(context)),
        }
    }

    fn installation_without_headers(&self) -> Option<&Installation> {
        let installation = self.installation.as_ref().ok();
        installation.filter(|found| found.include_dir().is_none())
    }

    fn no_headers(&self, context: &Context) -> Error {
        let environment = &context.environment;
        let variable = if environment.is_cross_build {
            format!("ROCM_PATH_{}", environment.target.as_suffix())
        } else {
            "ROCM_PATH".to_owned()
        };
        let packages = if environment.target.is_windows() {
            "AMD's HIP SDK"
        } else {
            "them (AMD: hip-dev; Debian, Ubuntu: libamdhip64-dev; Fedora: rocm-hip-devel)"
        };
        let fix =
            format!("Install {packages}, or set {variable} to the folder that holds include/hip.");
        let message = match &self.installation {
            Ok(runtime) => format!(
                "HIP {} in {} has no headers (hip/hip_runtime.h) of its version. {fix}",
                runtime.version(),
                shown(runtime.prefix())
            ),
            Err(not_found) => {
                format!(
                    "HIP's headers (hip/hip_runtime.h) were not found. {fix}\nAlso, {not_found}"
                )
            }
        };
        Error::new(ErrorKind::NoHeaders, message)
    }
}

/// What this crate's build script found for the target. Cargo passes it on only to a package that
/// has the crate under `[dependencies]`.
fn of_dependency(context: &mut Context) -> Option<Installation> {
    const RUNTIME: &str = "DEP_ROCM_HIP_RUNTIME";
    let runtime = env::var_os(RUNTIME).filter(|_| context.is_build_script)?;
    let runtime = files::real_path(runtime.as_ref()).ok()?;
    let version = Version::parse(&env::var("DEP_ROCM_HIP_VERSION").ok()?)?;
    let source = Source::Variable(RUNTIME.to_owned());
    let environment = &context.environment;
    Some(Installation::around(
        &runtime,
        version,
        &source,
        environment,
    ))
}

fn search(context: &mut Context) -> Result<Installation, NotFound> {
    let trace = context.environment.search();
    let installation = trace.installation().cloned();
    // Without a runtime a variable may still lead to headers, and any error lists every place that was tried.
    if installation.is_ok() && context.tells_cargo {
        context.cargo.report(&trace, &context.environment);
    }
    installation
}

fn first_headers(context: &Context) -> Option<Headers> {
    let (dir, version) = headers::anywhere(&context.environment, None)?;
    Some(Headers { dir, version })
}
