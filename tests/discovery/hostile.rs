//! Broken links, broken libraries and files that are not what their names say.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rocm_hip_sys::discover::RejectionKind::{self, *};

use crate::library_image::{elf, AARCH64, X86_64};
use crate::machine::Machine;

const LIBRARY: &str = "/srv/rocm/lib/libamdhip64.so.6";

fn intact() -> Vec<u8> {
    elf("libamdhip64.so.6", X86_64)
}

/// `ROCM_PATH` is spoiled by `spoil`; the search must pass it over, headers and all.
#[track_caller]
fn assert_passed_over(expected: RejectionKind, spoil: impl FnOnce(&mut Machine) -> &mut Machine) {
    let mut machine = Machine::new();
    spoil(&mut machine)
        .install("/opt/rocm", "6.4.43484")
        .set("ROCM_PATH", "@/srv/rocm");
    machine.finds("/opt/rocm", "6.4.43484");
    assert_eq!(machine.passed_over(), [expected]);
}

fn fifo<'a>(machine: &'a mut Machine, path: &str) -> &'a mut Machine {
    assert!(Command::new("mkfifo")
        .arg(machine.place_for(path))
        .status()
        .unwrap()
        .success());
    machine
}

#[test]
fn links_that_lead_nowhere() {
    assert_passed_over(Missing, |machine| machine);
    assert_passed_over(Unreadable, |machine| machine.link("/srv/rocm", "gone"));
    assert_passed_over(Unreadable, |machine| machine.link("/srv/rocm", "rocm"));
    assert_passed_over(Unreadable, |machine| machine.link(LIBRARY, "gone"));
    assert_passed_over(Unreadable, |machine| {
        machine.link(LIBRARY, "libamdhip64.so.6")
    });
}

#[test]
fn a_dangling_development_link_does_not_hide_the_runtime() {
    let mut machine = Machine::new();
    machine
        .libraries("/opt/rocm/lib", "6.4.43484")
        .headers("/opt/rocm", "6.4.43484");
    machine
        .link("/opt/rocm/lib/libamdhip64.so", "libamdhip64.so.5")
        .finds("/opt/rocm", "6.4.43484");
}

#[test]
fn files_that_are_not_a_usable_library() {
    assert_passed_over(Damaged, |machine| {
        machine
            .file(LIBRARY, &intact()[..600])
            .headers("/srv/rocm", "6.4.43484")
    });
    assert_passed_over(Damaged, |machine| machine.file(LIBRARY, ""));
    assert_passed_over(Damaged, |machine| {
        machine.file(LIBRARY, "version https://git-lfs.example/spec/v1\n")
    });
    assert_passed_over(OtherProcessor, |machine| {
        machine.file(LIBRARY, elf("libamdhip64.so.6", AARCH64))
    });
    assert_passed_over(Unreadable, |machine| {
        machine.file(format!("{LIBRARY}/inside"), "")
    });
    assert_passed_over(Unreadable, |machine| fifo(machine, LIBRARY));
    assert_passed_over(Unreadable, |machine| machine.link(LIBRARY, "/dev/zero"));
    assert_passed_over(NoRuntime, |machine| machine.file("/srv/rocm", "a file"));
}

#[test]
fn the_same_library_suits_its_own_processor() {
    let mut machine = Machine::for_target("aarch64-unknown-linux-gnu");
    machine.file(
        "/usr/lib/aarch64-linux-gnu/libamdhip64.so.6",
        elf("libamdhip64.so.6", AARCH64),
    );
    assert_eq!(machine.found().prefix(), machine.path("/usr"));
}

#[test]
fn a_truncated_hiprtc_counts_as_absent() {
    let mut machine = Machine::new();
    machine.library("/opt/rocm/lib", "libamdhip64", "7.2.53211");
    machine.file(
        "/opt/rocm/lib/libhiprtc.so.7",
        &elf("libhiprtc.so.7", X86_64)[..600],
    );
    assert_eq!(machine.found().hiprtc_library(), None);
}

#[test]
fn version_files_are_not_waited_for_or_read_to_their_end() {
    let mut machine = Machine::new();
    machine
        .libraries("/opt/rocm/lib", "6.4.43484")
        .link("/opt/rocm/bin/.hipVersion", "/dev/zero");
    fifo(&mut machine, "/opt/rocm/include/hip/hip_version.h");
    let past_the_limit =
        "\n".repeat(64 << 10) + "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=4\nHIP_VERSION_PATCH=1";
    machine.file("/opt/rocm/share/hip/version", past_the_limit);
    assert_eq!(machine.found().version().to_string(), "6.4");
}

/// Root may read anything, so under root the search runs on a thread that has given that up.
#[test]
#[cfg(target_os = "linux")]
fn a_folder_that_may_not_be_read_is_named() {
    extern "C" {
        fn setfsuid(user: u32) -> i32;
    }
    const NOBODY: u32 = 65534;
    let mut machine = Machine::new();
    machine
        .install("/srv/rocm", "6.4.43484")
        .set("ROCM_PATH", "@/srv/rocm");
    let set_mode = |path, mode| {
        fs::set_permissions(machine.path(path), fs::Permissions::from_mode(mode)).unwrap()
    };
    set_mode("/", 0o755);
    set_mode("/srv/rocm/lib", 0o000);
    let search = || {
        // SAFETY: it takes a number, and changes this thread only. For an ordinary user it does nothing.
        unsafe { setfsuid(NOBODY) };
        machine.error()
    };
    let error = std::thread::scope(|scope| scope.spawn(search).join());
    set_mode("/srv/rocm/lib", 0o755);
    let error = error.unwrap();
    assert!(
        error.contains("holds @/srv/rocm/lib, which cannot be read: Permission denied"),
        "{error}"
    );
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1002), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_library_truncated_anywhere_is_rejected(length in 0..1024usize) {
        Machine::new().file(LIBRARY, &intact()[..length]).set("ROCM_PATH", "@/srv/rocm").fails_with("is truncated");
    }

    #[test]
    fn a_garbled_library_gets_one_verdict(changes in prop::collection::vec((0..320usize, any::<u8>()), 1..24)) {
        let mut image = intact();
        changes.into_iter().for_each(|(offset, byte)| image[offset] = byte);
        let mut machine = Machine::new();
        let trace = machine.file(LIBRARY, image).set("ROCM_PATH", "@/srv/rocm").environment.search();
        prop_assert_eq!(trace.candidates().iter().filter(|candidate| candidate.library().is_some()).count(), 1);
    }
}
