//! The other libraries of an installation: where they are, and whether they are safe to open.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::dependencies::{Need, Resolver};
use super::wheels;
use crate::description::Description;
use crate::discover::{binary, layout, places, Environment, Installation};
use crate::files;
use crate::text::{printable, shown};

/// Variables that list prefixes or library folders. Nix, Guix and Spack give each library its own prefix.
const SEARCH_PATHS: [&str; 2] = ["CMAKE_PREFIX_PATH", "LIBRARY_PATH"];

/// A library that passed every check.
pub struct Found {
    pub path: PathBuf,
    /// What must be opened before it, in this order, because the system loader would not find it.
    pub open_first: Vec<PathBuf>,
}

/// Why a library cannot be used. The texts continue a sentence that begins with the file.
pub enum Problem {
    Absent,
    Unusable(PathBuf, String),
    OtherRuntime(PathBuf, String),
}

/// The first file of `library` that fits `installation`, or else the problem of the first that does not.
pub fn find(
    library: &Description,
    installation: &Installation,
    gpus: &dyn Fn() -> Vec<String>,
    environment: &Environment,
) -> Result<Found, Problem> {
    let resolver = Resolver::new(environment);
    let own_dirs = own_dirs(installation, gpus, environment);
    let other_dirs = other_dirs(&resolver, environment);
    let dirs = files::without_repeats([&own_dirs[..], &other_dirs].concat());
    let resolver = resolver.with_dirs(own_dirs, other_dirs);

    let mut paths = environment.loaded_libraries().to_vec();
    paths.retain(|path| layout::is_named(&files::name(path), library.file_stem));
    let (mut dirs, mut first_problem) = (dirs.iter(), None);
    loop {
        for path in &paths {
            match check(path, installation, &resolver, environment) {
                Ok(found) => return Ok(found),
                Err(problem) => first_problem = first_problem.or(Some(problem)),
            }
        }
        let Some(dir) = dirs.next() else { break };
        paths = files::distinct_files(layout::files_of(
            library.file_stem,
            dir,
            &environment.target,
        ));
    }
    Err(first_problem.unwrap_or(Problem::Absent))
}

/// The libraries among `needs` that the system loader would not find by itself.
pub fn to_open_first(needs: Vec<Need>) -> Result<Vec<PathBuf>, String> {
    let mut paths = Vec::new();
    for file in needs.into_iter().filter_map(|need| need.file) {
        if let Err(flaw) = file.linkage {
            return Err(format!("needs {}, which {flaw}", shown(&file.path)));
        }
        if !file.is_on_loader_path {
            paths.push(file.path);
        }
    }
    Ok(paths)
}

fn own_dirs(
    installation: &Installation,
    gpus: &dyn Fn() -> Vec<String>,
    environment: &Environment,
) -> Vec<PathBuf> {
    let (prefix, target) = (installation.prefix(), &environment.target);
    let mut dirs = Vec::new();
    // A library finds its data beside the path that it was opened by, and the data is in its wheel.
    for wheel in &wheels::of_libraries(prefix, gpus, environment) {
        dirs.extend(layout::library_dirs(wheel, target));
    }
    dirs.push(installation.library_dir().to_owned());
    dirs.extend(layout::library_dirs(prefix, target));
    if let Some(parent) = prefix.parent().filter(|_| prefix.ends_with("hip")) {
        dirs.extend(layout::library_dirs(parent, target));
    }
    files::without_repeats(dirs)
}

fn other_dirs(resolver: &Resolver, environment: &Environment) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    places::visit_trusted(environment, &mut |place| {
        dirs.extend(place.library_dirs(environment));
        ControlFlow::Continue(())
    });
    for name in SEARCH_PATHS {
        for path in &environment.paths(name) {
            dirs.extend(layout::library_dirs(path, &environment.target));
        }
    }
    dirs.extend(resolver.cached_dirs().map(PathBuf::from));
    dirs.retain(|dir| dir.is_absolute() && dir.is_dir());
    files::without_repeats(dirs)
}

fn check(
    path: &Path,
    installation: &Installation,
    resolver: &Resolver,
    environment: &Environment,
) -> Result<Found, Problem> {
    // Its links are followed, so that `$ORIGIN` is the folder that it was installed in.
    let path = files::real_path(path).unwrap_or_else(|_| path.to_owned());
    let unusable = |reason| Problem::Unusable(path.clone(), reason);
    let damaged = |reason| unusable(format!("{reason}; reinstall it"));
    let linkage =
        binary::inspect(&path, &environment.target).map_err(|flaw| damaged(flaw.to_string()))?;
    let mut needs = resolver.needs(&path, linkage, &[]).map_err(damaged)?;

    let is_our_runtime = |need: &Need| {
        let mut file = need.file.iter();
        file.any(|file| files::is_same_file(&file.path, installation.runtime_library()))
    };
    needs.retain(|need| !is_our_runtime(need));
    let foreign = needs.iter().find(|need| need.is_hip_runtime());
    let foreign = foreign.map(|need| describe(need, &path));
    if let Some(reason) = foreign.or_else(|| other_release_beside(&path, installation, environment))
    {
        return Err(Problem::OtherRuntime(path, reason));
    }
    if let Some(need) = needs
        .iter()
        .find(|need| need.file.is_none() && need.is_part_of_rocm())
    {
        return Err(unusable(format!(
            "{}, which was not found; install it too",
            describe(need, &path)
        )));
    }
    let open_first = to_open_first(needs).map_err(damaged)?;
    Ok(Found { path, open_first })
}

/// "needs librocblas.so.5", with the library in between and the file, where there are those.
fn describe(need: &Need, library: &Path) -> String {
    let mut text = format!("needs {}", printable(&need.name));
    if let Some(file) = &need.file {
        text += &format!(" ({})", shown(&file.path));
    }
    if need.needed_by != library {
        text += &format!(" through {}", shown(&need.needed_by));
    }
    text
}

/// A library of another release may ask for the same soname, and would then run on a runtime that
/// it was not built for.
fn other_release_beside(
    library: &Path,
    installation: &Installation,
    environment: &Environment,
) -> Option<String> {
    let dir = library
        .parent()
        .filter(|&dir| dir != installation.library_dir())?;
    let mut other = None;
    for runtime in layout::runtimes_in(vec![dir.to_owned()], &environment.target) {
        let Ok(runtime) = files::real_path(&runtime) else {
            continue;
        };
        if installation
            .version()
            .fits(layout::version_in_name(&runtime))
        {
            return None;
        }
        other.get_or_insert(runtime);
    }
    Some(format!("was installed with {}", shown(&other?)))
}
