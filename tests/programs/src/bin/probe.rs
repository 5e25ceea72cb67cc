//! Carries out its arguments in order, and prints what each one shows as `name: value`.

use std::ffi::{c_char, CStr};
use std::ptr::{null, null_mut};
use std::sync::Barrier;

use rocm_hip_sys::*;

fn main() {
    for argument in std::env::args().skip(1) {
        let (step, value) = argument.split_once('=').unwrap_or((&argument, ""));
        println!("{step}: {}", carry_out(step, value));
    }
}

fn carry_out(step: &str, value: &str) -> String {
    match step {
        "bindings" => format!("{HIP_VERSION_MAJOR}.{HIP_VERSION_MINOR}"),
        "available" => is_available().to_string(),
        "load" => shown(load().map(described)),
        "load-from" => with_kind(load_from(value).map(described)),
        "if-in-process" => {
            shown(load_if_in_process().map(|held| held.map_or("none".into(), described)))
        }
        "library" => {
            let library = load().and_then(|runtime| runtime.open_library(value));
            with_kind(library.map(|library| library.path().display()))
        }
        "devices" => shown(
            devices().map(|devices| Vec::from_iter(devices.iter().map(Device::arch)).join(" ")),
        ),
        "memory-kind" => shown(memory_kind(&0).map(|kind| format!("{kind:?}"))),
        "include" => shown(get_hip_include_path()),
        "usable" => shown(
            load()
                .and_then(|runtime| runtime.check_function(value))
                .map(|()| "yes"),
        ),
        "compile" => shown(compile_source("__global__ void f() {}", value, &[]).map(|_| "done")),
        "call" => call(value),
        "on-thread" => std::thread::scope(|scope| scope.spawn(|| call(value)).join().unwrap()),
        "race" => race(),
        "is-mapped" => std::fs::read_to_string("/proc/self/maps")
            .unwrap()
            .contains("libamdhip64")
            .to_string(),
        "set" => {
            let (name, value) = value.split_once('=').unwrap();
            std::env::set_var(name, value);
            name.to_owned()
        }
        "open" => {
            // SAFETY: the tests name a HIP runtime, which stays loaded.
            std::mem::forget(unsafe { libloading::Library::new(value) }.unwrap());
            value.to_owned()
        }
        #[cfg(unix)]
        "open-global" => {
            use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
            // SAFETY: the tests name a mock, which stays loaded.
            std::mem::forget(
                unsafe { Library::open(Some(value), RTLD_NOW | RTLD_GLOBAL) }.unwrap(),
            );
            value.to_owned()
        }
        _ => panic!("unknown step {step}"),
    }
}

fn described(runtime: &Runtime) -> String {
    let library = runtime.installation().runtime_library().display();
    format!("HIP {} from {library}", runtime.version())
}

fn with_kind(result: Result<impl ToString, Error>) -> String {
    result.map_or_else(
        |error| format!("{:?}: {error}", error.kind()),
        |value| value.to_string(),
    )
}

fn shown(result: Result<impl ToString, impl ToString>) -> String {
    result.map_or_else(
        |error| format!("error: {}", error.to_string()),
        |value| value.to_string(),
    )
}

fn call(function: &str) -> String {
    let status = |status| shown(check(status).map(|()| "success"));
    // SAFETY: every pointer is to a live value of the right type, or null where HIP allows that.
    // Each text is a static C string.
    unsafe {
        let text = |text: *const c_char| CStr::from_ptr(text).to_string_lossy().into_owned();
        match function {
            "hipInit" => status(hipInit(0)),
            "hipGetDeviceCount" => status(hipGetDeviceCount(&mut 0)),
            "hipGetErrorName" => text(hipGetErrorName(hipErrorOutOfMemory)),
            "hipGetErrorString" => text(hipGetErrorString(hipErrorOutOfMemory)),
            "hiprtcGetErrorString" => text(hiprtcGetErrorString(HIPRTC_ERROR_COMPILATION)),
            "hiprtcVersion" => {
                shown(check_hiprtc(hiprtcVersion(&mut 0, &mut 0)).map(|()| "success"))
            }
            "hipGetStreamDeviceId" => hipGetStreamDeviceId(null_mut()).to_string(),
            "hipGetDeviceProperties" => {
                let mut properties = hipDeviceProp_t::default();
                let outcome = check(hipGetDeviceProperties(&mut properties, 0));
                shown(outcome.map(|()| text(properties.gcnArchName.as_ptr())))
            }
            "hipPointerGetAttributes" => {
                let mut memory = null_mut();
                check(hipMalloc(&mut memory, 64)).unwrap();
                status(hipPointerGetAttributes(&mut Default::default(), memory))
            }
            "hipDrvGetErrorString" => {
                let mut message = null();
                format!(
                    "{}, {}",
                    hipDrvGetErrorString(hipErrorOutOfMemory, &mut message),
                    text(message)
                )
            }
            _ => panic!("unknown function {function}"),
        }
    }
}

/// Makes the process's first calls on many threads at once, and lists their distinct answers.
fn race() -> String {
    const THREADS: usize = 32;
    let calls = [
        "hipGetErrorName",
        "hiprtcVersion",
        "hipGetErrorString",
        "hipInit",
    ];
    let start = Barrier::new(THREADS);
    let mut answers: Vec<String> = std::thread::scope(|scope| {
        let first_call = |function| {
            start.wait();
            format!("{function} {}", call(function).lines().next().unwrap())
        };
        let spawn = |function| scope.spawn(move || first_call(function));
        let threads: Vec<_> = calls.into_iter().cycle().take(THREADS).map(spawn).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    answers.sort();
    answers.dedup();
    answers.join(" | ")
}
