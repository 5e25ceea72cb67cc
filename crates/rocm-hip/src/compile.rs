//! From a program to a module.

use std::sync::Arc;

use rocm_hip_sys::{self as sys, rtc::Program};

use crate::cache::{Cache, Code};
use crate::error::{Error, ErrorKind, Result};
use crate::gpu::Gpu;
use crate::kernel::{describe, metadata, Module};

impl Gpu {
    /// Compiles `program` for this GPU, or takes it from the [cache](Cache), and loads it.
    ///
    /// `kernels` are the C++ names of those that you will launch, such as `saxpy`, `ops::sum` or
    /// `scale<__half>`. Naming a template instantiates it.
    ///
    /// The compiler runs in your process; [`Program::compile`] lists what can end that.
    pub fn compile(&self, program: &Program, kernels: &[&str]) -> Result<Module> {
        let on_one_line = |name: &&str| {
            Vec::from_iter(name.trim().trim_start_matches('&').split_whitespace()).join(" ")
        };
        let names = Vec::from_iter(kernels.iter().map(on_one_line));
        let program = with_signatures(program, &names)?;
        let target = self.device().target_id();
        let cache = self.cache.clone().map_or_else(Cache::from_variables, Ok)?;
        let (code, is_from_cache) = cache.get_or_compile(&program, target, || {
            let compiled = program.compile(target)?;
            let symbol = |name: &String| compiled.lowered_name(name).unwrap_or_default().to_owned();
            Ok(Code {
                symbols: names.iter().map(symbol).collect(),
                log: compiled.log().to_owned(),
                elf: compiled.into_code(),
            })
        })?;

        let (signatures, descriptions) =
            (metadata::signatures(&code.elf)?, describe::read(&code.elf));
        let mut kernels = Vec::new();
        for (index, (name, symbol)) in names.into_iter().zip(code.symbols).enumerate() {
            // A variable has a symbol too.
            let Some(mut signature) = signatures
                .iter()
                .find(|signature| signature.name == symbol)
                .cloned()
            else {
                continue;
            };
            describe::complete(&mut signature, index, &descriptions).ok_or_else(|| {
                let message = format!(
                    "the compiler's two accounts of the parameters of {name} differ, so no launch could be \
                     checked; pass only pointers, numbers and plain structs"
                );
                Error::new(ErrorKind::Compilation, message)
            })?;
            signature.name = name;
            kernels.push((symbol, Arc::new(signature)));
        }
        // SAFETY: hiprtc made the code, and the cache gives back only what it was given.
        let mut module = unsafe { Module::load(self.id(), code.elf, kernels)? };
        (module.log, module.is_from_cache) = (code.log, is_from_cache);
        Ok(module)
    }
}

fn with_signatures(program: &Program, names: &[String]) -> Result<Program> {
    let mut program = program.clone();
    program.append(&describe::source(names));
    for name in names {
        program.name_expression(name);
    }
    if sys::load()?.installation().version().major() >= 6 {
        program.option("-fhip-kernel-arg-name");
    }
    Ok(program)
}
