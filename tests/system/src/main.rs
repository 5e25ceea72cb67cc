//! The tests that need real HIP releases, other compilers or packages of their own.

mod harness;
mod support;

mod abi;
mod anywhere;
mod burn;
mod cargo_directives;
mod cubecl;
mod doctor;
mod exports;
mod features;
mod generated;
mod gpu_faults;
mod hardware;
mod instructions;
mod kernel_build;
mod launch;
mod libraries;
mod library_jobs;
mod loader;
mod newer_hip;
mod publish;
mod rtc;
mod safe_layer;
mod smollm;
mod software_gpu;
mod windows;

use std::process::ExitCode;

use harness::Suite;

fn main() -> anyhow::Result<ExitCode> {
    Ok(harness::run(vec![
        Suite::quick("launch", launch::tests()),
        Suite::quick("loader", loader::tests()),
        Suite::quick("anywhere", anywhere::tests()),
        Suite::quick("exports", exports::tests()),
        Suite::slow("cubecl", cubecl::tests()).building_in("cubecl"),
        Suite::slow("abi", abi::tests()?).building_in("cross"),
        Suite::slow("windows", windows::tests()).building_in("cross"),
        Suite::slow("cargo_directives", cargo_directives::tests()),
        Suite::slow("doctor", doctor::tests()),
        Suite::slow("features", features::tests()),
        Suite::slow("generated", generated::tests()?),
        Suite::slow("gpu_faults", gpu_faults::tests()),
        Suite::slow("hardware", hardware::tests()),
        Suite::slow("instructions", instructions::tests()),
        Suite::slow("kernel_build", kernel_build::tests()),
        Suite::slow("libraries", libraries::tests()),
        Suite::slow("library_jobs", library_jobs::tests()),
        Suite::slow("loader", loader::slow_tests()),
        Suite::slow("newer_hip", newer_hip::tests()),
        Suite::slow("publish", publish::tests()),
        Suite::slow("rtc", rtc::tests()),
        Suite::slow("safe_layer", safe_layer::tests()),
        Suite::slow("software_gpu", software_gpu::tests()),
        Suite::slow("installed", software_gpu::installed::tests()).building_in("installed"),
        Suite::by_name_only("every_gpu", instructions::on_every_gpu()),
        Suite::by_name_only("every_gpu", gpu_faults::on_every_gpu()),
        Suite::by_name_only("every_gpu", library_jobs::on_every_gpu()),
        Suite::by_name_only("every_gpu", cubecl::on_every_gpu()).building_in("cubecl"),
        Suite::by_name_only("every_gpu", safe_layer::on_every_gpu()),
        Suite::by_name_only("smollm", smollm::tests()).building_in("smollm"),
        Suite::by_name_only("burn", burn::tests()).building_in("burn"),
    ]))
}
