//! Prints what the replacement's helpers return, one to a line.

use std::io::Result;

use cubecl_hip_sys::{hipconfig, *};

type Helper = fn() -> Result<String>;

fn main() {
    println!("bindings: {HIP_VERSION_MAJOR}.{HIP_VERSION_MINOR}");
    let helpers: [(&str, Helper); 7] = [
        ("rocm", get_rocm_path),
        ("hip", get_hip_path),
        ("include", hipconfig::get_hip_include_path),
        ("libraries", get_hip_ld_library_path),
        ("patch", hipconfig::get_hip_patch_version),
        ("latest", || {
            extract_latest_hip_feature_from_path("features.toml")
        }),
        ("asked", || {
            let patch = get_hip_patch_version_from_env(HIP_VERSION_DEFAULT_ENV, "features.toml")?;
            Ok(patch.unwrap_or("nothing".to_owned()))
        }),
    ];
    for (name, helper) in helpers {
        match helper() {
            Ok(text) => println!("{name}: {text}"),
            Err(error) => println!("{name}: {:?}, {error}", error.kind()),
        }
    }
    println!("available: {}", is_available());
}
