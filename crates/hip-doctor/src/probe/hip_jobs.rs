//! What a child does with HIP for each probe.

use std::fs;
use std::path::Path;
use std::ptr::null_mut;

use rocm_hip_sys::rtc::Program;
use rocm_hip_sys::{self as hip, check, ErrorKind};

use super::protocol::{Answer, Ending, Probe, Step, Tell, REFERENCE_ARCH};
use super::{hsa, library_jobs, test_kernel};
use crate::gpu::Gpu;
use crate::library_fit::Library;
use crate::outcome::Fallible;
use crate::search_result::Search;

pub fn run(probe: &Probe, tell: Tell) {
    let result = steps(probe, tell).map_err(|error| {
        let ending = match error.downcast_ref().map(hip::Error::kind) {
            Some(ErrorKind::NoRuntime) => Ending::NoRuntime,
            Some(ErrorKind::NoHiprtc) => Ending::NoHiprtc,
            Some(ErrorKind::AbiMismatch) => Ending::OtherAbi,
            _ => Ending::Error,
        };
        (ending, error.to_string())
    });
    tell(Answer::Ends(result));
}

fn steps(probe: &Probe, tell: Tell) -> Fallible<()> {
    // Some releases get their libraries opened with the runtime, where one's crash would spoil every probe.
    let library = match probe {
        Probe::TryLibrary { job, .. } => Some(job.name()),
        _ => None,
    };
    hip::library::declare_only(library.as_deref());
    let runtime = match probe {
        Probe::List {
            runtime: Some(file),
        } => hip::load_from(file),
        _ => hip::load(),
    };
    let trace = runtime
        .as_ref()
        .map_or_else(hip::Error::trace, |runtime| Some(runtime.trace()));
    if let Some(trace) = trace {
        tell(Answer::Searched(Box::new(Search::of(trace))));
    }
    let runtime = runtime?;
    match probe {
        Probe::List { .. } => list(tell)?,
        Probe::Libraries => {
            for library in hip::library::known() {
                tell(Answer::Library(Library::find(runtime, library)));
            }
        }
        Probe::TryLibrary { job, devices, runs } => {
            library_jobs::try_library(*job, devices, *runs, tell)?
        }
        Probe::Compile {
            source,
            arch,
            options,
            out,
        } => {
            tell(Answer::Begins(Step::Compile));
            let compiled = Program::new(source).options(options).compile(arch)?;
            fs::write(out, compiled.code())?;
            tell(Answer::Log(compiled.log().to_owned()));
        }
        Probe::CompileKernel => drop(test_kernel::compile(REFERENCE_ARCH, tell)?),
        Probe::RunKernel { device } => test_kernel::run(*device, tell)?,
        Probe::LoadModule { file, device } => {
            let code = match file {
                Some(file) => fs::read(file)?,
                None => test_kernel::compile_for(*device, tell)?,
            };
            // SAFETY: it takes a number.
            check(unsafe { hip::hipSetDevice(*device) })?;
            tell(Answer::Begins(Step::Launch));
            // SAFETY: the code outlives the call. If it is so damaged that HIP crashes, this
            // process exists to find that out. `hipModuleLoad` would not do: that of HIP 6.3
            // aborts on a bundle for another GPU.
            check(unsafe { hip::hipModuleLoadData(&mut null_mut(), code.as_ptr().cast()) })?;
        }
    }
    Ok(())
}

fn list(tell: Tell) -> Fallible<()> {
    let is_wsl = Path::new("/dev/dxg").exists();
    if let Some(support) = is_wsl.then(hsa::wsl_support).flatten() {
        tell(Answer::Wsl(support));
    }
    tell(Answer::Version(hip::load()?.version().to_string()));
    tell(Answer::Gpus(hip::devices()?.iter().map(Gpu::of).collect()));
    Ok(())
}
