//! Distributions, Python environments and Spack; and parts that must not be mixed.

use rocm_hip_sys::discover::RejectionKind;

use crate::library_image::{elf, X86_64};
use crate::machine::Machine;

const DEBIAN: &str = "/usr/lib/x86_64-linux-gnu";

#[test]
fn ubuntu_keeps_its_libraries_in_a_multiarch_folder() {
    Machine::new()
        .install_in("/usr", "lib/x86_64-linux-gnu", "7.1.52801")
        .finds("/usr", "7.1.52801");
}

#[test]
fn up_to_hip_6_the_runtime_also_provides_hiprtc() {
    for (version, has_hiprtc) in [
        ("5.7.31921", true),
        ("6.4.43484", true),
        ("7.2.53211", false),
    ] {
        let found = Machine::new()
            .library(DEBIAN, "libamdhip64", version)
            .found();
        assert_eq!(
            found.hiprtc_library(),
            has_hiprtc.then(|| found.runtime_library())
        );
    }
}

#[test]
fn fedoras_runtime_package_has_no_headers_and_no_unversioned_name() {
    let mut machine = Machine::new();
    let found = machine.libraries("/usr/lib64", "6.3.42134").found();
    assert_eq!(
        (found.prefix(), found.include_dir()),
        (&*machine.path("/usr"), None)
    );
    assert_eq!(found.version().to_string(), "6.3");
}

#[test]
fn fedoras_compiler_leads_to_its_runtime() {
    let mut machine = Machine::new();
    machine
        .install_in("/usr", "lib64", "6.3.42134")
        .install("/opt/rocm", "7.2.53211");
    machine
        .set("HIP_CLANG_PATH", "@/usr/lib64/rocm/llvm/bin")
        .finds("/usr", "6.3.42134");
}

#[test]
fn a_library_without_any_link_is_found() {
    let mut machine = Machine::new();
    machine.file(
        "/usr/lib/libamdhip64.so.6.3.42134-9a63ab0",
        elf("libamdhip64.so.6", X86_64),
    );
    assert_eq!(machine.found().version().to_string(), "6.3");
}

#[test]
fn of_two_majors_in_a_folder_the_one_with_development_files_wins() {
    let mut machine = Machine::new();
    machine
        .libraries(DEBIAN, "7.2.53211")
        .install_in("/usr", "lib/x86_64-linux-gnu", "6.4.43484");
    machine.finds("/usr", "6.4.43484");
    assert!(machine
        .found()
        .hiprtc_library()
        .unwrap()
        .ends_with("libhiprtc.so.6.4.43484"));
}

#[test]
fn hiprtc_and_headers_of_another_version_are_left_alone() {
    let mut machine = Machine::new();
    machine
        .library("/opt/rocm/lib", "libamdhip64", "7.2.53211")
        .headers("/opt/rocm", "7.1.25424");
    machine
        .library("/opt/rocm/lib", "libhiprtc", "7.1.25424")
        .install("/usr", "6.4.43484");
    let found = machine.found();
    assert_eq!(found.version().to_string(), "7.2");
    assert_eq!((found.hiprtc_library(), found.include_dir()), (None, None));
}

#[test]
fn headers_may_come_from_another_candidate_of_the_same_minor() {
    let mut machine = Machine::new();
    machine
        .libraries("/srv/runtime/lib", "6.4.60401")
        .set("ROCM_PATH", "@/srv/runtime");
    machine
        .headers("/srv/old", "6.2.41134")
        .set("HIP_PATH", "@/srv/old");
    machine.headers("/usr", "6.4.43484");
    assert_eq!(
        machine.found().include_dir(),
        Some(&*machine.path("/usr/include"))
    );
}

#[test]
fn the_soname_gives_the_version_when_the_file_name_disagrees() {
    let mut machine = Machine::new();
    machine.file(
        "/opt/rocm/lib/libamdhip64.so.6",
        elf("libamdhip64.so.7", X86_64),
    );
    assert_eq!(machine.found().version().to_string(), "7");
}

#[test]
fn conda_is_a_flat_prefix() {
    let mut machine = Machine::new();
    machine
        .install("/home/user/envs/ml", "6.3.42134")
        .set("CONDA_PREFIX", "@/home/user/envs/ml");
    machine.finds("/home/user/envs/ml", "6.3.42134");
}

