//! The kernels that are loaded: their names, and the lines of source behind their instructions.

use crate::lock;
use addr2line::gimli;
use object::elf::FileHeader64;
use object::read::elf::ElfFile;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

type Elf<'a> = ElfFile<'a, FileHeader64<LittleEndian>>;

/// By the address of the descriptor.
static KERNELS: Mutex<BTreeMap<u64, Arc<Kernel>>> = Mutex::new(BTreeMap::new());

/// What a plain load is for, as far as the code around it tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Data,
    /// A first guess for a compare-and-swap, as in `atomicAdd` on floats.
    Guess,
    /// A call follows, which in unoptimised code may be that of a compare-and-swap.
    Argument,
    /// It repeats until another wave has stored something.
    Poll,
}

pub struct Kernel {
    pub symbol: String,
    source: Option<Arc<Source>>,
    /// Of the loads that have been in question, by their addresses.
    pub purposes: Mutex<BTreeMap<u64, Purpose>>,
}

/// A code object with debug information.
struct Source {
    image: Vec<u8>,
    /// What was added to its addresses.
    shift: u64,
}

/// Notes a code object's kernels, and gives the names and places of its writable variables.
pub fn load(image: &[u8], shift: u64) -> Vec<(String, Range<u64>)> {
    let Ok(elf) = Elf::parse(image) else {
        return Vec::new();
    };
    let source = elf.section_by_name(".debug_line").map(|_| {
        let image = image.to_vec();
        Arc::new(Source { image, shift })
    });
    let symbols = match elf.symbol_table() {
        Some(_) => elf.symbols(),
        None => elf.dynamic_symbols(),
    };
    let (mut kernels, mut variables) = (lock(&KERNELS), Vec::new());
    for symbol in symbols.filter(|symbol| symbol.size() > 0) {
        let name = symbol.name().unwrap_or_default();
        let start = symbol.address().wrapping_add(shift);
        let section = (symbol.section_index()).and_then(|index| elf.section_by_index(index).ok());
        let kind = section.map(|section| section.kind());
        if let Some(symbol) = name.strip_suffix(".kd") {
            let kernel = Kernel {
                symbol: symbol.to_owned(),
                source: source.clone(),
                purposes: Mutex::default(),
            };
            kernels.insert(start, Arc::new(kernel));
        } else if let Some(SectionKind::Data | SectionKind::UninitializedData) = kind {
            variables.push((demangled(name), start..start.saturating_add(symbol.size())));
        }
    }
    variables
}

pub fn unload(addresses: Range<u64>) {
    lock(&KERNELS).retain(|address, _| !addresses.contains(address));
}

fn demangled(symbol: &str) -> String {
    let parsed = cpp_demangle::Symbol::new(symbol).ok();
    // The library would also read a name like `i` as a type.
    let parsed = parsed.filter(|_| symbol.starts_with("_Z"));
    (parsed.and_then(|parsed| parsed.demangle().ok())).unwrap_or_else(|| symbol.to_owned())
}

/// A path from the working folder on, if it lies in that.
fn relative(file: &str) -> &Path {
    let (path, here) = (Path::new(file), std::env::current_dir().unwrap_or_default());
    path.strip_prefix(here).unwrap_or(path)
}

impl Kernel {
    pub fn at(descriptor: u64) -> Option<Arc<Self>> {
        lock(&KERNELS).get(&descriptor).cloned()
    }

    /// Whether it is one of those with which HIP copies and fills.
    pub fn is_the_runtimes(&self) -> bool {
        self.symbol.starts_with("__amd_rocclr_")
    }

    pub fn signature(&self) -> String {
        demangled(&self.symbol)
    }

    /// Its name within its namespaces, without any arguments.
    pub fn path(&self) -> String {
        let (mut path, mut depth) = (String::new(), 0);
        for letter in self.signature().chars() {
            depth += i32::from("<(".contains(letter));
            path.extend((depth == 0).then_some(letter));
            depth -= i32::from(">)".contains(letter));
        }
        let name = path.split_whitespace().last().unwrap_or_default();
        name.trim_start_matches(':').to_owned()
    }

    /// The source line of an instruction, and then those of the calls that it was inlined into.
    pub fn lines(&self, address: u64) -> Vec<String> {
        let source = self.source.as_ref();
        (source.and_then(|source| source.lines(address))).unwrap_or_default()
    }
}

impl Source {
    fn lines(&self, address: u64) -> Option<Vec<String>> {
        let elf = Elf::parse(self.image.as_slice()).ok()?;
        let section = |id: gimli::SectionId| {
            let bytes = elf.section_by_name(id.name()).map(|found| found.data());
            let bytes = bytes.transpose()?.unwrap_or_default();
            object::Result::Ok(gimli::EndianSlice::new(bytes, gimli::LittleEndian))
        };
        let context = addr2line::Context::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()?;
        let frames = context.find_frames(address.wrapping_sub(self.shift));
        let (mut frames, mut lines) = (frames.skip_all_loads().ok()?, Vec::new());
        while let Some(frame) = frames.next().ok()? {
            let place = frame.location.and_then(|at| at.file.zip(at.line));
            lines.extend(place.map(|(file, line)| format!("{}:{line}", relative(file).display())));
        }
        Some(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_no_arguments() {
        for (symbol, path) in [
            ("i", "i"),
            ("_Z4fillPiii", "fill"),
            ("_ZN3gpu5scaleIfLi4EEEvPT_", "gpu::scale"),
            ("_ZN12_GLOBAL__N_14halfEPDF16_", "half"),
        ] {
            let kernel = Kernel {
                symbol: symbol.to_owned(),
                source: None,
                purposes: Mutex::default(),
            };
            assert_eq!(kernel.path(), path);
        }
    }
}
