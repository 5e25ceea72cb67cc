//! A `hipconfig` that wraps, warns, lies, fails, floods or hangs.

use std::fs;

use crate::machine::Machine;

fn with_hipconfig(body: &str) -> Machine {
    let mut machine = Machine::new();
    machine
        .script("/srv/tools/bin/hipconfig", body)
        .set("PATH", "@/srv/tools/bin:/usr/bin:/bin");
    machine
}

/// Whether the process that wrote its number to `/pid` still runs.
fn has_survivor(machine: &Machine) -> bool {
    let pid = fs::read_to_string(machine.path("/pid")).unwrap();
    let is_running = || {
        let mut ps = std::process::Command::new("ps");
        let state = ps
            .args(["-o", "stat=", "-p", pid.trim()])
            .output()
            .unwrap()
            .stdout;
        !matches!(state.trim_ascii().first(), None | Some(b'Z'))
    };
    // A killed process takes a moment to go.
    for _ in 0..100 {
        if !is_running() {
            return false;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    true
}

#[test]
fn it_is_not_run_when_it_lives_in_an_installation() {
    let mut machine = Machine::new();
    machine
        .install("/srv/rocm", "6.4.43484")
        .script("/srv/rocm/bin/hipconfig", ": > @/ran");
    machine
        .link("/usr/bin/hipconfig", "@/srv/rocm/bin/hipconfig")
        .set("PATH", "@/usr/bin");
    machine.finds("/srv/rocm", "6.4.43484");
    assert!(!machine.path("/ran").exists());
}

#[test]
fn a_wrapper_is_asked_and_may_warn() {
    let body =
        "echo 'perl: warning: locale' >&2; echo 'Warning: retired'; printf '@/srv/site/hip\\r\\n'";
    with_hipconfig(body)
        .install("/srv/site/hip", "6.4.43484")
        .finds("/srv/site/hip", "6.4.43484");
}

#[test]
fn wrong_variables_are_not_passed_to_it() {
    let mut machine = with_hipconfig("printf %s \"${HIP_PATH:-${ROCM_PATH:-@/srv/site}}\"");
    machine
        .install("/srv/site", "6.4.43484")
        .set("HIP_PATH", "@/gone")
        .set("ROCM_PATH", "@/gone");
    machine.finds("/srv/site", "6.4.43484");
}

#[test]
fn each_failure_is_named_and_the_search_goes_on() {
    for (body, expected) in [
        ("printf @/srv/lie", "@/srv/lie (hipconfig) does not exist"),
        ("printf @/opt/rocm; exit 3", "and failed"),
        ("kill -SEGV $$", "and failed"),
        ("echo cargo:rustc-cfg=injected", "and printed no path"),
        ("read answer", "and failed"),
        ("exec yes /flood", "and printed more than 64 KiB"),
    ] {
        let mut machine = with_hipconfig(body);
        machine.fails_with(expected);
        machine
            .install("/usr", "5.7.31921")
            .finds("/usr", "5.7.31921");
    }
}

#[test]
fn one_that_hangs_is_ended_with_its_children() {
    let machine = with_hipconfig("trap '' TERM; sleep 600 & echo $! > @/pid; wait");
    machine.fails_with("did not answer within 2 s");
    assert!(!has_survivor(&machine));
}

#[test]
fn a_child_that_keeps_the_output_open_is_not_waited_for() {
    let mut machine = with_hipconfig("sleep 600 & echo $! > @/pid; printf @/srv/site");
    machine
        .install("/srv/site", "6.4.43484")
        .finds("/srv/site", "6.4.43484");
    assert!(!has_survivor(&machine));
}

#[test]
fn a_later_one_on_path_gets_its_turn() {
    let mut machine = with_hipconfig("exit 1");
    machine
        .install("/srv/rocm", "6.4.43484")
        .script("/srv/rocm/bin/hipconfig", "exit 1");
    machine
        .set("PATH", "@/srv/tools/bin:@/srv/rocm/bin")
        .finds("/srv/rocm", "6.4.43484");
}

#[test]
fn a_file_that_is_not_executable_is_no_hipconfig() {
    let mut machine = Machine::new();
    machine
        .file("/srv/bin/hipconfig", "")
        .set("PATH", "@/srv/bin")
        .fails_with("no hipconfig on PATH");
}
