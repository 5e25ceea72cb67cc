//! The kernel driver: what each ioctl on `/dev/kfd` does.

mod abi;
mod buffers;
mod errno;
mod events;
pub mod file;
pub mod managed;
mod memory;
mod queues;
pub mod virtual_memory;

pub use errno::Errno;

use crate::gpu::clock;
use crate::gpu::events::EVENTS;
use errno::INVALID;
use std::ffi::c_void;

/// The first version on which the runtime offers the virtual memory API.
const VERSION: abi::Version = abi::Version {
    major: 1,
    minor: 15,
};
/// A value of GFX9's `GB_ADDR_CONFIG` register that the runtime's image library accepts.
const ADDRESS_CONFIG: u32 = 0x2a11_4042;

/// An ioctl's request code.
#[derive(Clone, Copy)]
pub struct Request(pub u32);

impl Request {
    pub fn is_for_kfd(self) -> bool {
        (self.0 >> 8) as u8 == b'K'
    }

    fn number(self) -> u8 {
        self.0 as u8
    }

    /// # Safety
    /// `argument` is null or points to as many bytes as the request says, for `'a`, and any bytes
    /// are a valid `T`.
    unsafe fn argument<'a, T>(self, argument: *mut c_void) -> Result<&'a mut T, Errno> {
        let bytes = (self.0 >> 16) & 0x3fff;
        if (bytes as usize) < size_of::<T>() {
            stop!(
                "the argument of ioctl {:#04x} has only {bytes} bytes",
                self.number()
            );
        }
        // SAFETY: the caller's promise, and a `T` fits.
        unsafe { argument.cast::<T>().as_mut() }.ok_or(Errno(libc::EFAULT))
    }
}

/// # Safety
/// `argument` and the pointers in it are what the real driver would need for `request`.
pub unsafe fn ioctl(request: Request, argument: *mut c_void) -> Result<(), Errno> {
    if file::is_forked() {
        stop!("using the GPU in a forked child is not modelled");
    }
    // SAFETY: each arm takes the argument as the plain data that `kfd_ioctl.h` gives its request,
    // and the caller vouches for the pointers inside.
    unsafe {
        match request.number() {
            abi::GET_VERSION => *request.argument(argument)? = VERSION,
            abi::GET_CLOCK_COUNTERS => *request.argument(argument)? = clock_counters(),
            abi::GET_TILE_CONFIG => tile_config(request.argument(argument)?),
            abi::SET_XNACK_MODE => xnack_mode(request.argument(argument)?)?,

            abi::GET_PROCESS_APERTURES_NEW => memory::apertures(request.argument(argument)?),
            abi::AVAILABLE_MEMORY => memory::available(request.argument(argument)?)?,
            abi::ALLOC_MEMORY_OF_GPU => memory::allocate(request.argument(argument)?)?,
            abi::FREE_MEMORY_OF_GPU => memory::free(*request.argument(argument)?)?,
            abi::MAP_MEMORY_TO_GPU => memory::set_mapped(request.argument(argument)?, true)?,
            abi::UNMAP_MEMORY_FROM_GPU => memory::set_mapped(request.argument(argument)?, false)?,
            abi::EXPORT_DMABUF => virtual_memory::export(request.argument(argument)?)?,
            abi::SVM => {
                // Its attributes follow it, so a reference would not reach them.
                request.argument::<abi::Svm>(argument)?;
                managed::attributes(argument.cast())?
            }

            abi::CREATE_QUEUE => queues::create(request.argument(argument)?)?,
            abi::DESTROY_QUEUE => queues::destroy(*request.argument(argument)?)?,

            abi::CREATE_EVENT => events::create(request.argument(argument)?)?,
            abi::DESTROY_EVENT => EVENTS
                .destroy(*request.argument(argument)?)
                .ok_or(INVALID)?,
            abi::SET_EVENT => EVENTS.set(*request.argument(argument)?).ok_or(INVALID)?,
            abi::RESET_EVENT => EVENTS.reset(*request.argument(argument)?).ok_or(INVALID)?,
            abi::WAIT_EVENTS => events::wait(request.argument(argument)?)?,

            // Page tables, caches, scratch, traps, debuggers and scheduling: nothing that the model has.
            abi::ACQUIRE_VM
            | abi::SET_MEMORY_POLICY
            | abi::SET_SCRATCH_BACKING_VA
            | abi::SET_TRAP_HANDLER
            | abi::RUNTIME_ENABLE
            | abi::UPDATE_QUEUE
            | abi::SET_CU_MASK => {}
            // Every queue reaches the counters of `isa::memory::grid_barrier`.
            abi::ALLOC_QUEUE_GWS => {}
            // ROCm 5.2 probes for it and does without.
            abi::DEBUG_TRAP => return Err(INVALID),
            number => stop!("ioctl {number:#04x} of /dev/kfd is not modelled"),
        }
    }
    Ok(())
}

fn clock_counters() -> abi::ClockCounters {
    let system = clock::system();
    abi::ClockCounters {
        gpu: clock::gpu(),
        cpu: system,
        system,
        system_hz: clock::SYSTEM_HZ,
    }
}

fn tile_config(config: &mut abi::TileConfig) {
    config.table_lengths = [0; 2];
    config.address_config = ADDRESS_CONFIG;
    (config.banks, config.ranks) = (0, 0);
}

/// A negative mode asks for the current one. The model cannot retry a page fault, so that is off.
fn xnack_mode(mode: &mut i32) -> Result<(), Errno> {
    if *mode > 0 {
        return Err(Errno(libc::EPERM));
    }
    *mode = 0;
    Ok(())
}
