//! The calls to hiprtc.

use std::ffi::{c_char, c_int, CStr, CString};
use std::mem::transmute;
use std::sync::{PoisonError, RwLock};
use std::{panic, ptr, thread};

use super::compiled::Compiled;
use super::invalid::invalid;
use super::prepared::Input;
use super::{failure, trial};
use crate::loader::Address;
use crate::{check_hiprtc, hiprtcProgram, hiprtcResult, Error, Runtime};

/// clang recurses deeply on templates and long expressions, and counts on 8 MiB. A Rust thread has 2.
const STACK_BYTES: usize = 64 << 20;

/// Held for writing by whoever must be alone in hiprtc.
static IN_USE: RwLock<()> = RwLock::new(());

pub fn compile(runtime: &Runtime, input: &Input) -> Result<Compiled, Error> {
    failure::check_working_dir(runtime.installation().version())?;
    let work = || compile_on_this_thread(runtime, input);
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("hiprtc".to_owned());
        match builder.stack_size(STACK_BYTES).spawn_scoped(scope, work) {
            Ok(worker) => worker
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic)),
            // Most sources need little stack, so a process that is out of threads can still try.
            Err(_) => work(),
        }
    })
}

fn compile_on_this_thread(runtime: &Runtime, input: &Input) -> Result<Compiled, Error> {
    let alone = || IN_USE.write().unwrap_or_else(PoisonError::into_inner);
    let shared = || IN_USE.read().unwrap_or_else(PoisonError::into_inner);
    let needs_trial = trial::is_needed(input);
    // The hiprtc of HIP 5.2 crashes when two threads compile at once, and a forked process would
    // wait for ever on a lock that another thread held.
    let _turn = if runtime.installation().version().major() < 6 || needs_trial {
        (Some(alone()), None)
    } else {
        (None, Some(shared()))
    };

    let program = Handle::create(&input.source, input)?;
    input.target.check_known(runtime)?;
    if needs_trial {
        try_options(runtime, input)?;
    }
    for (_, expression) in &input.name_expressions {
        // SAFETY: the program exists, and hiprtc copies the C string.
        check_hiprtc(unsafe { crate::hiprtcAddNameExpression(program.0, expression.as_ptr()) })?;
    }

    let outcome = program.compile(&input.options);
    let log = program.log();
    if let Err(error) = outcome {
        return Err(failure::of_compilation(error, log, input, runtime));
    }
    let code = program.read(crate::hiprtcGetCodeSize, crate::hiprtcGetCode)?;
    if code.is_empty() {
        return Err(failure::no_code(log, input));
    }
    let mut symbols = Vec::new();
    for (key, expression) in &input.name_expressions {
        match program.lowered_name(expression) {
            Ok(name) => symbols.push((key.clone(), name)),
            Err(error) => return Err(failure::no_symbol(error, expression, runtime)),
        }
    }
    Ok(Compiled { code, symbols, log })
}

fn try_options(runtime: &Runtime, input: &Input) -> Result<(), Error> {
    type Compile = unsafe extern "C" fn(hiprtcProgram, c_int, *const *const c_char) -> hiprtcResult;

    // Looked up before the fork, because the loader may refuse to work after it.
    let address = runtime.address("hiprtcCompileProgram")?;
    let small = Handle::create(&trial::source(), input)?;
    let (count, options) = pointers(&input.options)?;
    // SAFETY: the function has had this signature in every HIP. The program exists, and the list
    // leads to `count` C strings.
    trial::run(input, || unsafe {
        transmute::<Address, Compile>(address)(small.0, count, options.as_ptr());
    })
}

/// A `hiprtcProgram` that exists.
struct Handle(hiprtcProgram);

type GetSize = unsafe extern "C" fn(hiprtcProgram, *mut usize) -> hiprtcResult;
type GetBytes = unsafe extern "C" fn(hiprtcProgram, *mut c_char) -> hiprtcResult;

impl Handle {
    fn create(source: &CStr, input: &Input) -> Result<Self, Error> {
        let (count, mut names, mut texts) = (count(input.headers.len())?, Vec::new(), Vec::new());
        for (name, text) in &input.headers {
            names.push(name.as_ptr());
            texts.push(text.as_ptr());
        }
        let mut program = ptr::null_mut();
        // SAFETY: every text is a C string, and both lists lead to `count` of them.
        check_hiprtc(unsafe {
            crate::hiprtcCreateProgram(
                &mut program,
                source.as_ptr(),
                input.temporary_name.as_ptr(),
                count,
                texts.as_mut_ptr(),
                names.as_mut_ptr(),
            )
        })?;
        Ok(Self(program))
    }

    fn compile(&self, options: &[CString]) -> Result<(), Error> {
        let (count, mut options) = pointers(options)?;
        // SAFETY: the program exists, and the list leads to `count` C strings.
        check_hiprtc(unsafe { crate::hiprtcCompileProgram(self.0, count, options.as_mut_ptr()) })
    }

    fn log(&self) -> String {
        let bytes = self.read(crate::hiprtcGetProgramLogSize, crate::hiprtcGetProgramLog);
        String::from_utf8_lossy(&bytes.unwrap_or_default()).replace('\0', "")
    }

    fn lowered_name(&self, expression: &CStr) -> Result<CString, Error> {
        let mut name = ptr::null();
        // SAFETY: the program exists. On success `name` is a C string that lives as long as it does.
        unsafe {
            let status = crate::hiprtcGetLoweredName(self.0, expression.as_ptr(), &mut name);
            check_hiprtc(status)?;
            if name.is_null() {
                check_hiprtc(crate::HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID)?;
            }
            Ok(CStr::from_ptr(name).to_owned())
        }
    }

    fn read(&self, get_size: GetSize, get_bytes: GetBytes) -> Result<Vec<u8>, Error> {
        let mut size = 0;
        // SAFETY: the program exists, and only the size is written.
        check_hiprtc(unsafe { get_size(self.0, &mut size) })?;
        // One byte more, since releases differ on whether a log's size counts its NUL.
        let mut bytes = vec![0u8; size + 1];
        // SAFETY: the buffer has room for the size that hiprtc asked for.
        check_hiprtc(unsafe { get_bytes(self.0, bytes.as_mut_ptr().cast()) })?;
        bytes.truncate(size);
        Ok(bytes)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the program exists, and is not used again.
        let _ = unsafe { crate::hiprtcDestroyProgram(&mut self.0) };
    }
}

fn pointers(texts: &[CString]) -> Result<(c_int, Vec<*const c_char>), Error> {
    let pointers = texts.iter().map(|text| text.as_ptr()).collect();
    Ok((count(texts.len())?, pointers))
}

fn count(length: usize) -> Result<c_int, Error> {
    c_int::try_from(length)
        .map_err(|_| invalid("there are more options or headers than hiprtc takes"))
}
