//! What a kernel takes, and whether an argument fits.

use std::fmt;

use super::types::{Class, CppType, RustType};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub max_threads: u32,
    /// The one block that the kernel was built for, if there is such.
    pub required_block: Option<[u32; 3]>,
    pub static_shared_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Parameter {
    pub name: Option<String>,
    pub form: Form,
    /// Of the value, or of what it points to.
    pub element: CppType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Value,
    /// To `const`, or of a code object that does not say that it is written.
    ReadPointer,
    WritePointer,
}

/// What an argument is, without its value.
#[derive(Clone, Copy)]
pub enum Given {
    Value(RustType),
    Memory { element: RustType, is_mut: bool },
    Null,
}

impl Parameter {
    #[inline]
    pub fn accepts(&self, given: Given) -> bool {
        match (self.form, given) {
            (Form::Value, Given::Value(value)) => self.element.accepts(value),
            (Form::Value, _) | (_, Given::Value(_)) => false,
            (Form::WritePointer, Given::Memory { is_mut: false, .. }) => false,
            (_, Given::Memory { element, .. }) => self.element.accepts(element),
            (_, Given::Null) => true,
        }
    }

    /// Why it does not accept `given`, and what to do.
    pub fn objection(&self, given: Given) -> String {
        let wanted = match (self.form, self.element.class) {
            (Form::Value, Class::Bool) => "bool".to_owned(),
            _ => self.element.in_rust(),
        };
        let shown = |given: RustType| match (given.class, self.element.class) {
            (Class::Compound, _) | (_, Class::Unknown) => {
                format!("{} ({} bytes)", (given.name)(), given.size)
            }
            _ => (given.name)().to_owned(),
        };
        match (self.form, given) {
            (Form::Value, Given::Value(value)) => {
                format!("it was given {}; pass {wanted}", shown(value))
            }
            (Form::Value, Given::Null) => format!("it was given a null pointer; pass {wanted}"),
            (Form::Value, Given::Memory { .. }) => format!("it was given a buffer; pass {wanted}"),
            (_, Given::Value(value)) => {
                format!(
                    "it was given {}; pass a buffer of {wanted}, or `Null`",
                    shown(value)
                )
            }
            (_, Given::Memory { element, .. }) if !self.element.accepts(element) => format!(
                "it was given a buffer of {}; pass a buffer of {wanted}, or `cast` this one",
                shown(element)
            ),
            _ => "it was given a buffer with `&`, but the kernel may write to it; \
                  pass it with `&mut`, or make the parameter a pointer to const"
                .to_owned(),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let element = &self.element.name;
        match self.form {
            Form::Value => write!(f, "{element}")?,
            // A code object gives no name, and does not tell whether the pointer is to const.
            _ if element.is_empty() => write!(f, "pointer")?,
            Form::ReadPointer if element.ends_with('*') => write!(f, "{element} const*")?,
            Form::ReadPointer => write!(f, "const {element}*")?,
            Form::WritePointer => write!(f, "{element}*")?,
        }
        self.name.iter().try_for_each(|name| write!(f, " {name}"))
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters = Vec::from_iter(self.parameters.iter().map(Parameter::to_string));
        write!(f, "{}({})", self.name, parameters.join(", "))
    }
}
