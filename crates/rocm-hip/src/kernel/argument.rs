//! What can be passed to a kernel.

use std::ffi::c_void;
use std::ptr;

use bytemuck::{NoUninit, Pod};

use super::signature::Given;
use super::types::RustType;
use crate::buffer::sealed::Memory as _;
use crate::buffer::{Buffer, Region, Slice, SliceMut};

/// One argument of a [launch](crate::Stream::launch).
///
/// | Parameter | Argument |
/// |---|---|
/// | `const T*` | `&buffer`, `&slice`, or the same with `&mut` |
/// | `T*` | `&mut buffer` or `&mut slice` |
/// | any pointer | also [`Null`] and [`Nullable`] |
/// | a number or `bool` | the type of the same size and sign: `i32` for `int`, `usize` for `size_t`, `f16` for `__half` |
/// | `char`, an enum | any integer of its size |
/// | a struct, or a vector such as `float4` | a `#[repr(C)]` struct or an array of its size, with bytemuck's `Pod` or `NoUninit` |
///
/// The last three rows also hold for `T`. `void*` takes any buffer, and `bool*` one of `u8`.
/// Of a struct only the size is checked, and an address inside one orders nothing.
pub trait Argument: sealed::Argument {}

/// A tuple of up to 32 [`Argument`]s.
pub trait Arguments: sealed::Arguments {}

impl<A: sealed::Argument> Argument for A {}
impl<A: sealed::Arguments> Arguments for A {}

/// A null pointer, as an [`Argument`].
#[derive(Clone, Copy, Debug)]
pub struct Null;

/// A buffer or else a null pointer, as in `Nullable(bias.as_ref())`.
#[derive(Clone, Copy, Debug)]
pub struct Nullable<A>(pub Option<A>);

/// An argument with its type taken out.
#[derive(Clone, Copy)]
pub struct Passed<'a> {
    pub(super) given: Given,
    /// The bytes of a value, or the address of a buffer.
    pub(super) address: *mut c_void,
    pub(super) region: Option<Region<'a>>,
}

pub(super) mod sealed {
    use super::Passed;

    pub trait Argument {
        fn passed(&self) -> Passed<'_>;
    }

    pub trait Arguments {
        /// An array with a place for each argument and one more, so that a launch allocates nothing.
        fn room<T>(fill: impl Fn() -> T) -> impl AsMut<[T]>;

        fn passed(&self) -> impl AsRef<[Passed<'_>]>;
    }
}

impl<T: NoUninit> sealed::Argument for T {
    #[inline]
    fn passed(&self) -> Passed<'_> {
        Passed {
            given: Given::Value(RustType::of::<T>()),
            address: ptr::from_ref(self).cast_mut().cast(),
            region: None,
        }
    }
}

impl sealed::Argument for Null {
    #[inline]
    fn passed(&self) -> Passed<'_> {
        Passed {
            given: Given::Null,
            address: ptr::null_mut(),
            region: None,
        }
    }
}

macro_rules! memory {
    ($is_mut:literal: $($type:ty),*) => {$(
        impl<T: Pod> sealed::Argument for $type {
            #[inline]
            fn passed(&self) -> Passed<'_> {
                let (region, element) = (self.region(), RustType::of::<T>());
                Passed {
                    given: Given::Memory { element, is_mut: $is_mut },
                    address: region.address.get(),
                    region: Some(region),
                }
            }
        }

        impl<T: Pod> sealed::Argument for Nullable<$type> {
            #[inline]
            fn passed(&self) -> Passed<'_> {
                self.0.as_ref().map_or(sealed::Argument::passed(&Null), sealed::Argument::passed)
            }
        }
    )*};
}

memory!(false: &Buffer<T>, &Slice<'_, T>, &SliceMut<'_, T>);
memory!(true: &mut Buffer<T>, &mut SliceMut<'_, T>);

macro_rules! tuples {
    ($($name:ident)*) => {
        #[allow(non_snake_case)]
        impl<$($name: Argument),*> sealed::Arguments for ($($name,)*) {
            #[inline]
            fn room<Item>(fill: impl Fn() -> Item) -> impl AsMut<[Item]> {
                const COUNT: usize = <[&str]>::len(&[$(stringify!($name)),*]);
                std::array::from_fn::<_, { COUNT + 1 }, _>(|_| fill())
            }

            #[inline]
            fn passed(&self) -> impl AsRef<[Passed<'_>]> {
                let ($($name,)*) = self;
                [$(sealed::Argument::passed($name)),*] as [Passed; <[&str]>::len(&[$(stringify!($name)),*])]
            }
        }
        tuples!(@shorter $($name)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z AA AB AC AD AE AF);
