//! Compiling source at run time with hiprtc.

use std::ffi::{c_char, c_int, CString};
use std::mem::transmute;
use std::ptr;
use std::sync::Mutex;

use crate::loader::Address;
use crate::{check_hiprtc, hiprtcProgram, loader, Error, ErrorKind};

/// Compiles HIP source to a code object for `hipModuleLoadData`.
///
/// `arch` is what [`Device::arch`](crate::Device::arch) gives, such as `gfx1100`; no GPU is needed.
/// `options` are clang's, one to an element: `["-O3", "-DTILE=16"]`. If the source does not
/// compile, the error holds the compiler's log.
///
/// ```no_run
/// let source = r#"extern "C" __global__ void fill(int* out) { out[threadIdx.x] = 42; }"#;
/// let code_object = rocm_hip_sys::compile_source(source, "gfx1100", &["-O3"])?;
/// # Ok::<(), rocm_hip_sys::Error>(())
/// ```
#[track_caller]
pub fn compile_source(source: &str, arch: &str, options: &[&str]) -> Result<Vec<u8>, Error> {
    let source = c_string(
        "the source",
        source.strip_prefix('\u{feff}').unwrap_or(source),
    )?;
    let arch = canonical_arch(arch)?;
    let mut arguments = vec![c_string(
        "the architecture",
        &format!("--offload-arch={arch}"),
    )?];
    for option in options {
        if option.starts_with("--offload-arch") || option.starts_with("--gpu-architecture") {
            return Err(invalid(format!(
                "give the architecture as `arch`, not as the option {option:?}"
            )));
        }
        arguments.push(c_string("an option", option)?);
    }
    let mut pointers = Vec::new();
    for argument in &arguments {
        pointers.push(argument.as_ptr());
    }
    let count = c_int::try_from(arguments.len())
        .map_err(|_| invalid("there are too many options".into()))?;
    let runtime = loader::load_once()?;
    runtime.check_function("hiprtcCreateProgram")?;
    // The hiprtc of HIP 5.2 crashes when two threads compile at once.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = (runtime.version().major() < 6).then(|| TURN.lock());

    let mut program = Program(ptr::null_mut());
    // SAFETY: both texts are C strings, and there are no headers to read.
    check_hiprtc(unsafe {
        let name = "kernel.hip\0".as_ptr().cast();
        crate::hiprtcCreateProgram(
            &mut program.0,
            source.as_ptr(),
            name,
            0,
            ptr::null_mut(),
            ptr::null_mut(),
        )
    })?;
    if compiler_knows(&arch) == Some(false) {
        let version = runtime.version();
        return Err(invalid(format!(
            "the compiler of HIP {version} does not know {arch}; check the name, or install a newer ROCm"
        )));
    }
    // SAFETY: the program exists, and `pointers` leads to `count` C strings.
    let status = unsafe { crate::hiprtcCompileProgram(program.0, count, pointers.as_mut_ptr()) };
    check_hiprtc(status).map_err(|error| {
        let log = program.read(crate::hiprtcGetProgramLogSize, crate::hiprtcGetProgramLog);
        let log = String::from_utf8_lossy(&log.unwrap_or_default()).replace('\0', "");
        error.with(|it| {
            it.message += format!(" for {arch}\n{log}").trim_end();
            it.log = Some(log);
        })
    })?;
    program.read(crate::hiprtcGetCodeSize, crate::hiprtcGetCode)
}

fn canonical_arch(arch: &str) -> Result<String, Error> {
    let name = arch.trim().to_ascii_lowercase();
    let is_plain = |c: &u8| c.is_ascii_alphanumeric() || matches!(c, b'+' | b'-' | b':');
    if name.starts_with("gfx") && name.as_bytes().iter().all(is_plain) {
        return Ok(name);
    }
    Err(invalid(format!(
        "{arch:?} is not one GPU architecture; give a name such as gfx1100, as Device::arch does"
    )))
}

/// Asks comgr, which hiprtc has loaded once a program exists. The hiprtc of HIP 5 and 6 corrupts
/// the heap when it is given an architecture that comgr does not know.
fn compiler_knows(arch: &str) -> Option<bool> {
    const SUCCESS: c_int = 0;
    type GetMetadata = unsafe extern "C" fn(*const c_char, *mut u64) -> c_int;
    type DestroyMetadata = unsafe extern "C" fn(u64) -> c_int;

    let comgr = loader::loaded()?.comgr()?;
    let get = comgr.symbol("amd_comgr_get_isa_metadata").ok()?;
    let destroy = comgr.symbol("amd_comgr_destroy_metadata").ok()?;
    let (name, mut metadata) = (CString::new(format!("amdgcn-amd-amdhsa--{arch}")).ok()?, 0);
    // SAFETY: both have had these signatures since comgr 2.0. The name is a C string, and the
    // handle is destroyed only if it was made.
    unsafe {
        let is_known =
            transmute::<Address, GetMetadata>(get)(name.as_ptr(), &mut metadata) == SUCCESS;
        if is_known {
            transmute::<Address, DestroyMetadata>(destroy)(metadata);
        }
        Some(is_known)
    }
}

fn c_string(what: &str, text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|error| {
        invalid(format!(
            "{what} holds a NUL at byte {}; remove it, or save the text as UTF-8",
            error.nul_position()
        ))
    })
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

struct Program(hiprtcProgram);

type GetSize = unsafe extern "C" fn(hiprtcProgram, *mut usize) -> crate::hiprtcResult;
type GetBytes = unsafe extern "C" fn(hiprtcProgram, *mut c_char) -> crate::hiprtcResult;

impl Program {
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

impl Drop for Program {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the program exists, and is not used again.
            let _ = unsafe { crate::hiprtcDestroyProgram(&mut self.0) };
        }
    }
}
