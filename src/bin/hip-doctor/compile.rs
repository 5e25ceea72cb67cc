//! `hip-doctor compile`: a source file to a code object.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rocm_hip_sys::arch::{self, Arch};
use rocm_hip_sys::build::{Build, ErrorKind};
use rocm_hip_sys::code_object::CodeObject;

use crate::facts::Listing;
use crate::inspect::joined;
use crate::probe::{Ending, Probe};
use crate::{child, Fallible, Outcome};

const MAX_SOURCE_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The source, such as kernel.hip
    file: PathBuf,
    /// The GPUs to build for, such as gfx1030,gfx1100 [default: GPU_ARCHS, else this machine's]
    #[arg(long, value_name = "LIST", value_parser = parse_archs)]
    arch: Vec<Archs>,
    /// The code object to write, such as kernel.hsaco
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
}

/// Under its own name, or clap would take it for a group of values.
type Archs = Vec<Arch>;

fn parse_archs(list: &str) -> Result<Archs, String> {
    let archs = arch::parse_list(list).map_err(|error| error.to_string())?;
    Some(archs)
        .filter(|archs| !archs.is_empty())
        .ok_or("give a name such as gfx1100".into())
}

pub fn run(options: Options, limit: Duration) -> Outcome {
    let (file, archs, out) = (&*options.file, options.arch.concat(), &*options.out);
    let bytes = read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let text = decode(&bytes).map_err(|fault| format!("{} {fault}", file.display()))?;
    let cannot_write = |error| format!("cannot write {}: {error}", out.display());
    let target = target(file, out).map_err(cannot_write)?;
    let work =
        tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let archs = if archs.is_empty() {
        default_archs(limit)?
    } else {
        archs
    };

    let copy = work.path().join("hip-doctor-source.hip");
    let name = file
        .display()
        .to_string()
        .replace(['\\', '"', '\n', '\r'], "/");
    fs::write(
        &copy,
        [format!("#line 1 \"{name}\"\n").as_bytes(), &text].concat(),
    )?;
    let whole = std::path::absolute(file)?;
    let folder = whole.parent().unwrap_or(&whole);

    let offline = Build::new()
        .file(if text == bytes { file } else { &copy })
        .include(folder)
        .archs(archs.iter().map(Arch::to_string))
        .out_dir(work.path())
        .cargo_metadata(false)
        .code_object("kernel");
    let (built, compiler) = match offline {
        Ok(built) => (built, "clang"),
        Err(error) if !matches!(error.kind(), ErrorKind::NoCompiler | ErrorKind::NoHeaders | ErrorKind::NoDeviceLibraries) => return Err(error.into()),
        Err(error) => match &archs[..] {
            [arch] => (with_hiprtc(work.path(), folder, arch, limit, &error)?, "hiprtc"),
            _ => return Err(format!("{error}\nWithout it, hiprtc can compile for one architecture: give --arch only one.").into()),
        },
    };
    let code = CodeObject::read(&built)?;
    replace(&target, &built).map_err(cannot_write)?;
    let archs = joined(code.archs().iter().map(Arch::to_string), ", ");
    Ok((
        format!("{}: built for {archs} with {compiler}\n", out.display()),
        true,
    ))
}

fn with_hiprtc(
    work: &Path,
    folder: &Path,
    arch: &Arch,
    limit: Duration,
    offline: &dyn Error,
) -> Fallible<PathBuf> {
    let out = work.join("hiprtc.hsaco");
    let probe = Probe::Compile {
        // A file may hold bytes that are not UTF-8, such as a comment from an older editor.
        source: "#include <hip-doctor-source.hip>\n".into(),
        arch: arch.to_string(),
        options: [work, folder]
            .map(|dir| format!("-I{}", dir.display()))
            .into(),
        out: out.clone().into(),
    };
    let Err(failure) = child::ask(&probe, &[], limit).1 else {
        return Ok(out);
    };
    let advice = match failure.ending {
        Ending::NoRuntime | Ending::NoHiprtc => {
            return Err(format!(
                "{offline}\nNor is there a hiprtc to stand in; hip-doctor says why."
            )
            .into())
        }
        Ending::Hang => "A higher --timeout gives it longer.\n".into(),
        Ending::Error if failure.detail.contains("error:") => String::new(),
        _ => {
            format!("It may not know {arch}. hip-doctor with no command tries this installation.\n")
        }
    };
    let why = offline.to_string();
    let why = why.lines().next().unwrap_or_default();
    Err(format!(
        "hiprtc {}\n{advice}hiprtc stood in for clang, because {why}",
        failure.predicate()
    )
    .into())
}

fn default_archs(limit: Duration) -> Fallible<Vec<Arch>> {
    if let Some(archs) = Build::new().get_requested_archs()? {
        return Ok(archs);
    }
    let listed = Listing::current(limit).gpus;
    let mut names: Vec<_> = listed.into_iter().map(|gpu| gpu.arch).collect();
    if names.is_empty() {
        names.extend(arch::driver_gpus()?.iter().map(|it| it.arch().to_string()));
    }
    let archs = arch::parse_list(&names.join(","))?;
    match archs.is_empty() {
        true => Err("no GPU was found to compile for; name one, as in --arch gfx1100".into()),
        false => Ok(archs),
    }
}

fn read(file: &Path) -> Fallible<Vec<u8>> {
    match fs::metadata(file)? {
        it if !it.is_file() => Err("it is no regular file; name the source itself".into()),
        it if it.len() > MAX_SOURCE_BYTES => {
            Err(format!("it is over {} MiB; split it", MAX_SOURCE_BYTES >> 20).into())
        }
        _ => Ok(fs::read(file)?),
    }
}

/// Source as clang takes it. Notepad and PowerShell's `>` write UTF-16.
fn decode(bytes: &[u8]) -> Result<Vec<u8>, &'static str> {
    const NOT_TEXT: &str = "is not source text; save it as UTF-8";
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes
            .chunks_exact(2)
            .map(|it| unit([it[0], it[1]]))
            .collect();
        let text = String::from_utf16(&units)
            .ok()
            .filter(|_| units.len() * 2 == bytes.len());
        text.map(String::into_bytes).ok_or(NOT_TEXT)
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [_, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, ..] => utf16(u16::from_be_bytes)?,
        _ => bytes.to_vec(),
    };
    match text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text) {
        text if text.contains(&0) => Err(NOT_TEXT),
        text if text.trim_ascii().is_empty() => Err("is empty; name the kernel's source"),
        text => Ok(text.to_vec()),
    }
}

/// The file that `out` stands for, if it may be replaced.
fn target(file: &Path, out: &Path) -> Fallible<PathBuf> {
    let whole = std::path::absolute(out)?;
    if !whole.parent().is_some_and(Path::is_dir) {
        return Err("its folder does not exist; create it".into());
    }
    let Ok(real) = out.canonicalize() else {
        return Ok(whole);
    };
    if !real.is_file() {
        return Err("it is no regular file; give -o a name such as kernel.hsaco".into());
    }
    if real == file.canonicalize()? {
        return Err("it is the source; give -o another name".into());
    }
    // On Windows a real path begins with `\\?\`, which compilers refuse.
    Ok(if cfg!(unix) { real } else { whole })
}

/// Through a copy beside the target, because only a rename within a file system is one step.
fn replace(target: &Path, built: &Path) -> Fallible<()> {
    let beside =
        tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?.into_temp_path();
    fs::copy(built, &beside)?;
    Ok(beside.persist(target)?)
}
