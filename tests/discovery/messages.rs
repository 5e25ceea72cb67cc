//! The "not found" error.

use crate::machine::Machine;

#[test]
fn it_names_each_place_and_what_to_do() {
    let mut machine = Machine::new();
    machine
        .set("HIP_PATH", "@/srv/gone")
        .file("/usr/lib/libamdhip64.so.6", "");
    for expected in [
        "no usable HIP runtime (libamdhip64.so) was found\n",
        "HIP_PATH=@/srv/gone does not exist\n",
        "@/usr (well-known prefix) holds libamdhip64.so.6, which is truncated; reinstall it\n",
        "not set: ROCM_PATH, ROCM_HOME, HIP_CLANG_PATH\n",
        "nothing in: @/opt/rocm, @/opt/rocm/hip,",
        "no hipconfig on PATH\n",
        "set ROCM_PATH to the folder that holds lib/libamdhip64.so",
    ] {
        machine.fails_with(expected);
    }
}

#[test]
fn it_fits_a_screen_however_long_the_lists_are() {
    let list = |name| {
        (0..500)
            .map(|number| format!("@/{name}/{number}:"))
            .collect::<Vec<_>>()
            .concat()
    };
    let mut machine = Machine::new();
    machine
        .set("ROCM_PATH", &list("rocm"))
        .set("LD_LIBRARY_PATH", &list("lib"));
    machine.set("HIP_PATH", &format!("/{}", "x".repeat(100_000)));
    for number in 0..100 {
        machine.file(format!("/opt/rocm-{number}/README"), "");
    }
    let error = machine.error();
    assert!(error.lines().count() <= 24 && error.len() < 2000, "{error}");
}

#[test]
fn a_value_cannot_add_lines_or_terminal_codes() {
    let mut machine = Machine::new();
    machine
        .set("ROCM_PATH", "/a\nforged line\x1b[2J")
        .fails_with(r"ROCM_PATH=/a\nforged line\u{1b}[2J does not exist");
}
