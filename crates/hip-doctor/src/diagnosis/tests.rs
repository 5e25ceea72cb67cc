//! The causes that no test machine can stage.

use super::diagnose;
use crate::driver::{Access, DriverGpu, System, WslSupport};
use crate::facts::{Facts, LibraryTrial, Listing};
use crate::gpu::Gpu;
use crate::library_fit::{Library, State};
use crate::library_trial::{Job, Obstacle};
use crate::probe::{Ending, Failure, Step};
use crate::search_result::{Candidate, Installation};
use crate::variables::{DXG_DETECTION, OVERRIDE};

/// A complete installation of HIP 6.4 that works on each of `archs`.
fn machine(system: System, archs: &[&str]) -> Facts {
    let mut facts = Facts::default();
    facts.driver.system = system;
    let headers = Some("/opt/rocm/include".into());
    facts.listing.search.installation = Some(Installation {
        headers,
        release: (6, 4),
        ..Default::default()
    });
    for (index, &arch) in (0..).zip(archs) {
        let (integrated, arch) = (rocm_hip_sys::gfx::is_integrated(arch), arch.to_owned());
        if system == System::Linux {
            facts.driver.gpus.push(DriverGpu {
                node: index as u32 + 1,
                arch: arch.clone(),
                ..Default::default()
            });
        }
        facts.unfiltered.push(Gpu {
            index,
            arch,
            integrated,
            ..Default::default()
        });
        facts.trials.push(None);
    }
    facts.listing.gpus = facts.unfiltered.clone();
    facts
}

fn failing(mut facts: Facts, step: Step, ending: Ending) -> Facts {
    let detail = "error".into();
    facts.trials.fill(Some(Failure {
        step,
        ending,
        detail,
    }));
    facts
}

fn set_release(facts: &mut Facts, release: (u32, u32)) {
    facts.listing.search.installation.as_mut().unwrap().release = release;
}

/// The only finding has this code, and its fix ends so.
#[track_caller]
fn expect(facts: &Facts, code: &str, end: &str) {
    let findings = diagnose(facts);
    assert_eq!(
        findings
            .iter()
            .map(|finding| finding.code)
            .collect::<Vec<_>>(),
        [code]
    );
    let fix = findings[0].commands.last().unwrap_or(&findings[0].advice);
    assert!(fix.ends_with(end), "{fix}");
}

