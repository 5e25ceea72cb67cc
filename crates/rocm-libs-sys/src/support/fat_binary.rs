//! The start of the GPU code inside a library's file.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::path::Path;
use std::ptr::NonNull;

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
/// A bundle begins with the list of its targets, and this holds a list of hundreds.
const LIST_LIMIT: usize = 16 << 10;

/// The first of the library's offload bundles. There is one for each source, all for the same GPUs.
pub struct FatBinary {
    file: Mapped,
    start: usize,
}

impl FatBinary {
    /// `None` for a DLL, and for a library whose code lies in files of its own.
    pub fn of(library: &Path) -> Option<Self> {
        let file = Mapped::new(library)?;
        let start = section_offset(file.bytes(), b".hip_fatbin\0")?;
        let bundle = file.bytes().get(start..)?;
        (bundle.starts_with(PLAIN) || bundle.starts_with(COMPRESSED))
            .then_some(Self { file, start })
    }

    /// The bundle, and the rest of the file after it.
    pub fn bytes(&self) -> &[u8] {
        &self.file.bytes()[self.start..]
    }

    pub fn is_compressed(&self) -> bool {
        self.bytes().starts_with(COMPRESSED)
    }

    /// Such as `gfx90a:xnack+`. The list is empty if it cannot be read.
    pub fn targets(&self) -> Vec<String> {
        if self.is_compressed() {
            targets_in(&decompressed_start(self.bytes()).unwrap_or_default())
        } else {
            targets_in(self.bytes())
        }
    }
}

fn number(bytes: &[u8], offset: usize, size: usize) -> Option<usize> {
    let mut word = [0; 8];
    word[..size].copy_from_slice(bytes.get(offset..offset.checked_add(size)?)?);
    usize::try_from(u64::from_le_bytes(word)).ok()
}

fn section_offset(elf: &[u8], name: &[u8]) -> Option<usize> {
    const HEADER_SIZE: usize = 64;
    const HAS_CONTENTS: usize = 1;

    let table = elf.get(number(elf, 40, 8)?..)?;
    let names = number(table, number(elf, 62, 2)? * HEADER_SIZE + 24, 8)?;
    for header in table.chunks_exact(HEADER_SIZE).take(number(elf, 60, 2)?) {
        let own_name = elf.get(names.checked_add(number(header, 0, 4)?)?..)?;
        if own_name.starts_with(name) && number(header, 4, 4)? == HAS_CONTENTS {
            return number(header, 24, 8);
        }
    }
    None
}

/// After the magic and a count, each entry is an offset, a size, and an ID with its length.
fn targets_in(bundle: &[u8]) -> Vec<String> {
    let (mut targets, mut at) = (Vec::new(), PLAIN.len() + 8);
    for _ in 0..number(bundle, PLAIN.len(), 8).unwrap_or(0) {
        let id = number(bundle, at + 16, 8).and_then(|length| bundle.get(at + 24..)?.get(..length));
        let Some(id) = id.filter(|_| at < LIST_LIMIT) else {
            break;
        };
        at += 24 + id.len();
        let id = String::from_utf8_lossy(id);
        targets.extend(id.find("-gfx").map(|start| id[start + 1..].to_owned()));
    }
    targets
}

