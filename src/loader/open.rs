//! From a file that the search found to a loaded library, or to the error that says what to do.

use std::ffi::c_int;
use std::path::{Path, PathBuf};

use super::dependencies::Resolver;
use super::library_search::{self, Found, Problem};
use super::opened::Library;
use super::slot::Address;
use super::{declared, late, system, wheels};
use crate::description::{Description, Packaging};
use crate::discover::{binary, layout, Environment, Installation, Source, Version};
use crate::gfx::releases;
use crate::text::{printable, shown};
use crate::{files, Error, ErrorKind};

/// Lists the architectures that a library is wanted for, the most important first.
type Gpus<'a> = &'a dyn Fn() -> Vec<String>;

const GET_VERSION: &str = "hipRuntimeGetVersion";

/// Loads a HIP runtime. It is asked for its version only if its file's name does not tell, because
/// that starts it. An error continues the sentence "It ...".
pub fn runtime(
    path: &Path,
    from_files: Option<Version>,
    environment: &Environment,
) -> Result<(Library, Option<Version>), String> {
    let library = part_of_hip(path, Some(GET_VERSION), environment)?;
    let file = files::real_path(path).unwrap_or_else(|_| path.to_owned());
    if let Some(version) = from_files {
        for early in declared::to_open_early(version) {
            let installation =
                Installation::around(&file, version, &Source::InProcess, environment);
            // If the program calls it, that call reports the failure.
            let _ = separate(early, &installation, library, &declared::architectures);
        }
    }
    // Other files can mislead: on Windows the driver's runtime is not the SDK's.
    let is_certain = layout::version_in_name(&file)
        .is_some_and(|named| named.minor().is_some() && named.fits(from_files));
    let reported = (!is_certain).then(|| reported_version(library));
    Ok((library, reported.flatten()))
}

/// Asks `runtime` for its version, which starts it.
pub fn reported_version(runtime: Library) -> Option<Version> {
    type GetVersion = unsafe extern "C" fn(*mut c_int) -> crate::hipError_t;

    let (address, mut number) = (runtime.own_symbol(GET_VERSION)?, 0);
    // SAFETY: the function has had this signature in every HIP, and only writes the number.
    let status = unsafe { std::mem::transmute::<Address, GetVersion>(address)(&mut number) };
    Version::from_runtime(number).filter(|_| status == crate::hipSuccess)
}

/// Loads the runtime or a library that comes with it. Dependencies that the system loader would not
/// find are loaded first. So is comgr, which they open by its soname, crashing if that fails.
pub fn part_of_hip(
    path: &Path,
    proof: Option<&str>,
    environment: &Environment,
) -> Result<Library, String> {
    let is_loaded = environment
        .loaded_libraries()
        .iter()
        .any(|loaded| loaded == path);
    let mut open_first = Vec::new();
    // Windows looks beside the DLL by itself.
    if !is_loaded && !environment.target.is_windows() {
        let linkage =
            binary::inspect(path, &environment.target).map_err(|flaw| flaw.to_string())?;
        let comgr = Vec::from_iter(system::comgr_soname_in(path));
        let needs = Resolver::new(environment).needs(path, linkage, &comgr)?;
        #[cfg(target_os = "linux")]
        super::wsl::prepare(path, &needs, environment)?;
        open_first = library_search::to_open_first(needs)?;
    }
    Library::open(path, &open_first, proof, environment)
}

/// Loads a library that comes with the runtime, such as hiprtc.
pub fn companion(
    description: &Description,
    runtime: Library,
    installation: &Installation,
) -> Result<Library, Error> {
    let environment = Environment::current();
    let (name, version, target) = (
        description.name,
        installation.version(),
        &environment.target,
    );
    let separate = layout::companion(description, installation.runtime_library(), version, target);
    let problem = match separate {
        Some(path) => match part_of_hip(&path, description.proof, &environment) {
            Ok(library) => return Ok(library),
            Err(reason) => format!("{} {reason}; reinstall it", shown(&path)),
        },
        None if target.is_windows() && *installation.source() == Source::SystemLoader => {
            "the graphics driver's runtime comes without it; install AMD's HIP SDK".to_owned()
        }
        None => {
            let package = if target.is_windows() {
                "AMD's HIP SDK".to_owned()
            } else {
                format!("the package that holds lib{name}")
            };
            let runtime = shown(installation.runtime_library());
            format!(
                "HIP {version} has no intact {name} library beside {runtime}; install {package}"
            )
        }
    };
    let is_inside = description
        .proof
        .is_some_and(|proof| runtime.own_symbol(proof).is_some());
    is_inside
        .then_some(runtime)
        .ok_or_else(|| companion_error(description, &problem))
}

