//! Records the calls by which compiled kernels announce themselves, and replays them to HIP.
//!
//! clang makes those calls from static constructors. Loading HIP there would take away the program's
//! choice of runtime, so they wait until something else loads it.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::transmute;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::loader::{self, Address};
use crate::{hipChannelFormatDesc, hipChannelFormatKind, Runtime};

/// An address that is only passed on. As a number it can wait in a static.
type Pointer = usize;

/// A recorded call: the function's name, and how to call it with the module's real handle.
type Call = (&'static str, Box<dyn FnOnce(Address, Pointer) + Send>);

/// The device code of one source. clang's code knows it by its place in `MODULES`, counted from 1.
struct Module {
    state: State,
    waiting: Vec<Call>,
    /// The addresses by which host code names its kernels and variables.
    symbols: Vec<Pointer>,
}

#[derive(Clone, Copy)]
enum State {
    Recorded {
        fat_binary: Pointer,
    },
    Registered {
        handle: Pointer,
    },
    /// It has no code for this machine's GPUs.
    Refused,
    Unregistered,
}

static MODULES: Mutex<Vec<Module>> = Mutex::new(Vec::new());

fn modules() -> MutexGuard<'static, Vec<Module>> {
    MODULES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What takes the place of `name`, if static constructors call it.
pub fn function(name: &str) -> Option<*mut c_void> {
    Some(match name {
        "__hipRegisterFatBinary" => register_fat_binary as _,
        "__hipRegisterFunction" => register_function as _,
        "__hipRegisterVar" => register_variable as _,
        "__hipRegisterManagedVar" => register_managed_variable as _,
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
        symbols: Vec::new(),
    });
    modules.len()
}

/// Defines functions that record their call to HIP's function, which takes the module, a symbol and more.
macro_rules! recorders {
    ($($recorder:ident = $name:literal($symbol:ident: Pointer, $($parameter:ident: $type:ty),*);)*) => {$(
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
    register_function = "__hipRegisterFunction"(
        stub: Pointer, host_name: Pointer, name: Pointer, thread_limit: c_uint,
        thread: Pointer, block: Pointer, block_size: Pointer, grid_size: Pointer, warp_size: Pointer
    );
    register_variable = "__hipRegisterVar"(
        variable: Pointer, host_name: Pointer, name: Pointer, is_extern: c_int, size: usize,
        is_constant: c_int, is_global: c_int
    );
    record_managed_variable = "__hipRegisterManagedVar"(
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

/// Host code reaches a `__managed__` variable through `pointer`, which HIP fills in. Until then it
/// leads to the initial value, so the variable works without HIP and HIP copies what was written.
unsafe extern "C" fn register_managed_variable(
    module: usize,
    pointer: *mut Pointer,
    initial_value: Pointer,
    name: Pointer,
    size: usize,
    alignment: c_uint,
) {
    // SAFETY: clang passes a static of its own, before anything reads it.
    unsafe { pointer.write(initial_value) };
    record_managed_variable(module, pointer as _, initial_value, name, size, alignment);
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
        module.symbols.push(symbol);
        module.waiting.push(call);
    }
    loader::when_loaded(replay);
}

fn replay(runtime: &Runtime) {
    for module in modules().iter_mut() {
        if let State::Recorded { fat_binary } = module.state {
            module.state = register(runtime, fat_binary);
        }
        for (name, call) in module.waiting.drain(..) {
            if let (State::Registered { handle }, Ok(address)) =
                (module.state, runtime.address(name))
            {
                call(address, handle);
            }
        }
    }
}

/// Whether `symbol` belongs to a module that HIP refused, or `None` if it refused none.
pub fn is_refused(symbol: Pointer) -> Option<bool> {
    let modules = modules();
    let refused = modules
        .iter()
        .filter(|module| matches!(module.state, State::Refused));
    refused.map(|module| module.symbols.contains(&symbol)).max()
}

fn register(runtime: &Runtime, fat_binary: Pointer) -> State {
    type Register = unsafe extern "C" fn(Pointer) -> Pointer;
    let Ok(address) = runtime.address("__hipRegisterFatBinary") else {
        return State::Refused;
    };
    // SAFETY: the function has had this signature in every HIP, and the argument is clang's.
    match unsafe { transmute::<Address, Register>(address)(fat_binary) } {
        0 => State::Refused,
        handle => State::Registered { handle },
    }
}

/// clang calls it at exit, and when the library that holds the kernels is closed.
extern "C" fn unregister_fat_binary(number: usize) {
    type Unregister = unsafe extern "C" fn(Pointer);
    let state = (modules().get_mut(number.wrapping_sub(1)))
        .map(|module| std::mem::replace(&mut module.state, State::Unregistered));
    // At exit, Windows shuts HIP down before a DLL that loaded it.
    let (Some(State::Registered { handle }), false) = (state, cfg!(windows)) else {
        return;
    };
    // The loader gives no address once HIP has begun to shut down.
    if let Some(Ok(address)) = loader::loaded().map(|hip| hip.address("__hipUnregisterFatBinary")) {
        // SAFETY: the function has had this signature in every HIP, and the handle is HIP's own.
        unsafe { transmute::<Address, Unregister>(address)(handle) };
    }
}
