//! What a code object's metadata tells of its kernels.

use super::elf;
use super::message_pack::Value;
use super::signature::{Form, Parameter, Signature};
use super::types::{Class, CppType};
use crate::error::{Error, Result};

/// The signature of each kernel in an ELF file, under its symbol. It has sizes, but no types.
pub(crate) fn signatures(code: &[u8]) -> Result<Vec<Signature>> {
    let read = || {
        let mut all = Vec::new();
        for note in elf::metadata(code)? {
            for kernel in Value::parse(note)?.get("amdhsa.kernels").items() {
                all.push(signature(kernel)?);
            }
        }
        Some(all)
    };
    read().ok_or_else(|| {
        Error::invalid("the metadata of the code object cannot be read; build it again")
    })
}

fn signature(kernel: &Value) -> Option<Signature> {
    let mut parameters = Vec::new();
    for argument in kernel.get(".args").items() {
        let kind = argument.get(".value_kind").text()?;
        if !kind.starts_with("hidden_") {
            parameters.push(parameter(argument, kind)?);
        }
    }
    let count = |value: &Value| u32::try_from(value.number()?).ok();
    let required_block = match kernel.get(".reqd_workgroup_size").items() {
        [x, y, z] => Some([count(x)?, count(y)?, count(z)?]),
        _ => None,
    };
    Some(Signature {
        name: kernel.get(".name").text()?.to_owned(),
        parameters,
        max_threads: count(kernel.get(".max_flat_workgroup_size"))?,
        required_block,
        static_shared_bytes: kernel.get(".group_segment_fixed_size").number()?,
    })
}

fn parameter(argument: &Value, kind: &str) -> Option<Parameter> {
    let size = argument.get(".size").number().filter(|&size| size > 0)?;
    // LLVM notes the access only for a `__restrict__` pointer that is just read or just written.
    let is_written = matches!(
        argument.get(".actual_access").text(),
        Some("write_only" | "read_write")
    );
    let (form, name, size) = match (kind, size) {
        ("global_buffer", 8) if is_written => (Form::WritePointer, String::new(), 0),
        ("global_buffer", 8) => (Form::ReadPointer, String::new(), 0),
        _ => (Form::Value, format!("{size} bytes"), size),
    };
    let class = Class::Unknown;
    Some(Parameter {
        name: argument
            .get(".name")
            .text()
            .map(|name| name.trim_end_matches(".coerce").to_owned()),
        form,
        element: CppType { name, class, size },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &[u8] = include_bytes!("../../../../tests/code_object/fixtures/elf.hsaco");

    #[test]
    fn a_real_code_object_gives_its_kernel() {
        let all = signatures(CODE).unwrap();
        assert_eq!(
            Vec::from_iter(all.iter().map(Signature::to_string)),
            ["put(pointer)"]
        );
        assert_eq!(all[0].max_threads, 1024);
    }

    #[test]
    fn damage_gives_an_error_and_no_panic() {
        let mut random = fastrand::Rng::with_seed(27);
        let mut refused = 0;
        for _ in 0..5000 {
            let mut code = CODE.to_vec();
            for _ in 0..4 {
                code[random.usize(..CODE.len().min(2000))] = random.u8(..);
            }
            refused += usize::from(signatures(&code).is_err());
        }
        assert!(refused > 100, "{refused}");
        for end in 0..CODE.len() {
            if let Ok(all) = signatures(&CODE[..end]) {
                assert_eq!(all, signatures(CODE).unwrap());
            }
        }
    }
}
