//! Records the calls by which compiled kernels announce themselves, and replays them to HIP.
//!
//! clang makes those calls from static constructors. Loading HIP there would take away the program's
//! choice of runtime, so they wait until something else loads it. Only a `__managed__` variable
//! cannot wait.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::launch;
use crate::loader::{self, Address};
use crate::{hipChannelFormatDesc, hipChannelFormatKind, hipError_t, Runtime};

pub const REGISTER_MODULE: &str = "__hipRegisterFatBinary";
const REGISTER_KERNEL: &str = "__hipRegisterFunction";
const REGISTER_MANAGED: &str = "__hipRegisterManagedVar";

/// An address that is only passed on. As a number it can wait in a static.
type Pointer = usize;

/// A recorded call: the function's name, and how to call it with the module's real handle.
type Call = (&'static str, Box<dyn FnOnce(Address, Pointer) + Send>);

/// The device code of one source. clang's code knows it by its place in `MODULES`, counted from 1.
struct Module {
    state: State,
    waiting: Vec<Call>,
    first_kernel: Option<Pointer>,
    managed: Vec<Managed>,
}

#[derive(Clone, Copy)]
enum State {
    Recorded { fat_binary: Pointer },
    Registered { handle: Pointer },
    Unregistered,
}

/// Host code reaches a `__managed__` variable through `pointer`, which HIP fills in.
struct Managed {
    pointer: Pointer,
    own_storage: Pointer,
    size: usize,
}

static IS_WAITING: AtomicBool = AtomicBool::new(false);
static MODULES: Mutex<Vec<Module>> = Mutex::new(Vec::new());

fn modules() -> MutexGuard<'static, Vec<Module>> {
    MODULES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What takes the place of `name`, if static constructors call it.
pub fn recorder(name: &str) -> Option<*mut c_void> {
    Some(match name {
        REGISTER_MODULE => register_fat_binary as _,
        REGISTER_KERNEL => register_function as _,
        "__hipRegisterVar" => register_variable as _,
        REGISTER_MANAGED => register_managed_variable as _,
        "__hipRegisterSurface" => register_surface as _,
        "__hipRegisterTexture" => register_texture as _,
        "__hipUnregisterFatBinary" => unregister_fat_binary as _,
        "hipCreateChannelDesc" => create_channel_description as _,
        _ => return None,
    })
}

extern "C" fn register_fat_binary(fat_binary: Pointer) -> usize {
    let mut modules = modules();
    modules.push(Module {
        state: State::Recorded { fat_binary },
        waiting: Vec::new(),
        first_kernel: None,
        managed: Vec::new(),
    });
    modules.len()
}

/// Defines functions that record their call to HIP's function, which takes the module, a symbol and more.
macro_rules! recorders {
    ($($recorder:ident = $name:tt($symbol:ident: Pointer, $($parameter:ident: $type:ty),*);)*) => {$(
        extern "C" fn $recorder(module: usize, $symbol: Pointer, $($parameter: $type),*) {
            type Function = unsafe extern "C" fn(Pointer, Pointer, $($type),*);
            record(module, $symbol, ($name, Box::new(move |address, handle| {
                // SAFETY: the function has had these parameters in every HIP. The arguments are
                // clang's, and point to statics of a module that has not been unregistered.
                unsafe { transmute::<Address, Function>(address)(handle, $symbol, $($parameter),*) }
            })));
        }
    )*};
}

recorders! {
    register_function = REGISTER_KERNEL(
        stub: Pointer, host_name: Pointer, name: Pointer, thread_limit: c_uint,
        thread: Pointer, block: Pointer, block_size: Pointer, grid_size: Pointer, warp_size: Pointer
    );
    register_variable = "__hipRegisterVar"(
        variable: Pointer, host_name: Pointer, name: Pointer, is_extern: c_int, size: usize,
        is_constant: c_int, is_global: c_int
    );
    record_managed_variable = REGISTER_MANAGED(
        pointer: Pointer, initial_value: Pointer, name: Pointer, size: usize, alignment: c_uint
    );
    register_surface = "__hipRegisterSurface"(
        variable: Pointer, host_name: Pointer, name: Pointer, kind: c_int, is_extern: c_int
    );
    register_texture = "__hipRegisterTexture"(
        variable: Pointer, host_name: Pointer, name: Pointer, kind: c_int, is_normalized: c_int,
        is_extern: c_int
    );
}

/// HIP moves the variable, and what is written through its old address would be lost. So HIP is
/// loaded now, before any code has seen that address. Without HIP the variable stays where it is.
unsafe extern "C" fn register_managed_variable(
    number: usize,
    pointer: *mut Pointer,
    own_storage: Pointer,
    name: Pointer,
    size: usize,
    alignment: c_uint,
) {
    // SAFETY: clang passes a static of its own, before anything reads it.
    unsafe { pointer.write(own_storage) };
    let pointer = pointer as Pointer;
    if let Some(module) = modules().get_mut(number.wrapping_sub(1)) {
        module.managed.push(Managed {
            pointer,
            own_storage,
            size,
        });
    }
    record_managed_variable(number, pointer, own_storage, name, size, alignment);
    let _ = loader::load_once();
}

/// A `texture<>` calls it from its constructor. HIP's function also just fills in the fields.
extern "C" fn create_channel_description(
    x: c_int,
    y: c_int,
    z: c_int,
    w: c_int,
    f: hipChannelFormatKind,
) -> hipChannelFormatDesc {
    hipChannelFormatDesc { x, y, z, w, f }
}

fn record(number: usize, symbol: Pointer, call: Call) {
    if let Some(module) = modules().get_mut(number.wrapping_sub(1)) {
        if call.0 == REGISTER_KERNEL {
            module.first_kernel.get_or_insert(symbol);
        }
        module.waiting.push(call);
        IS_WAITING.store(true, Ordering::SeqCst);
    }
    replay();
}

/// Makes the calls that wait, if HIP is loaded.
pub fn replay() {
    let Some(runtime) = loader::loaded().filter(|_| IS_WAITING.load(Ordering::SeqCst)) else {
        return;
    };
    // Other threads wait here, so that none launches a kernel that HIP does not know yet.
    let _ = loader::in_turn(|| {
        let mut modules = modules();
        modules.iter_mut().for_each(|module| module.replay(runtime));
        IS_WAITING.store(false, Ordering::SeqCst);
        Ok(())
    });
}

impl Module {
    fn replay(&mut self, runtime: &Runtime) {
        if let (State::Recorded { fat_binary }, false) = (self.state, self.waiting.is_empty()) {
            self.state = register(runtime, fat_binary).unwrap_or(State::Unregistered);
        }
        for (name, call) in std::mem::take(&mut self.waiting) {
            let (State::Registered { handle }, Ok(address)) = (self.state, runtime.address(name))
            else {
                continue;
            };
            if name != REGISTER_MANAGED || self.can_run(runtime).unwrap_or(true) {
                call(address, handle);
            }
        }
    }

    /// HIP aborts on a managed variable if there is no GPU. One whose module has no code makes every
    /// other module's launches fail. Where the first GPU gets no code, none does.
    fn can_run(&self, runtime: &Runtime) -> Option<bool> {
        type Count = unsafe extern "C" fn(&mut c_int) -> hipError_t;
        type Clear = unsafe extern "C" fn() -> hipError_t;

        let count = runtime.address("hipGetDeviceCount").ok()?;
        let clear = runtime.address("hipGetLastError").ok()?;
        let has_code = |kernel| launch::has_code(runtime, kernel as _, 0);
        // SAFETY: both have had these signatures in every HIP.
        unsafe {
            let can_run = transmute::<Address, Count>(count)(&mut 0) == crate::hipSuccess
                && self.first_kernel.and_then(has_code).unwrap_or(true);
            if !can_run {
                transmute::<Address, Clear>(clear)();
            }
            Some(can_run)
        }
    }

    fn release(&mut self) {
        type Unregister = unsafe extern "C" fn(Pointer);

        let state = std::mem::replace(&mut self.state, State::Unregistered);
        // At exit, Windows shuts HIP down before a DLL that loaded it.
        let (State::Registered { handle }, false) = (state, cfg!(windows)) else {
            return;
        };
        // The loader gives no address once HIP has begun to shut down.
        let Some(Ok(address)) = loader::loaded().map(|hip| hip.address("__hipUnregisterFatBinary"))
        else {
            return;
        };
        if self.managed.is_empty() || loader::is_unloading() {
            // SAFETY: the function has had this signature in every HIP, and the handle is HIP's own.
            unsafe { transmute::<Address, Unregister>(address)(handle) };
        } else {
            // Unregistering them aborts HIP 5.7 and 6.3 beside a GPU without code.
            self.managed.iter().for_each(Managed::move_back);
        }
    }
}

impl Managed {
    /// Lets later exit handlers read the variable, whose memory HIP is about to free.
    fn move_back(&self) {
        let pointer = self.pointer as *mut Pointer;
        // SAFETY: the pointer is a static of clang's. It and the static storage lead to `size` bytes.
        unsafe {
            std::ptr::copy(
                *pointer as *const u8,
                self.own_storage as *mut u8,
                self.size,
            );
            pointer.write(self.own_storage);
        }
    }
}

fn register(runtime: &Runtime, fat_binary: Pointer) -> Option<State> {
    type Register = unsafe extern "C" fn(Pointer) -> Pointer;

    let address = runtime.address(REGISTER_MODULE).ok()?;
    // SAFETY: the function has had this signature in every HIP, and the argument is clang's.
    let register = || unsafe { transmute::<Address, Register>(address)(fat_binary) };
    // A HIP that has started gives null if a GPU has no code, but keeps the module. Asked again, it
    // gives the handle that it would have given before it started.
    let handle = (0..2).map(|_| register()).find(|&handle| handle != 0)?;
    Some(State::Registered { handle })
}

/// clang calls it at exit, and when the library that holds the kernels is closed.
extern "C" fn unregister_fat_binary(number: usize) {
    if let Some(module) = modules().get_mut(number.wrapping_sub(1)) {
        module.release();
    }
}

/// At exit, HIP's teardown can come before clang's calls. Unregistering waits for running kernels.
pub fn release_all() {
    modules().iter_mut().rev().for_each(Module::release);
}
