//! Where HIP's headers are.

use std::io;

use crate::discover::Environment;
use crate::loader;
use crate::text::shown;

/// The folder that holds `hip/`, for a compiler's `-I`.
///
/// It belongs to the loaded runtime or, before any load, to the first installation that passes the
/// file checks. This function loads nothing.
///
/// # Errors
///
/// [`io::ErrorKind::NotFound`] without an installation or without its headers;
/// [`io::ErrorKind::InvalidData`] if the path is not UTF-8, which
/// [`Installation::include_dir`](crate::discover::Installation::include_dir) can still give.
pub fn get_hip_include_path() -> io::Result<String> {
    let trace;
    let installation = match loader::loaded() {
        Some(runtime) => runtime.installation(),
        None => {
            let environment = Environment::current();
            trace = environment.search();
            trace.print_if_debugging(&environment);
            trace
                .installation()
                .map_err(|error| io::Error::new(io::ErrorKind::NotFound, error))?
        }
    };
    let dir = installation.include_dir().ok_or_else(|| {
        let message = format!(
            "HIP {} in {} has no headers of its version; install its development package \
             (hip-dev, amdrocm-runtime-devel, libamdhip64-dev, rocm-hip-devel or the HIP SDK), or set HIP_PATH to a prefix that has them",
            installation.version(),
            shown(installation.prefix()),
        );
        io::Error::new(io::ErrorKind::NotFound, message)
    })?;
    dir.to_str().map(str::to_owned).ok_or_else(|| {
        let message = format!(
            "HIP's headers are in {}, whose name is not UTF-8; rename it",
            shown(dir)
        );
        io::Error::new(io::ErrorKind::InvalidData, message)
    })
}
