//! Has the compiler write each kernel's parameter types into the code object.
//!
//! The metadata has no types, and a mangled name lacks the size of what a pointer points to. So
//! templates are added to the source, which leave one string for each parameter.

use super::signature::{Form, Signature};
use super::types::CppType;

const TEMPLATES: &str = include_str!("describe.hip");

/// How each of those strings begins, after its return type.
const START: &str = "__rocm_hip_parameter() [";

/// The text to add to a source that has these kernels.
pub(crate) fn source(kernels: &[String]) -> String {
    let mut text = TEMPLATES.to_owned();
    for (index, name) in kernels.iter().enumerate() {
        text += &format!(
            "#line 1 \"the names given to Gpu::compile\"\n\
             __device__ __attribute__((used)) const auto __rocm_hip_signature_{index} = \
             __rocm_hip::__describe<{index}>(static_cast<decltype(&{name})>(nullptr));\n"
        );
    }
    text
}

/// One parameter of the kernel that had the place `kernel` in the list given to [`source`].
#[derive(Debug, PartialEq)]
pub(crate) struct Description {
    kernel: usize,
    index: usize,
    form: Form,
    element: CppType,
}

/// The descriptions among `strings`, in the order of the parameters.
pub(crate) fn read(strings: &[u8]) -> Vec<Description> {
    let text = String::from_utf8_lossy(strings);
    let mut all = Vec::from_iter(text.split(START).skip(1).filter_map(parse));
    all.sort_by_key(|description| (description.kernel, description.index));
    // Debug information repeats them.
    all.dedup();
    all
}

fn parse(text: &str) -> Option<Description> {
    let list = text.split('\0').next()?.strip_suffix(']')?;
    let mut values = list
        .splitn(6, ", ")
        .map(|pair| Some(pair.split_once(" = ")?.1));
    let mut number = || values.next()??.trim_end_matches('L').parse::<usize>().ok();
    let (kernel, index, form, is_enum, size) =
        (number()?, number()?, number()?, number()?, number()?);
    Some(Description {
        kernel,
        index,
        form: *[Form::Value, Form::ReadPointer, Form::WritePointer].get(form)?,
        element: CppType::new(values.next()??, size, is_enum == 1),
    })
}

/// Puts the types into a signature from the metadata. It is `None` if the two do not agree, since
/// HIP reads as many bytes of each argument as the metadata says.
pub(crate) fn complete(
    signature: &mut Signature,
    kernel: usize,
    all: &[Description],
) -> Option<()> {
    let own = Vec::from_iter(
        all.iter()
            .filter(|description| description.kernel == kernel),
    );
    if own.len() != signature.parameters.len() {
        return None;
    }
    let size = |form, element: &CppType| match form {
        Form::Value => element.size,
        _ => size_of::<usize>(),
    };
    for (parameter, description) in signature.parameters.iter_mut().zip(own) {
        if size(parameter.form, &parameter.element) != size(description.form, &description.element)
        {
            return None;
        }
        (parameter.form, parameter.element) = (description.form, description.element.clone());
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_keeps_its_commas_and_brackets() {
        let text = "\0const char *__rocm_hip::__rocm_hip_parameter() [__Kernel = 3, __Index = 1, \
                    __Form = 1, __IsEnum = 0, __Size = 32LL, __Type = Pair<float, 4>[2]]\0";
        let expected = Description {
            kernel: 3,
            index: 1,
            form: Form::ReadPointer,
            element: CppType::new("Pair<float, 4>[2]", 32, false),
        };
        assert_eq!(read(text.repeat(2).as_bytes()), [expected]);
        for end in 0..text.len() - 1 {
            let cut = read(&text.as_bytes()[..end]);
            assert!(cut.is_empty() || text[..end].ends_with(']'), "{cut:?}");
        }
    }
}
