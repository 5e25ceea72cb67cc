use std::fs::{self, File};
use std::path::Path;

use rocm_hip_sys::code_object::CodeObject;
use rocm_hip_sys::code_object::ErrorKind::{self, *};

use crate::assert_refused;
use crate::inputs::*;

#[track_caller]
fn assert_file_refused(path: &Path, kind: ErrorKind, cause: &str) {
    let error = CodeObject::read(path).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    let message = error.to_string();
    assert!(message.contains(path.to_str().unwrap()), "{message}");
    assert!(message.contains(cause), "{message}");
}

#[test]
fn foreign_inputs_are_named() {
    let host_only = bundle(&["host-x86_64-unknown-linux--"], b"code");
    let bitcode = bundle(&[GFX1031], b"BC\xc0\xde");
    for (bytes, cause) in [
        (&b""[..], "is empty"),
        (include_bytes!("fixtures/put.hip"), "source code"),
        ("// größe\r\n".as_bytes(), "source code"),
        (b"\xff\xfe/\0/\0", "source code"),
        (b"BC\xc0\xde\x35\x14\0\0", "LLVM bitcode"),
        (b"!<arch>\n/ 0", "static library"),
        (b"rocm-hip-sys placeholder\n", "ROCM_HIP_SYS_SKIP_KERNELS"),
        (b"\x50\xed\x55\xba\x01\0", "CUDA"),
        (b"\x03\x02\x23\x07\0\0", "SPIR-V"),
        (b"MZ\x90\0", "for a CPU"),
        (&[0; 64], "unknown format"),
        (&patched(ELF, 18, &[62]), "for a CPU"),
        (&patched(ELF, 18, &[190]), "CUDA"),
        (&patched(ELF, 7, &[65]), "graphics driver"),
        (&patched(ELF, 16, &[1]), "unlinked"),
        (&host_only, "without HIP code"),
        (&bundle(&[GFX1031], b""), "without HIP code"),
        (&bitcode, "without -fgpu-rdc"),
        (&compressed(3, ZSTD, &bitcode), "without -fgpu-rdc"),
    ] {
        assert_refused(bytes, Foreign, cause);
    }
}

#[test]
fn every_truncation_is_noticed() {
    for sample in samples() {
        for len in 1..sample.len() {
            let error = CodeObject::parse(&sample[..len]).unwrap_err();
            assert!(error.to_string().contains("truncated"), "{len}: {error}");
        }
    }
    assert_refused(&BUNDLE[..5000], Truncated, "it has 5000 bytes");
}

#[test]
fn truncation_beyond_the_head_of_a_version_1_stream_is_noticed() {
    for method in [ZLIB, ZSTD] {
        let file = compressed(1, method, &bundle(&[GFX1031], &[7; 1 << 20]));
        assert_refused(&file[..file.len() - 6], Damaged, "truncated");
    }
}

#[test]
fn damage_is_named() {
    let endless_entry = patched(&bundle(&[GFX1031], b"code"), 40, &[0xff; 8]);
    for (bytes, cause) in [
        (patched(ELF, 4, &[1]), "ELF64"),
        (patched(&elf_with_metadata(""), 120, &[0xff; 4]), "notes"),
        (endless_entry, "impossible size"),
        (
            patched(&bundle(&[GFX1031], b"code"), 56, &[0xff]),
            "not text",
        ),
        (with_header(2, ZSTD, 100, b"not a stream"), "corrupt"),
        (compressed(2, ZLIB, ELF), "intact bundle"),
        (compressed(2, ZLIB, &BUNDLE[..5000]), "bundle inside"),
    ] {
        assert_refused(&bytes, Damaged, cause);
    }
}

#[test]
fn unknown_versions_and_targets_are_named() {
    let odd_target = bundle(&["hipv4-amdgcn-amd-amdhsa--new\n"], b"code");
    for (bytes, cause) in [
        (elf(2, 0x2c), "code object version 2"),
        (elf(6, 0xfe), "ELF flags 0xfe"),
        (compressed(4, ZSTD, BUNDLE), "bundle version 4"),
        (compressed(3, 2, BUNDLE), "compression method 2"),
        (odd_target, r#"amdhsa--new\n""#),
    ] {
        assert_refused(&bytes, Unsupported, cause);
    }
}

#[test]
fn limits_are_enforced() {
    let small = compressed(1, ZLIB, &bundle(&[GFX1031], &[0; 100 << 10]));
    let bomb = patched(&small, 8, &u32::MAX.to_le_bytes());
    let mut long_notes = patched(&elf_with_metadata(""), 96, &(65u64 << 20).to_le_bytes());
    long_notes.resize(66 << 20, 0);
    for (bytes, cause) in [
        (bundle(&[GFX1031; 257], b"code"), "257 bundle entries"),
        (bundle(&[&"x".repeat(257)], b"code"), "257 bytes in the ID"),
        (bomb, "once decompressed"),
        (long_notes, "bytes of metadata"),
    ] {
        assert_refused(&bytes, TooLarge, cause);
    }
}

#[test]
fn a_file_has_at_most_2_gib() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.hsaco");
    fs::write(&path, BUNDLE).unwrap();
    let file = File::options().write(true).open(&path).unwrap();
    file.set_len(2 << 30).unwrap();
    assert_eq!(CodeObject::read(&path).unwrap().archs().len(), 2);
    file.set_len((2 << 30) + 1).unwrap();
    assert_file_refused(&path, TooLarge, "the limit is 2147483648");
}

#[test]
fn paths_that_hold_no_code_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("put.hsaco");
    assert_file_refused(folder.path(), Foreign, "a folder");
    assert_file_refused(&path, Io, "check the path");
    fs::write(&path, "").unwrap();
    assert_file_refused(&path, Foreign, "is empty");
}

#[test]
#[cfg(target_os = "linux")]
fn a_host_program_is_foreign() {
    assert_file_refused(&std::env::current_exe().unwrap(), Foreign, "for a CPU");
}

#[test]
#[cfg(unix)]
fn a_fifo_is_refused_without_waiting_for_a_writer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fifo");
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(mkfifo.arg(&path).status().unwrap().success());
    assert_file_refused(&path, Foreign, "a pipe");
}
