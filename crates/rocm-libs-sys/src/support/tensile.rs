//! Which GPUs the matrix kernels beside rocBLAS and hipBLASLt serve, by the names of their files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rocm_hip_sys::gfx::{self, Processor};
use rocm_hip_sys::{Device, Library};

use super::advice::{self, Product};
use super::code::Code;
use super::fault::{Evidence, Fault};
use super::gpus;

/// How a library finds its kernels.
pub struct Layout {
    /// If it is set, even to nothing, the library looks nowhere else.
    variable: &'static str,
    /// The folder beside the library that has `library` in it, in Debian's builds below a version.
    own_dir: &'static str,
    /// Where builds of other kinds have it.
    other_dirs: &'static [&'static str],
}

pub static ROCBLAS: Layout = Layout {
    variable: "ROCBLAS_TENSILE_LIBPATH",
    own_dir: "rocblas",
    other_dirs: &[
        "../../Tensile/library",
        "../Tensile/library",
        "../rocblas/library",
        "library",
    ],
};

pub static HIPBLASLT: Layout = Layout {
    variable: "HIPBLASLT_TENSILE_LIBPATH",
    own_dir: "hipblaslt",
    other_dirs: &[],
};

/// A file that lists the kernels for one GPU.
struct Index {
    /// Empty if it is for all.
    arch: String,
    path: PathBuf,
}

/// Every index where `library` looks. `None` for a layout that is not known.
fn indices(layout: &Layout, library: Library) -> Option<Vec<Index>> {
    let loaded_as = library.loaded_as();
    let named = env::var_os(layout.variable).map(PathBuf::from);
    let bases = match &named {
        Some(named) => vec![named.clone()],
        None => usual_bases(layout, loaded_as.parent()?),
    };
    let (mut indices, mut is_known) = (Vec::new(), false);
    for base in &bases {
        is_known |= find_indices(base, &mut indices, true);
    }
    let is_in_wheel = loaded_as.to_string_lossy().contains("_rocm_sdk_");
    (is_known || named.is_some() || is_in_wheel).then_some(indices)
}

pub fn index_of(layout: &Layout, library: Library, gpu: &Device) -> Option<PathBuf> {
    Some(
        index_for(gpu, &indices(layout, library)?, library)?
            .path
            .clone(),
    )
}

/// For each GPU, what is wrong. `None` for a layout that is not known.
pub fn faults(layout: &Layout, product: Product, library: Library) -> Option<Vec<Option<Fault>>> {
    let indices = indices(layout, library)?;
    let named = env::var_os(layout.variable).map(PathBuf::from);
    let gpus = gpus::listed().ok()?;
    let (mut lacking, mut faults) = (Vec::new(), Vec::new());
    for gpu in gpus {
        if index_for(gpu, &indices, library).is_none() {
            lacking.push(gpu);
        }
    }
    let mut archs = Vec::from_iter(indices.iter().map(|index| index.arch.clone()));
    archs.retain(|arch| !arch.is_empty());
    for gpu in gpus {
        let (title, variable) = (product.title, layout.variable);
        let lack = || format!("{title} has no matrix kernels for {}", advice::named(gpu));
        faults.push(match (index_for(gpu, &indices, library), &named) {
            (Some(index), _) if has_kernels(&index.path) => None,
            (Some(index), _) => Some(Fault {
                evidence: Evidence::Incomplete,
                message: format!(
                    "{}: the files that {:?} lists are missing. Reinstall {title}{}.",
                    lack(),
                    index.path,
                    named
                        .as_ref()
                        .map(|_| format!(", or unset {variable}"))
                        .unwrap_or_default()
                ),
            }),
            (None, Some(named)) => Some(Fault {
                evidence: Evidence::Misdirected(variable),
                message: format!(
                "{} in {named:?}, which {variable} names{}. Unset that variable, or correct it.",
                lack(),
                advice::what_it_has(&archs)
            ),
            }),
            (None, None) => Some(advice::with_ways_out(
                lack(),
                product,
                gpu,
                &archs,
                &lacking,
            )),
        });
    }
    Some(faults)
}

