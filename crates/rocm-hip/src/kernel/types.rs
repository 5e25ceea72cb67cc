//! Which types of Rust stand for which of C++.

use std::any::{type_name, TypeId};

/// What a type is, as far as both languages agree. With the size, that makes a number's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Signed,
    Unsigned,
    Float,
    BrainFloat,
    Bool,
    /// A struct or an array, of which only the size is known.
    Compound,
    /// C++'s `char`, enums and addresses, which no one type of Rust stands for.
    AnyInteger,
    /// `void`, a type that is only declared, or one that a code object does not tell.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct RustType {
    pub(crate) class: Class,
    pub(crate) size: usize,
    pub(crate) name: fn() -> &'static str,
}

impl RustType {
    /// An optimised build reduces this to a constant.
    #[inline]
    pub(crate) fn of<T: 'static>() -> Self {
        macro_rules! is {
            ($($type:ty),*) => { false $(|| TypeId::of::<T>() == TypeId::of::<$type>())* };
        }
        let class = match () {
            _ if is!(f32, f64) => Class::Float,
            _ if is!(i32, i64, i8, i16, i128, isize) => Class::Signed,
            _ if is!(u32, u64, u8, u16, u128, usize) => Class::Unsigned,
            _ if is!(bool) => Class::Bool,
            #[cfg(feature = "half")]
            _ if is!(half::f16) => Class::Float,
            #[cfg(feature = "half")]
            _ if is!(half::bf16) => Class::BrainFloat,
            _ => Class::Compound,
        };
        Self {
            class,
            size: size_of::<T>(),
            name: type_name::<T>,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CppType {
    pub name: String,
    pub class: Class,
    /// 0 if it is not known.
    pub size: usize,
}

impl CppType {
    /// `name` is as clang prints it, with no typedef.
    pub fn new(name: &str, size: usize, is_enum: bool) -> Self {
        let class = match name {
            "signed char" | "short" | "int" | "long" | "long long" | "__int128" => Class::Signed,
            "unsigned char" | "unsigned short" | "unsigned int" | "unsigned long" => {
                Class::Unsigned
            }
            "unsigned long long" | "unsigned __int128" => Class::Unsigned,
            "float" | "double" | "_Float16" | "__fp16" | "__half" => Class::Float,
            "__bf16" | "__hip_bfloat16" | "hip_bfloat16" => Class::BrainFloat,
            "bool" => Class::Bool,
            "char" | "wchar_t" | "char8_t" | "char16_t" | "char32_t" => Class::AnyInteger,
            _ if size == 0 => Class::Unknown,
            _ if is_enum || name.ends_with('*') => Class::AnyInteger,
            _ => Class::Compound,
        };
        let name = name.to_owned();
        Self { name, class, size }
    }

    #[inline]
    pub fn accepts(&self, given: RustType) -> bool {
        let is_alike = match (self.class, given.class) {
            (Class::Unknown, _) => return self.size == 0 || self.size == given.size,
            // An enum of Rust is among the compounds.
            (Class::AnyInteger, Class::Signed | Class::Unsigned | Class::Compound) => true,
            // No buffer holds `bool`, since a kernel could write any byte to it.
            (Class::Bool, Class::Unsigned) => true,
            // Without the feature, half's types look like any struct.
            (Class::Float | Class::BrainFloat, Class::Compound) => {
                !cfg!(feature = "half") && self.size == 2
            }
            (wanted, given) => wanted == given,
        };
        is_alike && self.size == given.size
    }

    /// What to pass for it, for a message.
    pub fn in_rust(&self) -> String {
        let (bytes, bits) = (self.size, self.size * 8);
        match self.class {
            Class::Signed => format!("i{bits}"),
            Class::Unsigned => format!("u{bits}"),
            Class::Float => format!("f{bits}"),
            Class::BrainFloat => "bf16".to_owned(),
            Class::Bool => "u8".to_owned(),
            Class::AnyInteger => format!("i{bits} or u{bits}"),
            Class::Compound => format!("a #[repr(C)] struct or an array of {bytes} bytes"),
            Class::Unknown if bytes == 0 => "any type".to_owned(),
            Class::Unknown => format!("a type of {bytes} bytes"),
        }
    }
}
