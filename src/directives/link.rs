//! The directives that link a program to HIP.

use std::path::Path;

use super::Directives;
use crate::discover::{Environment, Installation};
use crate::os_bytes;
use crate::text::shown;

/// Links to HIP `major` wherever the linker finds it.
pub fn by_name(cargo: &mut Directives, major: u32, environment: &Environment) {
    if major >= 7 || environment.target.is_windows() {
        cargo.add("rustc-link-lib", "dylib=hiprtc");
    }
    cargo.add("rustc-link-lib", "dylib=amdhip64");
}

/// Links to `installation`, and gives the package's own programs an rpath to it.
pub fn to(
    cargo: &mut Directives,
    installation: &Installation,
    environment: &Environment,
) -> Result<(), String> {
    let libraries = if environment.target.is_windows() {
        import_libraries(installation)?
    } else {
        let runtime = installation.runtime_library();
        let hiprtc = installation
            .hiprtc_library()
            .filter(|&hiprtc| hiprtc != runtime);
        let hiprtc = hiprtc.map(|hiprtc| ("hiprtc", hiprtc));
        write_linker_scripts(cargo, hiprtc.into_iter().chain([("amdhip64", runtime)]))?
    };
    with_rpath(cargo, libraries, installation.library_dir(), environment)
}

/// Links to `libraries`, and gives the package's own programs an rpath to `rpath`.
pub fn with_rpath(
    cargo: &mut Directives,
    (dir, names): Libraries,
    rpath: &Path,
    environment: &Environment,
) -> Result<(), String> {
    let dir = cargo.path_text(&dir).ok_or_else(|| unusable_path(&dir))?;
    cargo.add("rustc-link-search", &format!("native={dir}"));
    for name in names {
        cargo.add("rustc-link-lib", &format!("dylib={name}"));
    }
    if let Some(argument) = rpath_argument(cargo, rpath, environment) {
        cargo.add("rustc-link-arg", &argument);
    }
    Ok(())
}

/// The one argument to the linker driver that lets a program find the libraries in `dir` when it starts.
pub fn rpath_argument(cargo: &Directives, dir: &Path, environment: &Environment) -> Option<String> {
    if environment.target.is_windows() || environment.is_cross_build {
        return None;
    }
    // `-Wl,` would split the path at its commas.
    Some(format!("--for-linker=-rpath={}", cargo.path_text(dir)?))
}

/// A folder for the linker to search, and the libraries to take from it.
type Libraries = (std::path::PathBuf, Vec<&'static str>);

fn import_libraries(installation: &Installation) -> Result<Libraries, String> {
    let dir = installation.prefix().join("lib");
    let mut names = vec!["hiprtc", "amdhip64"];
    names.retain(|name| dir.join(format!("{name}.lib")).is_file());
    if !names.contains(&"amdhip64") {
        return Err(format!(
            "linking to HIP needs amdhip64.lib, and {} has none. Install AMD's HIP SDK and set HIP_PATH to it; \
             the driver alone serves only programs that load HIP at run time.",
            shown(&dir)
        ));
    }
    Ok((dir, names))
}

/// Each script stands for one library under its unversioned name, which many packages lack.
///
/// Putting the library's own folder on the search path would also offer the linker everything else
/// in it, such as conda's libstdc++. A symbolic link would change what `$ORIGIN` means.
pub fn write_linker_scripts<'a>(
    cargo: &Directives,
    libraries: impl IntoIterator<Item = (&'static str, &'a Path)>,
) -> Result<Libraries, String> {
    const DIR: &str = "hip-libraries";
    let mut names = Vec::new();
    for (name, library) in libraries {
        let path = os_bytes::from_os(library.as_os_str());
        if path.contains(&b'"') {
            return Err(unusable_path(library));
        }
        let script = [b"INPUT(\"", &*path, b"\")\n"].concat();
        cargo.write_file(&format!("{DIR}/lib{name}.so"), &script)?;
        names.push(name);
    }
    Ok((cargo.out_dir().join(DIR), names))
}

fn unusable_path(path: &Path) -> String {
    format!(
        "the linker cannot be given the path {}; move it to a folder with a plainer name",
        shown(path)
    )
}