/// Nearly every Linux has libzstd, and a decoder in Rust would be a large part of this crate's build.
fn decompressed_start(bundle: &[u8]) -> Option<Vec<u8>> {
    const FRAME: &[u8] = b"\x28\xb5\x2f\xfd";
    /// `ZSTD_inBuffer` and `ZSTD_outBuffer`.
    #[repr(C)]
    struct Buffer(*const u8, usize, usize);
    type Create = unsafe extern "C" fn() -> *mut c_void;
    type SetParameter = unsafe extern "C" fn(*mut c_void, c_int, c_int) -> usize;
    type Decompress = unsafe extern "C" fn(*mut c_void, &mut Buffer, &mut Buffer) -> usize;
    type Free = unsafe extern "C" fn(*mut c_void) -> usize;
    const LARGEST_WINDOW: c_int = 100;

    // The header before it grew with each version of the format.
    let frame = &bundle[bundle
        .windows(4)
        .take(64)
        .position(|bytes| bytes == FRAME)?..];
    let zstd = rocm_hip_sys::load().ok()?.open_library("zstd").ok()?;
    let create = zstd.symbol("ZSTD_createDStream").ok()?;
    let set = zstd.symbol("ZSTD_DCtx_setParameter").ok()?;
    let decompress = zstd.symbol("ZSTD_decompressStream").ok()?;
    let free = zstd.symbol("ZSTD_freeDStream").ok()?;
    let mut start = vec![0; LIST_LIMIT];
    let mut output = Buffer(start.as_mut_ptr(), start.len(), 0);
    let mut input = Buffer(frame.as_ptr(), frame.len(), 0);
    // SAFETY: these are the stable signatures of libzstd, and each buffer has its stated length.
    unsafe {
        let stream = NonNull::new(transmute::<NonNull<c_void>, Create>(create)())?.as_ptr();
        transmute::<NonNull<c_void>, SetParameter>(set)(stream, LARGEST_WINDOW, 31);
        transmute::<NonNull<c_void>, Decompress>(decompress)(stream, &mut output, &mut input);
        transmute::<NonNull<c_void>, Free>(free)(stream);
    }
    start.truncate(output.2);
    start.starts_with(PLAIN).then_some(start)
}

use mapping::Mapped;

/// The code can have hundreds of megabytes, of which only the start is needed.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod mapping {
    use std::ffi::c_int;
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    extern "C" {
        fn mmap(
            at: usize,
            length: usize,
            access: c_int,
            flags: c_int,
            file: c_int,
            offset: i64,
        ) -> *const u8;
        fn munmap(at: *const u8, length: usize) -> c_int;
    }

    pub struct Mapped(&'static [u8]);

    impl Mapped {
        pub fn new(path: &Path) -> Option<Self> {
            const READ: c_int = 1;
            const PRIVATE: c_int = 2;
            let file = File::open(path).ok()?;
            let length = file.metadata().ok()?.len() as usize;
            // SAFETY: a new mapping touches no other. The file is a loaded library, which nobody may
            // change in place, and `bytes` lends the memory only until it is unmapped.
            unsafe {
                let start = mmap(0, length, READ, PRIVATE, file.as_raw_fd(), 0);
                (start as isize != -1).then(|| Self(std::slice::from_raw_parts(start, length)))
            }
        }

        pub fn bytes(&self) -> &[u8] {
            self.0
        }
    }

    impl Drop for Mapped {
        fn drop(&mut self) {
            // SAFETY: the mapping is this value's own, and nothing borrows it any more.
            unsafe { munmap(self.0.as_ptr(), self.0.len()) };
        }
    }
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
mod mapping {
    pub enum Mapped {}

    impl Mapped {
        pub fn new(_: &std::path::Path) -> Option<Self> {
            None
        }

        pub fn bytes(&self) -> &[u8] {
            match *self {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bundle(ids: &[String]) -> Vec<u8> {
        let mut bytes = [PLAIN, &(ids.len() as u64).to_le_bytes()].concat();
        for id in ids {
            bytes.extend([4096, 0, id.len() as u64].map(u64::to_le_bytes).concat());
            bytes.extend(id.bytes());
        }
        bytes
    }

    #[test]
    fn any_list_is_read_back_and_any_damage_is_survived() {
        const TARGETS: [&str; 4] = ["gfx908", "gfx90a:xnack+", "gfx11-generic", "gfx1201"];
        let mut random = fastrand::Rng::with_seed(24);
        for _ in 0..500 {
            let targets =
                Vec::from_iter((0..random.usize(..9)).map(|_| TARGETS[random.usize(..4)]));
            let mut ids = vec!["host-x86_64-unknown-linux-gnu-".to_owned()];
            ids.extend(
                targets
                    .iter()
                    .map(|target| format!("hipv4-amdgcn-amd-amdhsa--{target}")),
            );
            let mut bytes = bundle(&ids);
            assert_eq!(targets_in(&bytes), targets);

            bytes.truncate(random.usize(1..=bytes.len()));
            let start = targets_in(&bytes);
            assert_eq!(start, targets[..start.len()]);
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            assert!(targets_in(&bytes).len() <= ids.len());
            assert_eq!(section_offset(&bytes, b".hip_fatbin\0"), None);
        }
    }
}
