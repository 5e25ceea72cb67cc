//! A small job for each library, on this machine's own ROCm and GPU, against a result from the CPU.
//! The jobs of libraries that the machine lacks show as ignored.

#[path = "../../examples/buffer/mod.rs"]
mod buffer;
mod values;

mod blas;
mod fft;
mod neural;
mod random;
mod ranges;
mod reduce;
mod solver;
mod sparse;

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use rocm_hip_sys::{Error, ErrorKind, Library};

type Outcome = Result<(), Failed>;

struct Job {
    name: &'static str,
    load: fn() -> Result<Library, Error>,
    gpus: usize,
    run: fn() -> Outcome,
}

macro_rules! jobs {
    ($($library:ident on $gpus:literal: $module:ident::$job:ident,)*) => {
        [$(Job {
            name: concat!(stringify!($library), "::", stringify!($job)),
            load: rocm_libs_sys::$library::load,
            gpus: $gpus,
            run: $module::$job,
        }),*]
    };
}

impl Job {
    /// Why this machine cannot run it. A library that is installed but unusable fails its job.
    fn reason_to_ignore(&self) -> Option<String> {
        let is_absent = |error: &Error| error.kind() == ErrorKind::NoLibrary;
        let absence = rocm_hip_sys::load().err();
        if let Some(error) = absence.or_else(|| (self.load)().err().filter(is_absent)) {
            return error.to_string().lines().next().map(str::to_owned);
        }
        let (found, needed) = (rocm_hip_sys::devices().ok()?.len(), self.gpus);
        (found < needed).then(|| format!("HIP finds {found} GPUs, and the job needs {needed}"))
    }

    fn into_trial(self, is_listing: bool) -> Trial {
        // nextest learns of ignored tests only from the list; `cargo test` can give the reason.
        let is_ignored = is_listing && self.reason_to_ignore().is_some();
        let trial = Trial::ignorable_test(self.name, move || match self.reason_to_ignore() {
            Some(reason) => Ok(Completion::ignored_with(reason)),
            None => (self.run)().map(|()| Completion::Completed),
        });
        trial.with_ignored_flag(is_ignored)
    }
}

fn main() -> ExitCode {
    // RCCL opens sockets, and a test has no business on the network.
    env::set_var("NCCL_SOCKET_IFNAME", "lo");
    env::set_var("NCCL_IB_DISABLE", "1");

    let jobs = jobs! {
        hipblas on 1: blas::sgemm,
        hipblas on 1: blas::gemm_ex_in_f16,
        rocblas on 1: blas::native_sgemm,
        hipblaslt on 1: blas::matmul_with_a_bias,
        hipfft on 1: fft::there_and_back,
        hiprand on 1: random::philox,
        hipsparse on 1: sparse::matrix_times_vector,
        hipsolver on 1: solver::cholesky,
        miopen on 1: neural::softmax,
        miopen on 1: neural::convolution,
        rccl on 2: reduce::all_reduce,
        roctx on 0: ranges::nested_ranges,
    };
    // HIP crashes if the process exits while a thread that used it is still ending, and the
    // harness does not wait for its workers. With one thread, it starts none.
    let mut arguments = Arguments::from_args();
    arguments.test_threads = Some(1);
    let trials = jobs.map(|job| job.into_trial(arguments.list));
    libtest_mimic::run(&arguments, trials.into()).exit_code()
}
