//! Where a bound function's address is kept.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

pub type Address = NonNull<c_void>;

/// The address that calls to one function go to, or null while they must ask the loader.
/// A static library's thunks have this layout too.
#[repr(C)]
pub struct Slot {
    address: AtomicPtr<c_void>,
    /// The slot that was filled before this one.
    previous: AtomicPtr<Slot>,
}

/// The head of a list of all filled slots. It has no lock, which a fork could leave held.
static LAST_FILLED: AtomicPtr<Slot> = AtomicPtr::new(ptr::null_mut());

impl Slot {
    pub const fn empty() -> Self {
        Self {
            address: AtomicPtr::new(ptr::null_mut()),
            previous: AtomicPtr::new(ptr::null_mut()),
        }
    }

    #[inline(always)]
    pub fn get(&self) -> Option<Address> {
        Address::new(self.address.load(Ordering::Acquire))
    }

    pub fn fill(&'static self, address: Address) {
        let before = self.address.swap(address.as_ptr(), Ordering::AcqRel);
        if before.is_null() {
            let link_in = |previous| {
                self.previous.store(previous, Ordering::Relaxed);
                Some((self as *const Self).cast_mut())
            };
            let _ = LAST_FILLED.fetch_update(Ordering::AcqRel, Ordering::Acquire, link_in);
        }
    }
}

/// Sends every function's next call through the loader again.
pub fn unbind_all() {
    let mut next = LAST_FILLED.swap(ptr::null_mut(), Ordering::AcqRel);
    // SAFETY: the list holds only pointers that were made of `&'static Slot`.
    while let Some(slot) = unsafe { next.as_ref() } {
        next = slot.previous.load(Ordering::Relaxed);
        slot.address.store(ptr::null_mut(), Ordering::Release);
    }
}

/// HIP's own function behind a wrapper of this crate.
pub struct Wrapped(AtomicPtr<c_void>);

impl Wrapped {
    pub const fn unset() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// Remembers `original`, and returns the address that calls should go to instead.
    pub fn wrap(&self, original: Address, wrapper: *mut c_void) -> Address {
        self.0.store(original.as_ptr(), Ordering::Release);
        Address::new(wrapper).unwrap_or(original)
    }

    /// # Safety
    ///
    /// [`wrap`](Self::wrap) has been called, with a function of the pointer type `F`.
    pub unsafe fn original<F: Copy>(&self) -> F {
        // SAFETY: the caller vouches that `F` is a function pointer, and the address one of its values.
        unsafe { std::mem::transmute_copy(&self.0.load(Ordering::Acquire)) }
    }
}
