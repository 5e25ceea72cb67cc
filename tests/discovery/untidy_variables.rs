//! Variables as people type them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rocm_hip_sys::discover::RejectionKind;

use crate::machine::Machine;

#[test]
fn every_spelling_finds_the_same_installation() {
    let prefix = "/home/zoé/My Tools/rocm";
    let mut machine = Machine::new();
    machine
        .install_in(prefix, "lib64", "6.4.43484")
        .install("/opt/rocm", "7.2.53211");
    machine
        .file(format!("{prefix}/llvm/bin/clang++"), "")
        .set("HOME", "@/home/zoé");
    for spelling in [
        "\"PREFIX\"\r",
        "  'PREFIX'\t\n",
        "\u{201c}PREFIX\u{201d}",
        "PREFIX///",
        "@//home/./zoé//My Tools/rocm",
        "~/My Tools/rocm",
        "\"~/My Tools/rocm/\"",
        "$HOME/My Tools/rocm",
        ":PREFIX:",
        "@/gone: \"PREFIX\" :@/opt/rocm",
        "PREFIX/bin",
        "PREFIX/lib64/",
        "PREFIX/lib64/libamdhip64.so",
        "PREFIX/include",
        "PREFIX/include/hip",
        "PREFIX/hip",
        "PREFIX/hip/bin",
        "PREFIX/llvm/bin/clang++",
    ] {
        for name in ["ROCM_PATH", "HIP_PATH", "ROCM_HOME", "HIP_CLANG_PATH"] {
            println!("{name}={spelling:?}");
            machine.set(name, &spelling.replace("PREFIX", &format!("@{prefix}")));
            machine.finds(prefix, "6.4.43484");
            assert_eq!(machine.passed_over(), []);
            machine.set(name, "");
        }
    }
}

#[test]
fn a_folder_may_really_have_such_a_name() {
    for prefix in [
        "/srv/rocm:6.4",
        "/srv/rocm ",
        "/srv/it's'",
        "/srv/two\nlines",
    ] {
        let mut machine = Machine::new();
        machine
            .install(prefix, "6.4.43484")
            .set("ROCM_PATH", &format!("@{prefix}"));
        machine.finds(prefix, "6.4.43484");
    }
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "needs a file system that takes any bytes"
)]
fn a_name_need_not_be_utf8() {
    let mut machine = Machine::new();
    let prefix = machine.path(Path::new(OsStr::from_bytes(b"/caf\xe9")));
    machine.install("/plain", "6.4.43484");
    std::fs::rename(machine.path("/plain"), &prefix).unwrap();
    let value = [b"'", prefix.as_os_str().as_bytes(), b"/lib'\r"].concat();
    machine.environment = machine
        .environment
        .clone()
        .with_variable("ROCM_PATH", OsStr::from_bytes(&value));
    assert_eq!(machine.found().prefix(), prefix);
}

#[test]
fn blank_means_unset() {
    for blank in ["", " ", "\"\"", "''\r", ":"] {
        let mut machine = Machine::new();
        machine
            .set("ROCM_PATH", blank)
            .set("LD_LIBRARY_PATH", blank)
            .fails_with("not set: ROCM_PATH");
        let trace = machine.environment.search();
        assert!(trace
            .candidates()
            .iter()
            .all(|candidate| candidate.path().starts_with(machine.path("/"))));
    }
}

#[test]
fn a_relative_path_with_nothing_to_start_from_is_reported() {
    let mut machine = Machine::new();
    machine
        .set("ROCM_PATH", "rocm")
        .fails_with("ROCM_PATH=rocm is a relative path");
    assert_eq!(machine.passed_over(), [RejectionKind::Ignored]);
}
