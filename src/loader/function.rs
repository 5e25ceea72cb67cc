//! A function's address, looked up at its first call.

use std::ffi::{c_char, c_int, c_void, CStr, CString};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::Mutex;
use std::{fmt, ptr};

use super::{refusal, Address, LazyLibrary};

/// One function of a [`LazyLibrary`]. It lives in a `static`.
///
/// [`lazy_functions!`](crate::lazy_functions) makes one for each declaration. Use it yourself to
/// write a macro of your own.
pub struct Function {
    address: AtomicPtr<c_void>,
    library: &'static LazyLibrary,
    name: &'static str,
    /// The function that was bound before this one.
    previous: AtomicPtr<Function>,
}

/// The head of a list of all bound functions. It has no lock, which a fork could leave held.
static LAST_BOUND: AtomicPtr<Function> = AtomicPtr::new(ptr::null_mut());

impl Function {
    /// The function that C calls `name`.
    pub const fn new(library: &'static LazyLibrary, name: &'static str) -> Self {
        Self {
            address: AtomicPtr::new(ptr::null_mut()),
            library,
            name,
            previous: AtomicPtr::new(ptr::null_mut()),
        }
    }

    /// The function's address, or the status that refuses the call, whose reason
    /// [`LazyLibrary::check`] then gives. After a first success this is one atomic load.
    #[inline(always)]
    pub fn address(&'static self) -> Result<Address, c_int> {
        match Address::new(self.address.load(Ordering::Acquire)) {
            Some(address) => Ok(address),
            None => self.bind(),
        }
    }

    /// A refusal is not remembered here, since an explicit `load` may still succeed.
    #[cold]
    #[inline(never)]
    fn bind(&'static self) -> Result<Address, c_int> {
        let resolved = self.library.resolve(self.name);
        let address =
            resolved.map_err(|reason| refusal::record(&self.library.description, reason))?;
        if self
            .address
            .swap(address.as_ptr(), Ordering::AcqRel)
            .is_null()
        {
            let link_in = |previous| {
                self.previous.store(previous, Ordering::Relaxed);
                Some((self as *const Self).cast_mut())
            };
            let _ = LAST_BOUND.fetch_update(Ordering::AcqRel, Ordering::Acquire, link_in);
        }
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

/// Sends every function's next call through the loader again.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub fn unbind_all() {
    let mut next = LAST_BOUND.swap(ptr::null_mut(), Ordering::AcqRel);
    // SAFETY: the list holds only pointers that were made of `&'static Function`.
    while let Some(function) = unsafe { next.as_ref() } {
        next = function.previous.load(Ordering::Relaxed);
        function.address.store(ptr::null_mut(), Ordering::Release);
    }
}

fn intern(text: &str) -> *const c_char {
    static TEXTS: Mutex<Vec<&'static CStr>> = Mutex::new(Vec::new());
    let text = CString::new(text.replace('\0', "")).unwrap_or_default();
    // Waiting could hang a forked child, and not waiting costs only a second copy of the text.
    let Ok(mut texts) = TEXTS.try_lock() else {
        return text.into_raw();
    };
    if let Some(known) = texts.iter().find(|known| ***known == *text) {
        return known.as_ptr();
    }
    let text: &'static CStr = Box::leak(text.into_boxed_c_str());
    texts.push(text);
    text.as_ptr()
}
