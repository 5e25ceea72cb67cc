//! AMD's own packages, and the order of the variables.

use rocm_hip_sys::discover::{RejectionKind, Source, Verdict};

use crate::machine::Machine;

#[test]
fn the_link_in_opt_needs_no_variable() {
    let mut machine = Machine::new();
    machine
        .install("/opt/rocm-6.4.3", "6.4.43484")
        .install("/opt/rocm-7.2.0", "7.2.53211");
    machine
        .link("/opt/rocm", "rocm-6.4.3")
        .finds("/opt/rocm-6.4.3", "6.4.43484");
    assert_eq!(machine.found().source(), &Source::WellKnown);
}

#[test]
fn without_that_link_the_highest_number_wins() {
    let mut machine = Machine::new();
    machine
        .install("/opt/rocm-6.2.4", "6.2.41134")
        .install("/opt/rocm-6.4.1", "6.4.43483");
    machine.finds("/opt/rocm-6.4.1", "6.4.43483");
    machine
        .install("/opt/rocm-7.2.3", "7.2.53211")
        .install("/opt/rocm/core-7.14", "7.14.60850");
    machine.finds("/opt/rocm/core-7.14", "7.14.60850");
    machine
        .install("/opt/rocm/core-10.0", "7.15.0")
        .finds("/opt/rocm/core-10.0", "7.15.0");
}

#[test]
fn rocms_own_number_is_not_taken_for_hips() {
    Machine::new()
        .install("/opt/rocm/core-10.0", "7.15.26333")
        .file("/opt/rocm/core-10.0/.info/version", "10.0.0\n")
        .link("/opt/rocm/lib", "core-10.0/lib")
        .link("/opt/rocm/include", "core-10.0/include")
        .finds("/opt/rocm/core-10.0", "7.15.26333");
}

#[test]
fn a_variable_may_name_the_folder_above_core() {
    let mut machine = Machine::new();
    machine
        .install("/srv/rocm/core-7.14", "7.14.60850")
        .set("ROCM_PATH", "@/srv/rocm");
    machine.finds("/srv/rocm/core-7.14", "7.14.60850");
}

#[test]
fn the_patch_number_comes_from_the_headers() {
    Machine::new()
        .libraries("/opt/rocm/lib", "6.4.60401")
        .headers("/opt/rocm", "6.4.43499")
        .finds("/opt/rocm", "6.4.43499");
}

#[test]
fn the_hip_folder_of_old_releases_is_searched() {
    for prefix in ["/opt/rocm/hip", "/opt/rocm-5.2.0/hip"] {
        Machine::new()
            .install(prefix, "5.2.21153")
            .finds(prefix, "5.2.21153");
    }
    Machine::new()
        .install("/srv/rocm/hip", "5.2.21153")
        .set("ROCM_PATH", "@/srv/rocm")
        .finds("/srv/rocm/hip", "5.2.21153");
}

#[test]
fn each_source_beats_those_after_it() {
    let sources = [
        ("ROCM_PATH", "@/srv/0"),
        ("HIP_PATH", "@/srv/1"),
        ("ROCM_HOME", "@/srv/2"),
        ("HIP_CLANG_PATH", "@/srv/3/lib/llvm/bin"),
        ("LD_LIBRARY_PATH", "@/srv/other/lib:@/srv/4/lib"),
        ("CONDA_PREFIX", "@/srv/5"),
        ("NIX_LDFLAGS", "-L @/srv/6/lib"),
        ("PATH", "@/srv/7/bin"),
    ];
    let mut machine = Machine::new();
    machine
        .install("/usr", "5.7.31921")
        .finds("/usr", "5.7.31921");
    machine
        .install("/usr/local", "6.0.1")
        .finds("/usr/local", "6.0.1");
    machine
        .install("/opt/rocm", "7.2.53211")
        .finds("/opt/rocm", "7.2.53211");
    machine.script("/srv/7/bin/hipconfig", "exit 1");
    for (index, (name, value)) in sources.iter().enumerate().rev() {
        let prefix = format!("/srv/{index}");
        machine
            .install(&prefix, "6.2.41134")
            .set(name, value)
            .finds(&prefix, "6.2.41134");
    }
}

#[test]
fn the_compiler_and_its_device_libraries_are_found() {
    for (llvm, bitcode) in [
        ("llvm", "amdgcn/bitcode"),
        ("lib/llvm", "lib/llvm/lib/clang/19/lib/amdgcn/bitcode"),
    ] {
        let mut machine = Machine::new();
        let (clang, bitcode) = (
            format!("/opt/rocm/{llvm}/bin/clang++"),
            format!("/opt/rocm/{bitcode}"),
        );
        machine
            .install("/opt/rocm", "6.4.43484")
            .file(&clang, "")
            .file(format!("{bitcode}/ocml.bc"), "");
        assert_eq!(machine.found().compiler(), Some(&*machine.path(clang)));
        assert_eq!(
            machine.found().device_library_dir(),
            Some(&*machine.path(bitcode))
        );
    }
}

#[test]
fn an_unknown_major_is_refused_unless_the_user_insists() {
    let mut machine = Machine::new();
    machine
        .install("/srv/rocm", "8.0.10000")
        .set("ROCM_PATH", "@/srv/rocm");
    assert_eq!(machine.passed_over(), [RejectionKind::UnknownVersion]);
    machine.fails_with("holds HIP 8.0.10000, but rocm-hip-sys knows only HIP 5 to 7");
    machine
        .set("ROCM_HIP_SYS_ALLOW_UNKNOWN_MAJOR", "0")
        .fails_with("feature `bindgen`");
    machine
        .set("ROCM_HIP_SYS_ALLOW_UNKNOWN_MAJOR", "1")
        .finds("/srv/rocm", "8.0.10000");
}

#[test]
fn a_full_search_shows_what_is_shadowed_and_counts_a_library_once() {
    let mut machine = Machine::new();
    machine
        .install("/opt/rocm-6.4.3", "6.4.43484")
        .link("/opt/rocm", "rocm-6.4.3")
        .install("/usr", "5.7.31921");
    let trace = machine.environment.search_all();
    let verdicts = trace
        .candidates()
        .iter()
        .filter_map(|candidate| match candidate.verdict() {
            Verdict::Chosen => Some("chosen".to_owned()),
            Verdict::SameAs(index) => Some(format!("same as {index}")),
            Verdict::Shadowed(other) => Some(format!("shadowed {}", other.version())),
            _ => None,
        });
    assert_eq!(
        verdicts.collect::<Vec<_>>(),
        ["chosen", "same as 0", "shadowed 5.7.31921"]
    );
}
