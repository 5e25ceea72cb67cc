//! Compiler output, and builders for what the compiler at hand does not make.

use std::io::Write;

use flate2::write::ZlibEncoder;
use ruzstd::encoding::{compress_to_vec, CompressionLevel};

pub const ELF: &[u8] = include_bytes!("fixtures/elf.hsaco");
pub const BUNDLE: &[u8] = include_bytes!("fixtures/bundle.hsaco");
pub const COMPRESSED_V2: &[u8] = include_bytes!("fixtures/compressed-v2.hsaco");
pub const COMPRESSED_V3: &[u8] = include_bytes!("fixtures/compressed-v3.hsaco");

pub const ZLIB: u16 = 0;
pub const ZSTD: u16 = 1;
pub const GFX1031: &str = "hipv4-amdgcn-amd-amdhsa--gfx1031";

/// One input of each format, header version and compression method.
pub fn samples() -> Vec<Vec<u8>> {
    let real = [ELF, BUNDLE, COMPRESSED_V2, COMPRESSED_V3].map(<[u8]>::to_vec);
    let small = bundle(&[GFX1031], b"code");
    let built = [(1, ZLIB), (1, ZSTD), (2, ZLIB), (3, ZLIB)];
    let built = built.map(|(version, method)| compressed(version, method, &small));
    [real, built].concat()
}

pub fn patched(bytes: &[u8], offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

/// An ELF header keeps the version, less two, in `EI_ABIVERSION`.
pub fn with_code_object_version(elf: &[u8], version: u8) -> Vec<u8> {
    patched(elf, 8, &[version - 2])
}

/// An AMDGPU ELF header with no segments, and so no metadata.
pub fn elf(code_object_version: u8, flags: u32) -> Vec<u8> {
    let mut header = with_code_object_version(&ELF[..64], code_object_version);
    header[32..].fill(0);
    patched(&header, 48, &flags.to_le_bytes())
}

/// An ELF file with the flags of no known processor, whose metadata names `target`.
pub fn elf_with_metadata(target: &str) -> Vec<u8> {
    fn string(text: &str) -> Vec<u8> {
        match text.len() as u8 {
            len @ ..=31 => [&[0xa0 + len], text.as_bytes()].concat(),
            len => [&[0xd9, len], text.as_bytes()].concat(),
        }
    }
    // The kernels hold a key like the real one, which the reader must not take.
    let metadata = [
        vec![0x82],
        string("amdhsa.kernels"),
        vec![0x91, 0x81],
        string("amdhsa.target"),
        string("amdgcn-amd-amdhsa--gfx600"),
        string("amdhsa.target"),
        string(target),
    ]
    .concat();
    let mut note = [7, metadata.len() as u32, 32]
        .map(u32::to_le_bytes)
        .concat();
    note.extend(b"AMDGPU\0\0");
    note.extend(metadata);
    note.resize(note.len().next_multiple_of(4), 0);

    let mut file = elf(6, 0xfe);
    file[32] = 64; // e_phoff
    file[54] = 56; // e_phentsize
    file[56] = 1; // e_phnum
    let len = note.len() as u64;
    let note_segment = [4, 120, 0, 0, len, len, 4].map(u64::to_le_bytes).concat();
    [file, note_segment, note].concat()
}

/// A bundle whose entries all point at `code`.
pub fn bundle(ids: &[&str], code: &[u8]) -> Vec<u8> {
    let offset = 32 + ids.iter().map(|id| 24 + id.len()).sum::<usize>();
    let mut bytes = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    bytes.extend((ids.len() as u64).to_le_bytes());
    for id in ids {
        for field in [offset, code.len(), id.len()] {
            bytes.extend((field as u64).to_le_bytes());
        }
        bytes.extend(id.as_bytes());
    }
    bytes.extend(code);
    bytes
}

pub fn compressed(version: u16, method: u16, bundle: &[u8]) -> Vec<u8> {
    let stream = if method == ZLIB {
        let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bundle).unwrap();
        encoder.finish().unwrap()
    } else {
        compress_to_vec(bundle, CompressionLevel::Fastest)
    };
    with_header(version, method, bundle.len() as u64, &stream)
}

pub fn with_header(version: u16, method: u16, bundle_len: u64, stream: &[u8]) -> Vec<u8> {
    let width = if version < 3 { 4 } else { 8 };
    let mut bytes = [&b"CCOB"[..], &version.to_le_bytes(), &method.to_le_bytes()].concat();
    if version > 1 {
        let file_len = (16 + 2 * width + stream.len()) as u64;
        bytes.extend(&file_len.to_le_bytes()[..width]);
    }
    bytes.extend(&bundle_len.to_le_bytes()[..width]);
    bytes.extend([0; 8]);
    bytes.extend(stream);
    bytes
}
