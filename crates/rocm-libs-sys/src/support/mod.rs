//! Whether a library serves a GPU. Where it does not, most of them would end the process.

mod advice;
mod causes;
mod code;
mod fat_binary;
mod fault;
mod gpus;
pub mod inspection;
mod needs;
mod part;
mod tensile;

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use rocm_hip_sys::library::Guard;
use rocm_hip_sys::{Error, ErrorKind};

use fault::OFF_SWITCH;
use part::Part;

/// The guard of one library.
#[derive(Debug)]
pub struct Support {
    title: &'static str,
}

/// hipRAND's functions also serve generators on the host, which need no GPU.
static HAS_DEVICE_GENERATOR: AtomicBool = AtomicBool::new(false);
const CREATE_DEVICE_GENERATOR: &str = "hiprandCreateGenerator";

impl Support {
    pub const fn of(title: &'static str) -> Self {
        Self { title }
    }

    /// Whether all of the library works on `device`.
    pub fn check_device(&self, device: c_int) -> Result<(), Error> {
        let count = gpus::listed()?.len();
        if usize::try_from(device).map_or(true, |device| device >= count) {
            let (title, kind) = (self.title, ErrorKind::UnsupportedGpu);
            let message = format!(
                "{title} cannot use GPU {device}: {}",
                advice::for_no_such_gpu(count)
            );
            return Err(Error::new(kind, message));
        }
        self.check_known_device(device)
    }

    /// Likewise, but leaves a device that does not exist for the library to refuse.
    pub fn check_known_device(&self, device: c_int) -> Result<(), Error> {
        check(needs::of_library(self.title), device)
    }
}

impl Guard for Support {
    fn watches(&self, function: &'static str) -> bool {
        if function == CREATE_DEVICE_GENERATOR {
            HAS_DEVICE_GENERATOR.store(true, Ordering::Relaxed);
        }
        let lacks_gpu =
            || needs::ANY_GPU.contains(&function) && gpus::listed().is_ok_and(<[_]>::is_empty);
        let parts = needs::of_function(self.title, function);
        // `admit` counts on every part having been judged.
        let count_failing = || parts.iter().filter(|part| part.fails_any_gpu()).count();
        !is_off() && (lacks_gpu() || count_failing() > 0)
    }

    fn admit(&self, function: &'static str) -> Result<(), Error> {
        let Some(device) = gpus::current() else {
            let message = format!(
                "{function} would end the process: {}",
                advice::for_no_such_gpu(0)
            );
            return Err(Error::new(ErrorKind::UnsupportedGpu, message));
        };
        let is_on_host = self.title == "hipRAND" && !HAS_DEVICE_GENERATOR.load(Ordering::Relaxed);
        if is_on_host || !part::has_any_fault(device) {
            return Ok(());
        }
        check(needs::of_function(self.title, function), device)
    }

    fn cause_of(&self, status: c_int) -> Option<String> {
        match self.title {
            "hipBLASLt" => Some(part::HIPBLASLT_DATA.fault_on(gpus::current()?)?.message),
            "MIOpen" => causes::of_miopen(status),
            "RCCL" => causes::of_rccl(status),
            _ => None,
        }
    }
}

fn check(parts: &[&'static Part], device: c_int) -> Result<(), Error> {
    for part in parts.iter().filter(|_| !is_off()) {
        if let Some(fault) = part.fault_on(device).map(|fault| fault.message) {
            let message =
                format!("{fault} If it works all the same, {OFF_SWITCH}=1 turns this check off.");
            return Err(Error::new(ErrorKind::UnsupportedGpu, message));
        }
    }
    Ok(())
}

fn is_off() -> bool {
    rocm_hip_sys::discover::is_switched_on(OFF_SWITCH)
}
