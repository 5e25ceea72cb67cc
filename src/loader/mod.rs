//! Loads the runtime and its libraries, and binds or refuses each function at its first call.

mod abi;
mod binding;
mod comgr;
pub(crate) mod declare;
mod declared;
mod dependencies;
mod exit;
mod function;
mod guard;
mod kernels;
pub(crate) mod known;
mod last_error;
mod late;
pub(crate) mod lazy;
mod library_search;
mod load;
mod open;
mod opened;
pub(crate) mod properties;
pub(crate) mod refusal;
mod runtime;
mod slot;
mod system;
mod turn;
mod wheels;
#[cfg(target_os = "linux")]
mod wsl;

pub use declared::{declare_library, declare_only};
pub use function::Function;
pub use guard::Guard;
pub use lazy::LazyLibrary;
pub use load::{is_available, load, load_from, load_if_in_process};
pub use opened::Library;
pub use runtime::Runtime;

pub(crate) use abi::COMPILED;
pub(crate) use binding::hip_function;
pub(crate) use exit::is_unloading;
pub(crate) use kernels::Kernels;
pub(crate) use known::KNOWN;
pub(crate) use load::{load_once, loaded};
pub(crate) use runtime::owner;
pub(crate) use slot::{unbind_all, Address, Slot, Wrapped};
pub(crate) use turn::take as in_turn;
