//! Uses rocm-libs-sys as its arguments say, and prints what happened.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use rocm_hip_sys::{hipFloatComplex, hipStream_t, Error, Library, HIP_R_16BF, HIP_R_16F};
use rocm_libs_sys::{
    hipblas, hipblaslt, hipfft, hiprand, hipsolver, hipsparse, miopen, rccl, rocblas, roctx,
};

type Load = fn() -> Result<Library, Error>;
type CheckFunction = fn(&'static str) -> Result<(), Error>;

macro_rules! modules {
    ($($module:ident),*) => { [$((stringify!($module), $module::load as Load, $module::check_function as CheckFunction)),*] };
}

const MODULES: [(&str, Load, CheckFunction); 10] = modules![
    hipblas, hipblaslt, hipfft, hiprand, hipsolver, hipsparse, miopen, rccl, rocblas, roctx
];

fn main() {
    for step in std::env::args().skip(1) {
        let (step, argument) = step.split_once('=').unwrap_or((&step, ""));
        match step {
            "load" => load(argument),
            "functions" => check_functions(argument),
            "call" => call_each_library(),
            "gemm" => gemm(),
            "half" => pass_halves_by_value(),
            _ => panic!("no step is named {step}"),
        }
    }
}

fn module(name: &str) -> (&'static str, Load, CheckFunction) {
    let found = MODULES.into_iter().find(|(module, ..)| *module == name);
    found.expect("the module exists")
}

fn load(name: &str) {
    match module(name).1() {
        Ok(library) => println!("{name} is {}", library.path().display()),
        Err(error) => println!("{name} fails with {:?}: {error}", error.kind()),
    }
}

/// Each line of the file names a module and a function.
fn check_functions(path: &str) {
    let lines = std::fs::read_to_string(path).unwrap().leak().lines();
    for (name, function) in lines.filter_map(|line| line.split_once(' ')) {
        if let Err(error) = module(name).2(function) {
            println!("{function} fails with {:?}: {error}", error.kind());
        }
    }
}

/// Makes a call, and prints its status and what `check` says of it.
macro_rules! report {
    ($module:ident::$function:ident($($argument:expr),*)) => {{
        let status = $module::$function($($argument),*);
        let checked = $module::check(status).map_err(|error| error.to_string());
        println!("{} = {status:?}, {checked:?}", stringify!($function));
    }};
}

/// Only for libraries that are absent or mocks.
fn call_each_library() {
    // SAFETY: no real library reads these arguments.
    unsafe {
        report!(hipblas::hipblasCreate(null_mut()));
        report!(hipblaslt::hipblasLtCreate(null_mut()));
        report!(hipfft::hipfftCreate(null_mut()));
        report!(hiprand::hiprandGetVersion(null_mut()));
        report!(hipsolver::hipsolverCreate(null_mut()));
        report!(hipsparse::hipsparseCreate(null_mut()));
        report!(miopen::miopenCreate(null_mut()));
        report!(rccl::ncclGetVersion(null_mut()));
        report!(rocblas::rocblas_create_handle(null_mut()));
        roctx::roctxMark(null());
        println!("roctxRangePop = {}", roctx::roctxRangePop());
        println!("roctxRangeStart = {}", roctx::roctxRangeStart(null()));
        let text = hipblas::hipblasStatusToString(hipblas::hipblasStatus_t(77));
        println!("hipblasStatusToString = {:?}", CStr::from_ptr(text));
    }
}

/// Only for a mock, which prints the arguments that reach it.
fn gemm() {
    use hipblas::{HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT, HIPBLAS_OP_N, HIPBLAS_OP_T};
    // SAFETY: the mock follows no pointer.
    unsafe {
        report!(hipblas::hipblasGemmEx(
            null_mut(),
            HIPBLAS_OP_N,
            HIPBLAS_OP_T,
            3,
            5,
            7,
            null(),
            null(),
            HIP_R_16F,
            3,
            null(),
            HIP_R_16F,
            5,
            null(),
            null_mut(),
            HIP_R_16BF,
            3,
            HIPBLAS_COMPUTE_32F,
            HIPBLAS_GEMM_DEFAULT
        ));
        report!(hipblas::hipblasSetWorkspace(null_mut(), null_mut(), 0));
    }
}

/// In C++ `__half` is a class, which a wrong declaration would pass in other registers.
fn pass_halves_by_value() {
    use hiprand::*;
    let (mut generator, mut numbers) = (null_mut(), [__half::default(); 8]);
    let (thousand, one) = (__half { __x: 0x63d0 }, __half { __x: 0x3c00 });
    // SAFETY: the length is that of the array, which is read only after the device is idle.
    unsafe {
        check(hiprandCreateGeneratorHost(
            &mut generator,
            HIPRAND_RNG_PSEUDO_PHILOX4_32_10,
        ))
        .unwrap();
        check(hiprandGenerateNormalHalf(
            generator,
            numbers.as_mut_ptr(),
            numbers.len(),
            thousand,
            one,
        ))
        .unwrap();
        rocm_hip_sys::check(rocm_hip_sys::hipDeviceSynchronize()).unwrap();
    }
    // Between 512 and 1024, a half counts in steps of 0.5.
    let values = numbers.map(|number| 512.0 + (f32::from(number.__x) - f32::from(0x6000u16)) / 2.0);
    println!(
        "halves: {}",
        values.map(|value| value.to_string()).join(" ")
    );
}

/// That this compiles shows that no cast is needed between the crates or between the modules.
#[allow(dead_code)]
unsafe fn shared_types(stream: hipStream_t, complex: *const hipFloatComplex) {
    let _: hipblaslt::hipblasStatus_t = hipblas::HIPBLAS_STATUS_SUCCESS;
    let _: hipsolver::hipsolverFillMode_t = hipblas::HIPBLAS_FILL_MODE_LOWER;
    let _: *const rocblas::rocblas_float_complex = complex;
    let _: *const hipfft::hipfftComplex = complex;
    // SAFETY: nothing calls this function.
    unsafe {
        let _ = rocblas::rocblas_set_stream(null_mut(), stream);
        let _ = miopen::miopenSetStream(null_mut(), stream);
        let _ = hipblas::hipblasScnrm2(null_mut(), 1, complex, 1, null_mut());
    }
}
