//! Uses HIP around the ways in which a process forks, exits and unloads plugins:
//! `lifecycle SCENARIO [PLUGIN]`.

use std::ffi::c_uint;
use std::sync::OnceLock;
use std::{env, process, thread};

use libloading::Library;
use rocm_hip_sys::*;

type UseHip = extern "C" fn() -> c_uint;

static PLUGIN: OnceLock<UseHip> = OnceLock::new();

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["use"] => use_hip(),
        ["exit-from-worker"] => {
            use_hip();
            on_thread(|| {
                use_hip();
                process::exit(0)
            });
        }
        ["exit-handler-after-load"] => {
            on_thread(|| assert!(load().is_ok()));
            at_exit(use_hip);
            on_thread(|| use_hip_and_hiprtc());
            use_hip();
        }
        ["reopen-plugin", path] => {
            let (plugin, function) = open_plugin(path);
            on_thread(move || println!("plugin: {}", function()));
            plugin.close().unwrap();
            let (plugin, function) = open_plugin(path);
            println!("plugin: {}", function());
            plugin.close().unwrap();
        }
        ["early-exit-handler-calls-plugin", path] => {
            at_exit(call_plugin);
            let (plugin, function) = open_plugin(path);
            std::mem::forget(plugin);
            PLUGIN.get_or_init(|| function);
            call_plugin();
        }
        ["fork-during-load"] => fork_during_load(),
        _ => panic!("unknown scenario"),
    }
}

extern "C" fn use_hip() {
    let mut memory = std::ptr::null_mut();
    // SAFETY: `hipMalloc` writes only the pointer, which is freed once.
    let outcome =
        unsafe { check(hipMalloc(&mut memory, 64)).and_then(|()| check(hipFree(memory))) };
    println!("HIP: {:?}", outcome.map_err(|error| error.to_string()));
}

extern "C" fn use_hip_and_hiprtc() {
    use_hip();
    // SAFETY: it writes only the two numbers.
    println!("hiprtc: {}", unsafe { hiprtcVersion(&mut 0, &mut 0) });
}

extern "C" fn call_plugin() {
    println!("plugin: {}", PLUGIN.get().unwrap()());
}

fn on_thread(work: impl FnOnce() + Send + 'static) {
    thread::spawn(work).join().unwrap();
}

fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler takes nothing, and lives as long as the program.
    unsafe { libc::atexit(handler) };
}

fn open_plugin(path: &str) -> (Library, UseHip) {
    // SAFETY: the tests name the plugin of this package, whose function has this type.
    unsafe {
        let plugin = Library::new(path).unwrap();
        let function = *plugin.get(b"use_hip").unwrap();
        (plugin, function)
    }
}

/// The runtime is a mock whose initialiser makes the file `loading`, and waits for it to go.
fn fork_during_load() {
    let loading = thread::spawn(is_available);
    while !std::path::Path::new("loading").exists() {
        assert!(!loading.is_finished(), "the mock was not loaded");
        thread::yield_now();
    }
    let mut status = 0;
    // SAFETY: the child ends without returning, and `wait` writes only the status.
    unsafe {
        if libc::fork() == 0 {
            libc::alarm(60);
            println!("child: {}", check(hipInit(0)).unwrap_err());
            libc::_exit(0);
        }
        libc::wait(&mut status);
    }
    std::fs::remove_file("loading").unwrap();
    println!(
        "child's status: {status}, parent: {}",
        loading.join().unwrap()
    );
}
