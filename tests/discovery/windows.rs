//! Windows' layouts, reproduced on this file system.

use std::path::Path;

use rocm_hip_sys::discover::Source;

use crate::library_image::dll;
use crate::machine::Machine;

const ROCM: &str = "/Program Files/AMD/ROCm";

fn windows() -> Machine {
    Machine::for_target("x86_64-pc-windows-msvc")
}

impl Machine {
    fn sdk(&mut self, prefix: &str, version: &str, runtime: &str, hiprtc: &str) -> &mut Self {
        let builtins = hiprtc.replace("hiprtc", "hiprtc-builtins");
        for name in [runtime, hiprtc, &builtins] {
            self.file(format!("{prefix}/bin/{name}"), dll());
        }
        self.headers(prefix, version)
    }

    fn sdk_6(&mut self, prefix: &str) -> &mut Self {
        self.sdk(prefix, "6.2.41134", "amdhip64_6.dll", "hiprtc0602.dll")
    }
}

#[test]
fn the_newest_sdk_in_program_files_wins_under_either_naming() {
    let mut machine = windows();
    for (folder, version, runtime, hiprtc) in [
        ("5.7", "5.7.32000", "amdhip64.dll", "hiprtc0507.dll"),
        ("6.2", "6.2.41134", "amdhip64_6.dll", "hiprtc0602.dll"),
        ("7.2", "7.2.53211", "amdhip64_7.dll", "hiprtc0702.dll"),
        (
            "core-7.13",
            "7.13.99004",
            "amdhip64_7.dll",
            "hiprtc07013.dll",
        ),
        ("core-10.0", "7.15.0", "amdhip64_7.dll", "hiprtc0715.dll"),
    ] {
        let prefix = format!("{ROCM}/{folder}");
        machine
            .sdk(&prefix, version, runtime, hiprtc)
            .finds(&prefix, version);
        assert!(machine.found().hiprtc_library().unwrap().ends_with(hiprtc));
    }
}

#[test]
fn hip_path_may_have_spaces_a_trailing_backslash_and_semicolons() {
    let mut machine = windows();
    machine.sdk_6("/My SDKs/6.2").sdk(
        &format!("{ROCM}/7.2"),
        "7.2.53211",
        "amdhip64_7.dll",
        "hiprtc0702.dll",
    );
    for value in [
        "@/My SDKs/6.2\\",
        "\"@/My SDKs/6.2\\\"",
        "@/gone;@/My SDKs/6.2/bin;",
    ] {
        machine
            .set("Hip_Path", value)
            .finds("/My SDKs/6.2", "6.2.41134");
    }
}

#[test]
fn the_highest_numbered_variable_wins() {
    let mut machine = windows();
    for number in ["57", "62", "72", "714", "100"] {
        let prefix = format!("/sdk/{number}");
        machine
            .sdk_6(&prefix)
            .set(&format!("HIP_PATH_{number}"), &format!("@{prefix}\\"));
        machine.finds(&prefix, "6.2.41134");
    }
}

#[test]
fn amds_wheel_is_found() {
    let wheel = "/venv/Lib/site-packages/_rocm_sdk_core";
    windows()
        .sdk_6(wheel)
        .set("VIRTUAL_ENV", "@/venv")
        .finds(wheel, "6.2.41134");
}

#[test]
fn the_driver_comes_last_even_if_it_leads_path() {
    let mut machine = windows();
    machine
        .file("/Windows/System32/amdhip64.dll", dll())
        .file("/Windows/System32/amdhip64_6.dll", dll());
    let driver = machine
        .set(
            "Path",
            "@/WINDOWS/system32;@/Windows/System32;.;@/tools/bin",
        )
        .found();
    assert_eq!(driver.source(), &Source::SystemLoader);
    assert_eq!(
        driver.runtime_library().file_name().unwrap(),
        Path::new("amdhip64_6.dll")
    );
    assert_eq!(
        (driver.hiprtc_library(), driver.include_dir()),
        (None, None)
    );
    machine.sdk_6("/tools").finds("/tools", "6.2.41134");
}

#[test]
fn the_version_file_may_have_crlf() {
    let mut machine = windows();
    let text =
        "# comment\r\nHIP_VERSION_MAJOR=6\r\nHIP_VERSION_MINOR=4\r\nHIP_VERSION_PATCH=50101\r\n";
    machine
        .file(format!("{ROCM}/6.4/bin/amdhip64_6.dll"), dll())
        .file(format!("{ROCM}/6.4/bin/.hipVersion"), text);
    assert_eq!(machine.found().version().to_string(), "6.4.50101");
}

#[test]
fn a_truncated_dll_and_an_unknown_major_are_refused() {
    let mut machine = windows();
    machine
        .file(format!("{ROCM}/6.2/bin/amdhip64_6.dll"), &dll()[..1000])
        .fails_with("is truncated");
    machine
        .file(format!("{ROCM}/8.0/bin/amdhip64_8.dll"), dll())
        .fails_with("holds HIP 8, but");
}

#[test]
fn hipconfig_is_never_run() {
    let mut machine = windows();
    machine
        .script("/tools/hipconfig", ": > @/ran")
        .set("PATH", "@/tools");
    machine.fails_with("Install AMD's graphics driver or HIP SDK");
    assert!(!machine.path("/ran").exists());
}
