//! Names the things that people mistake for a code object.

use super::error::Problem;

const COMPILE: &str = "make one from the HIP source with hipcc --genco or with hiprtc";
const LINK: &str = "link it, or compile the source with hipcc --genco and without -fgpu-rdc";

pub(super) const FOLDER: Problem = foreign("a folder", "name the file itself");
pub(super) const SPECIAL_FILE: Problem = foreign(
    "a pipe, socket or device",
    "save the data to a file and name that",
);
pub(super) const HOST_CODE: Problem = foreign("a program or library for a CPU", COMPILE);
pub(super) const CUDA: Problem = foreign("CUDA code for NVIDIA GPUs", COMPILE);
pub(super) const OTHER_RUNTIME: Problem = foreign("AMD GPU code for a graphics driver", COMPILE);
pub(super) const UNLINKED: Problem = foreign("an unlinked AMD GPU object file", LINK);
pub(super) const BUNDLED_BITCODE: Problem = foreign("a bundle of LLVM bitcode", LINK);
pub(super) const NO_GPU_CODE: Problem = foreign(
    "a bundle without HIP code for an AMD GPU",
    "compile the source with hipcc --genco and --offload-arch",
);
const PLACEHOLDER: Problem = foreign(
    "a placeholder from a build with DOCS_RS or ROCM_HIP_SYS_SKIP_KERNELS set",
    "build it again without that variable",
);

const fn foreign(what: &'static str, fix: &'static str) -> Problem {
    Problem::Foreign { what, fix }
}

/// Says what an input is that starts with `head` and has none of the code objects' magic numbers.
pub(super) fn identify(head: &[u8]) -> Problem {
    match head {
        [] => foreign("empty", "check the step that should have written it"),
        _ if is_bitcode(head) => foreign("LLVM bitcode", LINK),
        _ if head.starts_with(b"!<arch>\n") => foreign("a static library", COMPILE),
        [0x50, 0xed, 0x55, 0xba, ..] => CUDA,
        [0x03, 0x02, 0x23, 0x07, ..] => foreign("SPIR-V outside a bundle", COMPILE),
        _ if head.starts_with(b"rocm-hip-sys placeholder") => PLACEHOLDER,
        _ if is_text(head) => foreign("text, such as source code", COMPILE),
        [b'M', b'Z', ..] => HOST_CODE,
        _ => foreign("data of an unknown format", COMPILE),
    }
}

pub(super) fn is_bitcode(bytes: &[u8]) -> bool {
    // Bare, or in its wrapper.
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

fn is_text(head: &[u8]) -> bool {
    let utf16 = matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let printable = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    utf16 || head.iter().all(printable)
}
