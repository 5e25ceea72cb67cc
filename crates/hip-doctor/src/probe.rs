//! What a child process does with HIP. The parent never loads it.

use std::ffi::{c_void, CString, OsString};
use std::fs;
use std::ptr::{addr_of_mut, null_mut};

use rocm_hip_sys::rtc::Program;
use rocm_hip_sys::{self as hip, check, ErrorKind};
use serde::{Deserialize, Serialize};

use crate::facts::REFERENCE_ARCH;
use crate::gpu::Gpu;
use crate::library::Library;
use crate::search::Search;
use crate::Fallible;

const KERNEL: &str = r#"
extern "C" __global__ void triple(const int* in, int* out) {
    out[threadIdx.x] = 3 * in[threadIdx.x] + 1;
}
"#;
const COUNT: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub enum Probe {
    /// Lists the GPUs, with the usual runtime or with the one in the file `runtime`.
    List { runtime: Option<OsString> },
    /// Looks for ROCm's other libraries.
    Libraries,
    /// Compiles the test kernel for [`REFERENCE_ARCH`].
    CompileKernel,
    /// Compiles the test kernel for a GPU, runs it there and checks its values.
    RunKernel { device: i32 },
    /// Loads the code object `file` on a GPU, or else the test kernel.
    LoadModule { file: Option<OsString>, device: i32 },
    /// Compiles with hiprtc into the file `out`, and answers with the log.
    Compile {
        source: String,
        arch: String,
        options: Vec<String>,
        out: OsString,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Load,
    Compile,
    Launch,
    Check,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    NotStarted,
    NoRuntime,
    NoHiprtc,
    Error,
    Crash,
    Hang,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub step: Step,
    pub ending: Ending,
    pub detail: String,
}

impl Failure {
    /// The rest of a sentence that begins with what failed.
    pub fn predicate(&self) -> String {
        let verb = match self.ending {
            Ending::Crash => "ended the process",
            Ending::Hang => "hung",
            _ => "failed",
        };
        format!("{verb}: {}", self.detail)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Begins(Step),
    Searched(Box<Search>),
    Gpus(Vec<Gpu>),
    Library(Library),
    /// The warnings of a compilation that succeeded.
    Log(String),
    Ends(Result<(), (Ending, String)>),
}

impl Probe {
    pub fn run(&self, tell: fn(Answer)) {
        let result = self.steps(tell).map_err(|error| {
            let ending = match error.downcast_ref().map(hip::Error::kind) {
                Some(ErrorKind::NoRuntime) => Ending::NoRuntime,
                Some(ErrorKind::NoHiprtc) => Ending::NoHiprtc,
                _ => Ending::Error,
            };
            (ending, error.to_string())
        });
        tell(Answer::Ends(result));
    }

    fn steps(&self, tell: fn(Answer)) -> Fallible<()> {
        let runtime = match self {
            Self::List {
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
        match self {
            Self::List { .. } => tell(Answer::Gpus(hip::devices()?.iter().map(Gpu::of).collect())),
            Self::Libraries => {
                for library in hip::library::known() {
                    tell(Answer::Library(Library::find(runtime, library.name())));
                }
            }
            Self::Compile {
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
            Self::CompileKernel => drop(compile_kernel(REFERENCE_ARCH, tell)?),
            Self::RunKernel { device } => run_kernel(*device, tell)?,
            Self::LoadModule { file, device } => {
                let code = match file {
                    Some(file) => fs::read(file)?,
                    None => compile_kernel(&arch_of(*device)?, tell)?,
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
}

fn compile_kernel(arch: &str, tell: fn(Answer)) -> Fallible<Vec<u8>> {
    tell(Answer::Begins(Step::Compile));
    Ok(hip::compile_source(KERNEL, arch, &["-O3"])?)
}

fn arch_of(device: i32) -> Fallible<String> {
    let gpu = hip::devices()?
        .into_iter()
        .find(|gpu| gpu.index() == device);
    Ok(gpu.ok_or("HIP no longer lists the GPU")?.arch().to_owned())
}

fn run_kernel(device: i32, tell: fn(Answer)) -> Fallible<()> {
    let code = compile_kernel(&arch_of(device)?, tell)?;
    tell(Answer::Begins(Step::Launch));
    let input = std::array::from_fn(|index| 1000 - 7 * index as i32);
    let output = launch(&code, device, &input)?;
    tell(Answer::Begins(Step::Check));
    match (0..COUNT)
        .filter(|&i| output[i] != 3 * input[i] + 1)
        .count()
    {
        0 => Ok(()),
        wrong => Err(format!("{wrong} of {COUNT} values are wrong").into()),
    }
}

/// Frees nothing: the process ends next.
fn launch(code: &[u8], device: i32, input: &[i32; COUNT]) -> Fallible<[i32; COUNT]> {
    let (name, bytes, mut output) = (
        CString::new("triple")?,
        std::mem::size_of_val(input),
        [0; COUNT],
    );
    let (mut module, mut kernel, mut from, mut to) =
        (null_mut(), null_mut(), null_mut(), null_mut());
    // SAFETY: `code` is hiprtc's, all four buffers hold `bytes` bytes, and the kernel takes two
    // pointers, to one number for each of its `COUNT` threads.
    unsafe {
        check(hip::hipSetDevice(device))?;
        check(hip::hipModuleLoadData(&mut module, code.as_ptr().cast()))?;
        check(hip::hipModuleGetFunction(
            &mut kernel,
            module,
            name.as_ptr(),
        ))?;
        // The output starts as zeroes, so that an earlier run's values cannot pass for this one's.
        for (buffer, values) in [(&mut from, input), (&mut to, &output)] {
            check(hip::hipMalloc(buffer, bytes))?;
            check(hip::hipMemcpy(
                *buffer,
                values.as_ptr().cast(),
                bytes,
                hip::hipMemcpyHostToDevice,
            ))?;
        }
        let mut arguments: [*mut c_void; 2] = [addr_of_mut!(from).cast(), addr_of_mut!(to).cast()];
        #[rustfmt::skip]
        check(hip::hipModuleLaunchKernel(
            kernel, 1, 1, 1, COUNT as u32, 1, 1, 0, null_mut(), arguments.as_mut_ptr(), null_mut(),
        ))?;
        check(hip::hipMemcpy(
            output.as_mut_ptr().cast(),
            to,
            bytes,
            hip::hipMemcpyDeviceToHost,
        ))?;
    }
    Ok(output)
}