#[test]
fn each_fault_of_the_device_file_has_its_own_fix() {
    use {Access::*, System::*};
    let refused = || Refused("not permitted".into());
    #[rustfmt::skip]
    let cases = [
        (Linux, Missing, false, true, "no_driver", "'amdgpu|kfd'"),
        (Linux, Missing, false, false, "no_driver", "pass the GPU through."),
        (Linux, Missing, true, true, "no_driver", "--device /dev/kfd --device /dev/dri IMAGE"),
        (Linux, Denied(993), false, true, "no_permission", r#"-G render,video "$LOGNAME""#),
        (Linux, Denied(993), true, true, "no_permission", "--group-add 993 IMAGE"),
        (Linux, refused(), true, true, "no_permission", "--device /dev/dri IMAGE"),
        (Linux, refused(), false, true, "no_permission", "'amdgpu|kfd'"),
        (Linux, Open, true, true, "no_gpu", "--device /dev/dri IMAGE"),
        (Wsl, Open, false, false, "no_gpu", "wsl.exe --update"),
        (Wsl, Missing, false, false, "no_driver", "wsl.exe --update"),
        (Wsl, Missing, true, false, "no_driver", "librocdxg lists."),
        (Windows, Open, false, false, "no_gpu", "install-on-windows/"),
    ];
    for (system, access, in_container, has_amd_card, code, end) in cases {
        let mut facts = machine(system, &[]);
        let driver = &mut facts.driver;
        (driver.access, driver.in_container, driver.has_amd_card) =
            (access, in_container, has_amd_card);
        expect(&facts, code, end);
    }
}

#[test]
fn the_driver_is_not_questioned_once_a_kernel_ran() {
    for system in [System::Linux, System::Wsl, System::Windows] {
        let mut facts = machine(system, &["gfx1100"]);
        facts.driver.access = Access::Missing;
        assert!(facts.is_ready() && diagnose(&facts).is_empty());
    }
}

#[test]
fn a_closed_render_node_is_not_taken_for_an_unknown_gpu() {
    let mut facts = machine(System::Linux, &[]);
    let access = Access::Denied(44);
    facts.driver.gpus.push(DriverGpu {
        access,
        ..Default::default()
    });
    expect(&facts, "no_permission", "\"$LOGNAME\"");
}

#[test]
fn an_override_is_suggested_only_within_an_instruction_set() {
    for (system, arch, end) in [
        (System::Linux, "gfx1031", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        (System::Linux, "gfx90c", "HSA_OVERRIDE_GFX_VERSION=9.0.0"),
        (System::Linux, "gfx1030", "matrix.html"),
        (System::Linux, "gfx1010", "matrix.html"),
        (System::Linux, "gfx1102", "matrix.html"),
        (System::Linux, "gfx803", "still run on it."),
        (System::Windows, "gfx1031", "matrix.html"),
    ] {
        let facts = failing(machine(system, &[arch]), Step::Launch, Ending::Error);
        expect(&facts, "launch_failed", end);
    }
}

#[test]
fn an_override_must_fit_each_gpu_that_is_not_hidden() {
    let mut facts = machine(System::Linux, &["gfx1031", "gfx90c"]);
    facts.variables.0.insert(OVERRIDE.into(), "10.3.0".into());
    expect(
        &facts,
        "override_wrong",
        "export HSA_OVERRIDE_GFX_VERSION_1=10.3.0",
    );
    set_release(&mut facts, (6, 1));
    expect(&facts, "override_wrong", "unset HSA_OVERRIDE_GFX_VERSION");
    facts
        .variables
        .0
        .insert("ROCR_VISIBLE_DEVICES".into(), "0".into());
    facts.listing.gpus.pop();
    expect(&facts, "gpu_hidden", "unset ROCR_VISIBLE_DEVICES");
}

#[test]
fn one_gpu_of_several_gets_an_override_of_its_own_where_hip_reads_that() {
    let facts = machine(System::Linux, &["gfx1100", "gfx1031"]);
    let mut facts = failing(facts, Step::Launch, Ending::Error);
    facts.trials[0] = None;
    expect(
        &facts,
        "launch_failed",
        "export HSA_OVERRIDE_GFX_VERSION_2=10.3.0",
    );
    assert!(!diagnose(&facts)[0].advice.contains("hide"));
    set_release(&mut facts, (6, 1));
    expect(
        &facts,
        "launch_failed",
        "export HSA_OVERRIDE_GFX_VERSION=10.3.0",
    );
    assert!(diagnose(&facts)[0].advice.contains("hide the others"));
}

#[test]
fn a_gpus_own_override_comes_before_the_general_one() {
    let mut facts = machine(System::Linux, &["gfx1031", "gfx90c"]);
    for (name, value) in [
        (OVERRIDE, "10.3.0"),
        ("HSA_OVERRIDE_GFX_VERSION_2", "9.0.0"),
    ] {
        facts.variables.0.insert(name.into(), value.into());
    }
    assert!(diagnose(&facts).is_empty());
}

#[test]
fn an_older_runtime_in_the_drivers_folder_is_named_by_its_file() {
    let mut facts = machine(System::Windows, &[]);
    let mut older = Listing {
        gpus: vec![Gpu::default()],
        ..Listing::default()
    };
    older.search.installation = Some(Installation {
        prefix: r"C:\Windows".into(),
        runtime: r"C:\Windows\System32\amdhip64_6.dll".into(),
        is_from_driver: true,
        ..Default::default()
    });
    facts.better_runtime = Some(older);
    let command = r"$env:HIP_PATH = 'C:\Windows\System32\amdhip64_6.dll'";
    expect(&facts, "other_runtime_sees_gpu", command);
}

#[test]
fn hiprtc_is_not_blamed_when_it_compiles_for_another_gpu() {
    let facts = machine(System::Linux, &["gfx1030", "gfx1201"]);
    let mut facts = failing(facts, Step::Compile, Ending::Error);
    expect(&facts, "hiprtc_failed", "or use another.");
    facts.trials[0] = None;
    expect(&facts, "gpu_compile_failed", "matrix.html");
}

#[test]
fn windows_gets_its_own_names() {
    let laptop = machine(System::Windows, &["gfx1036", "gfx1100"]);
    expect(
        &laptop,
        "integrated_first",
        "$env:HIP_VISIBLE_DEVICES = '1'",
    );
    let driver_only = failing(
        machine(System::Windows, &["gfx1100"]),
        Step::Compile,
        Ending::NoHiprtc,
    );
    expect(&driver_only, "no_hiprtc", "install-on-windows/");
}

#[test]
fn without_a_runtime_the_fix_fits_the_distribution() {
    let mut facts = machine(System::Linux, &[]);
    facts.listing.search.installation = None;
    facts.listing.failure = Some(Failure {
        step: Step::Load,
        ending: Ending::NoRuntime,
        detail: String::new(),
    });
    expect(&facts, "no_runtime", "install-on-linux/");
    facts.driver.distributions = vec!["ubuntu".into(), "debian".into()];
    expect(&facts, "no_runtime", "apt install libamdhip64-dev");
    let (path, is_untrusted) = ("/nix/store/a-clr-6.3.3".into(), true);
    facts.listing.search.candidates = vec![Candidate {
        path,
        is_untrusted,
        ..Default::default()
    }];
    expect(&facts, "no_runtime", "ROCM_PATH=/nix/store/a-clr-6.3.3");
}

/// The only finding, whole.
#[track_caller]
fn text_of(facts: &Facts) -> String {
    let findings = diagnose(facts);
    assert_eq!(findings.len(), 1);
    let finding = &findings[0];
    format!(
        "{} {} {}",
        finding.message,
        finding.advice,
        finding.commands.join(" ")
    )
}

#[test]
fn on_wsl_the_advice_follows_from_the_hsa() {
    let bridge = |is_installed| WslSupport::Bridge { is_installed };
    let lacking = WslSupport::Lacking { file: "hsa".into() };
    #[rustfmt::skip]
    let cases = [
        (lacking, (6, 4), None, "rocr4wsl", false),
        (WslSupport::BuiltIn, (6, 4), None, "graphics driver", false),
        (bridge(false), (7, 2), None, "rocdxg-roct", true),
        (bridge(true), (7, 2), None, "turned off", true),
        (bridge(true), (7, 2), Some("1"), "graphics driver", false),
        (bridge(false), (7, 13), None, "amdrocm-wsl", false),
        (bridge(true), (7, 13), None, "graphics driver", false),
        (bridge(true), (7, 13), Some("0"), "turned off", true),
    ];
    for (support, release, value, words, names_variable) in cases {
        let mut facts = machine(System::Wsl, &[]);
        facts.listing.wsl_support = Some(support);
        set_release(&mut facts, release);
        facts
            .variables
            .0
            .extend(value.map(|value| (DXG_DETECTION.into(), value.into())));
        let text = text_of(&facts);
        assert!(
            text.contains(words) && text.contains(DXG_DETECTION) == names_variable,
            "{text}"
        );
    }
}

fn lacking(mut facts: Facts, archs: &[&str]) -> Facts {
    let (product, archs) = (
        "rocBLAS".into(),
        archs.iter().map(|&arch| arch.into()).collect(),
    );
    let obstacle = Obstacle::NotBuilt {
        product,
        gpu: 0,
        archs,
    };
    facts.library_trials = vec![LibraryTrial::new(Job::Rocblas, 0, vec![obstacle])];
    facts
}

#[test]
fn install_advice_fits_the_rocm_that_was_found() {
    for (prefix, release, kernels, headers) in [
        ("/opt/rocm", (7, 2), "a build for gfx1151", "hip-dev"),
        (
            "/opt/rocm/core-10.0",
            (7, 15),
            "amdrocm-blas",
            "amdrocm-runtime-devel",
        ),
        (
            "/v/_rocm_sdk_core",
            (7, 2),
            "rocm[libraries]",
            "rocm[devel]",
        ),
        (
            "/v/_rocm_sdk_core",
            (7, 13),
            "rocm[device-gfx1151]",
            "rocm[devel]",
        ),
        (
            "/v/_rocm_sdk_devel",
            (7, 13),
            "rocm-sdk init",
            "rocm-sdk init",
        ),
    ] {
        let mut facts = machine(System::Linux, &["gfx1151"]);
        facts.libraries.push(Library {
            name: "rocblas".into(),
            bundle: Some("blas".into()),
            state: State::Fits,
            path: None,
            reason: None,
        });
        let hip = facts.listing.search.installation.as_mut().unwrap();
        (hip.prefix, hip.release) = (prefix.into(), release);
        let text = text_of(&lacking(facts.clone(), &[]));
        assert!(text.contains(kernels), "{text}");
        facts.listing.search.installation.as_mut().unwrap().headers = None;
        assert!(text_of(&facts).contains(headers), "{}", text_of(&facts));
    }
}

#[test]
fn an_override_is_advised_only_if_the_library_has_the_relative() {
    const CODE: &str = "library_lacks_gpu";
    let radeon = |system| machine(system, &["gfx1031"]);
    expect(
        &lacking(radeon(System::Linux), &["gfx1030"]),
        CODE,
        "VERSION=10.3.0",
    );
    expect(
        &lacking(radeon(System::Linux), &["gfx1100"]),
        CODE,
        "has one.",
    );
    expect(
        &lacking(radeon(System::Windows), &["gfx1030"]),
        CODE,
        "has one.",
    );

    let mut overridden = lacking(radeon(System::Linux), &["gfx1031"]);
    overridden.listing.gpus[0].arch = "gfx1030".into();
    overridden
        .variables
        .0
        .insert(OVERRIDE.into(), "10.3.0".into());
    expect(&overridden, CODE, "unset HSA_OVERRIDE_GFX_VERSION");
}
