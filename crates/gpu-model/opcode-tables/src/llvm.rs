//! LLVM's disassembler, through its C interface.

use anyhow::{ensure, Result};
use libloading::Library;
use std::ffi::{c_char, c_int, c_void, CStr, CString};
use std::ptr::null_mut;

type Pointer = *mut c_void;
type Text = *const c_char;
type Create = unsafe extern "C" fn(Text, Text, Text, Pointer, c_int, Pointer, Pointer) -> Pointer;
type Disassemble = unsafe extern "C" fn(Pointer, *const u8, u64, u64, *mut u8, usize) -> usize;

pub struct Disassembler<'a> {
    context: Pointer,
    disassemble: libloading::Symbol<'a, Disassemble>,
}

impl<'a> Disassembler<'a> {
    pub fn new(llvm: &'a Library, architecture: &str, features: &CStr) -> Result<Self> {
        let processor = CString::new(architecture)?;
        // SAFETY: the types are those of LLVM's `Target.h` and `Disassembler.h`.
        unsafe {
            for part in ["TargetInfo", "TargetMC", "Disassembler"] {
                let name = format!("LLVMInitializeAMDGPU{part}");
                llvm.get::<unsafe extern "C" fn()>(name.as_bytes())?();
            }
            let create = llvm.get::<Create>(b"LLVMCreateDisasmCPUFeatures")?;
            let (triple, none) = (c"amdgcn-amd-amdhsa".as_ptr(), null_mut());
            let context = create(
                triple,
                processor.as_ptr(),
                features.as_ptr(),
                none,
                0,
                none,
                none,
            );
            ensure!(
                !context.is_null(),
                "LLVM has no disassembler for {architecture}"
            );
            let disassemble = llvm.get(b"LLVMDisasmInstruction")?;
            Ok(Self {
                context,
                disassemble,
            })
        }
    }

    pub fn text(&self, bits: u128) -> Option<String> {
        let (code, mut text) = (bits.to_le_bytes(), [0; 512]);
        // SAFETY: both buffers have the lengths that go with them.
        let bytes = unsafe {
            (self.disassemble)(
                self.context,
                code.as_ptr(),
                16,
                0,
                text.as_mut_ptr(),
                text.len(),
            )
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
        (bytes > 0).then(|| text.trim().to_owned())
    }
}
