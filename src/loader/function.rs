//! A function's address, looked up at its first call.

use std::ffi::{c_char, c_int};
use std::fmt;

use super::lazy::LazyLibrary;
use super::slot::{Address, Slot};
use crate::interned::intern;
use crate::Error;

/// One function of a [`LazyLibrary`]. It lives in a `static`.
///
/// [`lazy_functions!`](crate::lazy_functions) makes one for each declaration, and gives it to
/// the closure `refused`.
pub struct Function {
    slot: Slot,
    /// Filled in place of `slot` if the library's guard must admit each call.
    watched: Slot,
    library: &'static LazyLibrary,
    name: &'static str,
}

impl Function {
    /// The function that C calls `name`.
    #[doc(hidden)]
    pub const fn new(library: &'static LazyLibrary, name: &'static str) -> Self {
        Self {
            slot: Slot::empty(),
            watched: Slot::empty(),
            library,
            name,
        }
    }

    /// The function's address, or the status that refuses the call, whose reason
    /// [`LazyLibrary::check`] then gives. After a first success this is one atomic load.
    #[inline(always)]
    #[doc(hidden)]
    pub fn address(&'static self) -> Result<Address, c_int> {
        match self.slot.get() {
            Some(address) => Ok(address),
            None => self.bind(),
        }
    }

    /// A refusal is not remembered here, since an explicit `load` may still succeed.
    #[cold]
    #[inline(never)]
    fn bind(&'static self) -> Result<Address, c_int> {
        self.admitted()
            .map_err(|reason| self.library.refuse(reason))
    }

    fn admitted(&'static self) -> Result<Address, Error> {
        let guard = self.library.guard;
        let address = match self.watched.get() {
            Some(address) => address,
            None => {
                let address = self.library.resolve(self.name)?;
                if !guard.is_some_and(|guard| guard.watches(self.name)) {
                    self.slot.fill(address);
                    return Ok(address);
                }
                self.watched.fill(address);
                address
            }
        };
        guard.map_or(Ok(()), |guard| guard.admit(self.name))?;
        Ok(address)
    }

    /// Why the function is refused, as a C string that is never freed. It is what a refused
    /// `…GetErrorString` should return.
    #[cold]
    pub fn refusal_text(&self) -> *const c_char {
        intern(&self.refusal())
    }

    /// The first line of [`Self::refusal_text`].
    #[cfg(not(feature = "link"))]
    #[cold]
    pub(crate) fn refusal_summary(&self) -> *const c_char {
        intern(self.refusal().lines().next().unwrap_or_default())
    }

    fn refusal(&self) -> String {
        match self.library.resolve(self.name) {
            Err(refusal) => refusal.to_string(),
            Ok(_) => "the library was not loaded yet".to_owned(),
        }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name).finish()
    }
}

/// One function that is bound at its first call, of HIP or of any other library.
#[doc(hidden)]
#[macro_export]
macro_rules! __lazy_function {
    (
        $library:path, |$status:ident, $function:ident| $refused:expr,
        [$($front:tt)*] $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?
    ) => {
        #[inline]
        $($front)* unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? {
            type __Pointer = unsafe extern "C" fn($($type),*) $(-> $result)?;
            static __FUNCTION: $crate::library::Function =
                $crate::library::Function::new(&$library, ::core::stringify!($name));
            let $function = &__FUNCTION;
            // SAFETY: a function is bound only if the loaded version has the declared ABI, and its
            // library is never unloaded. The caller vouches for the arguments.
            unsafe {
                match $function.address() {
                    ::core::result::Result::Ok(address) => {
                        ::core::mem::transmute::<::core::ptr::NonNull<::core::ffi::c_void>, __Pointer>(address)($($parameter),*)
                    }
                    ::core::result::Result::Err($status) => $refused,
                }
            }
        }
    };
}
