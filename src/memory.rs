//! The kind of memory behind a pointer, which HIP 6 numbers differently from HIP 5.

use std::ffi::{c_uint, c_void};
use std::mem::size_of;

use crate::loader::{self, Address};
use crate::{check, hipError_t, hipPointerAttribute_t, Error, ErrorKind};
use MemoryKind::*;

/// What a pointer points to, as far as HIP knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// Memory that HIP knows nothing of, such as a `Vec`'s. Kernels cannot reach it.
    Unregistered,
    /// Pinned host memory, from `hipHostMalloc` or `hipHostRegister`.
    Host,
    /// A GPU's memory, from `hipMalloc`.
    Device,
    /// Memory that moves between host and GPU, from `hipMallocManaged`.
    Managed,
    /// The memory of a texture array.
    Array,
    /// HIP's unified memory type.
    Unified,
}

/// Where `hipPointerAttribute_t` keeps what is needed here, and how it numbers the kinds.
struct Form {
    type_offset: usize,
    is_managed_offset: usize,
    kinds: &'static [(c_uint, MemoryKind)],
}

const HIP_5: Form = Form {
    type_offset: 0,
    is_managed_offset: 24,
    kinds: &[
        (0, Host),
        (1, Device),
        (2, Array),
        (3, Unified),
        (4, Managed),
    ],
};

const HIP_6: Form = Form {
    kinds: &[
        (0, Unregistered),
        (1, Host),
        (2, Device),
        (3, Managed),
        (10, Array),
        (11, Unified),
    ],
    ..HIP_5
};

impl Form {
    fn of(major: u32) -> Self {
        match major {
            // With feature `bindgen`, this may be a major whose struct this file has never seen.
            #[cfg(hip_6_1)]
            crate::HIP_VERSION_MAJOR => Self::of_bindings(),
            0..=5 => HIP_5,
            _ => HIP_6,
        }
    }

    #[cfg(hip_6_1)]
    fn of_bindings() -> Self {
        use std::ptr::addr_of;
        let example = hipPointerAttribute_t::default();
        let start = addr_of!(example) as usize;
        Self {
            type_offset: addr_of!(example.type_) as usize - start,
            is_managed_offset: addr_of!(example.isManaged) as usize - start,
            kinds: &[
                (crate::hipMemoryTypeUnregistered, Unregistered),
                (crate::hipMemoryTypeHost, Host),
                (crate::hipMemoryTypeDevice, Device),
                (crate::hipMemoryTypeManaged, Managed),
                (crate::hipMemoryTypeArray, Array),
                (crate::hipMemoryTypeUnified, Unified),
            ],
        }
    }
}

/// Room for the compiled struct and for every shipped one, with some to spare.
#[repr(C, align(16))]
struct Attributes([c_uint; size_of::<hipPointerAttribute_t>() / size_of::<c_uint>() + 64]);

impl Attributes {
    fn at(&self, offset: usize) -> c_uint {
        self.0[offset / size_of::<c_uint>()]
    }
}

/// Tells the kind of memory that `pointer` points into. Any pointer will do: it is never read through.
#[track_caller]
pub fn memory_kind<T>(pointer: *const T) -> Result<MemoryKind, Error> {
    kind_at(pointer.cast())
}

#[track_caller]
fn kind_at(pointer: *const c_void) -> Result<MemoryKind, Error> {
    type GetAttributes = unsafe extern "C" fn(*mut Attributes, *const c_void) -> hipError_t;

    let runtime = loader::load_once()?;
    // HIP would count null as an error, which HIP 7 keeps for the caller's next `hipGetLastError`.
    if pointer.is_null() {
        return Ok(MemoryKind::Unregistered);
    }
    let address = runtime.address("hipPointerGetAttributes")?;
    let mut attributes = Attributes(std::array::from_fn(|_| 0));
    // SAFETY: the function has this signature in every version, and only looks the pointer up.
    // The buffer is larger than its struct.
    let status =
        unsafe { std::mem::transmute::<Address, GetAttributes>(address)(&mut attributes, pointer) };
    // HIP 5 says this of all memory that it does not know.
    if status == crate::hipErrorInvalidValue {
        // SAFETY: it takes nothing, and clears what was no error to the caller.
        let _ = unsafe { crate::hipGetLastError() };
        return Ok(MemoryKind::Unregistered);
    }
    check(status)?;
    let (version, form) = (
        runtime.installation().version(),
        Form::of(runtime.installation().version().major()),
    );
    if attributes.at(form.is_managed_offset) != 0 {
        return Ok(Managed);
    }
    let number = attributes.at(form.type_offset);
    let known = form.kinds.iter().find(|(known, _)| *known == number);
    known.map(|&(_, kind)| kind).ok_or_else(|| {
        let message =
            format!("HIP {version} reports the unknown memory type {number}; update rocm-hip-sys");
        Error::new(ErrorKind::AbiMismatch, message)
    })
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn the_form_is_that_of_the_compiled_bindings() {
        let form = if cfg!(hip_6_1) { HIP_6 } else { HIP_5 };
        assert_eq!(
            offset_of!(hipPointerAttribute_t, isManaged),
            form.is_managed_offset
        );
        // The type is the one field before `device`, under a name that changed.
        assert_eq!(
            offset_of!(hipPointerAttribute_t, device),
            form.type_offset + 4
        );
        for kind in [
            (crate::hipMemoryTypeHost, Host),
            (crate::hipMemoryTypeDevice, Device),
            (crate::hipMemoryTypeArray, Array),
            (crate::hipMemoryTypeUnified, Unified),
        ] {
            assert!(form.kinds.contains(&kind), "{kind:?}");
        }
        #[cfg(hip_6_1)]
        assert_eq!(form.kinds, Form::of_bindings().kinds);
    }
}