#[test]
fn amds_wheel_has_sonames_only() {
    for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        let wheel = "/home/user/env/lib/python3.12/site-packages/_rocm_sdk_core";
        let mut machine = Machine::new();
        machine
            .libraries(&format!("{wheel}/lib"), "7")
            .headers(wheel, "7.14.60850");
        machine
            .install("/opt/rocm", "6.4.43484")
            .set(variable, "@/home/user/env");
        machine.finds(wheel, "7.14.60850");
    }
}

#[test]
fn pytorchs_wheel_is_the_last_resort_and_does_not_borrow_tritons_headers() {
    let packages = "/venv/lib/python3.11/site-packages";
    let mut machine = Machine::new();
    for name in ["libamdhip64.so", "libhiprtc.so"] {
        machine.file(format!("{packages}/torch/lib/{name}"), elf(name, X86_64));
    }
    machine
        .set("VIRTUAL_ENV", "@/venv")
        .fails_with("does not tell its version");

    machine.file(
        format!("{packages}/torch/version.py"),
        "cuda = None\nhip: Optional[str] = '6.2.41133-dd7f95766'\n",
    );
    machine.headers(&format!("{packages}/triton/backends/amd"), "6.1.40091");
    let found = machine.found();
    assert_eq!(
        (found.version().to_string(), found.include_dir()),
        ("6.2.41133".into(), None)
    );
    assert!(found
        .hiprtc_library()
        .unwrap()
        .ends_with("torch/lib/libhiprtc.so"));

    machine
        .install("/opt/rocm", "6.4.43484")
        .finds("/opt/rocm", "6.4.43484");
}

#[test]
fn spack_keeps_the_compiler_in_a_prefix_of_its_own() {
    let mut machine = Machine::new();
    machine
        .install("/spack/hip-6.4.3-abc", "6.4.43484")
        .file("/spack/llvm-amdgpu-6.4.3-def/bin/clang++", "");
    machine.file("/spack/llvm-amdgpu-6.4.3-def/amdgcn/bitcode/ocml.bc", "");
    machine
        .set("ROCM_PATH", "@/spack/hip-6.4.3-abc")
        .set("HIP_CLANG_PATH", "@/spack/llvm-amdgpu-6.4.3-def/bin");
    let found = machine.found();
    assert!(found
        .compiler()
        .unwrap()
        .ends_with("llvm-amdgpu-6.4.3-def/bin/clang++"));
    assert!(found
        .device_library_dir()
        .unwrap()
        .ends_with("llvm-amdgpu-6.4.3-def/amdgcn/bitcode"));
}

#[test]
fn spacks_hsa_package_is_named_as_a_look_alike() {
    let mut machine = Machine::new();
    machine
        .library("/spack/hsa-rocr-dev/lib", "libhsa-runtime64", "1.14.0")
        .file("/spack/hsa-rocr-dev/.spack/spec.json", "");
    machine
        .set("ROCM_PATH", "@/spack/hsa-rocr-dev")
        .fails_with("spack location -i hip");
    assert_eq!(machine.passed_over(), [RejectionKind::LookAlike]);
}

#[test]
fn a_variable_for_the_target_beats_the_plain_one() {
    for name in [
        "ROCM_PATH_x86_64-unknown-linux-gnu",
        "ROCM_PATH_x86_64_unknown_linux_gnu",
        "ROCM_PATH_X86_64_UNKNOWN_LINUX_GNU",
    ] {
        let mut machine = Machine::new();
        machine
            .install("/a", "6.4.43484")
            .install("/b", "7.2.53211");
        machine
            .set("ROCM_PATH", "@/a")
            .set(name, "@/b")
            .finds("/b", "7.2.53211");
    }
}

#[test]
fn targets_without_rocm_search_nothing() {
    for triple in [
        "aarch64-apple-darwin",
        "wasm32-unknown-unknown",
        "i686-unknown-linux-gnu",
        "x86_64-linux-android",
    ] {
        let mut machine = Machine::for_target(triple);
        machine
            .install("/opt/rocm", "6.4.43484")
            .fails_with(&format!("no HIP runtime exists for {triple}"));
    }
}
