//! On AMD's real libraries, and on machines that lack them.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{ensure, Context, Result};
use generator::generate::api::Kind;
use generator::libraries::catalog::{self, Library, BASE};
use generator::libraries::comparison::Change;
use generator::libraries::releases;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSymbol, ReadCache};
use testbed::downloads::{self, Release};
use testbed::process::Run;
use testbed::skip::Skip;
use testbed::version::Version;

use super::bindings::committed;
use super::probe;
use crate::harness::{tests, Test};
use crate::support::probe::require_no_rocm;

pub fn tests() -> Vec<Test> {
    tests![
        with_no_rocm_every_call_returns_and_says_why,
        an_absent_library_names_its_package,
        rocm_7_has_the_functions_of_the_bindings,
        the_bindings_have_the_functions_of_rocm_7,
        rocm_6_has_all_but_what_its_table_names,
        a_half_is_passed_by_value,
    ]
}

/// Declared by the headers, but only in a hipFFT that was built with MPI.
const NOT_EXPORTED: [&str; 3] = [
    "hipfftMpAttachComm",
    "hipfftXtSetDistribution",
    "hipfftXtSetSubformatDefault",
];

/// Exported, but left out of the bindings.
const NOT_DECLARED: [&str; 11] = [
    // It never returns.
    "rocblas_abort",
    // They are variadic.
    "rocblas_device_malloc_alloc",
    "rocblas_set_optimal_device_memory_size_impl",
    // No public header has them.
    "hipblaslt_abort",
    "miopenConvolutionABBackwardWeightsGetWorkSpaceSize",
    "miopenGetTensorCastType",
    "miopenHiddenGetConvolutionFindMode",
    "miopenHiddenSetConvolutionFindMode",
    "miopen_sqlite3_memvfs_init",
    "rocblas_shutdown",
    "roctxRegisterTracerCallback",
];

fn with_no_rocm_every_call_returns_and_says_why() -> Result<()> {
    require_no_rocm()?;
    let output = probe::command(&["call"])?.succeeds()?;
    for (function, status) in [
        ("hipblasCreate", "HIPBLAS_STATUS_NOT_INITIALIZED"),
        ("hipblasLtCreate", "HIPBLAS_STATUS_NOT_INITIALIZED"),
        ("hipfftCreate", "HIPFFT_SETUP_FAILED"),
        ("hiprandGetVersion", "HIPRAND_STATUS_INITIALIZATION_FAILED"),
        ("hipsolverCreate", "HIPSOLVER_STATUS_NOT_INITIALIZED"),
        ("hipsparseCreate", "HIPSPARSE_STATUS_NOT_INITIALIZED"),
        ("miopenCreate", "miopenStatusNotInitialized"),
        ("ncclGetVersion", "ncclSystemError"),
        ("rocblas_create_handle", "rocblas_status_internal_error"),
    ] {
        let start = format!("{function} = {status}, Err(\"{status} (");
        let line = output.stdout.lines().find(|line| line.starts_with(&start));
        ensure!(
            line.is_some_and(|line| line.contains("ROCM_PATH")),
            "expected {start} and a remedy from {output}"
        );
    }
    output.says("roctxRangePop = -1\nroctxRangeStart = 0\n")?;
    let text = output
        .stdout
        .lines()
        .find(|line| line.starts_with("hipblasStatusToString"));
    ensure!(
        text.is_some_and(|text| text.contains("ROCM_PATH")),
        "no reason in {output}"
    );
    Ok(())
}

fn an_absent_library_names_its_package() -> Result<()> {
    require_no_rocm()?;
    let mut command = downloads::fetch("7.2")?.command(&probe::built()?.path);
    let output = command
        .args(catalog::ALL.iter().map(|library| format!("load={library}")))
        .succeeds()?;
    for library in catalog::ALL {
        let start = format!("{library} fails with NoLibrary: ");
        let line = output.stdout.lines().find(|line| line.starts_with(&start));
        let advice = line.and_then(|line| line.split_once(". Install "));
        let (_, advice) =
            advice.with_context(|| format!("no advice on {library} from {output}"))?;
        ensure!(advice.contains(library.name()), "no package in {advice:?}");
    }
    Ok(())
}

