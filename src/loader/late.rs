//! Which libraries this crate has opened after HIP started, when HIP 6.4 may have dropped their code.

use std::ffi::c_int;
use std::mem::transmute;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::opened::Library;
use super::slot::Address;
use crate::process::loaded_libraries;

static LATE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn late() -> MutexGuard<'static, Vec<PathBuf>> {
    LATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `open`, and notes the libraries that it loads if `runtime` has started.
pub fn noting(
    runtime: Library,
    open: &dyn Fn() -> Result<Library, String>,
) -> Result<Library, String> {
    if !has_started(runtime) {
        return open();
    }
    let (before, library) = (loaded_libraries(), open());
    let mut new = loaded_libraries();
    new.retain(|path| !before.contains(path));
    late().extend(new);
    library
}

/// HIP cannot be asked without starting it, but the HSA below it can. Windows has none.
fn has_started(runtime: Library) -> bool {
    const MAJOR_VERSION: c_int = 0;
    type GetInfo = unsafe extern "C" fn(c_int, &mut u16) -> c_int;

    // SAFETY: the function has had this signature in every HSA. It fails until HSA has started.
    let ask = |address| unsafe { transmute::<Address, GetInfo>(address)(MAJOR_VERSION, &mut 0) };
    runtime.own_symbol("hsa_system_get_info").map(ask) == Some(0)
}

impl Library {
    /// The path that the system loader knows it by, from which it finds its own data.
    #[doc(hidden)]
    pub fn loaded_as(&self) -> PathBuf {
        let is_it = |path: &PathBuf| crate::files::is_same_file(path, self.path());
        let name = loaded_libraries().into_iter().find(is_it);
        name.unwrap_or_else(|| self.path().to_owned())
    }

    #[doc(hidden)]
    pub fn came_after_hip_started(&self) -> bool {
        late().contains(&self.loaded_as())
    }
}