fn usual_bases(layout: &Layout, library_dir: &Path) -> Vec<PathBuf> {
    let own = library_dir.join(layout.own_dir);
    let mut bases = vec![own.join("library")];
    for version in names_in(&own) {
        bases.push(own.join(version).join("library"));
    }
    for dir in layout.other_dirs {
        bases.push(library_dir.join(dir));
    }
    bases
}

/// Returns whether `dir` holds files of Tensile's at all. A GPU's may be in a folder of its own.
fn find_indices(dir: &Path, indices: &mut Vec<Index>, descends: bool) -> bool {
    let mut is_tensiles = false;
    for name in names_in(dir) {
        is_tensiles |= name.starts_with("TensileLibrary");
        if let Some(arch) = arch_of_index(&name) {
            let (arch, path) = (arch.to_owned(), dir.join(&name));
            indices.push(Index { arch, path });
        } else if descends && name.starts_with("gfx") {
            is_tensiles |= find_indices(&dir.join(&name), indices, false);
        }
    }
    is_tensiles
}

/// For `TensileLibrary_lazy_gfx908.dat`, `TensileLibrary_gfx90a-xnack+.yaml` or `TensileLibrary.dat`.
fn arch_of_index(name: &str) -> Option<&str> {
    let (stem, ending) = name.strip_prefix("TensileLibrary")?.split_once('.')?;
    let arch = stem.trim_start_matches("_lazy").trim_start_matches('_');
    let is_index = ending.starts_with("dat") || ending.starts_with("yaml");
    let arch = if arch.ends_with("-generic") {
        arch
    } else {
        arch.split('-').next()?
    };
    (is_index && (arch.is_empty() || arch.starts_with("gfx"))).then_some(arch)
}

fn index_for<'a>(gpu: &Device, indices: &'a [Index], library: Library) -> Option<&'a Index> {
    let of = |arch: &str| indices.iter().find(|index| index.arch == arch);
    let own = of(gpu.arch()).or(of(""));
    let own = own.or_else(|| of(Processor::named(gpu.arch())?.family?));
    // A build that takes a relative's code takes its matrix kernels too.
    let is_patched =
        |_: &&Index| Code::of(library).is_some_and(|code| code.serves_as_relative(gpu));
    own.or_else(|| of(&gfx::override_for(gpu.arch())?.1).filter(is_patched))
}

/// An index names further files, each for one kind of product. One missing file fails only its kind.
fn has_kernels(index: &Path) -> bool {
    const START: &[u8] = b"TensileLibrary_Type_";
    if !index.to_string_lossy().contains("_lazy") {
        return true;
    }
    let names = names_in(index.parent().unwrap_or(index));
    let is_named_file = |name: &String| {
        name.contains("Type_") && arch_of_index(name).is_none() && name.contains(".dat")
    };
    let names_any = || {
        let bytes = fs::read(index).unwrap_or_default();
        bytes.windows(START.len()).any(|window| window == START)
    };
    names.iter().any(is_named_file) || !names_any()
}

fn names_in(dir: &Path) -> Vec<String> {
    let mut names = Vec::new();
    if let Ok(entries) = fs::read_dir(dir) {
        for entry in entries {
            let Ok(entry) = entry else { break };
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_index_names_a_gpu() {
        for (name, arch) in [
            ("TensileLibrary_lazy_gfx908.dat", Some("gfx908")),
            ("TensileLibrary_lazy_gfx1151.dat.zlib", Some("gfx1151")),
            ("TensileLibrary_gfx90a-xnack+.yaml", Some("gfx90a")),
            (
                "TensileLibrary_lazy_gfx10-3-generic.dat",
                Some("gfx10-3-generic"),
            ),
            ("TensileLibrary.dat", Some("")),
            ("TensileLibrary_gfx908.co", None),
            ("TensileLibrary_Type_SS_Contraction_gfx908.dat", None),
            ("Kernels.so-000-gfx908.hsaco", None),
        ] {
            assert_eq!(arch_of_index(name), arch, "{name}");
        }
    }
}