fn fetch(version: Version) -> Result<Release> {
    let release = downloads::fetch(&format!("{version}-libs"))?;
    if release.version()? != version {
        return Err(Skip::gone(format!(
            "the download now holds HIP {}",
            release.version()?
        )));
    }
    Ok(release)
}

fn functions(library: &Library) -> Result<BTreeSet<String>> {
    let modules = committed()?;
    let keys = modules.libraries[library.name()].own.entries.keys();
    Ok(keys
        .filter(|key| key.kind == Kind::Function)
        .map(|key| key.name.clone())
        .collect())
}

/// The functions of `libraries` that the crate does not call on `release`, all of which it must lack.
fn missing_functions(release: &Release, libraries: &[&Library]) -> Result<BTreeSet<String>> {
    let mut lines = String::new();
    for library in libraries {
        lines.extend(
            functions(library)?
                .iter()
                .map(|function| format!("{library} {function}\n")),
        );
    }
    let list = tempfile::NamedTempFile::new()?;
    fs::write(&list, lines)?;
    let mut command = release.command(&probe::built()?.path);
    let output = command
        .arg(format!("functions={}", list.path().display()))
        .succeeds()?;
    let missing = |line: &str| {
        let (function, _) = line
            .split_once(" fails with MissingFunction: ")
            .context(line.to_owned())?;
        Ok(function.to_owned())
    };
    output.stdout.lines().map(missing).collect()
}

fn rocm_7_has_the_functions_of_the_bindings() -> Result<()> {
    let mut missing = missing_functions(&fetch(BASE)?, &Vec::from_iter(catalog::ALL))?;
    // RCCL exports these second names only when it is built for profiling.
    missing.retain(|name| !name.starts_with("pnccl"));
    ensure!(
        missing == NOT_EXPORTED.map(String::from).into(),
        "the libraries lack {missing:?}"
    );
    Ok(())
}

fn the_bindings_have_the_functions_of_rocm_7() -> Result<()> {
    let (dir, mut undeclared) = (fetch(BASE)?.library_dir(), BTreeSet::new());
    for library in catalog::ALL {
        let file = ReadCache::new(fs::File::open(dir.join(library.linker_name()))?);
        let file: ElfFile64<object::Endianness, _> = ElfFile64::parse(&file)?;
        let declared = functions(library)?;
        for symbol in file
            .dynamic_symbols()
            .filter(|symbol| symbol.is_definition() && symbol.kind() == object::SymbolKind::Text)
        {
            let name = symbol.name()?;
            if library.owns(name) && !declared.contains(name) {
                undeclared.insert(name.to_owned());
            }
        }
    }
    ensure!(
        undeclared == NOT_DECLARED.map(String::from).into(),
        "the bindings lack {undeclared:?}"
    );
    Ok(())
}

fn rocm_6_has_all_but_what_its_table_names() -> Result<()> {
    let version = Version(6, 4);
    let is_downloaded =
        |library: &&Library| ["hipblas", "rocblas", "roctx"].contains(&library.name());
    let libraries: Vec<_> = catalog::ALL.iter().filter(is_downloaded).collect();
    let mut absent = BTreeSet::new();
    for library in &libraries {
        let changes = releases::committed(library)?
            .remove(&version)
            .context("it has a table")?
            .changes;
        absent.extend(
            changes
                .into_iter()
                .filter(|(_, change)| *change == Change::Absent)
                .map(|(name, _)| name),
        );
    }
    let missing = missing_functions(&fetch(version)?, &libraries)?;
    ensure!(
        missing == absent,
        "the libraries lack {missing:?}, and the tables say {absent:?}"
    );
    Ok(())
}

fn a_half_is_passed_by_value() -> Result<()> {
    let output = fetch(BASE)?
        .on_software_gpu(&probe::built()?.path)?
        .arg("half")
        .succeeds()?;
    let numbers = output.stdout.split_whitespace().skip(1).map(str::parse);
    let numbers: Vec<f32> = numbers.collect::<Result<_, _>>()?;
    let is_near_the_mean = numbers.iter().all(|number| (number - 1000.0).abs() < 5.0);
    let is_spread = numbers.iter().any(|&number| number != 1000.0);
    ensure!(
        numbers.len() == 8 && is_near_the_mean && is_spread,
        "not normal with mean 1000 and deviation 1: {output}"
    );
    Ok(())
}
