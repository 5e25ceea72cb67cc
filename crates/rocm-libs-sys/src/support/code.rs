//! Which GPUs the code inside a library runs on.

use std::ptr::null_mut;
use std::thread;

use rocm_hip_sys::gfx::releases;
use rocm_hip_sys::{hipModuleLoadData, hipModuleUnload, hipSetDevice, hipSuccess, Device, Library};

use super::advice::{self, Product};
use super::fat_binary::FatBinary;
use super::fault::Fault;

pub struct Code {
    library: Library,
    binary: FatBinary,
    targets: Vec<String>,
}

impl Code {
    pub fn of(library: Library) -> Option<Self> {
        let binary = FatBinary::of(library.path())?;
        let targets = binary.targets();
        Some(Self {
            library,
            binary,
            targets,
        })
    }

    /// Whether HIP takes the code of another processor for `gpu`, as some distributions' builds do.
    pub fn serves_as_relative(&self, gpu: &Device) -> bool {
        !self.targets.is_empty() && !self.names(gpu) && self.hip_accepts(gpu)
    }

    /// For each of `gpus`, what is wrong.
    pub fn faults(&self, product: Product, gpus: &[Device]) -> Vec<Option<Fault>> {
        let mut lacking = Vec::new();
        for gpu in gpus {
            if !self.names(gpu) && !self.hip_accepts(gpu) {
                lacking.push(gpu);
            }
        }
        let mut processors = Vec::new();
        for target in &self.targets {
            processors.push(target.split(':').next().unwrap_or_default().to_owned());
        }
        let mut faults = Vec::new();
        for gpu in gpus {
            let own = lacking.iter().find(|other| other.index() == gpu.index());
            let cause = own.or_else(|| lacking.iter().find(|other| self.is_lost_on(gpu, other)));
            faults.push(cause.map(|cause| {
                let mut fault =
                    format!("{} has no code for {}", product.title, advice::named(cause));
                if own.is_none() {
                    fault += &format!(
                        ", so HIP has not loaded it for {} either",
                        advice::named(gpu)
                    );
                }
                advice::with_ways_out(fault, product, cause, &processors, &lacking)
            }));
        }
        faults
    }

    fn names(&self, gpu: &Device) -> bool {
        self.targets.iter().any(|target| {
            let mut parts = target.split(':');
            parts.next() == Some(gpu.arch())
                && parts.all(|feature| gpu.target_id().contains(feature))
        })
    }

    /// HIP's own answer covers generic targets and patched builds. A thread asks, because the answer
    /// changes the current device and the last error.
    fn hip_accepts(&self, gpu: &Device) -> bool {
        let (code, device) = (self.binary.bytes(), gpu.index());
        // SAFETY: the bytes begin with a bundle that HIP has already taken from the loaded library.
        let is_refused = || unsafe {
            let mut module = null_mut();
            if hipSetDevice(device) != hipSuccess {
                return false;
            }
            match hipModuleLoadData(&mut module, code.as_ptr().cast()) {
                hipSuccess => drop(hipModuleUnload(module)),
                status => return status != rocm_hip_sys::hipErrorOutOfMemory,
            }
            false
        };
        thread::scope(|scope| {
            let thread = thread::Builder::new().spawn_scoped(scope, is_refused);
            !thread.is_ok_and(|thread| thread.join().unwrap_or(false))
        })
    }

    /// Whether HIP has dropped the code of `gpu` because there is none for `lacking`.
    fn is_lost_on(&self, gpu: &Device, lacking: &Device) -> bool {
        let Ok(hip) = rocm_hip_sys::load() else {
            return false;
        };
        let hip = releases::of(hip.installation().version());
        // AMD mended it in 7.14. HIP 6 reads a compressed bundle in another way.
        let stops_at_first = hip < (7, 14) && (hip >= (7, 0) || !self.binary.is_compressed());
        stops_at_first && lacking.index() < gpu.index()
            || hip == (6, 4) && self.library.came_after_hip_started()
    }
}
