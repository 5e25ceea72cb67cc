use rocm_hip_sys::code_object::{verify, CodeObject, ErrorKind, Versions};

use crate::inputs::*;

const GFX90A: &str = "hipv4-amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-";

#[test]
fn compiler_output_is_intact_and_tells_its_versions() {
    let old = bundle(&[GFX90A], &with_code_object_version(ELF, 4));
    for (bytes, compression, version) in [
        (ELF, None, 6),
        (BUNDLE, None, 6),
        (COMPRESSED_V2, Some(2), 6),
        (COMPRESSED_V3, Some(3), 6),
        (&compressed(1, ZLIB, &old), Some(1), 4),
    ] {
        let verified = Versions::of(bytes).unwrap();
        assert_eq!(verified.compression_version(), compression);
        for arch in CodeObject::parse(bytes).unwrap().archs() {
            assert_eq!(verified.code_object_version(arch), Some(version));
        }
        assert_eq!(
            verified.code_object_version(&"gfx803".parse().unwrap()),
            None
        );
    }
}

#[test]
fn damage_behind_an_intact_table_is_found_in_every_packing() {
    let zeroed_from = |offset| patched(ELF, offset, &vec![0; ELF.len() - offset]);
    for (id, code, cause) in [
        (
            GFX90A,
            patched(ELF, 0, b"\0"),
            "gfx90a:sramecc+:xnack- is not an ELF file",
        ),
        (GFX90A, zeroed_from(64), "corrupt"),
        (GFX90A, zeroed_from(ELF.len() - 900), "corrupt"),
        (GFX90A, ELF[..2000].to_vec(), "corrupt"),
        (GFX1031, ELF.to_vec(), "another processor"),
    ] {
        let plain = bundle(&[id], &code);
        for bytes in [
            compressed(2, ZSTD, &plain),
            compressed(3, ZLIB, &plain),
            plain,
        ] {
            assert!(CodeObject::parse(&bytes).is_ok());
            let error = verify(&bytes).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

#[test]
fn a_compressed_stream_is_read_to_its_end() {
    let padded = [bundle(&[GFX90A], ELF), vec![0; 1 << 20]].concat();
    let file = compressed(2, ZLIB, &padded);
    assert!(verify(&file).is_ok());
    let damaged = patched(&file, file.len() - 4, b"oops");
    assert!(CodeObject::parse(&damaged).is_ok());
    assert_eq!(verify(&damaged).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn spirv_need_not_be_elf() {
    let file = bundle(
        &["hip-spirv64-amd-amdhsa--amdgcnspirv"],
        b"\x03\x02\x23\x07",
    );
    let version = Versions::of(&file)
        .unwrap()
        .code_object_version(&"amdgcnspirv".parse().unwrap());
    assert_eq!(version, None);
}
