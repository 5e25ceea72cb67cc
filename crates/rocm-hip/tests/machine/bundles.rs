//! Code objects in bundles, which `Gpu::load` unpacks itself.

use std::io::Write;

use flate2::{write::ZlibEncoder, Compression};
use rocm_hip::{Launch, Program};

use crate::support::{gpu, Outcome};

fn bundle(target: &str, elf: &[u8]) -> Vec<u8> {
    const OFFSET: usize = 4096;
    let id = format!("hipv4-amdgcn-amd-amdhsa--{target}");
    let mut bytes = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    bytes.extend(
        [1, OFFSET, elf.len(), id.len()]
            .iter()
            .flat_map(|&number| (number as u64).to_le_bytes()),
    );
    bytes.extend(id.bytes());
    bytes.resize(OFFSET, 0);
    [&bytes, elf].concat()
}

/// Version 2, with zlib. Each gets the same hash, so a cache that goes by that confuses them.
fn compressed(bundle: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bundle)?;
    let data = encoder.finish()?;
    let [total, unpacked] = [24 + data.len(), bundle.len()].map(|size| (size as u32).to_le_bytes());
    Ok([&b"CCOB\x02\0\0\0"[..], &total, &unpacked, &[0; 8], &data].concat())
}

/// Debian's HIP 6.4 takes every compressed bundle for the first one that it saw.
pub fn each_gives_its_own_kernel() -> Outcome {
    let gpu = gpu()?;
    let (stream, arch) = (gpu.stream()?, gpu.device().arch());
    for value in [1, 2] {
        let source = format!("extern \"C\" __global__ void put(int* out) {{ *out = {value}; }}");
        let plain = bundle(arch, Program::new(&source).compile(arch)?.code());
        for code in [compressed(&plain)?, plain] {
            let mut out = stream.zeros::<i32>(1)?;
            // SAFETY: hiprtc made the code, whose kernel writes one element.
            unsafe {
                stream.launch(
                    &gpu.load(&code)?.kernel("put")?,
                    Launch::new(1, 1),
                    (&mut out,),
                )?
            };
            assert_eq!(stream.download(&out)?, [value]);
        }
    }
    Ok(())
}