pub fn companion_error(description: &Description, problem: &str) -> Error {
    Error::new(
        ErrorKind::NoHiprtc,
        format!("{} is not available: {problem}", description.name),
    )
}

/// Loads a library that is a package of its own.
pub fn separate(
    description: &Description,
    installation: &Installation,
    runtime: Library,
    gpus: Gpus,
) -> Result<Library, Error> {
    let environment = Environment::current();
    let Found { path, open_first } = find(description, installation, gpus, &environment)?;
    let open = || Library::open(&path, &open_first, None, &environment);
    late::noting(runtime, &open).map_err(|reason| {
        let problem = Problem::Unusable(
            path,
            format!("{reason}; install the version that came with this HIP"),
        );
        error(description, problem, installation)
    })
}

/// The file that [`separate`] would load.
pub fn path_of(
    description: &Description,
    installation: &Installation,
    gpus: Gpus,
) -> Result<PathBuf, Error> {
    Ok(find(description, installation, gpus, &Environment::current())?.path)
}

fn find(
    description: &Description,
    installation: &Installation,
    gpus: Gpus,
    environment: &Environment,
) -> Result<Found, Error> {
    library_search::find(description, installation, gpus, environment)
        .map_err(|problem| error(description, problem, installation))
}

fn error(description: &Description, problem: Problem, installation: &Installation) -> Error {
    let (name, version) = (printable(description.name), installation.version());
    let install = || how_to_install(description, installation);
    let (kind, problem) = match problem {
        Problem::Absent => {
            let dir = shown(installation.library_dir());
            let problem = format!(
                "it is not installed with HIP {version} in {dir}, nor on a library path. {}",
                install()
            );
            (ErrorKind::NoLibrary, problem)
        }
        Problem::Unusable(path, reason) => (
            ErrorKind::BrokenLibrary,
            format!("{} {reason}", shown(&path)),
        ),
        Problem::OtherRuntime(path, reason) => {
            let (path, runtime) = (shown(&path), shown(installation.runtime_library()));
            let problem = format!(
                "{path} {reason}, but this process has loaded HIP {version} ({runtime}), and the two \
                 cannot be mixed. Set ROCM_PATH to that library's installation, or get the one for HIP {version}. {}",
                install()
            );
            (ErrorKind::OtherRuntime, problem)
        }
    };
    Error::new(kind, format!("{name} is not available: {problem}"))
}

fn how_to_install(description: &Description, installation: &Installation) -> String {
    // cargo-software-gpu sets it, since no package manager adds to its downloads.
    if let Ok(advice) = std::env::var("ROCM_HIP_SYS_LIBRARY_ADVICE") {
        return advice;
    }
    let name = printable(description.name);
    let (package, bundle, is_on_windows) = match description.packaging {
        Packaging::Separate {
            package,
            bundle,
            is_on_windows,
        } => (printable(package), bundle, is_on_windows),
        _ => (name.clone(), None, true),
    };
    let has_device_packages = releases::of(installation.version()) >= releases::NEW_PACKAGES;
    if cfg!(windows) && !is_on_windows {
        "AMD does not make it for Windows; use Linux or WSL2".to_owned()
    } else if wheels::is_wheel(installation.prefix()) && has_device_packages {
        "Install AMD's wheels `rocm[libraries,device-all]` in the same Python environment. A single \
         GPU's, such as `device-gfx1100`, will do; without one the libraries have no kernels"
            .to_owned()
    } else if wheels::is_wheel(installation.prefix()) {
        "Install AMD's wheel `rocm[libraries]` in the same Python environment".to_owned()
    } else if cfg!(windows) {
        format!("Install AMD's HIP SDK with its libraries, which include {package}")
    } else {
        let from_amd = match bundle.filter(|_| has_device_packages) {
            Some(bundle) => format!(
                "amdrocm-{bundle} (AMD's repository, where ROCm's version and your GPU follow in the name), {package} ("
            ),
            None => format!("{package} (AMD's repository, "),
        };
        format!(
            "Install the package {from_amd}Arch, Fedora, Spack), lib{name}-dev (Debian, Ubuntu) or \
             rocmPackages.{} (Nix)",
            package.trim_end_matches("-hip")
        )
    }
}
