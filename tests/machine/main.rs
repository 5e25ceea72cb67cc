//! Tests this machine's own HIP installation and GPUs. What the machine lacks shows as ignored.

mod gpu;
mod installation;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

type Outcome = Result<(), Failed>;

/// Something that a test needs. The error says why the machine lacks it.
type Need = fn() -> Result<(), String>;

fn runtime() -> Result<(), String> {
    rocm_hip_sys::load().map(drop).map_err(first_line)
}

fn headers() -> Result<(), String> {
    runtime()?;
    rocm_hip_sys::get_hip_include_path()
        .map(drop)
        .map_err(first_line)
}

fn hiprtc() -> Result<(), String> {
    let runtime = rocm_hip_sys::load().map_err(first_line)?;
    let library = runtime.installation().hiprtc_library();
    library
        .map(drop)
        .ok_or("the installation has no hiprtc".into())
}

/// Asks the runtime rather than looking for /dev/kfd, which WSL2 lacks.
fn gpu() -> Result<(), String> {
    runtime()?;
    match rocm_hip_sys::devices() {
        Ok(devices) if devices.is_empty() => Err("HIP finds no GPU".into()),
        // A runtime that cannot list its devices fails the tests instead of hiding them.
        _ => Ok(()),
    }
}

fn gpu_and_hiprtc() -> Result<(), String> {
    gpu().and_then(|()| hiprtc())
}

fn first_line(error: impl ToString) -> String {
    error.to_string().lines().next().unwrap_or_default().into()
}

macro_rules! trials {
    ($is_listing:expr; $($need:ident: $($test:path),+;)*) => {
        vec![$($(trial(stringify!($test), $need, $test, $is_listing)),+),*]
    };
}

fn trial(name: &str, need: Need, test: fn() -> Outcome, is_listing: bool) -> Trial {
    let trial = Trial::ignorable_test(name, move || match need() {
        Ok(()) => test().map(|()| Completion::Completed),
        Err(reason) => Ok(Completion::ignored_with(reason)),
    });
    // nextest learns of ignored tests only from the list; `cargo test` can give the reason.
    trial.with_ignored_flag(is_listing && need().is_err())
}

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    let trials = trials! {
        arguments.list;
        runtime:
            installation::reports_its_version,
            installation::names_its_errors,
            installation::tells_which_functions_it_has;
        headers:
            installation::has_headers_of_its_version;
        hiprtc:
            installation::compiles_a_kernel,
            installation::compiles_on_several_threads,
            installation::gives_the_compilers_log,
            installation::refuses_an_unknown_architecture;
        gpu:
            gpu::lists_its_devices,
            gpu::tells_kinds_of_memory_apart,
            gpu::copies_on_the_threads_own_stream;
        gpu_and_hiprtc:
            gpu::launches_with_argument_pointers,
            gpu::launches_with_an_argument_buffer,
            gpu::launches_by_thread_count;
    };
    // HIP crashes if the process exits while a thread that used it is still ending, and the
    // harness does not wait for its workers. With one thread, it starts none.
    arguments.test_threads = Some(1);
    libtest_mimic::run(&arguments, trials).exit_code()
}
